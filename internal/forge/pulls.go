package forge

import (
	"context"
	"slices"
	"time"
)

// PullRequests is the part of a Repo for pull requests and their reviews.
type PullRequests interface {
	Pull(ctx context.Context, number int) (Pull, error)
	// PullFrom returns the newest pull request, open or not, from a branch of the repository itself.
	// If there is none, it returns the zero Pull.
	PullFrom(ctx context.Context, branch string) (Pull, error)
	// OpenPulls returns the open pull requests into a branch, or into any for "". The last changed comes first.
	OpenPulls(ctx context.Context, base string) ([]Pull, error)
	// OpenPull opens a pull request, or returns the one that is open from that branch.
	OpenPull(ctx context.Context, proposal Proposal) (Pull, error)
	// EditPull gives a pull request its Title and Body.
	EditPull(ctx context.Context, pull Pull) error
	SetDraft(ctx context.Context, pull Pull, draft bool) error
	// RequestReview asks a person, or a team as ORGANIZATION/TEAM. The error is an ErrRejected if they cannot be asked.
	RequestReview(ctx context.Context, number int, reviewer string) error

	Reviews(ctx context.Context, number int) ([]Review, error)
	// AddReview posts a review of one commit, which neither approves nor asks for changes.
	// The error is an ErrRejected if one of the comments is on a line that cannot have one.
	AddReview(ctx context.Context, number int, commit, body string, comments []LineComment) (Review, error)
	Threads(ctx context.Context, number int) ([]Thread, error)
	Reply(ctx context.Context, number int, thread Thread, body string) error
	// Resolve marks a thread as dealt with. It does nothing where the forge, or the token, cannot do that.
	Resolve(ctx context.Context, thread Thread) error
}

// The states of a pull request.
const (
	PullOpen   = "open"
	PullClosed = "closed"
	PullMerged = "merged"
)

// A Pull is a pull request. Its JSON is what `temper git pr` prints, and the other fields are set only by a Repo.
type Pull struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	State  string `json:"state"`
	Draft  bool   `json:"draft"`
	URL    string `json:"url"`
	// Head is the branch with the change, Base the branch that it is meant for, and Commit the newest of Head.
	Head   string `json:"head"`
	Base   string `json:"base"`
	Commit string `json:"commit"`
	Author string `json:"author"`
	Body   string `json:"body,omitempty"`

	// ID is the forge's own name for the pull request, where its number will not do.
	ID string `json:"-"`
	// Ref, such as pull/7/head, is where the repository has Commit even if it comes from a fork.
	Ref    string `json:"-"`
	Forked bool   `json:"-"`
	// HeadURL is where the repository with Head can be pushed to, and is empty if that has been deleted.
	// HeadPushed is when any of its branches was last pushed to.
	HeadURL    string    `json:"-"`
	HeadPushed time.Time `json:"-"`
}

// IsOpen reports whether the pull request is there, and neither closed nor merged.
func (p Pull) IsOpen() bool { return p.State == PullOpen }

// A Proposal is a pull request to open.
type Proposal struct {
	Title, Body, Head, Base string
	Draft                   bool
	// HeadOwner is who owns the fork that has Head. It is empty where the repository itself has that.
	HeadOwner string
}

// A Review is what someone has concluded about one commit of a pull request.
type Review struct {
	ID                        int64
	Author, Body, URL, Commit string
	// A review that only comments, or has been dismissed, does neither.
	Approves, RequestsChanges bool
	Submitted                 time.Time
	// Ref is as a Comment's.
	Ref string
}

// A LineComment is a comment to put on a line of the new side of a diff.
type LineComment struct {
	Path string
	Line int
	Body string
}

// A Thread is a comment on a line of a pull request, followed by the replies to it.
type Thread struct {
	// Ref is the forge's own name for it, or for its place.
	Ref  string
	Path string
	Line int
	// Hunk is the part of the diff that ends with the line.
	Hunk     string
	Resolved bool
	// Comments is never empty.
	Comments []Comment
}

// Has reports whether the comment with an id is in the thread.
func (t Thread) Has(comment int64) bool {
	return slices.ContainsFunc(t.Comments, func(c Comment) bool { return c.ID == comment })
}
