package judge

import (
	"context"
	"fmt"

	"temper/internal/git"
)

// trees reads the trees of one evaluation, and makes variants of them.
type trees struct {
	repo   git.Repo
	listed map[string]*git.Files
}

// files returns a tree's files, which are listed once.
func (t trees) files(ctx context.Context, tree string) *git.Files {
	if t.listed[tree] == nil {
		t.listed[tree] = t.repo.AllFiles(ctx, tree)
	}
	return t.listed[tree]
}

// rewrite returns a tree in which some files have other texts.
func (t trees) rewrite(ctx context.Context, tree string, texts map[string]string) (string, error) {
	var entries []git.Entry
	for file, text := range texts {
		entry, err := t.files(ctx, tree).Stat(file), error(nil)
		entry.ID, err = t.repo.WriteBlob(ctx, text)
		if err != nil {
			return "", fmt.Errorf("write a variant of %s: %w", file, err)
		}
		entries = append(entries, entry)
	}
	return t.repo.EditTree(ctx, tree, entries)
}
