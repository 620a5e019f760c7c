package judge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/opened"
	"temper/internal/stack/report"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A checkRun is all checks run once, in order, on a clean checkout of one tree. One that passes is stored as JSON.
type checkRun struct {
	Runs []execution
	// left is the tree as the checks left its tracked files.
	tree, left string
	// cached is true if the checks were not run, because they had passed under the same conditions.
	cached bool
}

// An execution is one check's part of a checkRun.
type execution struct {
	Command  string
	Exit     int
	Report   report.Report
	Duration time.Duration
	// Trouble is why the check has no exit code of its own: set-up failed, or time ran out.
	Trouble  string   `json:"-"`
	Excerpt  string   `json:"-"`
	Obstacle obstacle `json:"-"`
	Flaky    []string `json:"-"`
	// Advice is what would help a set-up that failed.
	Advice string `json:"-"`
	// Output has the lines that may be findings. Excused is true if the check fails only as it did on the base.
	Output  []string `json:"-"`
	Excused bool     `json:"-"`
	// Rewrites is true for a build or a linter that changes the base's files.
	Rewrites bool
	// Opened are the source files and scripts that it opened, sorted. It is nil where that is not known.
	Opened []string
}

// timedOut is the exit code of a check that was stopped, as timeout(1) has it.
const timedOut = 124

// passed is false for a failure in the report even when the exit code says otherwise.
func (r execution) passed() bool {
	return r.Excused || r.Exit == 0 && r.Report.Count(report.Failed) == 0 && len(r.Report.Broken()) == 0
}

func (run checkRun) passed() bool {
	return !slices.ContainsFunc(run.Runs, func(r execution) bool { return !r.passed() })
}

// of returns a check's execution. That of one which has not run has failed.
func (run checkRun) of(command string) execution {
	if at := slices.IndexFunc(run.Runs, func(r execution) bool { return r.Command == command }); at >= 0 {
		return run.Runs[at]
	}
	return execution{Command: command, Exit: -1}
}

func (run checkRun) duration() (all time.Duration) {
	for _, r := range run.Runs {
		all += r.Duration
	}
	return all
}

func (run checkRun) testsRun() (all int) {
	for _, r := range run.Runs {
		all += r.Report.Ran()
	}
	return all
}

func (run checkRun) commands() (all []string) {
	for _, r := range run.Runs {
		all = append(all, r.Command)
	}
	return all
}

// A trial is some checks on one tree.
type trial struct {
	tree   string
	checks []string
	// only are the tests that matter, and stopAtFailure is true if one failure does. The runners may run more.
	only          selection
	stopAtFailure bool
	// timeout, if set, is for each check.
	timeout time.Duration
	// observe has the opened files noted. That is always done for a whole run that is announced.
	observe bool
	// where names the tree for the user. A trial without it is not announced.
	where  string
	isBase bool
	// fresh has the checks run even if they are known to pass.
	fresh bool
	// review, if set, is shown each execution before it is announced.
	review func(*execution)
}

// run carries out a trial. If the runners find none of the chosen tests, as where those are compiled to other files
// first, it takes all.
func (j *Judge) run(ctx context.Context, t trial) (checkRun, error) {
	run, err := j.runUnlessKnown(ctx, t)
	if err == nil && t.only != nil && run.testsRun() == 0 && run.passed() {
		t.only = nil
		return j.runUnlessKnown(ctx, t)
	}
	return run, err
}

// runUnlessKnown carries out a trial that is not known to pass.
func (j *Judge) runUnlessKnown(ctx context.Context, t trial) (checkRun, error) {
	if len(t.checks) == 0 {
		return checkRun{tree: t.tree, left: t.tree}, nil
	}
	failures, err := j.checkout(ctx, t)
	if err != nil {
		return checkRun{}, err
	}
	if t.fresh {
		return j.executeAll(ctx, t, failures)
	}
	conditions := fmt.Appendf(nil, "%s %q %q %s", t.tree, t.checks, t.only.with(nil), j.Site.Conditions(t.checks))
	digest := fmt.Sprintf("%x", sha256.Sum256(conditions))
	known, err := j.Passes.Pass(ctx, digest)
	if err != nil {
		return checkRun{}, fmt.Errorf("look for an earlier pass: %w", err)
	}
	earlier := checkRun{tree: t.tree, left: t.tree, cached: true}
	if len(failures) == 0 && known != nil && json.Unmarshal(known, &earlier) == nil {
		j.announce(t.where, earlier.Runs, " earlier")
		return earlier, nil
	}
	run, err := j.executeAll(ctx, t, failures)
	isExcused := func(r execution) bool { return r.Excused }
	if err != nil || !run.passed() || run.left != t.tree || slices.ContainsFunc(run.Runs, isExcused) {
		return run, err
	}
	encoded, err := json.Marshal(run)
	if err == nil {
		err = j.Passes.KeepPass(ctx, digest, []byte(j.Mask(string(encoded))))
	}
	if err != nil {
		return checkRun{}, fmt.Errorf("remember that the checks passed: %w", err)
	}
	return run, nil
}

// withBuilds returns some of the checks, after those before them that they may need: the builds, and any that the
// user has named.
func (j *Judge) withBuilds(checks, wanted []string) (needed []string) {
	for _, command := range slices.Backward(checks) {
		check, detected := j.Spec.Detected[command]
		isEarlier := len(needed) > 0 && (!detected || check.Kind == task.BuildCheck)
		if isEarlier || slices.Contains(wanted, command) {
			needed = slices.Insert(needed, 0, command)
		}
	}
	return needed
}

// executeAll runs the checks on the tree that is checked out, but for those whose set-up failed.
func (j *Judge) executeAll(ctx context.Context, t trial, failures []*workspace.SetupFailure) (checkRun, error) {
	run := checkRun{tree: t.tree, left: t.tree}
	var observed []string
	if t.observe || t.where != "" && t.only == nil {
		observed = slices.DeleteFunc(j.Project.Repo.AllFiles(ctx, t.tree).Paths(), func(file string) bool {
			return !j.isObserved(file)
		})
	}
	for i, check := range t.checks {
		r, failure := execution{Command: check}, j.failureFor(check, failures)
		mustOnlyLook, before := t.isBase && !j.isTests(check), run.left
		// To save time, the search for rewritten files runs while the check's reports are read.
		var looking errgroup.Group
		var watch *opened.Watch
		if len(observed) > 0 && failure == nil {
			watch = opened.Start(j.Site.Root(), observed)
		}
		stopWatch := sync.OnceValue(watch.Stop)
		defer stopWatch()
		exited := func() {
			r.Opened = stopWatch()
			if i == len(t.checks)-1 || mustOnlyLook || t.isBase && !j.isTests(t.checks[i+1]) {
				looking.Go(func() (err error) {
					run.left, err = j.Site.Rewritten(ctx, run.left)
					return err
				})
			}
		}
		if failure != nil {
			r.Exit, r.Excerpt, r.Advice = failure.Exit, j.Mask(failure.Output), failure.Try
			r.Trouble = fmt.Sprintf("could not start, because set-up (%s) failed", failure.Command)
		} else if err := errors.Join(j.execute(ctx, t, &r, exited), looking.Wait()); err != nil {
			return checkRun{}, err
		}
		r.Obstacle = j.obstacleIn(r)
		if t.review != nil {
			t.review(&r)
		}
		if mustOnlyLook && run.left != before {
			r.Rewrites, run.left = true, before
			if err := j.Site.Revert(ctx, before); err != nil {
				return checkRun{}, err
			}
		}
		run.Runs = append(run.Runs, r)
		j.announce(t.where, []execution{r}, "")
	}
	return run, nil
}

// checkout readies the site for a trial. A set-up that fails is a result, and no error.
func (j *Judge) checkout(ctx context.Context, t trial) ([]*workspace.SetupFailure, error) {
	var projects []string
	for _, command := range t.checks {
		projects = task.Union(projects, []string{j.projectOf(command)})
	}
	return j.Site.Checkout(ctx, t.tree, t.checks, projects)
}

// failureFor returns the set-up that keeps a check from starting, if one does. A named check may need any.
func (j *Judge) failureFor(command string, failures []*workspace.SetupFailure) *workspace.SetupFailure {
	_, detected := j.Spec.Detected[command]
	for _, failure := range failures {
		if !detected || task.Holds(failure.Dir, j.projectOf(command)) {
			return failure
		}
	}
	return nil
}

// projectOf returns the folder of the project that a check is for.
func (j *Judge) projectOf(command string) string {
	return cmp.Or(j.Spec.Detected[command].Dir, j.projects[command], j.Origin.Dir)
}

func (j *Judge) announce(where string, runs []execution, when string) {
	if where == "" {
		return
	}
	for _, r := range runs {
		text := fmt.Sprintf("%s on %s: %s%s", task.Headline(r.Command, 60), where, r.summary(), when)
		j.Report(task.Event{Kind: task.EventCheck, Text: text})
	}
}

// summary completes a sentence that starts with the check's command.
func (r execution) summary() string {
	failed, broken := r.Report.Count(report.Failed), r.Report.Broken()
	switch {
	case r.Trouble != "":
		return r.Trouble
	case r.Excused:
		return "found nothing new"
	case r.passed() && len(r.Report.Runners) > 0:
		return "passed " + task.Count(r.Report.Ran(), "test")
	case r.passed():
		return "passed"
	case failed > 0:
		return fmt.Sprintf("failed %d of %s", failed, task.Count(r.Report.Ran(), "test"))
	case len(broken) > 0:
		return "could not build or load " + task.Some(broken, 2)
	default:
		return fmt.Sprintf("failed with exit code %d", r.Exit)
	}
}
