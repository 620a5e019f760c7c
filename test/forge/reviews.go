package forge

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The states of a review.
const (
	Commented        = "COMMENTED"
	ChangesRequested = "CHANGES_REQUESTED"
	Approved         = "APPROVED"
	pending          = "PENDING"
)

// A Review is one of a pull request. A reply in a thread makes one too, with no body.
type Review struct {
	ID                          int64
	Author, State, Body, Commit string

	pull      *Issue
	submitted time.Time
}

// An Inline is what a review says of a line.
type Inline struct {
	Path      string
	Line      int
	Body      string
	Side      string // RIGHT by default, or LEFT.
	StartLine int    `json:"start_line"`
}

// A ReviewComment is one in a thread.
type ReviewComment struct {
	Inline
	ID       int64
	Author   string
	Outdated bool // A later push changed its line.

	review       *Review
	replyTo      int64
	originalLine int
	hunk         string
	resolved     bool
}

// A Thread is a comment on a line, and then the replies to it.
type Thread struct {
	Resolved bool
	Comments []ReviewComment
}

// Reviews returns those of a pull request, oldest first.
func (r *Repo) Reviews(number int) []Review {
	defer r.hub.lock()()
	return copies(r.existing(number).reviews())
}

// Threads returns those of a pull request, oldest first.
func (r *Repo) Threads(number int) []Thread {
	defer r.hub.lock()()
	return r.existing(number).threads()
}

func (i *Issue) reviews() []*Review {
	return filter(i.repo.reviews, func(r *Review) bool { return r.pull == i })
}

func (i *Issue) reviewComments() []*ReviewComment {
	return filter(i.repo.inline, func(c *ReviewComment) bool { return c.review.pull == i })
}

func (i *Issue) threads() []Thread {
	all := i.reviewComments()
	return each(filter(all, func(c *ReviewComment) bool { return c.replyTo == 0 }), func(first *ReviewComment) Thread {
		return Thread{first.resolved, copies(filter(all, func(c *ReviewComment) bool {
			return c == first || c.replyTo == first.ID
		}))}
	})
}

// threadStart returns the comment with the id, unless that is a reply.
func (r *Repo) threadStart(id int64) *ReviewComment {
	return find(r.inline, func(c *ReviewComment) bool { return c.ID == id && c.replyTo == 0 })
}

// anchor places comments in the diff up to a commit. As on GitHub, the error does not say which one has no place.
func (i *Issue) anchor(commit string, inline []Inline) (comments []*ReviewComment, err error) {
	hunks := i.repo.hunks(i.BaseSHA + "..." + commit)
	for _, c := range inline {
		c.Side = cmp.Or(c.Side, "RIGHT")
		inFile := filter(hunks, func(h *hunk) bool { return h.path == c.Path })
		h := find(inFile, func(h *hunk) bool { return h.has(c.Side, c.Line) })
		switch {
		case len(inFile) == 0:
			return nil, errors.New("Path could not be resolved") //nolint:staticcheck // GitHub's words.
		case h == nil, c.StartLine != 0 && (c.StartLine >= c.Line || !h.has(c.Side, c.StartLine)):
			return nil, errors.New("Line could not be resolved") //nolint:staticcheck // GitHub's words.
		}
		comments = append(comments, &ReviewComment{Inline: c, originalLine: c.Line, hunk: h.text})
	}
	return comments, nil
}

// carry moves a comment along with its line, across the changes of a push.
func (c *ReviewComment) carry(changes []*hunk) {
	shift := 0
	for _, h := range changes {
		if h.path != c.Path || c.Side == "LEFT" {
			continue
		}
		c.Outdated = c.Outdated || h.left.has(c.Line)
		if h.left.first < c.Line {
			shift += h.right.count - h.left.count
		}
	}
	c.Line += shift
	if c.StartLine != 0 {
		c.StartLine += shift
	}
}

func (i *Issue) submit(review *Review, comments ...*ReviewComment) *Review {
	r := i.repo
	review.ID, review.pull, review.submitted = r.hub.nextID(), i, time.Now()
	r.reviews = append(r.reviews, review)
	for _, c := range comments {
		c.ID, c.Author, c.review = r.hub.nextID(), review.Author, review
		r.inline = append(r.inline, c)
	}
	if review.State != pending {
		shown := review.show().with(object{"state": strings.ToLower(review.State), "body": orNull(review.Body)})
		r.emit("pull_request_review", "submitted", review.Author,
			object{"review": shown, "pull_request": i.showListedPull()})
	}
	return review
}

func (c *ReviewComment) answer(by, body string) *ReviewComment {
	answer, pull := *c, c.review.pull
	answer.Body, answer.replyTo = body, c.ID
	pull.submit(&Review{Author: by, State: Commented, Commit: pull.HeadSHA}, &answer)
	return &answer
}

// requestReviewers takes only collaborators, which an App never is.
func (c *call) requestReviewers() reply {
	var ask struct{ Reviewers []string }
	c.decode(&ask)
	for _, login := range ask.Reviewers {
		if login == c.issue.Author {
			return refuse(http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
		} else if !c.repo.isCollaborator(login) {
			return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
		}
	}
	for _, login := range ask.Reviewers {
		if !slices.Contains(c.issue.Reviewers, login) {
			c.issue.Reviewers = append(slices.Clip(c.issue.Reviewers), login)
			c.issue.emit("review_requested", c.token.Login, object{"requested_reviewer": c.showUser(login)})
		}
	}
	return created(c.issue.showListedPull())
}

func (c *call) listReviews() reply { return ok(page(c, c.issue.reviews(), (*Review).show)) }

func (c *call) listReviewComments() reply {
	comments := c.issue.reviewComments()
	if c.query("sort") != "" && c.query("direction") == "desc" {
		slices.Reverse(comments)
	}
	return ok(page(c, comments, (*ReviewComment).show))
}

func (c *call) createReview() reply {
	var ask struct {
		Commit      string `json:"commit_id"`
		Body, Event string
		Comments    []Inline
	}
	c.decode(&ask)
	review := &Review{
		Author: c.token.Login, Body: ask.Body, Commit: c.repo.SHA(cmp.Or(ask.Commit, c.issue.HeadSHA)),
		State: map[string]string{
			"": pending, "COMMENT": Commented, "REQUEST_CHANGES": ChangesRequested, "APPROVE": Approved,
		}[ask.Event],
	}
	switch own := review.Author == c.issue.Author; {
	case review.State == "":
		return unprocessable("Variable $event of type PullRequestReviewEvent was provided invalid value")
	case review.Commit == "":
		return unprocessable("The commitOID is not part of the pull request")
	case own && review.State == Approved:
		return unprocessable("Review Can not approve your own pull request")
	case own && review.State == ChangesRequested:
		return unprocessable("Review Can not request changes on your own pull request")
	case ask.Body == "" && (review.State == Commented || review.State == ChangesRequested),
		slices.ContainsFunc(ask.Comments, func(i Inline) bool { return i.Body == "" }):
		return unprocessable("Body is required")
	case tooLong(ask.Body) || slices.ContainsFunc(ask.Comments, func(i Inline) bool { return tooLong(i.Body) }):
		return unprocessable(bodyTooLong)
	}
	comments, err := c.issue.anchor(review.Commit, ask.Comments)
	if err != nil {
		return unprocessable(err.Error())
	}
	return ok(c.issue.submit(review, comments...).show())
}

func (c *call) createReply() reply {
	first := c.repo.threadStart(c.id("comment_id"))
	if first == nil || first.review.pull != c.issue {
		return notFound()
	}
	return c.withBody("PullRequestReviewComment", func(body string) reply {
		return created(first.answer(c.token.Login, body).show())
	})
}
