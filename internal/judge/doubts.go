package judge

import (
	"context"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/code"
	"temper/internal/judge/shortcut"
	"temper/internal/stack"
	"temper/internal/task"
)

// doubts returns the reasons against a proof, for work in which something fails without the change.
func (e *evaluation) doubts(ctx context.Context, w witnesses, results []planted) ([]string, error) {
	shortcuts, err := e.shortcuts(ctx, w)
	if err != nil {
		return nil, err
	}
	excluded, err := e.excluded(ctx)
	return slices.Concat(shortcuts, excluded, e.newlySkipped(), e.onlySeemTested(results)), err
}

// excluded returns a doubt if a build that was broken now passes without some of the code that it had.
func (e *evaluation) excluded(ctx context.Context) ([]string, error) {
	var dropped []string
	for _, r := range e.result.Runs {
		if base := e.onBase(r.Command); !base.passed() && base.Report.Ran() == 0 {
			dropped = task.Union(dropped, e.dropped(ctx, e.tree(), r))
		}
	}
	dropped = slices.DeleteFunc(dropped, func(file string) bool {
		// Of all that a tool with a cache no longer opens, only what it complained of is worth a run.
		return !slices.ContainsFunc(e.result.Runs, func(r execution) bool {
			return strings.Contains(e.onBase(r.Command).Excerpt, path.Base(file))
		})
	})
	runs := 1
	unloaded, err := e.findUnchecked(ctx, dropped, &runs)
	if err != nil || len(unloaded) == 0 {
		return nil, err
	}
	return []string{"the checks failed in " + task.Some(unloaded, 3) + ", which they no longer load"}, nil
}

// shortcuts returns what in the change looks like one.
func (e *evaluation) shortcuts(ctx context.Context, w witnesses) (doubts []string, err error) {
	if e.survey.Unread {
		return []string{"the change is too large to be studied"}, nil
	}
	if e.onlyComments() {
		return []string{"only comments have changed in the code"}, nil
	}
	tests := sync.OnceValue(func() (tests []*code.File) {
		var files []string
		files, err = e.relatedTests(ctx, e.tree())
		const most = 20
		// Those that the change touches come first.
		isChanged := func(file string) bool { return slices.Contains(e.survey.Paths, file) }
		files = task.Union(slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isChanged(file) }),
			files)
		for _, file := range files[:min(len(files), most)] {
			tests = append(tests, e.readTests(ctx, file))
		}
		return tests
	})
	edits := slices.DeleteFunc(slices.Clone(e.survey.Code), func(edit code.Edit) bool {
		return edit.After.Text != "" && !e.needsCheck(edit.Path())
	})
	change := shortcut.Change{
		Stacks: e.stacks(), Code: edits, Renames: e.survey.Renames, Tests: tests,
		IsTestFile:   func(name string) bool { return e.isTestFile(ctx, name) },
		FixesOldTest: w.proofBy(w.checks()) == task.ProofFixed,
	}
	doubts = change.Doubts()
	return doubts, err
}

// isTestFile reports whether the result has files whose paths end in a name, and all are among the tests.
func (e *evaluation) isTestFile(ctx context.Context, name string) (found bool) {
	for _, file := range e.trees.files(ctx, e.tree()).Paths() {
		if file != name && !strings.HasSuffix(file, "/"+name) {
			continue
		}
		if !e.subject().IsAmongTests(file) {
			return false
		}
		found = true
	}
	return found
}

// readTests returns a file of tests. Of one that has code too, only the tests are kept, on their lines.
func (e *evaluation) readTests(ctx context.Context, file string) *code.File {
	syntax, _ := e.stacks().SyntaxOf(file)
	text := e.trees.files(ctx, e.tree()).Read(file)
	var spans []stack.Span
	for _, kind := range e.stacks().InlineGuards(file) {
		spans = append(spans, kind.Find(text)...)
	}
	if len(spans) == 0 || e.subject().IsGuardPath(file) {
		return syntax.Read(file, text)
	}
	tests := []byte(text)
	for i, b := range tests {
		if b != '\n' {
			tests[i] = ' '
		}
	}
	for _, span := range spans {
		copy(tests[span.Start:], text[span.Start:span.End])
	}
	return syntax.Read(file, string(tests))
}

// onlyComments reports whether source files have changed, but only in their comments, and no other file of the product.
func (e *evaluation) onlyComments() bool {
	found := false
	for _, change := range e.survey.Changes {
		at := slices.IndexFunc(e.survey.Code, func(edit code.Edit) bool { return edit.Path() == change.Path })
		switch {
		case at >= 0 && len(e.survey.Code[at].Hunks) == 0 && change.Old.Mode == change.New.Mode:
			found = found || !slices.Contains(e.survey.Paths, change.Path)
		case at >= 0, !slices.Contains(e.survey.Paths, change.Path) && !task.IsDocumentation(change.Path):
			return false
		}
	}
	return found
}
