package bot

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/config"
	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
)

// An Errand is one job to do here and now, with a plain token.
type Errand struct {
	Verb Verb
	// Subject is a number, OWNER/REPO#NUMBER or an address, and Repo may say which repository a number is of.
	Subject, Repo string
	Text          string
	Work          coding.Request
	// Unconfined lets a stranger's work go without a sandbox.
	Unconfined bool
}

// Do does an errand. It works in the user's checkout if that is of the same repository, and leaves its files alone.
func Do(ctx context.Context, a *app.App, e Errand) (Outcome, error) {
	settings, err := config.ReadBot(a.Env, false)
	if err != nil {
		return Outcome{}, err
	}
	j := &job{Bot: &Bot{app: a, work: e.Work, Bot: settings, log: slog.New(slog.DiscardHandler)}, id: derive(rand.Text(), "errand"), watch: a.Event}
	j.forge = a.Forge
	checkout, origin := findCheckout(ctx, a.Env, a.Dir)
	subject, err := j.forge.Find(ctx, a.Env, forge.Query{Subject: e.Subject, Repo: e.Repo, Origin: origin})
	if err != nil {
		return Outcome{}, err
	}
	j.repo, j.Login = subject.Repo, subject.Login
	j.Order = Order{Verb: e.Verb, Repo: subject.Name, Number: subject.Number, Text: e.Text, At: time.Now()}
	if subject.IsOrigin {
		j.clone.Repo = checkout
	}
	if err := j.findClones(ctx); err != nil {
		return Outcome{}, err
	}
	// Namesakes on two hosts must not share a clone. No owner's name has an @.
	if subject.Host != "" {
		j.Clones = filepath.Join(j.Clones, "@"+url.QueryEscape(subject.Host))
	}
	if err := j.freeze(ctx, subject.Trigger); err != nil {
		return Outcome{}, err
	}
	if err := j.confine(ctx, subject.InCI, e.Unconfined); err != nil {
		return Outcome{}, err
	}
	err = j.see(ctx)
	return *cmp.Or(j.Outcome, &Outcome{}), err
}

// confine gives a job a server's terms where nobody is watching, or the code is a fork's. That gets none of the user's ignored files either.
func (j *job) confine(ctx context.Context, inCI, unconfined bool) (err error) {
	strangers := inCI
	if j.IsPull && !strangers {
		pull, err := j.repo.Pull(ctx, j.Number)
		if strangers = pull.Forked; err != nil {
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

// freeze fills in the order. In a workflow, the text is that of the event which started it, and its sender needs write access.
func (j *job) freeze(ctx context.Context, trigger *forge.Event) error {
	now, err := j.repo.Issue(ctx, j.Number)
	if errors.Is(err, forge.ErrNotFound) {
		return task.Invalid(j.subject()+" does not exist, or the token may not see it", "")
	} else if err != nil {
		return err
	}
	j.IsPull, j.Title, j.Body, j.Author = now.IsPull, now.Title, now.Body, now.Author
	if !j.fits(j.Verb) {
		return task.Invalid(j.subject()+map[bool]string{true: " is a pull request", false: " is an issue"}[j.IsPull],
			map[bool]string{true: "temper pr review or temper pr revise", false: "temper solve"}[j.IsPull])
	}
	if trigger != nil {
		o := orderOf(*trigger)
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

// findCheckout returns the repository that the user is in, and the address of its origin. A shallow repository is of no
// use, and gives only the address.
func findCheckout(ctx context.Context, env proc.Env, dir string) (_ git.Repo, origin string) {
	repo := git.Repo{WorkTree: dir, Env: env}
	// Outside a repository, or without an origin, these fail and give nothing.
	out, _ := repo.Run(ctx,
		"rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--is-shallow-repository")
	origin, _ = repo.Run(ctx, "config", "remote.origin.url")
	// An insteadOf setting expands a short form. It may also swap a web address for a mirror's, which is not meant.
	if origin != "" && !strings.HasPrefix(origin, "http") {
		origin, _ = repo.Run(ctx, "remote", "get-url", "origin")
	}
	switch lines := strings.Split(out, "\n"); {
	case len(lines) != 3:
		return git.Repo{}, ""
	case lines[2] == "true":
		return git.Repo{}, origin
	default:
		return git.Repo{WorkTree: lines[0], GitDir: lines[1], Env: env}, origin
	}
}
