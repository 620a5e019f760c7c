package github

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
)

func toIssue(issue *api.Issue) forge.Issue {
	_, fullName, _ := strings.Cut(issue.GetRepositoryURL(), "/repos/")
	name, _ := forge.ParseRepoName(fullName)
	return forge.Issue{
		Repo:    name,
		Number:  issue.GetNumber(),
		Title:   issue.GetTitle(),
		Body:    issue.GetBody(),
		Author:  issue.GetUser().GetLogin(),
		IsPull:  issue.IsPullRequest(),
		Closed:  issue.GetState() != "open",
		Updated: issue.GetUpdatedAt().Time,
	}
}

func toComment(comment *api.IssueComment) forge.Comment {
	return forge.Comment{
		ID:      comment.GetID(),
		Author:  comment.GetUser().GetLogin(),
		Body:    comment.GetBody(),
		URL:     comment.GetHTMLURL(),
		Created: comment.GetCreatedAt().Time,
		Updated: comment.GetUpdatedAt().Time,
		Ref:     fmt.Sprint("issues/comments/", comment.GetID()),
		ByApp:   comment.GetUser().GetType() == "Bot",
	}
}

func (r *repo) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, _, err := r.client.Issues.Get(ctx, r.Owner, r.Repo, number)
	if err != nil {
		return forge.Issue{}, wrap("read the issue", err)
	}
	return toIssue(issue), nil
}

// SubIssues finds none on an older Enterprise Server, which answers 404. So does Blockers.
func (r *repo) SubIssues(ctx context.Context, number int) ([]forge.Issue, error) {
	pages := r.client.SubIssue.ListByIssueIter(ctx, r.Owner, r.Repo, int64(number), fullPage())
	children, err := collectAs(pages, func(child *api.SubIssue) forge.Issue { return toIssue((*api.Issue)(child)) })
	return children, wrap("list the sub-issues", ignoreStatus(err, http.StatusNotFound))
}

func (r *repo) Blockers(ctx context.Context, number int) ([]forge.Issue, error) {
	pages := r.client.Issues.ListBlockedByIter(ctx, r.Owner, r.Repo, int64(number), fullPage())
	blockers, err := collectAs(pages, toIssue)
	return blockers, wrap("list the blocking issues", ignoreStatus(err, http.StatusNotFound))
}

func (r *repo) Comments(ctx context.Context, number int) ([]forge.Comment, error) {
	options := &api.IssueListCommentsOptions{ListOptions: *fullPage()}
	comments, err := collectAs(r.client.Issues.ListCommentsIter(ctx, r.Owner, r.Repo, number, options), toComment)
	return comments, wrap("list the comments", err)
}

func (r *repo) AddComment(ctx context.Context, number int, body string) (forge.Comment, error) {
	comment, _, err := r.client.Issues.CreateComment(ctx, r.Owner, r.Repo, number, api.IssueCommentRequest{Body: body})
	return toComment(comment), wrap("post a comment", err)
}

func (r *repo) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := r.client.Issues.UpdateComment(ctx, r.Owner, r.Repo, id, api.IssueCommentRequest{Body: body})
	return wrap("edit a comment", err)
}

// React takes a path below the repository's, or else the node id of a review.
func (r *repo) React(ctx context.Context, ref string, reaction forge.Reaction) error {
	if !strings.Contains(ref, "/") {
		return wrap("react to a review", r.reactToReview(ctx, ref, reaction))
	}
	content := map[string]string{"content": string(reaction)}
	return wrap("react to a comment", r.send(ctx, http.MethodPost, ref+"/reactions", content))
}

func (r *repo) CreateLabels(ctx context.Context, labels []forge.Label) error {
	has, err := collectAs(r.client.Issues.ListLabelsIter(ctx, r.Owner, r.Repo, fullPage()), (*api.Label).GetName)
	if err != nil {
		return wrap("list the labels", err)
	}
	for _, label := range labels {
		if slices.Contains(has, label.Name) {
			continue
		}
		request := api.CreateIssueLabelRequest{Name: label.Name, Color: &label.Color, Description: &label.Description}
		_, _, err := r.client.Issues.CreateLabel(ctx, r.Owner, r.Repo, request)
		if ignoreStatus(err, http.StatusUnprocessableEntity) != nil {
			return wrap("create the label "+label.Name, err)
		}
	}
	return nil
}

func (r *repo) AddLabel(ctx context.Context, number int, name string) error {
	_, _, err := r.client.Issues.AddLabelsToIssue(ctx, r.Owner, r.Repo, number, []string{name})
	return wrap("add the label "+name, err)
}

func (r *repo) RemoveLabel(ctx context.Context, number int, name string) error {
	_, err := r.client.Issues.RemoveLabelForIssue(ctx, r.Owner, r.Repo, number, url.PathEscape(name))
	return wrap("remove the label "+name, ignoreStatus(err, http.StatusNotFound))
}
