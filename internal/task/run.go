package task

import (
	"encoding/json"
	"slices"
)

// A Run is what a task that is a graph of other tasks has in place of an agent. Its Work is
// what has landed so far, and its checks are all that those steps were held to.
type Run struct {
	Kind     RunKind `json:"kind"`
	Workers  int     `json:"workers"`
	FailFast bool    `json:"fail_fast,omitempty"`
	// Detects is true where nobody named the checks, so that each step finds them in what has landed.
	Detects bool `json:"detects,omitempty"`
	// File is the workflow, Digest its contents and Request what was asked with it, so that an edited
	// file can be resumed.
	File    string          `json:"file,omitempty"`
	Digest  string          `json:"digest,omitempty"`
	Request json.RawMessage `json:"request,omitempty"`

	// Landed holds the ids of the steps whose work is in the run's, in order.
	Landed []string `json:"landed,omitempty"`
	// Tip is the commit that has the run's work.
	Tip string `json:"tip,omitempty"`
	// Verdict compares the run's work with where the run started.
	Verdict *Verdict `json:"verdict,omitempty"`
	// Planning is what it cost to work the steps out.
	Planning Usage `json:"planning,omitzero"`
	// Cancelled holds the ids of the steps that a person has stopped, while the run went on.
	Cancelled []string `json:"cancelled,omitempty"`
}

// RunKind says where a run came from, and so what becomes of its steps.
type RunKind string

// The kinds of run.
const (
	Parallel RunKind = "parallel"
	Workflow RunKind = "workflow"
	// Plan has steps that write config files.
	Plan RunKind = "plan"
	// BestOf has candidates for one goal, of which one lands.
	BestOf RunKind = "best_of"
)

// A Place is where a step stands in its graph.
type Place struct {
	Name  string   `json:"name"`
	Needs []string `json:"needs,omitempty"`
	// Group, if set, makes the step wait for all steps of lower groups.
	Group *int `json:"group,omitempty"`
	// Priority decides between steps that are equally urgent. The lowest goes first.
	Priority int `json:"priority,omitempty"`
	// Where is the file and line that the step was written on, if any.
	Where string `json:"where,omitempty"`
	// Box is set for an item of a checklist.
	Box *Box `json:"box,omitempty"`
}

// A Box says what to tick when a step of a checklist lands.
type Box struct {
	// File is the checklist. In a stored step it is a path in the project, or empty if the project lacks the file.
	File string `json:"file,omitempty"`
	// Keys name the step's box and those within it. There are none where no commit could tick them.
	Keys []string `json:"keys,omitempty"`
}

// A Step is what a task has that is part of a run.
type Step struct {
	Place
	Run string `json:"run"`
	// Index is the step's position among the run's, or -1 once an edit has taken it out of its workflow.
	Index int `json:"index"`
	// Prior sums up the steps that this one builds on.
	Prior []Summary `json:"prior,omitempty"`
	// ReviewSource names a step that this one builds on, and that needs review.
	ReviewSource string `json:"doubt,omitempty"`
	// Conflicts are the files in which merging other steps' work left conflict markers.
	Conflicts []string `json:"conflicts,omitempty"`
}

// A Summary is an account of a finished step's work.
type Summary struct {
	Name string `json:"name"`
	// Asked is its goal, Changed its files and Text its last reply, each cut short.
	Asked   string `json:"asked,omitempty"`
	Changed string `json:"changed,omitempty"`
	Text    string `json:"text"`
}

// A Pool is the state of a run's budget, as one of its steps finds it.
type Pool struct {
	SpentUSD float64
	// ReservedUSD is what other steps may still spend in the turns that they are taking.
	ReservedUSD float64
	// Seekers counts the live steps that have nothing reserved, this one included.
	Seekers int
}

// LandedSet returns the ids of the steps that have landed.
func (r *Run) LandedSet() map[string]bool {
	landed := map[string]bool{}
	for _, id := range r.Landed {
		landed[id] = true
	}
	return landed
}

// Unlanded returns those of the run's steps that have not landed.
func (r *Run) Unlanded(steps []*Task) []*Task {
	landed := r.LandedSet()
	return slices.DeleteFunc(slices.Clone(steps), func(t *Task) bool { return landed[t.ID] })
}

// Spend returns what the run has spent, with its steps.
func (r *Run) Spend(steps []*Task) Usage {
	sum := r.Planning
	for _, t := range steps {
		sum = sum.Plus(t.Spend)
	}
	return sum
}
