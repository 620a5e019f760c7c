package gitea

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/forge"
	"temper/internal/lazy"
)

// A draft is a pull request whose title starts with such a word.
const draftPrefix = "WIP: "

var draftWord = lazy.Regexp(`(?i)^(?:WIP:|\[WIP\])\s*`)

// withDraftWord returns a title as Gitea has it. The Title of a forge.Pull is without that word.
func withDraftWord(title string, draft bool) string {
	if draft {
		return draftPrefix + title
	}
	return title
}

func (r *repo) toPull(pull *api.PullRequest) forge.Pull {
	head, base := cmp.Or(pull.Head, &api.PRBranchInfo{}), cmp.Or(pull.Base, &api.PRBranchInfo{})
	p := forge.Pull{
		Number: int(pull.Index), Title: draftWord().ReplaceAllString(pull.Title, ""), State: string(pull.State),
		Draft: pull.Draft || draftWord().MatchString(pull.Title), URL: pull.HTMLURL,
		Head: head.Name, Base: base.Name, Commit: head.Sha, Author: loginOf(pull.Poster), Body: pull.Body,
		Ref: fmt.Sprintf("pull/%d/head", pull.Index), Forked: head.RepoID != base.RepoID,
		HeadPushed: *cmp.Or(pull.Updated, &time.Time{}),
	}
	if pull.HasMerged {
		p.State = forge.PullMerged
	}
	// One that was pushed to refs/for has no branch, and anyone who can read may make one.
	if head.Name == "" || strings.HasPrefix(head.Ref, "refs/pull/") && p.IsOpen() {
		p.Forked = true
	} else if head.Repository != nil {
		p.HeadURL = r.cloneURL(head.Repository.FullName)
		if p.Forked {
			p.HeadPushed = head.Repository.Updated
		}
	}
	return p
}

func (r *repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	pull, _, err := r.client(ctx).GetPullRequest(r.Owner, r.Repo, int64(number))
	if err != nil {
		return forge.Pull{}, wrap("read the pull request", err)
	}
	return r.toPull(pull), nil
}

// findPulls returns those that match, among the first so many in an order. Gitea has no filter for a branch.
func (r *repo) findPulls(
	ctx context.Context, options api.ListPullRequestsOptions, most int, matches func(forge.Pull) bool,
) (found []forge.Pull, _ error) {
	for pull, err := range pages(func(page api.ListOptions) ([]*api.PullRequest, *api.Response, error) {
		options.ListOptions = page
		return r.client(ctx).ListRepoPullRequests(r.Owner, r.Repo, options)
	}) {
		if err != nil {
			return nil, wrap("list the pull requests", err)
		}
		if p := r.toPull(pull); matches(p) {
			found = append(found, p)
		}
		most--
		if most == 0 {
			break
		}
	}
	return found, nil
}

// everyPull is a bound for findPulls that is never reached.
const everyPull = -1

// PullFrom looks at all open pull requests, and at the 50 that were last changed of the others.
func (r *repo) PullFrom(ctx context.Context, branch string) (forge.Pull, error) {
	const mostClosed = 50
	isFrom := func(p forge.Pull) bool { return p.Head == branch && !p.Forked }
	found, err := r.findPulls(ctx, api.ListPullRequestsOptions{State: api.StateOpen}, everyPull, isFrom)
	if err == nil && len(found) == 0 {
		closed := api.ListPullRequestsOptions{State: api.StateClosed, Sort: "recentupdate"}
		found, err = r.findPulls(ctx, closed, mostClosed, isFrom)
	}
	return append(found, forge.Pull{})[0], err
}

func (r *repo) OpenPulls(ctx context.Context, base string) ([]forge.Pull, error) {
	options := api.ListPullRequestsOptions{State: api.StateOpen, Sort: "recentupdate"}
	return r.findPulls(ctx, options, everyPull, func(p forge.Pull) bool { return base == "" || p.Base == base })
}

func (r *repo) OpenPull(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	pull, _, err := r.client(ctx).CreatePullRequest(r.Owner, r.Repo, api.CreatePullRequestOption{
		Head: strings.TrimPrefix(p.HeadOwner+":"+p.Head, ":"), Base: p.Base,
		Title: withDraftWord(p.Title, p.Draft), Body: p.Body,
	})
	if status(err) == http.StatusConflict && p.HeadOwner == "" {
		return r.PullFrom(ctx, p.Head)
	}
	if err != nil {
		return forge.Pull{}, wrap("open a pull request", err)
	}
	return r.toPull(pull), nil
}

func (r *repo) edit(ctx context.Context, number int, change api.EditPullRequestOption) error {
	_, _, err := r.client(ctx).EditPullRequest(r.Owner, r.Repo, int64(number), change)
	return wrap("edit the pull request", err)
}

func (r *repo) EditPull(ctx context.Context, pull forge.Pull) error {
	return r.edit(ctx, pull.Number,
		api.EditPullRequestOption{Title: withDraftWord(pull.Title, pull.Draft), Body: &pull.Body})
}

func (r *repo) SetDraft(ctx context.Context, pull forge.Pull, draft bool) error {
	return r.edit(ctx, pull.Number, api.EditPullRequestOption{Title: withDraftWord(pull.Title, draft)})
}

func (r *repo) RequestReview(ctx context.Context, number int, reviewer string) error {
	request := api.PullReviewRequestOptions{Reviewers: []string{reviewer}}
	if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
		request = api.PullReviewRequestOptions{TeamReviewers: []string{team}}
	}
	_, err := r.client(ctx).CreateReviewRequests(r.Owner, r.Repo, int64(number), request)
	return wrap("ask "+reviewer+" for a review", err)
}
