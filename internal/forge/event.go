package forge

import "time"

// An EventKind is something that happens on a forge and that the bot may act on.
type EventKind string

// The kinds of event. All but Installed, BranchMoved and CheckFailed are about one issue or pull request.
const (
	Installed       EventKind = "installed"
	Opened          EventKind = "opened"
	Closed          EventKind = "closed"
	Labeled         EventKind = "labeled"
	Unlabeled       EventKind = "unlabeled"
	Commented       EventKind = "commented"
	ReviewRequested EventKind = "review requested"
	// Reviewed is also for a single comment on a line, and on some forges for a reply in a thread.
	Reviewed EventKind = "reviewed"
	// Pushed is for new commits in a pull request, and BranchMoved for those on any branch.
	Pushed      EventKind = "pushed"
	BranchMoved EventKind = "branch moved"
	CheckFailed EventKind = "check failed"
)

// An Event is something that has happened, with all text as it stood in that moment.
// Jobs are stored with it, under the names of its fields.
type Event struct {
	Kind EventKind
	// ID is the same each time that the forge delivers this event.
	ID string
	// Vague is true where the delivery leaves out what has happened. Account.Clarify finds that out.
	Vague bool
	// Installation is the forge's number for the grant under which the bot works here, on a forge that has those.
	Installation int64
	Repo         RepoName
	Sender       string
	At           time.Time

	// Issue is the issue or pull request. Head is the commit of a pull request, a branch or a check, if the forge says.
	Issue Issue
	Head  string

	// Repos are the repositories that the bot was Installed on.
	Repos []RepoName
	// Label is set for Labeled and Unlabeled, Reviewer for ReviewRequested, and Branch for BranchMoved.
	Label, Reviewer, Branch string
	// Comment is set for Commented. For Opened it has the text of the issue or pull request.
	Comment Comment
	// InThread is true where that comment is a reply in a thread.
	InThread bool
	// Review is set for Reviewed.
	Review Review
	// Check is set for CheckFailed.
	Check CheckRun
}
