package github

import (
	"context"
	"net/http"
	"net/url"

	api "github.com/google/go-github/v93/github"
)

// Issue returns an issue, or the part of a pull request that is one.
func (r *Repo) Issue(ctx context.Context, number int) (*Issue, error) {
	issue, _, err := r.client.Issues.Get(ctx, r.Owner, r.Repo, number)
	return issue, err
}

// SubIssues returns an issue's children, in their order. An older GitHub Enterprise Server has none.
func (r *Repo) SubIssues(ctx context.Context, number int) ([]*Issue, error) {
	children, err := collect(r.client.SubIssue.ListByIssueIter(ctx, r.Owner, r.Repo, int64(number), fullPage()))
	issues := make([]*Issue, len(children))
	for i, child := range children {
		issues[i] = (*Issue)(child)
	}
	return issues, unless(err, http.StatusNotFound)
}

// Blockers returns the issues that one is marked as blocked by.
func (r *Repo) Blockers(ctx context.Context, number int) ([]*Issue, error) {
	blockers, err := collect(r.client.Issues.ListBlockedByIter(ctx, r.Owner, r.Repo, int64(number), fullPage()))
	return blockers, unless(err, http.StatusNotFound)
}

// Comments returns a conversation, oldest first.
func (r *Repo) Comments(ctx context.Context, number int) ([]*Comment, error) {
	return collect(r.client.Issues.ListCommentsIter(ctx, r.Owner, r.Repo, number, &api.IssueListCommentsOptions{ListOptions: *fullPage()}))
}

// Say adds a comment to a conversation.
func (r *Repo) Say(ctx context.Context, number int, body string) (*Comment, error) {
	comment, _, err := r.client.Issues.CreateComment(ctx, r.Owner, r.Repo, number, api.IssueCommentRequest{Body: body})
	return comment, err
}

// Reword replaces a comment's text.
func (r *Repo) Reword(ctx context.Context, id int64, body string) error {
	_, _, err := r.client.Issues.UpdateComment(ctx, r.Owner, r.Repo, id, api.IssueCommentRequest{Body: body})
	return err
}

// CreateLabel gives the repository a label, unless it has one of that name.
func (r *Repo) CreateLabel(ctx context.Context, name, colour, description string) error {
	_, _, err := r.client.Issues.CreateLabel(ctx, r.Owner, r.Repo, api.CreateIssueLabelRequest{Name: name, Color: &colour, Description: &description})
	return unless(err, http.StatusUnprocessableEntity)
}

// Label puts a label on an issue or a pull request.
func (r *Repo) Label(ctx context.Context, number int, name string) error {
	_, _, err := r.client.Issues.AddLabelsToIssue(ctx, r.Owner, r.Repo, number, []string{name})
	return err
}

// Unlabel takes a label off, if it is on.
func (r *Repo) Unlabel(ctx context.Context, number int, name string) error {
	_, err := r.client.Issues.RemoveLabelForIssue(ctx, r.Owner, r.Repo, number, url.PathEscape(name))
	return unless(err, http.StatusNotFound)
}
