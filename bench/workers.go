package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"temper/test/postgres"
)

// scaling measures how much more three workers on PostgreSQL get done than one.
func scaling(ctx context.Context, l *lab) (table, error) {
	const tasks = 36
	server, err := postgres.Start("")
	if err != nil {
		return nil, err
	}
	defer server.Close()
	var rates []float64
	for _, workers := range []int{1, 3} {
		took, err := l.timeWorkers(ctx, server, workers, tasks)
		if err != nil {
			return nil, err
		}
		rates = append(rates, tasks/took.Minutes())
	}
	return table{
		{"Workers", "One", "Three", "Ratio"},
		{
			"Tasks a minute", fmt.Sprintf("%.1f", rates[0]), fmt.Sprintf("%.1f", rates[1]), fmt.Sprintf("%.2f",
				rates[1]/rates[0]),
		},
	}, nil
}

// timeWorkers returns how long it takes from the workers' start until the remote has each waiting task's branch.
// Each worker does two tasks at once, and each agent sleeps for 5 seconds.
func (l *lab) timeWorkers(ctx context.Context, server *postgres.Server, workers, tasks int) (time.Duration, error) {
	address, err := server.NewDatabase()
	if err != nil {
		return 0, err
	}
	temper := func(d *subject, args ...string) *exec.Cmd {
		cmd := d.command(ctx, slices.Concat(d.program, args)...)
		cmd.Env = append(cmd.Env, "TEMPER_DATABASE_URL="+address)
		return cmd
	}
	var subjects []*subject
	for range 1 + workers {
		d, err := l.newSubject(ctx, l.temper(), smallRepo)
		subjects = append(subjects, d)
		if err != nil {
			return 0, err
		}
	}
	user := subjects[0]
	err = finish(user.command(ctx, "sh", "-ec", "git init -q --bare ~/remote.git; git remote add origin ~/remote.git"),
		nil)
	for i := 0; i < tasks && err == nil; i++ {
		err = finish(temper(user, "run", "Do the job", "--queue", "--detach", "--check", check, "--agent-command",
			"sleep 5; date +%N >done; echo '<promise>COMPLETE</promise>'"), nil)
	}
	start := time.Now()
	if err != nil {
		return 0, err
	}
	for _, d := range subjects[1:] {
		worker := temper(d, "worker", "--no-sandbox", "--workers=2")
		if err := worker.Start(); err != nil {
			return 0, err
		}
		defer func() { _ = errors.Join(worker.Process.Signal(syscall.SIGTERM), worker.Wait()) }()
	}
	for ; time.Since(start) < 10*time.Minute; time.Sleep(100 * time.Millisecond) {
		if branches, err := user.command(ctx, "git", "ls-remote", "--heads").Output(); err != nil ||
			bytes.Count(branches, []byte("\n")) == tasks {
			return time.Since(start), err
		}
	}
	return 0, errors.New("the workers did not finish")
}
