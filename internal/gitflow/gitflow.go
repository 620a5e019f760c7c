// Package gitflow does what the user would do with git and their forge: with their own hooks, signing and credentials,
// which package git leaves out.
//
// Nothing that is uncommitted or unmerged is deleted unless it is forced, and no argument is read as an option.
package gitflow

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/secret"
	"temper/internal/task"
)

// A Checkout is the user's own clone of a repository.
type Checkout struct {
	// Repo answers questions, and gives the folder and the environment.
	Repo git.Repo
	// Unattended keeps git from asking for a password.
	Unattended bool
	// Secrets knows what no commit may bring in.
	Secrets *secret.Masker
	// Forges are where its pull requests may be.
	Forges forge.Forges
}

// Init makes the folder a repository.
func (c Checkout) Init(ctx context.Context) error { return c.git(ctx, "", "init", "--quiet") }

// A Status counts what is uncommitted and unpushed in a checkout.
type Status struct {
	// Branch is empty where HEAD is detached.
	Branch    string `json:"branch"`
	Upstream  string `json:"upstream,omitempty"`
	Ahead     int    `json:"ahead"`
	Behind    int    `json:"behind"`
	Staged    int    `json:"staged"`
	Modified  int    `json:"modified"`
	Untracked int    `json:"untracked"`
	Conflicts int    `json:"conflicts"`
}

// Status returns the checkout's.
func (c Checkout) Status(ctx context.Context) (s Status, err error) {
	lines, err := c.Repo.List(ctx,
		"status", "--porcelain=v2", "--branch", "--no-renames", "--untracked-files=all", "-z")
	if err != nil {
		return s, fmt.Errorf("read the checkout's status: %w", err)
	}
	for _, line := range lines {
		switch words := append(strings.Fields(line), "", "", ""); {
		case words[0] == "?":
			s.Untracked++
		case words[0] == "u":
			s.Conflicts++
		case words[0] == "1":
			if words[1][0] != '.' {
				s.Staged++
			}
			if words[1][1] != '.' {
				s.Modified++
			}
		case words[1] == "branch.head" && words[2] != "(detached)":
			s.Branch = words[2]
		case words[1] == "branch.upstream":
			s.Upstream = words[2]
		case words[1] == "branch.ab":
			s.Ahead, _ = strconv.Atoi(words[2][1:])
			s.Behind, _ = strconv.Atoi(words[3][1:])
		}
	}
	return s, nil
}

// A Commit is one that was made, or without an ID would be.
type Commit struct {
	ID      string   `json:"commit,omitempty"`
	Message string   `json:"message"`
	Files   []string `json:"files"`
}

// Commit commits what is staged, or with all every change that is not ignored. With dryRun it changes nothing.
// It refuses a commit that would bring in a secret.
func (c Checkout) Commit(ctx context.Context, message string, all, dryRun bool) (Commit, error) {
	made := Commit{Message: message}
	lines, err := changes(ctx, c.Repo)
	if err != nil {
		return made, err
	}
	for _, line := range lines {
		if line[0] == 'U' || line[1] == 'U' || line[:2] == "AA" {
			cause := line[3:] + " has a merge conflict"
			return made, &task.Problem{Kind: task.Conflict, Cause: cause, Try: "resolve it, and git add it"}
		}
		if all || !strings.ContainsAny(line[:1], " ?") {
			made.Files = append(made.Files, line[3:])
		}
	}
	switch {
	case len(lines) == 0:
		return made, task.Invalid("there is nothing to commit", "")
	case len(made.Files) == 0:
		return made, task.Invalid("nothing is staged", "git add the files, or pass --all")
	}
	if err := c.refuseSecrets(ctx, all); err != nil || dryRun {
		return made, err
	}
	if all {
		if err := c.git(ctx, "", "add", "--all"); err != nil {
			return made, err
		}
	}
	if err := c.git(ctx, message, "commit", "--quiet", "--cleanup=whitespace", "--file=-"); err != nil {
		return made, err
	}
	made.ID, err = c.Repo.Resolve(ctx, "HEAD")
	return made, err
}

// changes returns a line of git's short status for each file that is uncommitted and not ignored.
func changes(ctx context.Context, repo git.Repo) ([]string, error) {
	lines, err := repo.List(ctx, "status", "--porcelain", "--no-renames", "--untracked-files=all", "-z")
	if err != nil {
		return nil, fmt.Errorf("list the uncommitted changes: %w", err)
	}
	return lines, nil
}

// Remote returns the one that a branch is pushed to: its own, or origin, or the only one.
func (c Checkout) Remote(ctx context.Context, branch string) (string, error) {
	listed, err := c.Repo.Run(ctx, "remote")
	if err != nil {
		return "", fmt.Errorf("list the remotes: %w", err)
	}
	remotes, section := strings.Fields(listed), "branch."+branch
	for _, key := range []string{section + ".pushRemote", "remote.pushDefault", section + ".remote"} {
		if name, _ := c.Repo.Run(ctx, "config", "--get", key); slices.Contains(remotes, name) {
			return name, nil
		}
	}
	switch {
	case len(remotes) == 1:
		return remotes[0], nil
	case slices.Contains(remotes, "origin"):
		return "origin", nil
	case len(remotes) == 0:
		return "", task.Invalid("this repository has no remote to push to", "git remote add origin URL")
	}
	cause := fmt.Sprintf("it is not clear which of %s to push to", strings.Join(remotes, " and "))
	return "", task.Invalid(cause, "git config remote.pushDefault NAME")
}
