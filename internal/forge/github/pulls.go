package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
)

func (r *repo) toPull(pull *api.PullRequest) forge.Pull {
	state, head := pull.GetState(), pull.GetHead()
	if pull.MergedAt != nil {
		state = forge.PullMerged
	}
	return forge.Pull{
		Number:     pull.GetNumber(),
		Title:      pull.GetTitle(),
		State:      state,
		Draft:      pull.GetDraft(),
		URL:        pull.GetHTMLURL(),
		Head:       head.GetRef(),
		Base:       pull.GetBase().GetRef(),
		Commit:     head.GetSHA(),
		Author:     pull.GetUser().GetLogin(),
		Body:       pull.GetBody(),
		ID:         pull.GetNodeID(),
		Ref:        fmt.Sprintf("pull/%d/head", pull.GetNumber()),
		Forked:     !r.Is(head.GetRepo().GetFullName()),
		HeadURL:    head.GetRepo().GetCloneURL(),
		HeadPushed: head.GetRepo().GetPushedAt().Time,
	}
}

func toReview(review *api.PullRequestReview) forge.Review {
	return forge.Review{
		ID:              review.GetID(),
		Author:          review.GetUser().GetLogin(),
		Body:            review.GetBody(),
		URL:             review.GetHTMLURL(),
		Commit:          review.GetCommitID(),
		Approves:        review.GetState() == "APPROVED",
		RequestsChanges: review.GetState() == "CHANGES_REQUESTED",
		Submitted:       review.GetSubmittedAt().Time,
		Ref:             review.GetNodeID(),
	}
}

func (r *repo) Pull(ctx context.Context, number int) (forge.Pull, error) {
	pull, _, err := r.client.PullRequests.Get(ctx, r.Owner, r.Repo, number)
	if err != nil {
		return forge.Pull{}, wrap("read the pull request", err)
	}
	return r.toPull(pull), nil
}

func (r *repo) PullFrom(ctx context.Context, branch string) (forge.Pull, error) {
	options := &api.PullRequestListOptions{Head: r.Owner + ":" + branch, State: "all"}
	pulls, _, err := r.client.PullRequests.List(ctx, r.Owner, r.Repo, options)
	if err != nil || len(pulls) == 0 {
		return forge.Pull{}, wrap("look for a pull request from "+branch, err)
	}
	return r.toPull(pulls[0]), nil
}

func (r *repo) OpenPulls(ctx context.Context, base string) ([]forge.Pull, error) {
	options := &api.PullRequestListOptions{Base: base, Sort: "updated", Direction: "desc", ListOptions: *fullPage()}
	pulls, err := collectAs(r.client.PullRequests.ListIter(ctx, r.Owner, r.Repo, options), r.toPull)
	return pulls, wrap("list the open pull requests", err)
}

// OpenPull puts "Draft:" into the title where the repository's plan has no drafts.
func (r *repo) OpenPull(ctx context.Context, p forge.Proposal) (forge.Pull, error) {
	request := api.CreatePullRequest{Title: &p.Title, Body: &p.Body, Head: p.Head, Base: p.Base, Draft: &p.Draft}
	pull, _, err := r.client.PullRequests.Create(ctx, r.Owner, r.Repo, request)
	rejectedFor := func(reason string) bool {
		return status(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), reason)
	}
	switch {
	case err == nil:
		return r.toPull(pull), nil
	case p.Draft && rejectedFor("Draft pull requests are not supported"):
		p.Title, p.Draft = "Draft: "+p.Title, false
		return r.OpenPull(ctx, p)
	case rejectedFor("already exists"):
		return r.PullFrom(ctx, p.Head)
	}
	return forge.Pull{}, wrap("open a pull request", err)
}

func (r *repo) EditPull(ctx context.Context, pull forge.Pull) error {
	text := map[string]string{"title": pull.Title, "body": pull.Body}
	return wrap("edit the pull request", r.send(ctx, http.MethodPatch, fmt.Sprint("pulls/", pull.Number), text))
}

func (r *repo) RequestReview(ctx context.Context, number int, reviewer string) error {
	request := api.ReviewersRequest{Reviewers: []string{reviewer}}
	if _, team, isTeam := strings.Cut(reviewer, "/"); isTeam {
		request = api.ReviewersRequest{TeamReviewers: []string{team}}
	}
	_, _, err := r.client.PullRequests.RequestReviewers(ctx, r.Owner, r.Repo, number, request)
	return wrap("ask "+reviewer+" for a review", err)
}

func (r *repo) Reviews(ctx context.Context, number int) ([]forge.Review, error) {
	reviews, err := collectAs(r.client.PullRequests.ListReviewsIter(ctx, r.Owner, r.Repo, number, fullPage()), toReview)
	return reviews, wrap("list the reviews", err)
}

func (r *repo) AddReview(
	ctx context.Context, number int, commit, body string, comments []forge.LineComment,
) (forge.Review, error) {
	request := &api.PullRequestReviewRequest{CommitID: &commit, Body: &body, Event: new("COMMENT")}
	for _, c := range comments {
		draft := &api.DraftReviewComment{Path: &c.Path, Line: &c.Line, Side: new("RIGHT"), Body: &c.Body}
		request.Comments = append(request.Comments, draft)
	}
	review, _, err := r.client.PullRequests.CreateReview(ctx, r.Owner, r.Repo, number, request)
	return toReview(review), wrap("post a review", err)
}

func (r *repo) Threads(ctx context.Context, number int) ([]forge.Thread, error) {
	options := &api.PullRequestListCommentsOptions{ListOptions: *fullPage()}
	comments, err := collect(r.client.PullRequests.ListCommentsIter(ctx, r.Owner, r.Repo, number, options))
	if err != nil || len(comments) == 0 {
		return nil, wrap("list the review comments", err)
	}
	states, err := r.threadStates(ctx, number)
	if err != nil {
		return nil, wrap("list the resolved threads", err)
	}
	var threads []forge.Thread
	threadOf := map[int64]int{}
	for _, c := range comments {
		at, isReply := threadOf[c.GetInReplyTo()]
		if !isReply {
			at = len(threads)
			threads = append(threads, forge.Thread{
				Path:     c.GetPath(),
				Line:     cmp.Or(c.GetLine(), c.GetOriginalLine()),
				Hunk:     c.GetDiffHunk(),
				Resolved: states[c.GetID()].Resolved,
				Ref:      states[c.GetID()].Ref,
			})
		}
		threadOf[c.GetID()] = at
		threads[at].Comments = append(threads[at].Comments, forge.Comment{
			ID:      c.GetID(),
			Author:  c.GetUser().GetLogin(),
			Body:    c.GetBody(),
			URL:     c.GetHTMLURL(),
			Created: c.GetCreatedAt().Time,
			Updated: c.GetUpdatedAt().Time,
			Ref:     fmt.Sprint("pulls/comments/", c.GetID()),
			ByApp:   c.GetUser().GetType() == "Bot",
			Review:  c.GetPullRequestReviewID(),
		})
	}
	return threads, nil
}

func (r *repo) Reply(ctx context.Context, number int, thread forge.Thread, body string) error {
	path := fmt.Sprintf("pulls/%d/comments/%d/replies", number, thread.Comments[0].ID)
	return wrap("reply in a thread", r.send(ctx, http.MethodPost, path, map[string]string{"body": body}))
}
