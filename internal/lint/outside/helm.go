package outside

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/textfile"
)

var (
	// helmWants matches a chart's refusal to render with the values or the cluster that it is given.
	helmWants = lazy.Regexp(`execution error at|chart requires kubeVersion|values don't meet the specifications|` +
		`expected string; got interface \{\}|invalid value; expected string`)
	// helmWantsDependency matches the failures that a missing dependency may cause.
	helmWantsDependency = lazy.Regexp(`no template "|nil pointer|\.Subcharts|dependencies`)
	helmPlace           = lazy.Regexp(`[^\s/("]+/((?:charts/[^\s/]+/)*templates/[^\s:")]+)(?::(\d+))?`)
	helmSwitch          = lazy.Regexp(`\.Values\.((?:\w+\.)*(?:\w*[eE]nabled?|create))\b`)
	errDependencies     = errors.New("the chart's dependencies are not there; run helm dependency build")
)

// checkChart lints a chart, and has the built-in checks judge what it renders.
func checkChart(ctx context.Context, j *job) ([]diagnostic, error) {
	chart := filepath.Join(j.inv.copy, j.unit)
	metadata, lacksSome, err := j.supplyDependencies(j.unit, chart, 0)
	if err != nil {
		return nil, err
	}
	remarks, err := j.check(ctx)
	switch {
	case err != nil || metadata.Type == "library":
	case len(remarks) == 0:
		remarks, err = j.renderAll(ctx)
	case len(j.valueFiles()) > 0:
		// A chart may need values besides its own. Then it fails to render with those alone, and renders with others.
		if instead, err := j.renderAll(ctx); err == nil && len(instead) > 0 {
			remarks = instead
		}
	}
	if lacksSome && slices.ContainsFunc(remarks, func(r diagnostic) bool {
		return helmWantsDependency().MatchString(r.message)
	}) {
		return nil, errDependencies
	}
	return remarks, err
}

// chartMetadata is a Chart.yaml.
type chartMetadata struct {
	Type         string               `yaml:"type,omitempty"`
	Dependencies []yaml.Node          `yaml:"dependencies,omitempty"`
	Rest         map[string]yaml.Node `yaml:",inline"`
}

// supplyDependencies gives the copy of a chart the dependencies that are on this machine, and drops the others from it,
// so that its own templates can still be rendered.
func (j *job) supplyDependencies(dir, copied string, depth int) (chart chartMetadata, lacksSome bool, err error) {
	const deepest = 5
	text, _ := textfile.ReadFS(j.inv.Files, path.Join(dir, "Chart.yaml"))
	if yaml.Unmarshal([]byte(text), &chart) != nil || len(chart.Dependencies) == 0 {
		return chart, false, nil
	}
	var kept []yaml.Node
	for _, node := range chart.Dependencies {
		var dependency struct{ Name, Repository string }
		if node.Decode(&dependency) != nil || !filepath.IsLocal(dependency.Name) {
			return chart, false, nil
		}
		from, to := path.Join(dir, "charts", dependency.Name), filepath.Join(copied, "charts", dependency.Name)
		if local, isLocal := strings.CutPrefix(dependency.Repository, "file://"); isLocal && !exists(to) {
			from = path.Join(dir, local)
			err = errors.Join(err, j.copyFolder(from, to))
		}
		// Archives are mostly kept out of git.
		archives, _ := fs.Glob(os.DirFS(filepath.Join(j.inv.Root, dir)), "charts/"+dependency.Name+"-*.tgz")
		if exists(to) && depth < deepest {
			_, lacks, failure := j.supplyDependencies(from, to, depth+1)
			lacksSome, err = lacksSome || lacks, errors.Join(err, failure)
		} else if len(archives) > 0 {
			err = errors.Join(err,
				copyFile(os.DirFS(filepath.Join(j.inv.Root, dir)), archives[0], filepath.Join(copied, archives[0])))
		} else if own, _ := filepath.Glob(to + "-*.tgz"); len(own) == 0 {
			lacksSome = true
			continue
		}
		kept = append(kept, node)
	}
	if len(kept) < len(chart.Dependencies) {
		chart.Dependencies = kept
		edited, failure := yaml.Marshal(chart)
		err = errors.Join(err, failure, os.WriteFile(filepath.Join(copied, "Chart.yaml"), edited, 0o644))
	}
	return chart, lacksSome, err
}

func (j *job) copyFolder(from, to string) error {
	return fs.WalkDir(j.inv.Files, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil // What cannot be read is a dependency that is not there.
		}
		return copyFile(j.inv.Files, name, filepath.Join(to, strings.TrimPrefix(name, from)))
	})
}

// renderAll renders a chart with its own values, with each of its other files of values, and with the changed
// templates switched on.
func (j *job) renderAll(ctx context.Context) (remarks []diagnostic, _ error) {
	var rendered []string
	// working are the first values with which it renders.
	var refusal, working string
	for _, values := range append([]string{""}, j.valueFiles()...) {
		text, complaint, err := j.render(ctx, values, nil)
		switch {
		case err != nil:
			return nil, err
		case complaint == "":
			if rendered == nil {
				working = values
			}
			rendered = append(rendered, text)
			continue
		case refusal == "":
			refusal = complaint
		}
		// Values beside the chart's own may be meant to go with further ones.
		severity := brokenHere
		if values == "" && !helmWants().MatchString(complaint) {
			severity = lint.Error
		}
		remarks = append(remarks, helmRemark(complaint, strings.TrimPrefix(values, j.unit+"/"), severity))
	}
	if len(rendered) == 0 {
		return remarks, errors.New("it renders nothing with the values here: " + refusal)
	}
	for i := range remarks {
		remarks[i].severity = brokenHere
	}
	if switches := j.switches(); len(switches) > 0 {
		text, complaint, err := j.render(ctx, working, switches)
		if complaint != "" && (len(remarks) == 0 || working != "") && !helmWants().MatchString(complaint) {
			remarks = append(remarks, helmRemark("with "+task.Some(switches, 3)+": "+complaint, "", brokenHere))
		}
		if err != nil {
			return nil, err
		}
		rendered = append(rendered, text)
	}
	text, more, err := j.renderFilled(ctx, working)
	if err != nil {
		return nil, err
	}
	rendered, remarks = append(rendered, text), append(remarks, more...)
	j.inv.skip(slices.DeleteFunc(j.changedTemplates(), func(file string) bool {
		source := "/" + path.Base(file) + "\n"
		return !lint.HasSuffix(file, ".yaml", ".yml") || strings.HasPrefix(source, "/_") ||
			slices.ContainsFunc(rendered, func(text string) bool { return strings.Contains(text, source) })
	}), "no values of the chart's make it render this template")
	return remarks, nil
}

// render has one rendering checked. It returns that, or else Helm's complaint.
func (j *job) render(ctx context.Context, values string, switches []string) (text, complaint string, err error) {
	args := []string{"template", "release", "."}
	if values != "" {
		args = append(args, "--values", filepath.Join(j.inv.copy, values))
	}
	for _, name := range switches {
		args = append(args, "--set-json", name)
	}
	output := &proc.Tail{Max: 2 * mostOutput}
	said, exit, err := j.call(ctx, output, args...)
	text = output.String()
	if err == nil && len(text) > mostOutput {
		err = errTooMuchOutput()
	}
	if err != nil {
		return "", "", err
	}
	if exit != 0 {
		said, _, _ = strings.Cut(said[max(strings.Index(said, "Error: "), 0):], "\nUse --debug")
		return "", "it failed" + strings.TrimPrefix(strings.TrimSpace(said), "Error"), nil
	}
	format := j.inv.Formats[slices.IndexFunc(j.inv.Formats, func(f lint.Format) bool { return f.Name == j.inv.format })]
	report := j.inv.renderings.Check(format, lint.Rendering{Dir: j.unit, Values: values, Text: text})
	if isFilled(switches) {
		report.Gaps, report.Findings = nil, slices.DeleteFunc(report.Findings, isOfSample)
	}
	if len(report.Findings) > 0 {
		mask := j.masker()
		for i, finding := range report.Findings {
			report.Findings[i].Message, report.Findings[i].Hint = mask(finding.Message), mask(finding.Hint)
			if finding.Severity == lint.Error && (len(switches) > 0 || values != "") && !finding.Unchecked() {
				report.Findings[i].Severity, report.Findings[i].Broken = lint.Warning, true
			}
		}
	}
	j.inv.found.Add(report)
	return text, "", nil
}

func helmRemark(complaint, values string, severity lint.Severity) diagnostic {
	r := diagnostic{file: values, severity: severity, message: complaint}
	if found := helmPlace().FindStringSubmatch(complaint); found != nil && values == "" {
		r.file, r.line = found[1], number(found[2])
	}
	return r
}

// valueFiles returns the chart's other files of values: all that were linted, or those that a change may bear on.
func (j *job) valueFiles() []string {
	const most = 10
	files := slices.Clone(j.files)
	if j.inv.Changed != nil {
		beside, _ := fs.Glob(j.inv.Files, path.Join(j.unit, "*values*.y*ml"))
		forTests, _ := fs.Glob(j.inv.Files, path.Join(j.unit, "ci", "*values*.y*ml"))
		files = task.Union(j.inv.Changed, beside, forTests[:min(len(forTests), 3)])
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return !j.inv.copied[file] || !task.Holds(j.unit, file) || !strings.Contains(file[len(j.unit):], "values") ||
			!lint.HasSuffix(file, ".yaml", ".yml") || strings.Contains(file[len(j.unit):], "templates/") ||
			strings.Contains(file[len(j.unit):], "charts/") || file == path.Join(j.unit, "values.yaml")
	})
	j.inv.skip(slices.DeleteFunc(slices.Clone(files[min(len(files), most):]), func(file string) bool {
		return !slices.Contains(j.files, file)
	}), "the chart has more files of values than are rendered")
	return files[:min(len(files), most)]
}

func (j *job) changedTemplates() []string {
	return slices.DeleteFunc(slices.Clone(j.files), func(file string) bool {
		return !slices.Contains(j.inv.Changed, file) || !strings.Contains("/"+file, "/templates/")
	})
}

// switches returns settings that turn on all that the changed templates have a switch for.
func (j *job) switches() (settings []string) {
	for _, file := range j.changedTemplates() {
		within, _, _ := strings.Cut(strings.TrimPrefix(file, j.unit+"/"), "templates/")
		prefix := strings.ReplaceAll(strings.ReplaceAll(within, "charts/", ""), "/", ".")
		text, _ := textfile.ReadFS(j.inv.Files, file)
		for line := range strings.Lines(text) {
			for _, found := range helmSwitch().FindAllStringSubmatch(line, -1) {
				if !strings.Contains(line, "not "+found[0]) {
					settings = task.Union(settings, []string{prefix + found[1] + "=true"})
				}
			}
		}
	}
	return settings
}
