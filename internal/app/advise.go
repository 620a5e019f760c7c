package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/devops/specialist"
	"temper/internal/llm"
	"temper/internal/markdown"
	"temper/internal/task"
)

// Gravity ranks the severities of review and of check, from 0 up to 4 for critical.
func Gravity(severity string) int {
	return map[string]int{"low": 1, "medium": 2, "warning": 2, "high": 3, "error": 3, "critical": 4}[severity]
}

func isGrave(severity string) bool { return Gravity(severity) >= Gravity("high") }

// An Appraisal is what review and check have in common. Its names in JSON are DojOps'.
type Appraisal struct {
	Summary string `json:"summary"`
	// Score is the model's, from 0 to 100, within what the tools' findings allow.
	Score    int      `json:"score"`
	Findings []Remark `json:"findings"`
}

// ground drops the model's findings in files that it was not shown, adds the tools', and bounds the score by those.
func (p *Appraisal) ground(a *App, e *examination, shown []string, tools []Remark) {
	findings := append([]Remark{}, tools...)
	for _, r := range p.Findings {
		if r.File = path.Clean(r.File); !slices.Contains(shown, r.File) {
			a.notify("left out, as the model was shown no such file: " + task.Headline(r.File+": "+r.Message, 200))
			continue
		} else if r.Line < 0 || r.Line > strings.Count(e.texts[r.File], "\n")+1 {
			r.Line = 0
		}
		findings = append(findings, r)
	}
	for _, r := range tools {
		p.Score = min(p.Score, [...]int{100, 100, 100, 74, 49}[Gravity(r.Severity)])
	}
	slices.SortStableFunc(findings, func(x, y Remark) int {
		return cmp.Or(Gravity(y.Severity)-Gravity(x.Severity), cmp.Compare(x.File, y.File), x.Line-y.Line)
	})
	p.Score, p.Findings = min(max(p.Score, 0), 100), findings
}

// unseen returns the files that only the tools looked at.
func (e *examination) unseen(shown []string) []string {
	return slices.DeleteFunc(slices.Clone(e.paths), func(name string) bool { return slices.Contains(shown, name) })
}

// A ConfigReviewRequest says what to review. Its names in JSON are DojOps'.
type ConfigReviewRequest struct {
	Files []ConfigFile `json:"files,omitempty"`
	// AutoDiscover, unless it is false, has the project's DevOps files reviewed where no Files are named.
	AutoDiscover *bool `json:"autoDiscover,omitempty"`
	Docs         bool  `json:"useContext7,omitempty"`
}

// A ConfigReview is what the tools and then a model find in config files. Its names in JSON are DojOps'.
type ConfigReview struct {
	Report   ConfigReport `json:"report"`
	ToolsRun []ToolRun    `json:"toolsRun"`
	Reviewed []string     `json:"filesReviewed"`
	// Unseen are the files that did not fit into the prompt.
	Unseen []string `json:"filesNotShown,omitempty"`
}

// A ConfigReport is a review's verdict.
type ConfigReport struct {
	Appraisal
	Actions []string `json:"recommendedActions"`
}

// ReviewConfigs has the linters and the built-in scanners look at config files, and then the model.
func (a *App) ReviewConfigs(ctx context.Context, r ConfigReviewRequest) (ConfigReview, error) {
	if len(r.Files) == 0 && !*cmp.Or(r.AutoDiscover, new(true)) {
		return ConfigReview{}, task.Invalid("no files are named, and none are to be looked for", "")
	}
	e, persona, err := a.examineForModel(ctx, r.Files)
	if err != nil {
		return ConfigReview{}, err
	}
	material, shown := a.material(e)
	if len(e.paths) == 0 {
		return ConfigReview{}, task.Invalid("there are no DevOps files to review here", "name a file; or temper check, which says what is missing")
	} else if len(shown) == 0 {
		return ConfigReview{}, task.Invalid(task.Some(e.paths, 3)+" is too large for a model, which is shown at most 200 KB", "temper lint, and temper scan")
	}
	if r.Docs {
		material += a.docsOn(ctx, e, shown)
	}
	report, err := answer[ConfigReport](ctx, a, question{persona: persona, brief: "review", material: material, schema: llm.Object(
		"findings", llm.List(llm.Object("file", llm.Text, "line", llm.Integer, "severity", llm.OneOf("critical", "high", "medium", "low", "info"),
			"category", llm.Text, "message", llm.Text, "recommendation", llm.Text)),
		"summary", llm.Text, "score", llm.Integer, "recommendedActions", llm.Texts)})
	if err != nil {
		return ConfigReview{}, err
	}
	report.ground(a, e, shown, e.remarks)
	return ConfigReview{Report: report, ToolsRun: e.runs, Reviewed: e.paths, Unseen: e.unseen(shown)}, nil
}

// examineForModel is examine, once it is certain that there is a model to go on with, whose persona it returns.
func (a *App) examineForModel(ctx context.Context, files []ConfigFile) (*examination, string, error) {
	if err := a.attend(ctx); err != nil {
		return nil, "", err
	}
	if _, err := a.service(""); err != nil {
		return nil, "", &task.Problem{Kind: task.Explain(err).Kind, Cause: err.Error(), Try: task.Explain(err).Try + ". temper lint and temper scan need none"}
	}
	persona, err := a.persona(specialist.Reviewer)
	if err != nil {
		return nil, "", err
	}
	e, err := a.examine(ctx, files)
	return e, persona, err
}

// docsOn fetches the documentation of the modules for the files' formats.
func (a *App) docsOn(ctx context.Context, e *examination, shown []string) string {
	shelf, _ := a.modules() // A policy that cannot be read takes away no built-in module.
	var formats []string
	for _, name := range shown {
		formats = union(formats, []string{e.formats[name]})
	}
	var text strings.Builder
	for _, format := range formats {
		if docs := a.docs(ctx, shelf.Modules[format], a.notify); docs != "" {
			fmt.Fprintf(&text, "\n# Documentation on %s, for reference only\n\n%s", format, markdown.Fence("", docs)+"\n")
		}
	}
	return text.String()
}

// A ConfigCheck is how mature a project's DevOps set-up is. Its names in JSON are DojOps'.
type ConfigCheck struct {
	Appraisal
	Missing []string `json:"missingFiles"`
	Checked []string `json:"filesChecked"`
	// Unseen are the files that did not fit into the prompt.
	Unseen []string `json:"filesNotShown,omitempty"`
	// Remedy is what came of fixing. The Score is that from before, and the Findings are those that are left.
	Remedy *Remedy `json:"fix,omitempty"`
}

// CheckConfigs has the tools and then the model look at all of the project's DevOps files. With fix, it goes on to mend the grave findings.
func (a *App) CheckConfigs(ctx context.Context, fix *Fixing) (ConfigCheck, error) {
	e, persona, err := a.examineForModel(ctx, nil)
	if err != nil {
		return ConfigCheck{}, err
	}
	facts, _, err := a.describeProject(ctx)
	if err != nil {
		return ConfigCheck{}, err
	}
	material, shown := a.material(e)
	check, err := answer[ConfigCheck](ctx, a, question{persona: persona, brief: "check", material: "# The project\n\n" + facts + "\n\n" + material, schema: llm.Object(
		"findings", llm.List(llm.Object("file", llm.Text, "severity", llm.OneOf("critical", "error", "warning", "info"),
			"category", llm.Text, "message", llm.Text, "recommendation", llm.Text)),
		"missingFiles", llm.Texts, "summary", llm.Text, "score", llm.Integer)})
	if err != nil {
		return ConfigCheck{}, err
	}
	check.ground(a, e, shown, inCheckWords(e.remarks))
	check.Checked, check.Unseen = append([]string{}, e.paths...), e.unseen(shown)
	check.Missing = slices.DeleteFunc(check.Missing, func(name string) bool {
		_, err := os.Lstat(filepath.Join(a.project.Root, name))
		return err == nil && filepath.IsLocal(name)
	})
	if fix != nil {
		err = a.fixChecked(ctx, &check, *fix)
	}
	return check, err
}

func inCheckWords(remarks []Remark) []Remark {
	remarks = slices.Clone(remarks)
	for i, r := range remarks {
		remarks[i].Severity = [...]string{"info", "info", "warning", "error", "critical"}[Gravity(r.Severity)]
	}
	return remarks
}

// describeProject returns a few lines for a model on what the project is made of, and the paths of its files.
func (a *App) describeProject(ctx context.Context) (string, []string, error) {
	const mostListed = 150
	survey, err := a.survey(ctx, os.DirFS(a.project.Root))
	if err != nil {
		return "", nil, err
	}
	paths, err := a.project.Files(ctx)
	if err != nil {
		return "", nil, err
	}
	near := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return depth(name) > 1 && path.Dir(name) != a.project.From })
	slices.SortStableFunc(near, func(x, y string) int { return depth(x) - depth(y) })
	uses := task.Some(slices.Concat(survey.Languages, survey.CI, survey.Infrastructure, survey.Checks), 40)
	top := cmp.Or(task.Some(near, mostListed), "none")
	return fmt.Sprintf("It uses: %s\nIts files near the top: %s", cmp.Or(uses, "nothing yet"), top), paths, nil
}
