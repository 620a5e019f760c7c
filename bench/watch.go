package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// watching measures how soon a watch reacts once its debounce time is up, and what it costs while nothing happens.
func watching(ctx context.Context, l *lab) (table, error) {
	results := table{{"Watch", "Files", "Measured"}}
	for _, files := range []int{smallRepo, largeRepo} {
		d, err := l.newSubject(ctx, l.temper(), files)
		if err != nil {
			return nil, err
		}
		noticed, called, idle, err := d.timeWatch(ctx)
		if err != nil {
			return nil, err
		}
		size := strconv.Itoa(files)
		results = append(results,
			[]string{
				"End of the debounce time to naming what changed", size, figure(median(noticed), "ms"),
			},
			[]string{"End of the debounce time to the agent's call", size, figure(median(called), "ms")},
			[]string{
				"CPU while idle", size, figure(idle, "%"),
			})
	}
	return results, nil
}

// timeWatch saves a file again and again under one watch, with the default debounce time.
func (d *subject) timeWatch(ctx context.Context) (noticed, called []float64, idlePercent float64, err error) {
	const debounce, rest = 500 * time.Millisecond, 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	cmd := d.command(ctx, d.program[0], "watch", "Do the job")
	output, err := cmd.StderrPipe()
	cmd.Stdout = cmd.Stderr
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, nil, 0, err
	}
	defer func() { err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait()) }()
	lines := bufio.NewScanner(output)
	await := func(text string) error {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return nil
			}
		}
		return fmt.Errorf("the watch ended without saying %q", text)
	}
	if err := await("watching"); err != nil {
		return nil, nil, 0, err
	}
	// A first round makes the worktrees.
	for round := range 1 + d.lab.rounds {
		time.Sleep(2 * debounce)
		err := errors.Join(script{Turns: 1}.write(d.home),
			os.WriteFile(filepath.Join(d.repo, "src/0/0/0.txt"), fmt.Append(nil, round), 0o644))
		due := time.Now().Add(debounce)
		err = errors.Join(err, await("changed: "))
		late := time.Since(due)
		err = errors.Join(err, await("  Next "))
		s, scriptErr := readScript(d.home)
		err = errors.Join(err, scriptErr)
		if err != nil || len(s.Calls) != 1 {
			return nil, nil, 0, errors.Join(err, fmt.Errorf("one change called the agent %d times", len(s.Calls)))
		}
		if round > 0 {
			noticed, called = append(noticed, milliseconds(late)), append(called,
				milliseconds(s.Calls[0].Start.Sub(due)))
		}
	}
	time.Sleep(4 * debounce)
	before, beforeErr := cpuTime(cmd.Process.Pid)
	time.Sleep(rest)
	after, err := cpuTime(cmd.Process.Pid)
	return noticed, called, 100 * (after - before).Seconds() / rest.Seconds(), errors.Join(beforeErr, err)
}

// cpuTime returns what a process has used, with the children that it has waited for.
func cpuTime(pid int) (used time.Duration, err error) {
	const tick, firstField, lastField = 10 * time.Millisecond, 11, 14
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	_, after, _ := strings.Cut(string(stat), ") ")
	for _, field := range strings.Fields(after)[firstField : lastField+1] {
		ticks, _ := strconv.Atoi(field)
		used += time.Duration(ticks) * tick
	}
	return used, nil
}
