package engine_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"temper/internal/engine"
	"temper/internal/task"
)

// A crew takes each step's time over it, and notes when that was.
type crew struct {
	takes  []time.Duration
	fails  []bool
	landed []bool

	mu            sync.Mutex
	began, ended  map[int]time.Time
	skipped       map[int]int
	order         []int
	busy, busiest int
}

func (c *crew) schedule(ctx context.Context, g *engine.Graph, workers int) {
	c.began, c.ended, c.skipped, c.order = map[int]time.Time{}, map[int]time.Time{}, map[int]int{}, nil
	g.Schedule(ctx, workers, c)
}

func (c *crew) Landed(step int) bool  { return c.landed[step] }
func (c *crew) Start(steps []int)     { c.order = append(c.order, steps...) }
func (c *crew) Skip(step, failed int) { c.skipped[step] = failed }

func (c *crew) Do(ctx context.Context, step int) bool {
	c.mu.Lock()
	c.began[step], c.busy, c.busiest = time.Now(), c.busy+1, max(c.busiest, c.busy+1)
	c.mu.Unlock()
	landed := false
	select {
	case <-time.After(c.takes[step]):
		landed = !c.fails[step]
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended[step], c.busy, c.landed[step] = time.Now(), c.busy-1, landed
	return landed
}

// drawGraph returns steps that need only earlier ones, and for each all that it must wait for.
func drawGraph(r *rapid.T) ([]task.Place, [][]int, *crew) {
	n, grouped := rapid.IntRange(1, 25).Draw(r, "steps"), rapid.Bool().Draw(r, "grouped")
	places, before, c := make([]task.Place, n), make([][]int, n), &crew{landed: make([]bool, n)}
	for i, group := 0, 0; i < n; i++ {
		places[i].Name = fmt.Sprint(i)
		if grouped {
			group += rapid.IntRange(0, 4).Draw(r, "group") / 4
			places[i].Group = new(group)
		}
		for j := range i {
			needed := rapid.IntRange(0, 5).Draw(r, "need") == 5
			if needed {
				places[i].Needs = append(places[i].Needs, fmt.Sprint(j))
			}
			if needed || grouped && *places[j].Group < group {
				before[i] = append(before[i], j)
			}
		}
		c.takes = append(c.takes, time.Duration(rapid.IntRange(1, 100).Draw(r, "minutes"))*time.Minute)
		c.fails = append(c.fails, rapid.IntRange(0, 9).Draw(r, "fails") == 9)
	}
	return places, before, c
}

// onGraphs checks a property of random graphs, on a clock that only waiting moves.
func onGraphs(t *testing.T, property func(r *rapid.T, g *engine.Graph, before [][]int, c *crew)) {
	t.Helper()
	_ = flag.Set("rapid.seed", "1")
	rapid.Check(t, func(r *rapid.T) {
		rapid.SyncTest(r, func(r *rapid.T) {
			places, before, c := drawGraph(r)
			g, err := engine.NewGraph(places)
			if err != nil {
				r.Fatal(err)
			}
			property(r, g, before, c)
		})
	})
}

func TestOrderAndWorkersHold(t *testing.T) {
	onGraphs(t, func(r *rapid.T, g *engine.Graph, before [][]int, c *crew) {
		workers := rapid.IntRange(1, 6).Draw(r, "workers")
		c.schedule(r.Context(), g, workers)
		if c.busiest > workers || len(c.order)+len(c.skipped) != len(before) {
			r.Fatalf("%d at once on %d workers; %v started and %v skipped", c.busiest, workers, c.order, c.skipped)
		}
		for step := range before {
			doomed := slices.ContainsFunc(g.Needs(step), func(need int) bool { return !c.landed[need] })
			if failed, skipped := c.skipped[step]; skipped != doomed ||
				skipped && (!c.fails[failed] || !slices.Contains(g.Downstream(failed), step)) {
				r.Fatalf("step %d: skipped %t for %d, and a need has failed: %t", step, skipped, failed, doomed)
			}
			for _, earlier := range before[step] {
				if began, started := c.began[step]; started && began.Before(c.ended[earlier]) {
					r.Fatalf("step %d began before %d had ended", step, earlier)
				}
			}
		}
	})
}

func TestEnoughWorkersTakeTheCriticalPath(t *testing.T) {
	onGraphs(t, func(r *rapid.T, g *engine.Graph, before [][]int, c *crew) {
		clear(c.fails)
		finish := slices.Clone(c.takes)
		for step := range before {
			for _, earlier := range before[step] {
				finish[step] = max(finish[step], finish[earlier]+c.takes[step])
			}
		}
		start := time.Now()
		c.schedule(r.Context(), g, len(before))
		if time.Since(start) != slices.Max(finish) {
			r.Fatalf("%s, and the critical path is %s", time.Since(start), slices.Max(finish))
		}
	})
}

func TestGoingOnRepeatsNoFinishedStep(t *testing.T) {
	onGraphs(t, func(r *rapid.T, g *engine.Graph, _ [][]int, c *crew) {
		clear(c.fails)
		ctx, cancel := context.WithTimeout(r.Context(),
			time.Duration(rapid.IntRange(0, 600).Draw(r, "stop"))*time.Minute)
		defer cancel()
		c.schedule(ctx, g, 3)
		finished := slices.Clone(c.landed)
		c.schedule(r.Context(), g, 3)
		if slices.Contains(c.landed, false) ||
			slices.ContainsFunc(c.order, func(step int) bool { return finished[step] }) {
			r.Fatalf("after %v, it did %v", finished, c.order)
		}
	})
}

// parse reads steps such as "c:a,b" (c needs a and b) and "c@2" (c is in group 2).
func parse(steps string) []task.Place {
	var places []task.Place
	for line, step := range strings.Fields(steps) {
		step, group, grouped := strings.Cut(step, "@")
		name, needs, _ := strings.Cut(step, ":")
		place := task.Place{
			Name: name, Needs: strings.Fields(strings.ReplaceAll(needs, ",", " ")),
			Where: fmt.Sprint("w.yaml:", line+1),
		}
		if grouped {
			place.Group = new(int(group[0] - '0'))
		}
		places = append(places, place)
	}
	return places
}

func TestLongestPathGoesFirst(t *testing.T) {
	g, err := engine.NewGraph(parse("alone short:mid long mid:long"))
	c := &crew{takes: make([]time.Duration, 4), fails: make([]bool, 4), landed: make([]bool, 4)}
	c.schedule(t.Context(), g, 1)
	if err != nil || !slices.Equal(c.order, []int{2, 3, 0, 1}) {
		t.Error(c.order, err)
	}
}

func TestFaultyGraphs(t *testing.T) {
	for steps, want := range map[string]string{
		"a b a": `w.yaml:3: two steps are named "a"`,
		"build test:biuld": `w.yaml:2: "test" depends on "biuld", and no step has that name; ` +
			`the nearest name is "build"`,
		"a:a":                 "w.yaml:1: these steps wait for each other in a cycle: a -> a",
		"z:a a:c b:a c:b,d d": "w.yaml:2: these steps wait for each other in a cycle: a -> c -> b -> a",
		"a:b@0 b@1": "w.yaml:1: these steps wait for each other in a cycle: a -> b -> a; " +
			"a step cannot depend on one in a later",
	} {
		_, err := engine.NewGraph(parse(steps))
		if err == nil || !strings.HasPrefix(err.Error()+"; "+task.Explain(err).Try, want) {
			t.Errorf("%s: %v, want %s", steps, err, want)
		}
	}
}
