package forge

import (
	"context"
	"io"
	"time"
)

// Checks is the part of a Repo for the results of CI, and for Temper's own.
type Checks interface {
	// Checks returns the latest result of each check on a commit, among those that are posted as PostCheck does.
	Checks(ctx context.Context, commit string) ([]Check, error)
	// PostCheck posts a result, unless the commit's latest of that name has its ID.
	// Only Success and Neutral satisfy a rule that requires the check.
	PostCheck(ctx context.Context, result CheckResult) error
	// WriteLog writes all that the forge still has of a run's output.
	WriteLog(ctx context.Context, run CheckRun, to io.Writer) error
	// RunAgain starts a job once more. It reports false where the forge, or the token, cannot do that.
	RunAgain(ctx context.Context, run CheckRun) (bool, error)
}

// A Conclusion is how a check has ended. It is empty while the check runs. Jobs are stored with these values.
type Conclusion string

// The conclusions. Neutral is for a check that has neither passed nor failed, such as one that was skipped.
const (
	Success     Conclusion = "success"
	Failure     Conclusion = "failure"
	Neutral     Conclusion = "neutral"
	NeedsReview Conclusion = "action_required"
)

// A CheckResult is what a check says of a commit. Jobs are stored with it, under the names of its fields.
type CheckResult struct {
	Name, Commit   string
	Conclusion     Conclusion
	Title, Summary string
	// ID is the author's own name for this result.
	ID string
}

// A Check is a result that has been posted.
type Check struct {
	CheckResult
	Author    string
	Completed time.Time
}

// A CheckRun is one run of a job of CI that has ended. Jobs are stored with it, under the names of its fields.
type CheckRun struct {
	// Name is the same for each run of the job.
	Name string
	// Ref is the forge's own name for this run.
	Ref string
	// Author is who has reported it, and Summary what they said of it.
	Author, Summary string
}
