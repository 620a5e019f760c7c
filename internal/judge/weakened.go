package judge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"temper/internal/code"
	"temper/internal/judge/fault"
	"temper/internal/task"
)

// requireSameStrength breaks the code that edited tests call. What the original tests catch, the changed ones must too.
func (e *evaluation) requireSameStrength(ctx context.Context) error {
	files, called := e.editedTests(ctx)
	if len(called) == 0 || !e.result.passed() {
		return nil
	}
	changedFaults, originalFaults, err := e.faultsIn(ctx, called)
	if err != nil || len(changedFaults) == 0 {
		return err
	}
	related, err := e.tests.testFilesWith(ctx, e.tree(), []string{changedFaults[0].Function.Name})
	if err != nil {
		return err
	}
	checks := e.withBuilds(e.checks,
		slices.DeleteFunc(slices.Clone(e.checks), func(c string) bool { return !e.mayTest(c) }))
	newProbe := func(tree string, files []string) *probe {
		only := wholeFiles(e.tests.filesWithTests(ctx, tree, e.result.Runs, files))
		return &probe{trial: trial{tree: tree, checks: checks, only: only, stopAtFailure: true}}
	}
	changed, original := newProbe(e.tree(), e.survey.Paths), newProbe(e.withOriginals, files)
	others := newProbe(e.tree(), task.Union(related, e.survey.Paths))
	// These faults can hold the work back, so they are worth more time than those for the proof.
	deadline := time.Now().Add(max(leastForFaults, e.result.duration()*2/5))
	for _, i := range coarseFirst(changedFaults) {
		f := changedFaults[i]
		if f.Kind == fault.WrongLine && time.Now().After(deadline) {
			break
		}
		weakened := true
		for _, step := range []struct {
			*probe
			fault  fault.Fault
			caught bool
		}{{changed, f, false}, {original, originalFaults[i], true}, {others, f, false}} {
			r, err := e.plant(ctx, step.probe, step.fault)
			if err != nil {
				return err
			}
			weakened = r.built && r.caught == step.caught
			if !weakened {
				break
			}
		}
		if weakened {
			reason := "the tests in " + task.Some(files, 3) + " were weakened"
			e.needsReview(reason,
				fmt.Sprintf("The original tests fail with this fault, and yours pass:\n- %s", f.Fault))
			break
		}
	}
	return nil
}

// coarseFirst returns the indexes of the faults to whole functions, and then of those to lines.
func coarseFirst(faults []fault.Fault) []int {
	var whole, lines []int
	for i, f := range faults {
		if f.Kind == fault.WrongLine {
			lines = append(lines, i)
		} else {
			whole = append(whole, i)
		}
	}
	return append(whole, lines...)
}

// editedTests returns the test files in which old tests have changed, and the functions that are called in and just
// above the changed lines, the nearest first.
func (e *evaluation) editedTests(ctx context.Context) (files, called []string) {
	const above = 8
	var nearby []string
	for _, edit := range e.survey.Tests {
		if e.trees.files(ctx, e.withOriginals).Stat(edit.Path()) == e.trees.files(ctx, e.tree()).Stat(edit.Path()) {
			continue
		}
		syntax, _ := e.stacks().SyntaxOf(edit.Path())
		note := func(f *code.File, line code.Line) {
			files = task.Union(files, []string{edit.Path()})
			called = task.Union(called, callsOn(f, line.Number, line.Number))
			nearby = task.Union(nearby, callsOn(f, line.Number-above, line.Number+2))
		}
		for _, line := range edit.Removed() {
			if !syntax.IsImport(line) && edit.After.Text != "" {
				note(edit.Before, line)
			}
		}
		// A line that is put into an old test can end it early, or catch its failure.
		for _, line := range edit.Added() {
			fn, _ := edit.After.FunctionAt(line.Tokens[0].At)
			_, isOld := edit.Before.Named(fn.Name)
			if (isOld || fn.Name == "" && isAlone(edit, line)) && line.Tokens[0].Is("return", "try", "if") {
				note(edit.After, line)
			}
		}
	}
	return files, task.Union(called, nearby)
}

// isAlone reports whether an added line is not part of a whole new test.
func isAlone(edit code.Edit, line code.Line) bool {
	return slices.ContainsFunc(edit.Hunks, func(h code.Hunk) bool {
		return len(h.Added) > 0 && h.Added[0].Number == line.Number
	})
}

func callsOn(f *code.File, first, last int) (names []string) {
	for line := last; line >= first; line-- {
		tokens := f.OnLine(line)
		for i := 1; i < len(tokens); i++ {
			if tokens[i].Is("(") && tokens[i-1].Kind == code.Word {
				names = append(names, tokens[i-1].Text)
			}
		}
	}
	return names
}

// faultsIn returns faults for the first few functions of the product that have one of the names, once for the result
// and once for the result with the original tests. A file with tests within it differs between the two.
func (e *evaluation) faultsIn(ctx context.Context, names []string) (changed, original []fault.Fault, _ error) {
	const mostNames, mostFiles, mostFunctions, mostLines = 30, 12, 3, 3
	names = names[:min(len(names), mostNames)]
	hits, err := e.Project.Repo.Search(ctx, e.tree(), names)
	if err != nil {
		return nil, nil, fmt.Errorf("look for what the tests call: %w", err)
	}
	var sources [][2]*code.File
	for _, file := range hits {
		syntax, known := e.stacks().SyntaxOf(file)
		if known && len(sources) < mostFiles && !e.subject().IsGuardPath(file) && !task.IsSideline(file) {
			now := syntax.Read(file, e.trees.files(ctx, e.tree()).Read(file))
			pair := [2]*code.File{now, now}
			if text := e.trees.files(ctx, e.withOriginals).Read(file); text != now.Text {
				pair[1] = syntax.Read(file, text)
			}
			sources = append(sources, pair)
		}
	}
	faultsOf := func(f *code.File, name string) []fault.Fault {
		syntax, _ := e.stacks().SyntaxOf(f.Name)
		fn, found := f.Named(name)
		if !found {
			return nil
		}
		lines := slices.DeleteFunc(f.Lines(), func(line code.Line) bool {
			return line.Tokens[len(line.Tokens)-1].At < fn.Start || line.Tokens[0].At >= fn.End
		})
		ofLines := fault.OfLines(syntax, f, lines)
		return append(fault.OfFunction(syntax, f, fn), ofLines[:min(len(ofLines), mostLines)]...)
	}
	functions := 0
	for _, name := range names {
		for _, pair := range sources {
			now, old := faultsOf(pair[0], name), faultsOf(pair[1], name)
			if len(now) > 0 && len(now) == len(old) && functions < mostFunctions {
				changed, original, functions = append(changed, now...), append(original, old...), functions+1
			}
		}
	}
	return changed, original, nil
}
