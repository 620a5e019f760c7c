package task

// A Stage says whose move it is.
type Stage string

// The stages. A task that nobody has anything left to do about has none.
const (
	// StageLive is Temper's move, and all others are a person's.
	StageLive Stage = "live"
	// StageAsking waits for an answer, a review or an approval.
	StageAsking Stage = "asking"
	// StageReady has completed work that is neither merged nor proposed.
	StageReady Stage = "ready"
	// StageStopped has failed or reached a limit, and StageShelved was cancelled. Both can be resumed.
	StageStopped Stage = "stopped"
	StageShelved Stage = "shelved"
)

// WaitingStages returns those in which a task needs a person, the most pressing first.
func WaitingStages() []Stage { return []Stage{StageAsking, StageReady, StageStopped} }

// Stage returns whose move it is. For a step that has ended, that is up to its run.
func (t *Task) Stage() Stage {
	switch w := t.Spec.Workspace; {
	case t.Status.Held():
		return StageLive
	case t.Disposition != "" || t.Step != nil || w.ForGitHub:
		return ""
	case t.Status == Blocked || t.Status == NeedsReview || t.Status == AwaitingApproval:
		return StageAsking
	case t.Status == Cancelled:
		return StageShelved
	case !t.Status.Done():
		return StageStopped
	case t.Changed() && !w.InPlace && t.Proposed.Address == "":
		return StageReady
	}
	return ""
}
