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
	return []string{"issues", "issue_comment", "pull_request", "pull_request_review", "check_run"}
}

// eventKind returns what a delivery may turn out to be, going by its event and action alone. It may be nothing.
func eventKind(event, action string) forge.EventKind {
	switch event + "." + action {
	case "installation.created", "installation_repositories.added":
		return forge.Installed
	case "issues.closed", "pull_request.closed":
		return forge.Closed
	case "issues.labeled", "pull_request.labeled":
		return forge.Labeled
	case "issues.unlabeled", "pull_request.unlabeled":
		return forge.Unlabeled
	case "issue_comment.created":
		return forge.Commented
	case "pull_request.review_requested":
		return forge.ReviewRequested
	case "pull_request_review.submitted":
		return forge.ChangesRequested
	case "check_run.completed":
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
	Comment      struct {
		Body    string
		Created time.Time `json:"created_at"`
	}
	Review   struct{ State string }
	Reviewer payloadUser `json:"requested_reviewer"`
	Check    struct {
		Conclusion string
		Head       string `json:"head_sha"`
		App        struct{ Slug string }
		Pulls      []payloadIssue `json:"pull_requests"`
	} `json:"check_run"`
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
	Head               struct{ Ref, SHA string }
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
		At:           cmp.Or(p.Comment.Created, issue.Updated),
		Issue: forge.Issue{
			Repo: name, Number: issue.Number, Title: issue.Title, Body: issue.Body, Author: issue.User.Login,
			IsPull: isPull, Closed: issue.State == "closed", Updated: issue.Updated,
		},
		Head:     cmp.Or(issue.Head.SHA, p.Check.Head),
		Label:    p.Label.Name,
		Comment:  p.Comment.Body,
		Reviewer: p.Reviewer.Login,
	}
	for _, added := range slices.Concat(p.Repositories, p.Added) {
		if name, valid := forge.ParseRepoName(added.Name); valid {
			event.Repos = append(event.Repos, name)
		}
	}
	for _, pull := range p.Check.Pulls {
		event.Pulls = append(event.Pulls, forge.Pull{Number: pull.Number, Head: pull.Head.Ref})
	}
	if slug := p.Check.App.Slug; slug != "" {
		event.CheckAuthor = botLogin(slug)
	}
	return event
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
	kind := eventKind(name, p.Action)
	if kind == "" || p.Installation.ID == 0 ||
		kind == forge.ChangesRequested && !strings.EqualFold(p.Review.State, "changes_requested") ||
		kind == forge.CheckFailed && toConclusion(p.Check.Conclusion) != forge.Failure {
		return forge.Event{}, nil
	}
	event := p.event()
	event.Kind = kind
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

func (a *account) Redeliver(ctx context.Context, since time.Time) (int, error) {
	apps := a.app.client.Apps
	arrived := map[string]bool{}
	var failed []*api.HookDelivery
	for delivery, err := range apps.ListHookDeliveriesIter(ctx, &api.ListCursorOptions{PerPage: 100}) {
		if err != nil {
			return 0, wrap("list the deliveries", err)
		}
		if delivery.GetDeliveredAt().Before(since) {
			break
		}
		if code := delivery.GetStatusCode(); code >= http.StatusOK && code < http.StatusMultipleChoices {
			arrived[delivery.GetGUID()] = true
		} else if eventKind(delivery.GetEvent(), delivery.GetAction()) != "" {
			failed = append(failed, delivery)
		}
	}
	count := 0
	for _, delivery := range slices.Backward(failed) {
		if arrived[delivery.GetGUID()] {
			continue
		}
		_, _, err := apps.RedeliverHookDelivery(ctx, delivery.GetID())
		if err != nil && !errors.As(err, new(*api.AcceptedError)) {
			return count, wrap("ask for delivery "+delivery.GetGUID()+" again", err)
		}
		arrived[delivery.GetGUID()] = true
		count++
	}
	return count, nil
}
