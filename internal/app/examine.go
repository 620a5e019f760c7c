package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/config"
	"temper/internal/devops"
	"temper/internal/devops/module"
	"temper/internal/lint"
	"temper/internal/markdown"
	"temper/internal/scan"
	"temper/internal/task"
)

// A model is shown at most so much of the files. The tools look at all of them.
const (
	maxShownFiles = 100
	maxShownBytes = 200 << 10
)

// A ConfigFile is one to look at, by its path from the user's folder. With Content, it is not read from there.
type ConfigFile struct {
	Path    string  `json:"path"`
	Content *string `json:"content,omitempty"`
}

// A Remark is a finding of a tool's or a model's. Its names in JSON are DojOps'.
type Remark struct {
	File           string `json:"file"`
	Line           int    `json:"line,omitempty"`
	Severity       string `json:"severity"`
	Category       string `json:"category"`
	Message        string `json:"message"`
	Recommendation string `json:"recommendation"`
	// Tool is empty where only a model says so.
	Tool string `json:"toolSource,omitempty"`
}

// A ToolRun is one tool's look at one file.
type ToolRun struct {
	Tool   string `json:"tool"`
	File   string `json:"file"`
	Passed bool   `json:"passed"`
	Issues int    `json:"issueCount"`
}

// An examination is what the linters and the built-in scanners find in some files, which it knows by their paths from the project's top.
type examination struct {
	paths   []string
	texts   map[string]string
	formats map[string]string
	// remarks have review's severities.
	remarks []Remark
	runs    []ToolRun
}

const lintTool = "temper-lint"

// examine has the tools look at files and folders, or with none at the project's DevOps files.
func (a *App) examine(ctx context.Context, named []ConfigFile) (*examination, error) {
	root, err := os.OpenRoot(a.project.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	e := &examination{texts: map[string]string{}, formats: map[string]string{}}
	given, onDisk, err := a.gatherConfigs(ctx, root, named)
	if err != nil {
		return nil, err
	}
	for _, name := range union(given.Paths(), onDisk) {
		text, err := config.ReadText(given.Over(root.FS()), name)
		if err == nil && strings.Contains(text, "\x00") {
			err = errors.New(name + " is not text")
		}
		if err != nil {
			a.notify("left out: " + err.Error())
			continue
		}
		e.paths, e.texts[name] = append(e.paths, name), text
	}
	if len(e.paths) == 0 {
		return e, nil
	}
	linted, err := lint.Run(ctx, a.Formats, given.Over(root.FS()), given.Paths())
	if err != nil {
		return nil, err
	}
	if onDisk = slices.DeleteFunc(onDisk, func(name string) bool { _, read := e.texts[name]; return !read || given[name].Hash != "" }); len(onDisk) > 0 {
		more, err := a.lintFromTop(ctx, onDisk)
		if linted.Add(more); err != nil {
			return nil, err
		}
	}
	for _, file := range linted.Files {
		e.formats[file.Path] = file.Format
	}
	for _, f := range linted.Findings {
		if !strings.HasSuffix(f.Rule, "not-checked") {
			severity := map[lint.Severity]string{lint.Error: "high", lint.Warning: "low"}[f.Severity]
			e.remarks = append(e.remarks, Remark{f.Path, f.Line, severity, map[string]string{"high": "syntax", "low": "best-practice"}[severity], a.Mask(f.Message), a.Mask(f.Hint), lintTool})
		}
	}
	return e, a.scanExamined(ctx, root, e, given)
}

// gatherConfigs returns the files whose contents were given, and the paths of the others.
func (a *App) gatherConfigs(ctx context.Context, root *os.Root, named []ConfigFile) (given devops.Files, onDisk []string, err error) {
	given = devops.Files{}
	var folders []string
	for _, file := range named {
		name := path.Join(a.project.From, file.Path)
		if file.Content == nil {
			within, err := a.fromTop(file.Path)
			if name = within; err != nil {
				return nil, nil, err
			}
		}
		switch info, err := root.Stat(name); {
		case !filepath.IsLocal(name) || file.Content != nil && (name == a.project.From || filepath.IsAbs(file.Path)):
			return nil, nil, task.Invalid(fmt.Sprintf("%q is no file's path within this project", file.Path), "")
		case devops.IsPrivate(name) || strings.HasPrefix(name+"/", ".git/"):
			return nil, nil, task.Invalid(name+" is state or a key, and is never sent to a model", "temper scan")
		case file.Content != nil:
			given[name] = devops.File{Hash: "given", Text: *file.Content}
		case err == nil && info.IsDir():
			folders = append(folders, filepath.Join(a.project.Root, name))
		case err == nil && info.Mode().IsRegular():
			onDisk = append(onDisk, name)
		default:
			return nil, nil, task.Invalid(file.Path+" is neither a file nor a folder", "")
		}
	}
	if len(named) > 0 && len(folders) == 0 {
		return given, onDisk, nil
	}
	found, _, err := a.filesWithin(ctx, folders)
	if err != nil {
		return nil, nil, err
	}
	found = slices.DeleteFunc(found, func(name string) bool {
		return devops.IsPrivate(name) || len(named) == 0 && module.Fits([]string{"**/{vendor,third_party,node_modules,testdata,fixtures}/**"}, ".", name)
	})
	formats, err := devops.Identify(ctx, a.Formats, root.FS(), found)
	found = slices.DeleteFunc(found, func(name string) bool { return formats[name] == "" && !devops.IsUnlinted(name) })
	// Those at the top say most about a project, and so are the first that a model is shown.
	slices.SortStableFunc(found, func(x, y string) int { return depth(x) - depth(y) })
	return given, append(onDisk, found...), err
}

func depth(name string) int {
	return strings.Count(strings.TrimPrefix(name, ".github/workflows/"), "/")
}

// lintFromTop is Lint for paths from the project's top. It leaves out the files that no linter knows.
func (a *App) lintFromTop(ctx context.Context, paths []string) (lint.Report, error) {
	var request LintRequest
	for _, name := range paths {
		request.Paths = append(request.Paths, filepath.Join(a.project.Root, name))
	}
	report, err := a.Lint(ctx, request)
	fromTop := func(name string) string {
		if filepath.IsAbs(name) {
			return strings.TrimPrefix(name, a.project.Root+"/")
		}
		return strings.TrimPrefix(filepath.Join(a.project.Root, a.project.From, name), a.project.Root+"/")
	}
	for i, file := range report.Files {
		report.Files[i].Path = fromTop(file.Path)
	}
	for i, f := range report.Findings {
		report.Findings[i].Path = fromTop(f.Path)
	}
	return report.Report, err
}

// scanExamined adds the built-in scanners' findings, less those that the project's policy accepts, and counts each tool's.
func (a *App) scanExamined(ctx context.Context, root *os.Root, e *examination, given devops.Files) error {
	policy, err := scanPolicy(root.FS())
	if err != nil {
		return err
	}
	if len(given) > 0 {
		dir, err := os.MkdirTemp("", "temper-review-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		for name, text := range e.texts {
			if err := config.WritePrivate(filepath.Join(dir, name), []byte(text)); err != nil {
				return err
			}
		}
		root, err = os.OpenRoot(dir)
		if err != nil {
			return err
		}
		defer root.Close()
	}
	outcome := a.scanBuiltIn(ctx, root, e.paths, scan.Secrets, scan.IaC)
	standing, _ := policy.Sift(outcome.Findings)
	for _, f := range standing {
		e.remarks = append(e.remarks, Remark{f.File, f.Line, strings.ToLower(string(f.Severity)), "security", f.Message, f.Recommendation, f.Tool})
	}
	for _, u := range outcome.Unfinished {
		message := "it was not scanned: " + u.Reason
		e.remarks = append(e.remarks, Remark{u.File, 1, "high", "security", message, "", u.Tool})
	}
	counts := map[[2]string]ToolRun{}
	for _, r := range e.remarks {
		run := counts[[2]string{r.Tool, r.File}]
		counts[[2]string{r.Tool, r.File}] = ToolRun{Issues: run.Issues + 1, Passed: (run.Issues == 0 || run.Passed) && !isGrave(r.Severity)}
	}
	for _, name := range slices.Sorted(maps.Keys(e.texts)) {
		for _, tool := range append([]string{lintTool}, outcome.Run...) {
			if run := counts[[2]string{tool, name}]; tool != lintTool || cmp.Or(e.formats[name], "unknown") != "unknown" {
				e.runs = append(e.runs, ToolRun{tool, name, run.Issues == 0 || run.Passed, run.Issues})
			}
		}
	}
	return context.Cause(ctx)
}

// scanBuiltIn runs the scanners that start no program.
func (a *App) scanBuiltIn(ctx context.Context, root *os.Root, paths []string, categories ...scan.Category) scan.Outcome {
	builtIn := slices.DeleteFunc(slices.Clone(a.Scanners), func(s scan.Scanner) bool { return s.Program != "" })
	outcome := scan.Run(ctx, builtIn, categories, &scan.Target{Root: root, Paths: paths, Formats: a.Formats, Offline: true})
	a.hideSecrets(&outcome)
	return outcome
}

// concealed returns the texts of some of the files, for a model.
func (a *App) concealed(e *examination, names []string) (texts []string) {
	for _, name := range names {
		texts = append(texts, e.texts[name])
	}
	hide := a.concealer(texts...)
	for i, text := range texts {
		texts[i] = hide(text)
	}
	return texts
}

// material returns the tools' findings and as many of the files as fit, for a model, with the paths of those.
func (a *App) material(e *examination) (text string, shown []string) {
	const mostRemarks = 100
	var out strings.Builder
	out.WriteString("# What the tools have found\n\n")
	for _, r := range e.remarks[:min(len(e.remarks), mostRemarks)] {
		fmt.Fprintf(&out, "- %s:%d: %s: %s\n", r.File, r.Line, r.Severity, task.Headline(r.Message, 200))
	}
	size := 0
	for _, name := range e.paths {
		if text := e.texts[name]; len(shown) < maxShownFiles && size+len(text) <= maxShownBytes {
			shown, size = append(shown, name), size+len(text)
		}
	}
	texts := a.concealed(e, shown)
	for i, name := range shown {
		var numbered strings.Builder
		for n, line := range strings.Split(strings.TrimRight(texts[i], "\n"), "\n") {
			fmt.Fprintf(&numbered, "%d: %s\n", n+1, line)
		}
		fmt.Fprintf(&out, "\n# %s\n\n%s", name, markdown.Fence("", numbered.String())+"\n")
	}
	return out.String(), shown
}
