package app

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"temper/internal/config"
	"temper/internal/deliver/files"
	"temper/internal/devops"
	"temper/internal/devops/module"
	"temper/internal/llm"
	"temper/internal/store"
	"temper/internal/task"
)

// A Change is what the receipt of config files has beyond a task's.
type Change struct {
	Provider string   `json:"provider"`
	Modules  []string `json:"modules"`
	Risk     string   `json:"risk"`
	// RiskReasons say why it is high.
	RiskReasons []string `json:"risk_reasons,omitempty"`
	Removes     []string `json:"removes,omitempty"`
	// Digest is what an approval is for.
	Digest string            `json:"digest"`
	Diff   string            `json:"diff"`
	Pins   map[string]string `json:"context"`

	proposed devops.Files
	wording  []string
	// of names the task and the state of its files.
	of string
}

func (a *App) changeOf(ctx context.Context, f found) (c Change, err error) {
	spec, of := f.Spec.Config, f.ID+string(f.Origin.Base+f.Work)
	if last := a.lastChange.Load(); last != nil && last.of == of {
		return *last, nil
	}
	c = Change{of: of, Provider: f.Spec.Agent.Provider, Pins: map[string]string{}, wording: spec.Wording}
	maps.Copy(c.Pins, spec.Pins)
	steps, err := a.stepsOf(ctx, f)
	if err != nil {
		return c, err
	}
	base, err := devops.Load(ctx, a.store, f.Origin.Base)
	if err != nil {
		return c, err
	}
	c.proposed, err = devops.Load(ctx, a.store, f.Work)
	if err != nil {
		return c, err
	}
	c.proposed = c.proposed.Since(base)
	updates, err := c.proposed.Updates(ctx, a.store, base)
	for _, step := range steps {
		c.wording = append(c.wording, step.Spec.Goal)
	}
	// A module that cannot be read counts as one that is not known, which is a medium risk.
	shelf, _ := a.modules()
	var modules []module.Module
	for _, name := range c.proposed.Paths() {
		c.Modules, modules = union(c.Modules, []string{c.proposed[name].Module}), append(modules, shelf.Modules[c.proposed[name].Module])
	}
	var words []string
	if spec.Planned {
		words = append([]string{f.Spec.Goal}, c.wording...)
	}
	c.Risk, c.RiskReasons = devops.Risk(updates, modules, words)
	c.Removes, c.Diff, c.Digest = devops.Removed(updates), devops.Diff(updates, a.secrets()), devops.Digest(f.Spec.Goal, c.wording, c.proposed)
	if err == nil {
		a.lastChange.Store(new(c))
	}
	return c, err
}

func (a *App) isConfig(ctx context.Context, ref string) bool {
	f, err := a.find(ctx, ref)
	return err == nil && f.Spec.Config != nil
}

// findChange returns the generated change or plan that an id, "last" or the path of a plan's file names.
func (a *App) findChange(ctx context.Context, ref string) (found, error) {
	if err := a.open(ctx); err != nil {
		return found{}, err
	}
	if err := a.configure(ctx, a.onDisk, false); err != nil {
		return found{}, err
	}
	ref, err := a.resolveChange(ctx, ref)
	if err != nil {
		return found{}, err
	}
	f, err := a.find(ctx, ref)
	switch {
	case err != nil:
		return f, err
	case f.Spec.Config == nil:
		return f, task.Invalid(f.ID+" is a coding task, and no plan", "temper merge "+f.ID)
	case f.Step != nil:
		return f, task.Invalid(f.ID+" is one task of a plan", "name the plan, "+f.Step.Run)
	case f.project != a.project:
		// The settings that were read are this project's, and so is the policy.
		return f, task.Invalid(f.ID+" belongs to "+f.Origin.Root, "run this from there, or apply a file from temper plan -o")
	}
	return f, nil
}

func (a *App) resolveChange(ctx context.Context, ref string) (string, error) {
	if info, err := os.Stat(ref); err == nil && info.Mode().IsRegular() || strings.ContainsAny(ref, "./") {
		return a.importPlan(ctx, ref)
	} else if ref != "last" {
		return strings.TrimPrefix(ref, "plan-"), nil
	}
	id, err := a.newest(ctx, func(t task.Task) bool { return t.Spec.Config != nil })
	if err != nil || id != "" {
		return id, err
	}
	return "", &task.Problem{
		Kind: task.NothingRecorded, Cause: "this project has no plan yet", Try: `temper plan "a goal"`,
	}
}

// importPlan stores the plan in a file as one of this project's, unless it is that already, and returns its id.
func (a *App) importPlan(ctx context.Context, file string) (string, error) {
	plan, proposed, err := devops.ReadPlanFile(file)
	if err != nil {
		return "", err
	}
	t, err := a.newConfigTask(ctx, plan.Goal)
	if err != nil {
		return "", err
	}
	if t.Work, err = proposed.Keep(ctx, a.store); err != nil {
		return "", err
	}
	// Its id may be that of another checkout's plan in this store, so the one here is made from both.
	for _, t.ID = range []string{plan.ID, files.Hash(t.Origin.Root + plan.Digest)[:len(plan.ID)]} {
		known, err := a.store.Tasks(ctx, store.Query{IDPrefix: t.ID})
		if err != nil || len(known) > 0 && known[0].Origin.Root == t.Origin.Root && known[0].Work == t.Work && known[0].Spec.Goal == plan.Goal {
			return t.ID, err
		} else if len(known) == 0 {
			break
		}
	}
	root, err := os.OpenRoot(a.project.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for name, file := range proposed {
		if err := (devops.Policy{Policy: a.loaded.Policy, AnyPath: true}).Check(name, 0, module.Module{}, false); err != nil {
			return "", err
		}
		text, now, err := files.Read(root, name)
		if err != nil {
			return "", err
		}
		if now != file.Base {
			return "", changedMeanwhile([]string{name})
		}
		if err := a.store.KeepBlob(ctx, files.Hash(text), text); err != nil {
			return "", err
		}
	}
	t.Spec.Config.Planned, t.Spec.Config.Wording, t.Spec.Config.Pins = true, plan.Tasks, plan.Pins
	t.Spec.Agent.Provider, t.Spec.Agent.Model, t.Payer.Label = plan.Pins["provider"], plan.Pins["model"], "whoever made the plan"
	t.Ending, t.Iterations = task.Ending{Status: task.AwaitingApproval, Reason: "from " + file}, []task.Iteration{{Snapshot: t.Work}}
	return t.ID, a.store.Add(ctx, []*task.Task{t})
}

func changedMeanwhile(paths []string) error {
	return task.Invalid("this cannot be written, because "+task.Some(paths, 3)+" has changed since this was generated", "generate it again, from the files as they are now")
}

// ExportPlan writes a plan to a file that only its owner can read: it has the exact contents, with any secret in them.
func (a *App) ExportPlan(r Receipt, file string) error {
	text, err := devops.PlanFile{ID: r.TaskID, Goal: r.Prompt, Tasks: r.wording, Pins: r.Pins, Risk: r.Risk}.Encode(r.proposed)
	if err != nil {
		return err
	}
	return config.WritePrivate(file, text)
}

// Explain has the model put a plan into plain words.
func (a *App) Explain(ctx context.Context, ref string) (Explanation, error) {
	f, err := a.findChange(ctx, ref)
	if err != nil {
		return Explanation{}, err
	}
	change, err := a.changeOf(ctx, f)
	if err != nil {
		return Explanation{}, err
	}
	prompt := fmt.Sprintf("Explain this change to a colleague in a few short paragraphs: what it does, what could go wrong, and what to check first.\n\n"+
		"The request: %s\n\nIts risk is %s. %s\n\n%s", f.Spec.Goal, change.Risk, strings.Join(change.RiskReasons, "; "), task.Clip(change.Diff, 100<<10))
	text, err := a.ask(ctx, llm.Request{Messages: []llm.Message{{Text: prompt}}})
	return Explanation{ID: f.ID, Text: a.Mask(text)}, err
}

// An Explanation is a model's account of a plan.
type Explanation struct {
	ID   string `json:"id"`
	Text string `json:"explanation"`
}
