package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"temper/test/terminal"
)

// fullStore times whole processes that read a store with 100,000 tasks.
func fullStore(ctx context.Context, l *lab) (table, error) {
	d, err := l.newSubject(ctx, l.temper(), smallRepo)
	if err == nil {
		err = d.fill(ctx, storedTasks)
	}
	if err != nil {
		return nil, err
	}
	results := table{{"100,000 tasks stored", "Median"}}
	for _, command := range []string{
		"list", "list --all", "cost", "cost --history --project .", "show last", "show 9e3779b", "history audit",
		"dashboard",
	} {
		samples := make([]float64, l.rounds)
		for i := range samples {
			samples[i], err = d.timeAnswer(ctx, strings.Fields(command))
			if err != nil {
				return nil, err
			}
		}
		name := strings.Replace("`"+command+"`", "`dashboard`", "`dashboard`, to its first frame", 1)
		results = append(results, []string{
			name, figure(median(samples), "ms"),
		})
	}
	return results, nil
}

// timeAnswer returns the milliseconds until a command has ended, or the dashboard has drawn its tasks
// down to the last line.
func (d *subject) timeAnswer(ctx context.Context, args []string) (float64, error) {
	cmd, start := d.command(ctx, slices.Concat(d.program, args)...), time.Now()
	if args[0] != "dashboard" {
		err := finish(cmd, nil)
		return milliseconds(time.Since(start)), err
	}
	screen, err := terminal.Start(cmd, 80, 24)
	if err != nil {
		return 0, err
	}
	defer screen.Quit()
	if !screen.Shows("Fix issue") || !screen.Shows("q quit") {
		return 0, fmt.Errorf("the dashboard shows no tasks:\n%s", screen.Screen())
	}
	return milliseconds(time.Since(start)), nil
}
