package forge

import "time"

// An EventKind is something that happens on a forge and that the bot may act on.
type EventKind string

// The kinds of event. All but Installed and CheckFailed are about one issue or pull request.
const (
	Installed        EventKind = "installed"
	Closed           EventKind = "closed"
	Labeled          EventKind = "labeled"
	Unlabeled        EventKind = "unlabeled"
	Commented        EventKind = "commented"
	ReviewRequested  EventKind = "review requested"
	ChangesRequested EventKind = "changes requested"
	CheckFailed      EventKind = "check failed"
)

// An Event is something that has happened, with all text as it stood in that moment.
type Event struct {
	Kind EventKind
	// ID is the same each time that the forge delivers this event.
	ID string
	// Installation is the forge's number for the grant under which the bot works here, on a forge that has those.
	Installation int64
	Repo         RepoName
	Sender       string
	At           time.Time

	// Issue is the issue or pull request. Head is the commit of a pull request or of a check, if the forge says.
	Issue Issue
	Head  string

	// Repos are the repositories that the bot was Installed on.
	Repos []RepoName
	// Label is set for Labeled and Unlabeled, Comment for Commented, and Reviewer for ReviewRequested.
	Label, Comment, Reviewer string
	// CheckAuthor is who posted a failed check, and Pulls are the pull requests that it is about,
	// of which only Number and Head are known.
	CheckAuthor string
	Pulls       []Pull
}
