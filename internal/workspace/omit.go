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
		fmt.Sprintf("%s holds more than %d untracked files, or more than %d GB of them", root, maxNewFiles, maxNewBytes>>30),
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
		if c.isUsers() || !direct(c.WorkTree, name) || os.Chmod(file, info.Mode()|0o400) != nil {
			found = append(found, name)
		}
	}
	return found
}

// personalOf returns those of an agent's new files that only the user's own git settings ignore, and that the user's
// checkout has at the same place. Those are what tools make; any other is work, as it would be for a colleague.
func (c checkout) personalOf(ctx context.Context, added []string) ([]string, error) {
	if c.isUsers() || len(added) == 0 {
		return nil, nil
	}
	ignored := ignoredOf(ctx, c.Repo, ".", added)
	if len(ignored) == 0 {
		return nil, nil
	}
	users := c.Repo
	users.WorkTree = c.home
	local, err := allIgnored(ctx, users)
	has := newPathSet(local)
	return slices.DeleteFunc(ignored, func(name string) bool { return !has.covers(name) }), err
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
	local, err := c.personalOf(ctx, added)
	if err == nil {
		added, err = c.leaveOut(personal, added, local)
	}
	if err != nil {
		return nil, nil, err
	}
	excess, err := c.excessOf(ctx, added)
	if err == nil {
		added, err = c.leaveOut(tooMuch, added, excess)
	}
	return changed, added, err
}

// Oversize returns the folder for what a task left in its worktree and no snapshot could hold.
// With no task, it returns the folder of those folders.
func Oversize(state, task string) string { return filepath.Join(state, "oversize", task) }

// setAside moves paths out of a worktree, so that they are neither lost nor in the next task's way.
func (c checkout) setAside(dir string, paths []string) error {
	for _, name := range paths {
		if !direct(c.WorkTree, path.Dir(name)) {
			continue
		}
		// What was set aside before may hold a link of the agent's, or an earlier version.
		target := filepath.Join(dir, name)
		for n := 2; exists(target) || !direct(dir, strings.TrimPrefix(target, dir+"/")); n++ {
			target = filepath.Join(dir, fmt.Sprintf("again-%d", n), name)
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(c.WorkTree, name), target); err != nil {
			return err
		}
	}
	return nil
}

// forTask returns an agent's checkout as one that sets aside what is too large, and says what it leaves out.
func (c checkout) forTask(state, id string, notify func(text string)) checkout {
	c.omit = func(why omission, paths []string) error {
		if why != tooMuch {
			notify(why.sentence(paths))
			return nil
		}
		notify(why.sentence(paths) + "; it is kept in " + Oversize(state, id))
		return c.setAside(Oversize(state, id), paths)
	}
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
