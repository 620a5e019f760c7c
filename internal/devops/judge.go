package devops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"temper/internal/configcheck"
	"temper/internal/devops/module"
	"temper/internal/lint"
	"temper/internal/secret"
	"temper/internal/task"
)

// A Judge holds proposed files to the judge of config files, to their modules' rules and to the project's own checks.
type Judge struct {
	Root    *os.Root
	Blobs   Blobs
	Configs configcheck.Checker
	// Paths returns those of the project's files.
	Paths   func() ([]string, error)
	Modules map[string]module.Module
	Masker  *secret.Masker
	// Base is what was proposed before this task began.
	Base task.Snapshot
	Goal string
	Skip bool
	// Fixing is true where the goal is findings, which neither silencing nor removing things mends.
	Fixing bool
	// Verify runs a module's own programs on its files. It returns what they found wrong, or why they could not be run.
	Verify func(ctx context.Context, m module.Module, project fs.FS, paths []string) (wrong, unable string, err error)
	// Checks, if set, runs the checks that the project names.
	Checks func(ctx context.Context, before, after Files, found configcheck.Result) (task.Verdict, error)
}

// Prepare has nothing to do: linting the base takes no time to speak of.
func (j Judge) Prepare(context.Context) error { return nil }

// Judge gives the verdict on a draft.
func (j Judge) Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error) {
	v := task.Verdict{Tree: work, Outcome: task.Pass, Proof: task.ProofNone, Checks: []task.CheckResult{}}
	before, err := Load(ctx, j.Blobs, j.Base)
	if err != nil {
		return v, err
	}
	after, err := Load(ctx, j.Blobs, work)
	if err != nil {
		return v, err
	}
	changed := after.Since(before)
	updates, err := changed.Updates(ctx, j.Blobs, before)
	if err != nil {
		return v, err
	}
	var wrong []string
	if j.Skip {
		v.Reason = "the checks were skipped"
	} else {
		wrong, err = j.check(ctx, &v, changed, before, after)
		if err != nil {
			return v, err
		}
	}
	if j.Fixing {
		wrong = append(wrong, silenced(updates)...)
	}
	switch removed := Removed(updates); {
	case len(wrong) > 0:
		v.Outcome, v.Reason, v.Findings = task.Fail, wrong[0], strings.Join(wrong, "\n")
	case len(removed) > 0 && (j.Fixing || !wantsRemoval().MatchString(j.Goal)):
		v.Outcome, v.Reason = task.Review, "it removes "+task.Some(removed, 3)+", which the request does not ask for"
		v.Findings = "This removes " +
			task.Some(removed, 20) + ". Put that back, unless the request cannot be met otherwise."
	}
	// A linter may quote a file.
	configMasker := j.Masker.ConfigMasker()
	for _, u := range updates {
		configMasker.Learn(plain(u.Before))
	}
	hide := func(text string) string { return secret.Masked(configMasker.Cover(text)) }
	v.Reason, v.Findings = task.Headline(hide(v.Reason), 300), task.Clip(hide(v.Findings), task.MaxFindings)
	for _, lines := range [][]string{v.Notes, v.Warnings} {
		for i, line := range lines {
			lines[i] = hide(line)
		}
	}
	for i, file := range v.Unchecked {
		v.Unchecked[i].Needs = hide(file.Needs)
	}
	return v, nil
}

// Updates returns the files with what each replaces: an earlier proposal, or else what the user had.
func (f Files) Updates(ctx context.Context, blobs Blobs, earlier Files) (updates []Update, err error) {
	for _, name := range f.Paths() {
		u := Update{Path: name, Before: earlier[name].Text, After: f[name].Text}
		if _, proposed := earlier[name]; !proposed && f[name].Base != "" {
			u.Before, err = blobs.Blob(ctx, f[name].Base)
			if err != nil {
				return nil, err
			}
		}
		updates = append(updates, u)
	}
	return updates, nil
}

// check returns what is wrong, and notes in the verdict what was checked and what could not be.
func (j Judge) check(ctx context.Context, v *task.Verdict, changed, before, after Files) (wrong []string, err error) {
	const mostShown = 10
	if len(changed) == 0 {
		v.Reason = "no file is changed"
		return nil, nil
	}
	paths, err := j.Paths()
	if err != nil {
		return nil, err
	}
	tree := func(files Files) configcheck.Tree {
		return configcheck.Tree{Files: files.Over(j.Root.FS()), Paths: task.Union(paths, files.Paths())}
	}
	found, err := j.Configs.Check(ctx, configcheck.Change{
		Before: tree(before), After: tree(after), Paths: changed.Paths(), Meant: j.meant(changed),
	})
	if err != nil {
		return nil, err
	}
	wrong = configcheck.Words(found.Errors)
	for _, name := range changed.Paths() {
		if found.Known[name] {
			continue
		}
		if fault := syntaxFault(name, changed[name].Text); fault != nil && !strings.Contains(changed[name].Text, "{{") {
			wrong = append(wrong, name+": "+fault.Error())
		} else if !configcheck.NeedsNoCheck(name) {
			found.Unchecked = append(found.Unchecked,
				task.Unchecked{File: name, Needs: "a linter for its format, or a check of yours", Config: true})
		}
	}
	breaches, err := j.checkModules(ctx, v, changed, after, &found, len(wrong) == 0)
	wrong = append(wrong, breaches...)
	v.Checks, v.Unchecked = append(v.Checks, found.Checks...), found.Unchecked
	v.Notes = found.Notes[:min(len(found.Notes), mostShown)]
	v.Warnings = configcheck.Words(found.Warnings[:min(len(found.Warnings), mostShown)])
	if err == nil && len(wrong) == 0 && j.Checks != nil {
		wrong, err = j.runChecks(ctx, v, before, after, found)
	}
	v.Reason = cmp.Or(v.Reason, v.Reservation())
	if len(v.Checks) == 0 {
		v.Reason = cmp.Or(v.Reason, "nothing could check "+task.Some(changed.Paths(), 3))
	}
	return wrong, err
}

// meant holds a module's main file to the module's format also where it is too wrong to be known for that.
func (j Judge) meant(changed Files) map[string]lint.Format {
	formats := map[string]lint.Format{}
	for name, file := range changed {
		m := j.Modules[file.Module]
		at := slices.IndexFunc(j.Configs.Formats, func(f lint.Format) bool { return f.Name == m.Name })
		if at >= 0 && (path.Base(name) == path.Base(m.Outputs[0].Path) || strings.HasSuffix(name, "rules.yml") ||
			m.Name == "kubernetes") {
			formats[name] = j.Configs.Formats[at]
		}
	}
	return formats
}

// checkModules returns the breaches of the modules' rules, and what their verifiers find if those are to run.
// A verifier that passes has checked all its module's files.
func (j Judge) checkModules(
	ctx context.Context, v *task.Verdict, changed, after Files, found *configcheck.Result, verify bool,
) (wrong []string, _ error) {
	byModule := map[string][]string{}
	for _, name := range changed.Paths() {
		byModule[changed[name].Module] = append(byModule[changed[name].Module], name)
	}
	for name, paths := range byModule {
		m := j.Modules[name]
		for _, breach := range m.Violations(changed[paths[0]].Text) {
			wrong = append(wrong, paths[0]+": "+breach)
		}
		if m.Verifier.Command == "" || len(wrong) > 0 || !verify {
			continue
		}
		fault, unable, err := j.Verify(ctx, m, after.Over(j.Root.FS()), paths)
		if err != nil {
			return nil, err
		}
		v.Reason = cmp.Or(v.Reason, unable)
		if unable == "" {
			found.Checks = append(found.Checks, task.CheckResult{
				Command: m.Verifier.Command, Report: "lint", Passed: fault == "", Base: "not run",
			})
			found.Unchecked = slices.DeleteFunc(found.Unchecked, func(u task.Unchecked) bool {
				return slices.Contains(paths, u.File)
			})
		}
		if fault != "" {
			wrong = append(wrong, fault)
		}
	}
	return wrong, nil
}

// runChecks returns what the project's own checks find wrong. One that cannot run, or that failed before, does not
// hold the files back, but leaves them unverified.
func (j Judge) runChecks(
	ctx context.Context, v *task.Verdict, before, after Files, found configcheck.Result,
) (wrong []string, _ error) {
	own, err := j.Checks(ctx, before, after, found)
	if err != nil {
		v.Reason = cmp.Or(v.Reason, "the project's checks could not run: "+task.Explain(err).Cause)
		return nil, context.Cause(ctx)
	}
	v.Checks = append(v.Checks, slices.DeleteFunc(own.Checks, func(c task.CheckResult) bool {
		return slices.ContainsFunc(found.Checks, func(same task.CheckResult) bool { return same.Command == c.Command })
	})...)
	failsAnew := func(c task.CheckResult) bool {
		return !c.Passed && (c.Base == "passed" || len(c.Failing) > len(c.FailedOnBase))
	}
	switch {
	case own.Outcome == task.Fail && slices.ContainsFunc(v.Checks, failsAnew):
		return []string{own.Reason, own.Findings}, nil
	case own.Outcome == task.Pass:
		v.Unchecked = slices.DeleteFunc(v.Unchecked, func(u task.Unchecked) bool {
			return slices.Contains(own.Vouched, u.File)
		})
	case own.Outcome == task.Review:
		v.Warnings = append(v.Warnings, own.Reason)
	default:
		v.Reason = cmp.Or(v.Reason, own.Reason+"; it fails without the change too")
	}
	return nil, nil
}

// syntaxFault parses a file that no linter knows, if its ending says how.
func syntaxFault(name, text string) error {
	var nothing struct{}
	text = plain(text)
	switch path.Ext(name) {
	case ".json":
		return json.Unmarshal([]byte(text), new(json.RawMessage))
	case ".toml":
		return toml.Unmarshal([]byte(text), &nothing)
	case ".yml", ".yaml":
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			if err := decoder.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}
