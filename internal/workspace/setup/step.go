package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
)

// timeout bounds each command.
const timeout = 20 * time.Minute

// A Failure is a set-up command that did not succeed.
type Failure struct {
	Command string
	// Dir is the folder of the tree that it ran in.
	Dir    string
	Exit   int
	Output string
	// Try is the one thing that would help.
	Try string
}

func (f *Failure) Error() string {
	where := ""
	if f.Dir != "." {
		where = " in " + f.Dir
	}
	return fmt.Sprintf("set-up command %q failed%s with exit code %d\n%s", f.Command, where, f.Exit, f.Output)
}

// Problem returns the failure as the error that ends a task.
func (f *Failure) Problem() error { return &task.Problem{Cause: f.Error(), Try: f.Try} }

// runStep returns a *Failure for a command that does not succeed.
func (r *run) runStep(ctx context.Context, step stack.Step, env proc.Env) error {
	r.announce(step, "")
	output := &proc.Tail{Max: 2000}
	limited, cancel := context.WithTimeoutCause(ctx, timeout, os.ErrDeadlineExceeded)
	defer cancel()
	dir := filepath.Join(r.request.Root, step.Dir)
	exit, err := r.Exec(limited, env, proc.Command{
		Argv: proc.Script(step.Script), Dir: dir, Stdin: step.Stdin, Stdout: output,
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		const timedOut = 124 // As timeout(1) has it.
		_, _ = io.WriteString(output, "\nstopped after "+task.Span(timeout))
		exit, err = timedOut, nil
	}
	if err != nil || exit == 0 {
		return err
	}
	return &Failure{Command: step.Name, Dir: step.Dir, Exit: exit, Output: output.String(), Try: r.advice(step, exit)}
}

func (r *run) announce(step stack.Step, how string) {
	text := step.Name
	if step.Dir != r.request.Origin.Dir {
		text += " in " + step.Dir
	}
	r.Report(task.Event{Kind: task.EventSetup, Text: text + how})
}

func (r *run) advice(step stack.Step, exit int) string {
	const notFound = 127
	switch {
	case r.Offline && (r.request.Commands == nil || step.Needs != ""):
		return "--allow-host registries"
	case exit == notFound && step.Needs != "":
		return "install " + step.Needs
	case r.request.Commands != nil:
		return "fix [workspace] setup in temper.toml, or list the ignored files that it needs under copy"
	}
	return "name the commands that set the project up as setup under [workspace] in temper.toml; " +
		"setup = [] runs none, for a task that is to mend this"
}
