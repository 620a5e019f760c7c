package judge

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"temper/internal/code"
	"temper/internal/judge/fault"
	"temper/internal/judge/shortcut"
	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/stack/report"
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

var (
	skip = lazy.Regexp(`(?i)skip|xfail|expectedFailure|\b(?:ignore|todo|disabled|pending|xit|xtest)\b`)
	// condition matches what makes a skip depend on the machine.
	condition = lazy.Regexp(`(?i)\bif\b|skip_?(?:if|unless)|importorskip|cfg_attr|skip : [^t"']`)
)

// newlySkipped returns a doubt for each check that skips more tests than on the base, if one is skipped outright.
// The old ones all run by now, so the change has written a test, and shown that it does not pass.
func (e *evaluation) newlySkipped() (doubts []string) {
	isOutright, above := false, ""
	for _, line := range e.newTestLines() {
		isOutright = isOutright || skip().MatchString(line) && !condition().MatchString(above+"\n"+line)
		above = line
	}
	if !isOutright {
		return nil
	}
	for _, r := range e.result.Runs {
		base := e.onBase(r.Command).Report
		if more := r.Report.Count(report.Skipped) - base.Count(report.Skipped); more > 0 && len(base.Broken()) == 0 {
			doubts = append(doubts,
				fmt.Sprintf("`%s` skips %s", task.Headline(r.Command, 60), task.Count(more, "new test")))
		}
	}
	return doubts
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

// seemsTested reports whether the lines that the change adds to the tests name a new function, or define one with the
// name of a changed function.
func (e *evaluation) seemsTested(f fault.Fault) bool {
	name := f.Function.Name
	// Tests rightly replace a private helper, such as one that reads the clock.
	if f.Kind != fault.Emptied || strings.HasPrefix(name, "_") {
		return false
	}
	hasIt := func(edit code.Edit) bool { _, found := edit.Before.Named(name); return found }
	isNew := !slices.ContainsFunc(e.survey.Code, hasIt)
	use := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `(?: \(|["'])`)
	isCopied := slices.ContainsFunc(e.survey.Tests, func(edit code.Edit) bool {
		_, defines := edit.After.Named(name)
		return defines && !hasIt(edit)
	})
	return (isNew || isCopied) && slices.ContainsFunc(e.newTestLines(), use.MatchString)
}

// mustBeCaught reports whether a fault is the wrong result of a new function. Where that leaves the function's effects
// as they are, it counts only if a new line of the tests does more than call the function.
func (e *evaluation) mustBeCaught(f fault.Fault) bool {
	if !f.InNew || f.Kind != fault.WrongResult {
		return false
	}
	syntax, _ := e.stacks().SyntaxOf(f.File)
	call := regexp.QuoteMeta(f.Function.Name) + ` \(`
	anywhere, alone := regexp.MustCompile(`\b`+call), regexp.MustCompile(`^(?:await )?(?:\w+ \. )*`+call)
	return syntax.Distort == "" || slices.ContainsFunc(e.newTestLines(), func(line string) bool {
		return anywhere.MatchString(line) && !alone.MatchString(line)
	})
}

// newTestLines returns the joined tokens of each line that the change adds to the tests.
func (e *evaluation) newTestLines() (lines []string) {
	for _, edit := range e.survey.Tests {
		for _, line := range edit.Added() {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

// onlySeemTested returns a doubt for each such function in which no witness caught a fault, although one did elsewhere.
// The tests then call a stand-in for it, or do not look at what it does.
func (e *evaluation) onlySeemTested(results []planted) (doubts []string) {
	for _, p := range results {
		isNoticed := func(other planted) bool {
			return other.Function.Name == p.Function.Name && (other.proof != "" || p.InNew && other.caught)
		}
		if e.seemsTested(p.Fault) && !slices.ContainsFunc(results, isNoticed) && proofAmong(results) != "" {
			doubts = task.Union(doubts, []string{
				fmt.Sprintf("the new tests name %s in %s, and pass if it does nothing", p.Function.Name, p.File),
			})
		}
	}
	return doubts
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
