package forge

import (
	"context"
	"io"
	"time"
)

// Checks is the part of a Repo for the results of CI, and for Temper's own.
type Checks interface {
	// Checks returns the latest result of each check on a commit.
	Checks(ctx context.Context, commit string) ([]Check, error)
	// PostCheck posts a result, unless the commit has one of that name with its ID.
	PostCheck(ctx context.Context, result CheckResult) error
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
	// WriteLog writes all that the forge still has of the check's output.
	WriteLog func(ctx context.Context, to io.Writer) error
}
