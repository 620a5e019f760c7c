// Package advise answers questions with a model: review, check, debug, analyze and chat. What the model says is held
// against what the tools find. Only a fix changes files, and that goes through package configs.
package advise

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/app/ask"
	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/configs"
	"temper/internal/app/scope"
	"temper/internal/devops/specialist"
	"temper/internal/llm"
	"temper/internal/markdown"
	"temper/internal/task"
)

// An Assessment is what review and check have in common. Its names in JSON are DojOps'.
type Assessment struct {
	Summary string `json:"summary"`
	// Score is the model's, from 0 to 100, within what the tools' findings allow.
	Score    int            `json:"score"`
	Findings []check.Remark `json:"findings"`
}

// applyToolFindings drops the model's findings in files that it was not shown, adds the tools', and
// bounds the score by those.
func (a *Assessment) applyToolFindings(p *scope.Project, e *check.Examination, shown []string, tools []check.Remark) {
	findings := append([]check.Remark{}, tools...)
	for _, r := range a.Findings {
		r.File = path.Clean(r.File)
		if !slices.Contains(shown, r.File) {
			p.Notice("left out, as the model was shown no such file: " + task.Headline(r.File+": "+r.Message, 200))
			continue
		} else if r.Line < 0 || r.Line > strings.Count(e.Texts[r.File], "\n")+1 {
			r.Line = 0
		}
		findings = append(findings, r)
	}
	for _, r := range tools {
		a.Score = min(a.Score, [...]int{100, 100, 100, 74, 49}[check.SeverityRank(r.Severity)])
	}
	slices.SortStableFunc(findings, func(x, y check.Remark) int {
		return cmp.Or(check.SeverityRank(y.Severity)-check.SeverityRank(x.Severity), cmp.Compare(x.File, y.File),
			x.Line-y.Line)
	})
	a.Score, a.Findings = min(max(a.Score, 0), 100), findings
}

// unseen returns the files that only the tools looked at.
func unseen(e *check.Examination, shown []string) []string {
	return slices.DeleteFunc(slices.Clone(e.Paths), func(name string) bool { return slices.Contains(shown, name) })
}

// A ConfigReviewRequest says what to review. Its names in JSON are DojOps'.
type ConfigReviewRequest struct {
	Files []check.ConfigFile `json:"files,omitempty"`
	// AutoDiscover, unless it is false, has the project's DevOps files reviewed where no Files are named.
	AutoDiscover *bool `json:"autoDiscover,omitempty"`
	Docs         bool  `json:"useContext7,omitempty"`
}

// A ConfigReview is what the tools and then a model find in config files. Its names in JSON are DojOps'.
type ConfigReview struct {
	Report   ConfigReport    `json:"report"`
	ToolsRun []check.ToolRun `json:"toolsRun"`
	Reviewed []string        `json:"filesReviewed"`
	// Unseen are the files that did not fit into the prompt.
	Unseen []string `json:"filesNotShown,omitempty"`
}

// A ConfigReport is a review's verdict.
type ConfigReport struct {
	Assessment
	Actions []string `json:"recommendedActions"`
}

// ReviewConfigs has the linters and the built-in scanners look at config files, and then the model.
func ReviewConfigs(ctx context.Context, p *scope.Project, r ConfigReviewRequest) (ConfigReview, error) {
	if len(r.Files) == 0 && !*cmp.Or(r.AutoDiscover, new(true)) {
		return ConfigReview{}, task.Invalid("no files are named, and none are to be looked for", "")
	}
	e, persona, err := examineForModel(ctx, p, r.Files)
	if err != nil {
		return ConfigReview{}, err
	}
	material, shown := check.MaterialOf(p.User, e)
	if len(e.Paths) == 0 {
		return ConfigReview{}, task.Invalid("there are no DevOps files to review here",
			"name a file; or temper check, which says what is missing")
	} else if len(shown) == 0 {
		return ConfigReview{}, task.Invalid(task.Some(e.Paths, 3)+
			" is too large for a model, which is shown at most 200 KB", "temper lint, and temper scan")
	}
	if r.Docs {
		material += docsOn(ctx, p.User, e, shown)
	}
	report, err := ask.Answer[ConfigReport](ctx, p, ask.Question{
		Persona: persona, Brief: "review", Material: material, Schema: llm.Object(
			"findings", llm.List(llm.Object("file", llm.Text, "line", llm.Integer, "severity",
				llm.OneOf("critical", "high", "medium", "low", "info"),
				"category", llm.Text, "message", llm.Text, "recommendation", llm.Text)),
			"summary", llm.Text, "score", llm.Integer, "recommendedActions", llm.Texts),
	})
	if err != nil {
		return ConfigReview{}, err
	}
	report.applyToolFindings(p, e, shown, e.Remarks)
	return ConfigReview{Report: report, ToolsRun: e.Runs, Reviewed: e.Paths, Unseen: unseen(e, shown)}, nil
}

// examineForModel is examine, once it is certain that there is a model to go on with, whose persona it returns.
func examineForModel(
	ctx context.Context, p *scope.Project, files []check.ConfigFile,
) (*check.Examination, string, error) {
	p.ReportNotices()
	if _, err := p.Service(""); err != nil {
		return nil, "", &task.Problem{
			Kind: task.Explain(err).Kind, Cause: err.Error(),
			Try: task.Explain(err).Try + ". temper lint and temper scan need none",
		}
	}
	persona, err := catalog.Persona(p.User, specialist.Reviewer)
	if err != nil {
		return nil, "", err
	}
	e, err := check.Examine(ctx, p.User, files)
	return e, persona, err
}

// docsOn fetches the documentation of the modules for the files' formats.
func docsOn(ctx context.Context, u *scope.User, e *check.Examination, shown []string) string {
	lib, _ := catalog.ModuleLibrary(u) // A policy that cannot be read takes away no built-in module.
	var formats []string
	for _, name := range shown {
		formats = task.Union(formats, []string{e.Formats[name]})
	}
	var text strings.Builder
	for _, format := range formats {
		if docs := configs.ModuleDocs(ctx, u, lib.ByName[format], func(text string) { u.Notice(text) }); docs != "" {
			fmt.Fprintf(&text, "\n# Documentation on %s, for reference only\n\n%s", format,
				markdown.Fence("", docs)+"\n")
		}
	}
	return text.String()
}

// A ConfigCheck is how mature a project's DevOps set-up is. Its names in JSON are DojOps'.
type ConfigCheck struct {
	Assessment
	Missing []string `json:"missingFiles"`
	Checked []string `json:"filesChecked"`
	// Unseen are the files that did not fit into the prompt.
	Unseen []string `json:"filesNotShown,omitempty"`
	// Remedy is what came of fixing. The Score is that from before, and the Findings are those that are left.
	Remedy *FixResult `json:"fix,omitempty"`
}

// CheckConfigs has the tools and then the model look at all of the project's DevOps files.
// With fix, it goes on to mend the grave findings.
func CheckConfigs(ctx context.Context, p *scope.Project, fix *FixOptions) (ConfigCheck, error) {
	e, persona, err := examineForModel(ctx, p, nil)
	if err != nil {
		return ConfigCheck{}, err
	}
	facts, _, err := describeProject(ctx, p.User)
	if err != nil {
		return ConfigCheck{}, err
	}
	material, shown := check.MaterialOf(p.User, e)
	result, err := ask.Answer[ConfigCheck](ctx, p, ask.Question{
		Persona: persona, Brief: "check", Material: "# The project\n\n" + facts + "\n\n" + material, Schema: llm.Object(
			"findings",
			llm.List(llm.Object("file", llm.Text, "severity", llm.OneOf("critical", "error", "warning", "info"),
				"category", llm.Text, "message", llm.Text, "recommendation", llm.Text)),
			"missingFiles", llm.Texts, "summary", llm.Text, "score", llm.Integer),
	})
	if err != nil {
		return ConfigCheck{}, err
	}
	result.applyToolFindings(p, e, shown, toCheckSeverity(e.Remarks))
	result.Checked, result.Unseen = append([]string{}, e.Paths...), unseen(e, shown)
	result.Missing = slices.DeleteFunc(result.Missing, func(name string) bool {
		_, err := os.Lstat(filepath.Join(p.Checkout.Root, name))
		return err == nil && filepath.IsLocal(name)
	})
	if fix != nil {
		err = fixChecked(ctx, p, &result, *fix)
	}
	return result, err
}

func toCheckSeverity(remarks []check.Remark) []check.Remark {
	remarks = slices.Clone(remarks)
	for i, r := range remarks {
		remarks[i].Severity = [...]string{
			"info", "info", "warning", "error", "critical",
		}[check.SeverityRank(r.Severity)]
	}
	return remarks
}

// describeProject returns a few lines for a model on what the project is made of, and the paths of its files.
func describeProject(ctx context.Context, u *scope.User) (string, []string, error) {
	const mostListed = 150
	survey, err := catalog.SurveyProject(ctx, u, os.DirFS(u.Checkout.Root))
	if err != nil {
		return "", nil, err
	}
	paths, err := u.Checkout.Files(ctx)
	if err != nil {
		return "", nil, err
	}
	near := slices.DeleteFunc(slices.Clone(paths), func(name string) bool {
		return check.Depth(name) > 1 && path.Dir(name) != u.Checkout.From
	})
	slices.SortStableFunc(near, func(x, y string) int { return check.Depth(x) - check.Depth(y) })
	uses := task.Some(slices.Concat(survey.Languages, survey.CI, survey.Infrastructure, survey.Checks), 40)
	top := cmp.Or(task.Some(near, mostListed), "none")
	return fmt.Sprintf("It uses: %s\nIts files near the top: %s", cmp.Or(uses, "nothing yet"), top), paths, nil
}
