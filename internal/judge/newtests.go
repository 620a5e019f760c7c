package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/judge/fault"
	"temper/internal/lazy"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// This file reads the lines that a change adds to the tests, for what they seem to test.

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

// onlySeemTested returns a doubt for each function that seems tested, and in which no witness caught a fault,
// although one did elsewhere. The tests then call a stand-in for it, or do not look at what it does.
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
