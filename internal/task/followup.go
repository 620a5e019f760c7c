package task

import "time"

// A Renewal is how far a task had come when a person last asked for more.
type Renewal struct {
	Iterations int           `json:"iterations"`
	Elapsed    time.Duration `json:"elapsed"`
}

// Renew gives the task as many iterations and as much time again as it last had. Its budget stays.
func (t *Task) Renew() {
	limits, now := &t.Spec.Limits, Renewal{Iterations: len(t.Iterations), Elapsed: t.Elapsed.Truncate(time.Second)}
	limits.Iterations = now.Iterations + max(limits.Iterations-t.Renewed.Iterations, 1)
	limits.Timeout += now.Elapsed - t.Renewed.Elapsed
	t.Renewed = now
}

// Recent returns the iterations since the task was last renewed.
func (t *Task) Recent() []Iteration {
	return t.Iterations[max(min(t.Renewed.Iterations, len(t.Iterations)-1), 0):]
}

// HasOpenBranch reports whether the task has ended, and its work waits on a branch for a person.
func (t *Task) HasOpenBranch() bool {
	return t.Delivered.Branch != "" && t.Disposition == "" && !t.Status.Held() && t.Step == nil &&
		!t.Spec.Workspace.ForGitHub
}

// A Landing says how work came into the user's branch.
type Landing struct {
	// Branch is empty for a detached HEAD, and Tree for work that was merged by hand.
	Branch string   `json:"branch,omitempty"`
	Tree   Snapshot `json:"tree,omitempty"`
	// Verdict is the one on Tree, where that is not the task's own work. It is nil if that was not judged.
	Verdict *Verdict `json:"verdict,omitempty"`
}

// IsByHand reports whether a person has merged the work with git.
func (l *Landing) IsByHand() bool { return l != nil && l.Tree == "" }

// IsWorse reports whether work has a fault together with other work that it did not have alone.
func IsWorse(together, alone Verdict) bool {
	return together.Outcome != Pass && (together.Outcome != alone.Outcome || together.Doubtful && !alone.Doubtful)
}
