// Package workspace owns the folders in which agents work and checks run.
//
// A snapshot is a git tree in the project's store of snapshots. Nothing here writes to the user's files, index,
// stash or branches, except Project.Write. A folder is never reused or removed before the work in it has been
// snapshotted.
package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/snapshot"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Project is the user's checkout. A folder outside git gets an empty repository in Temper's state.
type Project struct {
	// User is the user's repository alone, for all that writes its refs or its index.
	User git.Repo
	// Repo is for all else. Once the project has Snapshots, it is their view of the user's repository.
	Repo git.Repo
	// Snapshots is nil until the project has been attached, by this process or an earlier one.
	Snapshots *snapshot.Store
	Root      string
	// From is the folder within Root where the user is, with slashes.
	From  string
	InGit bool
	// Stacks are the languages that Temper knows.
	Stacks stack.Stacks

	// common is the git directory that all worktrees of the repository share.
	common string
	sha256 bool
	state  string
}

// Find returns the project that dir belongs to. It writes nothing.
func Find(ctx context.Context, env proc.Env, dir, state string, stacks stack.Stacks) (*Project, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Root: dir, From: ".", Stacks: stacks, state: state}
	out, err := git.Repo{WorkTree: dir, Env: env}.Run(ctx,
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir",
		"--show-object-format")
	gitDir := filepath.Join(state, "repositories", digest(dir))
	p.common = gitDir
	switch lines := strings.Split(out, "\n"); {
	case err == nil && len(lines) == 4:
		p.Root, gitDir, p.common, p.sha256, p.InGit = lines[0], lines[1], lines[2], lines[3] == "sha256", true
		p.From, err = filepath.Rel(p.Root, dir)
		if err != nil {
			return nil, err
		}
	case err == nil:
		return nil, &task.Problem{
			Cause: "git could not describe the repository at " + dir, Try: "install git 2.38 or later",
		}
	case !strings.Contains(err.Error(), "not a git repository"):
		return nil, err
	}
	p.User = git.Repo{GitDir: gitDir, WorkTree: p.Root, Env: env}
	p.Repo = p.User
	if id := p.ID(); id != "" && state != "" && snapshot.Exists(storeDir(state, id)) {
		p.use(storeDir(state, id))
	}
	return p, nil
}

func (p *Project) use(store string) {
	p.Snapshots = snapshot.Open(store, p.User, p.common)
	p.Repo = p.Snapshots.View
}

// Rehearsal returns a view of the project whose snapshots go to a temporary folder,
// and the function that removes it.
func (p *Project) Rehearsal() (*Project, func(), error) {
	scratch, err := os.MkdirTemp("", "temper-rehearsal-")
	if err != nil {
		return nil, nil, err
	}
	view, store := *p, filepath.Join(scratch, "store")
	if !p.InGit {
		view.common, view.User.GitDir = store, store
	}
	if err := snapshot.Create(store, p.sha256); err != nil {
		return nil, nil, errors.Join(err, os.RemoveAll(scratch))
	}
	view.use(store)
	return &view, func() { _ = os.RemoveAll(scratch) }, nil
}

// Settled fails while the user is in the middle of a merge, a rebase or the like.
func (p *Project) Settled() error {
	for _, marker := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"} {
		if exists(filepath.Join(p.User.GitDir, marker)) {
			return &task.Problem{
				Kind: task.Conflict, Cause: "git is in the middle of something here (" + marker + ")",
				Try: "finish or abort that first",
			}
		}
	}
	return nil
}

// Head returns the user's commit, or "" where there is none yet.
func (p *Project) Head(ctx context.Context) (string, error) { return p.Repo.Resolve(ctx, "HEAD") }

// HeadAndTree returns the user's commit with its tree. Where there is no commit yet, that is the empty tree.
func (p *Project) HeadAndTree(ctx context.Context) (commit, tree string, err error) {
	both, err := p.Repo.Run(ctx, "rev-parse", "--revs-only", "HEAD", "HEAD^{tree}")
	commit, tree, _ = strings.Cut(both, "\n")
	if err == nil && commit == "" {
		tree, err = p.Repo.EmptyTree(ctx)
	}
	return commit, tree, err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
