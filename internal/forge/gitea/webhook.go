package gitea

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/forge"
)

// A payload is the little that is read of a delivery, or of the event that started a workflow.
type payload struct {
	Action     string
	Sender     *api.User
	Repository struct {
		Name string `json:"full_name"`
	}
	Issue    *api.Issue
	Pull     *api.PullRequest `json:"pull_request"`
	Comment  *api.Comment
	Reviewer *api.User `json:"requested_reviewer"`
	Changes  struct{ Ref *struct{} }
	// Ref and After are a push's.
	Ref, After string
	// These are a commit status's.
	ID                        int64
	State                     api.StatusState
	SHA, Context, Description string
	Job                       struct {
		ID               int64
		Name, Conclusion string
		Head             string `json:"head_sha"`
	} `json:"workflow_job"`
}

// event returns all of the event that does not depend on its kind.
func (p payload) event() forge.Event {
	name, _ := forge.ParseRepoName(p.Repository.Name)
	event := forge.Event{Repo: name, Sender: loginOf(p.Sender), Head: cmp.Or(p.SHA, p.After, p.Job.Head)}
	issue := cmp.Or(p.Issue, &api.Issue{})
	if pull := p.Pull; pull != nil {
		event.Head = cmp.Or(pull.Head, &api.PRBranchInfo{}).Sha
		issue = &api.Issue{
			Index: pull.Index, Poster: pull.Poster, Title: pull.Title, Body: pull.Body, Labels: pull.Labels,
			State: pull.State, Updated: *cmp.Or(pull.Updated, &time.Time{}), PullRequest: &api.PullRequestMeta{},
		}
	}
	event.Issue, event.At = toIssue(issue), issue.Updated
	for _, label := range issue.Labels {
		if label != nil {
			event.Issue.Labels = append(event.Issue.Labels, label.Name)
		}
	}
	if p.Comment != nil {
		event.Comment, event.At = toComment(p.Comment), p.Comment.Created
	}
	return event
}

// parseEvent reads the body of a delivery. The event has no kind if the bot has no use for it.
func parseEvent(name string, body []byte) (forge.Event, error) {
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return forge.Event{}, fmt.Errorf("the delivery cannot be read: %w", err)
	}
	event := p.event()
	branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/")
	switch action := p.Action; {
	case name == "push" && isBranch && strings.Trim(p.After, "0") != "":
		event.Kind, event.Branch = forge.BranchMoved, branch
	// A job of Actions also posts a status, from which its log cannot be found.
	case name == "status" && hasFailed(p.State) && !isActions(p.Sender):
		event.Kind = forge.CheckFailed
		event.Check = forge.CheckRun{
			Name: p.Context, Ref: fmt.Sprint("status ", p.ID), Author: event.Sender, Summary: p.Description,
		}
	case name == "workflow_job" && p.Job.Conclusion == "failure":
		event.Kind = forge.CheckFailed
		event.Check = forge.CheckRun{Name: p.Job.Name, Ref: fmt.Sprint(jobPrefix, p.Job.ID)}
	case name == "issue_comment" && action == "created":
		// A reply in a thread looks like any other comment. That matters only if it mentions someone.
		event.Kind, event.Vague = forge.Commented, event.Issue.IsPull && strings.Contains(event.Comment.Body, "@")
	case action == "reviewed":
		event.Kind, event.Vague = forge.Reviewed, true
	case name != "issues" && name != "pull_request":
	case action == "opened":
		event.Kind = forge.Opened
		event.Comment = forge.Comment{Body: event.Issue.Body, Ref: issueRef(event.Issue.Number)}
	case action == "closed":
		event.Kind = forge.Closed
	case action == "label_updated":
		event.Kind, event.Vague = forge.Labeled, true
	case action == "review_requested":
		event.Kind, event.Reviewer = forge.ReviewRequested, loginOf(p.Reviewer)
	case p.Pull == nil:
	case action == "synchronized", action == "reopened", action == "edited" && p.Changes.Ref != nil:
		event.Kind = forge.Pushed
	}
	return event, nil
}

func (a *account) ReadDelivery(header http.Header, body io.Reader) (forge.Event, error) {
	signature := header.Get("X-Gitea-Signature")
	if signature == "" {
		return forge.Event{}, forge.WithKind(forge.ErrUnauthorized, errors.New("the delivery is not signed"))
	}
	content, err := io.ReadAll(body)
	if err != nil {
		return forge.Event{}, forge.WithKind(forge.ErrUnauthorized, fmt.Errorf("read the delivery: %w", err))
	}
	if signed, _ := api.VerifyWebhookSignature(a.webhookSecret, signature, content); !signed {
		wrong := errors.New("the signature is not that of WEBHOOK_SECRET")
		return forge.Event{}, forge.WithKind(forge.ErrUnauthorized, wrong)
	}
	event, err := parseEvent(header.Get("X-Gitea-Event"), content)
	event.ID = header.Get("X-Gitea-Delivery")
	if err == nil && event.ID == "" {
		err = errors.New("X-Gitea-Delivery is missing")
	}
	return event, err
}
