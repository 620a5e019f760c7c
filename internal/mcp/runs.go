package mcp

import (
	"cmp"
	"context"
	"slices"
	"time"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/task"
)

type starting struct {
	Goal     string   `json:"goal,omitempty" jsonschema:"What is to be done, in full: the agent knows nothing of your conversation. It is added to a spec."`
	Spec     string   `json:"spec,omitempty" jsonschema:"A Markdown spec in the project."`
	Tasks    []string `json:"tasks,omitempty" jsonschema:"In place of a goal: several, to be done side by side and merged."`
	Workflow string   `json:"workflow,omitempty" jsonschema:"In place of a goal: a workflow file in the project."`
	ReadOnly bool     `json:"readonly,omitempty" jsonschema:"Forbid writing. The agent's answer is then the receipt's output."`
}

type naming struct {
	ID string `json:"id" jsonschema:"A task_id, the start of one, or last."`
}

type following struct {
	naming
	After int64 `json:"after,omitempty" jsonschema:"The next of the previous call, so as to get only new events."`
	Wait  *uint `json:"wait_seconds,omitempty" jsonschema:"How long to wait for the run's end: 30 unless given, and at most 600."`
}

type telling struct {
	naming
	Text string `json:"text" jsonschema:"The guidance, or the answer."`
}

type listing struct {
	Limit uint `json:"limit,omitempty" jsonschema:"The most to list: 20 unless given, and at most 200."`
}

// News is how a run stands, and what has happened in it.
type News struct {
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

func (s server) addRuns() {
	add(s, "start_run", "Have an agent work on a goal until the project's checks pass. This spends money, and returns at once with a task_id. The result is a branch; the user merges it.", runs, s.start)
	add(s, "follow_run", "Wait for a run to end, and get its receipt and newest events. While ended is false, call again.", reads, follow)
	add(s, "list_runs", "List the project's runs, whoever started them.", reads, func(ctx context.Context, a *app.App, in listing) (Runs, error) {
		receipts, err := a.List(ctx, record.Listing{Limit: int(min(cmp.Or(in.Limit, 20), 200))})
		return Runs{receipts}, err
	})
	add(s, "diff_run", "Read a run's change, as a patch.", reads, func(ctx context.Context, a *app.App, in naming) (record.Diff, error) {
		return about(ctx, a, in, func(id string) (record.Diff, error) { return a.Diff(ctx, id, false) })
	})
	add(s, "tell_run", "Guide a run at its next iteration, or answer one that is blocked and so resume it.", runs, func(ctx context.Context, a *app.App, in telling) (record.Receipt, error) {
		return about(ctx, a, in.naming, func(id string) (record.Receipt, error) { return a.Tell(ctx, id, in.Text) })
	})
	add(s, "cancel_run", "Stop a run. Its work so far is kept.", runs, func(ctx context.Context, a *app.App, in naming) (record.Receipt, error) {
		return about(ctx, a, in, func(id string) (record.Receipt, error) { return a.Cancel(ctx, id) })
	})
}

// about does something to a task of this project.
func about[Out any](ctx context.Context, a *app.App, in naming, do func(id string) (Out, error)) (nothing Out, _ error) {
	id, err := a.OwnTask(ctx, in.ID)
	if err != nil {
		return nothing, err
	}
	return do(id)
}

func (s server) start(ctx context.Context, a *app.App, in starting) (record.Receipt, error) {
	if ways := slices.DeleteFunc([]bool{in.Goal+in.Spec != "", len(in.Tasks) > 0, in.Workflow != ""}, func(given bool) bool { return !given }); len(ways) != 1 {
		return record.Receipt{}, task.Invalid("say what is to be done in one way: with a goal or a spec, with tasks, or with a workflow", "")
	}
	files, err := inside(ctx, a, in.Spec, in.Workflow)
	if err != nil {
		return record.Receipt{}, err
	}
	r := s.work
	if r.Sources = (coding.Sources{Goal: in.Goal, Spec: files[0], Tasks: in.Tasks, Workflow: files[1]}); in.ReadOnly {
		// What the flags say of writing and of judging has no place in an answer.
		r.ReadOnly, r.Yolo, r.Allow, r.Checks, r.Hidden, r.Review = true, false, nil, nil, nil, nil
	}
	return a.Detach(ctx, r)
}

func follow(ctx context.Context, a *app.App, in following) (News, error) {
	const mostEvents, longestEvent = 50, 1000
	return about(ctx, a, in.naming, func(id string) (n News, err error) {
		waiting, stop := context.WithTimeout(ctx, time.Duration(min(*cmp.Or(in.Wait, new(uint(30))), 600))*time.Second)
		defer stop()
		if err := a.Logs(waiting, id, true, func(event task.Event) error {
			if event.Seq > in.After && !event.Kind.Bookkeeping() {
				a.Event(event)
			}
			return nil
		}); err != nil && waiting.Err() == nil {
			return n, err
		}
		if n.Receipt, err = a.Show(ctx, id); err != nil {
			return n, err
		}
		events, err := a.LogSince(ctx, id, in.After)
		n.Ended, n.Events, n.Next = !n.Receipt.Status.Held(), []task.Event{}, in.After
		for _, event := range events {
			if n.Next, event.Text = event.Seq, task.Clip(event.Text, longestEvent); !event.Kind.Bookkeeping() {
				n.Events = append(n.Events, event)
			}
		}
		n.Omitted = max(len(n.Events)-mostEvents, 0)
		n.Events = n.Events[n.Omitted:]
		return n, err
	})
}
