package gitflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"temper/internal/forge"
	"temper/internal/poll"
	"temper/internal/task"
)

// A PullRequest is one that a command has shown or changed.
type PullRequest struct {
	forge.Pull
	// Note says what was left undone.
	Note string `json:"note,omitempty"`
}

func (c Checkout) pulls(ctx context.Context) forge.Pulls {
	address := c.upstream(ctx)
	return c.Forges.For(ctx, c.Repo.Env, address).Pulls(c.programs(), address)
}

// upstream returns the address of the repository that pull requests go to, or "". In the clone of a fork, that is
// the remote of this name, as gh has it too.
func (c Checkout) upstream(ctx context.Context) string {
	if address := c.Repo.RemoteAddress(ctx, "upstream"); address != "" {
		return address
	}
	remote, _ := c.Remote(ctx, "") // Without one there is no address.
	return c.Repo.RemoteAddress(ctx, remote)
}

// forkOwner returns who owns the repository that a branch is pushed to, unless that is the upstream one.
func (c Checkout) forkOwner(ctx context.Context, branch string) string {
	remote, _ := c.Remote(ctx, branch) // Pushing has met any error.
	fork, _ := forge.ParseRemote(c.Repo.RemoteAddress(ctx, remote))
	upstream, _ := forge.ParseRemote(c.upstream(ctx))
	if fork.Host == "" || strings.EqualFold(fork.Name.Owner, upstream.Name.Owner) {
		return ""
	}
	return fork.Name.Owner
}

// PullRequests lists the newest that are open, closed, merged or all.
func (c Checkout) PullRequests(ctx context.Context, state string, limit int) ([]PullRequest, error) {
	state = strings.ToLower(state)
	if !slices.Contains([]string{forge.PullOpen, forge.PullClosed, forge.PullMerged, "all"}, state) {
		return nil, task.Invalid(fmt.Sprintf("--state takes open, closed, merged or all, and not %q", state), "")
	}
	pulls, err := c.pulls(ctx).List(ctx, state, limit)
	all := make([]PullRequest, len(pulls))
	for i, pull := range pulls {
		all[i].Pull = pull
	}
	return all, err
}

// PullRequest returns the one with this number, address or branch.
func (c Checkout) PullRequest(ctx context.Context, ref string) (PullRequest, error) {
	pull, err := c.pulls(ctx).Get(ctx, ref)
	return PullRequest{Pull: pull}, err
}

// CanPropose fails unless there is a way to open a pull request into base.
func (c Checkout) CanPropose(ctx context.Context, base string) error {
	if _, err := c.Remote(ctx, base); err != nil {
		return err
	}
	return c.pulls(ctx).Available()
}

// A Proposal asks for a branch to be pushed, and for a pull request from it.
type Proposal struct {
	// Head is the branch. An empty Base is the repository's default one.
	Head, Base  string
	Title, Body string
	Draft       bool
	Labels      []string
	// Commit, if set, is pushed in place of whatever Head has now.
	Commit string
	// Replaces is the commit that an earlier proposal pushed. It alone may be overwritten.
	Replaces string
}

// Propose pushes the branch and opens a pull request for it. It returns the pull request's address.
func (c Checkout) Propose(ctx context.Context, p Proposal) (string, error) {
	if err := c.push(ctx, p); err != nil {
		return "", err
	}
	proposal := forge.Proposal{Title: p.Title, Body: p.Body, Head: p.Head, Base: p.Base, Draft: p.Draft}
	proposal.HeadOwner = c.forkOwner(ctx, p.Head)
	return c.pulls(ctx).Open(ctx, proposal, p.Labels)
}

// Revise pushes the branch of an open pull request again, and brings its text up to date.
// Work that is only fit for a draft is never in a pull request that is marked as ready, even for a moment.
func (c Checkout) Revise(ctx context.Context, open PullRequest, p Proposal) error {
	if p.Draft && !open.Draft {
		if err := c.pulls(ctx).SetDraft(ctx, open.URL, true); err != nil {
			return err
		}
	}
	if err := c.push(ctx, p); err != nil {
		return err
	}
	if err := c.pulls(ctx).SetBody(ctx, open.URL, p.Body); err != nil {
		return err
	}
	if open.Draft && !p.Draft {
		return c.pulls(ctx).SetDraft(ctx, open.URL, false)
	}
	return nil
}

// push pushes nothing where no pull request could follow.
func (c Checkout) push(ctx context.Context, p Proposal) error {
	remote, err := c.Remote(ctx, p.Head)
	if err != nil {
		return err
	}
	if err := c.pulls(ctx).Available(); err != nil {
		return err
	}
	ref, args := "refs/heads/"+p.Head, []string{"push", "--quiet"}
	if p.Commit == "" {
		args = append(args, "--set-upstream")
	}
	if p.Replaces != "" {
		args = append(args, "--force-with-lease="+ref+":"+p.Replaces)
	}
	return c.git(ctx, "", append(args, "--", remote, cmp.Or(p.Commit, ref)+":"+ref)...)
}

// Pushed reports whether the remote's branch is known to have the commit. For "", it reports whether the branch exists.
func (c Checkout) Pushed(ctx context.Context, commit, branch string) bool {
	remote, _ := c.Remote(ctx, branch)
	ref := "refs/remotes/" + remote + "/" + branch
	pushed, _ := c.Repo.IsAncestor(ctx, cmp.Or(commit, ref), ref)
	return pushed
}

// Merge merges a pull request and deletes its branch, unless the local one has more commits and force is false.
func (c Checkout) Merge(ctx context.Context, ref string, squash, force bool) (PullRequest, error) {
	p, err := c.PullRequest(ctx, ref)
	if err != nil {
		return p, err
	}
	how := forge.Merge{Commit: p.Commit, Squash: squash, DeleteBranch: true}
	if local, err := c.branch(ctx, p.Head); err == nil && !force {
		// This fails where the pull request's commit has not been fetched, and the branch is then kept.
		how.DeleteBranch, _ = c.Repo.IsAncestor(ctx, local.Commit, p.Commit)
	}
	if err := c.pulls(ctx).Merge(ctx, ref, how); err != nil {
		return p, err
	}
	merged, err := c.PullRequest(ctx, ref)
	if err == nil && merged.IsOpen() {
		merged.Note = "it is in the merge queue, and is not merged yet"
	} else if !how.DeleteBranch {
		merged.Note = "the branch " + p.Head + " is kept, because yours may have commits that the pull request lacks"
	}
	return merged, err
}

// Close closes a pull request, and keeps its branch.
func (c Checkout) Close(ctx context.Context, ref string) (PullRequest, error) {
	if err := c.pulls(ctx).Close(ctx, ref); err != nil {
		return PullRequest{}, err
	}
	return c.PullRequest(ctx, ref)
}

// AwaitGreen waits for a pull request's checks, and fails unless they pass.
// Where no check has shown up within grace, the repository is taken to have none.
//
// A forge's own automatic merge would go ahead at once wherever no check is required.
func (c Checkout) AwaitGreen(ctx context.Context, address string, grace time.Duration) error {
	deadline := time.Now().Add(grace)
	err := poll.Until(ctx, grace/10, func() (bool, error) {
		err := c.pulls(ctx).AwaitChecks(ctx, address)
		if errors.Is(err, forge.ErrNoChecks) {
			return time.Now().After(deadline), nil
		}
		return true, err
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return fmt.Errorf("its CI has not passed: %w", err)
	}
	return nil
}

// Land merges a pull request if its head is still the given commit: as one commit, unless the repository forbids that.
// It reports false where the pull request has only joined a merge queue.
func (c Checkout) Land(ctx context.Context, address, commit string) (merged bool, _ error) {
	if err := c.pulls(ctx).Merge(ctx, address, forge.Merge{Commit: commit, Squash: true, AnyWay: true}); err != nil {
		return false, err
	}
	pull, err := c.PullRequest(ctx, address)
	return pull.State == forge.PullMerged, err
}

// Fetch returns the commit that a branch has on its remote now.
func (c Checkout) Fetch(ctx context.Context, branch string) (string, error) {
	remote, err := c.Remote(ctx, branch)
	if err != nil {
		return "", err
	}
	ref := "refs/remotes/" + remote + "/" + branch
	if err := c.git(ctx, "", "fetch", "--quiet", "--no-tags", "--", remote, "+refs/heads/"+branch+":"+ref); err != nil {
		return "", err
	}
	return c.Repo.Resolve(ctx, ref)
}
