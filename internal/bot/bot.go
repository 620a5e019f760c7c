// Package bot works on a forge: it solves issues, reviews and revises pull requests, and fixes the CI of its own.
//
// An event becomes a Command, which goes through two jobs in the queue. The intake job checks at once who gave the
// command, and does what is quick. The work job does what needs an agent.
//
// A job can be cut short anywhere and done again: it stores what it has decided before it acts,
// pushes only onto the commit that it expects, and knows its own posts by a marker.
package bot

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/app/coding"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/forge"
	"temper/internal/queue"
	"temper/internal/task"
	"temper/internal/textfile"
)

// A Bot acts on a forge under one login.
type Bot struct {
	user *scope.User
	// work is what is asked of every task.
	work coding.Request
	config.Bot
	log *slog.Logger

	forge forge.Forge
	// account and queue are nil for a bot that does one job with a user's token.
	account forge.Account
	queue   *queue.Queue
}

// The kinds of job in the queue. Jobs are stored with these values.
const (
	intakeKind = "github_desk"
	workKind   = "github_work"
)

// New returns the bot of a server. It does nothing until it is given a queue that has its Handlers.
func New(ctx context.Context, u *scope.User, settings config.Bot, work coding.Request, log *slog.Logger) (*Bot, error) {
	b := &Bot{user: u, work: work, Bot: settings, log: log, forge: u.Forge}
	key, err := textfile.Read(settings.KeyPath, 1)
	if err != nil {
		return nil, task.Invalid("PRIVATE_KEY_PATH: "+err.Error(), "")
	}
	login := forge.BotLogin{ID: settings.AppID, Key: key, WebhookSecret: settings.WebhookSecret}
	b.account, err = b.forge.SignInBot(ctx, u.Env, login)
	if err != nil {
		return nil, err
	}
	b.Login = b.account.Login()
	if err := b.findClones(); err != nil {
		return nil, err
	}
	caller := u.Caller
	caller.Hide = append(slices.Clip(caller.Hide), b.KeyPath, b.Clones)
	b.user, err = u.For(ctx, caller)
	return b, err
}

// Terms returns the scope and the request that the bot's tasks start from.
// Other work that uses them gets the same sandbox.
func (b *Bot) Terms() (*scope.User, coding.Request) { return b.user, b.work }

// findClones sets the folder for the clones, and creates it.
func (b *Bot) findClones() error {
	if b.Clones == "" {
		b.Clones = filepath.Join(b.user.Paths.State, "clones")
	}
	if err := os.MkdirAll(b.Clones, 0o700); err != nil {
		return fmt.Errorf("create the folder for clones: %w", err)
	}
	return nil
}

// Handlers returns what does the bot's jobs, with this many agents at work at once.
func (b *Bot) Handlers(workers int) []queue.Handler {
	const intakeWorkers = 4
	return []queue.Handler{
		{Kind: intakeKind, Workers: intakeWorkers, Do: b.handle(receive)},
		{Kind: workKind, Workers: workers, Do: b.handle(runWork)},
	}
}

// Use gives the bot its queue.
func (b *Bot) Use(q *queue.Queue) { b.queue = q }

// isListed reports whether a list of accounts and repositories has this repository, or its owner.
func isListed(list []string, name forge.RepoName) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		return strings.EqualFold(entry, name.Owner) || name.Is(entry)
	})
}
