// Package check lints and scans a project. It calls no model.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/devops"
	"temper/internal/devops/module"
	"temper/internal/lint"
	"temper/internal/markdown"
	"temper/internal/scan"
	"temper/internal/task"
	"temper/internal/textfile"
)

// A model is shown at most so much of the files. The tools look at all of them.
const (
	maxShownFiles = 100
	MaxShownBytes = 200 << 10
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

// An Examination is what the linters and the built-in scanners find in some files, which it knows by
// their paths from the project's top.
type Examination struct {
	Paths   []string
	Texts   map[string]string
	Formats map[string]string
	// remarks have review's severities.
	Remarks []Remark
	Runs    []ToolRun
}

const lintTool = "temper-lint"

// Examine has the tools look at files and folders, or with none at the project's DevOps files.
func Examine(ctx context.Context, u *scope.User, named []ConfigFile) (*Examination, error) {
	root, err := os.OpenRoot(u.Checkout.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	e := &Examination{Texts: map[string]string{}, Formats: map[string]string{}}
	given, onDisk, err := gatherConfigs(ctx, u, root, named)
	if err != nil {
		return nil, err
	}
	for _, name := range task.Union(given.Paths(), onDisk) {
		text, err := textfile.ReadFS(given.Over(root.FS()), name)
		if err == nil && strings.Contains(text, "\x00") {
			err = errors.New(name + " is not text")
		}
		if err != nil {
			u.Notice("left out: " + err.Error())
			continue
		}
		e.Paths, e.Texts[name] = append(e.Paths, name), text
	}
	if len(e.Paths) == 0 {
		return e, nil
	}
	linted, err := lint.Run(ctx, u.Formats, given.Over(root.FS()), given.Paths())
	if err != nil {
		return nil, err
	}
	onDisk = slices.DeleteFunc(onDisk, func(name string) bool {
		_, read := e.Texts[name]
		return !read || given[name].Hash != ""
	})
	if len(onDisk) > 0 {
		more, err := lintFromTop(ctx, u, onDisk)
		linted.Add(more)
		if err != nil {
			return nil, err
		}
	}
	for _, file := range linted.Files {
		e.Formats[file.Path] = file.Format
	}
	for _, f := range linted.Findings {
		if !strings.HasSuffix(f.Rule, "not-checked") {
			severity := map[lint.Severity]string{lint.Error: "high", lint.Warning: "low"}[f.Severity]
			e.Remarks = append(e.Remarks, Remark{
				f.Path, f.Line, severity, map[string]string{"high": "syntax", "low": "best-practice"}[severity],
				u.Mask(f.Message), u.Mask(f.Hint), lintTool,
			})
		}
	}
	return e, scanExamined(ctx, u, root, e, given)
}

// gatherConfigs returns the files whose contents were given, and the paths of the others.
func gatherConfigs(
	ctx context.Context, u *scope.User, root *os.Root, named []ConfigFile,
) (given devops.Files, onDisk []string, err error) {
	given = devops.Files{}
	var folders []string
	for _, file := range named {
		name := path.Join(u.Checkout.From, file.Path)
		if file.Content == nil {
			within, err := u.FromTop(file.Path)
			name = within
			if err != nil {
				return nil, nil, err
			}
		}
		switch info, err := root.Stat(name); {
		case !filepath.IsLocal(name) || file.Content != nil && (name == u.Checkout.From || filepath.IsAbs(file.Path)):
			return nil, nil, task.Invalid(fmt.Sprintf("%q is no file's path within this project", file.Path), "")
		case devops.IsPrivate(name) || task.Holds(".git", name):
			return nil, nil, task.Invalid(name+" is state or a key, and is never sent to a model", "temper scan")
		case file.Content != nil:
			given[name] = devops.File{Hash: "given", Text: *file.Content}
		case err == nil && info.IsDir():
			folders = append(folders, filepath.Join(u.Checkout.Root, name))
		case err == nil && info.Mode().IsRegular():
			onDisk = append(onDisk, name)
		default:
			return nil, nil, task.Invalid(file.Path+" is neither a file nor a folder", "")
		}
	}
	if len(named) > 0 && len(folders) == 0 {
		return given, onDisk, nil
	}
	found, _, err := filesWithin(ctx, u, folders)
	if err != nil {
		return nil, nil, err
	}
	found = slices.DeleteFunc(found, func(name string) bool {
		return devops.IsPrivate(name) || len(named) == 0 &&
			module.MatchAny([]string{"**/{vendor,third_party,node_modules,testdata,fixtures}/**"}, ".", name)
	})
	formats, err := devops.Identify(ctx, u.Formats, root.FS(), found)
	found = slices.DeleteFunc(found, func(name string) bool { return formats[name] == "" && !devops.IsUnlinted(name) })
	// Those at the top say most about a project, and so are the first that a model is shown.
	slices.SortStableFunc(found, func(x, y string) int { return Depth(x) - Depth(y) })
	return given, append(onDisk, found...), err
}

// Depth returns the number of folders in a path.
func Depth(name string) int {
	return strings.Count(strings.TrimPrefix(name, ".github/workflows/"), "/")
}

// lintFromTop is Lint for paths from the project's top. It leaves out the files that no linter knows.
func lintFromTop(ctx context.Context, u *scope.User, paths []string) (lint.Report, error) {
	var request LintRequest
	for _, name := range paths {
		request.Paths = append(request.Paths, filepath.Join(u.Checkout.Root, name))
	}
	report, err := Lint(ctx, u.Caller, request)
	fromTop := func(name string) string {
		if filepath.IsAbs(name) {
			return strings.TrimPrefix(name, u.Checkout.Root+"/")
		}
		return strings.TrimPrefix(filepath.Join(u.Checkout.Root, u.Checkout.From, name), u.Checkout.Root+"/")
	}
	for i, file := range report.Files {
		report.Files[i].Path = fromTop(file.Path)
	}
	for i, f := range report.Findings {
		report.Findings[i].Path = fromTop(f.Path)
	}
	return report.Report, err
}

// scanExamined adds the built-in scanners' findings, less those that the project's policy accepts,
// and counts each tool's.
func scanExamined(ctx context.Context, u *scope.User, root *os.Root, e *Examination, given devops.Files) error {
	policy, err := scanPolicy(root.FS())
	if err != nil {
		return err
	}
	outcome := scanBuiltIn(ctx, u, given.Over(root.FS()), e.Paths, scan.Secrets, scan.IaC)
	standing, _ := policy.Filter(outcome.Findings)
	for _, f := range standing {
		e.Remarks = append(e.Remarks, Remark{
			f.File, f.Line, strings.ToLower(string(f.Severity)), "security", f.Message, f.Recommendation, f.Tool,
		})
	}
	for _, u := range outcome.Unfinished {
		message := "it was not scanned: " + u.Reason
		e.Remarks = append(e.Remarks, Remark{u.File, 1, "high", "security", message, "", u.Tool})
	}
	counts := map[[2]string]ToolRun{}
	for _, r := range e.Remarks {
		run := counts[[2]string{r.Tool, r.File}]
		counts[[2]string{r.Tool, r.File}] = ToolRun{
			Issues: run.Issues + 1, Passed: (run.Issues == 0 || run.Passed) && !IsSevere(r.Severity),
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Texts)) {
		for _, tool := range append([]string{lintTool}, outcome.Run...) {
			if run := counts[[2]string{tool, name}]; tool != lintTool ||
				cmp.Or(e.Formats[name], "unknown") != "unknown" {
				e.Runs = append(e.Runs, ToolRun{tool, name, run.Issues == 0 || run.Passed, run.Issues})
			}
		}
	}
	return context.Cause(ctx)
}

// scanBuiltIn runs the scanners that start no program.
func scanBuiltIn(
	ctx context.Context, u *scope.User, files fs.FS, paths []string, categories ...scan.Category,
) scan.Outcome {
	builtIn := slices.DeleteFunc(slices.Clone(u.Scanners), func(s scan.Scanner) bool { return s.Program != "" })
	outcome := scan.Run(ctx, builtIn, categories,
		&scan.Target{Files: files, Paths: paths, Formats: u.Formats, Offline: true})
	hideSecrets(u, &outcome)
	return outcome
}

// MaskedFiles returns the texts of some of the files, for a model.
func MaskedFiles(u *scope.User, e *Examination, names []string) (texts []string) {
	for _, name := range names {
		texts = append(texts, e.Texts[name])
	}
	hide := u.ConfigMasker(texts...)
	for i, text := range texts {
		texts[i] = hide(text)
	}
	return texts
}

// MaterialOf returns the tools' findings and as many of the files as fit, for a model, with the paths of those.
func MaterialOf(u *scope.User, e *Examination) (text string, shown []string) {
	const mostRemarks = 100
	var out strings.Builder
	out.WriteString("# What the tools have found\n\n")
	for _, r := range e.Remarks[:min(len(e.Remarks), mostRemarks)] {
		fmt.Fprintf(&out, "- %s:%d: %s: %s\n", r.File, r.Line, r.Severity, task.Headline(r.Message, 200))
	}
	size := 0
	for _, name := range e.Paths {
		if text := e.Texts[name]; len(shown) < maxShownFiles && size+len(text) <= MaxShownBytes {
			shown, size = append(shown, name), size+len(text)
		}
	}
	texts := MaskedFiles(u, e, shown)
	for i, name := range shown {
		var numbered strings.Builder
		for n, line := range strings.Split(strings.TrimRight(texts[i], "\n"), "\n") {
			fmt.Fprintf(&numbered, "%d: %s\n", n+1, line)
		}
		fmt.Fprintf(&out, "\n# %s\n\n%s", name, markdown.Fence("", numbered.String())+"\n")
	}
	return out.String(), shown
}
