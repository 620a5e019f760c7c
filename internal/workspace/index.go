package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/git"
	"temper/internal/safewrite"
	"temper/internal/task"
)

// addHead plans to move the checkout's HEAD, with an index in which the user's staged changes stay just that.
func (pl *writePlan) addHead(ctx context.Context, c checkout, edit Edit, detach bool) (err error) {
	head := safewrite.Head{
		GitDir: c.GitDir, From: edit.Head, To: edit.Commit, Detach: detach,
		Reason: "temper: merge task " + pl.change.Task,
	}
	head.IndexWas, err = safewrite.ObserveIndex(c.GitDir)
	if err != nil {
		return err
	}
	c.Index = pl.temporary()
	entries, err := c.toStage(ctx, edit)
	if err != nil {
		return err
	}
	// The new index is written with the user's own settings, and can name only objects that the user has.
	c.Repo = git.Repo{GitDir: c.GitDir, WorkTree: c.WorkTree, Env: c.Env, Index: pl.temporary()}
	if err := c.stageKeepingFlags(ctx, entries); err != nil {
		return fmt.Errorf("prepare git's index: %w", err)
	}
	info, err := os.Stat(c.Index)
	if err != nil {
		return err
	}
	head.IndexTime = info.ModTime()
	head.Index, err = os.ReadFile(c.Index)
	pl.change.Heads = append(pl.change.Heads, head)
	return err
}

// toStage returns the entries that make the edit in the user's index, whose objects it gives to the user's repository.
func (c checkout) toStage(ctx context.Context, edit Edit) ([]git.Entry, error) {
	if err := c.borrowIndex(); err != nil {
		return nil, err
	}
	staged, err := c.Run(ctx, "write-tree")
	if err != nil {
		if unmerged, _ := c.List(ctx, "ls-files", "-z", "--unmerged"); len(unmerged) > 0 {
			_, name, _ := strings.Cut(unmerged[0], "\t")
			return nil, &task.Problem{
				Kind: task.Conflict, Cause: "git has an unresolved conflict in " + name,
				Try: "resolve it, and git add it",
			}
		}
		return nil, err
	}
	merged, err := c.Merge(ctx, edit.From, staged, edit.To)
	if err != nil {
		return nil, err
	}
	changes, err := c.Diff(ctx, staged, merged)
	if err != nil {
		return nil, err
	}
	// The commit's own files are there already. Those that are merged with staged edits are new.
	unique, err := c.Diff(ctx, edit.To, merged)
	var ids []string
	for _, change := range unique {
		if change.New.Exists() && change.New.Mode != git.ModeSubmodule {
			ids = append(ids, change.New.ID)
		}
	}
	if err == nil {
		err = c.store.ExportObjects(ctx, ids)
	}
	return git.After(changes), err
}

func (c checkout) stageKeepingFlags(ctx context.Context, entries []git.Entry) error {
	if err := c.borrowIndex(); err != nil {
		return err
	}
	if !exists(c.Index) {
		if _, err := c.Run(ctx, "read-tree", "--empty"); err != nil {
			return err
		}
	}
	flagged, err := c.flagged(ctx)
	if err == nil {
		err = c.Stage(ctx, entries)
	}
	if err != nil {
		return err
	}
	for flag, paths := range flagged {
		var again []string
		for _, entry := range entries {
			if entry.Exists() && paths[entry.Path] {
				again = append(again, entry.Path)
			}
		}
		if err := c.Each(ctx, again, "update-index", flag, "-z", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

// flagged returns the files on disk that git has been told not to look at, by the option of update-index that tells it.
func (c checkout) flagged(ctx context.Context) (map[string]pathSet, error) {
	lines, err := c.List(ctx, "ls-files", "-z", "-v")
	assumed, skipped := pathSet{}, pathSet{}
	for _, line := range lines {
		tag, name, _ := strings.Cut(line, " ")
		if tag == "H" || tag == "M" || !exists(filepath.Join(c.WorkTree, name)) {
			continue
		}
		if tag == "h" || tag == "s" {
			assumed[name] = true
		}
		if tag == "S" || tag == "s" {
			skipped[name] = true
		}
	}
	return map[string]pathSet{"--assume-unchanged": assumed, "--skip-worktree": skipped}, err
}
