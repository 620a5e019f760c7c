package coding

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"temper/internal/app/check"
	"temper/internal/app/scope"
	"temper/internal/configcheck"
	"temper/internal/judge"
	"temper/internal/lazy"
	"temper/internal/sandbox"
	"temper/internal/scan"
	"temper/internal/task"
	"temper/internal/textfile"
	"temper/internal/workspace"
)

// judges judge by a task's open checks, and then by its hidden ones. Those run in a sandbox and
// a folder of their own, so that the code under test has nowhere to leave what it sees of them.
type judges struct {
	scope  *scope.Project
	origin task.Origin
	spec   task.Spec
	report func(task.Event)
	// configs, if set, takes the place of the usual judge of config files.
	configs func(context.Context, configcheck.Change) (configcheck.Result, error)
	// mustMendAll is set where an agent is at work; see judge.Judge.
	mustMendAll func() bool

	open, hidden *judge.Judge
}

// Prepare takes the judges' folders, and runs the checks on the base.
func (j *judges) Prepare(ctx context.Context) error {
	if err := j.takeFolders(ctx); err != nil {
		return err
	}
	if err := j.open.Prepare(ctx); err != nil {
		return err
	}
	if err := j.open.Site.BaseFailure(); err != nil || j.hidden == nil {
		return err
	}
	return j.hidden.Prepare(ctx)
}

func (j *judges) takeFolders(ctx context.Context) error {
	checkout, err := j.checkoutConfig(j.spec)
	if err != nil {
		return err
	}
	site, err := j.scope.Checkout.JudgeCheckout(ctx, checkout, j.scope.Paths.Cache)
	if err != nil {
		return err
	}
	j.open = j.newJudge(site, j.spec)
	j.open.Secrets, j.open.Configs, j.open.MustMendAll = j.scope.Masker(), j.configs, j.mustMendAll
	if j.configs == nil {
		j.open.Configs = check.Configs(ctx, j.scope, scan.IaC).Check
	}
	if len(j.spec.Verify.Hidden) == 0 {
		return nil
	}
	spec := j.spec
	spec.Verify.Checks, spec.Verify.Hidden, spec.Verify.Detection = spec.Verify.Hidden, nil, task.Detection{}
	spec.Sandbox.Read = slices.Concat(spec.Sandbox.Read, namedIn(j.scope.User, spec.Verify.Checks...))
	checkout, err = j.checkoutConfig(spec)
	if err != nil {
		return err
	}
	site, err = j.scope.Checkout.HiddenCheckout(ctx, checkout, j.scope.Paths.Cache)
	if err != nil {
		return err
	}
	j.hidden = j.newJudge(site, spec)
	return nil
}

func (j *judges) newJudge(site *workspace.JudgeCheckout, spec task.Spec) *judge.Judge {
	p := j.scope
	return &judge.Judge{
		Project: p.Checkout, Site: site, Origin: j.origin, Spec: spec.Verify, Goal: spec.Goal,
		Passes: p.Store.Passes, Formats: p.Formats, Mask: p.Mask, Report: j.report,
	}
}

// judgeTree judges a tree with no agent at work.
func judgeTree(
	ctx context.Context, p *scope.Project, o task.Origin, spec task.Spec, tree task.Snapshot, report func(task.Event),
) (task.Verdict, error) {
	return (&judges{scope: p, origin: o, spec: spec, report: report}).judgeOnce(ctx, tree)
}

func (j *judges) judgeOnce(ctx context.Context, tree task.Snapshot) (task.Verdict, error) {
	defer j.close()
	if err := j.takeFolders(ctx); err != nil {
		return task.Verdict{}, err
	}
	return j.Judge(ctx, tree)
}

// looksAround matches a script that finds files by its own place, or by a pattern in the home folder.
var looksAround = lazy.Regexp(
	`dirname.*\$\{?0|\$\{0%|BASH_SOURCE|__file__|__dir__|__dirname|import\.meta|(?:~|\$\{?HOME\}?"?)/\S*\*`)

// checkoutConfig also shows the checks their scripts' folders.
// Where it may not, it refuses a script that would look there:
// one that found none of its cases would pass.
func (j *judges) checkoutConfig(spec task.Spec) (workspace.Config, error) {
	checkout := folderConfig(j.scope, j.origin, spec, j.report)
	plan := &checkout.Sandbox
	for _, script := range namedIn(j.scope.User, spec.Verify.Checks...) {
		folder := filepath.Dir(script)
		if !sandbox.IsScript(j.scope.Stacks, script) || !slices.Contains(plan.Read, script) ||
			sandbox.Within(j.scope.Checkout.Root, folder) {
			continue
		}
		holds := func(private string) bool { return sandbox.Within(folder, private) }
		if !slices.ContainsFunc(append([]string{j.scope.Env["HOME"], "/tmp"}, plan.Hide...), holds) {
			plan.Read = append(slices.Clip(plan.Read), folder)
		} else if text, _ := textfile.Read(script, 1); looksAround().MatchString(text) {
			return checkout, task.Invalid("the check "+
				script+" looks for other files, and the sandbox may not show it "+folder,
				"move it and those files into a folder of their own")
		}
	}
	return checkout, nil
}

// Judge gives a verdict that holds nothing of a hidden check but whether it passed.
func (j *judges) Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error) {
	v, err := j.open.Judge(ctx, work)
	if err != nil || j.hidden == nil || v.Outcome == task.Fail {
		return v, err
	}
	hidden, err := j.hidden.Judge(ctx, v.Tree)
	if err != nil {
		return task.Verdict{}, err
	}
	return withHidden(v, asItStands(hidden, v.Tree)), nil
}

func withHidden(v, hidden task.Verdict) task.Verdict {
	for i, result := range hidden.Checks {
		v.Checks = append(v.Checks, task.CheckResult{
			Command: fmt.Sprintf("hidden check %d", i+1), Hidden: true, Passed: result.Passed, Base: result.Base,
			Cached: result.Cached, DurationMS: result.DurationMS,
		})
	}
	switch {
	case hidden.Outcome == task.Fail || hidden.Outcome == task.OldFailures:
		v.Outcome, v.Proof, v.Doubtful, v.Reason = task.Fail, task.ProofNone, false, "a hidden check failed"
		v.Findings = "A check that is hidden from you failed. Read the goal again, " +
			"and look for what your change misses."
	case hidden.Outcome == task.Review && v.Outcome == task.Pass:
		v.Outcome, v.Reason = task.Review,
			"a hidden check passes only with the change's own edits to tests or their settings"
		v.Findings = "A check that is hidden from you passes only with your edits to tests or their settings."
	case hidden.Outcome == task.Review:
		v.Doubtful = true
	case v.Outcome == task.Pass && (hidden.Verified() || len(hidden.Unchecked) > 0):
		// The open checks may have had nothing to run. Then only the hidden ones have looked at any file.
		if v.Reason == "" || len(v.Unchecked) > 0 {
			hidden.Unchecked = slices.DeleteFunc(slices.Clone(hidden.Unchecked), func(file task.Unchecked) bool {
				return !slices.Contains(v.Unchecked, file)
			})
		}
		configs := slices.DeleteFunc(slices.Clone(v.Unchecked), func(file task.Unchecked) bool { return !file.Config })
		v.Reason, v.Unchecked = "", slices.Concat(hidden.Unchecked, configs)
		if v.Reservation() != "" {
			v.Reason, v.Proof = v.Reservation(), task.ProofNone
		} else if v.Proof != task.ProofFixed && hidden.Proof != task.ProofNone {
			v.Proof, v.Doubts = hidden.Proof, nil
		}
	case v.Outcome == task.Pass:
		v.Reason = "a hidden check ran no tests"
	}
	return v
}

// close gives the judges' folders back.
func (j *judges) close() {
	for _, one := range []*judge.Judge{j.open, j.hidden} {
		if one != nil {
			one.Site.Close()
		}
	}
}
