package main

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"
)

// peers returns the other tools, each started the quickest way: without npm's wrapper, which would add Node's start-up.
func (l *lab) peers() []tool {
	installed := func(path string) string { return filepath.Join(l.source, ".tools/peers/node_modules", path) }
	ralphy, bun := "ralphy-linux-x64", "bun-linux-x64"
	if runtime.GOARCH == "arm64" {
		ralphy, bun = "ralphy-linux-arm64", "bun-linux-aarch64"
	}
	return []tool{
		{"ralphy-cli", []string{installed("ralphy-cli/dist/" + ralphy)}, []string{"Do the job", "--no-browser"}},
		{
			"ralph-tui", []string{installed("@oven/" + bun + "/bin/bun"), installed("ralph-tui/dist/cli.js")},
			[]string{"run", "--prd", "prd.json", "--agent", "claude", "--headless", "--no-setup", "--no-notify"},
		},
	}
}

// A contest is one measure that is taken of Temper and of its peers.
type contest struct {
	name, unit string
	sample     func(context.Context, *subject) (float64, error)
}

func besidePeers(ctx context.Context, l *lab) (table, error) {
	var subjects []*subject
	heading := []string{"Measure"}
	for _, t := range append([]tool{l.temper()}, l.peers()...) {
		d, err := l.newSubject(ctx, t, smallRepo)
		if err != nil {
			return nil, err
		}
		subjects, heading = append(subjects, d), append(heading, t.name)
	}
	results := table{append(heading, "Temper ÷ better peer")}
	for _, c := range []contest{
		{"Start-up", "ms", startUp},
		{"Start to first agent call", "ms", firstCall},
		{"The same, in a new repository", "ms", firstCallInNewRepo},
		{"Peak memory", "MB", peakMemory("Pss")},
		{"The same, without mapped files", "MB", peakMemory("Pss_Anon")},
	} {
		medians, err := c.hold(ctx, subjects, l.rounds)
		if err != nil {
			return nil, err
		}
		row := []string{c.name}
		for _, m := range medians {
			row = append(row, figure(m, c.unit))
		}
		ratio := medians[0] / slices.Min(medians[1:])
		results = append(results, append(row, fmt.Sprintf("%.2f", ratio)))
	}
	return results, nil
}

// hold returns each subject's median.
// The tools take turns, in an order that rotates, after a round that warms their caches.
func (c contest) hold(ctx context.Context, subjects []*subject, rounds int) ([]float64, error) {
	samples := make([][]float64, len(subjects))
	for round := range 1 + rounds {
		for turn := range subjects {
			i := (round + turn) % len(subjects)
			sample, err := c.sample(ctx, subjects[i])
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	var medians []float64
	for _, own := range samples {
		medians = append(medians, median(own[1:]))
	}
	return medians, nil
}

func startUp(ctx context.Context, d *subject) (float64, error) {
	cmd, start := d.command(ctx, append(slices.Clone(d.program), "--version")...), time.Now()
	err := finish(cmd, nil)
	return milliseconds(time.Since(start)), err
}

func firstCall(ctx context.Context, d *subject) (float64, error) {
	j, err := d.work(ctx, script{Turns: 1}, nil)
	if err != nil {
		return 0, err
	}
	return milliseconds(j.calls[0].Start.Sub(j.start)), nil
}

func firstCallInNewRepo(ctx context.Context, d *subject) (float64, error) {
	if err := d.newRepo(ctx, smallRepo); err != nil {
		return 0, err
	}
	return firstCall(ctx, d)
}
