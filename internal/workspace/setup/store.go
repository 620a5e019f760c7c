package setup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"temper/internal/proc"
	"temper/internal/sandbox"
)

// Sharing says how a checkout shares installations with the project's others. With the zero value, it does not.
type Sharing struct {
	// Group is the same for the checkouts whose installations serve for each other.
	Group string
	// Gives is true if others may take what is installed here: no agent has worked here, and nothing here is hidden.
	Gives bool
	// SelfContained reports whether all that set-up has left outside the slot's files is downloads.
	SelfContained func() bool
	// Private is empty if the tree is the user's own. What is installed for any other may have run an agent's scripts.
	// It serves only for that very tree, and for checkouts with the same Private.
	Private string
	// TakesUsers is true if the checkout may start from what the user has built.
	TakesUsers bool
}

// A store holds one job's latest installations, for the user's own tree and for another. No sandbox shows it. It lies
// among the slots and has their lock and their folder of files, so that it is pruned like one.
type store struct {
	*run
	job job
	dir string
	// lock is nil for a job that is not shared, and once the store is closed.
	lock *os.File
}

// An entry is a stored installation.
type entry struct {
	Installation
	Private string
}

// The folders of a store's entries.
const forUsersTree, forOtherTree = "base", "work"

// slotMark returns the part of a slot's path that no other's has. It needs no quoting or escaping in any file.
func slotMark(slot string) string {
	return filepath.Join(filepath.Base(filepath.Dir(slot)), filepath.Base(slot)) + "/"
}

// openStore waits for any other checkout that is doing the same job.
func (r *run) openStore(ctx context.Context, j job) (*store, error) {
	name := "installed-" + digest(j.id, r.Sharing.Group)
	s := &store{run: r, job: j, dir: filepath.Join(filepath.Dir(r.request.Slot), name)}
	if r.Sharing.Group == "" || j.id == usersJob || !j.steps[0].Portable {
		return s, nil
	}
	err := os.MkdirAll(s.dir, 0o700)
	if err == nil {
		s.lock, err = proc.Lock(ctx, filepath.Join(s.dir, "lock"))
	}
	if err != nil {
		return nil, fmt.Errorf("wait for another checkout's set-up: %w", err)
	}
	return s, nil
}

func (s *store) close() {
	if s.lock != nil {
		proc.Unlock(s.lock)
		s.lock = nil
	}
}

// fetch copies a stored installation that serves into the checkout, and reports whether it has.
func (s *store) fetch(ctx context.Context) bool {
	if s.lock == nil {
		return false
	}
	for _, name := range []string{forUsersTree, forOtherTree} {
		dir := filepath.Join(s.dir, "files", name)
		var e entry
		if text, err := os.ReadFile(dir + ".json"); err != nil || json.Unmarshal(text, &e) != nil {
			continue
		}
		e.Inputs = s.job.steps[0].Inputs
		if e.Key != s.job.key || e.Private != "" && e.Private != s.Sharing.Private && e.Tree != s.Tree {
			continue
		}
		if installed, built := s.serves(ctx, e.Installation); installed && built {
			return s.copyOut(ctx, dir, e.Installation) == nil
		}
	}
	return false
}

// copyOut leaves nothing where it fails, so that the job can be done instead.
func (s *store) copyOut(ctx context.Context, dir string, stored Installation) error {
	root, overlays := s.request.Root, OverlaysDir(s.request.Slot)
	remove := func() error {
		err := s.Reset(ctx, s.Tree, stored.Products)
		for _, name := range stored.Overlays {
			err = errors.Join(err, sandbox.RemoveAll(filepath.Join(overlays, name)))
		}
		return err
	}
	if err := remove(); err != nil {
		return err
	}
	c := copier{old: slotMark(s.dir), new: slotMark(s.request.Slot)}
	err := errors.Join(c.copy(ctx, filepath.Join(dir, "checkout"), root, stored.Products),
		c.copy(ctx, filepath.Join(dir, "overlays"), overlays, stored.Overlays))
	if err != nil {
		return errors.Join(err, remove())
	}
	return nil
}

// keep stores an installation that has just been made, if it can be.
// Without it, other checkouts install for themselves.
func (s *store) keep(ctx context.Context, made Installation) {
	if s.lock == nil || !s.Sharing.SelfContained() {
		return
	}
	dir := filepath.Join(s.dir, "files", forUsersTree)
	if s.Sharing.Private != "" {
		dir = filepath.Join(s.dir, "files", forOtherTree)
	}
	if s.copyIn(ctx, dir, made) != nil {
		_ = sandbox.RemoveAll(dir)
	}
}

// copyIn writes the entry's description last, and so never leaves one that is incomplete.
func (s *store) copyIn(ctx context.Context, dir string, made Installation) error {
	for _, name := range []string{dir + ".json", dir} {
		if err := sandbox.RemoveAll(name); err != nil {
			return err
		}
	}
	c := copier{old: slotMark(s.request.Slot), new: slotMark(s.dir)}
	err := errors.Join(c.copy(ctx, s.request.Root, filepath.Join(dir, "checkout"), made.Products),
		c.copy(ctx, OverlaysDir(s.request.Slot), filepath.Join(dir, "overlays"), made.Overlays))
	if err != nil {
		return err
	}
	text, err := json.Marshal(entry{made, s.Sharing.Private})
	if err != nil {
		return err
	}
	return os.WriteFile(dir+".json", text, 0o600)
}
