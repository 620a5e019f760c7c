package workspace

import (
	"cmp"
	"context"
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
	repo        git.Repo
	address, id string
	// there holds the commits that the remote is known to have.
	there map[string]bool
}

// Relay returns the relay of a task that has a remote.
func (p *Project) Relay(t *task.Task) *Relay {
	return &Relay{repo: p.Repo, address: t.Spec.Workspace.Remote, id: t.ID, there: map[string]bool{}}
}

// Remote returns the address that the current branch is pushed to, or else origin's, without any password in it.
func (p *Project) Remote(ctx context.Context) (string, error) {
	head, _ := p.Repo.Run(ctx, "symbolic-ref", "--quiet", "HEAD")
	name, _ := p.Repo.Run(ctx, "for-each-ref", "--format=%(push:remotename)", cmp.Or(head, "refs/none"))
	address, err := p.Repo.Run(ctx, "remote", "get-url", "--push", "--", cmp.Or(name, "origin"))
	if err != nil || !p.InGit {
		return "", task.Invalid("the workers get the project through a git remote, and it has none", "git remote add origin ADDRESS")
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
	_, err := r.repo.Transfer(ctx, slices.Concat(git.Push("--quiet"), options, []string{"--", r.address}, refs)...)
	return err
}

// Send has the remote keep a snapshot, with the commit that it builds on.
func (r *Relay) Send(ctx context.Context, snapshot task.Snapshot, head string) error {
	commit, err := r.repo.Wrap(ctx, string(snapshot), head)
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

// Fetch brings all that has been sent, and the task's branch, under the task's own refs.
func (r *Relay) Fetch(ctx context.Context, branch string) error {
	own := Ref(r.id, "relayed/")
	args := git.Fetch("--", r.address, r.ref("*")+":"+own+"*")
	if branch != "" {
		// As a pattern, it may match nothing.
		args = append(args, "+refs/heads/"+branch+"*:"+Ref(r.id, "published")+"*")
	}
	if _, err := r.repo.Transfer(ctx, args...); err != nil {
		return err
	}
	commits, err := r.repo.Run(ctx, "for-each-ref", "--format=%(objectname)", own)
	for commit := range strings.FieldsSeq(commits) {
		r.there[commit] = true
	}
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
	if clear(r.there); len(deletions) == 0 {
		return nil
	}
	return r.push(ctx, nil, deletions...)
}
