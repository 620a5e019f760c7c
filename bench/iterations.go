package main

import (
	"context"
	"fmt"
	"slices"
)

// betweenIterations times Temper from the end of one turn to the start of the next. The agent's
// claim is false each time, so that each gap holds a snapshot, a verdict and a new prompt.
func betweenIterations(ctx context.Context, l *lab) (table, error) {
	results := table{{"Between iterations", "Median", "Slowest"}}
	for _, files := range []int{smallRepo, largeRepo} {
		gaps, err := gapsMS(ctx, l, files)
		if err != nil {
			return nil, err
		}
		results = append(results, []string{
			fmt.Sprintf("%d files", files), figure(median(gaps), "ms"), figure(slices.Max(gaps), "ms"),
		})
	}
	return results, nil
}

func gapsMS(ctx context.Context, l *lab, files int) ([]float64, error) {
	temper := l.temper()
	temper.job = append(temper.job, "--max-iterations", fmt.Sprint(1+l.rounds))
	d, err := l.newSubject(ctx, temper, files)
	if err != nil {
		return nil, err
	}
	// A first task makes the worktrees, which the measured one finds warm.
	if _, err := d.work(ctx, script{Turns: 2}, nil); err != nil {
		return nil, err
	}
	j, err := d.work(ctx, script{Turns: 1 + l.rounds}, nil)
	if err != nil {
		return nil, err
	}
	var gaps []float64
	for i, next := range j.calls[1:] {
		gaps = append(gaps, milliseconds(next.Start.Sub(j.calls[i].End)))
	}
	return gaps, nil
}
