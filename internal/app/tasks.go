package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper/internal/secret/change"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A found is a task with the project that it belongs to.
type found struct {
	*task.Task
	// project is nil when the task's project is no longer where it was.
	project *workspace.Project
}

// An unknownTask is the error for an id that names none.
type unknownTask struct{ error }

func (u unknownTask) Unwrap() error { return u.error }

// find returns the task that an id, a prefix of one or "last" names.
func (a *App) find(ctx context.Context, ref string) (found, error) {
	if err := a.open(ctx); err != nil {
		return found{}, err
	}
	query := store.Query{IDPrefix: strings.ToLower(ref), Limit: 2}
	if ref == "last" {
		query = store.Query{Project: a.project.ID(), NoSteps: true, Limit: 1}
	}
	tasks, err := a.store.Tasks(ctx, query)
	switch {
	case err != nil:
		return found{}, err
	case ref == "last" && (len(tasks) == 0 || query.Project == ""):
		return found{}, &task.Problem{Kind: task.NothingRecorded, Cause: "this project has no tasks yet", Try: `temper run "a goal"`}
	case len(tasks) == 0 || ref == "":
		return found{}, unknownTask{task.Invalid(fmt.Sprintf("no task has an id that starts with %q", ref), "temper list")}
	case len(tasks) > 1:
		return found{}, task.Invalid(fmt.Sprintf("%q could be %s, %s or more", ref, tasks[0].ID, tasks[1].ID), "give more of the id")
	}
	f := a.place(ctx, &tasks[0])
	if f.project != nil {
		a.learnSecrets(f.project, f.Origin.Dir, f.Spec.Workspace.Copy)
	}
	if err = a.settle(ctx, f); err == nil {
		a.fetchWork(ctx, f)
	}
	return f, err
}

// newest returns the id of the project's newest task that matches, if any does. It reads only about as far back as that.
func (a *App) newest(ctx context.Context, matches func(task.Task) bool) (string, error) {
	for limit := 16; ; limit *= 8 {
		tasks, err := a.store.Tasks(ctx, store.Query{Project: a.scope(false), NoSteps: true, Limit: limit})
		if at := slices.IndexFunc(tasks, matches); at >= 0 {
			return tasks[at].ID, nil
		} else if err != nil || len(tasks) < limit {
			return "", err
		}
	}
}

// place finds a task's project: the one that the user is in, or else where the task started.
func (a *App) place(ctx context.Context, t *task.Task) found {
	usable := func(project *workspace.Project) bool {
		return project.Owns(t) && (project.Snapshots != nil || t.Spec.Config != nil)
	}
	if a.project.Root == t.Origin.Root && usable(a.project) {
		return found{t, a.project}
	}
	started, err := a.findProject(ctx, t.Origin.Root)
	startedThere := err == nil && usable(started)
	// Work in place belongs to its own worktree of the repository, as long as that is there.
	if startedThere && (t.Spec.Workspace.InPlace || started.ID() != a.project.ID()) {
		return found{t, started}
	}
	if usable(a.project) {
		return found{t, a.project}
	}
	if startedThere {
		return found{t, started}
	}
	return found{Task: t}
}

func (f found) needProject() error {
	if f.project != nil {
		return nil
	}
	return &task.Problem{Cause: fmt.Sprintf("the project of task %s is no longer at %s", f.ID, f.Origin.Root), Try: "run this from where it is now"}
}

// settle marks a task as interrupted if its process is gone, after saving and delivering its work.
func (a *App) settle(ctx context.Context, f found) error {
	if !f.Status.Held() {
		return nil
	}
	// A task that has a job in the queue will get a worker, whatever has become of its last.
	if f.Delegated() {
		if _, _, queued, err := a.store.Pulse(ctx, f.ID, laneOf(f.ID)); err != nil || queued {
			return err
		}
	}
	t, lease, err := a.store.Claim(ctx, f.ID)
	if errors.Is(err, store.ErrHeld) {
		return nil
	} else if err != nil {
		return err
	}
	defer lease.Release()
	if *f.Task = *t; !f.Status.Held() {
		return nil
	}
	inGit := f.project != nil && f.Spec.Config == nil && !f.Delegated()
	if inGit {
		if f.Work, err = f.project.Recover(ctx, f.Task); err != nil {
			return err
		}
	}
	f.Ending = task.Ending{Status: task.Interrupted, Reason: "Temper was killed, or the machine stopped"}
	if inGit {
		if f.Delivered, err = a.courierOf(f.project).Deliver(ctx, f.Task); err != nil {
			return err
		}
	}
	return lease.Save(f.Task, f.Event())
}

// take finds a task that has ended, and holds it.
func (a *App) take(ctx context.Context, ref string) (found, *store.Lease, error) {
	f, err := a.find(ctx, ref)
	if err != nil {
		return f, nil, err
	}
	if err := f.needProject(); err != nil {
		return f, nil, err
	}
	// Another command may hold the task for a moment, to settle it or to put its folders away.
	for try := 0; try < 5 && (!f.Delegated() || !f.Status.Held()); try++ {
		t, lease, err := a.store.Claim(ctx, f.ID)
		if err == nil && t.Status.Held() {
			lease.Release()
			return a.take(ctx, f.ID)
		}
		if !errors.Is(err, store.ErrHeld) {
			return found{t, f.project}, lease, err
		}
		if err := wait(ctx); err != nil {
			return f, nil, err
		}
	}
	return f, nil, &task.Problem{Kind: task.Conflict, Cause: "task " + f.ID + " is still running", Try: "wait for it, or stop it with temper cancel " + f.ID}
}

// A Listing selects tasks.
type Listing struct {
	AllProjects bool
	Resumable   bool
	// Kind, if set, selects runs of that kind.
	Kind task.RunKind
	// Limit is the most tasks to return, or zero for all.
	Limit int
}

// List returns tasks, newest first.
func (a *App) List(ctx context.Context, l Listing) ([]Receipt, error) {
	receipts := []Receipt{}
	if err := a.open(ctx); err != nil {
		return nil, err
	}
	project := a.scope(l.AllProjects)
	// A task whose process is gone is listed as what it has become.
	if _, err := a.live(ctx, project); err != nil {
		return nil, err
	}
	stages := []task.Stage{""}
	if l.Resumable {
		stages = []task.Stage{task.StageAsking, task.StageStopped, task.StageShelved}
	}
	var tasks []task.Task
	for _, stage := range stages {
		some, err := a.store.Tasks(ctx, store.Query{Project: project, Stage: stage, Begun: true, Limit: l.Limit})
		if tasks = append(tasks, some...); err != nil {
			return nil, err
		}
	}
	for i := range newestFirst(tasks) {
		if t := &tasks[i]; (l.Kind == "" || t.Run != nil && t.Run.Kind == l.Kind) && (l.Limit == 0 || len(receipts) < l.Limit) {
			receipts = append(receipts, a.receipt(t))
		}
	}
	return receipts, nil
}

// newestFirst sorts tasks, each run before its steps.
func newestFirst(tasks []task.Task) []task.Task {
	slices.SortStableFunc(tasks, func(a, b task.Task) int {
		return cmp.Or(b.Created.Compare(a.Created), cmp.Or(a.Step, &task.Step{Index: -2}).Index-cmp.Or(b.Step, &task.Step{Index: -2}).Index)
	})
	return tasks
}

// Show returns a task's receipt.
func (a *App) Show(ctx context.Context, ref string) (Receipt, error) {
	f, err := a.find(ctx, ref)
	if err != nil {
		return Receipt{}, err
	}
	return a.fullReceipt(ctx, f.project, f.Task), nil
}

// A Diff is a task's change.
type Diff struct {
	TaskID string `json:"task_id"`
	Patch  string `json:"diff"`
}

// Diff returns the change from a task's base to its work: as a patch, or with stat as a summary.
func (a *App) Diff(ctx context.Context, ref string, stat bool) (Diff, error) {
	// The work may hold a stored secret.
	if err := a.look(ctx); err != nil {
		return Diff{}, err
	} else if err := a.gatherKeys(ctx); err != nil {
		return Diff{}, err
	}
	f, err := a.find(ctx, ref)
	if err == nil {
		err = f.needProject()
	}
	if err != nil {
		return Diff{}, err
	}
	if f.Spec.Config != nil {
		proposed, err := a.changeOf(ctx, f)
		return Diff{TaskID: f.ID, Patch: proposed.Diff}, err
	}
	work := change.Change{Repo: f.project.Repo, From: string(f.Origin.Base), To: string(f.Work)}
	if stat {
		summary, err := work.Repo.Patch(ctx, work.From, work.To, true)
		return Diff{TaskID: f.ID, Patch: a.Mask(summary)}, err
	}
	patch, err := work.Patch(ctx, a.secrets())
	return Diff{TaskID: f.ID, Patch: patch}, err
}

// Logs passes a task's events to each, oldest first. With follow, it goes on until the task ends.
func (a *App) Logs(ctx context.Context, ref string, follow bool, each func(task.Event) error) error {
	f, err := a.find(ctx, ref)
	for seen := int64(0); err == nil; {
		var events []task.Event
		if events, err = a.store.Events(ctx, f.ID, seen); err != nil {
			return err
		}
		for _, event := range events {
			event.Text, seen = a.Mask(event.Text), event.Seq
			if err := each(event); err != nil {
				return err
			}
		}
		if !follow || !f.Status.Held() {
			return nil
		}
		err = a.refresh(ctx, &f)
	}
	return err
}

// refresh waits a moment, and reads the task again.
func (a *App) refresh(ctx context.Context, f *found) (err error) {
	if err := wait(ctx); err != nil {
		return err
	}
	if f.Task, err = a.store.Task(ctx, f.ID); err != nil {
		return err
	}
	return a.settle(ctx, *f)
}
