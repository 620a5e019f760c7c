// Package committer makes Temper's commits again as the user's own git would have: signed, signed off, and passed
// through their commit hooks.
//
// The hooks run in a scratch checkout, so the user's files and index stay as they are. A hook, and the scripts and
// settings that it uses, are always the user's own, even where the change edits them.
package committer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
)

// Trailer marks the commits that Temper has made.
const Trailer = "Temper-Task: "

// A Committer commits in one repository.
type Committer struct {
	repo        git.Repo
	signs       bool
	signedOffBy string
	hooks       hooks
	notify      func(text string)
}

// New reads how the user commits in a repository. With runHooks false, they have asked to skip those.
func New(ctx context.Context, repo git.Repo, runHooks bool, notify func(text string)) (c Committer, err error) {
	c.repo, c.notify = repo, notify
	isOn := func(key string) bool {
		value, _ := repo.Run(ctx, "config", "--type=bool", key) // One that is not set is off.
		return value == "true"
	}
	c.signs = isOn("commit.gpgSign")
	if isOn("format.signOff") {
		ident, err := repo.Run(ctx, "var", "GIT_COMMITTER_IDENT")
		if err != nil {
			return c, fmt.Errorf("find whom to sign off as: %w", err)
		}
		c.signedOffBy = ident[:strings.LastIndexByte(ident, '>')+1]
	}
	if runHooks {
		c.hooks, err = findHooks(ctx, repo)
	}
	return c, err
}

// HasWork reports whether the user's commits differ from Temper's at all.
func (c Committer) HasWork() bool { return c.signs || c.signedOffBy != "" || len(c.hooks.texts) > 0 }

// Remake returns the new commit for each one that tip has and since has not. All must be in the user's repository.
// A person's commit changes only where its parent does. The tip's tree changes where the pre-commit hook stages edits.
func (c Committer) Remake(ctx context.Context, since, tip string) (map[string]string, error) {
	commits, err := c.read(ctx, since, tip)
	if err != nil || len(commits) == 0 {
		return map[string]string{tip: tip}, err
	}
	if len(c.hooks.texts) > 0 {
		if err := c.passHooks(ctx, since, commits); err != nil {
			return nil, err
		}
	}
	made := map[string]string{}
	for _, one := range commits {
		for i, parent := range one.parents {
			if now, found := made[parent]; found && now != parent {
				one.parents[i], one.changed = now, true
			}
		}
		made[one.id] = one.id
		if !one.changed {
			continue
		}
		repo := c.repo
		repo.Env, repo.Sign = repo.Env.With(one.author), c.signs
		made[one.id], err = repo.Commit(ctx, one.tree, one.message, one.parents...)
		if err != nil {
			return nil, &task.Problem{
				Cause: "your git could not commit: " + err.Error(), Try: "see that git commit works",
			}
		}
	}
	return made, nil
}

type commit struct {
	id, tree, message string
	parents           []string
	author            proc.Env
	// isOwn is true for one of Temper's, and changed for one that is to be made again.
	isOwn, changed bool
}

// read returns the commits, parents first, with Temper's own signed off.
func (c Committer) read(ctx context.Context, since, tip string) (commits []*commit, _ error) {
	const fields = 7
	args := []string{
		"log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--encoding=UTF-8",
		"--format=%H%x00%T%x00%P%x00%an%x00%ae%x00%aI%x00%B", tip,
	}
	if since != "" {
		args = append(args, "^"+since)
	}
	out, err := c.repo.List(ctx, append(args, "--")...)
	if err != nil {
		return nil, fmt.Errorf("read the task's commits: %w", err)
	}
	for f := range slices.Chunk(out, fields) {
		one := &commit{
			id: f[0], tree: f[1], parents: strings.Fields(f[2]), message: strings.TrimSpace(f[6]),
			author: proc.Env{"GIT_AUTHOR_NAME": f[3], "GIT_AUTHOR_EMAIL": f[4], "GIT_AUTHOR_DATE": f[5]},
			isOwn:  strings.Contains(f[6], "\n"+Trailer),
		}
		one.changed = one.isOwn
		line := "\nSigned-off-by: " + c.signedOffBy
		if one.isOwn && c.signedOffBy != "" && !strings.HasSuffix(one.message, line) {
			one.message += line
		}
		commits = append(commits, one)
	}
	return commits, nil
}

// passHooks shows pre-commit the whole change, staged on since, and the other hooks each of Temper's messages.
func (c Committer) passHooks(ctx context.Context, since string, commits []*commit) error {
	tip := commits[len(commits)-1]
	ignored, err := c.repo.List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	if err != nil {
		return err
	}
	own, err := c.hooks.editedParts(ctx, c.repo, since, tip.tree, ignored)
	if err != nil {
		return err
	}
	if len(own) > 0 {
		c.notify("the change edits " + task.Some(git.Paths(own), 3) +
			", so your commit hooks run as they were before it")
	}
	s, err := newScratch(ctx, c.repo, since, tip.tree, own)
	defer s.remove()
	if err == nil {
		s.links, err = s.link(c.repo, ignored)
	}
	if err != nil {
		return fmt.Errorf("make a checkout for your commit hooks: %w", err)
	}
	if err := c.hooks.run(ctx, s, "pre-commit"); err != nil {
		return err
	}
	staged, err := s.staged(ctx, own)
	if err != nil {
		return fmt.Errorf("read what your pre-commit hook staged: %w", err)
	}
	tip.tree, tip.changed = staged, tip.changed || staged != tip.tree
	for _, one := range commits {
		if one.isOwn && err == nil {
			one.message, err = c.hooks.onMessage(ctx, s, one.message)
		}
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		refusal.OfMessage = !slices.ContainsFunc(commits, func(one *commit) bool { return !one.isOwn })
	}
	return err
}
