package judge

import (
	"context"
	"slices"
	"time"

	"temper/internal/judge/fault"
	"temper/internal/stack/report"
)

// A probe is some tests on one tree, in which faults are planted.
type probe struct {
	trial
	// control is their run without a fault. Only what passes there can catch one.
	control checkRun
	// longest is the time of the slowest run with a fault that built.
	longest time.Duration
}

// A reaction is what became of a planted fault.
type reaction struct {
	built, caught bool
	// by has the tests that failed, or the command of a check that names none. checks has those tests' own.
	by, checks []string
}

// plant tries a fault.
func (e *evaluation) plant(ctx context.Context, p *probe, f fault.Fault) (r reaction, err error) {
	if err := e.runControl(ctx, p); err != nil {
		return r, err
	}
	for _, text := range f.Texts() {
		t := p.trial
		t.fresh, t.timeout = true, e.patience(p, f)
		t.tree, err = e.trees.rewrite(ctx, p.tree, map[string]string{f.File: text})
		if err != nil {
			return r, err
		}
		run, err := e.run(ctx, t)
		if err != nil {
			return r, err
		}
		r = e.reactionIn(run, p.control)
		if r.built {
			p.longest = max(p.longest, min(run.duration(), t.timeout/4))
			break
		}
	}
	return r, nil
}

// runControl runs a probe's tests without a fault, once. If none of them passes by itself, the probe takes the rest of
// their files, and then all.
func (e *evaluation) runControl(ctx context.Context, p *probe) (err error) {
	if p.control.Runs != nil {
		return nil
	}
	for p.only != nil {
		t := p.trial
		t.stopAtFailure = false
		p.control, err = e.run(ctx, t)
		if err != nil || slices.ContainsFunc(p.control.Runs, func(r execution) bool {
			return r.Report.Count(report.Passed) > 0
		}) {
			p.stopAtFailure = p.stopAtFailure && p.control.passed()
			return err
		}
		if !p.only.hasNames() {
			break
		}
		p.only = wholeFiles(p.only.files())
	}
	p.only, p.control = nil, e.result
	return nil
}

// patience is how long a run may take before its fault counts as an endless loop. The first may have much to compile.
func (e *evaluation) patience(p *probe, f fault.Fault) time.Duration {
	usual := p.longest
	if usual == 0 || f.Kind == fault.Emptied {
		for _, command := range p.checks {
			usual += max(e.onBase(command).Duration, e.onResult(command).Duration) + time.Second
		}
	}
	return 3*usual + 2*time.Second
}

func (e *evaluation) reactionIn(run, control checkRun) (found reaction) {
	for _, r := range run.Runs {
		before := control.of(r.Command)
		failed := slices.DeleteFunc(r.Report.Named(report.Failed), func(name string) bool {
			return before.Report.Tests[name] == report.Failed || slices.Contains(e.onResult(r.Command).Flaky, name)
		})
		switch isScript := len(before.Report.Runners) == 0; {
		case r.Exit == timedOut && r.Trouble != "" && e.mayTest(r.Command):
			found.by = append(found.by, r.Command)
		case r.Trouble != "", !e.mayTest(r.Command) && !r.passed() && before.passed():
			return reaction{}
		case !e.mayTest(r.Command):
			continue
		case isScript && before.passed() && !r.passed(), r.Report.Unnamed[report.Failed] > 0 && before.passed():
			found.by = append(found.by, r.Command)
		case len(failed) > 0:
			found.by, found.checks = append(found.by, failed...), append(found.checks, r.Command)
		case !isScript && (len(r.Report.Broken()) > 0 || r.Report.Ran() == 0 && before.Report.Ran() > 0):
			if len(found.by) == 0 {
				return reaction{}
			}
		}
		found.built = true
	}
	found.caught = len(found.by) > 0
	return found
}

const leastForFaults = 5 * time.Second

// hasTime reports whether a probe can try another fault. Faults get what is left until the judging has taken two fifths
// longer than the checks themselves, but no more than some minutes. Quick checks always leave them some seconds.
func (e *evaluation) hasTime(ctx context.Context, p *probe) bool {
	const quick, most = 10 * time.Second, 3 * time.Minute
	if e.deadline.IsZero() {
		suite := e.result.duration()
		left := min(time.Until(e.started.Add(suite*7/5)), suite*2/5, most)
		if suite < quick {
			left = leastForFaults
		}
		e.deadline = time.Now().Add(left)
	}
	left := time.Until(e.deadline)
	if left <= 0 || p.control.Runs != nil || e.result.duration() < quick {
		return left > p.longest
	}
	// A probe's first fault costs two runs, which are taken to be as slow as the others for each test.
	return left.Seconds() > 2*e.shareOf(ctx, p.trial, e.result)*e.result.duration().Seconds()
}
