package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/proc"
	"temper/internal/sandbox"
	"temper/internal/task"
	"temper/internal/workspace/setup"
)

// A slot is a folder that tasks take turns in, so that what was installed and built there stays warm.
// It holds:
//
//	lock     held by Temper, its supervisor and its git processes while any of them lives
//	owner    the id of the task whose work the checkout may hold
//	index    what the checkout holds
//	setup    what set-up last did here
//	name     a link that holds the name of the user's folder
//	objects/ the git objects of what is checked out, as far as the user's repository lacks them
//	overlays/ the packages and programs that set-up has put beside the checkout
//	sandbox/ the sandbox's own home, with its caches
//	files/   the checkout, in a folder of that name
type slot struct {
	project *Project
	dir     string
	lock    *os.File
	shell   proc.Shell
	// box, if set, runs the commands in place of shell.
	box      *sandbox.Box
	services serving
}

// The kinds of slot. Agents and checks never share one.
const (
	workSlot     = "work"
	readSlot     = "read"
	shellSlot    = "shell"
	sealedSlot   = "sealed"
	judgeSlot    = "judge"
	hiddenSlot   = "hidden"
	servicesSlot = "services"
	inPlaceSlot  = "in-place"
)

// SlotsDir returns the folder of the project's worktrees.
func (p *Project) SlotsDir() string { return filepath.Join(p.state, "worktrees", digest(p.common)) }

// acquire takes the first free slot of a kind.
func (p *Project) acquire(ctx context.Context, kind string) (*slot, error) {
	for n := 1; ; n++ {
		s, err := p.trySlot(filepath.Join(p.SlotsDir(), fmt.Sprintf("%s-%d", kind, n)))
		if err != nil {
			return nil, err
		}
		if s == nil {
			continue
		}
		if s.rescue(ctx) == nil {
			return s, os.MkdirAll(s.checkout().WorkTree, 0o755)
		}
		// The work that is stranded here stays until it can be saved.
		s.release()
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
}

// trySlot returns nil if the slot is in use.
func (p *Project) trySlot(dir string) (*slot, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := proc.TryLock(filepath.Join(dir, "lock"))
	if lock == nil {
		return nil, err
	}
	s := &slot{project: p, dir: dir, lock: lock, shell: proc.Shell{Hold: lock}}
	// With the slot's lock held, any lock of git's in it was left by a crash.
	for _, name := range namesIn(s.dir) {
		if strings.HasSuffix(name, ".lock") {
			_ = os.Remove(s.path(name))
		}
	}
	return s, nil
}

func (s *slot) release() {
	s.box.Close()
	s.services.stop()
	s.shell.Close()
	proc.Unlock(s.lock)
}

func (s *slot) path(name string) string { return filepath.Join(s.dir, name) }

func (s *slot) checkout() checkout {
	// The folder keeps the name that it was given first, also after the project is renamed.
	name, err := os.Readlink(s.path("name"))
	if err != nil {
		name = filepath.Base(s.project.Root)
		_ = os.Symlink(name, s.path("name"))
	}
	c := s.project.users(s.path("index"))
	c.WorkTree, c.Hold, c.foreign = filepath.Join(s.path("files"), name), s.lock, setup.ReadRecord(s.dir).Foreign()
	return c
}

func owner(slotDir string) string {
	id, _ := os.ReadFile(filepath.Join(slotDir, "owner"))
	return string(id)
}

func (s *slot) own(id string) error { return os.WriteFile(s.path("owner"), []byte(id), 0o600) }

// rescue saves what a task left in the slot when its process died.
func (s *slot) rescue(ctx context.Context) error {
	id := owner(s.dir)
	if id == "" {
		return nil
	}
	files := s.checkout().forTask(s.project.state, id, func(string) {})
	if exists(s.path("sandbox")) {
		files = files.guarded(filtersFrom(ctx, s.project.Repo, s.project.Root))
	}
	tree, err := files.scan(ctx)
	if err != nil {
		return fmt.Errorf("save the work left in %s: %w", s.dir, err)
	}
	if err := s.project.Snapshots.Keep(ctx, id, task.Snapshot(tree)); err != nil {
		return err
	}
	return s.own("")
}

// Recover returns the newest work of a task whose process is gone, saving first what it left behind.
func (p *Project) Recover(ctx context.Context, t *task.Task) (task.Snapshot, error) {
	if t.Spec.Workspace.InPlace && t.Status.Held() {
		p.Spares(t.ID).Settle()
	}
	if t.Spec.Workspace.InPlace && t.MidTurn && t.Status.Held() {
		work, err := p.snapshotInPlace(ctx, t.ID, t.Work, func(string) {})
		if err != nil {
			return "", err
		}
		return work, p.Snapshots.Keep(ctx, t.ID, work)
	}
	all := filepath.Dir(p.SlotsDir())
	for _, project := range namesIn(all) {
		for _, name := range namesIn(filepath.Join(all, project)) {
			if err := p.rescueFrom(ctx, filepath.Join(all, project, name), t.ID); err != nil {
				return "", err
			}
		}
	}
	chain, err := p.Snapshots.Chain(ctx, t.ID)
	switch {
	case err != nil:
		return "", err
	case chain.Newest() == "":
		return t.Work, chain.Keep(ctx, t.Work)
	case !t.MidTurn:
		return t.Work, nil
	}
	return chain.Newest(), nil
}

// rescueFrom waits for the task's last processes to be ended, which takes a second at most.
func (p *Project) rescueFrom(ctx context.Context, dir, id string) error {
	for patience := time.Now().Add(15 * time.Second); owner(dir) == id; time.Sleep(5 * time.Millisecond) {
		s, err := p.trySlot(dir)
		switch {
		case err != nil:
			return err
		case s != nil:
			defer s.release()
			return s.rescue(ctx)
		case time.Now().After(patience):
			return &task.Problem{Kind: task.Conflict, Cause: "a process of task " + id + " is still running in " + dir}
		}
	}
	return nil
}

// Prune removes the project's folders that are not in use, and returns them.
func (p *Project) Prune(ctx context.Context, dryRun bool) ([]string, error) {
	var pruned []string
	for _, name := range namesIn(p.SlotsDir()) {
		s, err := p.trySlot(filepath.Join(p.SlotsDir(), name))
		if err != nil {
			return nil, err
		}
		if s == nil {
			continue
		}
		if exists(s.path("files")) {
			pruned = append(pruned, s.dir)
			if !dryRun {
				err = s.empty(ctx)
			}
		}
		s.release()
		if err != nil {
			return nil, err
		}
	}
	return pruned, nil
}

// empty leaves only the lock, on which another process may be about to wait.
func (s *slot) empty(ctx context.Context) error {
	if err := s.rescue(ctx); err != nil {
		return err
	}
	if err := os.Remove(s.path("index")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, name := range namesIn(s.dir) {
		if name != "lock" {
			if err := sandbox.RemoveAll(s.path(name)); err != nil {
				return err
			}
		}
	}
	return nil
}

func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}
