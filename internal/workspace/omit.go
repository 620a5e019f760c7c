package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/safewrite"
	"temper/internal/task"
)

// A snapshot takes in at most this much that git does not know yet.
const (
	maxNewFiles = 200_000
	maxNewBytes = 2 << 30
)

// An omission is a reason why a snapshot lacks files that the project's own rules do not ignore.
type omission string

const (
	unreadable omission = "cannot be read"
	personal   omission = "is ignored by your own git settings"
	tooMuch    omission = "is too large for a snapshot"
)

func (o omission) sentence(paths []string) string {
	return "left out of the work, as it " + string(o) + ": " + task.Some(paths, 5)
}

func refuseExcess(root string) error {
	return task.Invalid(
		fmt.Sprintf("%s holds more than %d untracked files, or more than %d GB of them", root, maxNewFiles,
			maxNewBytes>>30),
		"list data and build output in .gitignore, or work in a smaller folder")
}

// leaveOut returns the paths without those that are omitted, or lie in a folder that is, and has the checkout told.
func (c checkout) leaveOut(why omission, paths, omitted []string) ([]string, error) {
	if len(omitted) == 0 {
		return paths, nil
	}
	paths = slices.DeleteFunc(paths, newPathSet(omitted).covers)
	if c.omit == nil {
		return paths, nil
	}
	return paths, c.omit(why, omitted)
}

// unreadableOf returns those of the files that git could not read. In a folder of Temper's own, it makes them readable.
func (c checkout) unreadableOf(paths []string) (found []string) {
	for _, name := range paths {
		file := filepath.Join(c.WorkTree, name)
		if unix.Access(file, unix.R_OK) != unix.EACCES {
			continue
		}
		info, err := os.Lstat(file)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if !c.open(name, 0o400) {
			found = append(found, name)
		}
	}
	return found
}

var closedFolder = lazy.Regexp(`(?m)^warning: could not open directory '(.*)/': Permission denied$`)

// addedInOpenFolders is added for a scan. Git passes over a folder that it cannot read, with a warning.
// In a folder of Temper's own, that is made readable.
func (c checkout) addedInOpenFolders(ctx context.Context) (added, closed []string, err error) {
	for opened := true; opened && err == nil; {
		opened, closed = false, nil
		c.Warn = func(text string) {
			for _, match := range closedFolder().FindAllStringSubmatch(text, -1) {
				if c.open(match[1], 0o500) {
					opened = true
				} else {
					closed = append(closed, match[1])
				}
			}
		}
		added, err = c.added(ctx)
	}
	return added, closed, err
}

// open adds permissions that a file or folder lacks, unless it is the user's.
func (c checkout) open(name string, permissions os.FileMode) bool {
	file := filepath.Join(c.WorkTree, name)
	info, err := os.Lstat(file)
	return err == nil && !c.isUsers() && safewrite.Direct(c.WorkTree, name) && info.Mode()&permissions != permissions &&
		os.Chmod(file, info.Mode()|permissions) == nil
}

// personalOf returns those of an agent's new files that only the user's own git settings ignore, where the user's
// checkout has that file too, or the ignored folder that it is in. Those are what tools make. Any other is work,
// as it would be for a colleague, and is named.
func (c checkout) personalOf(ctx context.Context, added []string) (local []string) {
	if c.isUsers() || len(added) == 0 {
		return nil
	}
	ignored, places := ignoredOf(ctx, c.Repo, ".", added), pathSet{}
	if len(ignored) == 0 {
		return nil
	}
	for _, name := range ignored {
		for ; name != "." && !places[name]; name = path.Dir(name) {
			places[name] = true
		}
	}
	maps.DeleteFunc(places, func(name string, _ bool) bool { return !exists(filepath.Join(c.home, name)) })
	has := newPathSet(ignoredOf(ctx, c.Repo, ".", slices.Collect(maps.Keys(places))))
	var kept []string
	for _, name := range ignored {
		if has.covers(name) {
			local = append(local, name)
		} else {
			kept = append(kept, name)
		}
	}
	if len(kept) > 0 && c.notify != nil {
		c.notify("part of the work, although your own git settings ignore it: " + task.Some(kept, 5))
	}
	return local
}

// excessOf returns what to leave out of the new files so that the rest are within the limits:
// the new folders with the most files, and then the largest files.
func (c checkout) excessOf(ctx context.Context, added []string) (excess []string, _ error) {
	if len(added) > maxNewFiles {
		tops, err := c.everythingUntracked(ctx)
		if err != nil {
			return nil, err
		}
		counts, folders := map[string]int64{}, newPathSet(tops)
		for _, name := range added {
			counts[cmp.Or(folders.cover(name), name)]++
		}
		excess = heaviest(counts, maxNewFiles)
	}
	sizes, gone := map[string]int64{}, newPathSet(excess)
	for _, name := range added {
		if gone.covers(name) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(c.WorkTree, name)); err == nil {
			sizes[name] = info.Size()
		}
	}
	return append(excess, heaviest(sizes, maxNewBytes)...), nil
}

// heaviest returns the fewest names without which the weights add up to at most the limit.
func heaviest(weights map[string]int64, limit int64) []string {
	var total int64
	for _, weight := range weights {
		total += weight
	}
	if total <= limit {
		return nil
	}
	names := slices.SortedFunc(maps.Keys(weights), func(a, b string) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), strings.Compare(a, b))
	})
	count := 0
	for ; total > limit; count++ {
		total -= weights[names[count]]
	}
	return names[:count]
}

// sift returns the modified and the new files that a snapshot takes in.
func (c checkout) sift(ctx context.Context, changed []git.Change, added []string) ([]git.Change, []string, error) {
	all := slices.Clone(added)
	for _, change := range changed {
		all = append(all, change.Path)
	}
	closed := c.unreadableOf(all)
	changed = slices.DeleteFunc(changed, func(change git.Change) bool { return slices.Contains(closed, change.Path) })
	added, err := c.leaveOut(unreadable, added, closed)
	if err != nil {
		return nil, nil, err
	}
	added, err = c.leaveOut(personal, added, c.personalOf(ctx, added))
	if err != nil {
		return nil, nil, err
	}
	excess, err := c.excessOf(ctx, added)
	if err == nil {
		added, err = c.leaveOut(tooMuch, added, excess)
	}
	return changed, added, err
}

// Aside returns the folder for what a task left in its worktree and no snapshot could hold.
// With no task, it returns the folder of those folders.
func Aside(state, task string) string { return filepath.Join(state, "aside", task) }

// setAside moves or copies paths out of a worktree, so that the next task does not remove them.
func (c checkout) setAside(dir string, paths []string, put func(from, to string) error) error {
	for _, name := range paths {
		if !safewrite.Direct(c.WorkTree, path.Dir(name)) {
			continue
		}
		if safewrite.StateIn(dir, name).IsFile() &&
			safewrite.StateIn(dir, name) == safewrite.StateIn(c.WorkTree, name) {
			continue
		}
		// What was set aside before may hold a link of the agent's, or an earlier version.
		target := filepath.Join(dir, name)
		for n := 2; exists(target) || !safewrite.Direct(dir, strings.TrimPrefix(target, dir+"/")); n++ {
			target = filepath.Join(dir, fmt.Sprintf("again-%d", n), name)
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := put(filepath.Join(c.WorkTree, name), target); err != nil {
			return err
		}
	}
	return nil
}

// forTask returns an agent's checkout as one that sets aside what it leaves out, and says so.
func (c checkout) forTask(state, id string, notify func(text string)) checkout {
	c.omit = func(why omission, paths []string) error {
		if why == unreadable {
			notify(why.sentence(paths))
			return nil
		}
		notify(why.sentence(paths) + "; it is kept in " + Aside(state, id))
		if why == personal {
			// The agent may still need it.
			return c.setAside(Aside(state, id), paths, safewrite.Duplicate)
		}
		return c.setAside(Aside(state, id), paths, os.Rename)
	}
	c.notify = notify
	return c
}

// once returns a function that reports each notice the first time.
func once(report func(task.Event)) func(text string) {
	told := map[string]bool{}
	return func(text string) {
		if !told[text] {
			told[text] = true
			report(task.Event{Kind: task.EventNotice, Text: text})
		}
	}
}
