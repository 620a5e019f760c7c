package engine

import (
	"context"
	"slices"
)

// A Crew does a graph's steps. But for Do, its methods are called from one goroutine.
type Crew interface {
	// Landed reports whether a step was finished before this schedule began.
	Landed(step int) bool
	// Start marks the steps that are about to be done side by side.
	Start(steps []int)
	// Do reports whether the step's work has landed.
	Do(ctx context.Context, step int) bool
	// Skip is told of a step that cannot start, and of the step whose failure is why.
	Skip(step, failed int)
}

// Schedule starts each step the moment that all before it have ended and a worker is free.
// Once ctx is done it starts no more. It returns when none is running.
func (g *Graph) Schedule(ctx context.Context, workers int, crew Crew) {
	s := &schedule{Graph: g, crew: crew, waiting: make([]int, len(g.nodes)), failure: map[int]int{}}
	for i, n := range g.nodes {
		s.waiting[i] = len(n.before)
	}
	for i, n := range g.nodes {
		if len(n.before) == 0 {
			s.reach(i)
		}
	}
	type result struct {
		step   int
		landed bool
	}
	results := make(chan result)
	for running := 0; ; running-- {
		if n := min(workers-running, len(s.ready)); n > 0 && ctx.Err() == nil {
			starting := s.ready[:n]
			s.ready, running = s.ready[n:], running+n
			crew.Start(starting)
			for _, step := range starting {
				go func() { results <- result{step, crew.Do(ctx, step)} }()
			}
		}
		if running == 0 {
			return
		}
		r := <-results
		if !r.landed {
			s.failure[r.step] = r.step
		}
		if ctx.Err() == nil {
			s.end(r.step)
		}
	}
}

type schedule struct {
	*Graph
	crew Crew
	// waiting counts, for each node, those before it that have not ended.
	waiting []int
	// failure has, for each node that did not or cannot land, the step that is to blame.
	failure map[int]int
	// ready holds the steps that wait only for a worker, the most urgent first.
	ready []int
}

// reach deals with a node once all before it have ended.
func (s *schedule) reach(node int) {
	failed, doomed := s.failure[node]
	switch {
	case !s.isStep(node):
	case s.crew.Landed(node):
		delete(s.failure, node)
	case doomed:
		s.crew.Skip(node, failed)
	default:
		at, _ := slices.BinarySearchFunc(s.ready, node, s.urgency)
		s.ready = slices.Insert(s.ready, at, node)
		return
	}
	s.end(node)
}

func (s *schedule) end(node int) {
	failed, spoilt := s.failure[node]
	for _, e := range s.nodes[node].after {
		if spoilt && e.needed {
			s.failure[e.node] = failed
		}
		s.waiting[e.node]--
		if s.waiting[e.node] == 0 {
			s.reach(e.node)
		}
	}
}
