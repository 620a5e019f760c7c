package configs

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"text/template"

	"temper/internal/app/ask"
	"temper/internal/app/catalog"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/devops/module"
	"temper/internal/engine"
	"temper/internal/llm"
	"temper/internal/task"
)

//go:embed plan.tmpl
var planPrompt string

// maxPlanned bounds the tasks of a plan.
const maxPlanned = 50

// A plannedTask is one of those that a model splits a goal into.
type plannedTask struct {
	ID, Tool, Description string
	DependsOn             []string
}

// Plan splits a goal into tasks, and generates all their files side by side. With execute it goes on to apply them.
func Plan(ctx context.Context, p *scope.Project, g Generation, execute bool) (_ record.Receipt, err error) {
	t, lib, err := draftConfig(ctx, p, g)
	if err != nil {
		return record.Receipt{}, err
	}
	modules := lib.Sorted()
	if g.Module != "" {
		only, err := lib.Find(g.Module)
		if err != nil {
			return record.Receipt{}, err
		}
		modules = []module.Module{only}
	}
	tab := &ask.Tab{}
	defer func() { err = errors.Join(err, tab.Close(ctx, p)) }()
	d, err := decompose(ctx, p, tab, t, lib, modules)
	if err != nil {
		return record.Receipt{}, err
	}
	d.Prepaid = tab.Take
	if !execute {
		return produce(ctx, p, d, lib, nil)
	}
	return produce(ctx, p, d, lib, &g.ApplyOptions)
}

// decompose asks the model for a graph, and once more if that cannot be run.
func decompose(
	ctx context.Context, p *scope.Project, tab *ask.Tab, t *task.Task, lib module.Library, modules []module.Module,
) (d *runner.Draft, err error) {
	survey, err := catalog.SurveyProject(ctx, p.User, os.DirFS(p.Checkout.Root))
	if err != nil {
		return nil, err
	}
	names, listed := describeModules(modules)
	schema := fmt.Appendf(nil,
		`{"type":"object","additionalProperties":false,"required":["tasks"],`+
			`"properties":{"tasks":{"type":"array","items":{
"type":"object","additionalProperties":false,"required":["id","tool","description","dependsOn"],`+
			`"properties":{"id":{"type":"string"},
"tool":{"type":"string","enum":%s},"description":{"type":"string"},`+
			`"dependsOn":{"type":"array","items":{"type":"string"}}}}}}}`, names)
	facts := cmp.Or(strings.Join(slices.Concat(survey.Languages, survey.CI, survey.Infrastructure, survey.Checks),
		", "), "nothing yet")
	for fault := ""; ; fault = err.Error() {
		var prompt strings.Builder
		if err := template.Must(template.New("").Parse(planPrompt)).Execute(&prompt,
			struct{ Goal, Modules, Project, Fault string }{t.Spec.Goal, listed, facts, fault}); err != nil {
			return nil, err
		}
		reply, failure := tab.Text(ctx, p, llm.Request{
			Messages: []llm.Message{{Text: prompt.String()}}, Schema: schema,
		})
		if failure != nil {
			return nil, failure
		}
		var planned struct{ Tasks []plannedTask }
		if err := json.Unmarshal([]byte(reply), &planned); err != nil {
			return nil, err
		}
		d, err = draftPlan(p, t, lib, planned.Tasks)
		if err == nil || fault != "" {
			return d, err
		}
	}
}

// draftPlan makes a task into the run of planned ones.
func draftPlan(p *scope.Project, t *task.Task, lib module.Library, planned []plannedTask) (d *runner.Draft, err error) {
	if len(planned) == 0 || len(planned) > maxPlanned {
		return nil, task.Invalid(fmt.Sprintf("a plan has from 1 to %d tasks, and not %d", maxPlanned, len(planned)), "")
	}
	t.Run, t.Spec.Config.Planned, t.Spec.Limits.RunBudgetUSD = &task.Run{
		Kind: task.Plan, Workers: p.Settings.Parallel.Workers,
	}, true, t.Spec.Limits.BudgetUSD
	d = &runner.Draft{Task: t}
	var places []task.Place
	for i, one := range planned {
		step, spec := *t, *t.Spec.Config
		spec.Module, spec.Inputs = one.Tool, map[string]string{}
		step.ID, step.Run, step.Status, step.Spec.Goal, step.Spec.Config = task.NewID(), nil, task.Pending, p.Mask(
			one.Description), &spec
		step.Step = &task.Step{
			Place: task.Place{Name: p.Mask(one.ID), Needs: p.MaskAll(one.DependsOn)}, Run: t.ID, Index: i,
		}
		if err := fillInputs(&spec, lib.ByName[one.Tool], nil); err != nil {
			return nil, err
		}
		d.Steps, places = append(d.Steps, &step), append(places, step.Step.Place)
	}
	d.Graph, err = engine.NewGraph(places)
	return d, err
}

// replay returns a plan's tasks as a new plan, to be generated at a temperature of 0.
func replay(ctx context.Context, p *scope.Project, f record.Found, w ApplyOptions) (record.Receipt, error) {
	steps, err := f.Steps(ctx)
	if err != nil {
		return record.Receipt{}, err
	}
	t, lib, err := draftConfig(ctx, p, Generation{Prompt: f.Spec.Goal, Docs: f.Spec.Config.Docs, ApplyOptions: w})
	if err != nil {
		return record.Receipt{}, err
	}
	client, err := p.Client(p.Settings.Provider)
	if err != nil {
		return record.Receipt{}, err
	}
	if drift := pinDrift(p, f.Task, lib, task.AgentSpec{
		Provider: client.Service.Name, Model: client.Model,
	}); len(drift) > 0 && !w.Force {
		return record.Receipt{}, task.Invalid("this is no replay: "+strings.Join(drift, "; "),
			"match those, or pass --force")
	}
	cold := *p
	cold.Settings.Provider.Temperature = new(0.0)
	t.Origin.From, t.Spec.Instructions = f.Origin.From, f.Spec.Instructions
	d := &runner.Draft{Task: t}
	switch {
	case f.Run == nil && f.Spec.Config.Module == "":
		return record.Receipt{}, task.Invalid("a plan from a file has only its result, and cannot be generated again",
			"leave out --replay")
	case f.Run == nil:
		t.Spec.Config = new(*f.Spec.Config)
	default:
		var planned []plannedTask
		for _, step := range steps {
			planned = append(planned, plannedTask{
				step.Step.Name, step.Spec.Config.Module, step.Spec.Goal, step.Step.Needs,
			})
		}
		d, err = draftPlan(p, t, lib, planned)
		if err != nil {
			return record.Receipt{}, err
		}
	}
	receipt, err := produce(ctx, &cold, d, lib, &w)
	contents := "other"
	if t.Work == f.Work || f.Disposition == task.Applied && !t.Changed() {
		contents = "the same"
	}
	receipt.Notes = append(receipt.Notes, "a replay of "+f.ID+", with "+contents+" contents")
	return receipt, err
}

// pinDrift names what is no longer as it was when a task's files were generated.
func pinDrift(p *scope.Project, t *task.Task, lib module.Library, agent task.AgentSpec) (changes []string) {
	var modules []string
	for what := range t.Spec.Config.Pins {
		if name, isModule := strings.CutPrefix(what, "module "); isModule {
			modules = append(modules, name)
		}
	}
	now := currentPins(p, agent, lib, modules)
	for _, what := range slices.Sorted(maps.Keys(t.Spec.Config.Pins)) {
		if then := t.Spec.Config.Pins[what]; then != now[what] {
			changes = append(changes,
				fmt.Sprintf("the %s was %.24s, and is %.24s", what, then, cmp.Or(now[what], "missing")))
		}
	}
	return changes
}
