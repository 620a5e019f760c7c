package github

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	api "github.com/google/go-github/v93/github"
)

// Pull returns a pull request.
func (r *Repo) Pull(ctx context.Context, number int) (*Pull, error) {
	pull, _, err := r.client.PullRequests.Get(ctx, r.Owner, r.Repo, number)
	return pull, err
}

// PullFrom returns the newest pull request, open or not, from a branch of the repository itself. It is nil if there is none.
func (r *Repo) PullFrom(ctx context.Context, branch string) (*Pull, error) {
	pulls, _, err := r.client.PullRequests.List(ctx, r.Owner, r.Repo, &api.PullRequestListOptions{Head: r.Owner + ":" + branch, State: "all"})
	if len(pulls) == 0 {
		return nil, err
	}
	return pulls[0], err
}

// A Proposal is a pull request to open.
type Proposal struct {
	Title, Body, Head, Base string
	Draft                   bool
}

// Propose opens a pull request. Where the repository's plan has no drafts, the title says that it is one.
func (r *Repo) Propose(ctx context.Context, p Proposal) (*Pull, error) {
	pull, _, err := r.client.PullRequests.Create(ctx, r.Owner, r.Repo, api.CreatePullRequest{Title: &p.Title, Body: &p.Body, Head: p.Head, Base: p.Base, Draft: &p.Draft})
	if p.Draft && Status(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "Draft pull requests are not supported") {
		p.Title, p.Draft = "Draft: "+p.Title, false
		return r.Propose(ctx, p)
	} else if Status(err) == http.StatusUnprocessableEntity && strings.Contains(err.Error(), "already exists") {
		return r.PullFrom(ctx, p.Head)
	}
	return pull, err
}

// Redescribe replaces a pull request's text.
func (r *Repo) Redescribe(ctx context.Context, number int, body string) error {
	request, err := r.client.NewRequest(ctx, http.MethodPatch, fmt.Sprintf("repos/%s/pulls/%d", r.Name, number), api.IssueCommentRequest{Body: body})
	if err == nil {
		_, err = r.client.Do(request, nil)
	}
	return err
}

// Reviews returns a pull request's reviews, oldest first.
func (r *Repo) Reviews(ctx context.Context, number int) ([]*Review, error) {
	return collect(r.client.PullRequests.ListReviewsIter(ctx, r.Owner, r.Repo, number, fullPage()))
}

// A Note is a comment to put on a line of the new side of a diff.
type Note struct {
	Path string
	Line int
	Body string
}

// Review posts a review of one commit. It only ever comments.
func (r *Repo) Review(ctx context.Context, number int, commit, body string, notes []Note) (*Review, error) {
	request := &api.PullRequestReviewRequest{CommitID: &commit, Body: &body, Event: new("COMMENT")}
	for _, note := range notes {
		request.Comments = append(request.Comments, &api.DraftReviewComment{Path: &note.Path, Line: &note.Line, Side: new("RIGHT"), Body: &note.Body})
	}
	review, _, err := r.client.PullRequests.CreateReview(ctx, r.Owner, r.Repo, number, request)
	return review, err
}

// A Thread is a remark with the replies to it.
type Thread struct {
	Remarks  []*Remark
	Resolved bool
}

// Threads returns a pull request's threads, oldest first.
func (r *Repo) Threads(ctx context.Context, number int) ([]*Thread, error) {
	remarks, err := collect(r.client.PullRequests.ListCommentsIter(ctx, r.Owner, r.Repo, number, &api.PullRequestListCommentsOptions{ListOptions: *fullPage()}))
	if err != nil || len(remarks) == 0 {
		return nil, err
	}
	resolved, err := r.resolved(ctx, number)
	var threads []*Thread
	of := map[int64]*Thread{}
	for _, remark := range remarks {
		thread := of[remark.GetInReplyTo()]
		if thread == nil {
			thread = &Thread{Resolved: resolved[remark.GetID()]}
			threads = append(threads, thread)
		}
		thread.Remarks, of[remark.GetID()] = append(thread.Remarks, remark), thread
	}
	return threads, err
}

// Reply answers in the thread that starts with a remark.
func (r *Repo) Reply(ctx context.Context, number int, remark int64, body string) error {
	request, err := r.client.NewRequest(ctx, http.MethodPost, fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", r.Name, number, remark), api.IssueCommentRequest{Body: body})
	if err == nil {
		_, err = r.client.Do(request, nil)
	}
	return err
}
