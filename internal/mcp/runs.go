package mcp

import (
	"cmp"
	"context"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

type startInput struct {
	Goal     string   `json:"goal,omitempty" jsonschema:"The whole job, as the agent sees no chat. It adds to a spec."`
	Spec     string   `json:"spec,omitempty" jsonschema:"A Markdown spec in the project."`
	Tasks    []string `json:"tasks,omitempty" jsonschema:"In place of a goal: several, done side by side and merged."`
	Workflow string   `json:"workflow,omitempty" jsonschema:"In place of a goal: a workflow file in the project."`
	ReadOnly bool     `json:"readonly,omitempty" jsonschema:"Forbid writing. The receipt's output is then the answer."`
}

type taskInput struct {
	ID string `json:"id" jsonschema:"A task_id, the start of one, or last."`
}

type followInput struct {
	taskInput
	After int64 `json:"after,omitempty" jsonschema:"The next of the previous call, so as to get only new events."`
	Wait  *uint `json:"wait_seconds,omitempty" jsonschema:"How long to wait for the end: 30 unless given, at most 600."`
}

type tellInput struct {
	taskInput
	Text string `json:"text" jsonschema:"The guidance, or the answer."`
}

type listInput struct {
	Limit uint `json:"limit,omitempty" jsonschema:"The most to list: 20 unless given, and at most 200."`
}

// A RunState is how a run stands, and what has happened in it.
type RunState struct {
	Ended   bool           `json:"ended"`
	Receipt record.Receipt `json:"receipt"`
	Events  []task.Event   `json:"events"`
	// Omitted counts the events before those, which would have filled the caller's context.
	Omitted int   `json:"omitted,omitempty"`
	Next    int64 `json:"next"`
}

// Runs has receipts, newest first.
type Runs struct {
	Runs []record.Receipt `json:"runs"`
}

func (s server) addRunTools() {
	addTool(s, tool{
		name: "start_run",
		description: "Have an agent work on a goal until the project's checks pass. This spends money, " +
			"and returns at once with a task_id. The result is a branch; the user merges it.",
	}, s.startRun)
	addTool(s, tool{
		name:        "follow_run",
		description: "Wait for a run to end, and get its receipt and newest events. While ended is false, call again.",
		readOnly:    true,
	}, followRun)
	addTool(s, tool{
		name:        "list_runs",
		description: "List the project's runs, whoever started them.",
		readOnly:    true,
	}, listRuns)
	addTool(s, tool{name: "diff_run", description: "Read a run's change, as a patch.", readOnly: true}, diffRun)
	addTool(s, tool{
		name:        "tell_run",
		description: "Follow up on a run that has ended, which then goes on, or guide one at its next iteration.",
	}, tellRun)
	addTool(s, tool{name: "cancel_run", description: "Stop a run. Its work so far is kept."}, cancelRun)
}

func (s server) startRun(ctx context.Context, u *scope.User, in startInput) (record.Receipt, error) {
	sources := coding.Sources{Goal: in.Goal, Spec: in.Spec, Tasks: in.Tasks, Workflow: in.Workflow}
	if !sources.IsOneKind() {
		const cause = "say what is to be done in one way: with a goal or a spec, with tasks, or with a workflow"
		return record.Receipt{}, task.Invalid(cause, "")
	}
	files, err := resolvePaths(u, in.Spec, in.Workflow)
	if err != nil {
		return record.Receipt{}, err
	}
	sources.Spec, sources.Workflow = files[0], files[1]
	r := s.work
	r.Sources = sources
	if in.ReadOnly {
		// The flags about writing and judging do not apply to a task that only answers.
		r.ReadOnly, r.Yolo = true, false
		r.Allow, r.Checks, r.Hidden, r.Review, r.Exam = nil, nil, nil, nil, nil
	}
	return tasks.Detach(ctx, u, r)
}

func listRuns(ctx context.Context, u *scope.User, in listInput) (Runs, error) {
	const usual, most = 20, 200
	receipts, err := record.List(ctx, u, record.Listing{Limit: int(min(cmp.Or(in.Limit, usual), most))})
	return Runs{receipts}, err
}

func diffRun(ctx context.Context, u *scope.User, in taskInput) (record.Diff, error) {
	found, err := record.FindOwn(ctx, u, in.ID)
	if err != nil {
		return record.Diff{}, err
	}
	return record.DiffOf(ctx, u, found.ID, false)
}

func tellRun(ctx context.Context, u *scope.User, in tellInput) (record.Receipt, error) {
	found, err := record.FindOwn(ctx, u, in.ID)
	if err != nil {
		return record.Receipt{}, err
	}
	return tasks.Tell(ctx, u, found.ID, in.Text)
}

func cancelRun(ctx context.Context, u *scope.User, in taskInput) (record.Receipt, error) {
	found, err := record.FindOwn(ctx, u, in.ID)
	if err != nil {
		return record.Receipt{}, err
	}
	return tasks.Cancel(ctx, u, found.ID)
}

func followRun(ctx context.Context, u *scope.User, in followInput) (RunState, error) {
	const mostEvents, longestEvent = 50, 1000
	found, err := record.FindOwn(ctx, u, in.ID)
	if err != nil {
		return RunState{}, err
	}
	if err := awaitEnd(ctx, u, found.ID, in); err != nil {
		return RunState{}, err
	}
	receipt, err := record.Show(ctx, u, found.ID)
	if err != nil {
		return RunState{}, err
	}
	events, err := record.LogSince(ctx, u, found.ID, in.After)
	if err != nil {
		return RunState{}, err
	}
	state := RunState{Ended: !receipt.Status.Held(), Receipt: receipt, Events: []task.Event{}, Next: in.After}
	for _, event := range events {
		state.Next = event.Seq
		if !event.Kind.Bookkeeping() {
			event.Text = task.Clip(event.Text, longestEvent)
			state.Events = append(state.Events, event)
		}
	}
	state.Omitted = max(len(state.Events)-mostEvents, 0)
	state.Events = state.Events[state.Omitted:]
	return state, nil
}

// awaitEnd sends a task's new events as progress, until the task ends or the call's time to wait is over.
func awaitEnd(ctx context.Context, u *scope.User, id string, in followInput) error {
	wait := 30 * time.Second
	if in.Wait != nil {
		wait = time.Duration(min(*in.Wait, 600)) * time.Second
	}
	ctx, stop := context.WithTimeout(ctx, wait)
	defer stop()
	err := record.Logs(ctx, u, id, true, func(event task.Event) error {
		if event.Seq > in.After && !event.Kind.Bookkeeping() {
			u.Event(event)
		}
		return nil
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
