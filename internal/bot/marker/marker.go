// Package marker has what each post of the bot's starts with: an HTML comment with facts of the form name=value.
// By those a job knows its own posts, and what earlier jobs have done.
package marker

import (
	"strings"
	"time"
)

// Start is how a marker begins.
const Start = "<!-- temper "

// Of returns the marker with some facts, none of which may have a space.
func Of(facts []string) string { return Start + strings.Join(facts, " ") + " -->\n" }

// Facts returns those of a post's marker, and nil if it has none. Anyone can write one, so check the author.
func Facts(body string) []string {
	marker, _, closed := strings.Cut(body, " -->")
	if words, opened := strings.CutPrefix(marker, Start); opened && closed {
		return strings.Fields(words)
	}
	return nil
}

// How a job has left its issue or pull request. Markers hold these values.
const (
	Done     = "done"
	Stuck    = "stuck"
	Question = "question"
	Plan     = "plan"
)

// A Legacy is what a job leaves for the next one, in the marker of its last post.
type Legacy struct {
	State string `json:"state"`
	// Task is the job's. Start and Onto are as in its progress.
	Task  string `json:"task"`
	Start string `json:"start"`
	Onto  string `json:"onto,omitempty"`
	// Branch has Commit, which holds the task's work as it was then: Tree.
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	Tree   string `json:"tree,omitempty"`
	// Parent is the number of the issue whose job has asked a question on this sub-issue, for its task Step.
	Parent string `json:"parent,omitempty"`
	Step   string `json:"step,omitempty"`

	// Posted is when its comment was made.
	Posted time.Time
}

// fields returns the legacy's, with the names of their facts.
func (l *Legacy) fields() ([]string, []*string) {
	return []string{"state", "task", "start", "onto", "branch", "commit", "tree", "parent", "step"},
		[]*string{&l.State, &l.Task, &l.Start, &l.Onto, &l.Branch, &l.Commit, &l.Tree, &l.Parent, &l.Step}
}

// Facts returns the legacy as a marker has it.
func (l Legacy) Facts() (facts []string) {
	names, values := l.fields()
	for i, name := range names {
		if *values[i] != "" {
			facts = append(facts, name+"="+*values[i])
		}
	}
	return facts
}

// LegacyIn returns the legacy among a post's facts. It may be nothing.
func LegacyIn(facts []string) (l Legacy) {
	names, values := l.fields()
	for i, name := range names {
		for _, fact := range facts {
			if value, found := strings.CutPrefix(fact, name+"="); found {
				*values[i] = value
			}
		}
	}
	return l
}

// IsUnfinished reports whether the task may be resumed.
func (l Legacy) IsUnfinished() bool { return l.State == Stuck || l.State == Question }
