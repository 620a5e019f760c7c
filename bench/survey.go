package main

import (
	"context"
	"time"
)

// surveying times init, which goes through every file of a large repository.
func surveying(ctx context.Context, l *lab) (table, error) {
	d, err := l.newSubject(ctx, l.temper(), largeRepo)
	if err != nil {
		return nil, err
	}
	samples := make([]float64, l.rounds)
	for i := range samples {
		start := time.Now()
		if err := finish(d.command(ctx, append(d.program, "init", "--force")...), nil); err != nil {
			return nil, err
		}
		samples[i] = milliseconds(time.Since(start))
	}
	return table{
		{"50,000 files", "Median"},
		{"`init`", figure(median(samples), "ms")},
	}, nil
}
