package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"temper/internal/git"
	"temper/internal/task"
	"temper/internal/watch"
)

// A task of a watch is one of many, so it gets less than others unless someone says otherwise.
const (
	watchIterations = 30
	watchBudgetUSD  = 1
)

// A Watching asks for a task each time that files change.
type Watching struct {
	Request
	// Dir is the folder to watch. Patterns and Ignore are relative to it.
	Dir              string
	Patterns, Ignore []string
	Flat, RunInitial bool
	Debounce         time.Duration
	// TotalBudgetUSD is for all tasks together. Zero leaves that to the settings.
	TotalBudgetUSD float64
	// Outputs are files that the caller writes meanwhile, which are no change.
	Outputs []string
	// Begin is called before each reaction, and End after it, with its task if there was one.
	Begin func()
	End   func(*Receipt) error
}

// request returns what each task is asked.
func (w Watching) request() Request {
	r := w.Request
	if r.watching = true; strings.TrimSpace(r.Goal) == "" && r.Spec == "" && len(r.Checks) > 0 {
		r.Goal = "Fix what keeps the checks from passing."
	}
	return r
}

// moveTo makes the watched folder the one that the user is in.
func (a *App) moveTo(dir string) error {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(a.Dir, dir)
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return task.Invalid("there is no folder "+dir+" to watch", "")
	}
	a.Dir = dir
	return nil
}

// PreviewWatch is Preview for the tasks of a watch.
func (a *App) PreviewWatch(ctx context.Context, w Watching) (Preview, error) {
	if _, err := watch.NewFilter(w.Patterns, w.Ignore, w.Flat); err != nil {
		return Preview{}, err
	}
	if err := a.moveTo(w.Dir); err != nil {
		return Preview{}, err
	}
	return a.Preview(ctx, w.request())
}

// A vigil is a watch under way. The agent works in a worktree, and finished work is merged into the user's files,
// so what the agent changed and what the user did meanwhile are always known apart.
type vigil struct {
	*App
	Watching
	filter watch.Filter
	// seen is the files as they were last dealt with, and byHooks what hooks have made of some since.
	seen    task.Snapshot
	byHooks map[string]git.Entry
	// total is what all tasks may spend, and totalSet whether a person chose that.
	total, spent float64
	totalSet     bool
	// told and trouble are what needs no repeating.
	told    map[string]bool
	trouble string
}

// WatchFiles runs a task after each change, until ctx ends or the budget is spent. The error is then a task.Ending.
func (a *App) WatchFiles(ctx context.Context, w Watching) error {
	filter, err := watch.NewFilter(w.Patterns, w.Ignore, w.Flat)
	if err != nil {
		return err
	}
	if err := a.moveTo(w.Dir); err != nil {
		return err
	}
	if err := a.open(ctx); err != nil {
		return err
	}
	if err := a.project.Attach(ctx); err != nil {
		return err
	}
	v := &vigil{App: a, Watching: w, filter: filter, byHooks: map[string]git.Entry{}, told: map[string]bool{}}
	// Watching starts first, so that no change falls between it and the first look.
	watcher, err := watch.New(filepath.Join(a.project.Root, a.project.From), filter, func(paths []string) []string { return a.project.Ignored(ctx, paths) })
	if err != nil {
		return err
	}
	defer watcher.Close()
	d, err := v.look(ctx, true)
	if err != nil {
		return err
	}
	limits := a.loaded.Limits()
	v.seen, v.total, v.totalSet = d.task.Origin.Base, cmp.Or(w.TotalBudgetUSD, max(limits.BudgetUSD, d.task.Spec.Limits.BudgetUSD)), w.TotalBudgetUSD > 0 || limits.BudgetSet
	a.aroundHook = v.noteHook
	v.announce(d, watcher.Folders())
	if a.pinHooks(); w.RunInitial {
		err = v.react(ctx, d, nil)
	} else {
		err = w.End(nil)
	}
	for err == nil {
		err = v.next(ctx, watcher)
	}
	return err
}

func (v *vigil) announce(d *draft, folders int) {
	v.notifyAll(v.news(d.notices))
	spend := "up to " + task.Dollars(v.total) + " in all"
	if !v.totalSet && d.task.Payer.Subscription {
		spend = "no budget applies"
	}
	v.say(fmt.Sprintf("watching %s in %s; %s; Ctrl-C stops", cmp.Or(strings.Join(v.Patterns, ", "), "all files"), task.Count(folders, "folder"), spend))
}

func (v *vigil) say(text string) { v.Watch(task.Event{Kind: task.EventWatch, Text: v.Mask(text)}) }

func (v *vigil) news(notices []string) []string {
	return slices.DeleteFunc(notices, func(notice string) (old bool) {
		old, v.told[notice] = v.told[notice], true
		return old
	})
}

// look drafts a task from the files, the settings and the spec as they are now.
func (v *vigil) look(ctx context.Context, first bool) (*draft, error) {
	// A file that was named needs no trust, so it is not read again once an agent's work may be in it.
	if first || v.ConfigFile == "" {
		if err := v.configure(ctx, v.onDisk, first); err != nil {
			return nil, err
		}
	}
	if err := v.project.Settled(); err != nil && (!first || v.RunInitial) {
		return nil, err
	}
	d, err := v.draft(ctx, v.project, v.request())
	if err != nil {
		return nil, err
	}
	return d, d.ready()
}

// next waits for a change, and deals with it. Only what ends the watch is an error.
func (v *vigil) next(ctx context.Context, watcher *watch.Watcher) error {
	if err := watcher.Await(ctx); err != nil {
		return err
	}
	var d *draft
	var changes []string
	var trouble error
	// In a large project looking takes a while, so it is done while the debounce time runs, and again if that starts over.
	for settled := false; !settled; {
		lull, err := watcher.Quiet(ctx, v.Debounce/5)
		if lull && err == nil {
			if d, trouble = v.look(ctx, false); trouble == nil {
				changes, trouble = v.changes(ctx, d.task.Origin.Base)
			}
			settled, err = watcher.Quiet(ctx, v.Debounce)
		}
		if err != nil {
			return err
		}
	}
	if v.endure(trouble); trouble != nil || len(changes) == 0 {
		return nil
	}
	return v.react(ctx, d, changes)
}

// endure reports what keeps a task from starting. The user may be halfway through an edit of the settings or the spec.
func (v *vigil) endure(trouble error) {
	if trouble == nil {
		v.trouble = ""
	} else if trouble.Error() != v.trouble {
		v.trouble = trouble.Error()
		v.notify(v.trouble + "; still watching")
	}
}

// changes describes what matters of all that differs from the files as last seen.
func (v *vigil) changes(ctx context.Context, now task.Snapshot) ([]string, error) {
	all, err := v.project.Repo.Diff(ctx, string(v.seen), string(now))
	var lines []string
	for _, change := range all {
		name, _ := filepath.Rel(v.project.From, change.Path)
		if made, hooked := v.byHooks[change.Path]; !filepath.IsLocal(name) || !v.filter.Wants(name) || hooked && made == change.New || v.isOutput(change.Path) {
			continue
		}
		line := change.Path
		if !change.Old.Exists() {
			line += " (new)"
		} else if !change.New.Exists() {
			line += " (deleted)"
		}
		lines = append(lines, line)
	}
	return lines, err
}

func (v *vigil) isOutput(name string) bool {
	info, err := os.Stat(v.absolute(name))
	return err == nil && slices.ContainsFunc(append(slices.Clip(v.Outputs), v.absolute(v.loaded.Logging.File)), func(output string) bool {
		other, err := os.Stat(output)
		return err == nil && os.SameFile(info, other)
	})
}

// noteHook remembers what changes while a hook runs, so that a hook that writes to the project starts no task.
func (v *vigil) noteHook(ctx context.Context) func() {
	before, _ := v.project.Snapshot(ctx) // If these fail, so will the next look.
	return func() {
		after, _ := v.project.Snapshot(ctx)
		changes, _ := v.project.Repo.Diff(ctx, string(before), string(after))
		for _, change := range changes {
			v.byHooks[change.Path] = change.New
		}
	}
}

// react runs one task, unless checks were named and they pass.
func (v *vigil) react(ctx context.Context, d *draft, changes []string) error {
	const mostChanges = 50
	t := d.task
	v.Begin()
	v.seen, d.notices = t.Origin.Base, v.news(d.notices)
	if clear(v.byHooks); len(changes) > 0 {
		v.say("changed: " + task.Some(changes, 5))
		t.Spec.Goal += "\n\nThese files have just changed: " + v.Mask(task.Printable(task.Some(changes, mostChanges)))
	}
	if len(v.Checks) > 0 {
		verdict, err := v.hear(ctx, v.project, t.Origin, t.Spec, t.Origin.Base, func(event task.Event) {
			// The judge's words for checks are of a base and a result, and here there are only the files.
			if event.Text = v.Mask(event.Text); event.Kind != task.EventCheck {
				v.Watch(event)
			}
		})
		if err != nil {
			return v.fail(ctx, err)
		}
		if verdict.Outcome == task.Pass {
			v.say("the checks pass, so no agent is called")
			return v.End(nil)
		}
		v.say("the checks fail: " + verdict.Reason)
		t.Spec.Goal += "\n\n" + v.Mask(verdict.Findings)
	}

	limits := &t.Spec.Limits
	counts := v.totalSet || !t.Payer.Subscription
	if counts {
		limits.BudgetUSD = min(limits.BudgetUSD, v.total-v.spent)
		limits.BudgetSet = limits.BudgetSet || v.TotalBudgetUSD > 0
	}
	r, err := v.start(ctx, d)
	if err != nil {
		return v.fail(ctx, err)
	}
	if r.InPlace {
		v.seen = t.Work
	}
	if err := v.End(&r); err != nil || !counts {
		return err
	}
	if v.spent += r.CostUSD; v.spent >= v.total-1e-6 {
		return task.Ending{Status: task.BudgetExceeded, Reason: "the watch has spent " + task.Dollars(v.spent) + " of its " + task.Dollars(v.total), Try: "start it again, or raise --total-budget"}
	}
	return nil
}

// fail ends a reaction that came to no task.
func (v *vigil) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	v.notify(err.Error())
	return v.End(nil)
}
