// Package review lays a task's change out for a person to read, with what the judge knows of each line, and takes
// their comments back to the agent.
//
// It reads the files that are asked for and few more, so a large change costs little more than the list of its paths.
// All text that it returns is masked.
package review

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"temper/internal/app/record"
	"temper/internal/git"
	"temper/internal/judge/guard"
	"temper/internal/task"
)

const (
	// FilesPerPage is how many files a Page has.
	FilesPerPage = 50
	// A page comes with about pageLines lines. A file of more than largeLines is folded, and cut off after mostLines.
	pageLines, largeLines, mostLines = 800, 400, 5000
)

// A Query selects a part of a change.
type Query struct {
	// Since leaves out what was there before the last follow-up, if there has been one.
	Since bool
	// Find is a part of a path, and Page counts from 1.
	Find string
	Page int
	// File, if set, is the Key of the one file to read, whatever its Fold. Whole has its unchanged lines too.
	File  string
	Whole bool
}

// A Page is some of a change's files: tests and guards first, then those that the judge has marked, then the rest.
type Page struct {
	Files []*File
	// Total counts the change's files, and Matching those that the query finds.
	Total, Matching int
	Number, Pages   int
}

// Sums returns the lines that the whole change adds and removes, or nil if not all of its files were counted.
func (p Page) Sums() *Sums {
	if len(p.Files) < p.Total || slices.ContainsFunc(p.Files, func(f *File) bool { return f.Sums == nil }) {
		return nil
	}
	sums := &Sums{}
	for _, f := range p.Files {
		sums.Added, sums.Removed = sums.Added+f.Sums.Added, sums.Removed+f.Sums.Removed
	}
	return sums
}

// Sums count lines.
type Sums struct{ Added, Removed int }

// A Fold is why a file's lines are not shown until a person asks.
type Fold string

// The folds. The last two have no lines to show at all.
const (
	Large     Fold = "large"
	Generated Fold = "generated"
	Binary    Fold = "binary"
	TooLarge  Fold = "too large"
)

// A File is the change to one file.
type File struct {
	// Key stands for the Path in an address.
	Key, Path string
	// Note says what has become of it besides its lines, such as "new".
	Note    string
	IsGuard bool
	Fold    Fold
	// Before and After are its sizes in bytes.
	Before, After int
	// Sums is nil where its lines were not counted.
	Sums *Sums
	// Marks are those that are on none of the Lines.
	Marks []Mark
	// Deferred is true where the Lines are left for a query of this File. Unshown counts those that are cut off.
	Deferred bool
	Lines    []Line
	Unshown  int

	change git.Change
	// hunks returns its part of the patch, masked. It is nil if that was not read.
	hunks func() string
}

// Read returns a page of a task's change. The receipt is the task's. A change to config files is taken from it, and so
// is the one that its digest approves.
func Read(ctx context.Context, f record.Found, r record.Receipt, q Query) (Page, error) {
	from, err := sourceOf(ctx, f, r, q.Since)
	if err != nil {
		return Page{}, err
	}
	files, err := from.list(ctx)
	if err != nil {
		return Page{}, err
	}
	annotate(f, files, r.Secrets, q.Since && f.FollowedUp != "")
	page := q.choose(slices.Clone(files))
	if err := from.load(ctx, page.Files, files, q); err != nil {
		return Page{}, err
	}
	room := pageLines
	for _, file := range page.Files {
		room -= file.lay(q.File != "", room > 0)
		file.Path, file.Note = f.Scope.Mask(file.Path), f.Scope.Mask(file.Note)
	}
	return page, nil
}

// A source is where a change is kept.
type source interface {
	// list returns all files, with no more than their paths and notes.
	list(ctx context.Context) ([]*File, error)
	// load reads some of them, as far as their sizes allow.
	load(ctx context.Context, some, all []*File, q Query) error
}

func sourceOf(ctx context.Context, f record.Found, r record.Receipt, since bool) (source, error) {
	switch {
	case r.Change == nil:
		return treesOf(f, since), f.NeedCheckout()
	case since && f.FollowedUp != "":
		diff, err := record.DiffOfFollowUp(ctx, f.Scope, f.ID, false)
		return proposal(diff.Patch), err
	}
	return proposal(r.Diff), nil
}

// KeyOf returns the Key of a file.
func KeyOf(path string) string { return fmt.Sprintf("f%.6x", sha256.Sum256([]byte(path))) }

// annotate adds what is known of the files without reading them.
func annotate(f record.Found, files []*File, leaks []task.Leak, since bool) {
	isGuard := guard.Subject{Dir: f.Origin.Dir, Stacks: f.Scope.Stacks}.IsGuardPath
	verdict := f.Verdict()
	if verdict != nil {
		guards := map[string]bool{}
		for _, name := range verdict.Guards {
			guards[name] = true
		}
		isGuard = func(name string) bool { return guards[name] }
	}
	for _, file := range files {
		was := cmp.Or(file.change.Old.Path, file.Path)
		file.Key, file.IsGuard = KeyOf(f.Scope.Mask(file.Path)), isGuard(file.Path) || was != file.Path && isGuard(was)
		if isGeneratedName("/" + file.Path) {
			file.Fold = Generated
		}
	}
	// Of work that has not been judged, only its secrets are known.
	verdict = cmp.Or(verdict, &task.Verdict{Tree: f.Work, Secrets: leaks})
	mark(files, verdict, verdict.Tree == f.Work, !since)
}

func isGeneratedName(name string) bool {
	return slices.ContainsFunc([]string{
		".lock", ".lockfile", "-lock.json", "-lock.yaml", "/npm-shrinkwrap.json", "/go.sum", ".min.js", ".min.css",
		".js.map", ".css.map", ".pb.go", "_pb2.py",
	}, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// choose puts the files in order, and returns those that are asked for.
func (q Query) choose(files []*File) Page {
	p := Page{Total: len(files)}
	find := strings.ToLower(q.Find)
	files = slices.DeleteFunc(files, func(f *File) bool {
		return q.File != "" && f.Key != q.File || !strings.Contains(strings.ToLower(f.Path), find)
	})
	slices.SortStableFunc(files, func(a, b *File) int { return cmp.Compare(a.rank(), b.rank()) })
	p.Matching, p.Pages = len(files), max((len(files)+FilesPerPage-1)/FilesPerPage, 1)
	p.Number = min(max(q.Page, 1), p.Pages)
	p.Files = files[(p.Number-1)*FilesPerPage : min(p.Number*FilesPerPage, len(files))]
	return p
}

func (f *File) rank() int {
	return slices.Index([]bool{f.IsGuard && len(f.Marks) > 0, f.IsGuard, len(f.Marks) > 0, f.Fold == "", true}, true)
}

// lay gives the file its lines if it was asked for by itself, or else if it is not folded and the page has room.
// It returns their number.
func (f *File) lay(alone, hasRoom bool) int {
	if f.Fold == Binary || f.Fold == TooLarge {
		return 0
	}
	if f.Fold == "" && (f.Sums == nil || f.Sums.Added+f.Sums.Removed > largeLines) {
		f.Fold = Large
	}
	if f.hunks == nil || !alone && (f.Fold != "" || !hasRoom) {
		f.Deferred = true
		return 0
	}
	f.Lines, f.Unshown = readHunks(f.hunks())
	f.placeMarks()
	return len(f.Lines)
}
