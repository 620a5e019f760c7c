// Package bot works on a forge: it solves issues, answers questions, reviews and revises pull requests, and keeps
// their verdicts up to date.
//
// An event becomes a Command, which goes through two jobs in the queue. The intake job checks at once who gave the
// command, and does what is quick. The work job does what needs an agent.
//
// A job can be cut short anywhere and done again: it stores what it has decided before it acts,
// pushes only onto the commit that it expects, and knows its own posts by a marker.
// What one job must know of an earlier one is in those markers too.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/scope"
	"temper/internal/bot/command"
	"temper/internal/bot/intent"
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
	// me is nil until the forge has said who the bot is.
	me atomic.Pointer[command.Identity]
	// labelled has the repositories whose labels this process has seen to.
	labelled sync.Map
}

// The kinds of job in the queue. Jobs are stored with these values.
const (
	intakeKind = "github_desk"
	workKind   = "github_work"
)

// New returns the bot of a server. It does nothing until it is given a queue that has its Handlers.
// A forge that cannot be reached is no error: deliveries are stored until it can.
func New(ctx context.Context, u *scope.User, settings config.Bot, work coding.Request, log *slog.Logger) (*Bot, error) {
	b := &Bot{user: u, work: work, Bot: settings, log: log, forge: u.Forges.For(ctx, u.Env, settings.Site)}
	login := forge.BotLogin{ID: settings.AppID, WebhookSecret: settings.WebhookSecret}
	var err error
	if login.ID != "" {
		login.Key, err = textfile.Read(settings.KeyPath, 1)
	}
	if err != nil {
		return nil, task.Invalid("PRIVATE_KEY_PATH: "+err.Error(), "")
	}
	b.account, err = b.forge.Bot(u.Env, login)
	if err != nil {
		return nil, err
	}
	patience, stop := context.WithTimeout(ctx, 15*time.Second)
	defer stop()
	if err := b.signIn(patience); errors.Is(err, forge.ErrTemporary) || err != nil && patience.Err() != nil {
		log.Warn(b.forge.Name()+" cannot be reached; jobs wait until it can", "error", u.Mask(err.Error()))
	} else if err != nil {
		return nil, err
	}
	if err := b.findClones(); err != nil {
		return nil, err
	}
	caller := u.Caller
	caller.Hide = append(slices.Clip(caller.Hide), b.Clones)
	if b.KeyPath != "" {
		caller.Hide = append(caller.Hide, b.KeyPath)
	}
	b.user, err = u.For(ctx, caller)
	return b, err
}

// signIn finds out who the bot is, unless that is known. With a wrong login, it would answer itself.
func (b *Bot) signIn(ctx context.Context) error {
	if b.me.Load() != nil {
		return nil
	}
	me, err := b.account.Identify(ctx)
	if err == nil {
		b.become(me)
	}
	return err
}

func (b *Bot) become(me forge.Identity) {
	b.me.Store(&command.Identity{Identity: me, Reader: intent.NewReader(me.Login, b.Alias)})
}

// isBot reports whether a login is the bot's.
func (b *Bot) isBot(login string) bool { return b.me.Load().Is(login) }

func (b *Bot) router() command.Router { return command.Router{Bot: b.Bot, Me: b.me.Load()} }

// name returns what people mention the bot by.
func (b *Bot) name() string { return strings.TrimSuffix(b.me.Load().Login, "[bot]") }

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
