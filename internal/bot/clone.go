package bot

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"temper/internal/app/scope"
	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/task"
)

// A clone is where a repository's commits are kept. Git's settings in it name no remote, and hold no token.
type clone struct {
	git.Repo
	url    string
	remote forge.Repo
	name   forge.RepoName
	// forgeName is for messages.
	forgeName string
}

// An outageError is a failure to talk to the git server, which may be temporary.
type outageError struct{ error }

// outage matches what git says when the server or the network has failed.
var outage = lazy.Regexp(`(?i)could not resolve|failed to connect|error: (5|429)|HTTP 5|curl \d+|timed out|` +
	`connection (reset|was reset)|empty reply|early EOF|hung up|too slow|SSL_|recv failure`)

// prepare readies the clone, and chooses the commit whose settings count: the default branch's, whatever is worked on.
// It returns the name of that branch.
func (j *commandJob) prepare(ctx context.Context) (branch string, err error) {
	var requests errgroup.Group
	if j.Verb != Review {
		requests.Go(func() (err error) {
			j.revision.Variables, err = j.repo.Variables(ctx)
			return err
		})
	}
	requests.Go(func() (err error) {
		branch, err = j.fetchSettings(ctx)
		return err
	})
	if err := requests.Wait(); err != nil {
		return "", err
	}
	j.revision = scope.Revision{
		Dir: j.clone.WorkTree, Settings: j.Settings, Variables: j.revision.Variables,
		Services: isListed(j.Trusted, j.Repo),
	}
	return branch, nil
}

// fetchSettings brings the default branch into the clone, which it makes if need be, and returns the branch's name.
func (j *commandJob) fetchSettings(ctx context.Context) (branch string, err error) {
	j.clone.remote, j.clone.name, j.clone.forgeName = j.repo, j.Repo, j.forge.Name()
	j.clone.url, branch, err = j.repo.Describe(ctx)
	if err != nil {
		return "", err
	}
	if j.clone.GitDir == "" {
		j.clone.Repo, err = git.Init(ctx, j.user.Env, filepath.Join(j.Clones, strings.ToLower(j.Repo.String())))
		if err != nil {
			return "", fmt.Errorf("create the clone: %w", err)
		}
	}
	if j.Settings != "" {
		return branch, j.refetch(ctx)
	}
	j.Settings, err = j.clone.fetch(ctx, "heads/"+branch)
	return branch, err
}

// refetch gets the commits that an earlier attempt has chosen. That may have been on another machine.
func (j *commandJob) refetch(ctx context.Context) error {
	c := &j.clone
	lacks := func(commit string) bool {
		found, _ := c.Resolve(ctx, commit+"^{commit}")
		return commit != "" && found == ""
	}
	for _, commit := range []string{j.Settings, j.Start} {
		if lacks(commit) {
			if _, err := c.runSignedIn(ctx, c.url, git.Fetch(c.url, commit)...); err != nil {
				return err
			}
		}
	}
	for key, p := range j.Pushes {
		if !lacks(p.Commit) {
			continue
		}
		if _, err := c.fetch(ctx, "heads/"+p.Branch); err != nil && task.Explain(err).Kind != task.BadInput {
			return err
		} else if lacks(p.Commit) {
			delete(j.Pushes, key)
		}
	}
	return nil
}

// fetch returns the commit that a ref, such as heads/main, now has.
func (c *clone) fetch(ctx context.Context, ref string) (commit string, err error) {
	// With its slashes, a deleted branch's ref could be in the way of a later one's.
	own := "refs/temper-remote/" + url.PathEscape(ref)
	err = c.WithLock(ctx, "fetch", func() error {
		_, err := c.runSignedIn(ctx, c.url, git.Fetch(c.url, "+refs/"+ref+":"+own)...)
		if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
			return task.Invalid(fmt.Sprintf("%s has no %s", c.name, strings.Replace(ref, "heads/", "branch ", 1)), "")
		}
		if err != nil {
			return fmt.Errorf("fetch %s: %w", ref, err)
		}
		commit, err = c.Resolve(ctx, own)
		return err
	})
	return commit, err
}

// fetchHead returns a pull request's newest commit. It fetches the branch itself unless that is in a fork,
// as the forge's own ref for it follows a push only after a while.
func (c *clone) fetchHead(ctx context.Context, pull forge.Pull) (string, error) {
	if pull.Forked {
		return c.fetch(ctx, pull.Ref)
	}
	return c.fetch(ctx, "heads/"+pull.Head)
}

// hasLanded reports whether a push's branch has its commit already. Someone may have pushed on top of it since.
func (c *clone) hasLanded(ctx context.Context, p push) bool {
	tip, err := c.fetch(ctx, "heads/"+p.Branch)
	has, _ := c.IsAncestor(ctx, p.Commit, tip)
	return err == nil && has
}

// branches returns the commits of the remote's branches whose names start with a prefix.
func (c *clone) branches(ctx context.Context, prefix string) (map[string]string, error) {
	out, err := c.runSignedIn(ctx, c.url, "ls-remote", "--heads", c.url, "refs/heads/"+prefix+"*")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		tips[name] = commit
	}
	return tips, err
}

// errMoved means that a branch was not where a push expected it.
var errMoved = errors.New("the branch has moved")

// A pushRefusal is a push that the server will not take. It is a sentence for the status comment.
type pushRefusal string

func (r pushRefusal) Error() string { return string(r) }

func (c *clone) refusal(why string) error {
	return pushRefusal(c.forgeName + " refused the push: " + why + ".")
}

// push moves a branch from a commit, or from nothing, to one that descends from it. It does nothing where that is done.
func (c *clone) push(ctx context.Context, url string, p push) error {
	ref := "refs/heads/" + p.Branch
	args := git.Push("--porcelain", "--force-with-lease="+ref+":"+p.Onto, url, p.Commit+":"+ref)
	out, err := c.runSignedIn(ctx, url, args...)
	_, why, rejected := strings.Cut(out, "[remote rejected] ")
	switch {
	case err == nil:
		return nil
	case strings.Contains(out+err.Error(), "exists; cannot create"):
		return c.refusal("another branch is in the way of the name " + p.Branch)
	case strings.Contains(out, "[rejected]") || strings.Contains(out+err.Error(), "cannot lock ref"):
		return errMoved
	case rejected:
		return c.refusal(strings.Trim(task.Headline(why, 400), "()"))
	}
	// An outage is no git.Error, and is tried again.
	if failure, ok := errors.AsType[*git.Error](err); ok {
		return c.refusal(strings.TrimSuffix(strings.TrimPrefix(task.Headline(failure.Stderr, 400), "remote: "), "."))
	}
	return err
}

// runSignedIn runs a git command that signs in at an address, with a new token if the server will not take the last.
func (c *clone) runSignedIn(ctx context.Context, url string, args ...string) (out string, err error) {
	for _, renew := range []bool{false, true} {
		login, loginErr := c.remote.GitLogin(ctx, renew)
		if loginErr != nil {
			return "", loginErr
		}
		repo, giveUpIfStalled := c.Repo, proc.Env{"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "300"}
		repo.Env = repo.Env.With(login.Env(url)).With(giveUpIfStalled)
		out, err = repo.Transfer(ctx, args...)
		if err == nil {
			return out, nil
		}
		said := err.Error()
		if !strings.Contains(said, "could not read Username") && !strings.Contains(said, "Authentication failed") {
			break
		}
	}
	if outage().MatchString(err.Error()) {
		err = outageError{err}
	}
	return out, err
}
