package app

import (
	"cmp"
	"fmt"
	"slices"

	"temper/internal/task"
)

// opening returns the first lines of a task or a run: who pays, and then what will be done.
func opening(t *task.Task, steps []*task.Task) []string {
	limits := t.Spec.Limits
	spend := "up to " + task.Dollars(limits.BudgetUSD)
	if _, capped := t.Budget(); !capped {
		spend = "costs shown are estimates, and no budget applies"
	} else if t.Run != nil && limits.RunBudgetUSD == 0 {
		spend += " a task, unless one says otherwise"
	} else if t.Payer.Subscription {
		spend += " at API prices, as an estimate"
	}
	if spec := t.Spec.Config; spec != nil {
		with := cmp.Or(spec.Module, task.Count(len(steps), "task"))
		return []string{fmt.Sprintf("%s: %s with %s (%s), paid by %s; %s", t.ID, with, t.Spec.Agent.Provider, t.Model(), t.Payer.Label, spend)}
	}
	what := fmt.Sprintf("%s with %s, for at most %s and %s", t.ID, describeAgent(t.Spec.Agent), task.Count(limits.Iterations, "iteration"), task.Span(limits.Timeout))
	if t.Run != nil {
		what = fmt.Sprintf("%s with %s, at most %d at once", t.ID, task.Count(len(steps), "task"), t.Run.Workers)
	}
	lines := []string{fmt.Sprintf("paid by %s; %s", t.Payer.Label, spend), what, describeSandbox(t.Spec.Sandbox)}
	if remote := t.Spec.Workspace.Remote; remote != "" {
		lines = []string{fmt.Sprintf("%s is for the workers, through %s; %s", t.ID, remote, spend)}
	}
	switch checks := t.Spec.Verify.Checks; {
	case t.Spec.WantsAnswer():
		lines = append(lines, "read-only: the result is an answer")
	case len(t.Spec.Verify.Hidden) > 0:
		lines = append(lines, "checked by "+task.Some(append([]string{task.Count(len(t.Spec.Verify.Hidden), "hidden check")}, checks...), 5))
	case len(checks) > 0:
		lines = append(lines, "checked by "+task.Some(checks, 5))
	case !slices.ContainsFunc(steps, func(step *task.Task) bool { return len(step.Spec.Verify.Checks) > 0 }):
		lines = append(lines, "no check found: the work is verified only if it brings tests")
	}
	if t.Spec.Review {
		lines = append(lines, "once the checks pass, a fresh model reviews the work against the goal")
	} else if len(t.Spec.Requirements) > 0 && !t.Spec.WantsAnswer() {
		lines = append(lines, "the requirements are not reviewed; --review has that done")
	}
	if t.Spec.Workspace.InPlace {
		lines = append(lines, "working in your own files; temper discard undoes it")
	}
	lines = append(lines, describeHandover(t.Spec.Workspace)...)
	if t.Spec.Agent.Yolo && !t.Spec.Sandbox.Confines() {
		lines = append(lines, "yolo, with no sandbox: the agent may run any command as you, read, change or delete any of your files, keys too, and reach any host")
	}
	return lines
}

func describeAgent(spec task.AgentSpec) string {
	if spec.Model == "" {
		return "the " + spec.Name + " agent"
	}
	return spec.Name + " (" + spec.Model + ")"
}
