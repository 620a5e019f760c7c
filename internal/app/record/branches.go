package record

import (
	"context"
	"fmt"

	"temper/internal/app/scope"
	"temper/internal/store"
	"temper/internal/task"
)

// reconcile stores what a person has done to the branch of a task whose lease is held.
func (f Found) reconcile(ctx context.Context, lease *store.Lease) error {
	news, err := f.Scope.Deliverer().Reconcile(ctx, f.Task)
	if err != nil {
		return fmt.Errorf("read the branch of task %s: %w", f.ID, err)
	}
	if news == "" {
		return nil
	}
	return lease.Save(f.Task, task.Event{Kind: task.EventMerge, Text: news})
}

// catchUp is reconcile for a task that is only looked at. One that somebody else holds is left to them.
func (f Found) catchUp(ctx context.Context) {
	if f.Gone || !f.HasOpenBranch() || !f.Scope.Deliverer().HasNews(ctx, f.Task) {
		return
	}
	t, lease, err := f.Scope.Store.Claim(ctx, f.ID)
	if err != nil {
		return
	}
	defer lease.Release()
	if err := f.With(t).reconcile(ctx, lease); err != nil {
		f.Scope.Notice(err.Error())
		return
	}
	*f.Task = *t
}

// CatchUp has the project's newest tasks that await a decision show what a person has done to their branches.
func CatchUp(ctx context.Context, u *scope.User) {
	const most = 200
	var open []*task.Task
	for _, stage := range []task.Stage{task.StageReady, task.StageAsking} {
		// Whoever lists the tasks meets any error too.
		tasks, _ := u.Store.Tasks(ctx, store.Query{Project: u.ProjectKey(false), Stage: stage, Limit: most})
		for i := range tasks {
			if tasks[i].HasOpenBranch() && u.Checkout.Owns(&tasks[i]) {
				open = append(open, &tasks[i])
			}
		}
	}
	for _, t := range u.Deliverer().MergedOrAmended(ctx, open) {
		Place(ctx, u, t).catchUp(ctx)
	}
}
