package workspace

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/snapshot"
	"temper/internal/task"
)

// idFile, in the git directory, names the project, so that its tasks follow it when it moves.
// In a copy of a repository, further lines have the ids of those that it was copied from.
const idFile = "temper-project"

// homeFile, in a project's store of snapshots, says which git directory had the id last. That tells a copy, which
// has the same idFile, from the original.
const homeFile = "repository"

func storeDir(state, id string) string { return filepath.Join(snapshot.Root(state), digest(id)) }

func idsIn(common string) []string {
	text, _ := os.ReadFile(filepath.Join(common, idFile)) // A project that is not registered has none.
	return strings.Fields(string(text))
}

func (p *Project) home(id string) string {
	home, _ := os.ReadFile(filepath.Join(storeDir(p.state, id), homeFile))
	return string(home)
}

// ID returns the project's identity, or "" if it has not been registered.
func (p *Project) ID() string {
	ids := idsIn(p.common)
	if len(ids) == 0 || p.state != "" && isOther(p.home(ids[0]), ids[0], p.common) {
		return ""
	}
	return ids[0]
}

// isOther reports whether a git directory has the id, and is not the given one.
func isOther(dir, id, common string) bool {
	if dir == "" || dir == common || slices.Index(idsIn(dir), id) != 0 {
		return false
	}
	theirs, err := os.Stat(dir)
	ours, ourErr := os.Stat(common)
	return err == nil && ourErr == nil && !os.SameFile(theirs, ours)
}

// Owns reports whether the task is this project's. A copy owns those that were started in it while it shared an id.
func (p *Project) Owns(t *task.Task) bool {
	return t.Origin.Project != "" && t.Origin.Project == p.ID() ||
		t.Origin.Root == p.Root && slices.Contains(idsIn(p.common), t.Origin.Project)
}

// IsCopyOf reports whether the project is a copy of the task's.
func (p *Project) IsCopyOf(t *task.Task) bool {
	return !p.Owns(t) && slices.Contains(idsIn(p.common), t.Origin.Project)
}

// Register gives the project an identity, and returns it.
func (p *Project) Register(ctx context.Context) (string, error) {
	if id := p.ID(); id != "" && p.home(id) == p.common {
		return id, nil
	}
	if !p.InGit {
		if err := snapshot.Create(p.common, false); err != nil {
			return "", err
		}
	}
	var id string
	err := git.Repo{GitDir: p.common}.WithLock(ctx, "register", func() error {
		id = p.ID()
		if id != "" {
			return p.settle(id, p.common)
		}
		id = strings.ToLower(rand.Text())
		if err := p.settle(id, p.common); err != nil {
			return err
		}
		text := strings.Join(append([]string{id}, idsIn(p.common)...), "\n") + "\n"
		return renameio.WriteFile(filepath.Join(p.common, idFile), []byte(text), 0o644, renameio.WithTempDir(p.common))
	})
	if err != nil {
		return "", fmt.Errorf("register the project: %w", err)
	}
	return id, nil
}

// settle makes the store of an id, and notes whose it is.
func (p *Project) settle(id, common string) error {
	dir := storeDir(p.state, id)
	if err := snapshot.Create(dir, p.sha256); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, homeFile), []byte(common), 0o600, renameio.WithTempDir(dir))
}

// Attach registers the project and gives it Snapshots. Nothing else may be using the Project meanwhile.
func (p *Project) Attach(ctx context.Context) error {
	id, err := p.Register(ctx)
	if err != nil {
		return err
	}
	dir := storeDir(p.state, id)
	if err := snapshot.NoteLFS(ctx, dir, p.User, p.common); err != nil {
		return fmt.Errorf("note where Git LFS keeps its objects: %w", err)
	}
	p.use(dir)
	return nil
}

// Orphaned returns the snapshots of a project whose repository is gone, or nil if it has none.
func Orphaned(env proc.Env, state, id string) *snapshot.Store {
	dir := storeDir(state, id)
	if !snapshot.Exists(dir) {
		return nil
	}
	return snapshot.Open(dir, git.Repo{GitDir: dir, Env: env}, dir)
}
