package review

import (
	"context"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"temper/internal/app/record"
	"temper/internal/git"
	"temper/internal/lazy"
	"temper/internal/secret"
	"temper/internal/secret/change"
)

// So many bytes of files, before and after, are read at once. For a page, one file may take only a part of them.
const batchBytes, pageFileBytes, aloneBytes = 4 << 20, 1 << 20, 8 << 20

// trees is the source of a change to code.
type trees struct {
	change.Change
	masker *secret.Masker
}

func treesOf(f record.Found, since bool) trees {
	from := f.Origin.Base
	if since && f.FollowedUp != "" {
		from = f.FollowedUp
	}
	return trees{change.Change{Repo: f.Scope.Checkout.Repo, From: string(from), To: string(f.Work)}, f.Scope.Masker()}
}

func (t trees) changes(ctx context.Context) ([]git.Change, error) {
	if t.From == t.To {
		return nil, nil
	}
	return t.Repo.DiffWithRenames(ctx, t.From, t.To)
}

func (t trees) list(ctx context.Context) ([]*File, error) {
	changes, err := t.changes(ctx)
	files := make([]*File, len(changes))
	for i, c := range changes {
		files[i] = &File{Path: c.Path, Note: noteOn(c), change: c}
	}
	return files, err
}

func noteOn(c git.Change) string {
	kind := map[string]string{
		"100755": "executable", git.ModeSymlink: "link", git.ModeSubmodule: "submodule", "100644": "plain file",
	}[c.New.Mode]
	var notes []string
	switch {
	case !c.New.Exists():
		return "deleted"
	case !c.Old.Exists():
		return strings.TrimSuffix("new "+kind, " plain file")
	case c.Old.Path != c.Path:
		notes = append(notes, "was "+c.Old.Path)
	}
	if c.Old.Mode != c.New.Mode {
		notes = append(notes, "now: "+kind)
	}
	return strings.Join(notes, ", ")
}

func changesOf(files []*File) (changes []git.Change) {
	for _, f := range files {
		changes = append(changes, f.change)
	}
	return changes
}

func (t trees) load(ctx context.Context, files []*File, q Query) error {
	if len(files) == 0 {
		return nil
	}
	files, err := t.withinLimits(ctx, files, q.File != "")
	if err != nil {
		return err
	}
	var entries []git.Entry
	for _, f := range files {
		entries = append(entries, f.change.Old, f.change.New)
	}
	blobs, err := t.Repo.Blobs(ctx, entries...)
	if err != nil {
		return err
	}
	for _, f := range files {
		f.foldByContents(blobs[f.change.Old.ID], blobs[f.change.New.ID])
	}
	files = slices.DeleteFunc(files, func(f *File) bool { return f.Fold == Binary })
	around := 3
	if q.Whole && q.File != "" {
		around = math.MaxInt16
	}
	hunks, err := t.Repo.Hunks(ctx, t.From, t.To, around, changesOf(files))
	for _, f := range files {
		if text, known := hunks.Of(f.change); known {
			f.Sums, f.hunks = sumsOf(text), func() string { return t.mask(text, f.change, blobs) }
		}
	}
	return err
}

// withinLimits gives the files their sizes, and returns those that are to be read.
func (t trees) withinLimits(ctx context.Context, files []*File, alone bool) (within []*File, _ error) {
	sizes, err := t.Repo.Sizes(ctx, changesOf(files))
	room := batchBytes
	for _, f := range files {
		f.Before, f.After = sizes[f.change.Old.ID], sizes[f.change.New.ID]
		switch size := f.Before + f.After; {
		case size > aloneBytes:
			f.Fold = TooLarge
		case alone || size <= min(room, pageFileBytes):
			within, room = append(within, f), room-size
		}
	}
	return within, err
}

var generatedMark = lazy.Regexp(`Code generated .* DO NOT EDIT|@generated\b`)

// foldByContents goes by the mark of a generated file only where that was there before, or an agent could put its
// work out of sight with one line.
func (f *File) foldByContents(before, after string) {
	const sniffed = 8000 // As git does.
	before, after = before[:min(len(before), sniffed)], after[:min(len(after), sniffed)]
	switch {
	case strings.Contains(before, "\x00") || strings.Contains(after, "\x00"):
		f.Fold, f.Sums = Binary, &Sums{}
	case generatedMark().MatchString(before[:min(len(before), 500)]):
		f.Fold = Generated
	}
}

func (t trees) mask(hunks string, c git.Change, blobs map[string]string) string {
	found := slices.Concat(
		change.SecretsByContext(c.Old.Path, blobs[c.Old.ID]), change.SecretsByContext(c.Path, blobs[c.New.ID]))
	return t.masker.With(found).MaskPatch(hunks)
}

// WritePatch writes a task's whole change as a patch, a few files at a time.
func WritePatch(ctx context.Context, f record.Found, since bool, to io.Writer) error {
	if f.Spec.Config != nil {
		from, err := sourceOf(ctx, f, f.Receipt(ctx), since)
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(to, from)
		return err
	}
	if err := f.NeedCheckout(); err != nil {
		return err
	}
	t := treesOf(f, since)
	changes, err := t.changes(ctx)
	if err != nil {
		return err
	}
	sizes, err := t.Repo.Sizes(ctx, changes)
	if err != nil {
		return err
	}
	for _, t.Only = range batches(changes, sizes) {
		patch, err := t.Patch(ctx, t.masker)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(to, patch); err != nil {
			return err
		}
	}
	return nil
}

// batches returns the paths of the changes in groups. An empty group is all of them.
func batches(changes []git.Change, sizes map[string]int) (groups [][]string) {
	const mostFiles = 200
	isFile := map[string]bool{}
	for _, name := range git.BothPaths(changes) {
		isFile[name] = true
	}
	for name := range isFile {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if isFile[dir] {
				return [][]string{nil} // A file has become a folder, and git would take its path for both.
			}
		}
	}
	start, bytes := 0, 0
	for i, c := range changes {
		bytes += sizes[c.Old.ID] + sizes[c.New.ID]
		if bytes > pageFileBytes || i+1-start == mostFiles || i+1 == len(changes) {
			groups, start, bytes = append(groups, git.BothPaths(changes[start:i+1])), i+1, 0
		}
	}
	return groups
}
