package judge

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/proc"
	"temper/internal/stack/report"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A checkRun is all checks run once, in order, on a clean checkout of one tree. One that passes is stored as JSON.
type checkRun struct {
	Runs []execution
	// left is the tree as the checks left its tracked files.
	left string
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
}

// passed is false for a failure in the report even when the exit code says otherwise.
func (r execution) passed() bool {
	return r.Exit == 0 && r.Report.Count(report.Failed) == 0 && len(r.Report.Broken()) == 0
}

func (run checkRun) passed() bool {
	return !slices.ContainsFunc(run.Runs, func(r execution) bool { return !r.passed() })
}

// runChecks runs the checks on a tree, unless they are known to pass on it. where names the tree for the user.
func (j *Judge) runChecks(ctx context.Context, tree string, checks []string, where string) (checkRun, error) {
	if len(checks) == 0 {
		return checkRun{left: tree}, nil
	}
	failure, err := j.checkout(ctx, tree, checks)
	if err != nil {
		return checkRun{}, err
	}
	conditions := fmt.Appendf(nil, "%s %q %s", tree, checks, j.Site.Conditions(checks))
	digest := fmt.Sprintf("%x", sha256.Sum256(conditions))
	known, err := j.Passes.Pass(ctx, digest)
	if err != nil {
		return checkRun{}, fmt.Errorf("look for an earlier pass: %w", err)
	}
	earlier := checkRun{left: tree, cached: true}
	if failure == nil && known != nil && json.Unmarshal(known, &earlier) == nil {
		j.announce(where, earlier.Runs, " earlier")
		return earlier, nil
	}
	run, err := j.executeAll(ctx, tree, checks, where, failure)
	if err != nil || !run.passed() || run.left != tree {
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

// baseAgain returns a second run of the base, which shows what in the first was flaky.
func (j *Judge) baseAgain(ctx context.Context) (checkRun, error) {
	if j.rerun.Runs != nil {
		return j.rerun, nil
	}
	failure, err := j.checkout(ctx, string(j.Origin.Base), j.Spec.Checks)
	if err == nil {
		j.rerun, err = j.executeAll(ctx, string(j.Origin.Base), j.Spec.Checks, "the base, again", failure)
	}
	return j.rerun, err
}

// executeAll runs the checks on the tree that is checked out, unless its set-up failed.
func (j *Judge) executeAll(
	ctx context.Context, tree string, checks []string, where string, failure *workspace.SetupFailure,
) (checkRun, error) {
	run := checkRun{left: tree}
	for i, check := range checks {
		r := execution{Command: check}
		// To save time, the search for rewritten files runs while the last check's reports are read.
		var looking errgroup.Group
		exited := func() {
			if i == len(checks)-1 {
				looking.Go(func() (err error) {
					run.left, err = j.Site.Rewritten(ctx, tree)
					return err
				})
			}
		}
		if failure != nil {
			r.Exit, r.Excerpt = failure.Exit, j.Mask(failure.Output)
			r.Trouble = fmt.Sprintf("could not start, because set-up (%s) failed", failure.Command)
		} else if err := errors.Join(j.execute(ctx, &r, exited), looking.Wait()); err != nil {
			return checkRun{}, err
		}
		r.Obstacle = j.obstacleIn(r)
		run.Runs = append(run.Runs, r)
		j.announce(where, []execution{r}, "")
	}
	return run, nil
}

// checkout readies the site for a tree. A set-up that fails is a result, and no error.
func (j *Judge) checkout(ctx context.Context, tree string, checks []string) (*workspace.SetupFailure, error) {
	err := j.Site.Checkout(ctx, tree, checks)
	if failure, ok := errors.AsType[*workspace.SetupFailure](err); ok {
		return failure, nil
	}
	return nil, err
}

// execute runs a check, calls exited, and reads what the check reported.
func (j *Judge) execute(ctx context.Context, r *execution, exited func()) error {
	reports, err := os.MkdirTemp(j.Site.Temp(), "reports-")
	if err != nil {
		return fmt.Errorf("make a folder for test reports: %w", err)
	}
	formats := j.stacks().Formats()
	check, err := formats.Instrument(j.Site.Localise(r.Command), j.Site.Env, reports)
	if err != nil {
		return err
	}
	output := formats.NewReader(j.Site.Root(), j.Mask)
	limited, cancel := context.WithTimeoutCause(ctx, j.Spec.Timeout, os.ErrDeadlineExceeded)
	defer cancel()
	started := time.Now()
	r.Exit, err = j.Site.Exec(limited, proc.Command{
		Argv: proc.Script(check.Script), Dir: j.Site.Dir(), Env: check.Added.List(), Stdout: output,
	})
	r.Duration = time.Since(started)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		const timedOut = 124 // As timeout(1) has it.
		r.Exit, r.Trouble = timedOut, "was stopped after "+task.Span(j.Spec.Timeout)
	} else if err != nil {
		return err
	}
	exited()
	output.End()
	if err := output.Collect(reports); err != nil && r.Exit == 0 {
		r.Exit, r.Trouble = 1, "left a report that cannot be read"
	}
	if len(output.Runners) == 0 {
		if err := j.collectJUnit(ctx, output, reports); err != nil {
			return err
		}
	}
	r.Report, r.Excerpt = output.Report, output.Excerpt(task.MaxFindings)
	return nil
}

// collectJUnit reads the reports that are newer than the folder. It takes the time from the folder because the file
// system's clock may lag behind Temper's.
func (j *Judge) collectJUnit(ctx context.Context, output *report.Reader, folder string) error {
	made, err := os.Stat(folder)
	if err != nil {
		return nil // The check has emptied its temporary folder.
	}
	files, err := j.Site.Produced(ctx, ".xml", made.ModTime())
	if err != nil {
		return fmt.Errorf("look for JUnit reports: %w", err)
	}
	return output.CollectJUnit(files)
}

func (j *Judge) announce(where string, runs []execution, when string) {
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
