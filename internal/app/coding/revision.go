package coding

import (
	"context"
	"errors"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/lint"
	"temper/internal/task"
)

// ErrElsewhere is for a task whose work is on another machine.
var ErrElsewhere = errors.New("the task's work is on another machine")

// RunOrResume is Run for a request with an ID, which may have been made before. A task that was interrupted goes on.
func RunOrResume(ctx context.Context, p *scope.Project, r Request) (record.Receipt, error) {
	f, err := record.Find(ctx, p.User, r.ID)
	switch {
	case record.IsUnknownTask(err):
		return Run(ctx, p, r, runner.Options{})
	case err != nil:
		return record.Receipt{}, err
	case f.Gone && (!f.Spec.WantsAnswer() || f.Status != task.Completed):
		// Its work may have been pushed, and so be here after all.
		tree, _ := p.Checkout.Repo.Resolve(ctx, string(f.Work)+"^{tree}")
		if tree == "" || f.Status.Held() || f.Status == task.Interrupted {
			return f.Receipt(ctx), ErrElsewhere
		}
	case f.Status == task.Interrupted || f.Status.Held():
		return runner.Resume(ctx, f, runner.Resumption{}, runner.Options{}, KindWith(SandboxOptions{}))
	}
	return f.Receipt(ctx), nil
}

// LintFiles checks some config files of the revision, with the built-in linters alone.
func LintFiles(ctx context.Context, u *scope.User, paths []string) (lint.Report, error) {
	return lint.Run(ctx, u.Formats, u.Checkout.Repo.Files(ctx, u.Revision.Commit).FS(),
		lint.Candidates(u.Formats, paths))
}
