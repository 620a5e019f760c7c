// Package task is Temper's vocabulary: tasks, iterations, verdicts and events.
//
// Everything here is plain data that survives a round trip through JSON, so any
// process can take a task up where another one left it.
package task

import (
	"crypto/rand"
	"encoding/hex"
	"time"
)

// NewID returns an id for a task.
func NewID() string {
	id := make([]byte, 4)
	_, _ = rand.Read(id) // It never fails.
	return hex.EncodeToString(id)
}

// A Snapshot names one immutable state of a workspace. Equal contents have equal names.
type Snapshot string

// A Task is a goal with checks and limits, and all that has happened to it.
type Task struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Spec    Spec      `json:"spec"`
	Origin  Origin    `json:"origin"`
	Payer   Payer     `json:"payer"`
	// Run is set where the task is a graph of other tasks, and Step where it is one of those.
	Run  *Run  `json:"run,omitempty"`
	Step *Step `json:"step,omitempty"`

	Ending
	Iterations []Iteration `json:"iterations,omitempty"`
	// Reopened is the number of iterations that existed when a person last asked for more, or the task changed hands.
	// Claims and idleness up to that point no longer end the task.
	Reopened int `json:"reopened,omitempty"`
	// Guidance is all that the task has taken in of what a person has told it, oldest first.
	Guidance []Guidance `json:"guidance,omitempty"`
	Renewed  Renewal    `json:"renewed,omitzero"`
	// FollowedUp is the work as it was when a person last asked for more, as if on today's base.
	FollowedUp Snapshot `json:"followed_up,omitempty"`
	// Earlier is the goal and the last reply of the task that this one has started from.
	Earlier *Summary `json:"earlier,omitempty"`
	// News says what has happened to the files since the agent's last turn.
	News []string `json:"news,omitempty"`
	// Moved is the number of iterations that existed when the base last changed. Their snapshots are of the old one.
	Moved int `json:"moved,omitempty"`
	// Conflicts are the files in which that left conflict markers.
	Conflicts []string `json:"conflicts,omitempty"`
	// Behind is true once the work has been found not to go together with today's base.
	Behind bool `json:"behind,omitempty"`
	// Onto, if set, is a commit with part of the work, on top of which the task's own goes.
	// Amended is true if it is a person's.
	Onto    string `json:"onto,omitempty"`
	Amended bool   `json:"amended,omitempty"`
	// CommitMessage is the last that the agent has written.
	CommitMessage string `json:"commit_message,omitempty"`
	// Exam is nil until one has been written.
	Exam *Exam `json:"exam,omitempty"`
	// Work is the newest snapshot. After an interrupted turn it is ahead of the last iteration.
	Work Snapshot `json:"work"`
	// Conversation lets the agent continue with what it already knows. Empty starts afresh.
	Conversation string `json:"conversation,omitempty"`
	// MidTurn is true from the moment that the agent is called until its iteration is stored.
	MidTurn bool `json:"mid_turn,omitempty"`
	// ModelIndex is the index of the model that is at work.
	ModelIndex int `json:"rung,omitempty"`

	Spend Usage `json:"spend"`
	// Ceiling is the spend up to which the turn in progress has reserved of its run's budget.
	Ceiling float64       `json:"ceiling,omitempty"`
	Elapsed time.Duration `json:"elapsed"`

	Delivered   Delivered   `json:"delivered"`
	Proposed    Proposed    `json:"proposed,omitzero"`
	Approved    bool        `json:"approved,omitempty"`
	Disposition Disposition `json:"fate,omitempty"`
	Landing     *Landing    `json:"landing,omitempty"`
	Decisions   []Decision  `json:"decisions,omitempty"`
	// BuiltOn has the work of each task that this one has gone on from, by that one's id. They are merged with it.
	BuiltOn map[string]Snapshot `json:"built_on,omitempty"`
	// Reword is set where a hook has refused a message, and all the commits are Temper's. A follow-up then makes them
	// one on today's base, as its agent can write only one message.
	Reword bool `json:"reword,omitempty"`
}

// Origin is where and from what a task started.
type Origin struct {
	Project string `json:"project"`
	Root    string `json:"root"`
	// Dir is the project's folder within Root, with slashes; "." for Root itself.
	Dir string `json:"dir"`
	// From is the folder within Root in which the user gave the goal.
	From string `json:"from"`
	// Head is the user's commit, or empty where there was none.
	Head string `json:"head,omitempty"`
	// Tip is the commit that is judged, for a change that has commits of its own on top of Head. No task has one.
	Tip string `json:"-"`
	// Base is what the user saw, uncommitted edits included.
	Base  Snapshot `json:"base"`
	Dirty bool     `json:"dirty,omitempty"`
}

// Delivered says where the work went.
type Delivered struct {
	Branch string `json:"branch,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Of is the snapshot that Commit was made from.
	Of   Snapshot `json:"of,omitempty"`
	Note string   `json:"note,omitempty"`
	// DeliveryError says why finished work has not gone as far as was asked: into the user's files, a
	// pull request or a merge.
	DeliveryError string `json:"shortfall,omitempty"`
}

// Proposed is the pull request that was opened for a task, and the commit that was last pushed to it.
type Proposed struct {
	Address string `json:"address"`
	Commit  string `json:"commit"`
}

// Disposition is what a person did with a task's work.
type Disposition string

// The dispositions. A task whose work still waits for a decision has none.
const (
	Merged     Disposition = "merged"
	Discarded  Disposition = "discarded"
	Applied    Disposition = "applied"
	RolledBack Disposition = "rolled_back"
)

// An Iteration is one finished turn of the agent.
type Iteration struct {
	Reply
	Claim    Claim    `json:"claim,omitempty"`
	Snapshot Snapshot `json:"snapshot"`
	CostUSD  float64  `json:"cost_usd,omitempty"`
	// Verdict is nil until the judge has spoken, and stays nil for an answer or a blocked turn.
	Verdict *Verdict `json:"verdict,omitempty"`
	Review  *Opinion `json:"review,omitempty"`
}

// Model returns the model that is at work.
func (t *Task) Model() string { return t.Spec.Agent.Models()[t.ModelIndex] }

// Name returns what the task is called in a branch or a commit.
func (t *Task) Name() string {
	if t.Step != nil {
		return t.Step.Name
	}
	return t.Spec.Goal
}

// Last returns the newest iteration, or nil before the first.
func (t *Task) Last() *Iteration {
	if len(t.Iterations) == 0 {
		return nil
	}
	return &t.Iterations[len(t.Iterations)-1]
}

// Verdict returns the verdict on the task's work as it stands, or nil if that work was not judged.
// Of work that is merged, it is the verdict on the tree that came of that.
func (t *Task) Verdict() *Verdict {
	if l := t.Landing; l != nil && t.Disposition == Merged && l.Tree != t.Work {
		return l.Verdict
	}
	var latest *Verdict
	if t.Run != nil {
		latest = t.Run.Verdict
	} else if last := t.Last(); last != nil {
		latest = last.Verdict
	}
	if latest != nil && latest.Tree == t.Work {
		return latest
	}
	return nil
}

// SetVerdict records the verdict on the task's work as it stands. With nil, that work is to be judged anew.
func (t *Task) SetVerdict(v *Verdict) {
	if t.Run != nil {
		t.Run.Verdict = v
	} else if last := t.Last(); last != nil {
		last.Snapshot, last.Verdict = t.Work, v
	}
}

// Verified reports whether the task completed on the judge's word alone.
func (t *Task) Verified() bool {
	v := t.Verdict()
	return t.Status == Completed && !t.Approved && v != nil && v.Verified()
}

// Delegated reports whether workers do the task. A run itself stays with whoever started it.
func (t *Task) Delegated() bool { return t.Spec.Workspace.Remote != "" && t.Run == nil }

// Changed reports whether the task's work differs from its base.
func (t *Task) Changed() bool { return t.Work != t.Origin.Base }

// OwesPullRequest reports whether finished work was to be proposed, and has not been as it now stands.
func (t *Task) OwesPullRequest() bool {
	return t.Spec.Workspace.AutoPR && t.Status.HasResult() &&
		t.Changed() && t.Disposition == "" && (t.Proposed.Address == "" || t.Proposed.Commit != t.Delivered.Commit)
}

// Budget returns the most that the task may spend, and false if nothing caps it.
// A subscription is not billed by the token, so only a budget that a person set applies to it.
func (t *Task) Budget() (float64, bool) {
	return t.Spec.Limits.BudgetUSD, t.Spec.Limits.BudgetSet || !t.Payer.Subscription
}

// BudgetWords says what the task may spend.
func (t *Task) BudgetWords() string {
	budget, capped := t.Budget()
	switch {
	case !capped:
		return "costs shown are estimates, and no budget applies"
	case t.Run != nil && t.Spec.Limits.RunBudgetUSD == 0:
		return "up to " + Dollars(budget) + " a task, unless one says otherwise"
	case t.Payer.Subscription:
		return "up to " + Dollars(budget) + " at API prices, as an estimate"
	}
	return "up to " + Dollars(budget)
}
