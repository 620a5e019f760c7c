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

	"temper/internal/app/coding"
	"temper/internal/app/scope"
	"temper/internal/bot/command"
	"temper/internal/config"
	"temper/internal/forge"
	"temper/internal/git"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Request is a command from the command line. It is carried out at once, with the user's own token.
type Request struct {
	Verb command.Verb
	// Subject is a number, OWNER/REPO#NUMBER or an address, and Repo may say which repository a number is of.
	Subject, Repo string
	Text          string
	Work          coding.Request
	// Unconfined lets untrusted code run without a sandbox.
	Unconfined bool
}

// Do carries out a request. It works in the user's checkout if that is of the same repository,
// and leaves its files alone.
func Do(ctx context.Context, u *scope.User, r Request) (Outcome, error) {
	settings, err := config.ReadBot(u.Env, false)
	if err != nil {
		return Outcome{}, err
	}
	b := &Bot{user: u, work: r.Work, Bot: settings, log: slog.New(slog.DiscardHandler)}
	j := &commandJob{Bot: b, id: deriveID(rand.Text(), "direct"), watch: u.Event}
	checkout, origin := findCheckout(ctx, u.Env, u.Dir)
	query := forge.Query{Subject: r.Subject, Repo: r.Repo, Origin: origin}
	b.forge = u.Forges.For(ctx, u.Env, query.Address())
	subject, err := b.forge.Find(ctx, u.Env, query)
	if err != nil {
		return Outcome{}, err
	}
	j.repo = subject.Repo
	b.become(forge.Identity{Login: subject.Login})
	j.Command = command.Command{Verb: r.Verb, Repo: subject.Name, Number: subject.Number, Text: r.Text, At: time.Now()}
	if subject.IsOrigin {
		j.clone.Repo = checkout
	}
	if err := j.findClones(); err != nil {
		return Outcome{}, err
	}
	// Namesakes on two hosts must not share a clone. No owner's name has an @.
	if subject.Host != "" {
		j.Clones = filepath.Join(j.Clones, "@"+url.QueryEscape(subject.Host))
	}
	if err := j.readSubject(ctx, subject.Trigger); err != nil {
		return Outcome{}, err
	}
	if err := j.chooseSandbox(ctx, subject.InCI, r.Unconfined); err != nil {
		return Outcome{}, err
	}
	if err := j.makeRoomForImages(ctx); err != nil {
		return Outcome{}, err
	}
	err = runWork(ctx, j)
	return *cmp.Or(j.Outcome, &Outcome{}), err
}

// chooseSandbox makes a job as strict as a server's in CI, and for a fork's code.
// Such a job also works in a clone of its own, so that it sees none of the user's ignored files.
func (j *commandJob) chooseSandbox(ctx context.Context, inCI, unconfined bool) (err error) {
	untrusted := inCI
	if j.IsPull && !untrusted {
		pull, err := j.repo.Pull(ctx, j.Number)
		if err != nil {
			return err
		}
		untrusted = pull.Forked
	}
	switch {
	case untrusted:
		j.clone.Repo = git.Repo{}
		j.user, j.work, err = coding.ForUntrusted(ctx, j.user, j.work, unconfined)
	case unconfined && cmp.Or(j.work.Sandbox, task.SandboxOff) != task.SandboxOff:
		return task.Invalid("--no-sandbox and --sandbox contradict each other", "leave one of them out")
	case unconfined:
		j.work.Sandbox = task.SandboxOff
	}
	return err
}

// makeRoomForImages has a job with attachments work in a clone of its own, where they can be put.
// It stays in the user's checkout if it needs files from there.
func (j *commandJob) makeRoomForImages(ctx context.Context) error {
	if j.clone.GitDir == "" || j.Verb == command.Review {
		return nil
	}
	files, err := j.attachments(ctx)
	if err != nil || len(files) == 0 {
		return err
	}
	if p, err := j.user.Project(ctx, scope.Source{}); err == nil && len(p.Settings.Workspace.Copy) == 0 {
		j.clone.Repo = git.Repo{}
	}
	return nil
}

// readSubject fills in the command. In CI, the text is that of the event which started the job,
// and that event's sender needs write access.
func (j *commandJob) readSubject(ctx context.Context, trigger *forge.Event) error {
	issue, err := j.repo.Issue(ctx, j.Number)
	if errors.Is(err, forge.ErrNotFound) {
		return task.Invalid(j.Subject()+" does not exist, or the token may not see it", "")
	}
	if err != nil {
		return err
	}
	j.IsPull, j.Title, j.Body, j.Author = issue.IsPull, issue.Title, issue.Body, issue.Author
	switch {
	case j.Allows(j.Verb):
	case j.IsPull:
		return task.Invalid(j.Subject()+" is a pull request", "temper pr review or temper pr revise")
	default:
		return task.Invalid(j.Subject()+" is an issue", "temper solve")
	}
	if trigger != nil {
		c := command.About(*trigger)
		c.Verb, c.Text = j.Verb, j.Text
		may, err := j.mayWrite(ctx, c.Sender)
		if err != nil {
			return err
		}
		if !may {
			cause := c.Sender + " has started this workflow, and has no write access"
			return &task.Problem{Kind: task.ApprovalNeeded, Cause: cause}
		}
		j.Command = c
	}
	if j.Verb == command.Solve {
		j.IssueTree, err = readIssueTree(ctx, j)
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
	origin = repo.RemoteAddress(ctx, "origin")
	switch lines := strings.Split(out, "\n"); {
	case len(lines) != 3:
		return git.Repo{}, ""
	case lines[2] == "true":
		return git.Repo{}, origin
	default:
		return git.Repo{WorkTree: lines[0], GitDir: lines[1], Env: env}, origin
	}
}
