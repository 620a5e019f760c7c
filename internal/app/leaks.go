package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"temper/internal/git"
	"temper/internal/judge"
	"temper/internal/secret/change"
	"temper/internal/task"
	"temper/internal/workspace"
)

var errNotPushed = errors.New("the work is not pushed")

// refuseLeaks fails if the change between two commits or trees brings in a secret.
// Whatever pushes by itself asks first.
func (a *App) refuseLeaks(ctx context.Context, repo git.Repo, from, to, try string) error {
	leaks, err := change.Change{Repo: repo, From: from, To: to, Committed: []string{from}}.Leaks(ctx, a.secrets())
	if err != nil || len(leaks) == 0 {
		return err
	}
	return fmt.Errorf("%w, because %w", errNotPushed, &task.Problem{Cause: task.LeakWords(leaks), Try: try})
}

// RefuseSecrets is refuseLeaks for work that is to be pushed from the revision, or shown in public.
func (a *App) RefuseSecrets(ctx context.Context, from, to string) error {
	if err := a.consult(ctx); err != nil {
		return err
	}
	a.learnSecrets(a.project, cmp.Or(a.loaded.Dir, "."), a.loaded.Workspace.Copy)
	return a.refuseLeaks(ctx, a.project.Repo, from, to, "take that secret out of the agent's reach, and ask again")
}

// noteUnjudgedLeaks names in a receipt the secrets in work that ended before the judge had seen it.
func (a *App) noteUnjudgedLeaks(ctx context.Context, r *Receipt, project *workspace.Project, t *task.Task) {
	if v := t.Verdict(); t.Status.Held() || v != nil && v.Tree == t.Work {
		return
	}
	search := judge.Judge{Project: project, Origin: t.Origin, Secrets: a.secrets()}
	// Work that has been pruned cannot be searched, and its receipt still stands.
	if leaks, _ := search.Leaks(ctx, t.Work); len(leaks) > 0 {
		r.Secrets, r.Notes = leaks, append(r.Notes, task.LeakWords(leaks))
	}
}

// refuseLeakyCommits is refuseLeaks for each of the task's commits, unless a person has approved the work.
// A secret that a later commit takes out would still be pushed.
func (j *job) refuseLeakyCommits(ctx context.Context) error {
	t, repo := j.task, j.project.Repo
	if t.Approved || t.Delivered.Commit == "" {
		return nil
	}
	commits, err := repo.Run(ctx, "rev-list", t.Delivered.Commit, "--not", t.Origin.Head, "--")
	if err != nil {
		return fmt.Errorf("listing the task's commits: %w", err)
	}
	for commit := range strings.FieldsSeq(commits) {
		if err := j.refuseLeaks(ctx, repo, t.Origin.Head, commit, ""); err != nil {
			return err
		}
	}
	return nil
}
