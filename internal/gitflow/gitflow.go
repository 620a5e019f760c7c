// Package gitflow runs git and gh on the user's behalf: with the user's own hooks, signing and credentials,
// which package git leaves out.
//
// Nothing that is uncommitted or unmerged is deleted unless it is forced, and no argument is read as an option.
package gitflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/secret"
	"temper/internal/task"
)

// A Checkout is the user's.
type Checkout struct {
	// Repo answers questions, and gives the folder and the environment.
	Repo git.Repo
	// Unattended keeps git from asking for a password.
	Unattended bool
	// Secrets knows what no commit may bring in.
	Secrets *secret.Masker
}

// A refusal is git or gh exiting with a failure.
type refusal struct{ command, said string }

func (r *refusal) Error() string { return r.command + ": " + r.said }

// run returns a program's output without the space around it.
func (c Checkout) run(ctx context.Context, input, program string, args ...string) (string, error) {
	path, err := c.find(program)
	if err != nil {
		return "", err
	}
	env := c.Repo.Env.With(proc.Env{"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1", "CLICOLOR_FORCE": "0"})
	if delete(env, "GH_FORCE_TTY"); c.Unattended {
		env["GIT_TERMINAL_PROMPT"] = "0"
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Repo.WorkTree, env.List(), strings.NewReader(input), &stdout, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	switch err = cmd.Run(); {
	case err != nil && ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.As(err, new(*exec.ExitError)):
		said := cmp.Or(strings.TrimSpace(stderr.String()), strings.TrimSpace(stdout.String()), err.Error())
		err = &refusal{program + " " + args[0], task.Clip(strings.TrimPrefix(said, "fatal: "), 4000)}
	case errors.Is(err, exec.ErrWaitDelay):
		err = nil // One of the user's git hooks has left something running.
	}
	return strings.TrimSpace(stdout.String()), err
}

func (c Checkout) find(program string) (string, error) {
	path, found := c.Repo.Env.LookPath(program)
	if !found {
		return "", &task.Problem{Cause: program + " is not on PATH", Try: map[string]string{"git": "install git 2.38 or later", "gh": "install the GitHub CLI, and run gh auth login"}[program]}
	}
	return path, nil
}

func (c Checkout) git(ctx context.Context, args ...string) error {
	_, err := c.run(ctx, "", "git", args...)
	return err
}

// Init makes the folder a repository.
func (c Checkout) Init(ctx context.Context) error { return c.git(ctx, "init", "--quiet") }

// A Status is how a checkout stands.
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

// Status counts what is uncommitted and unpushed.
func (c Checkout) Status(ctx context.Context) (s Status, err error) {
	lines, err := c.Repo.List(ctx, "status", "--porcelain=v2", "--branch", "--no-renames", "--untracked-files=all", "-z")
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
	return s, err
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
	lines, err := c.Repo.List(ctx, "status", "--porcelain", "--no-renames", "--untracked-files=all", "-z")
	for _, line := range lines {
		if line[0] == 'U' || line[1] == 'U' || line[:2] == "AA" {
			return made, &task.Problem{Kind: task.Conflict, Cause: line[3:] + " has a merge conflict", Try: "resolve it, and git add it"}
		}
		if all || !strings.ContainsAny(line[:1], " ?") {
			made.Files = append(made.Files, line[3:])
		}
	}
	switch {
	case err != nil:
		return made, err
	case len(lines) == 0:
		return made, task.Invalid("there is nothing to commit", "")
	case len(made.Files) == 0:
		return made, task.Invalid("nothing is staged", "git add the files, or pass --all")
	}
	if err := c.refuseSecrets(ctx, all); err != nil || dryRun {
		return made, err
	}
	if all {
		if err := c.git(ctx, "add", "--all"); err != nil {
			return made, err
		}
	}
	if _, err := c.run(ctx, message, "git", "commit", "--quiet", "--cleanup=whitespace", "--file=-"); err != nil {
		return made, err
	}
	made.ID, err = c.Repo.Resolve(ctx, "HEAD")
	return made, err
}

// CurrentBranch returns "" where HEAD is detached.
func (c Checkout) CurrentBranch(ctx context.Context) (string, error) {
	return c.Repo.Run(ctx, "branch", "--show-current")
}

// Remote returns the one that a branch is pushed to: its own, or origin, or the only one.
func (c Checkout) Remote(ctx context.Context, branch string) (string, error) {
	listed, err := c.Repo.Run(ctx, "remote")
	if err != nil {
		return "", err
	}
	remotes := strings.Fields(listed)
	for _, key := range []string{"branch." + branch + ".pushRemote", "remote.pushDefault", "branch." + branch + ".remote"} {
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
	return "", task.Invalid(fmt.Sprintf("it is not clear which of %s to push to", strings.Join(remotes, " and ")), "git config remote.pushDefault NAME")
}
