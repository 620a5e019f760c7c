package app

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"temper/internal/task"
)

// A Resumption says how to go on with a task or a run.
type Resumption struct {
	Caps
	Confining
	Yolo bool
	// FromIteration, if set, goes back to the files as that iteration left them; 0 is the base.
	FromIteration *int
	// FromStep, if set, has that step of a run done again, with all that build on it.
	FromStep string

	// afresh drops what the failed tasks of a plan have proposed.
	afresh bool
}

// Resume goes on with a task that has stopped, with its budget, permissions and conversation. A step goes on with its run.
func (a *App) Resume(ctx context.Context, ref string, r Resumption) (Receipt, error) {
	named, err := a.find(ctx, ref)
	if err != nil {
		return Receipt{}, err
	}
	f, lease, err := a.take(ctx, cmp.Or(named.Step, &task.Step{Run: named.ID}).Run)
	if err != nil {
		return Receipt{}, err
	}
	a.project = f.project
	job := &job{App: a, project: f.project, task: f.Task, lease: lease}
	defer job.release()
	switch {
	case f.Run != nil && r.FromIteration != nil:
		return Receipt{}, task.Invalid(f.ID+" is a run, which has steps and no iterations", "--from-step NAME")
	case f.Spec.Config != nil && (r.Yolo || r.choosesSandbox()):
		return Receipt{}, task.Invalid(f.ID+" writes config files, and has no agent to confine", "leave out those flags")
	case r.FromStep != "" && (f.Run == nil || f.Run.Kind == task.BestOf):
		return Receipt{}, task.Invalid(f.ID+" has no steps", "--from-iteration N")
	case f.Status.Done() && f.OwesPullRequest() && r.FromIteration == nil && r.FromStep == "":
		return job.proposeAgain(ctx)
	case (f.Status.Done() || f.Status == task.AwaitingApproval) && r.FromIteration == nil && r.FromStep == "":
		a.notify(fmt.Sprintf("task %s is already %s", f.ID, f.Status))
		return a.fullReceipt(ctx, f.project, f.Task), nil
	case f.Fate == task.Merged || f.Fate == task.Applied || f.Fate == task.Discarded && f.Spec.Workspace.InPlace:
		return Receipt{}, task.Invalid(fmt.Sprintf("task %s has been %s", f.ID, f.Fate), "start a new one with temper run")
	}

	if err := a.configure(ctx, a.onDisk, false); err != nil {
		return Receipt{}, err
	}
	// A delegated task's sandbox is its last worker's, which this machine need not have.
	if !f.Delegated() || r.choosesSandbox() {
		if f.Spec.Sandbox, err = a.reconfine(ctx, f.Spec, r.Confining); err != nil {
			return Receipt{}, err
		}
	}
	d := &draft{task: f.Task}
	if f.Spec.Config == nil {
		d.files = a.locate(ctx, f.project, &f.Origin)
	}
	if f.Run != nil {
		err = a.reopenRun(ctx, job, d, r, named.ID)
	} else if err = a.reopenIn(ctx, f, r); err == nil {
		err = a.staff(ctx, f.project, d, f.Task)
	}
	if err == nil {
		err = d.ready()
	}
	if err == nil && f.Run == nil && f.Spec.Config == nil && !f.Delegated() {
		err = job.open(ctx, d.teams[0])
	}
	if err != nil {
		return Receipt{}, err
	}
	a.learnSecrets(f.project, f.Origin.Dir, f.Spec.Workspace.Copy)
	d.notices = append(d.notices, a.unmet(f.project, f.Task)...)
	return job.see(ctx, d)
}

// reopenIn is reopen for a task that has a worktree. An error, such as a full disk, may have kept its last turn from being snapshotted.
func (a *App) reopenIn(ctx context.Context, f found, r Resumption) (err error) {
	if f.Status == task.Errored && f.MidTurn && f.Spec.Config == nil && !f.Spec.Workspace.InPlace && !f.Delegated() {
		if f.Work, err = f.project.Recover(ctx, f.Task); err != nil {
			return err
		}
	}
	return a.reopen(f.Task, r)
}

// reopen changes a task so that the loop goes on with it.
func (a *App) reopen(t *task.Task, r Resumption) error {
	if r.Yolo && t.Spec.WantsAnswer() {
		return task.Invalid("task "+t.ID+" is read-only, which cannot go with --yolo", "")
	}
	if s := a.loaded; t.Status == task.Errored && !t.Spec.WantsAnswer() {
		// These are what the remedy for an error tells the user to change.
		t.Spec.Workspace.Setup, t.Spec.Workspace.Copy, t.Spec.Agent.Auth = s.Workspace.Setup, s.Workspace.Copy, s.Agent.Auth
		if tree := t.Spec.Workspace.Services.Tree; tree != "" {
			t.Spec.Workspace.Services = servicesIn(s.Settings)
			t.Spec.Workspace.Services.Tree = tree
		}
	}
	if t.Spec.Config != nil {
		if r.afresh && t.Run == nil {
			r.FromIteration = new(0)
		}
		t.Spec.Limits.Iterations = *cmp.Or(r.FromIteration, new(len(t.Iterations))) + rounds
	}
	r.applyTo(&t.Spec.Limits)
	t.Spec.Limits.MonthlyUSD, t.Spec.Agent.Yolo = a.loaded.Limits().MonthlyUSD, t.Spec.Agent.Yolo || r.Yolo
	t.Spec.Workspace.Written = false // From here on, an agent works in the user's own files.
	t.Fate, t.Approved, t.Spec.Limits.DailyUSD = "", false, a.loaded.Limits().DailyUSD
	if from := r.FromIteration; from != nil {
		if *from < 0 || *from > len(t.Iterations) {
			return task.Invalid(fmt.Sprintf("task %s has had %s", t.ID, task.Count(len(t.Iterations), "iteration")),
				fmt.Sprintf("--from-iteration with a number from 0 to %d", len(t.Iterations)))
		}
		t.Iterations, t.Reopened, t.Work, t.Conversation, t.MidTurn = t.Iterations[:*from], *from, t.Origin.Base, "", false
		if last := t.Last(); last != nil {
			t.Work = last.Snapshot
		}
		return nil
	}
	// A task that was cut short goes on as if it had not been. One that ended by its own rules gets another try.
	cutShort := slices.Contains([]task.Status{task.Interrupted, task.Cancelled, task.TimedOut, task.BudgetExceeded}, t.Status) ||
		t.Status == task.Errored && t.Verdict() == nil && !t.Spec.WantsAnswer()
	if !cutShort {
		t.Reopened = len(t.Iterations)
	}
	return nil
}
