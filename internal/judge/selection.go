package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"temper/internal/git"
	"temper/internal/judge/guard"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// A selection is some of the tests: for each file, their identifiers, or none for all in it.
// A nil selection is every test.
type selection map[string][]string

func wholeFiles(files []string) selection {
	if len(files) == 0 {
		return nil
	}
	s := selection{}
	for _, file := range files {
		s[file] = nil
	}
	return s
}

func (s selection) files() []string { return slices.Sorted(maps.Keys(s)) }

// forRunners returns the selection with its files as the checkout has them.
func (j *Judge) forRunners(t trial) *report.Selection {
	if t.only == nil && !t.stopAtFailure {
		return nil
	}
	wanted := &report.Selection{StopAtFailure: t.stopAtFailure}
	root, err := os.OpenRoot(j.Site.Root())
	if err != nil {
		return wanted
	}
	defer root.Close()
	for _, name := range t.only.files() {
		if text, err := root.ReadFile(name); err == nil {
			file := report.TestFile{Path: filepath.Join(root.Name(), name), Text: string(text), Names: t.only[name]}
			wanted.Files = append(wanted.Files, file)
		}
	}
	return wanted
}

// namedFile returns the file that a test's name starts with, if it does.
func (e *evaluation) namedFile(files *git.Files, command, test string) string {
	start, _, _ := strings.Cut(strings.ReplaceAll(test, "::", " > "), " > ")
	if !e.stacks().IsSource(start) || strings.Contains(start, " ") {
		return ""
	}
	for _, dir := range []string{e.projectOf(command), "."} {
		if file := path.Join(dir, start); filepath.IsLocal(file) && files.Stat(file).IsFile() {
			return file
		}
	}
	return ""
}

// locate returns the selection of the named tests of each check. It is nil if any cannot be found.
func (e *evaluation) locate(ctx context.Context, tree string, tests map[string][]string) (selection, error) {
	const mostSearched = 100
	files, found := e.filesOf(ctx, tree), selection{}
	var searched []string
	for command, names := range tests {
		for _, test := range names {
			identifier := e.stacks().Formats().Identifier(test)
			if file := e.namedFile(files, command, test); file != "" {
				found[file] = task.Union(found[file], []string{identifier})
				continue
			}
			searched = task.Union(searched, []string{identifier})
			if len(searched) > mostSearched {
				return nil, nil
			}
		}
	}
	holders, err := e.testFilesWith(ctx, tree, searched)
	for _, identifier := range searched {
		holds := func(file string) bool { return strings.Contains(files.Read(file), identifier) }
		if !slices.ContainsFunc(holders, holds) {
			return nil, err
		}
		for _, file := range holders {
			if holds(file) {
				found[file] = append(found[file], identifier)
			}
		}
	}
	if len(found) == 0 {
		return nil, err
	}
	return found, errors.Join(err, files.Err())
}

// testFilesWith returns those of a tree that have any of the words, and loads them.
func (e *evaluation) testFilesWith(ctx context.Context, tree string, words []string) ([]string, error) {
	isUseless := func(word string) bool { return word == "" || strings.Contains(word, "\n") }
	hits, err := e.Project.Repo.Search(ctx, tree, slices.DeleteFunc(slices.Clone(words), isUseless))
	if err != nil {
		return nil, fmt.Errorf("search the tests: %w", err)
	}
	files := e.filesOf(ctx, tree)
	hits = slices.DeleteFunc(hits, func(file string) bool { return !e.stacks().IsSource(file) })
	files.Load(hits)
	return slices.DeleteFunc(hits, func(file string) bool { return !e.holdsTests(file, files.Read(file)) }), nil
}

func (e *evaluation) holdsTests(file, text string) bool {
	for _, kind := range e.stacks().InlineGuards(file) {
		if kind.EnabledBy == "" && len(kind.Find(text)) > 0 {
			return true
		}
	}
	return e.subject().IsGuardPath(file) || e.stacks().IsTest(file, text)
}

// testsIn returns, for each of some files that has any, the tests of a check's report that are in it.
func (e *evaluation) testsIn(ctx context.Context, tree string, r execution, names []string) map[string][]string {
	files, found := e.filesOf(ctx, tree), map[string][]string{}
	isSign := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	holders := map[string][]string{}
	files.Load(names)
	for _, file := range names {
		for word := range strings.FieldsFuncSeq(files.Read(file), isSign) {
			if known := holders[word]; len(known) == 0 || known[len(known)-1] != file {
				holders[word] = append(known, file)
			}
		}
	}
	for _, test := range slices.Sorted(maps.Keys(r.Report.Tests)) {
		if file := e.namedFile(files, r.Command, test); file != "" {
			if slices.Contains(names, file) {
				found[file] = append(found[file], test)
			}
			continue
		}
		identifier := e.stacks().Formats().Identifier(test)
		first, _, _ := strings.Cut(strings.Join(strings.FieldsFunc(identifier, isSign), " "), " ")
		for _, file := range holders[first] {
			if e.stacks().IsSource(file) && strings.Contains(files.Read(file), identifier) {
				found[file] = append(found[file], test)
			}
		}
	}
	return found
}

// filesWithTests returns those of the files in which any of the runs has a test.
func (e *evaluation) filesWithTests(ctx context.Context, tree string, runs []execution, files []string) []string {
	var found []string
	for _, r := range runs {
		found = task.Union(found, slices.Sorted(maps.Keys(e.testsIn(ctx, tree, r, files))))
	}
	return found
}

// relatedTests returns the test files of a tree that are likely to reach the change: those that it touches, those
// that name a file or a function that it touches, and where none names a function, those beside its file.
func (e *evaluation) relatedTests(ctx context.Context, tree string) ([]string, error) {
	var functions, stems, dirs []string
	for _, edit := range slices.Concat(e.survey.Code, e.survey.Tests) {
		for _, fn := range edit.Functions() {
			functions = task.Union(functions, []string{fn.Name})
		}
	}
	for _, change := range e.survey.Changes {
		stems = task.Union(stems, []string{guard.Stem(change.Path)})
		if !slices.Contains(e.survey.Paths, change.Path) && e.stacks().IsSource(change.Path) {
			dirs = task.Union(dirs, []string{path.Dir(change.Path)})
		}
	}
	related, err := e.testFilesWith(ctx, tree, slices.Concat(functions, stems))
	if err != nil {
		return nil, err
	}
	files, isNamed := e.filesOf(ctx, tree), e.namesChangedFunction(ctx, tree, related)
	for _, file := range files.Paths() {
		if !e.stacks().IsSource(file) || !e.subject().IsGuardPath(file) {
			continue
		}
		name := strings.ToLower(path.Base(file))
		isFor := func(stem string) bool { return len(stem) > 2 && strings.Contains(name, strings.ToLower(stem)) }
		if slices.ContainsFunc(stems, isFor) || !isNamed && slices.Contains(dirs, path.Dir(file)) {
			related = append(related, file)
		}
	}
	isGone := func(file string) bool { return !files.Has(file) || !e.stacks().IsSource(file) }
	related = slices.DeleteFunc(append(related, e.survey.Paths...), isGone)
	slices.Sort(related)
	return slices.Compact(related), files.Err()
}

// namesChangedFunction reports whether the test files name every function that the change touches.
func (e *evaluation) namesChangedFunction(ctx context.Context, tree string, tests []string) bool {
	files := e.filesOf(ctx, tree)
	for _, edit := range e.survey.Code {
		for _, fn := range edit.Functions() {
			names := func(test string) bool {
				return test != edit.Path() && strings.Contains(files.Read(test), fn.Name)
			}
			if !slices.ContainsFunc(tests, names) {
				return false
			}
		}
	}
	return true
}

// filesOf returns a tree's files, which are listed once.
func (e *evaluation) filesOf(ctx context.Context, tree string) *git.Files {
	if e.trees[tree] == nil {
		e.trees[tree] = e.Project.Repo.AllFiles(ctx, tree)
	}
	return e.trees[tree]
}

// rewrite returns a tree in which some files have other texts.
func (e *evaluation) rewrite(ctx context.Context, tree string, texts map[string]string) (string, error) {
	var entries []git.Entry
	for file, text := range texts {
		entry, err := e.filesOf(ctx, tree).Stat(file), error(nil)
		entry.ID, err = e.Project.Repo.WriteBlob(ctx, text)
		if err != nil {
			return "", fmt.Errorf("write a variant of %s: %w", file, err)
		}
		entries = append(entries, entry)
	}
	return e.Project.Repo.EditTree(ctx, tree, entries)
}
