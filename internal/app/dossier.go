package app

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"temper/internal/engine"
	"temper/internal/store"
	"temper/internal/task"
)

// A Dossier is all that there is to see of one task.
type Dossier struct {
	Receipt
	Root  string
	Nodes []Node
	Turns []Turn
	// Unread says why there is no Patch, where it could not be read.
	Patch, Unread string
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

// Dossier returns a task's, with at most so many of its events after a given one.
func (a *App) Dossier(ctx context.Context, ref string, after int64, most int) (d Dossier, err error) {
	// The diff comes first, as it makes the stored secrets known.
	diff, unread := a.Diff(ctx, ref, false)
	f, err := a.find(ctx, ref)
	if err != nil {
		return d, err
	}
	d = Dossier{Receipt: a.fullReceipt(ctx, f.project, f.Task), Root: f.Origin.Root, Patch: diff.Patch}
	if d.Change != nil {
		// What is approved by the digest is what is shown, also if the task has moved on in between.
		d.Patch = d.Diff
	} else if unread != nil {
		d.Unread = a.Mask(unread.Error())
	}
	for i, it := range f.Iterations {
		d.Turns = append(d.Turns, Turn{i + 1, a.Mask(it.Message), it.CostUSD, *cmp.Or(it.Verdict, &task.Verdict{})})
	}
	d.Untaken, err = a.store.Guidance(ctx, f.Task)
	if err != nil {
		return d, err
	}
	d.Nodes, err = a.nodesOf(ctx, f)
	if err != nil {
		return d, err
	}
	d.Events, d.LastEvent, err = a.tail(ctx, f.ID, after, most)
	return d, err
}

// tail returns, of a task's last events, those that say something to a person, and the number of the very last.
func (a *App) tail(ctx context.Context, id string, after int64, most int) ([]task.Event, int64, error) {
	const mostBytes = 4000
	last, _, _, err := a.store.Pulse(ctx, id, "")
	if err != nil {
		return nil, 0, err
	}
	events, err := a.store.Events(ctx, id, max(after, last-int64(most)))
	for i, event := range events {
		events[i].Text, last = task.Clip(a.Mask(event.Text), mostBytes), event.Seq
	}
	return slices.DeleteFunc(events, func(e task.Event) bool { return e.Kind.Bookkeeping() }), last, err
}

// Doing returns the last thing that a task has said or done.
func (a *App) Doing(ctx context.Context, id string) (string, error) {
	events, _, err := a.tail(ctx, id, 0, 5)
	if len(events) == 0 {
		return "", err
	}
	return events[len(events)-1].Text, err
}

// A Node is a step, with its place in its run's graph.
type Node struct {
	Receipt
	// Stage is the number of steps that must run one after another, up to and including this one.
	Stage int
	// Needs names the steps that it builds on, and After has their positions.
	Needs  []string
	After  []int
	Module string
}

// Graph returns a run's steps. A task by itself has none.
func (a *App) Graph(ctx context.Context, ref string) ([]Node, error) {
	f, err := a.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	return a.nodesOf(ctx, f)
}

func (a *App) nodesOf(ctx context.Context, run found) (nodes []Node, _ error) {
	steps, err := a.stepsOf(ctx, run)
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
		node := Node{a.receipt(step), graph.Stage(i), []string{}, graph.Needs(i), cmp.Or(step.Spec.Config, &task.ConfigSpec{}).Module}
		for _, needed := range node.After {
			node.Needs = append(node.Needs, places[needed].Name)
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

// Beat returns what differs once a task or one of its steps has changed, or for "" any task. Once the App is open, any goroutine may call it.
func (a *App) Beat(ctx context.Context, id string) (store.Beat, error) {
	if err := a.open(ctx); err != nil {
		return store.Beat{}, err
	}
	return a.store.Beat(ctx, id)
}

// AwaitChanges calls changed at once, and then after each change of the Beat, until ctx ends or it fails.
func (a *App) AwaitChanges(ctx context.Context, id string, changed func() error) error {
	for known := (*store.Beat)(nil); ; {
		beat, err := a.Beat(ctx, id)
		if err == nil && (known == nil || beat != *known) {
			known, err = &beat, changed()
		}
		if err != nil {
			return err
		}
		if err := wait(ctx); err != nil {
			return err
		}
	}
}

// Proposed returns the files of a generated change or a plan, masked.
func (a *App) Proposed(r Receipt) []ConfigFile {
	files := []ConfigFile{}
	proposed := cmp.Or(r.Change, &Change{}).proposed
	for _, name := range proposed.Paths() {
		files = append(files, ConfigFile{name, new(a.concealer()(proposed[name].Text))})
	}
	return files
}

// Inside returns the whole path of a file or folder of the project's. It does not tell whether one outside is there.
func (a *App) Inside(ctx context.Context, name string) (string, error) {
	if err := a.open(ctx); err != nil {
		return "", err
	}
	within, err := a.fromTop(name)
	if err != nil {
		return "", task.Invalid("there is no "+task.Clip(name, 200)+" inside this project", "")
	}
	return filepath.Join(a.project.Root, within), nil
}

// IsUnknownTask reports whether an error is that no task has the id that was given.
func IsUnknownTask(err error) bool {
	_, unknown := errors.AsType[unknownTask](err)
	return unknown
}
