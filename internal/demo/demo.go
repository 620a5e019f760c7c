// Package demo runs the real loop on a small example, with a script in the place of a model.
// It needs only git and a shell, and leaves nothing behind.
package demo

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path/filepath"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
)

//go:embed example
var example embed.FS

//go:embed agent.sh
var scriptedAgent string

// Run returns the task's receipt and its change.
func Run(ctx context.Context, env proc.Env, watch func(task.Event)) (record.Receipt, string, error) {
	scratch, err := os.MkdirTemp("", "temper-demo-")
	if err != nil {
		return record.Receipt{}, "", err
	}
	defer os.RemoveAll(scratch)
	env = env.Only("PATH", "TMPDIR", "TEMPER_SANDBOX").With(proc.Env{"HOME": scratch, "TEMPER_HOME": filepath.Join(scratch, "state")})
	project := filepath.Join(scratch, "calendar")
	if err := create(ctx, project, env); err != nil {
		return record.Receipt{}, "", err
	}

	watch(task.Event{Kind: task.EventNotice, Text: "this demo's agent is scripted, and no model is called; the loop, the checks and the verdict are real"})
	a := &app.App{Caller: scope.Caller{Env: env, Options: scope.Options{Dir: project}, UI: scope.UI{Event: watch}}}
	defer a.Close()
	receipt, err := a.Run(ctx, coding.Request{
		Sources: coding.Sources{Goal: "fix the failing leap year test"}, Command: scriptedAgent, Model: "scripted",
		CheckOptions: coding.CheckOptions{Checks: []string{"sh test.sh"}},
	})
	if err != nil {
		return receipt, "", err
	}
	diff, err := a.Diff(context.WithoutCancel(ctx), receipt.TaskID, false)
	return receipt, diff.Patch, err
}

func create(ctx context.Context, dir string, env proc.Env) error {
	files, err := fs.Sub(example, "example")
	if err != nil {
		return err
	}
	err = os.CopyFS(dir, files)
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--message", "Tell leap years"}} {
		if err == nil {
			_, err = git.Repo{WorkTree: dir, Env: env, Config: []string{"user.name=Temper", "user.email=temper@localhost"}}.Run(ctx, args...)
		}
	}
	return err
}
