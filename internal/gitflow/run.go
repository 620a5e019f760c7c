package gitflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"temper/internal/proc"
	"temper/internal/task"
)

// programs runs the user's programs in their checkout. It implements forge.Checkout.
type programs struct {
	dir        string
	env        proc.Env
	unattended bool
}

func (c Checkout) programs() programs {
	return programs{dir: c.Repo.WorkTree, env: c.Repo.Env, unattended: c.Unattended}
}

// git runs a command that changes something, with the user's own hooks, signing and credentials.
func (c Checkout) git(ctx context.Context, input string, args ...string) error {
	if !c.programs().Has("git") {
		return &task.Problem{Cause: "git is not on PATH", Try: "install git 2.38 or later"}
	}
	_, err := c.programs().Run(ctx, nil, input, "git", args...)
	return err
}

func (p programs) Env() proc.Env { return p.env }

func (p programs) Has(program string) bool {
	_, found := p.env.LookPath(program)
	return found
}

// Run returns the output without the space around it. For a program that fails, the error has what it said.
func (p programs) Run(ctx context.Context, extra proc.Env, input, program string, args ...string) (string, error) {
	path, found := p.env.LookPath(program)
	if !found {
		return "", &task.Problem{Cause: program + " is not on PATH"}
	}
	env := p.env.With(proc.Env{"NO_COLOR": "1", "CLICOLOR_FORCE": "0"}).With(extra)
	maps.DeleteFunc(env, func(name, value string) bool {
		_, isExtra := extra[name]
		return isExtra && value == ""
	})
	if p.unattended {
		env["GIT_TERMINAL_PROMPT"] = "0"
	}
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env = p.dir, env.List()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second
	err := cmd.Run()
	out := strings.TrimSpace(stdout.String())
	switch {
	case err != nil && ctx.Err() != nil:
		return out, context.Cause(ctx)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // One of the user's git hooks may leave something running.
		return out, nil
	case errors.As(err, new(*exec.ExitError)):
		said := cmp.Or(strings.TrimSpace(stderr.String()), out, err.Error())
		return out, fmt.Errorf("%s %s: %s", program, args[0], task.Clip(strings.TrimPrefix(said, "fatal: "), 4000))
	}
	return out, fmt.Errorf("run %s: %w", program, err)
}
