package app

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A Revision is commits of a repository, to work on in place of the files in a folder.
type Revision struct {
	// Dir is a clone that has the commits.
	Dir string
	// Commit is what tasks start from, and Settings the commit whose settings and instructions count.
	Commit, Settings string
	// Variables are the repository's own, for its commands.
	Variables proc.Env
	// Services lets its services start on a server.
	Services bool
}

// At is Beside for work on a revision.
func (a *App) At(ctx context.Context, r Revision, watch func(task.Event)) (*App, error) {
	at, err := a.Beside(ctx, r.Dir, watch)
	if err == nil {
		at.revision = &r
	}
	return at, err
}

// Project returns the project, with its snapshots.
func (a *App) Project(ctx context.Context) (*workspace.Project, error) {
	if err := a.open(ctx); err != nil {
		return nil, err
	}
	return a.project, a.project.Attach(ctx)
}

// BaseBranch returns the branch that pull requests are meant for, if the settings name one.
func (a *App) BaseBranch(ctx context.Context) (string, error) {
	err := a.consult(ctx)
	return a.loaded.GitHub.BaseBranch, err
}

// ErrElsewhere is for a task whose work is on another machine.
var ErrElsewhere = errors.New("the task's work is on another machine")

// Pursue is Run for a request with an ID, which may have been made before. A task that was interrupted goes on.
func (a *App) Pursue(ctx context.Context, r Request) (Receipt, error) {
	f, err := a.find(ctx, r.ID)
	switch {
	case errors.As(err, new(unknownTask)):
		return a.Run(ctx, r)
	case err != nil:
		return Receipt{}, err
	case f.project == nil && (!f.Spec.WantsAnswer() || f.Status != task.Completed):
		// Its work may have been pushed, and so be here after all.
		if tree, _ := a.project.Repo.Resolve(ctx, string(f.Work)+"^{tree}"); tree == "" || f.Status.Held() || f.Status == task.Interrupted {
			return a.fullReceipt(ctx, nil, f.Task), ErrElsewhere
		}
	case f.Status == task.Interrupted || f.Status.Held():
		return a.Resume(ctx, r.ID, Resumption{})
	}
	return a.fullReceipt(ctx, f.project, f.Task), nil
}

// LintFiles checks some config files of the revision, with the built-in linters alone.
func (a *App) LintFiles(ctx context.Context, paths []string) (lint.Report, error) {
	return lint.Run(ctx, a.Formats, a.project.Repo.Files(ctx, a.revision.Commit).FS(), lint.Candidates(a.Formats, paths))
}

// variables returns the revision's, but for those that would steer the shell, git, Docker or an agent.
func (r *Revision) variables() proc.Env {
	if r == nil {
		return nil
	}
	env := maps.Clone(r.Variables)
	maps.DeleteFunc(env, func(name, _ string) bool {
		return slices.Contains(strings.Fields("PATH HOME SHELL ENV BASH_ENV IFS TMPDIR NODE_OPTIONS"), name) || strings.HasSuffix(strings.ToUpper(name), "_PROXY") ||
			slices.ContainsFunc(strings.Fields("LD_ DYLD_ GIT_ SSL_ XDG_ DOCKER_ COMPOSE_ TEMPER_ ANTHROPIC_ CLAUDE_ OPENAI_ CODEX_ GEMINI_ OPENCODE_"),
				func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return env
}
