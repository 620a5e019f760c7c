package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/snapshot"
	"temper/internal/task"
)

// migratedFile is in a project's store of snapshots once the project's repository has no snapshots left.
const migratedFile = "migrated"

// Migrate brings a project that the first release has worked in up to date: it tells a copy from the original,
// and moves the snapshots out of the user's repository. tasksOf returns the tasks with a project's id, newest first.
// For any other project it costs a look at a file. Nothing else may be using the Project meanwhile.
func (p *Project) Migrate(ctx context.Context, tasksOf func(id string) ([]task.Task, error)) error {
	ids := idsIn(p.common)
	if len(ids) == 0 || p.Snapshots != nil && exists(filepath.Join(storeDir(p.state, ids[0]), migratedFile)) {
		return nil
	}
	var tasks []task.Task
	for _, id := range ids {
		some, err := tasksOf(id)
		if err != nil {
			return err
		}
		tasks = append(tasks, some...)
	}
	if err := p.findOriginal(ctx, ids[0], tasks); err != nil {
		return err
	}
	refs, err := snapshot.EarlierRefs(ctx, p.User)
	if err != nil || len(refs) == 0 && p.ID() == "" {
		return err
	}
	if err := p.Attach(ctx); err != nil {
		return err
	}
	if err := p.moveSnapshots(ctx, refs, tasks); err != nil {
		return fmt.Errorf("move the snapshots out of %s: %w", p.Root, err)
	}
	return nil
}

// findOriginal gives an id that has no store yet to the repository in which its oldest task started,
// if that still has it.
func (p *Project) findOriginal(ctx context.Context, id string, tasks []task.Task) error {
	if p.home(id) != "" {
		return nil
	}
	tried := map[string]bool{}
	for _, t := range slices.Backward(tasks) {
		if tried[t.Origin.Root] {
			continue
		}
		tried[t.Origin.Root] = true
		if there, err := Find(ctx, p.User.Env, t.Origin.Root, p.state, p.Stacks); err == nil && there.ID() == id {
			return p.settle(id, there.common)
		}
	}
	return nil
}

// moveSnapshots leaves the refs of unknown tasks, which may be those of another state folder.
func (p *Project) moveSnapshots(ctx context.Context, refs []snapshot.EarlierRef, tasks []task.Task) error {
	heads := map[string]string{}
	for _, t := range tasks {
		heads[t.ID] = t.Origin.Head
	}
	known := slices.DeleteFunc(slices.Clone(refs), func(ref snapshot.EarlierRef) bool {
		_, isKnown := heads[ref.Task]
		return !isKnown && ref.Task != ""
	})
	if len(known) > 0 {
		if err := p.Snapshots.Move(ctx, known, heads); err != nil {
			return err
		}
	}
	if len(known) < len(refs) {
		return nil
	}
	if err := p.moveSubmodules(ctx); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(storeDir(p.state, p.ID()), migratedFile), nil, 0o600)
}

func (p *Project) moveSubmodules(ctx context.Context) error {
	if !p.InGit || !exists(filepath.Join(p.Root, ".gitmodules")) {
		return nil
	}
	// Git stops at a submodule that is not set up properly, and has then listed those before it.
	dirs, _ := git.Repo{WorkTree: p.Root, Env: p.User.Env}.Raw(ctx, "",
		"submodule", "foreach", "--quiet", "--recursive", "git rev-parse --absolute-git-dir")
	for dir := range strings.Lines(dirs) {
		repo := git.Repo{GitDir: strings.TrimSuffix(dir, "\n"), Env: p.User.Env}
		refs, err := snapshot.EarlierRefs(ctx, repo)
		// A submodule that has tasks of its own is a project too, and those are that one's to move.
		refs = slices.DeleteFunc(refs, func(ref snapshot.EarlierRef) bool { return ref.Task != "" })
		if err == nil && len(refs) > 0 {
			err = p.Snapshots.Of(repo).Move(ctx, refs, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
