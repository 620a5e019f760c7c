// Package workspace owns the folders in which agents work and checks run.
//
// A snapshot is a git tree in the user's repository, kept alive by a ref under refs/temper.
// Nothing here writes to the user's files, index, stash or branches, except Project.Apply.
// A folder is never reused or removed before the work in it has been snapshotted.
package workspace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Project is the user's checkout. A folder outside git gets a repository in Temper's state.
type Project struct {
	Repo git.Repo
	Root string
	// From is the folder within Root where the user is, with slashes.
	From  string
	InGit bool

	// common is the git directory that all worktrees of the repository share.
	common string
	state  string
}

// Find returns the project that dir belongs to. It writes nothing.
func Find(ctx context.Context, env proc.Env, dir, state string) (*Project, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	p := &Project{Root: dir, From: ".", state: state}
	out, err := git.Repo{WorkTree: dir, Env: env}.Run(ctx,
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	gitDir := filepath.Join(state, "repositories", digest(dir))
	p.common = gitDir
	switch lines := strings.Split(out, "\n"); {
	case err == nil && len(lines) == 3:
		p.Root, gitDir, p.common, p.InGit = lines[0], lines[1], lines[2], true
		if p.From, err = filepath.Rel(p.Root, dir); err != nil {
			return nil, err
		}
	case err == nil:
		return nil, &task.Problem{Cause: "git could not describe the repository at " + dir, Try: "install git 2.38 or later"}
	case !strings.Contains(err.Error(), "not a git repository"):
		return nil, err
	}
	p.Repo = git.Repo{GitDir: gitDir, WorkTree: p.Root, Env: env}
	return p, nil
}

// idFile, in the git directory, names the project, so that its tasks follow it when it moves.
const idFile = "temper-project"

// ID returns the project's identity, or "" if it has not been registered.
func (p *Project) ID() string {
	id, _ := os.ReadFile(filepath.Join(p.common, idFile))
	return strings.TrimSpace(string(id))
}

// Register gives the project an identity and, outside git, a repository for its snapshots.
func (p *Project) Register(ctx context.Context) (string, error) {
	if id := p.ID(); id != "" {
		return id, nil
	}
	if !p.InGit {
		if err := p.createRepository(ctx); err != nil {
			return "", err
		}
	}
	// Linking a finished file is atomic, and of several processes that try, the first one wins.
	id := strings.ToLower(rand.Text())
	draft := filepath.Join(p.common, idFile+"."+id)
	if err := os.WriteFile(draft, []byte(id+"\n"), 0o644); err != nil {
		return "", err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, filepath.Join(p.common, idFile)); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return p.ID(), nil
}

func (p *Project) createRepository(ctx context.Context) error {
	if err := os.MkdirAll(p.common, 0o700); err != nil {
		return err
	}
	_, err := git.Repo{WorkTree: p.common, Env: p.Repo.Env}.Run(ctx, "init", "--quiet", "--bare", "--template=", ".")
	return err
}

// Rehearsal returns a view of the project whose snapshots go to a temporary folder,
// and the function that removes it.
func (p *Project) Rehearsal(ctx context.Context) (*Project, func(), error) {
	scratch, err := os.MkdirTemp("", "temper-rehearsal-")
	if err != nil {
		return nil, nil, err
	}
	view := *p
	if p.InGit {
		view.Repo.Objects = scratch
		view.Repo.Env = p.Repo.Env.With(proc.Env{"GIT_ALTERNATE_OBJECT_DIRECTORIES": fmt.Sprintf("%q", filepath.Join(p.common, "objects"))})
	} else {
		view.common, view.Repo.GitDir = scratch, scratch
		err = view.createRepository(ctx)
	}
	return &view, func() { _ = os.RemoveAll(scratch) }, err
}

// Settled fails while the user is in the middle of a merge, a rebase or the like, or any of the other files is in the git directory.
func (p *Project) Settled(others ...string) error {
	for _, marker := range append([]string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}, others...) {
		if _, err := os.Stat(filepath.Join(p.Repo.GitDir, marker)); err == nil {
			return &task.Problem{Kind: task.Conflict, Cause: "git is in the middle of something here (" + marker + ")", Try: "finish or abort that first"}
		}
	}
	return nil
}

// Head returns the user's commit, or "" where there is none yet.
func (p *Project) Head(ctx context.Context) (string, error) { return p.Repo.Resolve(ctx, "HEAD") }

// HeadAndTree returns the user's commit with its tree. Where there is no commit yet, that is the empty tree.
func (p *Project) HeadAndTree(ctx context.Context) (commit, tree string, err error) {
	both, err := p.Repo.Run(ctx, "rev-parse", "--revs-only", "HEAD", "HEAD^{tree}")
	if commit, tree, _ = strings.Cut(both, "\n"); err == nil && commit == "" {
		tree, err = p.Repo.EmptyTree(ctx)
	}
	return commit, tree, err
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
