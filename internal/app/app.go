// Package app opens a scope for the ways in, and offers the operations of the packages below it.
package app

import (
	"context"
	"log/slog"
	"sync"

	"temper/internal/app/configs"
	"temper/internal/app/scope"
	"temper/internal/queue"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// An App is a caller, and the scope that has been opened for them.
type App struct {
	scope.Caller

	mu     sync.Mutex
	opened *scope.User
}

// A need says how much an operation may create and ask.
type need int

const (
	// peek creates nothing.
	peek need = iota
	open
	// trust is open, and asks about settings that are not trusted yet.
	trust
)

func (a *App) user(ctx context.Context, how need) (*scope.User, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.opened == nil || a.opened.Store == nil {
		opener := scope.Open
		if how == peek {
			opener = scope.Peek
		}
		u, err := opener(ctx, a.Caller)
		if err != nil {
			return nil, err
		}
		a.opened = u
		if u.Store != nil {
			if err := configs.RecoverWrites(ctx, u); err != nil {
				return nil, err
			}
		}
	}
	u := *a.opened
	u.Caller = a.Caller
	return &u, nil
}

func (a *App) project(ctx context.Context, how need) (*scope.Project, error) {
	u, err := a.user(ctx, how)
	if err != nil {
		return nil, err
	}
	return u.Project(ctx, scope.Source{OfferTrust: how == trust})
}

// Beside returns an App for one more operation at the same time. It shares this one's store, and is not closed.
func (a *App) Beside(ctx context.Context, dir string, event func(task.Event)) (*App, error) {
	u, err := a.user(ctx, open)
	if err != nil {
		return nil, err
	}
	c := a.Caller
	c.Dir, c.Yes, c.UI = dir, false, scope.UI{Event: event}
	other, err := u.For(ctx, c)
	return &App{Caller: c, opened: other}, err
}

// At is Beside for work on a revision.
func (a *App) At(ctx context.Context, r scope.Revision, event func(task.Event)) (*App, error) {
	u, err := a.user(ctx, open)
	if err != nil {
		return nil, err
	}
	at, err := u.At(ctx, r, event)
	if err != nil {
		return nil, err
	}
	return &App{Caller: at.Caller, opened: at}, nil
}

// State returns the folder of Temper's state.
func (a *App) State(ctx context.Context) (string, error) {
	u, err := a.user(ctx, open)
	if err != nil {
		return "", err
	}
	return u.Paths.State, nil
}

// Project returns the checkout, ready for snapshots.
func (a *App) Project(ctx context.Context) (*workspace.Project, error) {
	u, err := a.user(ctx, open)
	if err != nil {
		return nil, err
	}
	return u.Checkout, u.Checkout.Attach(ctx)
}

// Root returns the top of the checkout.
func (a *App) Root(ctx context.Context) (string, error) {
	u, err := a.user(ctx, open)
	if err != nil {
		return "", err
	}
	return u.Checkout.Root, nil
}

// Sessions returns the store, for the server's sessions.
func (a *App) Sessions(ctx context.Context) (*store.Store, error) {
	u, err := a.user(ctx, open)
	if err != nil {
		return nil, err
	}
	return u.Store, nil
}

// Queue opens the queue of the store's jobs.
func (a *App) Queue(ctx context.Context, log *slog.Logger, handlers ...queue.Handler) (*queue.Queue, error) {
	u, err := a.user(ctx, open)
	if err != nil {
		return nil, err
	}
	return queue.Open(ctx, u.Store, log, handlers...)
}

// Mask returns a text without the secrets that are known so far.
func (a *App) Mask(text string) string {
	a.mu.Lock()
	u := a.opened
	a.mu.Unlock()
	if u == nil {
		return scope.NewMasker(a.Caller).Mask(text)
	}
	return u.Mask(text)
}

// Close closes the scope, if one was opened.
func (a *App) Close() error {
	if a.opened == nil {
		return nil
	}
	return a.opened.Close()
}
