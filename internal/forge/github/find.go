package github

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"

	"temper/internal/forge"
	"temper/internal/proc"
	"temper/internal/task"
)

// Find signs in with the token that is for the subject's host.
func (Forge) Find(ctx context.Context, env proc.Env, query forge.Query) (forge.Subject, error) {
	hosts := Hosts{Env: env}
	at, err := hosts.resolve(ctx, query)
	if err != nil {
		return forge.Subject{}, err
	}
	subject := forge.Subject{Name: at.name, Number: at.number, IsOrigin: at.isOrigin}
	if !at.host.IsPublic() {
		subject.Host = at.host.Name
	}
	subject.Repo, subject.Login, err = hosts.signIn(ctx, at.location)
	if err != nil {
		return forge.Subject{}, err
	}
	if file := env["GITHUB_EVENT_PATH"]; file != "" {
		subject.InCI, subject.Trigger = true, hosts.trigger(file, at)
	}
	return subject, nil
}

// A target is an issue or a pull request.
type target struct {
	location
	number   int
	isOrigin bool
}

// resolve works out what a query means. The repository, with its host, is the first that is named of these:
// the subject's, the query's, GH_REPO, the workflow's and the origin of the checkout.
func (hs Hosts) resolve(ctx context.Context, query forge.Query) (t target, _ error) {
	named, number, err := query.Split()
	if err != nil {
		return t, err
	}
	t.number = number
	origin, found := hs.locateRemote(ctx, query.Origin)
	named, workflow := cmp.Or(named, hs.Env["GH_REPO"]), hs.Env["GITHUB_REPOSITORY"]
	switch {
	case named != "":
		t.location, found = hs.locate(ctx, named)
	case workflow != "":
		t.location, found = hs.locate(ctx, workflow)
		t.host = hs.configured()
	default:
		t.location = origin
	}
	if !found {
		const try = "run this in a clone of it, or pass --repo [HOST/]OWNER/REPO"
		return t, task.Invalid("there is no telling which repository is meant", try)
	}
	if query.Repo != "" {
		flagged, _ := hs.locate(ctx, query.Repo)
		t.host = cmp.Or(t.host, flagged.host)
		if !t.name.Is(flagged.name.String()) || cmp.Or(flagged.host, t.host) != t.host {
			return t, task.Invalid("--repo names another repository than "+query.Subject, "leave --repo out")
		}
	}
	sameName := t.name.Is(origin.name.String())
	if sameName {
		t.host = cmp.Or(t.host, hs.chosen(), origin.host)
	}
	t.host = cmp.Or(t.host, hs.Default())
	t.isOrigin = sameName && cmp.Or(origin.host, hs.Default()) == t.host
	return t, nil
}

// signIn opens a repository with the token that is for its host, and returns whose token that is.
func (hs Hosts) signIn(ctx context.Context, at location) (_ forge.Repo, login string, _ error) {
	token, err := hs.token(ctx, at.host)
	if err != nil {
		return nil, "", err
	}
	opened, err := newRepo(at.host.API, at.name, fixedToken(token), &rateLimit{})
	if err != nil {
		return nil, "", err
	}
	user, _, err := opened.client.Users.Get(ctx, "")
	switch status(err) {
	case http.StatusForbidden: // The token is a workflow's or an App's.
		login, err := opened.viewer(ctx)
		return opened, login, wrap("sign in to "+at.host.Name, err)
	case http.StatusUnauthorized:
		return nil, "", &task.Problem{Cause: at.host.Name + " does not accept the token", Try: hs.howToSignIn(at.host)}
	}
	return opened, user.GetLogin(), wrap("sign in to "+at.host.Name, err)
}

// trigger returns the event in a workflow's file, or nil unless that can be read and is about the target.
func (hs Hosts) trigger(file string, at target) *forge.Event {
	var p payload
	body, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(body, &p) != nil {
		return nil
	}
	event := p.event()
	sameHost := at.host == cmp.Or(hs.configured(), at.host)
	if !sameHost || !at.name.Is(event.Repo.String()) || at.number != event.Issue.Number {
		return nil
	}
	return &event
}
