package record

import (
	"context"
	"os"

	"temper/internal/app/scope"
	"temper/internal/git"
	"temper/internal/judge"
	"temper/internal/secret/change"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A work is what a task has made, which is a git tree or proposed config files.
type work interface {
	// interrupt saves what the task's dead process has left, and gives the task its ending.
	interrupt(ctx context.Context, ending task.Ending) error
	// files returns the paths that it changes, or none if they cannot be read.
	files(ctx context.Context) []string
	// describe adds to a receipt what only the work can tell. What cannot be read is left out.
	describe(ctx context.Context, r *Receipt)
	// patch returns the change with its secrets masked, or with stat a summary of it.
	patch(ctx context.Context, stat bool) (string, error)
}

func workOf(f Found) work {
	if f.Spec.Config != nil {
		return proposedFiles{f}
	}
	return tree{f}
}

type tree struct{ Found }

func (w tree) interrupt(ctx context.Context, ending task.Ending) (err error) {
	if w.Gone || w.Delegated() {
		w.Ending = ending
		return nil
	}
	w.Work, err = w.Scope.Checkout.Recover(ctx, w.Task)
	if err != nil {
		return err
	}
	w.Ending = ending
	w.Delivered, err = w.Scope.Deliverer().Deliver(ctx, w.Task)
	return err
}

func (w tree) files(ctx context.Context) []string {
	changes, _ := w.Scope.Checkout.Repo.Diff(ctx, string(w.Origin.Base), string(w.Work))
	if len(changes) == 0 {
		return nil
	}
	return git.Paths(changes)
}

func (w tree) describe(ctx context.Context, r *Receipt) {
	r.Files = w.files(ctx)
	aside := workspace.Aside(w.Scope.Paths.State, w.ID)
	if _, err := os.Stat(aside); err == nil {
		r.Notes = append(r.Notes, "files that were left out of the work are in "+aside)
	}
	r.TestDiff = TestDiff(ctx, w.Scope, w.Origin.Base, w.Verdict())
	if w.Status.Held() || w.Verdict() != nil {
		return
	}
	// The work has ended before the judge had seen it.
	search := judge.Judge{Project: w.Scope.Checkout, Origin: w.Origin, Secrets: w.Scope.Masker()}
	if leaks, _ := search.Leaks(ctx, w.Work); len(leaks) > 0 {
		r.Secrets, r.Notes = leaks, append(r.Notes, task.LeakWords(leaks))
	}
}

func (w tree) patch(ctx context.Context, stat bool) (string, error) {
	whole := change.Change{Repo: w.Scope.Checkout.Repo, From: string(w.Origin.Base), To: string(w.Work)}
	if stat {
		summary, err := whole.Repo.Patch(ctx, whole.From, whole.To, true)
		return w.Scope.Mask(summary), err
	}
	return whole.Patch(ctx, w.Scope.Masker())
}

// TestDiff returns a change's edits to tests and their settings, where the verdict wants a person to look at them.
func TestDiff(ctx context.Context, u *scope.User, base task.Snapshot, v *task.Verdict) string {
	if v == nil || len(v.Guards) == 0 || v.Outcome != task.Review && !v.Doubtful {
		return ""
	}
	const mostFiles, mostBytes = 100, 6000
	guards := v.Guards[:min(len(v.Guards), mostFiles)]
	patch, _ := u.Checkout.Repo.Patch(ctx, string(base), string(v.Tree), false, guards...)
	return task.Clip(u.Masker().MaskPatch(patch), mostBytes)
}

type proposedFiles struct{ Found }

func (w proposedFiles) interrupt(_ context.Context, ending task.Ending) error {
	w.Ending = ending // All that it has proposed is in the store.
	return nil
}

func (w proposedFiles) files(ctx context.Context) []string {
	c, _ := w.Change(ctx)
	return c.Proposed.Paths()
}

func (w proposedFiles) describe(ctx context.Context, r *Receipt) {
	c, _ := w.Change(ctx)
	r.Change, r.Files, r.Changed = &c, c.Proposed.Paths(), len(c.Proposed) > 0
}

func (w proposedFiles) patch(ctx context.Context, _ bool) (string, error) {
	c, err := w.Change(ctx)
	return c.Diff, err
}
