package bot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"temper/internal/app"
	"temper/internal/config"
	"temper/internal/git"
	"temper/internal/github"
	"temper/internal/lazy"
	"temper/internal/proc"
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

var (
	subjectPattern = lazy.Regexp(`^(?:https?://[^/]+/([^/]+/[^/]+)/(?:issues|pull)/|([^/#]+/[^/#]+)#|#?)(\d{1,9})(?:[/?#].*)?$`)
	remotePattern  = lazy.Regexp(`[:/]([^/:]+/[^/:]+?)(?:\.git)?/?$`)
)

// Do does an errand. It works in the user's checkout if that is of the same repository, and leaves its files alone.
func Do(ctx context.Context, a *app.App, e Errand) (Outcome, error) {
	settings, err := config.ReadBot(a.Env, false)
	if err != nil {
		return Outcome{}, err
	}
	j := &job{Bot: &Bot{app: a, work: e.Work, Bot: settings, log: slog.New(slog.DiscardHandler)}, id: derive(rand.Text(), "errand"), watch: a.Watch}
	here, origin := checkout(ctx, a)
	parts := subjectPattern().FindStringSubmatch(strings.TrimSpace(e.Subject))
	if parts == nil {
		return Outcome{}, task.Invalid(fmt.Sprintf("%q is not a number, OWNER/REPO#NUMBER or the address of an issue or pull request", e.Subject), "")
	}
	name, ok := github.ParseName(cmp.Or(parts[1], parts[2], e.Repo, a.Env["GITHUB_REPOSITORY"], origin))
	if !ok {
		return Outcome{}, task.Invalid("there is no telling which repository is meant", "run this in a clone of it, or pass --repo OWNER/REPO")
	} else if name.Is(origin) {
		j.clone.Repo = here
	}
	j.Order = Order{Verb: e.Verb, Repo: name, Text: e.Text, At: time.Now()}
	j.Number, _ = strconv.Atoi(parts[3])
	if err := j.findClones(ctx); err != nil {
		return Outcome{}, err
	}
	if err := j.signIn(ctx); err != nil {
		return Outcome{}, err
	}
	if err := j.freeze(ctx); err != nil {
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
	if strangers {
		j.clone.Repo = git.Repo{}
		j.work, err = j.app.ForStrangers(ctx, j.work, unconfined)
	} else if unconfined {
		j.work.Sandbox = task.SandboxOff
	}
	return err
}

// checkout returns the repository that the user is in, and the name of its origin. A shallow one is of no use, and has no name.
func checkout(ctx context.Context, a *app.App) (git.Repo, string) {
	repo := git.Repo{WorkTree: a.Dir, Env: a.Env}
	out, _ := repo.Run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--is-shallow-repository")
	remote, _ := repo.Run(ctx, "config", "remote.origin.url")
	lines, name := strings.Split(out, "\n"), remotePattern().FindStringSubmatch(remote)
	if len(lines) != 3 || name == nil {
		return git.Repo{}, ""
	} else if lines[2] == "true" {
		return git.Repo{}, name[1]
	}
	return git.Repo{WorkTree: lines[0], GitDir: lines[1], Env: a.Env}, name[1]
}

// signIn takes the token from the environment, or else from gh.
func (j *job) signIn(ctx context.Context) (err error) {
	env := j.app.Env
	apiURL, token := github.APIURL(env), cmp.Or(env["GH_TOKEN"], env["GITHUB_TOKEN"])
	if gh, installed := env.LookPath("gh"); token == "" && installed {
		var out bytes.Buffer
		web, _ := url.Parse(github.WebURL(apiURL))
		if exit, err := proc.ExecHere(ctx, proc.Command{Argv: []string{gh, "auth", "token", "--hostname", web.Host}, Env: env.List(), Stdout: &out, Stderr: io.Discard}); err == nil && exit == 0 {
			token = strings.TrimSpace(out.String())
		}
	}
	if token == "" {
		return task.Invalid("there is no token for GitHub", "set GITHUB_TOKEN, or run gh auth login")
	}
	if j.repo, err = github.WithToken(apiURL, j.Repo, token); err == nil {
		j.Login, err = j.repo.Login(ctx)
	}
	if github.Status(err) == http.StatusUnauthorized {
		return &task.Problem{Cause: "GitHub does not accept the token", Try: "set GITHUB_TOKEN, or run gh auth login"}
	}
	return err
}

// freeze fills in the order. In a workflow, the text is that of the event which started it, and its sender needs write access.
func (j *job) freeze(ctx context.Context) error {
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
	if json.Unmarshal(body, &event) == nil && event.order().subject() == j.subject() {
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
