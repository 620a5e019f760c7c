package snapshot

import (
	"context"
	"strings"

	"temper/internal/task"
)

// A Chain is a task's snapshots: a ref with one commit for each. It only grows. Its zero value keeps nothing.
type Chain struct {
	store *Store
	ref   string
	// tip and tree are what the ref is known to hold.
	tip  string
	tree task.Snapshot
}

// Chain opens a task's chain, which need not exist yet.
func (s *Store) Chain(ctx context.Context, id string) (*Chain, error) {
	c := &Chain{store: s, ref: ref(id, work)}
	out, err := s.own.Run(ctx, "for-each-ref", "--format=%(objectname) %(tree)", c.ref)
	tip, tree, _ := strings.Cut(out, " ")
	c.tip, c.tree = tip, task.Snapshot(tree)
	return c, err
}

// Newest returns the snapshot at the tip, or "" for an empty chain.
func (c *Chain) Newest() task.Snapshot { return c.tree }

// Keep makes the snapshot the newest, and copies into the store what only the user's repository has of it.
func (c *Chain) Keep(ctx context.Context, snapshot task.Snapshot) error {
	if snapshot == c.tree || c.ref == "" {
		return nil
	}
	commit, err := c.store.View.Wrap(ctx, string(snapshot), c.tip)
	if err != nil {
		return err
	}
	err = c.store.hold(ctx, objectSet{
		whole: []string{string(snapshot)}, alone: []string{commit}, known: string(c.tree),
		updates: []string{"update " + c.ref + "\x00" + commit + "\x00" + c.tip},
	})
	if err == nil {
		c.tip, c.tree = commit, snapshot
	}
	return err
}

// Keep puts one snapshot on a task's chain.
func (s *Store) Keep(ctx context.Context, id string, snapshot task.Snapshot) error {
	chain, err := s.Chain(ctx, id)
	if err != nil {
		return err
	}
	return chain.Keep(ctx, snapshot)
}
