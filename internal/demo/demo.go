// Package demo runs the real loop on a small example, with a script in the place of a model.
// It needs only git and a shell, and leaves nothing behind.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
)

//go:embed example
var example embed.FS

//go:embed agent.sh
var scriptedAgent string

// Run returns the task's receipt and its change. It tells show what happens.
func Run(ctx context.Context, parts scope.Parts, env proc.Env, show func(task.Event)) (record.Receipt, string, error) {
	scratch, err := os.MkdirTemp("", "temper-demo-")
	if err != nil {
		return record.Receipt{}, "", fmt.Errorf("make a folder for the demo: %w", err)
	}
	defer os.RemoveAll(scratch)
	own := proc.Env{"HOME": scratch, "TEMPER_HOME": filepath.Join(scratch, "state")}
	env = env.Only("PATH", "TMPDIR", scope.SandboxVariable).With(own)
	dir := filepath.Join(scratch, "calendar")
	if err := createExample(ctx, dir, env); err != nil {
		return record.Receipt{}, "", fmt.Errorf("create the example: %w", err)
	}

	const notice = "this demo's agent is scripted, and no model is called; " +
		"the loop, the checks and the verdict are real"
	show(task.Event{Kind: task.EventNotice, Text: notice})
	return fixExample(ctx, scope.Caller{
		Parts: parts, Env: env, Options: scope.Options{Dir: dir}, UI: scope.UI{Event: show},
	})
}

func fixExample(ctx context.Context, c scope.Caller) (record.Receipt, string, error) {
	u, err := app.Open(ctx, c)
	if err != nil {
		return record.Receipt{}, "", err
	}
	defer u.Close()
	p, err := u.Project(ctx, scope.Source{})
	if err != nil {
		return record.Receipt{}, "", err
	}
	request := coding.Request{
		Sources:      coding.Sources{Goal: "fix the leap year test, and add days"},
		Command:      scriptedAgent,
		Model:        "scripted",
		CheckOptions: coding.CheckOptions{Checks: []string{"sh test.sh"}},
	}
	receipt, err := coding.Run(ctx, p, request, runner.Options{})
	if err != nil {
		return receipt, "", err
	}
	diff, err := record.DiffOf(context.WithoutCancel(ctx), u, receipt.TaskID, false)
	return receipt, diff.Patch, err
}

// createExample makes a repository with the example's files as its one commit.
func createExample(ctx context.Context, dir string, env proc.Env) error {
	files, err := fs.Sub(example, "example")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	repo := git.Repo{WorkTree: dir, Env: env, Config: []string{"user.name=Temper", "user.email=temper@localhost"}}
	for _, args := range [][]string{{"init"}, {"add", "."}, {"commit", "--message", "Tell leap years"}} {
		if _, err := repo.Run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
