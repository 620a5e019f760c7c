package gitea

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/forge"
)

func toIssue(issue *api.Issue) forge.Issue {
	name, _ := forge.ParseRepoName(cmp.Or(issue.Repository, &api.RepositoryMeta{}).FullName)
	return forge.Issue{
		Repo: name, Number: int(issue.Index), Title: issue.Title, Body: issue.Body, Author: loginOf(issue.Poster),
		IsPull: issue.PullRequest != nil, Closed: issue.State != api.StateOpen, Updated: issue.Updated,
	}
}

// A Ref is a comment's id, or # and the number of an issue.
func commentRef(id int64) string { return strconv.FormatInt(id, 10) }
func issueRef(number int) string { return fmt.Sprint("#", number) }

func toComment(c *api.Comment) forge.Comment {
	return forge.Comment{
		ID: c.ID, Author: loginOf(c.Poster), Body: c.Body, URL: c.HTMLURL, Created: c.Created, Updated: c.Updated,
		Ref: commentRef(c.ID), ByApp: isActions(c.Poster),
	}
}

func (r *repo) Issue(ctx context.Context, number int) (forge.Issue, error) {
	issue, _, err := r.client(ctx).GetIssue(r.Owner, r.Repo, int64(number))
	if err != nil {
		return forge.Issue{}, wrap("read the issue", err)
	}
	return toIssue(issue), nil
}

// SubIssues finds none, as Gitea has none. Blockers matter only among sub-issues.
func (*repo) SubIssues(context.Context, int) ([]forge.Issue, error) { return nil, nil }
func (*repo) Blockers(context.Context, int) ([]forge.Issue, error)  { return nil, nil }

func (r *repo) comments(ctx context.Context, number int) ([]*api.Comment, error) {
	// This list is not paged.
	comments, _, err := r.client(ctx).ListIssueComments(r.Owner, r.Repo, int64(number), api.ListIssueCommentOptions{})
	return comments, wrap("list the comments", err)
}

func (r *repo) Comments(ctx context.Context, number int) (all []forge.Comment, _ error) {
	comments, err := r.comments(ctx, number)
	for _, comment := range comments {
		all = append(all, toComment(comment))
	}
	return all, err
}

func (r *repo) AddComment(ctx context.Context, number int, body string) (forge.Comment, error) {
	option := api.CreateIssueCommentOption{Body: body}
	comment, _, err := r.client(ctx).CreateIssueComment(r.Owner, r.Repo, int64(number), option)
	if err != nil {
		return forge.Comment{}, wrap("post a comment", err)
	}
	return toComment(comment), nil
}

func (r *repo) EditComment(ctx context.Context, id int64, body string) error {
	_, _, err := r.client(ctx).EditIssueComment(r.Owner, r.Repo, id, api.EditIssueCommentOption{Body: body})
	return wrap("edit a comment", err)
}

func (r *repo) React(ctx context.Context, ref string, reaction forge.Reaction) error {
	react := r.client(ctx).PostIssueCommentReaction
	number, isIssue := strings.CutPrefix(ref, "#")
	if isIssue {
		react = r.client(ctx).PostIssueReaction
	}
	id, err := strconv.ParseInt(number, 10, 64)
	if err == nil {
		_, _, err = react(r.Owner, r.Repo, id, string(reaction))
	}
	return wrap("react to a comment", err)
}

func (r *repo) Attachments(ctx context.Context, issue forge.Issue) (all []forge.Attachment, _ error) {
	own, _, err := r.client(ctx).ListIssueAttachments(r.Owner, r.Repo, int64(issue.Number))
	if ignoreStatus(err, http.StatusNotFound) != nil { // A server can turn uploads off.
		return nil, wrap("list the attachments", err)
	}
	comments, err := r.comments(ctx, issue.Number)
	first := &api.Comment{Poster: &api.User{UserName: issue.Author}, Attachments: own}
	for _, post := range append([]*api.Comment{first}, comments...) {
		for _, file := range post.Attachments {
			all = append(all, forge.Attachment{
				Name: file.Name, Author: loginOf(post.Poster), Added: file.Created,
				Open: func(ctx context.Context) (io.ReadCloser, error) { return r.get(ctx, "/attachments/"+file.UUID) },
			})
		}
	}
	return all, err
}

// labelIDs returns the ids of the repository's labels by their names, once it has created those that it lacks.
func (r *repo) labelIDs(ctx context.Context, needed ...forge.Label) (map[string]int64, error) {
	r.labelling.Lock()
	defer r.labelling.Unlock()
	labels, err := collect(func(page api.ListOptions) ([]*api.Label, *api.Response, error) {
		return r.client(ctx).ListRepoLabels(r.Owner, r.Repo, api.ListLabelsOptions{ListOptions: page})
	})
	if err != nil {
		return nil, wrap("list the labels", err)
	}
	ids := map[string]int64{}
	for _, label := range labels {
		ids[label.Name] = label.ID
	}
	for _, label := range needed {
		if ids[label.Name] != 0 {
			continue
		}
		made, _, err := r.client(ctx).CreateLabel(r.Owner, r.Repo, api.CreateLabelOption{
			Name: label.Name, Color: "#" + cmp.Or(label.Color, "ededed"), Description: label.Description,
		})
		if err != nil {
			return nil, wrap("create the label "+label.Name, err)
		}
		ids[label.Name] = made.ID
	}
	return ids, nil
}

func (r *repo) CreateLabels(ctx context.Context, labels []forge.Label) error {
	_, err := r.labelIDs(ctx, labels...)
	return err
}

func (r *repo) AddLabel(ctx context.Context, number int, name string) error {
	ids, err := r.labelIDs(ctx, forge.Label{Name: name})
	if err != nil {
		return err
	}
	option := api.IssueLabelsOption{Labels: []int64{ids[name]}}
	_, _, err = r.client(ctx).AddIssueLabels(r.Owner, r.Repo, int64(number), option)
	return wrap("add the label "+name, err)
}

func (r *repo) RemoveLabel(ctx context.Context, number int, name string) error {
	labels, _, err := r.client(ctx).GetIssueLabels(r.Owner, r.Repo, int64(number), api.ListLabelsOptions{})
	at := slices.IndexFunc(labels, func(label *api.Label) bool { return strings.EqualFold(label.Name, name) })
	if at >= 0 {
		_, err = r.client(ctx).DeleteIssueLabel(r.Owner, r.Repo, int64(number), labels[at].ID)
	}
	return wrap("remove the label "+name, err)
}
