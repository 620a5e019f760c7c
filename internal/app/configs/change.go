package configs

import (
	"context"
	"fmt"
	"os"
	"strings"

	"temper/internal/app/ask"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/devops"
	"temper/internal/devops/files"
	"temper/internal/devops/module"
	"temper/internal/llm"
	"temper/internal/store"
	"temper/internal/task"
)

// findChange returns the generated change or plan that an id, "last" or the path of a plan's file names.
func findChange(ctx context.Context, p *scope.Project, ref string) (record.Found, error) {
	ref, err := resolveChange(ctx, p, ref)
	if err != nil {
		return record.Found{}, err
	}
	f, err := record.Find(ctx, p.User, ref)
	switch {
	case err != nil:
		return f, err
	case f.Spec.Config == nil:
		return f, task.Invalid(f.ID+" is a coding task, and no plan", "temper merge "+f.ID)
	case f.Step != nil:
		return f, task.Invalid(f.ID+" is one task of a plan", "name the plan, "+f.Step.Run)
	case f.Gone || f.Scope.Checkout.Root != p.Checkout.Root:
		// The settings that were read are this project's, and so is the policy.
		return f, task.Invalid(f.ID+" belongs to "+f.Origin.Root,
			"run this from there, or apply a file from temper plan -o")
	}
	return f, nil
}

func resolveChange(ctx context.Context, p *scope.Project, ref string) (string, error) {
	if info, err := os.Stat(ref); err == nil && info.Mode().IsRegular() || strings.ContainsAny(ref, "./") {
		return importPlan(ctx, p, ref)
	} else if ref != "last" {
		return strings.TrimPrefix(ref, "plan-"), nil
	}
	id, err := record.Newest(ctx, p.User, func(t task.Task) bool { return t.Spec.Config != nil })
	if err != nil || id != "" {
		return id, err
	}
	return "", &task.Problem{
		Kind: task.NothingRecorded, Cause: "this project has no plan yet", Try: `temper plan "a goal"`,
	}
}

// importPlan stores the plan in a file as one of this project's, unless it is that already, and returns its id.
func importPlan(ctx context.Context, p *scope.Project, file string) (string, error) {
	plan, proposed, err := devops.ReadPlanFile(file)
	if err != nil {
		return "", err
	}
	t, err := newConfigTask(ctx, p, plan.Goal)
	if err != nil {
		return "", err
	}
	t.Work, err = proposed.Keep(ctx, p.Store)
	if err != nil {
		return "", err
	}
	// Its id may be that of another checkout's plan in this store, so the one here is made from both.
	for _, t.ID = range []string{plan.ID, files.Hash(t.Origin.Root + plan.Digest)[:len(plan.ID)]} {
		known, err := p.Store.Tasks(ctx, store.Query{IDPrefix: t.ID})
		if err != nil || len(known) > 0 &&
			known[0].Origin.Root == t.Origin.Root && known[0].Work == t.Work && known[0].Spec.Goal == plan.Goal {
			return t.ID, err
		} else if len(known) == 0 {
			break
		}
	}
	root, err := os.OpenRoot(p.Checkout.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	for name, file := range proposed {
		if err := (devops.Policy{Policy: p.Settings.Policy, AnyPath: true}).Check(name, 0, module.Module{},
			false); err != nil {
			return "", err
		}
		text, now, err := files.Read(root, name)
		if err != nil {
			return "", err
		}
		if now != file.Base {
			return "", changedMeanwhile([]string{name})
		}
		if err := p.Store.KeepBlob(ctx, files.Hash(text), text); err != nil {
			return "", err
		}
	}
	t.Spec.Config.Planned, t.Spec.Config.Wording, t.Spec.Config.Pins = true, plan.Tasks, plan.Pins
	t.Spec.Agent.Provider, t.Spec.Agent.Model, t.Payer.Label = plan.Pins["provider"], plan.Pins["model"],
		"whoever made the plan"
	t.Ending, t.Iterations = task.Ending{
		Status: task.AwaitingApproval, Reason: "from " + file,
	}, []task.Iteration{{Snapshot: t.Work}}
	return t.ID, p.Store.Add(ctx, []*task.Task{t})
}

func changedMeanwhile(paths []string) error {
	return task.Invalid("this cannot be written, because "+task.Some(paths, 3)+" has changed since this was generated",
		"generate it again, from the files as they are now")
}

// ExportPlan writes a plan to a file that only its owner can read: it has the exact contents, with any secret in them.
func ExportPlan(r record.Receipt, file string) error {
	text, err := devops.PlanFile{
		ID: r.TaskID, Goal: r.Prompt, Tasks: r.Wording, Pins: r.Pins, Risk: r.Risk,
	}.Encode(r.Proposed)
	if err != nil {
		return err
	}
	return config.WritePrivate(file, text)
}

// ExplainPlan has the model put a plan into plain words.
func ExplainPlan(ctx context.Context, p *scope.Project, ref string) (Explanation, error) {
	f, err := findChange(ctx, p, ref)
	if err != nil {
		return Explanation{}, err
	}
	change, err := f.Change(ctx)
	if err != nil {
		return Explanation{}, err
	}
	prompt := fmt.Sprintf(
		"Explain this change to a colleague in a few short paragraphs: what it does, what could go wrong, "+
			"and what to check first.\n\n"+
			"The request: %s\n\nIts risk is %s. %s\n\n%s", f.Spec.Goal, change.Risk,
		strings.Join(change.RiskReasons, "; "),
		task.Clip(change.Diff, 100<<10))
	text, err := ask.Text(ctx, p, llm.Request{Messages: []llm.Message{{Text: prompt}}})
	return Explanation{ID: f.ID, Text: p.Mask(text)}, err
}

// An Explanation is a model's account of a plan.
type Explanation struct {
	ID   string `json:"id"`
	Text string `json:"explanation"`
}
