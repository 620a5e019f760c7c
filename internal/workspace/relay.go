package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/task"
)

// A Relay carries one task's commits between machines, through refs of a git remote that are no branches.
// Each ref is named after its commit, so a push that comes late changes nothing that anyone relies on.
type Relay struct {
	project     *Project
	address, id string
	// there holds the commits that the remote is known to have.
	there map[string]bool
}

// fetchedPrefix starts the refs with which a clone keeps what it has fetched.
const (
	fetchedPrefix = "refs/temper-remote/"
	lastFetched   = fetchedPrefix + "last"
)

// Relay returns the relay of a task that has a remote.
func (p *Project) Relay(t *task.Task) *Relay {
	return &Relay{project: p, address: t.Spec.Workspace.Remote, id: t.ID, there: map[string]bool{}}
}

// Remote returns the address that the current branch is pushed to, or else origin's, without any password in it.
func (p *Project) Remote(ctx context.Context) (string, error) {
	head, _ := p.Repo.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	name, _ := p.Repo.Run(ctx, "for-each-ref", "--format=%(push:remotename)", cmp.Or(head, "refs/none"))
	address, err := p.Repo.Run(ctx, "remote", "get-url", "--push", "--", cmp.Or(name, "origin"))
	if err != nil || !p.InGit {
		return "", task.Invalid("the workers get the project through a git remote, and it has none",
			"git remote add origin ADDRESS")
	}
	if parsed, err := url.Parse(address); err == nil && strings.HasPrefix(parsed.Scheme, "http") {
		parsed.User = nil
		return parsed.String(), nil
	} else if !strings.Contains(address, ":") && !filepath.IsAbs(address) {
		return filepath.Join(p.Root, address), nil
	}
	return address, nil
}

func (r *Relay) ref(commit string) string { return "refs/temper-relay/" + r.id + "/" + commit }

func (r *Relay) push(ctx context.Context, options []string, refs ...string) error {
	_, err := r.project.Repo.Transfer(ctx,
		slices.Concat(git.Push("--quiet"), options, []string{"--", r.address}, refs)...)
	return err
}

// Send has the remote keep a snapshot, with the commit that it builds on.
func (r *Relay) Send(ctx context.Context, snapshot task.Snapshot, head string) error {
	commit, err := r.project.Repo.Wrap(ctx, string(snapshot), head)
	if err != nil {
		return err
	}
	return r.SendCommit(ctx, commit)
}

// SendCommit has the remote keep a commit.
func (r *Relay) SendCommit(ctx context.Context, commit string) (err error) {
	if commit != "" && !r.there[commit] {
		err = r.push(ctx, nil, commit+":"+r.ref(commit))
		r.there[commit] = err == nil
	}
	return err
}

// Fetch brings the objects of all that has been sent, and of the task's branch. It leaves no ref.
func (r *Relay) Fetch(ctx context.Context, branch string) error {
	repo := r.project.User
	// Several commands may be fetching the same task at once.
	own := "refs/temper-fetching/" + strings.ToLower(rand.Text()) + "/"
	args := git.Fetch("--", r.address, r.ref("*")+":"+own+"relayed/*")
	if branch != "" {
		// As a pattern, it may match nothing.
		args = append(args, "+refs/heads/"+branch+"*:"+own+"published*")
	}
	_, failure := repo.Transfer(ctx, args...)
	ctx = context.WithoutCancel(ctx)
	refs, err := repo.Raw(ctx, "", "for-each-ref", "--format=delete %(refname) %(objectname)", own)
	if err != nil || refs == "" {
		return errors.Join(failure, err)
	}
	for line := range strings.Lines(refs) {
		if fields := strings.Fields(line); strings.HasPrefix(fields[1], own+"relayed/") {
			r.there[fields[2]] = true
		}
	}
	_, err = repo.Feed(ctx, refs, "update-ref", "--stdin")
	return errors.Join(failure, err)
}

// Hold has a worker's clone keep the commit that the task starts on, until Release. The clone also keeps the last
// such commit for good, so that the next fetch asks only for what is new.
func (r *Relay) Hold(ctx context.Context, head string) error {
	if _, err := r.project.User.Run(ctx, "update-ref", fetchedPrefix+"task-"+r.id, head); err != nil {
		return err
	}
	_, err := r.project.User.Run(ctx, "update-ref", lastFetched, head)
	if git.Exited(err, 128) {
		return nil // Another task is doing the same.
	}
	return err
}

// Release undoes Hold.
func (r *Relay) Release(ctx context.Context) error {
	_, err := r.project.User.Run(ctx, "update-ref", "-d", fetchedPrefix+"task-"+r.id)
	return err
}

// Publish moves a branch of the remote to a commit, if it has what is expected: the task's earlier commit, or nothing.
func (r *Relay) Publish(ctx context.Context, branch, commit, expected string) error {
	ref := "refs/heads/" + branch
	err := r.push(ctx, []string{"--force-with-lease=" + ref + ":" + expected}, commit+":"+ref)
	if err != nil && expected != "" {
		// Someone may have deleted it.
		return r.Publish(ctx, branch, commit, "")
	}
	return err
}

// Clear has the remote forget what it is known to have been sent.
func (r *Relay) Clear(ctx context.Context) error {
	var deletions []string
	for commit := range r.there {
		deletions = append(deletions, ":"+r.ref(commit))
	}
	clear(r.there)
	if len(deletions) == 0 {
		return nil
	}
	return r.push(ctx, nil, deletions...)
}
