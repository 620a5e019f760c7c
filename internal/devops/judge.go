package devops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"temper/internal/devops/module"
	"temper/internal/lint"
	"temper/internal/secret"
	"temper/internal/task"
)

// A Judge holds proposed files to the linters and to their modules' rules. Errors that were there before do not count.
type Judge struct {
	Root    *os.Root
	Blobs   Blobs
	Formats []lint.Format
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
		wrong, err = j.check(ctx, &v, changed, before.Over(j.Root.FS()), after.Over(j.Root.FS()))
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
	for i, note := range v.Notes {
		v.Notes[i] = hide(note)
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
func (j Judge) check(
	ctx context.Context, v *task.Verdict, changed Files, before, after fs.FS,
) (wrong []string, err error) {
	began := time.Now()
	old, err := j.lint(ctx, changed, before)
	if err != nil {
		return nil, err
	}
	now, err := j.lint(ctx, changed, after)
	if err != nil {
		return nil, err
	}
	known := map[lint.Finding]int{}
	for _, f := range old.Findings {
		f.Line = 0
		known[f]++
	}
	for _, f := range now.Findings {
		line := strings.TrimSuffix(fmt.Sprintf("%s:%d: %s; %s", f.Path, f.Line, f.Message, f.Hint), "; ")
		f.Line = 0
		known[f]--
		switch {
		case known[f] < 0 && f.Severity == lint.Error:
			wrong = append(wrong, line)
		case f.Unchecked():
			v.Reason = cmp.Or(v.Reason, "it could not be linted: "+line)
		case f.Severity == lint.Error:
			v.Notes = append(v.Notes, "was wrong before, too: "+line)
		case known[f] < 0:
			v.Notes = append(v.Notes, line)
		}
	}
	checked := slices.ContainsFunc(now.Files, func(f lint.Linted) bool { return changed[f.Path].Hash != "" })
	if checked {
		base := "passed"
		if len(old.Errors()) > 0 {
			base = "failed"
		}
		v.Checks = append(v.Checks, task.CheckResult{
			Command: "temper lint", Report: "lint", Passed: len(wrong) == 0, Base: base,
			DurationMS: time.Since(began).Milliseconds(),
		})
	}
	byModule := map[string][]string{}
	for _, name := range changed.Paths() {
		byModule[changed[name].Module] = append(byModule[changed[name].Module], name)
		if !slices.ContainsFunc(now.Files, func(f lint.Linted) bool { return f.Path == name }) {
			if fault := syntaxFault(name, changed[name].Text); fault != nil &&
				!strings.Contains(changed[name].Text, "{{") {
				wrong = append(wrong, name+": "+fault.Error())
			}
		}
	}
	for name, paths := range byModule {
		m := j.Modules[name]
		for _, breach := range m.Violations(changed[paths[0]].Text) {
			wrong = append(wrong, paths[0]+": "+breach)
		}
		if m.Verifier.Command == "" || len(wrong) > 0 {
			continue
		}
		fault, unable, err := j.Verify(ctx, m, after, paths)
		if err != nil {
			return nil, err
		}
		v.Reason = cmp.Or(v.Reason, unable)
		if unable == "" {
			checked, v.Checks = true, append(v.Checks, task.CheckResult{
				Command: m.Verifier.Command, Report: "lint", Passed: fault == "", Base: "not run",
			})
		}
		if fault != "" {
			wrong = append(wrong, fault)
		}
	}
	if len(changed) == 0 {
		v.Reason = "no file is changed"
	} else if !checked {
		v.Reason = cmp.Or(v.Reason, "no linter knows "+task.Some(changed.Paths(), 3))
	}
	v.Notes = v.Notes[:min(len(v.Notes), 10)]
	return wrong, nil
}

// lint lints the changed files, with those that one of them could break. A module's main file
// is held to the module's format also where it is too wrong to be known for that.
func (j Judge) lint(ctx context.Context, changed Files, project fs.FS) (lint.Report, error) {
	paths := changed.Paths()
	for _, name := range changed.Paths() {
		if path.Ext(name) == ".tf" {
			siblings, _ := fs.ReadDir(project, path.Dir(name))
			for _, sibling := range siblings {
				if path.Ext(sibling.Name()) == ".tf" {
					paths = append(paths, path.Join(path.Dir(name), sibling.Name()))
				}
			}
		} else if changed[name].Module == "helm" {
			paths = append(paths, path.Join(path.Dir(name), "Chart.yaml"),
				path.Join(path.Dir(name), "..", "Chart.yaml"))
		}
	}
	report, err := lint.Run(ctx, j.Formats, project, paths)
	for name, file := range changed {
		m := j.Modules[file.Module]
		at := slices.IndexFunc(j.Formats, func(f lint.Format) bool { return f.Name == m.Name })
		if at < 0 || err != nil ||
			slices.ContainsFunc(report.Files, func(f lint.Linted) bool { return f.Path == name }) {
			continue
		}
		if path.Base(name) == path.Base(m.Outputs[0].Path) || strings.HasSuffix(name, "rules.yml") ||
			m.Name == "kubernetes" && !strings.HasPrefix(path.Base(name), "kustomization.") {
			var assumed lint.Report
			assumed, err = lint.Run(ctx, []lint.Format{j.Formats[at].Assumed()}, project, []string{name})
			report.Add(assumed)
		}
	}
	return report, err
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
