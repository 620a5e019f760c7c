package github

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"temper/internal/forge"
)

// Events returns what the App subscribes to. Those about its installation it gets unasked.
func Events() []string {
	return []string{"issues", "issue_comment", "pull_request", "pull_request_review", "push", "check_run", "status"}
}

// eventKind returns what a delivery may turn out to be, going by its event and action alone. It may be nothing.
func eventKind(event, action string) forge.EventKind {
	switch event + "." + action {
	case "installation.created", "installation_repositories.added":
		return forge.Installed
	case "issues.opened", "pull_request.opened":
		return forge.Opened
	case "pull_request.synchronize", "pull_request.reopened", "pull_request.edited":
		return forge.Pushed
	case "push.":
		return forge.BranchMoved
	case "issues.closed", "pull_request.closed":
		return forge.Closed
	case "issues.labeled", "pull_request.labeled":
		return forge.Labeled
	case "issues.unlabeled", "pull_request.unlabeled":
		return forge.Unlabeled
	case "issue_comment.created":
		return forge.Commented
	case "pull_request_review.submitted":
		return forge.Reviewed
	case "check_run.completed", "status.":
		return forge.CheckFailed
	}
	return ""
}

// A payload is the little that is read of a delivery, or of the event that started a workflow.
type payload struct {
	Action       string
	Sender       payloadUser
	Installation struct{ ID int64 }
	Repository   payloadRepo
	Label        struct{ Name string }
	Issue        payloadIssue
	Pull         payloadIssue `json:"pull_request"`
	Changes      struct{ Base *struct{} }
	Comment      *api.IssueComment
	Review       *api.PullRequestReview
	Check        struct {
		ID               int64
		Name, Conclusion string
		Head             string `json:"head_sha"`
		App              struct{ Slug string }
	} `json:"check_run"`
	// Ref and After are a push's.
	Ref, After string
	Deleted    bool
	// These are a commit status's.
	ID                               int64
	SHA, State, Context, Description string

	Repositories []payloadRepo
	Added        []payloadRepo `json:"repositories_added"`
}

type payloadUser struct{ Login string }

type payloadRepo struct {
	Name string `json:"full_name"`
}

// A payloadIssue is an issue or a pull request.
type payloadIssue struct {
	Number             int
	Title, Body, State string
	User               payloadUser
	Updated            time.Time `json:"updated_at"`
	Pull               *struct{} `json:"pull_request"`
	Head               struct{ SHA string }
	Labels             []struct{ Name string }
}

// event returns all of the event but its kind and id.
func (p payload) event() forge.Event {
	issue, isPull := p.Issue, p.Issue.Pull != nil
	if p.Pull.Number != 0 {
		issue, isPull = p.Pull, true
	}
	name, _ := forge.ParseRepoName(p.Repository.Name)
	event := forge.Event{
		Installation: p.Installation.ID,
		Repo:         name,
		Sender:       p.Sender.Login,
		At:           cmp.Or(p.Comment.GetCreatedAt().Time, p.Review.GetSubmittedAt().Time, issue.Updated),
		Issue: forge.Issue{
			Repo: name, Number: issue.Number, Title: issue.Title, Body: issue.Body, Author: issue.User.Login,
			IsPull: isPull, Closed: issue.State == "closed", Updated: issue.Updated,
		},
		Head:  cmp.Or(issue.Head.SHA, p.Check.Head, p.SHA, p.After),
		Label: p.Label.Name,
	}
	for _, label := range issue.Labels {
		event.Issue.Labels = append(event.Issue.Labels, label.Name)
	}
	for _, added := range slices.Concat(p.Repositories, p.Added) {
		if name, valid := forge.ParseRepoName(added.Name); valid {
			event.Repos = append(event.Repos, name)
		}
	}
	return event
}

// addDetails gives an event what is particular to its kind. It reports false for one that is of no use after all.
func (p payload) addDetails(event *forge.Event) (matters bool) {
	switch kind := event.Kind; {
	case kind == forge.Opened:
		event.Comment = forge.Comment{Body: event.Issue.Body, Ref: fmt.Sprint("issues/", event.Issue.Number)}
	case kind == forge.Commented:
		event.Comment = toComment(p.Comment)
	case kind == forge.Reviewed && p.Review != nil:
		p.Review.State = new(strings.ToUpper(p.Review.GetState())) // As the API has it.
		event.Review = toReview(p.Review)
	case kind == forge.Pushed && p.Action == "edited":
		return p.Changes.Base != nil
	case kind == forge.BranchMoved:
		event.Branch, matters = strings.CutPrefix(p.Ref, "refs/heads/")
		return matters && !p.Deleted
	case kind == forge.CheckFailed && p.SHA != "":
		event.Check = forge.CheckRun{
			Name: p.Context, Ref: fmt.Sprint("status ", p.ID), Author: p.Sender.Login, Summary: p.Description,
		}
		return p.State == "failure" || p.State == "error"
	case kind == forge.CheckFailed:
		event.Check = forge.CheckRun{
			Name: p.Check.Name, Ref: fmt.Sprint(p.Check.ID), Author: botLogin(p.Check.App.Slug),
		}
		return toConclusion(p.Check.Conclusion) == forge.Failure
	}
	return true
}

// parseEvent reads the body of a delivery. The event has no kind if the bot has no use for it.
func parseEvent(name string, body []byte) (forge.Event, error) {
	if !slices.Contains(Events(), name) && !strings.HasPrefix(name, "installation") {
		return forge.Event{}, nil
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return forge.Event{}, fmt.Errorf("the delivery cannot be read: %w", err)
	}
	event := p.event()
	event.Kind = eventKind(name, p.Action)
	if event.Kind == "" || p.Installation.ID == 0 || !p.addDetails(&event) {
		return forge.Event{}, nil
	}
	return event, nil
}

func (a *account) ReadDelivery(header http.Header, body io.Reader) (forge.Event, error) {
	signature := header.Get("X-Hub-Signature-256")
	if signature == "" {
		return forge.Event{}, forge.WithKind(forge.ErrUnauthorized, errors.New("the delivery is not signed"))
	}
	content, err := io.ReadAll(body)
	if err != nil {
		return forge.Event{}, forge.WithKind(forge.ErrUnauthorized, fmt.Errorf("read the delivery: %w", err))
	}
	// The library would take SHA-1 too.
	isSHA256 := strings.HasPrefix(signature, "sha256=")
	if !isSHA256 || api.ValidateSignature(signature, content, []byte(a.webhookSecret)) != nil {
		wrong := errors.New("the signature is not that of WEBHOOK_SECRET")
		return forge.Event{}, forge.WithKind(forge.ErrUnauthorized, wrong)
	}
	event, err := parseEvent(header.Get("X-GitHub-Event"), content)
	if err != nil {
		return forge.Event{}, err
	}
	event.ID = header.Get("X-GitHub-Delivery")
	if event.ID == "" {
		return forge.Event{}, errors.New("X-GitHub-Delivery is missing")
	}
	return event, nil
}

// Clarify has nothing to add, as GitHub's deliveries say all.
func (*account) Clarify(_ context.Context, event forge.Event) ([]forge.Event, error) {
	event.Vague = false
	return []forge.Event{event}, nil
}

// CatchUp has GitHub send the deliveries again, oldest first.
func (a *account) CatchUp(ctx context.Context, since time.Time, all bool) (missed forge.Missed, _ error) {
	apps := a.app.client.Apps
	arrived := map[string]bool{}
	var failed []*api.HookDelivery
	for delivery, err := range apps.ListHookDeliveriesIter(ctx, &api.ListCursorOptions{PerPage: 100}) {
		if err != nil {
			return missed, wrap("list the deliveries", err)
		}
		if delivery.GetDeliveredAt().Before(since) {
			break
		}
		// Only first attempts count as failed, or one that can never arrive would be sent for ever.
		if code := delivery.GetStatusCode(); code >= http.StatusOK && code < http.StatusMultipleChoices && !all {
			arrived[delivery.GetGUID()] = true
		} else if (all || !delivery.GetRedelivery()) && eventKind(delivery.GetEvent(), delivery.GetAction()) != "" {
			failed = append(failed, delivery)
		}
	}
	for _, delivery := range slices.Backward(failed) {
		if arrived[delivery.GetGUID()] {
			continue
		}
		_, _, err := apps.RedeliverHookDelivery(ctx, delivery.GetID())
		if err != nil && !errors.As(err, new(*api.AcceptedError)) {
			return missed, wrap("ask for delivery "+delivery.GetGUID()+" again", err)
		}
		arrived[delivery.GetGUID()] = true
		missed.Resent++
	}
	return missed, nil
}
