package report

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"temper/internal/app/check"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/poll"
	"temper/internal/store"
	"temper/internal/task"
)

// A TaskDetail is all that there is to see of one task.
type TaskDetail struct {
	record.Receipt
	Root  string
	Nodes []Node
	Turns []Turn
	// Into is the branch that a merge would go into, and Target the one that an update would move the work onto.
	// Outdated is true where the work has not been judged on that as it is now.
	Into, Target string
	Outdated     bool
	// Events are those that say something to a person, up to LastEvent.
	Events    []task.Event
	LastEvent int64
	// Untaken is guidance that the agent has yet to get.
	Untaken []string
}

// A Turn is an iteration, with what the judge made of it. Its Verdict is empty if it was not judged.
type Turn struct {
	Number  int
	Message string
	CostUSD float64
	task.Verdict
}

// Detail returns a task's, with at most so many of its events after a given one.
func Detail(ctx context.Context, f record.Found, after int64, most int) (d TaskDetail, err error) {
	p := f.Scope
	d = TaskDetail{Receipt: f.Receipt(ctx), Root: f.Origin.Root}
	if f.Step != nil {
		run, err := p.Store.Task(ctx, f.Step.Run)
		if err != nil {
			return d, err
		}
		if err := seeInRun(ctx, p, &d.Receipt, f.Task, run); err != nil {
			return d, err
		}
	}
	if !f.Gone && f.HasOpenBranch() {
		d.findBranches(ctx, f)
	}
	for i, it := range f.Iterations {
		d.Turns = append(d.Turns, Turn{
			i + 1, f.Scope.Mask(it.Message), it.CostUSD, *cmp.Or(it.Verdict, &task.Verdict{}),
		})
	}
	d.Untaken, err = p.Store.Guidance(ctx, f.Task)
	if err != nil {
		return d, err
	}
	d.Nodes, err = nodesOf(ctx, p, f)
	if err != nil {
		return d, err
	}
	d.Events, d.LastEvent, err = lastEvents(ctx, f.Scope, f.ID, after, most)
	return d, err
}

// findBranches looks where the work would go. What git cannot say here, the merge or the update reports.
func (d *TaskDetail) findBranches(ctx context.Context, f record.Found) {
	repo := f.Scope.Checkout.User
	branch, _ := repo.CurrentBranch(ctx)
	d.Into, d.Target = cmp.Or(branch, "HEAD"), f.Spec.Workspace.Target
	tip, _ := repo.Resolve(ctx, "refs/heads/"+d.Target)
	if tip == "" {
		d.Target = d.Into
		tip, _ = repo.Resolve(ctx, "HEAD")
	}
	d.Outdated = f.Behind || tip != f.Origin.Head || f.Status.HasResult() && f.Verdict() == nil
}

// seeInRun gives a step's receipt what it has of its run: that it is withdrawn with it, or waits for its turn with an
// answer.
func seeInRun(ctx context.Context, u *scope.User, r *record.Receipt, step, run *task.Task) error {
	if (task.Standing{Disposition: run.Disposition}).Withdrawn() {
		r.Disposition = run.Disposition
	}
	if step.Status != task.Blocked {
		return nil
	}
	told, err := u.Store.Guidance(ctx, step)
	r.Answered = len(told) > 0 && run.Status.Held()
	return err
}

// lastEvents returns, of a task's last events, those that say something to a person, and the number of the very last.
func lastEvents(ctx context.Context, u *scope.User, id string, after int64, most int) ([]task.Event, int64, error) {
	const mostBytes = 4000
	last, _, _, err := u.Store.Pulse(ctx, id, "")
	if err != nil {
		return nil, 0, err
	}
	events, err := u.Store.Events(ctx, id, max(after, last-int64(most)))
	for i, event := range events {
		events[i].Text, last = task.Clip(u.Mask(event.Text), mostBytes), event.Seq
	}
	return slices.DeleteFunc(events, func(e task.Event) bool { return e.Kind.Bookkeeping() }), last, err
}

// Doing returns the last thing that a task has said or done.
func Doing(ctx context.Context, u *scope.User, id string) (string, error) {
	events, _, err := lastEvents(ctx, u, id, 0, 5)
	if len(events) == 0 {
		return "", err
	}
	return events[len(events)-1].Text, err
}

// A Node is a step, with its place in its run's graph.
type Node struct {
	record.Receipt
	// Stage is the number of steps that must run one after another, up to and including this one.
	Stage int
	// Needs names the steps that it builds on, and After has their positions.
	Needs  []string
	After  []int
	Module string
}

// Graph returns a run's steps. A task by itself has none.
func Graph(ctx context.Context, u *scope.User, ref string) ([]Node, error) {
	f, err := record.Find(ctx, u, ref)
	if err != nil {
		return nil, err
	}
	return nodesOf(ctx, u, f)
}

func nodesOf(ctx context.Context, u *scope.User, run record.Found) (nodes []Node, _ error) {
	steps, err := run.Steps(ctx)
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	var places []task.Place
	for _, step := range steps {
		places = append(places, step.Step.Place)
	}
	graph, err := engine.NewGraph(places)
	if err != nil {
		return nil, err
	}
	for i, step := range steps {
		node := Node{
			record.ReceiptOf(u, step), graph.Stage(i), []string{}, graph.Needs(i),
			cmp.Or(step.Spec.Config, &task.ConfigSpec{}).Module,
		}
		if err := seeInRun(ctx, u, &node.Receipt, step, run.Task); err != nil {
			return nil, err
		}
		for _, needed := range node.After {
			node.Needs = append(node.Needs, places[needed].Name)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// Beat returns what differs once a task or one of its steps has changed, or for "" any task.
// Once the App is open, any goroutine may call it.
func Beat(ctx context.Context, u *scope.User, id string) (store.Beat, error) {
	return u.Store.Beat(ctx, id)
}

// AwaitChanges calls changed at once, and then after each change of the Beat, until ctx ends or it fails.
func AwaitChanges(ctx context.Context, u *scope.User, id string, changed func() error) error {
	for known := (*store.Beat)(nil); ; {
		beat, err := Beat(ctx, u, id)
		if err == nil && (known == nil || beat != *known) {
			known, err = &beat, changed()
		}
		if err != nil {
			return err
		}
		if err := poll.Sleep(ctx, poll.Usual); err != nil {
			return err
		}
	}
}

// Proposed returns the files of a generated change or a plan, masked.
func Proposed(u *scope.User, r record.Receipt) []check.ConfigFile {
	files := []check.ConfigFile{}
	proposed := cmp.Or(r.Change, &record.Change{}).Proposed
	for _, name := range proposed.Paths() {
		files = append(files, check.ConfigFile{Path: name, Content: new(u.ConfigMasker()(proposed[name].Text))})
	}
	return files
}

// Inside returns the whole path of a file or folder of the project's. It does not tell whether one outside is there.
func Inside(u *scope.User, name string) (string, error) {
	within, err := u.FromTop(name)
	if err != nil {
		return "", task.Invalid("there is no "+task.Clip(name, 200)+" inside this project", "")
	}
	return filepath.Join(u.Checkout.Root, within), nil
}
