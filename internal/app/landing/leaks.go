package landing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"temper/internal/app/scope"
	"temper/internal/secret/change"
	"temper/internal/task"
)

// ErrNotPushed is in the error for work that holds a secret.
var ErrNotPushed = errors.New("the work is not pushed")

// refuseLeaks fails if the change between two commits or trees brings in a secret.
// Whatever pushes by itself asks first.
func refuseLeaks(ctx context.Context, u *scope.User, from, to, try string) error {
	leaks, err := change.Change{Repo: u.Checkout.Repo, From: from, To: to, Committed: []string{from}}.Leaks(ctx,
		u.Masker())
	if err != nil || len(leaks) == 0 {
		return err
	}
	return fmt.Errorf("%w, because %w", ErrNotPushed, &task.Problem{Cause: task.LeakWords(leaks), Try: try})
}

// RefuseSecrets is refuseLeaks for work that is to be pushed from the revision, or shown in public.
func RefuseSecrets(ctx context.Context, p *scope.Project, from, to string) error {
	u := p.Masking(cmp.Or(p.Settings.Dir, "."), p.Settings.Workspace.Copy)
	return refuseLeaks(ctx, u, from, to, "take that secret out of the agent's reach, and ask again")
}

// RefuseLeakyCommits is refuseLeaks for each of the task's commits, unless a person has approved the work.
// A secret that a later commit takes out would still be pushed.
func RefuseLeakyCommits(ctx context.Context, u *scope.User, t *task.Task) error {
	if t.Approved || t.Delivered.Commit == "" {
		return nil
	}
	commits, err := u.Checkout.Repo.Run(ctx, "rev-list", t.Delivered.Commit, "--not", t.Origin.Head, "--")
	if err != nil {
		return fmt.Errorf("listing the task's commits: %w", err)
	}
	for commit := range strings.FieldsSeq(commits) {
		if err := refuseLeaks(ctx, u, t.Origin.Head, commit, ""); err != nil {
			return err
		}
	}
	return nil
}
