package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"temper/internal/proc"
	"temper/internal/stack/report"
	"temper/internal/task"
)

// execute runs a check, calls exited, and reads what the check reported.
func (j *Judge) execute(ctx context.Context, t trial, r *execution, exited func()) error {
	reports, err := os.MkdirTemp(j.Site.Temp(), "reports-")
	if err != nil {
		return fmt.Errorf("make a folder for test reports: %w", err)
	}
	formats := j.stacks().Formats()
	check, err := formats.Instrument(report.Check{
		Script: j.Site.Localise(r.Command), Env: j.Site.Env, Dir: reports, Only: j.forRunners(t),
	})
	if err != nil {
		return err
	}
	output := formats.NewReader(j.Site.Root(), j.Mask)
	findings := newFindingList(j.Site.Root())
	limited, cancel := context.WithTimeoutCause(ctx, min(cmp.Or(t.timeout, j.Spec.Timeout), j.Spec.Timeout),
		os.ErrDeadlineExceeded)
	defer cancel()
	started := time.Now()
	r.Exit, err = j.Site.Exec(limited, proc.Command{
		Argv: proc.Script(check.Script), Dir: j.Site.Dir(), Env: check.Added.List(),
		Stdout: io.MultiWriter(output, findings),
	})
	r.Duration = time.Since(started)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		r.Exit, r.Trouble = timedOut, "was stopped after "+task.Span(j.Spec.Timeout)
	} else if err != nil {
		return err
	}
	exited()
	output.End()
	findings.Flush()
	r.Output = findings.found
	if err := output.Collect(reports); err != nil && r.Exit == 0 {
		r.Exit, r.Trouble = 1, "left a report that cannot be read"
	}
	if len(output.Runners) == 0 {
		if err := j.collectJUnit(ctx, output, reports); err != nil {
			return err
		}
	}
	r.Report, r.Excerpt = output.Report, output.Excerpt(task.MaxFindings)
	// Some of the tests cannot reach a threshold of coverage, so only their report counts.
	if t.only != nil &&
		r.Trouble == "" && r.Report.Ran() > 0 && r.Report.Count(report.Failed)+len(r.Report.Broken()) == 0 {
		r.Exit = 0
	}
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
