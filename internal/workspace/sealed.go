package workspace

import (
	"context"

	"temper/internal/snapshot"
)

// Sealed returns a worktree whose git knows the tree that is checked out and nothing else: no history, and none of the
// user's branches or objects. In a sandbox, there is no way from it to any other version of the project.
// Its snapshots are on no task's chain.
func (p *Project) Sealed(ctx context.Context, config Config) (*Worktree, error) {
	config.sealed = true
	r, err := p.enter(ctx, sealedSlot, config)
	if err != nil {
		return nil, err
	}
	return &Worktree{preparedSlot: r, Chain: &snapshot.Chain{}}, nil
}

// Reset takes back all that was done in the worktree, but for ignored files. It runs no set-up.
func (w *Worktree) Reset(ctx context.Context) error {
	return w.files.setTracked(ctx, string(w.Origin.Base))
}
