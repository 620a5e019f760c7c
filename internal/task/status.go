package task

import "strings"

// Status is where a task stands.
type Status string

// A step of a run is pending until its turn comes, and skipped if that never does.
const (
	Pending Status = "pending"
	Skipped Status = "skipped"
)

// A task is live in the first four of these states, and has ended in the others.
const (
	Queued           Status = "queued"
	Running          Status = "running"
	AwaitingApproval Status = "awaiting_approval"
	Waiting          Status = "waiting"

	Completed      Status = "completed"
	Unchanged      Status = "unchanged"
	NeedsReview    Status = "needs_review"
	Blocked        Status = "blocked"
	Stalled        Status = "stalled"
	MaxIterations  Status = "max_iterations"
	BudgetExceeded Status = "budget_exceeded"
	TimedOut       Status = "timed_out"
	Cancelled      Status = "cancelled"
	Interrupted    Status = "interrupted"
	Errored        Status = "error"
)

// Held reports whether a task in this state should have a process working on it.
func (s Status) Held() bool { return s == Queued || s == Running || s == Waiting }

// Done reports whether the goal was met, so that nothing is left to resume.
func (s Status) Done() bool { return s == Completed || s == Unchanged }

// HasResult reports whether the work was finished, though a person may still have to look at it.
func (s Status) HasResult() bool { return s.Done() || s == NeedsReview }

// An Ending is a status with its explanation.
type Ending struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Try is what the user could do next, where that is not obvious.
	Try string `json:"try,omitempty"`
}

// Event returns the event that reports the change to this status.
func (e Ending) Event() Event {
	return Event{Kind: EventStatus, Text: strings.TrimSuffix(string(e.Status)+": "+e.Reason, ": ")}
}

// Error lets an Ending be the cause with which a task's context is cancelled.
func (e Ending) Error() string { return e.Reason }
