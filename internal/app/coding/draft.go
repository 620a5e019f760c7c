package coding

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/app/catalog"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/detect"
	"temper/internal/source"
	"temper/internal/stack"
	"temper/internal/task"
)

// Run starts a task, or a run of several, and sees it to its end. An error means that it never started, or could not
// be stored.
func Run(ctx context.Context, p *scope.Project, r Request, o runner.Options) (record.Receipt, error) {
	if err := p.Checkout.Attach(ctx); err != nil {
		return record.Receipt{}, err
	}
	d, err := newDraft(ctx, p, r)
	if err != nil {
		return record.Receipt{}, err
	}
	return d.start(ctx, o)
}

// A draft is a task that is worked out, and not yet stored.
type draft struct {
	runner.Draft
	kind *kind
	// earlier is the task that it starts from, if any.
	earlier *task.Task
}

// start makes sure of all that a task needs before it is stored, and then sees it to its end.
func (d *draft) start(ctx context.Context, o runner.Options) (record.Receipt, error) {
	t, checkout := d.Task, d.Scope.Checkout
	d.takeConversation()
	err := d.kind.open(ctx)
	switch {
	case err != nil:
	case t.Delegated():
		d.kind.relay = checkout.Relay(t)
		err = d.kind.relay.Send(ctx, t.Work, t.Origin.Head)
	case t.Run != nil:
		err = checkout.Snapshots.Keep(ctx, t.ID, t.Work)
	}
	if err != nil {
		return record.Receipt{}, err
	}
	return runner.Start(ctx, d.Draft, o)
}

// newDraft works out all that a request comes to. It writes only a snapshot.
func newDraft(ctx context.Context, p *scope.Project, r Request) (*draft, error) {
	earlier, err := findEarlier(ctx, p, &r)
	if err != nil {
		return nil, err
	}
	r, err = withProvider(p.Provider, r)
	if err != nil {
		return nil, err
	}
	spec, err := r.spec(p.Settings.Settings)
	if err != nil {
		return nil, err
	}
	spec.Workspace.ForGitHub = p.Revision != nil
	plan, runKind, err := readPlan(p, r)
	if err != nil {
		return nil, err
	}
	if err := refuseUntrustedAgent(p, r); err != nil {
		return nil, err
	}
	t := &task.Task{ID: cmp.Or(r.ID, task.NewID()), Created: time.Now(), Spec: spec}
	t.Status = task.Queued
	d := &draft{Draft: runner.Draft{Task: t, Notices: slices.Concat(p.Settings.Notices, plan.Warnings)}}
	d.earlier = earlier
	if earlier != nil && (runKind != "" || r.Queue || spec.Workspace.InPlace && hasWork(earlier, r)) {
		return nil, task.Invalid("--from starts one task, on a branch and on this machine", "")
	}
	if err := d.setBase(ctx, p, r); err != nil {
		return nil, err
	}
	detects := len(spec.Verify.Checks) == 0
	if detects && !spec.WantsAnswer() {
		t.Spec.Verify = t.Spec.Verify.With(detect.Checks(p.Stacks, d.kind.files))
	}
	if err := d.instruct(ctx, r, plan.Items); err != nil {
		return nil, err
	}
	if err := planPublishing(ctx, d.Scope, t, runKind, r); err != nil {
		return nil, err
	}
	if earlier != nil && hasWork(earlier, r) && !r.Update {
		t.Spec.Workspace.Target = cmp.Or(earlier.Spec.Workspace.Target, t.Spec.Workspace.Target)
	}
	d.Notices = slices.Concat(d.Notices, unmet(d.Scope, t), idleGitSettings(p.Settings))
	if runKind != "" {
		t.Run = &task.Run{Kind: runKind, Detects: detects}
		return d, d.addSteps(ctx, r, plan)
	}
	if !p.Checkout.InGit && !spec.WantsAnswer() && !r.watching {
		t.Spec.Workspace.InPlace = true
	}
	t.Spec, err = specOf(d.Scope, r, t.Spec, plan.Items[0])
	if err != nil {
		return nil, err
	}
	return d, d.kind.resolveAgents(ctx, t)
}

// setBase settles what the task starts from and what confines it. That gives the draft its scope and its kind.
func (d *draft) setBase(ctx context.Context, p *scope.Project, r Request) (err error) {
	t := d.Task
	notice := func(text string) { d.Notices = append(d.Notices, text) }
	t.Origin, err = originOf(ctx, p.User, notice)
	if err == nil && r.Queue {
		err = forWorkers(ctx, p.Checkout, t, r, notice)
	}
	if err != nil {
		return err
	}
	t.Work = t.Origin.Base
	if err := d.takeWork(ctx, p, r); err != nil {
		return err
	}
	if err := confine(ctx, p, &t.Spec, r.CheckOptions, t.Origin.Base); err != nil {
		return err
	}
	if d.earlier != nil && d.earlier.Spec.Sandbox.Confines() && !r.choosesSandbox() && !d.earlier.Delegated() {
		t.Spec.Sandbox, err = reconfine(ctx, p, d.earlier.Spec, SandboxOptions{})
	}
	if err != nil {
		return err
	}
	if t.Origin.Head != "" && !t.Spec.WantsAnswer() {
		t.Spec.Subjects = p.MaskAll(p.Checkout.Repo.Subjects(ctx, t.Origin.Head))
	}
	files := locate(ctx, p, &t.Origin)
	if attached, err := filepath.Rel(t.Origin.Dir, r.Attached); err == nil && r.Attached != "" {
		t.Spec.Workspace.Copy = append(slices.Clip(t.Spec.Workspace.Copy), attached)
	}
	d.Scope = p.With(p.Masking(t.Origin.Dir, t.Spec.Workspace.Copy))
	d.kind = newKind(d.Scope, t, SandboxOptions{})
	d.Kind, d.kind.files = d.kind, files
	return nil
}

// instruct gives the task the project's standing instructions, and a specialist's guidance.
func (d *draft) instruct(ctx context.Context, r Request, jobs []source.Item) (err error) {
	spec := &d.Task.Spec
	if !r.NoInstructions {
		spec.Instructions, err = catalog.Instructions(ctx, d.Scope, r.Instructions)
		if err != nil {
			return err
		}
	}
	var goals []string
	for _, job := range jobs {
		goals = append(goals, job.Goal)
	}
	guidance, err := catalog.GuidanceOf(d.Scope.User, r.Specialist, strings.Join(goals, "\n"))
	spec.Instructions = append(spec.Instructions, guidance...)
	return err
}

// specOf returns one job's spec, with nothing secret in it.
func specOf(p *scope.Project, r Request, common task.Spec, job source.Item) (task.Spec, error) {
	spec, err := r.particular(common, job, p.Settings.Settings)
	if err != nil && job.Where != "" {
		err = fmt.Errorf("%s: %w", job.Where, err)
	}
	spec.Goal, spec.Requirements = p.Mask(spec.Goal), p.MaskAll(spec.Requirements)
	return spec, err
}

// originOf returns what a new task starts from: a revision, or else a snapshot of what the user sees.
func originOf(ctx context.Context, u *scope.User, notice func(string)) (task.Origin, error) {
	checkout := u.Checkout
	o := task.Origin{Project: checkout.ID(), Root: checkout.Root, From: checkout.From}
	if u.Revision != nil {
		tree, err := checkout.Repo.TreeOf(ctx, u.Revision.Commit)
		o.Head, o.Base = u.Revision.Commit, task.Snapshot(tree)
		return o, err
	}
	var committed string
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		o.Base, err = checkout.SnapshotNoting(ctx, notice)
		return err
	})
	group.Go(func() (err error) {
		o.Head, committed, err = checkout.HeadAndTree(ctx)
		return err
	})
	err := group.Wait()
	o.Dirty = string(o.Base) != committed
	return o, err
}

// locate finds the project's folder in the base: that of the settings if they say how to check, and else the nearest
// with a manifest.
func locate(ctx context.Context, p *scope.Project, o *task.Origin) stack.Project {
	files := p.Checkout.Repo.AllFiles(ctx, string(o.Base))
	o.Dir = cmp.Or(o.Dir, p.Settings.Dir)
	if o.Dir == "" {
		o.Dir = p.Stacks.Root(files, o.From)
	}
	return stack.Project{Files: files, Dir: o.Dir, Home: p.Checkout.Root, Env: p.Env}
}

// unmet names what the task asks to pass on, and the user does not have.
func unmet(p *scope.Project, t *task.Task) []string {
	var notices []string
	for _, name := range t.Spec.Agent.Env {
		if len(p.Passed(name)) == 0 {
			notices = append(notices, name+" is to be passed on, but is not set")
		}
	}
	for _, pattern := range t.Spec.Workspace.Copy {
		if sources, _ := p.Checkout.CopySources(t.Origin.Dir, []string{pattern}); len(sources) == 0 {
			notices = append(notices, pattern+" is to be copied, but is not there")
		}
	}
	return notices
}
