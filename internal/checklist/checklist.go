// Package checklist keeps the boxes of a checklist true to the run that works through it.
//
// It edits only git trees. A box is ticked when its step's work lands, and at no other time, whatever an agent does.
package checklist

import (
	"context"
	"fmt"
	"path/filepath"

	"temper/internal/git"
	"temper/internal/source"
	"temper/internal/task"
	"temper/internal/workspace"
)

// Locate has each item's box name its file as the project does. It returns a notice for each file that gets no ticks.
func Locate(ctx context.Context, p *workspace.Project, o task.Origin, items []source.Item) ([]string, error) {
	var notices []string
	places := map[string]place{}
	for _, item := range items {
		box := item.Box
		if box == nil {
			continue
		}
		at, known := places[box.File]
		if !known {
			var err error
			at, err = find(ctx, p, o, box.File)
			if err != nil {
				return nil, fmt.Errorf("find %s in the project: %w", box.File, err)
			}
			if at.obstacle != "" {
				notices = append(notices, "no box of "+box.File+" will be ticked, because it "+at.obstacle)
			}
			places[box.File] = at
		}
		box.File = at.path
		if at.obstacle != "" {
			box.Keys = nil
		}
	}
	return notices, nil
}

// A place is where a file is in the base, if it is, and why no commit can tick its boxes, if none can.
type place struct{ path, obstacle string }

func find(ctx context.Context, p *workspace.Project, o task.Origin, file string) (place, error) {
	path, err := filepath.Abs(file)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err == nil {
		path, err = filepath.Rel(p.Root, path)
	}
	if err != nil || !filepath.IsLocal(path) {
		return place{obstacle: "is outside the project"}, nil // So is a pipe, which has no path.
	}
	entry, contents, err := read(ctx, p.Repo, string(o.Base), path)
	if err != nil || len(source.Ticks(contents)) == 0 {
		return place{obstacle: "is not among the files that git keeps for this project"}, err
	}
	if !p.InGit || !o.Dirty {
		return place{path: path}, nil
	}
	// A tick in what the user has not committed would entangle the work with that, and cost it its branch.
	head, err := p.Repo.TreeOf(ctx, o.Head)
	if err != nil {
		return place{}, err
	}
	committed, _, err := read(ctx, p.Repo, head, path)
	if err != nil || committed.ID != entry.ID {
		return place{path, "is not committed as it stands; commit it first to have that"}, err
	}
	return place{path: path}, nil
}

// read returns a plain file of a tree, or nothing.
func read(ctx context.Context, repo git.Repo, tree, path string) (git.Entry, []byte, error) {
	entries, err := repo.Entries(ctx, tree, "--", path)
	if err != nil || len(entries) != 1 || !entries[0].IsFile() {
		return git.Entry{}, nil, err
	}
	blobs, err := repo.Blobs(ctx, entries[0])
	return entries[0], []byte(blobs[entries[0].ID]), err
}

// Tick returns the tree that a step's work lands as: merged, with the ticks that the run's tip has, and the step's own.
// A step that has changed nothing earns no tick. notify is told of a box that stays open.
func Tick(ctx context.Context, repo git.Repo, box *task.Box, tip, merged string, notify func(string)) (string, error) {
	if box == nil || box.File == "" {
		return merged, nil
	}
	_, before, err := read(ctx, repo, tip, box.File)
	if err != nil {
		return "", err
	}
	entry, after, err := read(ctx, repo, merged, box.File)
	if err != nil {
		return "", err
	}
	ticks := source.Ticks(before)
	write := func() (_ string, err error) {
		if !entry.Exists() {
			return merged, nil
		}
		entry.ID, err = repo.WriteBlob(ctx, string(source.SetTicks(after, ticks)))
		if err != nil {
			return "", err
		}
		return repo.EditTree(ctx, merged, []git.Entry{entry})
	}
	work, err := write()
	if err != nil || len(box.Keys) == 0 {
		return work, err
	}
	if work == tip {
		if !ticks[box.Keys[0]] {
			notify("it changed nothing, so its box stays open")
		}
		return work, nil
	}
	if _, found := source.Ticks(after)[box.Keys[0]]; !found {
		notify("its box is no longer in " + box.File + " as it was written, so it is not ticked")
	}
	for _, key := range box.Keys {
		ticks[key] = true
	}
	return write()
}
