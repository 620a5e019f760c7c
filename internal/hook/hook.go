// Package hook runs the user's own commands at points in a task's life.
//
// All that a hook learns of the task is in its environment, so no goal or error is ever read as shell
// text. A hook has a time limit, and nothing that it starts outlives it.
package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"temper/internal/proc"
	"temper/internal/task"
)

// A Point is a moment at which a hook can run. It is also the hook's key in the settings.
type Point string

// The points, in the order in which a task passes them.
const (
	PreRun      Point = "pre_run"
	OnIteration Point = "on_iteration"
	OnError     Point = "on_error"
	OnComplete  Point = "on_complete"
	PostRun     Point = "post_run"
)

// maxOutput is how much of the end of a hook's output is kept.
const maxOutput = 2000

// A Hook is a shell command, or the path of a program.
type Hook struct {
	Command string
	Dir     string
	Env     proc.Env
	Timeout time.Duration
}

// Run returns the end of what the hook printed. It fails unless the hook exits with 0 in time.
func (h Hook) Run(ctx context.Context) (string, error) {
	ctx, stop := context.WithTimeoutCause(ctx, h.Timeout, os.ErrDeadlineExceeded)
	defer stop()
	var shell proc.Shell
	defer shell.Close()
	line, output := h.Command, &proc.Tail{Max: maxOutput}
	file := line
	if !filepath.IsAbs(file) {
		file = filepath.Join(h.Dir, file)
	}
	// A path stands for itself, whatever the shell would make of its spaces.
	if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
		line = proc.Quote(file)
		if info.Mode()&0o111 == 0 {
			return "", &task.Problem{Cause: h.Command + " is not executable", Try: "chmod +x " + line}
		}
	}
	exit, err := shell.Exec(ctx, proc.Command{Argv: proc.Script(line), Dir: h.Dir, Env: h.Env.List(), Stdout: output})
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = &task.Problem{
			Cause: "it was stopped after " + task.Span(h.Timeout), Try: "raise timeout_secs under [hooks]",
		}
	case err == nil && exit != 0:
		err = fmt.Errorf("it exited with %d", exit)
	}
	return output.String(), err
}

// Scripts returns the paths within its folder that a hook's command may run as programs. Not all of them need exist.
func Scripts(command string) []string {
	paths := []string{command}
	calls, _ := proc.Calls(command) // What the shell cannot read either is a path, or runs nothing.
	interpreters := []string{".", "source", "sh", "bash", "dash", "zsh", "python", "python3", "node", "ruby", "perl"}
	for _, call := range calls {
		if len(call.Words) == 0 {
			continue
		}
		paths = append(paths, call.Words[0])
		if slices.Contains(interpreters, path.Base(call.Words[0])) {
			if at := slices.IndexFunc(call.Words[1:], func(word string) bool {
				return !strings.HasPrefix(word, "-")
			}); at >= 0 {
				paths = append(paths, call.Words[1+at])
			}
		}
	}
	return slices.Compact(slices.DeleteFunc(paths, func(name string) bool {
		return name == "" || filepath.IsAbs(name)
	}))
}
