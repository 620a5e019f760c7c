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

	"temper/internal/judge/report"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A trial is all checks run once, in order, on a clean checkout of one tree.
type trial struct {
	Runs []run
	// left is the tree as the checks left its tracked files.
	left   string
	cached bool
}

// A run is one check's part of a trial.
type run struct {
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
func (r run) passed() bool {
	return r.Exit == 0 && r.Report.Count(report.Failed) == 0 && len(r.Report.Broken()) == 0
}

func (t trial) passed() bool {
	return !slices.ContainsFunc(t.Runs, func(r run) bool { return !r.passed() })
}

// try runs the checks on a tree, unless they are known to pass on it. where names the tree for the user.
func (j *Judge) try(ctx context.Context, tree string, checks []string, where string) (trial, error) {
	if len(checks) == 0 {
		return trial{left: tree}, nil
	}
	failure, err := j.checkout(ctx, tree, checks)
	if err != nil {
		return trial{}, err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q %s", tree, checks, j.Site.Conditions(checks))))
	if known, err := j.Passes.Pass(ctx, digest); err != nil {
		return trial{}, err
	} else if t := (trial{left: tree, cached: true}); failure == nil && known != nil && json.Unmarshal(known, &t) == nil {
		j.announce(where, t.Runs, " earlier")
		return t, nil
	}
	t, err := j.runAll(ctx, tree, checks, where, failure)
	if err != nil || !t.passed() || t.left != tree {
		return t, err
	}
	encoded, err := json.Marshal(t)
	if err != nil {
		return trial{}, err
	}
	return t, j.Passes.KeepPass(ctx, digest, []byte(j.Mask(string(encoded))))
}

// baseAgain returns a second run of the base, which tells what in the first was chance.
func (j *Judge) baseAgain(ctx context.Context) (trial, error) {
	if j.rerun.Runs != nil {
		return j.rerun, nil
	}
	failure, err := j.checkout(ctx, string(j.Origin.Base), j.Spec.Checks)
	if err == nil {
		j.rerun, err = j.runAll(ctx, string(j.Origin.Base), j.Spec.Checks, "the base, again", failure)
	}
	return j.rerun, err
}

// runAll runs the checks on the tree that is checked out, unless its set-up failed.
func (j *Judge) runAll(ctx context.Context, tree string, checks []string, where string, failure *workspace.SetupFailure) (trial, error) {
	t := trial{left: tree}
	for i, check := range checks {
		r := run{Command: check}
		// What the checks have rewritten is looked for while the last one's reports are.
		var looking errgroup.Group
		exited := func() {
			if i == len(checks)-1 {
				looking.Go(func() (err error) {
					t.left, err = j.Site.Rewritten(ctx, tree)
					return err
				})
			}
		}
		if failure != nil {
			r.Exit, r.Excerpt = failure.Exit, j.Mask(failure.Output)
			r.Trouble = fmt.Sprintf("could not start, because set-up (%s) failed", failure.Command)
		} else if err := errors.Join(j.execute(ctx, &r, exited), looking.Wait()); err != nil {
			return trial{}, err
		}
		r.Obstacle = obstacleIn(r)
		t.Runs = append(t.Runs, r)
		j.announce(where, []run{r}, "")
	}
	return t, nil
}

func (j *Judge) checkout(ctx context.Context, tree string, checks []string) (*workspace.SetupFailure, error) {
	err := j.Site.Checkout(ctx, tree, checks)
	if failure, ok := errors.AsType[*workspace.SetupFailure](err); ok {
		return failure, nil
	}
	return nil, err
}

// execute runs a check, calls exited, and reads what the check reported.
func (j *Judge) execute(ctx context.Context, r *run, exited func()) error {
	reports, err := os.MkdirTemp(j.Site.Temp(), "reports-")
	if err != nil {
		return err
	}
	script, env, err := report.Instrument(j.Site.Localise(r.Command), j.Site.Env, reports)
	if err != nil {
		return err
	}
	output := report.NewReader(j.Site.Root(), j.Mask)
	limited, cancel := context.WithTimeoutCause(ctx, j.Spec.Timeout, os.ErrDeadlineExceeded)
	defer cancel()
	started := time.Now()
	r.Exit, err = j.Site.Exec(limited, proc.Command{Argv: proc.Script(script), Dir: j.Site.Dir(), Env: env.List(), Stdout: output})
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
	r.Report, r.Excerpt = *output.Report, output.Excerpt(task.MaxFindings)
	return nil
}

// collectJUnit reads the reports written since the folder was. The file system's clock may lag behind Temper's.
func (j *Judge) collectJUnit(ctx context.Context, output *report.Reader, folder string) error {
	made, err := os.Stat(folder)
	if err != nil {
		return nil // The check has emptied its temporary folder.
	}
	files, err := j.Site.Produced(ctx, ".xml", made.ModTime())
	if err != nil {
		return err
	}
	return output.CollectJUnit(files)
}

func (j *Judge) announce(where string, runs []run, when string) {
	for _, r := range runs {
		j.Report(task.Event{Kind: task.EventCheck, Text: fmt.Sprintf("%s on %s: %s%s", task.Headline(r.Command, 60), where, r.summary(), when)})
	}
}

// summary completes a sentence that starts with the check's command.
func (r run) summary() string {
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
