package snapshot

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"temper/internal/git"
)

// An objectSet is objects for the store to have, and the refs that are then to keep them.
type objectSet struct {
	// whole are trees and chains, with all that they lead to. alone are single objects.
	whole, alone []string
	// known, if set, is a tree that the store is known to have whole. All that is whole must then be trees.
	known string
	// updates are commands for update-ref -z, without their last NUL.
	updates []string
}

// addCommit has a ref keep a commit and its tree, without its parents.
func (h *objectSet) addCommit(ref, commit string) {
	h.whole, h.alone = append(h.whole, commit+"^{tree}"), append(h.alone, commit)
	h.updates = append(h.updates, setRef(ref, commit))
}

func setRef(ref, id string) string { return "update " + ref + "\x00" + id + "\x00" }

func (s *Store) hold(ctx context.Context, h objectSet) error {
	lock, err := lockStore(ctx, s.dir, (*flock.Flock).TryRLockContext)
	if err != nil {
		return err
	}
	defer lock.Close()
	ids, err := s.listNew(ctx, h.known, h.whole...)
	if err == nil {
		err = s.copyIn(ctx, append(ids, h.alone...))
	}
	if err == nil {
		err = s.shareLFS(ctx, ids, s.userLFS, s.View.LFS)
	}
	if err == nil {
		slices.Sort(h.updates)
		err = s.own.Each(ctx, slices.Compact(h.updates), "update-ref", "-z", "--stdin")
	}
	if err != nil {
		return fmt.Errorf("keep a snapshot: %w", err)
	}
	return nil
}

// list returns the ids of all objects that the roots lead to, and except does not.
func (s *Store) list(ctx context.Context, roots []string, except ...string) ([]string, error) {
	// A partial clone lacks some. Listed like this, they are fetched all at once when they are copied.
	out, err := s.View.Feed(ctx, revisions(roots, except),
		"rev-list", "--objects", "--no-object-names", "--missing=print", "--stdin")
	return strings.Fields(strings.ReplaceAll(out, "?", "")), err
}

// listNew is list for trees, and one known tree, if any. It reads only the folders in which they differ.
func (s *Store) listNew(ctx context.Context, known string, trees ...string) (ids []string, _ error) {
	if known == "" {
		return s.list(ctx, trees)
	}
	for _, tree := range slices.Compact(slices.Sorted(slices.Values(trees))) {
		id, err := s.treeID(ctx, tree)
		if err != nil {
			return nil, err
		}
		if id == known {
			continue
		}
		changes, err := s.View.Changes(ctx, "diff-tree", "-t", known, id)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
		for _, change := range changes {
			if change.New.Exists() && change.New.Mode != git.ModeSubmodule {
				ids = append(ids, change.New.ID)
			}
		}
	}
	return ids, nil
}

// treeID spares a call to git where the name is an id already.
func (s *Store) treeID(ctx context.Context, name string) (string, error) {
	if !strings.HasSuffix(name, "^{tree}") {
		return name, nil
	}
	return s.View.Run(ctx, "rev-parse", name)
}

// revisions returns the input for a git command that takes what to walk from, and where to stop.
func revisions(roots, except []string) string {
	lines := slices.Clone(roots)
	for _, revision := range except {
		if revision != "" {
			lines = append(lines, "^"+revision)
		}
	}
	return linesOf(lines)
}

func linesOf(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, "\n") + "\n"
}

// packQuickly is the start of a command that packs objects as they are stored, without looking for a smaller form.
func packQuickly(args ...string) []string {
	return append([]string{"pack-objects", "--quiet", "--window=0", "--compression=1", "--delta-base-offset"}, args...)
}

// copyIn gives the store those of the objects that it lacks. Git does not write one that the user's repository has.
func (s *Store) copyIn(ctx context.Context, ids []string) error {
	notLoose := slices.IndexFunc(ids, func(id string) bool {
		_, err := os.Stat(filepath.Join(s.Objects(), id[:2], id[2:]))
		return err != nil
	})
	if notLoose < 0 {
		return nil
	}
	out, err := s.own.Feed(ctx, linesOf(ids[notLoose:]), "cat-file", "--batch-check=%(objectname)", "--buffer")
	var missing []string
	for line := range strings.SplitSeq(out, "\n") {
		if id, lacks := strings.CutSuffix(line, " missing"); lacks {
			missing = append(missing, id)
		}
	}
	if err != nil || len(missing) == 0 {
		return err
	}
	_, err = s.View.Feed(ctx, linesOf(missing), packQuickly(filepath.Join(s.Objects(), "pack", "pack"))...)
	return err
}

// KeepCommit has a task's ref keep a commit, with those before it back to since, which the task started on.
func (s *Store) KeepCommit(ctx context.Context, task, name, commit, since string) error {
	chain, err := s.Chain(ctx, task)
	if err != nil {
		return err
	}
	h := objectSet{known: string(chain.tree)}
	if err := s.addHistory(ctx, &h, task, name, commit, since); err != nil {
		return err
	}
	return s.hold(ctx, h)
}

func (s *Store) addHistory(ctx context.Context, h *objectSet, task, name, commit, since string) error {
	commits, err := s.View.Feed(ctx, revisions([]string{commit}, []string{since, "HEAD"}),
		"rev-list", "--ignore-missing", "--stdin")
	// Where the history before since is gone, git cannot walk, and the two ends have to do.
	if err != nil && !git.Exited(err, 128) {
		return err
	}
	for id := range strings.FieldsSeq(commits + " " + commit + " " + since) {
		h.addCommit(ref(task, "commits/"+id), id)
	}
	h.addCommit(ref(task, name), commit)
	return nil
}

// submodulePrefix starts the refs of submodules' commits. Any task's snapshots may name one.
const submodulePrefix = "refs/submodules/"

// KeepSubmodule keeps a commit that stands for a submodule's files in snapshots, until no task has any.
func (s *Store) KeepSubmodule(ctx context.Context, commit string) error {
	kept, err := s.own.Resolve(ctx, submodulePrefix+commit)
	if err != nil || kept != "" {
		return err
	}
	var h objectSet
	h.addCommit(submodulePrefix+commit, commit)
	return s.hold(ctx, h)
}
