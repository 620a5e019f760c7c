package record

import (
	"temper/internal/app/scope"
	"temper/internal/task"
)

// A RunReceipt is what a run's receipt has beyond a task's. A workflow has steps, and any other run tasks.
type RunReceipt struct {
	Kind            task.RunKind `json:"kind"`
	WorkflowID      string       `json:"workflow_id,omitempty"`
	TotalCostUSD    float64      `json:"total_cost_usd"`
	TotalDurationMS int64        `json:"total_duration_ms"`
	*TaskCounts
	*StepCounts
	Tasks []Receipt `json:"tasks,omitempty"`
	Steps []Receipt `json:"steps,omitempty"`
}

// TaskCounts count a run's tasks. One that was finished is successful, also if it needs review.
type TaskCounts struct {
	TotalTasks int `json:"total_tasks"`
	Successful int `json:"successful"`
	Failed     int `json:"failed"`
	Skipped    int `json:"skipped"`
}

// StepCounts are TaskCounts under the names that a workflow has for them.
type StepCounts struct {
	TotalTasks int `json:"total_steps"`
	Successful int `json:"completed_steps"`
	Failed     int `json:"failed_steps"`
	Skipped    int `json:"skipped_steps"`
}

func addSteps(u *scope.User, r *Receipt, run *task.Task, steps []*task.Task) {
	counts, landed := TaskCounts{TotalTasks: len(steps)}, run.Run.LandedSet()
	for _, step := range steps {
		one := ReceiptOf(u, step)
		one.Landed = landed[step.ID]
		r.Tasks, r.Iterations = append(r.Tasks, one), r.Iterations+one.Iterations
		switch status := step.Status; {
		case status.HasResult():
			counts.Successful++
		case status == task.Skipped || status == task.Pending:
			counts.Skipped++
		case !status.Held():
			counts.Failed++
		}
	}
	r.TaskCounts = &counts
	if run.Run.Kind == task.Workflow {
		r.WorkflowID, r.Tasks, r.Steps, r.TaskCounts, r.StepCounts = run.ID, nil, r.Tasks, nil, new(StepCounts(counts))
	}
}
