package judge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"temper/internal/git"
	"temper/internal/stack"
	"temper/internal/task"
)

// A testIndex knows which tests are in which files. Not every runner says so.
type testIndex struct {
	trees  trees
	stacks stack.Stacks
	// projectOf returns the folder in which a check runs, and isGuard whether a path is a test's.
	projectOf func(command string) string
	isGuard   func(file string) bool
}

// namedFile returns the file that a test's name starts with, if it does.
func (x testIndex) namedFile(files *git.Files, command, test string) string {
	start, _, _ := strings.Cut(strings.ReplaceAll(test, "::", " > "), " > ")
	if !x.stacks.IsSource(start) || strings.Contains(start, " ") {
		return ""
	}
	for _, dir := range []string{x.projectOf(command), "."} {
		if file := path.Join(dir, start); filepath.IsLocal(file) && files.Stat(file).IsFile() {
			return file
		}
	}
	return ""
}

// locate returns the selection of the named tests of each check. It is nil if any cannot be found.
func (x testIndex) locate(ctx context.Context, tree string, tests map[string][]string) (selection, error) {
	const mostSearched = 100
	files, found := x.trees.files(ctx, tree), selection{}
	var searched []string
	for command, names := range tests {
		for _, test := range names {
			identifier := x.stacks.Formats().Identifier(test)
			if file := x.namedFile(files, command, test); file != "" {
				found[file] = task.Union(found[file], []string{identifier})
				continue
			}
			searched = task.Union(searched, []string{identifier})
			if len(searched) > mostSearched {
				return nil, nil
			}
		}
	}
	holders, err := x.testFilesWith(ctx, tree, searched)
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
func (x testIndex) testFilesWith(ctx context.Context, tree string, words []string) ([]string, error) {
	isUseless := func(word string) bool { return word == "" || strings.Contains(word, "\n") }
	hits, err := x.trees.repo.Search(ctx, tree, slices.DeleteFunc(slices.Clone(words), isUseless))
	if err != nil {
		return nil, fmt.Errorf("search the tests: %w", err)
	}
	files := x.trees.files(ctx, tree)
	hits = slices.DeleteFunc(hits, func(file string) bool { return !x.stacks.IsSource(file) })
	files.Load(hits)
	return slices.DeleteFunc(hits, func(file string) bool { return !x.holdsTests(file, files.Read(file)) }), nil
}

func (x testIndex) holdsTests(file, text string) bool {
	for _, kind := range x.stacks.InlineGuards(file) {
		if kind.EnabledBy == "" && len(kind.Find(text)) > 0 {
			return true
		}
	}
	return x.isGuard(file) || x.stacks.IsTest(file, text)
}

// testsIn returns, for each of some files that has any, the tests of a check's report that are in it.
func (x testIndex) testsIn(ctx context.Context, tree string, r execution, names []string) map[string][]string {
	files, found := x.trees.files(ctx, tree), map[string][]string{}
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
		if file := x.namedFile(files, r.Command, test); file != "" {
			if slices.Contains(names, file) {
				found[file] = append(found[file], test)
			}
			continue
		}
		identifier := x.stacks.Formats().Identifier(test)
		first, _, _ := strings.Cut(strings.Join(strings.FieldsFunc(identifier, isSign), " "), " ")
		for _, file := range holders[first] {
			if x.stacks.IsSource(file) && strings.Contains(files.Read(file), identifier) {
				found[file] = append(found[file], test)
			}
		}
	}
	return found
}

// filesWithTests returns those of the files in which any of the runs has a test.
func (x testIndex) filesWithTests(ctx context.Context, tree string, runs []execution, files []string) []string {
	var found []string
	for _, r := range runs {
		found = task.Union(found, slices.Sorted(maps.Keys(x.testsIn(ctx, tree, r, files))))
	}
	return found
}
