// Package watch waits for files in a folder to change, at no cost while none does.
//
// It follows folders and not files, so it sees an editor that saves by renaming, and it takes in folders as they
// appear. It only says when to look: what has changed is for the caller to tell from the files' contents.
package watch

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"

	"temper/internal/task"
)

// A Watcher follows one folder. It is for one goroutine.
type Watcher struct {
	root   string
	filter Filter
	// ignored returns those of the paths that git ignores.
	ignored func(paths []string) []string

	events *fsnotify.Watcher
	dirs   map[string]bool
	// known spares asking again and again about an ignored file that is written all the time.
	known map[string]bool
	// last is when the newest change that matters was seen.
	last time.Time
}

// backlog is how many events may wait while the caller is busy. The kernel keeps more, and says so if it loses any.
const backlog = 4096

// mostKnown bounds the memory for ignored paths.
const mostKnown = 100_000

// New starts to watch.
func New(root string, filter Filter, ignored func(paths []string) []string) (*Watcher, error) {
	events, err := fsnotify.NewBufferedWatcher(backlog)
	if err != nil {
		return nil, explain(err)
	}
	w := &Watcher{
		root: root, filter: filter, ignored: ignored, events: events, dirs: map[string]bool{}, known: map[string]bool{},
	}
	if err := w.follow([]string{"."}); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close stops watching.
func (w *Watcher) Close() { _ = w.events.Close() }

// Folders counts those that are followed.
func (w *Watcher) Folders() int { return len(w.dirs) }

// Await returns once something has changed.
func (w *Watcher) Await(ctx context.Context) error {
	for {
		if changed, err := w.receive(ctx, nil); changed || err != nil {
			return err
		}
	}
}

// Quiet waits until the last change is so long ago. It returns false as soon as there is another.
func (w *Watcher) Quiet(ctx context.Context, span time.Duration) (bool, error) {
	deadline := w.last.Add(span)
	for {
		changed, err := w.receive(ctx, time.After(time.Until(deadline)))
		if changed || err != nil || !time.Now().Before(deadline) {
			return !changed, err
		}
	}
}

// receive waits for events, and deals with all that are there. It reports whether any of them matters.
func (w *Watcher) receive(ctx context.Context, timeout <-chan time.Time) (bool, error) {
	var batch []fsnotify.Event
	select {
	case <-ctx.Done():
		return false, context.Cause(ctx)
	case <-timeout:
	case event := <-w.events.Events:
		batch = append(batch, event)
	case err := <-w.events.Errors:
		if !errors.Is(err, fsnotify.ErrEventOverflow) {
			return false, nil // It is about a folder that has gone, of which an event tells too.
		}
		w.last = time.Now()
		clear(w.known)
		return true, w.follow([]string{"."})
	}
	seen := time.Now()
	for len(w.events.Events) > 0 && len(batch) < backlog {
		batch = append(batch, <-w.events.Events)
	}
	changed, err := w.take(batch)
	if changed {
		w.last = seen
	}
	return changed, err
}

func (w *Watcher) take(batch []fsnotify.Event) (changed bool, err error) {
	candidates := map[string]bool{}
	var appeared []string
	for _, event := range batch {
		name, _ := filepath.Rel(w.root, event.Name)
		switch gone := event.Has(fsnotify.Remove | fsnotify.Rename); {
		case name == "." && gone:
			return false, &task.Problem{Cause: w.root + " has been moved or deleted"}
		case gone && w.dirs[name]:
			changed = true
			w.forget(name)
		case path.Base(name) == ".gitignore":
			clear(w.known)
			appeared = append(appeared, path.Dir(name)) // Folders in it may no longer be ignored.
		}
		if info, err := os.Lstat(event.Name); err == nil && info.IsDir() {
			if !w.dirs[name] && w.filter.enters(name) {
				candidates[name], appeared = true, append(appeared, name)
			}
		} else if w.filter.Wants(name) {
			candidates[name] = true
		}
	}
	slices.Sort(appeared)
	return len(w.unignored(slices.Collect(maps.Keys(candidates)))) > 0 ||
		changed, w.follow(w.unignored(slices.Compact(appeared)))
}

func (w *Watcher) unignored(paths []string) []string {
	if len(w.known) > mostKnown {
		clear(w.known)
	}
	ignored := func(name string) bool { return w.known[name] && name != "." }
	paths = slices.DeleteFunc(paths, ignored)
	if len(paths) > 0 {
		for _, name := range w.ignored(paths) {
			w.known[name] = true
		}
	}
	return slices.DeleteFunc(paths, ignored)
}

// follow watches the folders and all below them, a level at a time. A folder is followed before it is listed, so
// one that is made meanwhile is an event in its parent.
func (w *Watcher) follow(level []string) error {
	for len(level) > 0 {
		var below []string
		for _, dir := range level {
			err := w.events.Add(filepath.Join(w.root, dir))
			if dir != "." && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission)) {
				continue
			} else if err != nil {
				return explain(err)
			}
			w.dirs[dir] = true
			entries, _ := os.ReadDir(filepath.Join(w.root, dir)) // It may have gone again.
			for _, entry := range entries {
				if name := path.Join(dir, entry.Name()); entry.IsDir() && w.filter.enters(name) {
					below = append(below, name)
				}
			}
		}
		level = w.unignored(below)
	}
	return nil
}

// forget drops a folder and all below it. If it was renamed, it is followed anew under that name.
func (w *Watcher) forget(gone string) {
	for dir := range w.dirs {
		if task.Holds(gone, dir) {
			delete(w.dirs, dir)
			_ = w.events.Remove(filepath.Join(w.root, dir)) // The kernel may have dropped it already.
		}
	}
}

func explain(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) {
		return &task.Problem{
			Cause: "the system cannot watch this many folders",
			Try: "narrow it with --dir or --ignore, " +
				"or raise fs.inotify.max_user_watches and max_user_instances (on macOS, ulimit -n)",
		}
	}
	return err
}
