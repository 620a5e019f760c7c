package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	api "code.gitea.io/sdk/gitea"

	"temper/internal/config"
	"temper/internal/forge"
	"temper/internal/proc"
	"temper/internal/task"
)

// account implements forge.Account for a user that has been made for the bot.
type account struct {
	server
	webhookSecret string

	mu    sync.Mutex
	repos map[forge.RepoName]*repo
}

// Bot returns the account of GITEA_TOKEN on the server that GITEA_URL names.
func (Forge) Bot(env proc.Env, login forge.BotLogin) (forge.Account, error) {
	if !config.IsAddress(configured(env)) {
		return nil, task.Invalid("GITEA_URL is not an address: "+configured(env), "one such as https://git.example.com")
	}
	return &account{
		server:        server{address: configured(env), token: strings.TrimSpace(env[tokenVariable])},
		webhookSecret: login.WebhookSecret, repos: map[forge.RepoName]*repo{},
	}, nil
}

func (a *account) Identify(ctx context.Context) (forge.Identity, error) { return a.identify(ctx) }

func (a *account) Repo(_ int64, name forge.RepoName) (forge.Repo, error) { return a.repo(name), nil }

func (a *account) repo(name forge.RepoName) *repo {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.repos[name] == nil {
		a.repos[name] = &repo{RepoName: name, server: a.server}
	}
	return a.repos[name]
}

// leeway is how long before its delivery's time something may have happened.
const leeway = 10 * time.Second

// Clarify finds the labels that have changed, the review that has been posted, or whether a comment is in a thread.
func (a *account) Clarify(ctx context.Context, event forge.Event) (events []forge.Event, _ error) {
	r := a.repo(event.Repo)
	event.Vague = false
	switch event.Kind {
	case forge.Labeled:
		return r.labelChanges(ctx, event)
	case forge.Commented:
		threads, err := r.Threads(ctx, event.Issue.Number)
		event.InThread = slices.ContainsFunc(threads, func(t forge.Thread) bool { return t.Has(event.Comment.ID) })
		return []forge.Event{event}, err
	}
	reviews, err := r.Reviews(ctx, event.Issue.Number)
	for _, review := range reviews {
		if review.Author == event.Sender && review.Submitted.After(event.At.Add(-leeway)) {
			one := event
			one.ID, one.Review, one.At = fmt.Sprintf("%s review %d", a.address, review.ID), review, review.Submitted
			events = append(events, one)
		}
	}
	return events, err
}

// labelChanges reads an issue's timeline. The SDK has the wrong type for a label in it.
func (r *repo) labelChanges(ctx context.Context, event forge.Event) (events []forge.Event, _ error) {
	var timeline []struct {
		ID         int64
		Type, Body string
		User       *api.User
		Label      *api.Label
		Created    time.Time `json:"created_at"`
	}
	window := url.Values{
		"since":  {event.At.Add(-leeway).UTC().Format(time.RFC3339)},
		"before": {event.At.Add(time.Second).UTC().Format(time.RFC3339)},
	}
	path := fmt.Sprintf("%s/issues/%d/timeline?%s", r.apiPath(), event.Issue.Number, window.Encode())
	err := r.getJSON(ctx, path, &timeline)
	for _, entry := range timeline {
		if entry.Type != "label" || entry.Label == nil || loginOf(entry.User) != event.Sender {
			continue
		}
		one := event
		one.ID, one.Kind = fmt.Sprintf("%s label %d", r.address, entry.ID), forge.Unlabeled
		one.Label, one.At = entry.Label.Name, entry.Created
		if entry.Body == "1" {
			one.Kind = forge.Labeled
		}
		events = append(events, one)
	}
	return events, wrap("read which labels have changed", err)
}

// CatchUp cannot have anything sent again. It reports where each default branch is, so that no verdict stays stale.
func (a *account) CatchUp(ctx context.Context, since time.Time, _ bool) (missed forge.Missed, _ error) {
	repos, err := collect(func(page api.ListOptions) ([]*api.Repository, *api.Response, error) {
		return a.client(ctx).ListMyRepos(api.ListReposOptions{ListOptions: page})
	})
	for _, r := range repos {
		name, valid := forge.ParseRepoName(r.FullName)
		if !valid || r.Empty || r.Archived || r.Updated.Before(since) {
			continue
		}
		branch, _, failure := a.client(ctx).GetRepoBranch(name.Owner, name.Repo, r.DefaultBranch)
		if failure != nil || branch.Commit == nil {
			err = errors.Join(err, failure)
			continue
		}
		missed.Events = append(missed.Events, forge.Event{
			Kind: forge.BranchMoved, ID: fmt.Sprint(a.address, name, branch.Commit.ID), Repo: name, At: r.Updated,
			Branch: r.DefaultBranch, Head: branch.Commit.ID,
		})
	}
	return missed, wrap("read the repositories", err)
}
