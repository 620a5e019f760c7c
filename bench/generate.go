package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/audit"
	"temper/internal/store"
	"temper/test/scripted"
)

// generating has generate change one line of a 500-line file, with a model that answers at once.
func generating(ctx context.Context, l *lab) (table, error) {
	const reply = "FILE: docker-compose.yml\n<<<<<<< SEARCH\n    image: example/service-42:1.0\n=======\n" +
		"    image: example/service-42:2.0\n>>>>>>> REPLACE\n"
	services := []string{"services:\n"}
	for i := range 100 {
		services = append(services,
			fmt.Sprintf(
				"  service-%d:\n    image: example/service-%[1]d:1.0\n    restart: always\n    ports:\n"+
					"      - \"%d:80\"\n", i, 8000+i))
	}
	before := strings.Join(services, "")
	after := strings.Replace(before, "service-42:1.0", "service-42:2.0", 1)

	d, err := l.newSubject(ctx, l.temper(), 100)
	if err != nil {
		return nil, err
	}
	model, file := &scripted.Server{}, filepath.Join(d.repo, "docker-compose.yml")
	server := httptest.NewServer(model)
	defer server.Close()
	var times, peaks []float64
	for round := range 2*l.rounds + 1 {
		model.Play(scripted.Say(reply))
		if err := os.WriteFile(file, []byte(before), 0o644); err != nil {
			return nil, err
		}
		cmd := d.command(ctx, append(d.program, "--yes", "Update service-42 in docker-compose to 2.0")...)
		cmd.Env = append(cmd.Env, "ANTHROPIC_API_KEY=dummy-key", "ANTHROPIC_BASE_URL="+server.URL)
		// Watching memory takes time, so the runs take turns. The first makes the store.
		var held peak
		var watch func(int)
		if round%2 == 1 {
			watch = held.sample
		}
		start := time.Now()
		if err := finish(cmd, watch); err != nil {
			return nil, err
		} else if watch != nil {
			peaks = append(peaks, held.megabytes())
		} else if round > 0 {
			times = append(times, milliseconds(time.Since(start)))
		}
		if written, _ := os.ReadFile(file); string(written) != after {
			return nil, errors.New("the file is not as it should be")
		}
	}
	share := float64(len(reply)) / float64(len(after))
	return table{
		{"`generate`", "Median"},
		{"Time", figure(median(times), "ms")},
		{"Peak memory", figure(median(peaks), "MB")},
		{"Bytes of the edit ÷ those of a rewrite", fmt.Sprintf("%.3f", share)},
	}, nil
}

// auditing times history verify on a long chain.
func auditing(ctx context.Context, l *lab) (table, error) {
	d, err := l.newSubject(ctx, l.temper(), 100)
	if err != nil {
		return nil, err
	}
	if err := d.fillChain(ctx, 100_000); err != nil {
		return nil, err
	}
	samples := make([]float64, l.rounds)
	for i := range samples {
		start := time.Now()
		said, err := d.command(ctx, append(d.program, "history", "verify")...).CombinedOutput()
		samples[i] = milliseconds(time.Since(start))
		if err != nil || !strings.Contains(string(said), "with 100000 entries") {
			return nil, errors.Join(err, errors.New(string(said)))
		}
	}
	return table{
		{"100,000 entries", "Median"},
		{"`history verify`", figure(median(samples), "ms")},
	}, nil
}

// fillChain appends so many entries to the subject's audit chain.
func (d *subject) fillChain(ctx context.Context, entries int) error {
	s, err := store.Open(ctx, d.state())
	if err != nil {
		return err
	}
	defer s.Close()
	for i := range entries {
		hash := fmt.Sprintf("%064x", i)
		if err := s.Record(ctx, audit.Entry{
			Project: d.repo, Action: "write", Subject: hash[56:], Detail: "approved at the prompt", Digest: hash,
			Files: []audit.File{{Path: "docker-compose.yml", Before: hash, After: hash}},
		}); err != nil {
			return err
		}
	}
	return nil
}
