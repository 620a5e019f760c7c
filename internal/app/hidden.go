package app

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"temper/internal/config"
	"temper/internal/judge"
	"temper/internal/lazy"
	"temper/internal/sandbox"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A panel judges by a task's open checks, and then by its hidden ones. Those run in a sandbox and
// a folder of their own, so that the code under test has nowhere to leave what it sees of them.
type panel struct {
	*App
	project *workspace.Project
	origin  task.Origin
	spec    task.Spec
	report  func(task.Event)

	open, hidden *judge.Judge
}

// Prepare takes the judges' folders, and runs the checks on the base.
func (p *panel) Prepare(ctx context.Context) error {
	brief, err := p.siteBrief(p.spec)
	if err != nil {
		return err
	}
	site, err := p.project.Site(ctx, brief, p.paths.Cache)
	if err != nil {
		return err
	}
	p.open = p.judge(p.project, site, p.origin, p.spec, p.report)
	p.open.Secrets = p.secrets()
	if err := p.open.Prepare(ctx); err != nil || len(p.spec.Verify.Hidden) == 0 {
		return err
	}
	spec := p.spec
	spec.Verify.Checks, spec.Verify.Hidden = spec.Verify.Hidden, nil
	spec.Sandbox.Read = slices.Concat(spec.Sandbox.Read, p.namedIn(spec.Verify.Checks...))
	if brief, err = p.siteBrief(spec); err != nil {
		return err
	}
	if site, err = p.project.HiddenSite(ctx, brief, p.paths.Cache); err != nil {
		return err
	}
	p.hidden = p.judge(p.project, site, p.origin, spec, p.report)
	return p.hidden.Prepare(ctx)
}

// looksAround matches a script that finds files by its own place, or by a pattern in the home folder.
var looksAround = lazy.Regexp(`dirname.*\$\{?0|\$\{0%|BASH_SOURCE|__file__|__dir__|__dirname|import\.meta|(?:~|\$\{?HOME\}?"?)/\S*\*`)

// siteBrief also shows the checks their scripts' folders. Where it may not, it refuses a script that would look there:
// one that found none of its cases would pass.
func (p *panel) siteBrief(spec task.Spec) (workspace.Brief, error) {
	brief := p.briefFor(p.origin, spec, p.report)
	plan := &brief.Sandbox
	for _, script := range p.namedIn(spec.Verify.Checks...) {
		folder := filepath.Dir(script)
		if !sandbox.IsScript(script) || !slices.Contains(plan.Read, script) || sandbox.Within(p.project.Root, folder) {
			continue
		}
		holds := func(private string) bool { return sandbox.Within(folder, private) }
		if !slices.ContainsFunc(append([]string{p.Env["HOME"], "/tmp"}, plan.Hide...), holds) {
			plan.Read = append(slices.Clip(plan.Read), folder)
		} else if text, _ := config.ReadFile(script, 1); looksAround().MatchString(text) {
			return brief, task.Invalid("the check "+script+" looks for other files, and the sandbox may not show it "+folder, "move it and those files into a folder of their own")
		}
	}
	return brief, nil
}

// Judge gives a verdict that holds nothing of a hidden check but whether it passed.
func (p *panel) Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error) {
	v, err := p.open.Judge(ctx, work)
	if err != nil || p.hidden == nil || v.Outcome == task.Fail {
		return v, err
	}
	hidden, err := p.hidden.Judge(ctx, v.Tree)
	if err != nil {
		return task.Verdict{}, err
	}
	return withHidden(v, asItStands(hidden, v.Tree)), nil
}

func withHidden(v, hidden task.Verdict) task.Verdict {
	for i, check := range hidden.Checks {
		v.Checks = append(v.Checks, task.CheckResult{
			Command: fmt.Sprintf("hidden check %d", i+1), Hidden: true, Passed: check.Passed, Base: check.Base, Cached: check.Cached, DurationMS: check.DurationMS,
		})
	}
	switch {
	case hidden.Outcome == task.Fail || hidden.Outcome == task.OldFailures:
		v.Outcome, v.Proof, v.Doubtful, v.Reason = task.Fail, task.ProofNone, false, "a hidden check failed"
		v.Findings = "A check that is hidden from you failed. Read the goal again, and look for what your change misses."
	case hidden.Outcome == task.Review && v.Outcome == task.Pass:
		v.Outcome, v.Reason = task.Review, "a hidden check passes only with the change's own edits to tests or their settings"
		v.Findings = "A check that is hidden from you passes only with your edits to tests or their settings."
	case hidden.Outcome == task.Review:
		v.Doubtful = true
	case v.Outcome == task.Pass && hidden.Verified():
		// The open checks may have had nothing to run.
		if v.Reason = ""; v.Proof != task.ProofFixed && hidden.Proof != task.ProofNone {
			v.Proof = hidden.Proof
		}
	case v.Outcome == task.Pass:
		v.Reason = "a hidden check ran no tests"
	}
	return v
}

// close gives the judges' folders back.
func (p *panel) close() {
	for _, j := range []*judge.Judge{p.open, p.hidden} {
		if j != nil {
			j.Site.Close()
		}
	}
}
