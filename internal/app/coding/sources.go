package coding

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/lazy"
	"temper/internal/source"
	"temper/internal/task"
)

// maxCandidates bounds --best-of.
const maxCandidates = 32

// modelID matches the ids of models that the price list may not have yet.
var modelID = lazy.Regexp(`^(claude|gpt|gemini|deepseek)-[a-z.-]*\d[a-z\d.-]*$`)

// Sources say what is to be done.
type Sources struct {
	// Goal is added to a Spec or a Template, where there is one.
	Goal, Spec, Template string
	Vars                 []string
	// Tasks, Specs and the files that SpecPatterns match are done side by side.
	Tasks, Specs, SpecPatterns []string
	Workflow                   string
	// Steps are jobs that need no reading. The Goal is then their run's name.
	Steps []source.Item
}

// IsOneKind reports whether there is exactly one of these: a single task, tasks side by side, or a workflow.
func (s Sources) IsOneKind() bool {
	single := s.Goal+s.Spec+s.Template != ""
	several := len(s.Tasks)+len(s.Specs)+len(s.SpecPatterns) > 0
	if s.Workflow != "" {
		return !single && !several
	}
	return single != several
}

// readPlan reads a request's sources. The kind is empty for one task by itself.
func readPlan(p *scope.Project, r Request) (plan source.Plan, kind task.RunKind, err error) {
	switch {
	case len(r.Steps) > 0:
		return source.Plan{Name: r.Goal, Items: r.Steps}, task.Parallel, nil
	case r.Workflow != "":
		plan, err = source.ReadWorkflow(r.Workflow)
		return plan, task.Workflow, err
	case len(r.Tasks)+len(r.Specs)+len(r.SpecPatterns) > 0:
		plan, err = sideBySide(p, r.Sources)
		return plan, task.Parallel, err
	case r.Spec != "" && r.Template != "":
		return plan, "", task.Invalid("--spec and --template each say what is to be done", "leave one of them out")
	case len(r.Vars) > 0 && r.Template == "":
		return plan, "", task.Invalid("--var fills in a template, and none is named", "--template NAME")
	case r.Spec != "":
		var spec source.Spec
		spec, err = readSpec(r.Spec)
		if spec.HasTasks && r.BestOf <= 1 && !r.watching {
			plan, kind = spec.Plan, task.Parallel
		} else {
			plan = source.Plan{Items: []source.Item{spec.Whole}, Warnings: spec.Warnings}
		}
	default:
		plan.Items = make([]source.Item, 1)
		if r.Template != "" {
			plan.Items[0], err = catalog.FillTemplate(p.User, r.Template, r.Vars)
		}
	}
	for i := range plan.Items {
		plan.Items[i].Goal = strings.TrimSpace(plan.Items[i].Goal + "\n\n" + r.Goal)
	}
	if err == nil && r.BestOf > 1 {
		return candidates(plan, r.BestOf)
	}
	return plan, kind, err
}

func readSpec(file string) (source.Spec, error) {
	spec, err := source.ReadSpec(file)
	if len(spec.Missing) > 0 {
		spec.Warnings = append(spec.Warnings, file+" lacks "+strings.Join(spec.Missing, " and "))
	}
	return spec, err
}

// candidates returns a plan in which n tasks each try the one job, under its budget.
func candidates(plan source.Plan, n int) (source.Plan, task.RunKind, error) {
	if n > maxCandidates {
		return plan, "", task.Invalid(fmt.Sprintf("--best-of takes at most %d", maxCandidates), "")
	}
	job := plan.Items[0]
	plan = source.Plan{Name: job.Goal, Workers: n, BudgetUSD: job.BudgetUSD, Warnings: plan.Warnings}
	for i := range n {
		job.Name, job.BudgetUSD = fmt.Sprint("candidate ", i+1), 0
		plan.Items = append(plan.Items, job)
	}
	return plan, task.BestOf, nil
}

// sideBySide gathers tasks and specs into one plan.
func sideBySide(p *scope.Project, s Sources) (source.Plan, error) {
	prices, err := p.Prices()
	if err != nil {
		return source.Plan{}, err
	}
	plan := source.Plan{Items: source.Tasks(s.Tasks, func(models string) bool {
		return models != "" && !slices.ContainsFunc(strings.Split(models, ","), func(model string) bool {
			_, known := prices.Find(model)
			return !known && !modelID().MatchString(model)
		})
	})}
	files, err := expand(s.Specs, s.SpecPatterns)
	if err != nil {
		return plan, err
	}
	stems := map[string]int{}
	for _, file := range files {
		stems[stem(filepath.Base(file))]++
	}
	for _, file := range files {
		spec, err := readSpec(file)
		if err != nil || spec.HasTasks && len(files)+len(s.Tasks) == 1 {
			return spec.Plan, err
		}
		name := spec.Whole.Name
		if stems[name] > 1 {
			name = stem(file)
		}
		plan.Include(name, spec)
	}
	names := make([]string, len(plan.Items))
	for i, job := range plan.Items {
		names[i] = job.Name
	}
	plan.Name = task.Some(names, 3)
	return plan, nil
}

func stem(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

// expand returns the named files, and then those that the patterns match.
func expand(files, patterns []string) ([]string, error) {
	for _, pattern := range patterns {
		if info, err := os.Stat(pattern); err == nil && info.IsDir() {
			pattern = filepath.Join(pattern, "*.md")
		}
		matches, err := doublestar.FilepathGlob(pattern, doublestar.WithFilesOnly())
		if err != nil || len(matches) == 0 {
			return nil, task.Invalid("no spec matches "+pattern, `a pattern such as --specs "specs/*.md"`)
		}
		slices.Sort(matches)
		files = slices.Concat(files, matches)
	}
	return task.Union(files), nil
}
