package record

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"temper/internal/app/scope"
	"temper/internal/store"
	"temper/internal/task"
)

// A Listing selects tasks.
type Listing struct {
	AllProjects bool
	Resumable   bool
	// Waiting selects the tasks that need a person, and NoSteps those that are part of no run.
	Waiting, NoSteps bool
	// Kind, if set, selects runs of that kind.
	Kind task.RunKind
	// Limit is the most tasks to return, or zero for all.
	Limit int
}

// List returns tasks, newest first.
func List(ctx context.Context, u *scope.User, l Listing) ([]Receipt, error) {
	project := u.ProjectKey(l.AllProjects)
	// A task whose process is gone is listed as what it has become.
	if _, err := LiveTasks(ctx, u, project); err != nil {
		return nil, err
	}
	CatchUp(ctx, u)
	stages := []task.Stage{""}
	if l.Resumable {
		stages = []task.Stage{task.StageAsking, task.StageStopped, task.StageShelved}
	}
	if l.Waiting {
		stages = task.WaitingStages()
	}
	var tasks []task.Task
	for _, stage := range stages {
		query := store.Query{Project: project, Stage: stage, NoSteps: l.NoSteps, Begun: true, Limit: l.Limit}
		some, err := u.Store.Tasks(ctx, query)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, some...)
	}
	receipts := []Receipt{}
	for i := range NewestFirst(tasks) {
		t := &tasks[i]
		if (l.Kind == "" || t.Run != nil && t.Run.Kind == l.Kind) && (l.Limit == 0 || len(receipts) < l.Limit) {
			r, err := Listed(ctx, u, t)
			if err != nil {
				return nil, err
			}
			receipts = append(receipts, r)
		}
	}
	return receipts, nil
}

// Listed is ReceiptOf, with what a live run has spent so far. The run itself stores that only when it ends.
func Listed(ctx context.Context, u *scope.User, t *task.Task) (Receipt, error) {
	if t.Run != nil && t.Status.Held() {
		bySteps, err := u.Store.SpentBySteps(ctx, t.ID)
		if err != nil {
			return Receipt{}, err
		}
		t.Spend.USD = t.Run.Planning.USD + bySteps
		t.Spend.Reported = t.Spend.USD > 0
	}
	return ReceiptOf(u, t), nil
}

// LiveTasks returns a project's tasks that are live, once those whose process is gone have been marked.
func LiveTasks(ctx context.Context, u *scope.User, project string) (live []task.Task, _ error) {
	tasks, err := u.Store.Tasks(ctx, store.Query{Project: project, Stage: task.StageLive})
	for i := range tasks {
		SettleListed(ctx, u, &tasks[i])
		if tasks[i].Status.Held() {
			live = append(live, tasks[i])
		}
	}
	return NewestFirst(live), err
}

// SettleListed is Settle for one task of many, which must not keep the others from being listed.
func SettleListed(ctx context.Context, u *scope.User, t *task.Task) {
	if !t.Status.Held() {
		return
	}
	if err := Place(ctx, u, t).Settle(ctx); err != nil {
		u.Notice(fmt.Sprintf("task %s: %v", t.ID, err))
	}
}

// NewestFirst sorts tasks, each run before its steps.
func NewestFirst(tasks []task.Task) []task.Task {
	place := func(t task.Task) int {
		if t.Step == nil {
			return math.MinInt
		}
		return t.Step.Index
	}
	slices.SortStableFunc(tasks, func(a, b task.Task) int {
		return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(place(a), place(b)))
	})
	return tasks
}
