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

// A clone is where a repository's commits are kept. It has no remote, and so nowhere to keep a token.
type clone struct {
	git.Repo
	url  string
	of   forge.Repo
	name forge.RepoName
}

// An unreachable is a failure to talk to the git server, which may pass.
type unreachable struct{ error }

var outage = lazy.Regexp(`(?i)could not resolve|failed to connect|error: (5|429)|HTTP 5|curl \d+|timed out|connection (reset|was reset)|empty reply|early EOF|hung up|too slow|SSL_|recv failure`)

// prepare readies the clone, and fixes the commit whose settings count: the default branch's, whatever is worked on.
// It returns the name of that branch.
func (j *job) prepare(ctx context.Context) (branch string, err error) {
	var asking errgroup.Group
	if j.Verb != Review {
		asking.Go(func() (err error) {
			j.revision.Variables, err = j.repo.Variables(ctx)
			return err
		})
	}
	asking.Go(func() (err error) {
		branch, err = j.fetchSettings(ctx)
		return err
	})
	if err := asking.Wait(); err != nil {
		return "", err
	}
	j.revision = scope.Revision{
		Dir: j.clone.WorkTree, Settings: j.Settings, Variables: j.revision.Variables, Services: listed(j.Trusted, j.Repo),
	}
	return branch, nil
}

// fetchSettings brings the default branch into the clone, which it makes if need be, and returns the branch's name.
func (j *job) fetchSettings(ctx context.Context) (branch string, err error) {
	j.clone.of, j.clone.name = j.repo, j.Repo
	j.clone.url, branch, err = j.repo.Describe(ctx)
	if err != nil {
		return "", err
	}
	if j.clone.GitDir == "" {
		j.clone.Repo, err = git.Init(ctx, j.app.Env, filepath.Join(j.Clones, strings.ToLower(j.Repo.String())))
		if err != nil {
			return "", err
		}
	}
	if j.Settings != "" {
		return branch, j.refetch(ctx)
	}
	j.Settings, err = j.clone.fetch(ctx, "heads/"+branch)
	return branch, err
}

// refetch gets the commits that an earlier try of the job has settled on, which may have been on another machine.
func (j *job) refetch(ctx context.Context) error {
	c := &j.clone
	lacks := func(commit string) bool {
		found, _ := c.Resolve(ctx, commit+"^{commit}")
		return commit != "" && found == ""
	}
	for _, commit := range []string{j.Settings, j.Start} {
		if lacks(commit) {
			if _, err := c.talk(ctx, c.url, git.Fetch(c.url, commit)...); err != nil {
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
	err = c.Alone(ctx, "fetch", func() error {
		_, err := c.talk(ctx, c.url, git.Fetch(c.url, "+refs/"+ref+":"+own)...)
		if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
			return task.Invalid(fmt.Sprintf("%s has no %s", c.name, strings.Replace(ref, "heads/", "branch ", 1)), "")
		} else if err == nil {
			commit, err = c.Resolve(ctx, own)
		}
		return err
	})
	return commit, err
}

// branches returns the commits of the remote's branches whose names start with a prefix.
func (c *clone) branches(ctx context.Context, prefix string) (map[string]string, error) {
	out, err := c.talk(ctx, c.url, "ls-remote", "--heads", c.url, "refs/heads/"+prefix+"*")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		tips[name] = commit
	}
	return tips, err
}

// errMoved means that a branch was not where a push expected it.
var errMoved = errors.New("the branch has moved")

// A refusal is a push that the server will not have.
type refusal string

func (r refusal) Error() string { return string(r) }

func (b *Bot) refused(why refusal) string {
	return b.forge.Name() + " refused the push: " + string(why) + "."
}

// push moves a branch from a commit, or from nothing, to one that descends from it. It does nothing where that is done.
func (c *clone) push(ctx context.Context, url string, p push) error {
	ref := "refs/heads/" + p.Branch
	out, err := c.talk(ctx, url, git.Push("--porcelain", "--force-with-lease="+ref+":"+p.Onto, url, p.Commit+":"+ref)...)
	_, why, rejected := strings.Cut(out, "[remote rejected] ")
	switch {
	case err == nil:
		return nil
	case strings.Contains(out+err.Error(), "exists; cannot create"):
		return refusal("another branch is in the way of the name " + p.Branch)
	case strings.Contains(out, "[rejected]") || strings.Contains(out+err.Error(), "cannot lock ref"):
		return errMoved
	case rejected:
		return refusal(strings.Trim(task.Headline(why, 400), "()"))
	}
	// An outage is no git.Error, and is tried again.
	if failure, ok := errors.AsType[*git.Error](err); ok {
		return refusal(strings.TrimSuffix(strings.TrimPrefix(task.Headline(failure.Stderr, 400), "remote: "), "."))
	}
	return err
}

// talk runs a git command that signs in at an address, with a new token if the server will not take the last.
func (c *clone) talk(ctx context.Context, url string, args ...string) (out string, err error) {
	for _, stale := range []bool{false, true} {
		repo := c.Repo
		signIn, refused := c.of.GitLogin(ctx, stale)
		if refused != nil {
			return "", refused
		}
		repo.Env = repo.Env.With(signIn.Env(url)).With(proc.Env{"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "300"})
		if out, err = repo.Transfer(ctx, args...); err == nil {
			return out, nil
		} else if !strings.Contains(err.Error(), "could not read Username") && !strings.Contains(err.Error(), "Authentication failed") {
			break
		}
	}
	if outage().MatchString(err.Error()) {
		err = unreachable{err}
	}
	return out, err
}
