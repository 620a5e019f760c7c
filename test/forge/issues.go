package forge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// An Issue is an issue or a pull request.
type Issue struct {
	Number              int
	Author, Title, Body string
	Labels              []string
	Closed              bool

	IsPull           bool // The rest is set only if this is.
	Draft, Merged    bool
	Reviewers        []string // Those who have been asked.
	Head, Base       string   // Branches.
	HeadSHA, BaseSHA string
	HeadRepo         *Repo

	id                       int64
	repo                     *Repo
	created, updated, closed time.Time
	parent                   *Issue
	children, blockers       []*Issue
	size                     pullSize
}

// A Label is one that a repository has.
type Label struct {
	Name, Color, Description string

	id int64
}

// A Comment is one in the conversation of an issue or a pull request.
type Comment struct {
	ID           int64
	Author, Body string
	Edits        int

	issue            *Issue
	created, updated time.Time
}

// Issue returns an issue or a pull request.
func (r *Repo) Issue(number int) Issue {
	defer r.hub.lock()()
	return *r.existing(number)
}

// Labels returns the repository's labels.
func (r *Repo) Labels() []Label {
	defer r.hub.lock()()
	return copies(r.labels)
}

// Comments returns the conversation of an issue or a pull request.
func (r *Repo) Comments(number int) []Comment {
	defer r.hub.lock()()
	return copies(r.existing(number).comments())
}

// AddSubIssue makes one issue a child of another.
func (r *Repo) AddSubIssue(parent, child int) { r.AddSubIssueFrom(parent, r, child) }

// AddSubIssueFrom is AddSubIssue for a child in any repository.
func (r *Repo) AddSubIssueFrom(parent int, other *Repo, child int) {
	defer r.hub.lock()()
	p, c := r.existing(parent), other.existing(child)
	p.children, c.parent = append(p.children, c), p
}

// Block marks an issue as blocked by another.
func (r *Repo) Block(number, by int) {
	defer r.hub.lock()()
	i := r.existing(number)
	i.blockers = append(i.blockers, r.existing(by))
}

func (r *Repo) numbered(number int) *Issue {
	return find(r.issues, func(i *Issue) bool { return i.Number == number })
}

func (r *Repo) existing(number int) *Issue {
	i := r.numbered(number)
	if i == nil {
		check(fmt.Errorf("%s has no #%d", r.FullName, number))
	}
	return i
}

func (r *Repo) open(i *Issue) *Issue {
	i.id, i.repo, i.Number, i.created = r.hub.nextID(), r, len(r.issues)+1, time.Now()
	r.issues = append(r.issues, i)
	if i.IsPull {
		i.follow()
	}
	i.emit("opened", i.Author, object{})
	return i
}

// emit notes that the issue has changed, and tells the App.
func (i *Issue) emit(action, sender string, payload object) {
	i.updated = time.Now()
	if i.IsPull {
		i.repo.emit("pull_request", action, sender,
			payload.with(object{"number": i.Number, "pull_request": i.showPull()}))
	} else {
		i.repo.emit("issues", action, sender, payload.with(object{"issue": i.show()}))
	}
}

func (i *Issue) close(by string) {
	if !i.Closed {
		i.Closed, i.closed = true, time.Now()
		i.emit("closed", by, object{})
	}
}

func (i *Issue) reopen(by string) {
	if i.Closed {
		i.Closed, i.closed = false, time.Time{}
		i.emit("reopened", by, object{})
	}
}

func (i *Issue) edit(by, title, body string) {
	changes := object{}
	if title != i.Title {
		changes["title"] = object{"from": i.Title}
	}
	if body != i.Body {
		changes["body"] = object{"from": i.Body}
	}
	i.Title, i.Body = title, body
	if len(changes) > 0 {
		i.emit("edited", by, object{"changes": changes})
	}
}

func (r *Repo) label(name string) *Label {
	return find(r.labels, func(l *Label) bool { return strings.EqualFold(l.Name, name) })
}

func (r *Repo) addLabel(l Label) *Label {
	l.id, l.Color = r.hub.nextID(), cmp.Or(l.Color, "ededed")
	r.labels = append(r.labels, &l)
	return &l
}

// label makes the label first if there is none, as GitHub does.
// Labels is replaced and never changed, since copies share it.
func (i *Issue) label(by, name string) {
	l := i.repo.label(name)
	if l == nil {
		l = i.repo.addLabel(Label{Name: name})
	}
	if !slices.Contains(i.Labels, l.Name) {
		i.Labels = append(slices.Clip(i.Labels), l.Name)
		i.emit("labeled", by, object{"label": i.repo.showLabel(l)})
	}
}

func (i *Issue) unlabel(by, name string) (found bool) {
	l := i.repo.label(name)
	if l == nil || !slices.Contains(i.Labels, l.Name) {
		return false
	}
	i.Labels = filter(i.Labels, func(other string) bool { return other != l.Name })
	i.emit("unlabeled", by, object{"label": i.repo.showLabel(l)})
	return true
}

func (i *Issue) comments() []*Comment {
	return filter(i.repo.comments, func(c *Comment) bool { return c.issue == i })
}

func (i *Issue) comment(by, body string) *Comment {
	c := &Comment{ID: i.repo.hub.nextID(), Author: by, Body: body, issue: i, created: time.Now()}
	i.repo.comments = append(i.repo.comments, c)
	c.emit("created", by, object{})
	return c
}

func (r *Repo) comment(id int64) *Comment {
	return find(r.comments, func(c *Comment) bool { return c.ID == id })
}

func (c *Comment) edit(by, body string) {
	changes := object{"body": object{"from": c.Body}}
	c.Body = body
	c.Edits++
	c.emit("edited", by, object{"changes": changes})
}

func (c *Comment) emit(action, sender string, payload object) {
	c.updated, c.issue.updated = time.Now(), time.Now()
	c.issue.repo.emit("issue_comment", action, sender,
		payload.with(object{"issue": c.issue.show(), "comment": c.show()}))
}

func (c *call) listLabels() reply { return ok(page(c, c.repo.labels, c.repo.showLabel)) }

func (c *call) createLabel() reply {
	var l Label
	c.decode(&l)
	switch {
	case l.Name == "" || len([]rune(l.Name)) > 50:
		return invalid("Label", "name", "invalid", "")
	case c.repo.label(l.Name) != nil:
		return invalid("Label", "name", "already_exists", "")
	case l.Color != "" && (len(l.Color) != 6 || strings.Trim(strings.ToLower(l.Color), "0123456789abcdef") != ""):
		return invalid("Label", "color", "invalid", "")
	case len([]rune(l.Description)) > 100:
		return invalid("Label", "description", "custom", "description is too long (maximum is 100 characters)")
	}
	return created(c.repo.showLabel(c.repo.addLabel(l)))
}

func (c *call) getIssue() reply { return ok(c.rendered(c.issue.show(), c.issue.Body)) }

func (c *call) addLabels() reply {
	var ask struct{ Labels []string }
	if json.Unmarshal(c.body, &ask.Labels) != nil {
		c.decode(&ask)
	}
	for _, name := range ask.Labels {
		c.issue.label(c.token.Login, name)
	}
	return ok(c.issue.showLabels())
}

func (c *call) removeLabel() reply {
	if !c.issue.unlabel(c.token.Login, c.params["name"]) {
		return refuse(http.StatusNotFound, "Label does not exist")
	}
	return ok(c.issue.showLabels())
}

func (c *call) listComments() reply {
	since, _ := time.Parse(time.RFC3339, c.query("since"))
	return ok(page(c, filter(c.issue.comments(), func(m *Comment) bool {
		return !m.updated.Before(since)
	}), (*Comment).show))
}

// withBody hands on the text of a comment, unless GitHub would refuse it.
func (c *call) withBody(resource string, use func(body string) reply) reply {
	var ask struct{ Body string }
	c.decode(&ask)
	if strings.TrimSpace(ask.Body) == "" {
		return invalid(resource, "body", "unprocessable", "Body cannot be blank")
	} else if tooLong(ask.Body) {
		return invalid(resource, "body", "unprocessable", bodyTooLong)
	}
	return use(ask.Body)
}

func (c *call) createComment() reply {
	return c.withBody("IssueComment", func(body string) reply {
		return created(c.issue.comment(c.token.Login, body).show())
	})
}

func (c *call) getComment() reply {
	if comment := c.repo.comment(c.id("comment_id")); comment != nil {
		return ok(c.rendered(comment.show(), comment.Body))
	}
	return notFound()
}

func (c *call) editComment() reply {
	comment := c.repo.comment(c.id("comment_id"))
	if comment == nil {
		return notFound()
	} else if comment.Author != c.token.Login && !c.token.may(c.repo, "issues", "write") {
		return c.forbidden()
	}
	return c.withBody("IssueComment", func(body string) reply {
		comment.edit(c.token.Login, body)
		return ok(comment.show())
	})
}

func (c *call) sees(i *Issue) bool { return c.token.may(i.repo, "issues", "read") }

func (c *call) listSubIssues() reply {
	return ok(page(c, filter(c.issue.children, c.sees), (*Issue).show))
}

func (c *call) listBlockers() reply { return ok(page(c, c.issue.blockers, (*Issue).show)) }

func (c *call) getParent() reply {
	if c.issue.parent == nil || !c.sees(c.issue.parent) {
		return refuse(http.StatusNotFound, "No parent issue found")
	}
	return ok(c.issue.parent.show())
}
