package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/config"
	"temper/internal/deliver"
	"temper/internal/engine"
	"temper/internal/proc"
	"temper/internal/source"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A draft is a task that is ready to start, and not yet stored.
type draft struct {
	task  *task.Task
	files stack.Project
	// steps and graph are a run's.
	steps []*task.Task
	graph *engine.Graph
	// teams has one team for each way in which the tasks want their agents.
	teams   []*team
	notices []string
	// writing, if set, has config files written once they are ready.
	writing *Writing
}

// draft works out all that a request comes to. It writes only a snapshot, into the given project.
func (a *App) draft(ctx context.Context, project *workspace.Project, r Request) (*draft, error) {
	r, err := a.withProvider(r)
	if err != nil {
		return nil, err
	}
	spec, err := r.spec(a.loaded.Settings)
	if err != nil {
		return nil, err
	}
	spec.Workspace.ForGitHub = a.revision != nil
	plan, kind, err := a.plan(r)
	if err != nil {
		return nil, err
	}
	if !a.Server && a.loaded.WantsOtherAgent() && r.Agent == "" && r.Command == "" {
		return nil, &task.Problem{Kind: task.ApprovalNeeded, Cause: untrusted(a.loaded), Try: "temper trust, or choose an agent with --agent"}
	}
	t := &task.Task{ID: cmp.Or(r.ID, newID()), Created: time.Now(), Spec: spec, Ending: task.Ending{Status: task.Queued}}
	var omitted []string
	t.Origin, err = a.origin(ctx, project, func(notice string) { omitted = append(omitted, notice) })
	if err != nil {
		return nil, err
	}
	if r.Queue {
		notices, err := a.forWorkers(ctx, project, t, r)
		if err != nil {
			return nil, err
		}
		spec, plan.Warnings, plan.Workers = t.Spec, append(plan.Warnings, notices...), cmp.Or(plan.Workers, queuedWorkers)
	}
	t.Work = t.Origin.Base
	if err := a.confine(ctx, &t.Spec, r.Checking, t.Origin.Base); err != nil {
		return nil, err
	}
	d := &draft{task: t, notices: slices.Concat(a.loaded.Notices, plan.Warnings, omitted), files: a.locate(ctx, project, &t.Origin)}
	if len(spec.Verify.Checks) == 0 && !spec.WantsAnswer() {
		t.Spec.Verify.Checks = d.files.Checks()
	}
	a.learnSecrets(project, t.Origin.Dir, spec.Workspace.Copy)
	if !r.NoInstructions {
		if t.Spec.Instructions, err = a.instructions(ctx, r.Instructions); err != nil {
			return nil, err
		}
	}
	if err := a.guide(&t.Spec, r.Specialist, plan.Jobs); err != nil {
		return nil, err
	}
	if prefix := spec.Workspace.BranchPrefix; prefix != config.Defaults().Git.BranchPrefix {
		if _, err := project.Repo.Run(ctx, "check-ref-format", "--branch", deliver.BranchName(t)); err != nil {
			return nil, task.Invalid(fmt.Sprintf("the branch prefix %q does not make a valid branch name", prefix), "")
		}
	}
	d.notices = slices.Concat(d.notices, a.unmet(project, t), a.idleGitSettings())

	if err := a.planHandover(ctx, project, t, kind, r); err != nil {
		return nil, err
	}
	if kind != "" {
		t.Run = &task.Run{Kind: kind, Detects: len(spec.Verify.Checks) == 0}
		return d, a.draftRun(ctx, project, d, r, plan)
	}
	t.Spec.Workspace.InPlace = spec.Workspace.InPlace || !project.InGit && !spec.WantsAnswer() && !r.watching
	if t.Spec, err = a.specOf(r, t.Spec, plan.Jobs[0]); err != nil {
		return nil, err
	}
	return d, a.staff(ctx, project, d, t)
}

// specOf returns one job's spec, with nothing secret in it.
func (a *App) specOf(r Request, common task.Spec, job source.Job) (task.Spec, error) {
	spec, err := r.particular(common, job, a.loaded.Settings)
	if err != nil && job.Where != "" {
		err = fmt.Errorf("%s: %w", job.Where, err)
	}
	spec.Goal, spec.Requirements = a.Mask(spec.Goal), a.maskAll(spec.Requirements)
	return spec, err
}

// origin returns what a new task starts from: a revision, or else a snapshot of what the user sees.
func (a *App) origin(ctx context.Context, project *workspace.Project, notify func(string)) (task.Origin, error) {
	o := task.Origin{Project: project.ID(), Root: project.Root, From: project.From}
	if a.revision != nil {
		tree, err := project.Repo.TreeOf(ctx, a.revision.Commit)
		o.Head, o.Base = a.revision.Commit, task.Snapshot(tree)
		return o, err
	}
	var committed string
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		o.Base, err = project.SnapshotNoting(ctx, notify)
		return err
	})
	group.Go(func() (err error) {
		o.Head, committed, err = project.HeadAndTree(ctx)
		return err
	})
	err := group.Wait()
	o.Dirty = string(o.Base) != committed
	return o, err
}

// locate finds the project's folder in the base: that of the settings if they say how to check, else the nearest with a manifest.
func (a *App) locate(ctx context.Context, project *workspace.Project, o *task.Origin) stack.Project {
	files := project.Repo.Files(ctx, string(o.Base))
	if o.Dir = cmp.Or(o.Dir, a.loaded.Dir); o.Dir == "" {
		o.Dir = stack.Root(files, o.From)
	}
	return stack.Project{Files: files, Dir: o.Dir, Home: project.Root, Env: a.Env}
}

// unmet names what the task asks to pass on, and the user does not have.
func (a *App) unmet(project *workspace.Project, t *task.Task) []string {
	var notices []string
	for _, name := range t.Spec.Agent.Env {
		if len(a.passed(name)) == 0 {
			notices = append(notices, name+" is to be passed on, but is not set")
		}
	}
	for _, pattern := range t.Spec.Workspace.Copy {
		if sources, _ := project.CopySources(t.Origin.Dir, []string{pattern}); len(sources) == 0 {
			notices = append(notices, pattern+" is to be copied, but is not there")
		}
	}
	return notices
}

// environment returns what a task's processes may see.
func (a *App) environment(spec task.Spec) proc.Env {
	return a.revision.variables().With(a.Env.Harmless()).With(a.passed(spec.Agent.Env...))
}

func newID() string {
	id := make([]byte, 4)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}
