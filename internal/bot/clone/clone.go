// Package clone keeps a forge's repository on this machine, and moves commits between the two.
// A token is never in a file or an argument, and goes only to the address that it is for.
package clone

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Clone is where a repository's commits are kept. Git's settings in it name no remote, and hold no token.
type Clone struct {
	git.Repo
	URL    string
	Remote forge.Repo
	// Name and ForgeName are for messages.
	Name      forge.RepoName
	ForgeName string
}

// A Push is a commit on its way to a branch. Jobs are stored with it.
type Push struct {
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Onto is what the branch must have beforehand, and is empty for a new one.
	Onto string `json:"onto,omitempty"`
}

// An Outage is a failure to talk to the git server, which may be temporary.
type Outage struct{ error }

// outage matches what git says when the server or the network has failed.
var outage = lazy.Regexp(`(?i)could not resolve|failed to connect|error: (5|429)|HTTP 5|curl \d+|timed out|` +
	`connection (reset|was reset)|empty reply|early EOF|hung up|too slow|SSL_|recv failure`)

// Fetch returns the commit that a ref, such as heads/main, now has.
func (c *Clone) Fetch(ctx context.Context, ref string) (commit string, err error) {
	// With its slashes, a deleted branch's ref could be in the way of a later one's.
	own := "refs/temper-remote/" + url.PathEscape(ref)
	err = c.WithLock(ctx, "fetch", func() error {
		_, err := c.runSignedIn(ctx, c.URL, git.Fetch(c.URL, "+refs/"+ref+":"+own)...)
		if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
			return task.Invalid(fmt.Sprintf("%s has no %s", c.Name, strings.Replace(ref, "heads/", "branch ", 1)), "")
		}
		if err != nil {
			return fmt.Errorf("fetch %s: %w", ref, err)
		}
		commit, err = c.Resolve(ctx, own)
		return err
	})
	return commit, err
}

// Has reports whether the clone has a commit.
func (c *Clone) Has(ctx context.Context, commit string) bool {
	found, _ := c.Resolve(ctx, commit+"^{commit}")
	return found != ""
}

// FetchCommit gets a commit, unless the clone has it.
func (c *Clone) FetchCommit(ctx context.Context, commit string) (err error) {
	if !c.Has(ctx, commit) {
		_, err = c.runSignedIn(ctx, c.URL, git.Fetch(c.URL, commit)...)
	}
	return err
}

// FetchHead returns a pull request's newest commit. It fetches the branch itself unless that is in a fork
// or may be gone, as the forge's own ref for it follows a push only after a while.
func (c *Clone) FetchHead(ctx context.Context, pull forge.Pull) (string, error) {
	if pull.Forked || !pull.IsOpen() {
		return c.Fetch(ctx, pull.Ref)
	}
	return c.Fetch(ctx, "heads/"+pull.Head)
}

// HasLanded reports whether a push's branch has its commit already. Someone may have pushed on top of it since.
func (c *Clone) HasLanded(ctx context.Context, p Push) bool {
	tip, err := c.Fetch(ctx, "heads/"+p.Branch)
	has, _ := c.IsAncestor(ctx, p.Commit, tip)
	return err == nil && has
}

// Branches returns the commits of the remote's branches whose names start with a prefix.
func (c *Clone) Branches(ctx context.Context, prefix string) (map[string]string, error) {
	out, err := c.runSignedIn(ctx, c.URL, "ls-remote", "--heads", c.URL, "refs/heads/"+prefix+"*")
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), "\trefs/heads/")
		tips[name] = commit
	}
	return tips, err
}

// ErrMoved means that a branch was not where a push expected it.
var ErrMoved = errors.New("the branch has moved")

// A Refusal is a push that the server will not take. It is a sentence for the status comment.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func (c *Clone) refusal(why string) error {
	return Refusal(c.ForgeName + " refused the push: " + why + ".")
}

// Push moves a branch from a commit, or from nothing, to one that descends from it. It does nothing where that is done.
func (c *Clone) Push(ctx context.Context, url string, p Push) error {
	if err := c.pushLFS(ctx, url, p.Commit); err != nil {
		return err
	}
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
		return ErrMoved
	case rejected:
		return c.refusal(strings.Trim(task.Headline(why, 400), "()") + brokenRules(err))
	}
	// An outage is no git.Error, and is tried again.
	if failure, ok := errors.AsType[*git.Error](err); ok {
		return c.refusal(strings.TrimSuffix(strings.TrimPrefix(task.Headline(failure.Stderr, 400), "remote: "), "."))
	}
	return err
}

// rule matches a line in which a forge names a rule that a push has broken.
var rule = lazy.Regexp(`(?m)^remote: (?:- |error: )(.*?)\.?\s*$`)

// brokenRules returns the rules that a failed push names, to follow git's own summary.
func brokenRules(err error) (rules string) {
	const most = 5
	for _, line := range rule().FindAllStringSubmatch(err.Error(), most) {
		rules += "; " + task.Headline(line[1], 200)
	}
	return rules
}

// runSignedIn runs a git command that signs in at an address, with a new token if the server will not take the last.
func (c *Clone) runSignedIn(ctx context.Context, url string, args ...string) (out string, err error) {
	for _, renew := range []bool{false, true} {
		login, loginErr := c.Remote.GitLogin(ctx, renew)
		if loginErr != nil {
			return "", loginErr
		}
		repo := c.Repo
		repo.Env = repo.Env.With(login.Env(url)).With(giveUpIfStalled())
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
		err = Outage{err}
	}
	return out, err
}

func giveUpIfStalled() proc.Env {
	return proc.Env{"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "300"}
}
