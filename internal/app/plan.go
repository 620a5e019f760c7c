package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"temper/internal/devops"
	"temper/internal/devops/module"
	"temper/internal/engine"
	"temper/internal/llm"
	"temper/internal/task"

	_ "embed"
	"text/template"
)

//go:embed prompts/plan.tmpl
var planPrompt string

// maxPlanned bounds the tasks of a plan.
const maxPlanned = 50

// A plannedTask is one of those that a model splits a goal into.
type plannedTask struct {
	ID, Tool, Description string
	DependsOn             []string
}

// Plan splits a goal into tasks, and generates all their files side by side. With execute it goes on to apply them.
func (a *App) Plan(ctx context.Context, g Generation, execute bool) (Receipt, error) {
	t, shelf, err := a.draftConfig(ctx, g)
	if err != nil {
		return Receipt{}, err
	}
	modules := shelf.Sorted()
	if g.Module != "" {
		only, err := shelf.Find(g.Module)
		if modules = []module.Module{only}; err != nil {
			return Receipt{}, err
		}
	}
	d, err := a.decompose(ctx, t, shelf, modules)
	if err != nil {
		return Receipt{}, err
	}
	return a.produce(ctx, d, shelf, map[bool]*Writing{true: &g.Writing}[execute])
}

// decompose asks the model for a graph, and once more if that cannot be run.
func (a *App) decompose(ctx context.Context, t *task.Task, shelf module.Shelf, modules []module.Module) (d *draft, err error) {
	survey, err := a.survey(ctx, os.DirFS(a.project.Root))
	if err != nil {
		return nil, err
	}
	names, listed := describeModules(modules)
	schema := fmt.Appendf(nil, `{"type":"object","additionalProperties":false,"required":["tasks"],"properties":{"tasks":{"type":"array","items":{
"type":"object","additionalProperties":false,"required":["id","tool","description","dependsOn"],"properties":{"id":{"type":"string"},
"tool":{"type":"string","enum":%s},"description":{"type":"string"},"dependsOn":{"type":"array","items":{"type":"string"}}}}}}}`, names)
	facts := cmp.Or(strings.Join(slices.Concat(survey.Languages, survey.CI, survey.Infrastructure, survey.Checks), ", "), "nothing yet")
	for fault := ""; ; fault = err.Error() {
		var prompt strings.Builder
		if err := template.Must(template.New("").Parse(planPrompt)).Execute(&prompt, struct{ Goal, Modules, Project, Fault string }{t.Spec.Goal, listed, facts, fault}); err != nil {
			return nil, err
		}
		reply, failure := a.ask(ctx, llm.Request{Messages: []llm.Message{{Text: prompt.String()}}, Schema: schema})
		if failure != nil {
			return nil, failure
		}
		var planned struct{ Tasks []plannedTask }
		if err := json.Unmarshal([]byte(reply), &planned); err != nil {
			return nil, err
		}
		if d, err = a.draftPlan(t, shelf, planned.Tasks); err == nil || fault != "" {
			return d, err
		}
	}
}

// draftPlan makes a task into the run of planned ones.
func (a *App) draftPlan(t *task.Task, shelf module.Shelf, planned []plannedTask) (d *draft, err error) {
	if len(planned) == 0 || len(planned) > maxPlanned {
		return nil, task.Invalid(fmt.Sprintf("a plan has from 1 to %d tasks, and not %d", maxPlanned, len(planned)), "")
	}
	t.Run, t.Spec.Config.Planned, t.Spec.Limits.RunBudgetUSD = &task.Run{Kind: task.Plan, Workers: a.loaded.Parallel.Workers}, true, t.Spec.Limits.BudgetUSD
	d = &draft{task: t}
	var places []task.Place
	for i, p := range planned {
		step, spec := *t, *t.Spec.Config
		spec.Module, spec.Inputs = p.Tool, map[string]string{}
		step.ID, step.Run, step.Status, step.Spec.Goal, step.Spec.Config = newID(), nil, task.Pending, a.Mask(p.Description), &spec
		step.Step = &task.Step{Place: task.Place{Name: a.Mask(p.ID), Needs: a.maskAll(p.DependsOn)}, Run: t.ID, Index: i}
		if err := fillInputs(&spec, shelf.Modules[p.Tool], nil); err != nil {
			return nil, err
		}
		d.steps, places = append(d.steps, &step), append(places, step.Step.Place)
	}
	d.graph, err = engine.NewGraph(places)
	return d, err
}

// A drafting crew does the steps of a plan, whose work is proposed files and no tree of git's.
type drafting struct{ *crew }

func (drafting) work(ctx context.Context, j *job) error { return j.propose(ctx) }

func (drafting) publish(context.Context) error { return nil }

// land adds a step's files to the plan's. Where another step has changed one of them meanwhile,
// or they do not pass the linters together, the step goes on from the plan's files.
func (c drafting) land(ctx context.Context, j *job) (bool, error) {
	c.queue.Lock()
	defer c.queue.Unlock()
	t, tip := j.task, c.run.task.Work
	merged, verdict := t.Work, t.Verdict()
	if tip != t.Origin.Base {
		together, err := c.combine(ctx, j, tip)
		if err != nil {
			return false, err
		}
		if merged, verdict = together.Tree, &together; together.Outcome == task.Fail {
			t.Spec.Limits.Iterations = len(t.Iterations) + rounds
			return false, c.sendBack(j, together)
		}
	}
	err := c.advance(j, merged, verdict, func(*task.Task) error { return nil })
	return err == nil, err
}

func (c drafting) combine(ctx context.Context, j *job, tip task.Snapshot) (task.Verdict, error) {
	var sides [3]devops.Files
	for i, snapshot := range []task.Snapshot{j.task.Origin.Base, j.task.Work, tip} {
		var err error
		if sides[i], err = devops.Load(ctx, j.store, snapshot); err != nil {
			return task.Verdict{}, err
		}
	}
	base, ours, theirs := sides[0], sides[1].Since(sides[0]), sides[2]
	for name, file := range ours {
		if theirs[name].Hash != base[name].Hash {
			const what = "Another task has changed %s meanwhile, so none of your changes are in the files. Make them again."
			return task.Verdict{Tree: tip, Outcome: task.Fail, Reason: "another task has changed " + name, Findings: fmt.Sprintf(what, name)}, nil
		}
		theirs[name] = file
	}
	merged, err := theirs.Keep(ctx, j.store)
	if err != nil {
		return task.Verdict{}, err
	}
	return j.judgeFiles(ctx, tip, merged)
}

// judgeFiles judges proposed files with no model at work.
func (j *job) judgeFiles(ctx context.Context, base, work task.Snapshot) (task.Verdict, error) {
	shelf, err := j.modules()
	if err != nil {
		return task.Verdict{}, err
	}
	root, err := os.OpenRoot(j.project.Root)
	if err != nil {
		return task.Verdict{}, err
	}
	defer root.Close()
	return j.configJudge(root, shelf, j.task, base).Judge(ctx, work)
}

func (c drafting) conclude(ctx context.Context) task.Ending {
	if ending, stopped := c.stopped(ctx); stopped {
		return ending
	}
	run := c.run.task
	verdict, err := c.run.judgeFiles(ctx, run.Origin.Base, run.Work)
	switch run.Run.Verdict = &verdict; {
	case err != nil:
		return engine.EndingOf(err)
	case !run.Changed():
		return task.Ending{Status: task.Unchanged, Reason: "no task changed anything"}
	}
	return task.Ending{Status: task.AwaitingApproval, Reason: engine.ErrApprovalNeeded.Error()}
}

// replay returns a plan's tasks as a new plan, to be generated at a temperature of 0.
func (a *App) replay(ctx context.Context, f found, w Writing) (Receipt, error) {
	steps, err := a.stepsOf(ctx, f)
	if err != nil {
		return Receipt{}, err
	}
	t, shelf, err := a.draftConfig(ctx, Generation{Prompt: f.Spec.Goal, Docs: f.Spec.Config.Docs, Writing: w})
	if err != nil {
		return Receipt{}, err
	}
	client, err := a.client(a.loaded.Provider)
	if err != nil {
		return Receipt{}, err
	}
	if drift := a.drift(f.Task, shelf, task.AgentSpec{Provider: client.Service.Name, Model: client.Model}); len(drift) > 0 && !w.Force {
		return Receipt{}, task.Invalid("this is no replay: "+strings.Join(drift, "; "), "match those, or pass --force")
	}
	a.loaded.Provider.Temperature, t.Origin.From, t.Spec.Instructions = new(0.0), f.Origin.From, f.Spec.Instructions
	d := &draft{task: t}
	switch {
	case f.Run == nil && f.Spec.Config.Module == "":
		return Receipt{}, task.Invalid("a plan from a file has only its result, and cannot be generated again", "leave out --replay")
	case f.Run == nil:
		t.Spec.Config = new(*f.Spec.Config)
	default:
		var planned []plannedTask
		for _, step := range steps {
			planned = append(planned, plannedTask{step.Step.Name, step.Spec.Config.Module, step.Spec.Goal, step.Step.Needs})
		}
		if d, err = a.draftPlan(t, shelf, planned); err != nil {
			return Receipt{}, err
		}
	}
	receipt, err := a.produce(ctx, d, shelf, &w)
	receipt.Notes = append(receipt.Notes, "a replay of "+f.ID+", with "+map[bool]string{true: "the same", false: "other"}[t.Work == f.Work || f.Fate == task.Applied && !t.Changed()]+" contents")
	return receipt, err
}

// drift names what is no longer as it was when a task's files were generated.
func (a *App) drift(t *task.Task, shelf module.Shelf, agent task.AgentSpec) (changes []string) {
	var modules []string
	for what := range t.Spec.Config.Pins {
		if name, isModule := strings.CutPrefix(what, "module "); isModule {
			modules = append(modules, name)
		}
	}
	now := a.pins(agent, shelf, modules)
	for _, what := range slices.Sorted(maps.Keys(t.Spec.Config.Pins)) {
		if then := t.Spec.Config.Pins[what]; then != now[what] {
			changes = append(changes, fmt.Sprintf("the %s was %.24s, and is %.24s", what, then, cmp.Or(now[what], "missing")))
		}
	}
	return changes
}
