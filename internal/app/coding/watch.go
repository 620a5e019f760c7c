package coding

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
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
	End   func(*record.Receipt) error
}

// request returns what each task is asked.
func (w Watching) request() Request {
	r := w.Request
	r.watching = true
	if strings.TrimSpace(r.Goal) == "" && r.Spec == "" && len(r.Checks) > 0 {
		r.Goal = "Fix what keeps the checks from passing."
	}
	return r
}

// watchedBy returns the user in the folder that is to be watched.
func (w Watching) watchedBy(ctx context.Context, u *scope.User) (*scope.User, error) {
	caller := u.Caller
	caller.Dir = w.Dir
	if !filepath.IsAbs(w.Dir) {
		caller.Dir = filepath.Join(u.Dir, w.Dir)
	}
	if info, err := os.Stat(caller.Dir); err != nil || !info.IsDir() {
		return nil, task.Invalid("there is no folder "+caller.Dir+" to watch", "")
	}
	return u.For(ctx, caller)
}

// PreviewWatch is PreviewRun for the tasks of a watch.
func PreviewWatch(ctx context.Context, u *scope.User, w Watching) (Preview, error) {
	if _, err := watch.NewFilter(w.Patterns, w.Ignore, w.Flat); err != nil {
		return Preview{}, err
	}
	u, err := w.watchedBy(ctx, u)
	if err != nil {
		return Preview{}, err
	}
	p, err := u.Project(ctx, scope.Source{})
	if err != nil {
		return Preview{}, err
	}
	return PreviewRun(ctx, p, w.request())
}

// A watchLoop is a watch under way. The agent works in a worktree, and finished work is merged into the user's files,
// so what the agent changed and what the user did meanwhile are always known apart.
type watchLoop struct {
	Watching
	// scope has the settings as they were last read.
	scope  *scope.Project
	filter watch.Filter
	// pins are from before the first task, whose work may change a hook's script.
	pins runner.Pins
	// seen is the files as they were last dealt with, and byHooks what hooks have made of some since.
	seen    task.Snapshot
	byHooks map[string]git.Entry
	// total is what all tasks may spend, and totalSet whether a person chose that.
	total, spent float64
	totalSet     bool
	// trouble is what last kept a task from starting, and needs no repeating.
	trouble string
}

// WatchFiles runs a task after each change, until ctx ends or the budget is spent. The error is then a task.Ending.
func WatchFiles(ctx context.Context, u *scope.User, w Watching) error {
	filter, err := watch.NewFilter(w.Patterns, w.Ignore, w.Flat)
	if err != nil {
		return err
	}
	u, err = w.watchedBy(ctx, u)
	if err != nil {
		return err
	}
	checkout := u.Checkout
	if err := checkout.Attach(ctx); err != nil {
		return err
	}
	// Watching starts first, so that no change falls between it and the first look.
	ignored := func(paths []string) []string { return checkout.Ignored(ctx, paths) }
	watcher, err := watch.New(filepath.Join(checkout.Root, checkout.From), filter, ignored)
	if err != nil {
		return err
	}
	defer watcher.Close()
	p, err := u.Project(ctx, scope.Source{OfferTrust: true})
	if err != nil {
		return err
	}
	v := &watchLoop{Watching: w, scope: p, filter: filter, pins: runner.Pins{}, byHooks: map[string]git.Entry{}}
	err = v.begin(ctx, watcher.Folders())
	for err == nil {
		err = v.next(ctx, watcher)
	}
	return err
}

// begin takes the first look at the files, says what is watched, and runs the first task if that was asked for.
func (v *watchLoop) begin(ctx context.Context, folders int) error {
	if err := v.scope.Checkout.Settled(); err != nil && v.RunInitial {
		return err
	}
	d, err := v.draft(ctx)
	if err != nil {
		return err
	}
	limits := v.scope.Settings.Limits()
	v.seen = d.Task.Origin.Base
	v.total = cmp.Or(v.TotalBudgetUSD, max(limits.BudgetUSD, d.Task.Spec.Limits.BudgetUSD))
	v.totalSet = v.TotalBudgetUSD > 0 || limits.BudgetSet
	v.pins.Add(v.scope)

	v.scope.Notice(v.news(d.Notices)...)
	spend := "up to " + task.Dollars(v.total) + " in all"
	if !v.totalSet && d.Task.Payer.Subscription {
		spend = "no budget applies"
	}
	patterns := cmp.Or(strings.Join(v.Patterns, ", "), "all files")
	v.say(fmt.Sprintf("watching %s in %s; %s; Ctrl-C stops", patterns, task.Count(folders, "folder"), spend))
	if v.RunInitial {
		return v.react(ctx, d, nil)
	}
	return v.End(nil)
}

func (v *watchLoop) say(text string) {
	v.scope.Event(task.Event{Kind: task.EventWatch, Text: v.scope.Mask(text)})
}

// news returns those of the notices that have not been given yet.
func (v *watchLoop) news(notices []string) []string {
	return slices.DeleteFunc(slices.Clone(notices), func(notice string) bool { return !v.scope.IsNews(notice) })
}

// draft works out a task from the files and the spec as they are now.
func (v *watchLoop) draft(ctx context.Context) (*draft, error) {
	d, err := newDraft(ctx, v.scope, v.request())
	if err != nil {
		return nil, err
	}
	return d, d.kind.missingAgent()
}

// look reads the settings again, and returns a task with the changes that it would be for.
func (v *watchLoop) look(ctx context.Context) (_ *draft, changes []string, _ error) {
	// A file that was named needs no trust, so it is not read again once an agent's work may be in it.
	if v.scope.ConfigFile == "" {
		p, err := v.scope.Reread(ctx)
		if err != nil {
			return nil, nil, err
		}
		v.scope = p
	}
	if err := v.scope.Checkout.Settled(); err != nil {
		return nil, nil, err
	}
	d, err := v.draft(ctx)
	if err != nil {
		return nil, nil, err
	}
	changes, err = v.changes(ctx, d.Task.Origin.Base)
	return d, changes, err
}

// next waits for a change, and deals with it. Only what ends the watch is an error.
func (v *watchLoop) next(ctx context.Context, watcher *watch.Watcher) error {
	if err := watcher.Await(ctx); err != nil {
		return err
	}
	var d *draft
	var changes []string
	var trouble error
	// In a large project looking takes a while, so it is done while the debounce time runs, and again
	// if that starts over.
	for settled := false; !settled; {
		lull, err := watcher.Quiet(ctx, v.Debounce/5)
		if lull && err == nil {
			d, changes, trouble = v.look(ctx)
			settled, err = watcher.Quiet(ctx, v.Debounce)
		}
		if err != nil {
			return err
		}
	}
	v.endure(trouble)
	if trouble != nil || len(changes) == 0 {
		return nil
	}
	return v.react(ctx, d, changes)
}

// endure reports what keeps a task from starting. The user may be halfway through an edit of the settings or the spec.
func (v *watchLoop) endure(trouble error) {
	if trouble == nil {
		v.trouble = ""
	} else if trouble.Error() != v.trouble {
		v.trouble = trouble.Error()
		v.scope.Notice(v.trouble + "; still watching")
	}
}

// changes describes what matters of all that differs from the files as last seen.
func (v *watchLoop) changes(ctx context.Context, now task.Snapshot) ([]string, error) {
	all, err := v.scope.Checkout.Repo.Diff(ctx, string(v.seen), string(now))
	var lines []string
	for _, change := range all {
		name, _ := filepath.Rel(v.scope.Checkout.From, change.Path)
		if made, hooked := v.byHooks[change.Path]; !filepath.IsLocal(name) ||
			!v.filter.Wants(name) || hooked && made == change.New || v.isOutput(change.Path) {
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

func (v *watchLoop) isOutput(name string) bool {
	info, err := os.Stat(v.scope.Absolute(name))
	return err == nil &&
		slices.ContainsFunc(append(slices.Clip(v.Outputs), v.scope.Absolute(v.scope.Settings.Logging.File)),
			func(output string) bool {
				other, err := os.Stat(output)
				return err == nil && os.SameFile(info, other)
			})
}

// noteHook remembers what changes while a hook runs, so that a hook that writes to the project starts no task.
func (v *watchLoop) noteHook(ctx context.Context) func() {
	before, _ := v.scope.Checkout.Snapshot(ctx) // If these fail, so will the next look.
	return func() {
		after, _ := v.scope.Checkout.Snapshot(ctx)
		changes, _ := v.scope.Checkout.Repo.Diff(ctx, string(before), string(after))
		for _, change := range changes {
			v.byHooks[change.Path] = change.New
		}
	}
}

// react runs one task, unless checks were named and they pass.
func (v *watchLoop) react(ctx context.Context, d *draft, changes []string) error {
	const mostChanges = 50
	t := d.Task
	v.Begin()
	v.seen, d.Notices = t.Origin.Base, v.news(d.Notices)
	clear(v.byHooks)
	if len(changes) > 0 {
		v.say("changed: " + task.Some(changes, 5))
		t.Spec.Goal += "\n\nThese files have just changed: " +
			v.scope.Mask(task.Printable(task.Some(changes, mostChanges)))
	}
	if len(v.Checks) > 0 {
		verdict, err := judgeTree(ctx, d.Scope, t.Origin, t.Spec, t.Origin.Base, func(event task.Event) {
			// The judge's words for checks are of a base and a result, and here there are only the files.
			event.Text = d.Scope.Mask(event.Text)
			if event.Kind != task.EventCheck {
				v.scope.Event(event)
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
		t.Spec.Goal += "\n\n" + v.scope.Mask(verdict.Findings)
	}

	limits := &t.Spec.Limits
	counts := v.totalSet || !t.Payer.Subscription
	if counts {
		limits.BudgetUSD = min(limits.BudgetUSD, v.total-v.spent)
		limits.BudgetSet = limits.BudgetSet || v.TotalBudgetUSD > 0
	}
	r, err := d.start(ctx, runner.Options{Pins: v.pins, AroundHook: v.noteHook})
	if err != nil {
		return v.fail(ctx, err)
	}
	if r.InPlace {
		v.seen = t.Work
	}
	if err := v.End(&r); err != nil || !counts {
		return err
	}
	v.spent += r.CostUSD
	if v.spent >= v.total-1e-6 {
		return task.Ending{
			Status: task.BudgetExceeded, Reason: "the watch has spent " + task.Dollars(v.spent) +
				" of its " + task.Dollars(v.total), Try: "start it again, or raise --total-budget",
		}
	}
	return nil
}

// fail ends a reaction that came to no task.
func (v *watchLoop) fail(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	v.scope.Notice(err.Error())
	return v.End(nil)
}
