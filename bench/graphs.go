package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// sleeper is an agent that takes as many seconds as its goal says, and leaves a file of its own.
const sleeper = `set -- $(sed -n 's/^step //p'); sleep "$2"; echo done >"step-$1"; echo '<promise>COMPLETE</promise>'`

// A step takes so many seconds, once the earlier ones that it needs are done.
type step struct {
	seconds, level, finish int
	needs                  []string
}

// randomGraph returns steps that take from 1 to 8 seconds, and need up to two others each.
func randomGraph(seed uint64, size int) []step {
	random, steps := rand.New(rand.NewPCG(seed, 0)), make([]step, size)
	for i := range steps {
		s := &steps[i]
		for range min(i, random.IntN(3)) {
			need := random.IntN(i)
			s.needs, s.level, s.finish = append(s.needs, fmt.Sprint("s", need)), max(s.level,
				steps[need].level+1), max(s.finish, steps[need].finish)
		}
		s.seconds = 1 + random.IntN(8)
		s.finish += s.seconds
	}
	return steps
}

// workflow writes the steps to a file. By level, each also waits for all of the levels before it.
func (d *subject) workflow(steps []step, byLevel bool) (string, error) {
	var text strings.Builder
	fmt.Fprintf(&text, "name: Bench\nglobal:\n  max_parallel_workers: %d\nsteps:\n", len(steps))
	for i, s := range steps {
		fmt.Fprintf(&text, "  - name: s%d\n    prompt: step %[1]d %d\n    model: haiku\n    depends_on: [%s]\n", i,
			s.seconds, strings.Join(s.needs, ", "))
		if byLevel {
			fmt.Fprintf(&text, "    parallel_group: %d\n", s.level)
		}
	}
	file := filepath.Join(d.home, "workflow.yaml")
	return file, os.WriteFile(file, []byte(text.String()), 0o644)
}

// seconds times one of Temper's workflow commands on the steps.
func (d *subject) seconds(ctx context.Context, steps []step, byLevel bool, args ...string) (float64, error) {
	file, err := d.workflow(steps, byLevel)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	err = finish(d.command(ctx, slices.Concat(d.program, []string{"workflow"}, args, []string{file})...), nil)
	return time.Since(start).Seconds(), err
}

// graphs runs workflows of sleeping agents, each from a new repository, with a worker for every step.
func graphs(ctx context.Context, l *lab) (table, error) {
	const size = 12
	results := table{
		{"Graph of 12 steps", "Critical path", "Temper", "Level by level", "Temper ÷ critical path"},
	}
	for seed := range uint64(3) {
		steps := randomGraph(seed, size)
		critical := float64(slices.MaxFunc(steps, func(a, b step) int { return a.finish - b.finish }).finish)
		var took []float64
		for _, byLevel := range []bool{false, true} {
			d, err := l.newSubject(ctx, l.temper(), smallRepo)
			if err != nil {
				return nil, err
			}
			seconds, err := d.seconds(ctx, steps, byLevel, "run", "--agent-command", sleeper, "--check",
				"test -e prd.json")
			took = append(took, seconds)
			if err != nil {
				return nil, err
			}
		}
		results = append(results, []string{
			fmt.Sprint("seed ", seed), figure(critical, "s"), figure(took[0], "s"), figure(took[1], "s"),
			fmt.Sprintf("%.2f", took[0]/critical),
		})
	}
	return results, nil
}

// planning times the commands that read a large workflow and run nothing.
func planning(ctx context.Context, l *lab) (table, error) {
	d, err := l.newSubject(ctx, l.temper(), smallRepo)
	if err != nil {
		return nil, err
	}
	results, steps := table{{"10,000 steps", "Median"}}, randomGraph(0, 10_000)
	for _, command := range []string{"validate", "run --dry-run"} {
		samples := make([]float64, l.rounds)
		for i := range samples {
			samples[i], err = d.seconds(ctx, steps, true, strings.Fields(command)...)
			if err != nil {
				return nil, err
			}
		}
		results = append(results, []string{
			"`workflow " + command + "`", figure(1000*median(samples), "ms"),
		})
	}
	return results, nil
}
