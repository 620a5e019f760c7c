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

// batchFiles is how many files are read at once.
const batchFiles = 200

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

func (t trees) load(ctx context.Context, files, all []*File, q Query) error {
	if len(files) == 0 {
		return nil
	}
	others := toSearch(all, files)
	sizes, err := t.Repo.Sizes(ctx, changesOf(slices.Concat(files, others)))
	if err != nil {
		return err
	}
	files = withinLimits(files, sizes, q.File != "")
	var entries []git.Entry
	for _, f := range slices.Concat(files, withinLimits(others, sizes, false)) {
		entries = append(entries, f.change.Old, f.change.New)
	}
	blobs, err := t.Repo.Blobs(ctx, entries...)
	if err != nil {
		return err
	}
	var secrets []string
	for _, entry := range entries {
		secrets = append(secrets, change.SecretsByContext(entry.Path, blobs[entry.ID])...)
	}
	masker := t.masker.With(secrets)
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
			f.Sums, f.hunks = sumsOf(text), func() string { return masker.MaskPatch(text) }
		}
	}
	return err
}

// toSearch returns the files, besides those shown, that are read for their secrets: one file may tell that a value in
// another is one. Those in which the judge has found a secret come first, and then manifests.
func toSearch(all, shown []*File) []*File {
	var leaking, manifests, rest []*File
	for _, f := range all {
		switch ending := path.Ext(f.Path); {
		case slices.Contains(shown, f):
		case slices.ContainsFunc(f.Marks, func(m Mark) bool { return m.Label == secretLabel }):
			leaking = append(leaking, f)
		case ending == ".yaml" || ending == ".yml":
			manifests = append(manifests, f)
		default:
			rest = append(rest, f)
		}
	}
	others := slices.Concat(leaking, manifests, rest)
	return others[:min(len(others), batchFiles)]
}

// withinLimits gives the files their sizes, and returns those that are to be read.
func withinLimits(files []*File, sizes map[string]int, alone bool) (within []*File) {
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
	return within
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
	masker, err := t.Masker(ctx, t.masker)
	if err != nil {
		return err
	}
	for _, paths := range batches(changes, sizes) {
		patch, err := t.Repo.Patch(ctx, t.From, t.To, false, paths...)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(to, masker.MaskPatch(patch)); err != nil {
			return err
		}
	}
	return nil
}

// batches returns the paths of the changes in groups. An empty group is all of them.
func batches(changes []git.Change, sizes map[string]int) (groups [][]string) {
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
		if bytes > pageFileBytes || i+1-start == batchFiles || i+1 == len(changes) {
			groups, start, bytes = append(groups, git.BothPaths(changes[start:i+1])), i+1, 0
		}
	}
	return groups
}
