// Package session opens the user's store and the project's settings for a command, when it first asks for them.
//
// A command that never asks, or that only peeks, creates nothing on the disk.
package session

import (
	"context"

	"temper/internal/app"
	"temper/internal/app/admin"
	"temper/internal/app/scope"
)

// A Session is one command's access to the user's scope.
type Session struct {
	// Caller is what the flags and the environment chose. It may be changed until the scope is opened.
	Caller scope.Caller
	// user is nil until the command has opened it.
	user *scope.User
}

// Open returns the user's scope, and creates the store if need be.
func (s *Session) Open(ctx context.Context) (_ *scope.User, err error) {
	if s.user == nil || s.user.Store == nil {
		s.user, err = app.Open(ctx, s.Caller)
	}
	return s.user, err
}

// Peek is Open for a command that must create nothing.
func (s *Session) Peek(ctx context.Context) (_ *scope.User, err error) {
	if s.user == nil {
		s.user, err = app.Peek(ctx, s.Caller)
	}
	return s.user, err
}

// Project is Open with the settings of the project that the user is in.
func (s *Session) Project(ctx context.Context) (*scope.Project, error) {
	return With(ctx, s.Open, func(u *scope.User) (*scope.Project, error) { return u.Project(ctx, scope.Source{}) })
}

// PeekProject is Project for a command that must create nothing.
func (s *Session) PeekProject(ctx context.Context) (*scope.Project, error) {
	return With(ctx, s.Peek, func(u *scope.User) (*scope.Project, error) { return u.Project(ctx, scope.Source{}) })
}

// ProjectOfferingTrust is Project, and asks the user about settings that need their trust.
func (s *Session) ProjectOfferingTrust(ctx context.Context) (*scope.Project, error) {
	return With(ctx, s.Open, func(u *scope.User) (*scope.Project, error) {
		return u.Project(ctx, scope.Source{OfferTrust: true})
	})
}

// Mask returns a text without the secrets that are known so far.
func (s *Session) Mask(text string) string {
	if s.user == nil {
		return scope.NewMasker(s.Caller).Mask(text)
	}
	return s.user.Mask(text)
}

// Close closes what has been opened. With prune, it first starts the daily pruning if that is due.
func (s *Session) Close(prune bool) error {
	if s.user == nil {
		return nil
	}
	if prune {
		admin.PruneIfDue(s.user)
	}
	return s.user.Close()
}

// With does something in a scope, unless that cannot be opened.
func With[S, R any](ctx context.Context, open func(context.Context) (S, error), do func(S) (R, error)) (r R, _ error) {
	s, err := open(ctx)
	if err != nil {
		return r, err
	}
	return do(s)
}

// Opening returns an operation that first opens its scope.
func Opening[S, A, R any](
	open func(context.Context) (S, error), do func(context.Context, S, A) (R, error),
) func(context.Context, A) (R, error) {
	return func(ctx context.Context, argument A) (R, error) {
		return With(ctx, open, func(s S) (R, error) { return do(ctx, s, argument) })
	}
}
