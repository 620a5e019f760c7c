package gitflow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"temper/internal/git"
	"temper/internal/secret/change"
	"temper/internal/task"
)

// refuseSecrets fails if the next commit would bring in a secret.
// It stages nothing, and adds no object to the repository.
func (c Checkout) refuseSecrets(ctx context.Context, all bool) error {
	scratch, err := os.MkdirTemp("", "temper-commit-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	next, err := c.nextCommit(ctx, scratch, all)
	if err != nil {
		return fmt.Errorf("work out what would be committed: %w", err)
	}
	leaks, err := next.Leaks(ctx, c.Secrets)
	if err != nil {
		return fmt.Errorf("look for secrets: %w", err)
	}
	if len(leaks) == 0 {
		return nil
	}
	return &task.Problem{
		Kind: task.ApprovalNeeded, Cause: "nothing was committed, because " + task.LeakWords(leaks),
		Try: "take it out, or keep the file out of git; " +
			"if it is no secret, put the comment gitleaks:allow on its line",
	}
}

// nextCommit returns the change that a commit would make. Its objects are in the scratch folder.
func (c Checkout) nextCommit(ctx context.Context, scratch string, all bool) (next change.Change, err error) {
	next = change.Change{Trusted: true}
	next.Repo, err = withScratchIndex(ctx, c.Repo, scratch)
	if err != nil {
		return next, err
	}
	for _, parent := range []string{"HEAD", "MERGE_HEAD"} {
		commit, err := c.Repo.Resolve(ctx, parent)
		if err != nil {
			return next, err
		}
		next.Committed = append(next.Committed, commit)
	}
	next.From, err = next.Repo.TreeOf(ctx, next.Committed[0])
	if err != nil {
		return next, err
	}
	if all {
		if _, err := next.Repo.Run(ctx, "add", "--all"); err != nil {
			return next, err
		}
	}
	next.To, err = next.Repo.Run(ctx, "write-tree")
	return next, err
}

// withScratchIndex returns the repository with a copy of its index, and with its new objects, in the scratch folder.
func withScratchIndex(ctx context.Context, repo git.Repo, scratch string) (git.Repo, error) {
	objects, err := repo.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return repo, err
	}
	index := filepath.Join(repo.GitDir, "index")
	repo.Index, repo.Objects = filepath.Join(scratch, "index"), scratch
	repo.Borrowed, repo.LFS = []string{objects}, filepath.Join(scratch, "lfs")
	info, err := os.Stat(index)
	if errors.Is(err, fs.ErrNotExist) {
		return repo, nil
	} else if err != nil {
		return repo, err
	}
	contents, err := os.ReadFile(index)
	if err != nil {
		return repo, err
	}
	if err := os.WriteFile(repo.Index, contents, 0o600); err != nil {
		return repo, err
	}
	// Git goes by the index's own time to tell which files may have changed unseen.
	return repo, os.Chtimes(repo.Index, info.ModTime(), info.ModTime())
}
