package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"temper/internal/task"
)

// A Graph is the order among a run's steps, which it knows by their indexes.
// Its size, and the time to build it, grow with the steps and dependencies that were written.
type Graph struct {
	places []task.Place
	// nodes has the steps, and after them one barrier for each group: the moment that all of it has ended.
	nodes []node
}

type node struct {
	before, after []edge
	// depth counts the steps on the longest path up to this node, and height those from it on.
	depth, height int
}

type edge struct {
	node int
	// needed is false where the later step only waits, and starts also after a failure.
	needed bool
}

// NewGraph fails on a name that is used twice or is not known, and on a cycle.
func NewGraph(places []task.Place) (*Graph, error) {
	g := &Graph{places: places, nodes: make([]node, len(places))}
	index := make(map[string]int, len(places))
	for i, place := range places {
		if _, taken := index[place.Name]; taken {
			return nil, invalid(place, fmt.Sprintf("two steps are named %q", place.Name), "give each a name of its own")
		}
		index[place.Name] = i
	}
	for i, place := range places {
		for _, name := range place.Needs {
			needed, known := index[name]
			if !known {
				return nil, invalid(place, fmt.Sprintf("%q depends on %q, and no step has that name", place.Name, name),
					fmt.Sprintf("the nearest name is %q", task.Nearest(name, maps.Keys(index))))
			}
			g.link(needed, i, true)
		}
	}
	g.addBarriers()
	return g, g.measure()
}

func invalid(place task.Place, cause, try string) error {
	return task.Invalid(strings.TrimPrefix(place.Where+": "+cause, ": "), try)
}

func (g *Graph) link(from, to int, needed bool) {
	g.nodes[from].after = append(g.nodes[from].after, edge{to, needed})
	g.nodes[to].before = append(g.nodes[to].before, edge{from, needed})
}

// addBarriers has each group wait for the ones before it. A step that names no dependencies is
// taken to need all of those, and where it names no group either, to be in group 0.
func (g *Graph) addBarriers() {
	groups := map[int][]int{}
	for i, place := range g.places {
		if place.Group != nil {
			groups[*place.Group] = append(groups[*place.Group], i)
		} else if len(place.Needs) == 0 {
			groups[0] = append(groups[0], i)
		}
	}
	for n, group := range slices.Sorted(maps.Keys(groups)) {
		barrier := len(g.nodes)
		g.nodes = append(g.nodes, node{})
		if n > 0 {
			g.link(barrier-1, barrier, true)
		}
		for _, step := range groups[group] {
			g.link(step, barrier, true)
			if n > 0 {
				g.link(barrier-1, step, len(g.places[step].Needs) == 0)
			}
		}
	}
}

// measure finds each node's depth and height, or a cycle.
func (g *Graph) measure() error {
	waiting, order := make([]int, len(g.nodes)), make([]int, 0, len(g.nodes))
	for i, n := range g.nodes {
		waiting[i] = len(n.before)
		if waiting[i] == 0 {
			order = append(order, i)
		}
	}
	for done := 0; done < len(order); done++ {
		n := &g.nodes[order[done]]
		n.depth += g.weight(order[done])
		for _, e := range n.after {
			g.nodes[e.node].depth = max(g.nodes[e.node].depth, n.depth)
			waiting[e.node]--
			if waiting[e.node] == 0 {
				order = append(order, e.node)
			}
		}
	}
	if len(order) < len(g.nodes) {
		return g.cycle(waiting)
	}
	for _, i := range slices.Backward(order) {
		n := &g.nodes[i]
		for _, e := range n.after {
			n.height = max(n.height, g.nodes[e.node].height)
		}
		n.height += g.weight(i)
	}
	return nil
}

func (g *Graph) isStep(node int) bool { return node < len(g.places) }

func (g *Graph) weight(node int) int {
	if g.isStep(node) {
		return 1
	}
	return 0
}

// cycle spells out one cycle among the nodes that are left waiting. Each of those waits for another.
func (g *Graph) cycle(waiting []int) error {
	var path []int
	seen := map[int]bool{}
	at := slices.IndexFunc(waiting, func(n int) bool { return n > 0 })
	for !seen[at] {
		seen[at], path = true, append(path, at)
		before := g.nodes[at].before
		at = before[slices.IndexFunc(before, func(e edge) bool { return waiting[e.node] > 0 })].node
	}
	path = path[slices.Index(path, at):]
	try := "remove one of these dependencies"
	if !g.isStep(slices.Max(path)) {
		try = "a step cannot depend on one in a later parallel_group"
	}
	path = slices.DeleteFunc(path, func(node int) bool { return !g.isStep(node) })
	var names []string
	for _, step := range append(path, path[0]) {
		names = append(names, g.places[step].Name)
	}
	return invalid(g.places[path[0]],
		"these steps wait for each other in a cycle: "+task.Clip(strings.Join(names, " -> "), 2000), try)
}

// Stage returns the number of steps that must run one after another up to and including this one.
func (g *Graph) Stage(step int) int { return g.nodes[step].depth }

// Needs returns the steps whose work a step builds on directly.
func (g *Graph) Needs(step int) []int {
	var steps []int
	for _, e := range g.nodes[step].before {
		if e.needed && g.isStep(e.node) {
			steps = append(steps, e.node)
		} else if e.needed {
			steps = append(steps, g.Needs(e.node)...)
		}
	}
	return steps
}

// Upstream returns the steps that a step builds on, directly or not, in the order of their stages.
// Where there are more than most, it returns the nearest.
func (g *Graph) Upstream(step, most int) []int {
	steps := []int{step}
	for i := 0; i < len(steps) && len(steps) <= most; i++ {
		for _, need := range g.Needs(steps[i]) {
			if len(steps) <= most && !slices.Contains(steps, need) {
				steps = append(steps, need)
			}
		}
	}
	slices.SortFunc(steps[1:], func(a, b int) int { return cmp.Or(g.Stage(a)-g.Stage(b), a-b) })
	return steps[1:]
}

// Downstream returns a step with all that build on it.
func (g *Graph) Downstream(step int) []int {
	nodes, seen := []int{step}, map[int]bool{step: true}
	for i := 0; i < len(nodes); i++ {
		for _, e := range g.nodes[nodes[i]].after {
			if e.needed && !seen[e.node] {
				seen[e.node], nodes = true, append(nodes, e.node)
			}
		}
	}
	return slices.DeleteFunc(nodes, func(node int) bool { return !g.isStep(node) })
}

// urgency orders steps so that the one with the longest path ahead of it comes first.
func (g *Graph) urgency(a, b int) int {
	return cmp.Or(g.nodes[b].height-g.nodes[a].height, cmp.Compare(g.places[a].Priority, g.places[b].Priority), a-b)
}
