package cli

import (
	"context"

	"temper/internal/app"
	"temper/internal/app/scope"
)

// open returns the user's scope, and creates the store if need be.
func (c *cli) open(ctx context.Context) (_ *scope.User, err error) {
	if c.user == nil || c.user.Store == nil {
		c.user, err = app.Open(ctx, c.caller)
	}
	return c.user, err
}

// peek is open for a command that must create nothing.
func (c *cli) peek(ctx context.Context) (_ *scope.User, err error) {
	if c.user == nil {
		c.user, err = app.Peek(ctx, c.caller)
	}
	return c.user, err
}

func (c *cli) project(ctx context.Context) (*scope.Project, error) {
	return within(ctx, c.open, func(u *scope.User) (*scope.Project, error) { return u.Project(ctx, scope.Source{}) })
}

func (c *cli) peekProject(ctx context.Context) (*scope.Project, error) {
	return within(ctx, c.peek, func(u *scope.User) (*scope.Project, error) { return u.Project(ctx, scope.Source{}) })
}

func (c *cli) projectOfferingTrust(ctx context.Context) (*scope.Project, error) {
	return within(ctx, c.open, func(u *scope.User) (*scope.Project, error) {
		return u.Project(ctx, scope.Source{OfferTrust: true})
	})
}

// mask returns a text without the secrets that are known so far.
func (c *cli) mask(text string) string {
	if c.user == nil {
		return scope.NewMasker(c.caller).Mask(text)
	}
	return c.user.Mask(text)
}

// within does something in a scope, unless that cannot be opened.
func within[S, R any](ctx context.Context, open func(context.Context) (S, error), do func(S) (R, error)) (r R, _ error) {
	s, err := open(ctx)
	if err != nil {
		return r, err
	}
	return do(s)
}

// opening returns an operation that first opens its scope.
func opening[S, A, R any](
	open func(context.Context) (S, error), do func(context.Context, S, A) (R, error),
) func(context.Context, A) (R, error) {
	return func(ctx context.Context, argument A) (R, error) {
		return within(ctx, open, func(s S) (R, error) { return do(ctx, s, argument) })
	}
}
