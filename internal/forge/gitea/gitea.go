// Package gitea is the forge Gitea, and Forgejo, which has the same API. The user and the bot both sign in with
// GITEA_TOKEN, which is bound to one server.
package gitea

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strings"
	"time"

	"temper/internal/forge"
	"temper/internal/proc"
	"temper/internal/task"
)

// Forge implements forge.Forge.
type Forge struct{}

// Name returns "Gitea".
func (Forge) Name() string { return "Gitea" }

// Serves is true of the server that GITEA_URL names. Where there is a token, it asks any other but GitHub what it is.
func (Forge) Serves(ctx context.Context, env proc.Env, address string) bool {
	at, _ := forge.ParseLocation(address)
	switch host := strings.ToLower(at.Host); {
	case host == "":
		return configured(env) != "" && env["GITHUB_TOKEN"]+env["GH_TOKEN"] == ""
	case serverOf(env, at) == configured(env), host == "codeberg.org", host == "gitea.com":
		return true
	case env[tokenVariable] == "", host == "github.com", strings.HasSuffix(host, ".ghe.com"):
		return false
	}
	return answersAsGitea(ctx, serverOf(env, at))
}

// answersAsGitea reads the page on a server's health, which needs no sign-in even where all else does.
func answersAsGitea(ctx context.Context, address string) bool {
	ctx, stop := context.WithTimeout(ctx, 10*time.Second)
	defer stop()
	var health struct{ Status string }
	return server{address: address}.getJSON(ctx, "/api/healthz", &health) == nil && health.Status == "pass"
}

// Find signs in with GITEA_TOKEN, if that is for the subject's server.
func (Forge) Find(ctx context.Context, env proc.Env, query forge.Query) (forge.Subject, error) {
	named, number, err := query.Split()
	if err != nil {
		return forge.Subject{}, err
	}
	origin, found := forge.ParseRemote(query.Origin)
	at := origin
	if named != "" {
		at, found = forge.ParseLocation(named)
	}
	if !found {
		const try = "run this in a clone of it, or pass --repo [HOST/]OWNER/REPO"
		return forge.Subject{}, task.Invalid("there is no telling which repository is meant", try)
	}
	if flagged, _ := forge.ParseLocation(query.Repo); query.Repo != "" && !at.Name.Is(flagged.Name.String()) {
		return forge.Subject{}, task.Invalid("--repo names another repository than "+query.Subject, "leave --repo out")
	}
	on, _ := forge.ParseLocation(query.Address())
	s, me, err := signIn(ctx, env, serverOf(env, on))
	if err != nil {
		return forge.Subject{}, err
	}
	_, host, _ := strings.Cut(s.address, "://")
	subject := forge.Subject{
		Repo: &repo{RepoName: at.Name, server: s}, Name: at.Name, Number: number, Host: host, Login: me.Login,
		IsOrigin: at.Name.Is(origin.Name.String()) && serverOf(env, origin) == s.address,
	}
	// Gitea's Actions use GitHub's names.
	if file := env["GITHUB_EVENT_PATH"]; file != "" {
		subject.InCI, subject.Trigger = true, trigger(file, subject)
	}
	return subject, nil
}

// trigger returns the event in a workflow's file, or nil unless that can be read and is about the subject.
func trigger(file string, about forge.Subject) *forge.Event {
	var p payload
	body, err := os.ReadFile(file)
	if err != nil || json.Unmarshal(body, &p) != nil {
		return nil
	}
	event := p.event()
	if !about.Name.Is(event.Repo.String()) || about.Number != event.Issue.Number {
		return nil
	}
	return &event
}

// identify returns whose the token is.
func (s server) identify(ctx context.Context) (forge.Identity, error) {
	user, _, err := s.client(ctx).GetMyUserInfo()
	if code := status(err); code == http.StatusUnauthorized || code == http.StatusForbidden {
		return forge.Identity{}, &task.Problem{
			Cause: s.address + " does not accept " + tokenVariable + ": " + errors.Unwrap(err).Error(),
			Try:   "make one under Settings, Applications, with write:repository, write:issue and read:user",
		}
	}
	if err != nil {
		return forge.Identity{}, wrap("sign in to "+s.address, err)
	}
	return forge.Identity{Login: user.UserName, Email: user.Email}, nil
}
