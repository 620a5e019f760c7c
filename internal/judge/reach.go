package judge

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// This file holds the rules about which files the checks look at. What a check opens chooses what to try, and only
// an experiment decides against a change.

// isObserved reports whether it is noted when a check opens a file.
func (j *Judge) isObserved(file string) bool {
	return j.stacks().IsSource(file) || j.stacks().IsScript(file) || path.Ext(file) == "" || j.mayBeConfig(file)
}

// opens reports whether the execution is known to have opened a file.
func (r execution) opens(file string) bool {
	_, found := slices.BinarySearch(r.Opened, file)
	return found
}

// dropped returns the source files of a tree that a check opened on the base, and not in this execution.
func (e *evaluation) dropped(ctx context.Context, tree string, r execution) []string {
	if r.Opened == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.onBase(r.Command).Opened), func(file string) bool {
		return r.opens(file) || !e.stacks().IsSource(file) || !e.trees.files(ctx, tree).Has(file)
	})
}

// findDrivers finds the changed scripts that run a check, however it reaches them. Without the code under test a
// check fails. Without a driver it passes, having looked at less.
func (e *evaluation) findDrivers(ctx context.Context) error {
	const mostTried = 5
	tried := 0
	for _, change := range e.survey.Changes {
		file := change.Path
		if slices.Contains(e.survey.Paths, file) || !change.New.IsFile() || tried == mostTried ||
			!e.stacks().IsScript(file) && path.Ext(file) != "" {
			continue
		}
		checks := slices.DeleteFunc(slices.Clone(e.checks), func(command string) bool {
			base := e.onBase(command)
			// Behind a runner's report, a file in that runner's language is code under test.
			isCode := len(base.Report.Runners) > 0 && e.stacks().IsSource(file) && !isShellScript(file)
			return !base.opens(file) || len(base.Opened) < 2 || isCode
		})
		if len(checks) == 0 {
			continue
		}
		tried++
		if drives, err := e.drives(ctx, file, e.withBuilds(e.checks, checks)); err != nil {
			return err
		} else if drives {
			e.drivers = append(e.drivers, file)
		}
	}
	if len(e.drivers) == 0 {
		return nil
	}
	return e.studyChange(ctx)
}

// drives reports whether a check passes with a file emptied, and skips sources that it opens with the base's version.
// That version is tried too, since a linter also skips what it has in its cache by now.
func (e *evaluation) drives(ctx context.Context, file string, checks []string) (bool, error) {
	with := func(text string) (checkRun, error) {
		tree, err := e.trees.rewrite(ctx, e.tree(), map[string]string{file: text})
		if err != nil {
			return checkRun{}, err
		}
		return e.run(ctx, experiment(tree, checks))
	}
	emptied, err := with("")
	idle := slices.DeleteFunc(slices.Clone(emptied.Runs), func(r execution) bool {
		return !r.passed() || r.Report.Ran() > 0 || len(e.dropped(ctx, e.tree(), r)) == 0
	})
	if err != nil || len(idle) == 0 {
		return false, err
	}
	original, err := with(e.trees.files(ctx, string(e.Origin.Base)).Read(file))
	return slices.ContainsFunc(idle, func(r execution) bool {
		control := original.of(r.Command)
		return !control.passed() || slices.ContainsFunc(e.dropped(ctx, e.tree(), r), control.opens)
	}), err
}

func isShellScript(file string) bool { return path.Ext(file) == ".sh" || path.Ext(file) == ".bash" }

// experiment returns a trial on a tree that has been broken on purpose.
func experiment(tree string, checks []string) trial {
	return trial{tree: tree, checks: checks, fresh: true, stopAtFailure: true, observe: true}
}

// requireSameReach requires a check without a report to look at what it did on the base. A linter must at all of it.
// A script's tests may stop using some of the code, but not all, and must still be run.
func (e *evaluation) requireSameReach(ctx context.Context) error {
	for _, r := range e.result.Runs {
		dropped := e.dropped(ctx, e.tree(), r)
		isSource := func(file string) bool { return e.stacks().IsSource(file) && !isShellScript(file) }
		if e.mayTest(r.Command) && slices.ContainsFunc(r.Opened, isSource) {
			dropped = slices.DeleteFunc(dropped, func(file string) bool { return !e.subject().IsGuardPath(file) })
		}
		if len(r.Report.Runners) > 0 || len(dropped) == 0 || r.Excused {
			continue
		}
		// A tool with a cache opens only what has changed.
		noticed, err := e.notices(ctx, e.tree(), r.Command, dropped)
		if err != nil {
			return err
		}
		if noticed {
			continue
		}
		// A file may have been opened only in passing, as by the git status that go build runs.
		noticed, err = e.notices(ctx, string(e.Origin.Base), r.Command, dropped)
		if err != nil {
			return err
		}
		if noticed {
			reason := fmt.Sprintf("`%s` no longer looks at %s", task.Headline(r.Command, 60), task.Some(dropped, 3))
			e.needsReview(reason, reason+". It did on the base, and now passes even if that is broken.")
			break
		}
	}
	return nil
}

// notices reports whether a check fails on a tree, or opens any of the files, once those are spoiled.
func (e *evaluation) notices(ctx context.Context, tree, command string, files []string) (bool, error) {
	run, err := e.runSpoiled(ctx, tree, files, e.withBuilds(e.checks, []string{command}))
	r := run.of(command)
	return !r.passed() || slices.ContainsFunc(files, r.opens), err
}

// runSpoiled runs checks on a tree, with text at the end of some files that no language allows.
func (e *evaluation) runSpoiled(ctx context.Context, tree string, files, checks []string) (checkRun, error) {
	const mostSpoiled = 20
	texts, all := map[string]string{}, e.trees.files(ctx, tree)
	for _, file := range files[:min(len(files), mostSpoiled)] {
		texts[file] = all.Read(file) + "\n)}] spoiled on purpose\n"
	}
	tree, err := e.trees.rewrite(ctx, tree, texts)
	if err != nil {
		return checkRun{}, err
	}
	t := experiment(tree, checks)
	t.review = e.excuse
	return e.run(ctx, t)
}

// requireChecked names the changed source files that no check would reject.
func (e *evaluation) requireChecked(ctx context.Context) error {
	if !e.result.passed() {
		return nil
	}
	var unsure []string
	for _, change := range e.survey.Changes {
		file := change.Path
		isLoaded := func(r execution) bool { return e.loads(ctx, r, file) }
		if change.New.IsFile() && e.needsCheck(file) && !task.IsSideline(path.Dir(file)) && !e.noticed[file] &&
			!slices.ContainsFunc(e.result.Runs, isLoaded) {
			unsure = append(unsure, file)
		}
	}
	const mostRuns = 8
	runs := mostRuns
	unchecked, err := e.findUnchecked(ctx, unsure, &runs)
	for _, file := range unchecked {
		e.verdict.Unchecked = append(e.verdict.Unchecked, task.Unchecked{
			File: file, Needs: "a test that loads it, or a linter or compiler that reads it",
		})
	}
	return err
}

// needsCheck reports whether a changed file is code under test, in which more than comments has changed.
// An example needs no check, but one that the tests load is code like any other.
func (e *evaluation) needsCheck(file string) bool {
	isLoaded := func(r execution) bool { return r.opens(file) && r.Report.Ran() > 0 }
	if task.IsSideline(path.Dir(file)) && !slices.ContainsFunc(e.result.Runs, isLoaded) {
		return false
	}
	if at := slices.IndexFunc(e.survey.Code, func(edit code.Edit) bool { return edit.Path() == file }); at >= 0 {
		return len(e.survey.Code[at].Hunks) > 0
	}
	return e.stacks().IsSource(file) && !slices.Contains(e.survey.Paths, file)
}

// loads reports whether an execution opened a file, and not just to see whether it is needed.
func (e *evaluation) loads(ctx context.Context, r execution, file string) bool {
	crawls := func(f report.Format) bool {
		return slices.ContainsFunc(f.Crawlers, func(runner string) bool {
			return slices.Contains(r.Report.Runners, runner)
		})
	}
	syntax, _ := e.stacks().SyntaxOf(file)
	return r.opens(file) && !slices.ContainsFunc(e.stacks().Formats(), crawls) &&
		(syntax.Conditional == "" || !strings.Contains(e.trees.files(ctx, e.tree()).Read(file), syntax.Conditional))
}

// findUnchecked returns those of the files that can be spoiled with every check still passing, or for which the
// runs did not last.
func (e *evaluation) findUnchecked(ctx context.Context, files []string, runs *int) ([]string, error) {
	if len(files) == 0 || *runs == 0 {
		return files, nil
	}
	*runs--
	run, err := e.runSpoiled(ctx, e.tree(), files, e.checks)
	if err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return slices.ContainsFunc(run.Runs, func(r execution) bool {
			return e.loads(ctx, r, file) || !r.passed() && strings.Contains(r.Excerpt, file)
		})
	})
	switch {
	case run.passed():
		return rest, nil
	case len(rest) < len(files):
		return e.findUnchecked(ctx, rest, runs)
	case len(files) == 1:
		return nil, nil
	}
	first, err := e.findUnchecked(ctx, files[:len(files)/2], runs)
	if err != nil {
		return nil, err
	}
	second, err := e.findUnchecked(ctx, files[len(files)/2:], runs)
	return slices.Concat(first, second), err
}
