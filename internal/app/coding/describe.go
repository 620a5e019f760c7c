package coding

import (
	"fmt"
	"slices"

	"temper/internal/task"
)

// Describe returns the first lines of a task or a run: who pays, and then what will be done.
func (k *kind) Describe(t *task.Task, steps []*task.Task) []string {
	spec := t.Spec
	what := fmt.Sprintf("%s with %s, for at most %s and %s",
		t.ID, DescribeAgent(spec.Agent), task.Count(spec.Limits.Iterations, "iteration"),
		task.Span(spec.Limits.Timeout))
	if t.Run != nil {
		what = fmt.Sprintf("%s with %s, at most %d at once", t.ID, task.Count(len(steps), "task"), t.Run.Workers)
	}
	lines := []string{
		fmt.Sprintf("paid by %s; %s", t.Payer.Label, t.BudgetWords()), what, DescribeSandbox(spec.Sandbox),
	}
	if remote := spec.Workspace.Remote; remote != "" {
		lines = []string{fmt.Sprintf("%s is for the workers, through %s; %s", t.ID, remote, t.BudgetWords())}
	}
	lines = append(lines, describeChecks(spec, steps)...)
	if spec.Workspace.InPlace {
		lines = append(lines, "working in your own files; temper discard undoes it")
	}
	lines = append(lines, describePublishing(spec.Workspace)...)
	if spec.Agent.Yolo && !spec.Sandbox.Confines() {
		lines = append(lines, "yolo, with no sandbox: the agent may run any command as you, "+
			"read, change or delete any of your files, keys too, and reach any host")
	}
	return append(lines, k.leftOut()...)
}

func describeChecks(spec task.Spec, steps []*task.Task) (lines []string) {
	checks := spec.Verify.Checks
	if hidden := len(spec.Verify.Hidden); hidden > 0 {
		checks = append([]string{task.Count(hidden, "hidden check")}, checks...)
	}
	switch {
	case spec.WantsAnswer():
		lines = append(lines, "read-only: the result is an answer")
	case len(checks) > 0:
		lines = append(lines, "checked by "+task.Some(checks, 5))
	case !slices.ContainsFunc(steps, func(step *task.Task) bool { return len(step.Spec.Verify.Checks) > 0 }):
		lines = append(lines, "no check found: the work is verified only if it brings tests")
	}
	if spec.Exam {
		lines = append(lines, "once the checks pass, the work takes an exam that a fresh model writes from the goal")
	}
	if spec.Review {
		lines = append(lines, "once the checks pass, a fresh model reviews the work against the goal")
	} else if len(spec.Requirements) > 0 && !spec.WantsAnswer() {
		lines = append(lines, "the requirements are not reviewed; --review has that done")
	}
	return lines
}

func describePublishing(w task.WorkspaceSpec) (lines []string) {
	if w.WriteBack {
		lines = append(lines, "completed work is written into your files")
	}
	if w.AutoPR {
		lines = append(lines, "finished work is pushed, and proposed for "+w.Target)
	}
	if w.AutoMerge {
		lines = append(lines, "work that is verified with a proof is merged without asking")
	}
	return lines
}

// DescribeAgent names an agent with its model.
func DescribeAgent(spec task.AgentSpec) string {
	if spec.Model == "" {
		return "the " + spec.Name + " agent"
	}
	return spec.Name + " (" + spec.Model + ")"
}
