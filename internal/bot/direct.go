package bot

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"temper/internal/app"
	"temper/internal/config"
	"temper/internal/git"
	"temper/internal/github"
	"temper/internal/task"
)

// An Errand is one job to do here and now, with a plain token.
type Errand struct {
	Verb Verb
	// Subject is a number, OWNER/REPO#NUMBER or an address, and Repo may say which repository a number is of.
	Subject, Repo string
	Text          string
	Work          app.Request
	// Unconfined lets a stranger's work go without a sandbox.
	Unconfined bool
}

// Do does an errand. It works in the user's checkout if that is of the same repository, and leaves its files alone.
func Do(ctx context.Context, a *app.App, e Errand) (Outcome, error) {
	settings, err := config.ReadBot(a.Env, false)
	if err != nil {
		return Outcome{}, err
	}
	j := &job{Bot: &Bot{app: a, work: e.Work, Bot: settings, log: slog.New(slog.DiscardHandler)}, id: derive(rand.Text(), "errand"), watch: a.Watch}
	hosts := github.Hosts{Env: a.Env}
	t, err := findTarget(ctx, hosts, a.Dir, e)
	if err != nil {
		return Outcome{}, err
	}
	j.Order, j.clone.Repo = Order{Verb: e.Verb, Repo: t.Name, Text: e.Text, At: time.Now()}, t.checkout
	j.Number = t.number
	if err := j.findClones(ctx); err != nil {
		return Outcome{}, err
	}
	// Namesakes on two hosts must not share a clone. No owner's name has an @.
	if !t.Host.IsPublic() {
		j.Clones = filepath.Join(j.Clones, "@"+url.QueryEscape(t.Host.Name))
	}
	if err := j.signIn(ctx, hosts, t.Host); err != nil {
		return Outcome{}, err
	}
	if err := j.freeze(ctx, t.Host == cmp.Or(hosts.Configured(), t.Host)); err != nil {
		return Outcome{}, err
	}
	if err := j.confine(ctx, e.Unconfined); err != nil {
		return Outcome{}, err
	}
	err = j.see(ctx)
	return *cmp.Or(j.Outcome, &Outcome{}), err
}

// confine gives a job a server's terms where nobody is watching, or the code is a fork's. That gets none of the user's ignored files either.
func (j *job) confine(ctx context.Context, unconfined bool) (err error) {
	strangers := j.app.Env["GITHUB_EVENT_PATH"] != ""
	if j.IsPull && !strangers {
		pull, err := j.repo.Pull(ctx, j.Number)
		if strangers = j.forked(pull); err != nil {
			return err
		}
	}
	switch {
	case strangers:
		j.clone.Repo = git.Repo{}
		j.work, err = j.app.ForStrangers(ctx, j.work, unconfined)
	case unconfined && cmp.Or(j.work.Sandbox, task.SandboxOff) != task.SandboxOff:
		return task.Invalid("--no-sandbox and --sandbox contradict each other", "leave one of them out")
	case unconfined:
		j.work.Sandbox = task.SandboxOff
	}
	return err
}

// signIn opens the repository with the token that is for its host.
func (j *job) signIn(ctx context.Context, hosts github.Hosts, host github.Host) error {
	token, err := hosts.Token(ctx, host)
	if err != nil {
		return err
	}
	j.repo, err = github.WithToken(host.API, j.Repo, token)
	if err != nil {
		return err
	}
	j.Login, err = j.repo.Login(ctx)
	if github.Status(err) == http.StatusUnauthorized {
		return &task.Problem{Cause: host.Name + " does not accept the token", Try: hosts.HowToSignIn(host)}
	}
	return err
}

// freeze fills in the order. In a workflow, the text is that of the event which started it, and its sender needs write access.
func (j *job) freeze(ctx context.Context, onWorkflowsHost bool) error {
	now, err := j.repo.Issue(ctx, j.Number)
	if github.Status(err) == http.StatusNotFound {
		return task.Invalid(j.subject()+" does not exist, or the token may not see it", "")
	} else if err != nil {
		return err
	}
	j.IsPull, j.Title, j.Body, j.Author = now.IsPullRequest(), now.GetTitle(), now.GetBody(), now.GetUser().GetLogin()
	if !j.fits(j.Verb) {
		return task.Invalid(j.subject()+map[bool]string{true: " is a pull request", false: " is an issue"}[j.IsPull],
			map[bool]string{true: "temper pr review or temper pr revise", false: "temper solve"}[j.IsPull])
	}
	var event payload
	body, _ := os.ReadFile(j.app.Env["GITHUB_EVENT_PATH"])
	if onWorkflowsHost && json.Unmarshal(body, &event) == nil && event.order().subject() == j.subject() {
		o := event.order()
		o.Verb, o.Text = j.Verb, j.Text
		may, err := j.mayWrite(ctx, o.Sender)
		if err != nil {
			return err
		}
		if !may {
			cause := o.Sender + " has started this workflow, and has no write access"
			return &task.Problem{Kind: task.ApprovalNeeded, Cause: cause}
		}
		j.Order = o
	}
	if j.Verb == Solve {
		j.Assignment, err = j.assign(ctx)
	}
	return err
}
