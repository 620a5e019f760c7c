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
	// Branch is empty for a detached HEAD.
	Branch string `json:"branch,omitempty"`
	// Tree is what came of the merge. Where a person has merged with git, it is the task's work or unknown.
	Tree Snapshot `json:"tree,omitempty"`
	// Verdict is the one on Tree, where that is not the task's own work. It is nil if that was not judged.
	Verdict *Verdict `json:"verdict,omitempty"`
}

// MergeByHand records that a person has merged the work with git. Its verdict stands only if the branch had that very
// tree.
func (t *Task) MergeByHand(branch string, asJudged bool) {
	t.Disposition, t.Landing = Merged, &Landing{Branch: branch}
	if asJudged {
		t.Landing.Tree = t.Work
	} else if t.Status == Completed {
		t.Reason = "merged by hand, and what came of that has not been judged"
	}
}

// IsWorse reports whether work has a fault together with other work that it did not have alone.
func IsWorse(together, alone Verdict) bool {
	isAlike := together.Outcome == alone.Outcome || together.Outcome == OldFailures && alone.FailsAsBefore()
	return together.Outcome != Pass && (!isAlike || together.Doubtful && !alone.Doubtful)
}
