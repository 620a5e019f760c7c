package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/forge"
	"temper/internal/poll"
	"temper/internal/task"
)

// pulls implements forge.Pulls with the API.
type pulls struct {
	checkout forge.Checkout
	remote   string
}

// Pulls needs GITEA_TOKEN.
func (Forge) Pulls(checkout forge.Checkout, remote string) forge.Pulls {
	return pulls{checkout, remote}
}

func (p pulls) Available() error {
	if p.checkout.Env()[tokenVariable] == "" {
		return task.Invalid("there is no token for Gitea", "set "+tokenVariable)
	}
	return nil
}

func (p pulls) repo(ctx context.Context) (*repo, error) {
	at, valid := forge.ParseRemote(p.remote)
	if !valid {
		return nil, task.Invalid("this clone has no remote on Gitea", "git remote add origin URL")
	}
	s, _, err := signIn(ctx, p.checkout.Env(), serverOf(p.checkout.Env(), at))
	return &repo{RepoName: at.Name, server: s}, err
}

// with calls use with the pull request that a number, an address or a branch names.
func (p pulls) with(ctx context.Context, ref string, use func(*repo, forge.Pull) error) error {
	r, err := p.repo(ctx)
	if err != nil {
		return err
	}
	var pull forge.Pull
	named, number, notNumbered := forge.Query{Subject: ref}.Split()
	switch at, _ := forge.ParseLocation(named); {
	case notNumbered != nil:
		pull, err = r.PullFrom(ctx, ref)
	case named == "" || r.Is(at.Name.String()):
		pull, err = r.Pull(ctx, number)
	}
	if errors.Is(err, forge.ErrNotFound) || err == nil && pull.Number == 0 {
		return task.Invalid(fmt.Sprintf("%s has no pull request %s", r.RepoName, ref), "temper git pr list")
	}
	if err != nil {
		return err
	}
	return use(r, pull)
}

func (p pulls) List(ctx context.Context, state string, limit int) ([]forge.Pull, error) {
	r, err := p.repo(ctx)
	if err != nil {
		return nil, err
	}
	options, most := api.ListPullRequestsOptions{State: api.StateType(state)}, limit
	if state == forge.PullMerged {
		options.State, most = api.StateClosed, 10*limit
	}
	found, err := r.findPulls(ctx, options, most, func(pull forge.Pull) bool {
		return state != forge.PullMerged || pull.State == state
	})
	for i := range found {
		found[i].Body = ""
	}
	return found[:min(len(found), limit)], err
}

func (p pulls) Get(ctx context.Context, ref string) (found forge.Pull, err error) {
	err = p.with(ctx, ref, func(_ *repo, pull forge.Pull) error {
		found = pull
		return nil
	})
	return found, err
}

func (p pulls) Open(ctx context.Context, proposal forge.Proposal, labels []string) (string, error) {
	r, err := p.repo(ctx)
	if err == nil && proposal.Base == "" {
		_, proposal.Base, err = r.Describe(ctx)
	}
	if err != nil {
		return "", err
	}
	pull, err := r.OpenPull(ctx, proposal)
	for _, label := range labels {
		if err == nil {
			err = r.AddLabel(ctx, pull.Number, label)
		}
	}
	return pull.URL, err
}

func (p pulls) SetBody(ctx context.Context, ref, body string) error {
	return p.with(ctx, ref, func(r *repo, pull forge.Pull) error {
		return r.edit(ctx, pull.Number, api.EditPullRequestOption{Body: &body})
	})
}

func (p pulls) SetDraft(ctx context.Context, ref string, draft bool) error {
	return p.with(ctx, ref, func(r *repo, pull forge.Pull) error { return r.SetDraft(ctx, pull, draft) })
}

func (p pulls) Close(ctx context.Context, ref string) error {
	return p.with(ctx, ref, func(r *repo, pull forge.Pull) error {
		return r.edit(ctx, pull.Number, api.EditPullRequestOption{State: new(api.StateClosed)})
	})
}

func (p pulls) AwaitChecks(ctx context.Context, ref string) error {
	return p.with(ctx, ref, func(r *repo, pull forge.Pull) error {
		return poll.Until(ctx, 10*time.Second, func() (bool, error) {
			checks, err := r.Checks(ctx, pull.Commit)
			if err == nil && len(checks) == 0 {
				err = forge.ErrNoChecks
			}
			for _, check := range checks {
				if check.Conclusion == forge.Failure || check.Conclusion == forge.NeedsReview {
					return true, errors.New(check.Name + ": " + check.Title)
				}
			}
			isRunning := func(check forge.Check) bool { return check.Conclusion == "" }
			return !slices.ContainsFunc(checks, isRunning), err
		})
	})
}

func (p pulls) Merge(ctx context.Context, ref string, how forge.Merge) error {
	return p.with(ctx, ref, func(r *repo, pull forge.Pull) error {
		styles := []api.MergeStyle{api.MergeStyleMerge, api.MergeStyleSquash, api.MergeStyleRebase}
		if how.Squash {
			styles[0], styles[1] = styles[1], styles[0]
		}
		var err error
		for _, style := range styles {
			err = r.merge(ctx, pull.Number, api.MergePullRequestOption{
				Style: style, HeadCommitId: how.Commit, DeleteBranchAfterMerge: &how.DeleteBranch,
			})
			if err == nil || !how.AnyWay || !strings.Contains(err.Error(), "is not allowed") {
				break
			}
		}
		if err != nil || !how.DeleteBranch || pull.Forked {
			return wrap("merge pull request "+strconv.Itoa(pull.Number), err)
		}
		return p.deleteLocal(ctx, pull)
	})
}

// merge waits while Gitea works out whether the pull request can be merged, which it does after each push.
func (r *repo) merge(ctx context.Context, number int, option api.MergePullRequestOption) error {
	deadline := time.Now().Add(time.Minute)
	return poll.Until(ctx, 500*time.Millisecond, func() (bool, error) {
		_, _, err := r.client(ctx).MergePullRequest(r.Owner, r.Repo, int64(number), option)
		isBusy := status(err) == http.StatusMethodNotAllowed && strings.Contains(err.Error(), "try again later")
		if isBusy && time.Now().Before(deadline) {
			return false, nil
		}
		return true, err
	})
}

// deleteLocal deletes the checkout's branch of a merged pull request, if it has one, and leaves it first if need be.
func (p pulls) deleteLocal(ctx context.Context, pull forge.Pull) error {
	git := func(args ...string) (string, error) { return p.checkout.Run(ctx, nil, "", "git", args...) }
	listed, err := git("branch", "--list", "--", pull.Head)
	if err != nil || listed == "" {
		return err
	}
	if strings.HasPrefix(listed, "*") {
		if _, err := git("switch", "--quiet", "--", pull.Base); err != nil {
			return err
		}
	}
	_, err = git("branch", "--delete", "--force", "--", pull.Head)
	return err
}
