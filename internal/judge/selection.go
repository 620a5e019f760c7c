package judge

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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

func (s selection) hasNames() bool {
	return slices.ContainsFunc(s.files(), func(file string) bool { return len(s[file]) > 0 })
}

// with returns the tests of both selections, with their names sorted. Here a nil one adds none.
func (s selection) with(other selection) selection {
	both := wholeFiles(task.Union(s.files(), other.files()))
	for file := range both {
		isWhole := func(in selection) bool { names, has := in[file]; return has && len(names) == 0 }
		if !isWhole(s) && !isWhole(other) {
			both[file] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s[file], other[file]))))
		}
	}
	return both
}

// changedTests returns the tests that the change adds or edits in some files. Of a file in which it does more, all.
func (e *evaluation) changedTests(files []string) selection {
	changed := wholeFiles(files)
	for _, edit := range e.survey.Tests {
		if syntax, _ := e.stacks().SyntaxOf(edit.Path()); slices.Contains(files, edit.Path()) {
			changed[edit.Path()] = edit.Tests(syntax.IsImport)
		}
	}
	return changed
}

// shareOf returns the part of a run's tests that a trial takes.
func (e *evaluation) shareOf(ctx context.Context, t trial, all checkRun) float64 {
	if t.only == nil {
		return 1
	}
	chosen, whole := 0, []string{}
	for file, names := range t.only {
		chosen += len(names)
		if len(names) == 0 {
			whole = append(whole, file)
		}
	}
	for _, r := range all.Runs {
		for _, tests := range e.tests.testsIn(ctx, t.tree, r, whole) {
			chosen += len(tests)
		}
	}
	return float64(chosen) / float64(max(all.testsRun(), 1))
}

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
	related, err := e.tests.testFilesWith(ctx, tree, slices.Concat(functions, stems))
	if err != nil {
		return nil, err
	}
	files := e.trees.files(ctx, tree)
	var beside []string
	for _, file := range files.Paths() {
		if !e.stacks().IsSource(file) || !e.subject().IsGuardPath(file) {
			continue
		}
		name := strings.ToLower(path.Base(file))
		isFor := func(stem string) bool { return len(stem) > 2 && strings.Contains(name, strings.ToLower(stem)) }
		if slices.ContainsFunc(stems, isFor) {
			related = append(related, file)
		} else if slices.Contains(dirs, path.Dir(file)) {
			beside = append(beside, file)
		}
	}
	if len(related) == 0 || !e.namesChangedFunction(ctx, task.Union(related, e.survey.Paths)) {
		related = append(related, beside...)
	}
	isGone := func(file string) bool { return !files.Has(file) || !e.stacks().IsSource(file) }
	related = slices.DeleteFunc(append(related, e.survey.Paths...), isGone)
	slices.Sort(related)
	return slices.Compact(related), files.Err()
}

// namesChangedFunction reports whether the test files, as the result has them, name every function that the change
// touches. The original tests cannot name a new one.
func (e *evaluation) namesChangedFunction(ctx context.Context, tests []string) bool {
	files := e.trees.files(ctx, e.tree())
	for _, edit := range e.survey.Code {
		for _, fn := range edit.Functions() {
			names := func(test string) bool {
				return test != edit.Path() && files.Has(test) && strings.Contains(files.Read(test), fn.Name)
			}
			if !slices.ContainsFunc(tests, names) {
				return false
			}
		}
	}
	return true
}
