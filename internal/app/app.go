// Package app opens the scope that operations work in. The operations themselves are in the packages below it.
//
// A scope that this package returns has no half-finished write in its checkout.
package app

import (
	"context"
	"errors"

	"temper/internal/app/configs"
	"temper/internal/app/scope"
)

// Open is scope.Open, and then finishes or undoes any write that a crash cut short. The User must be closed.
func Open(ctx context.Context, c scope.Caller) (*scope.User, error) {
	return openAndRecover(ctx, c, scope.Open)
}

// Peek is Open for an operation that must create nothing. Where there is no store yet, the User has none.
func Peek(ctx context.Context, c scope.Caller) (*scope.User, error) {
	return openAndRecover(ctx, c, scope.Peek)
}

func openAndRecover(ctx context.Context, c scope.Caller, open scope.Opener) (*scope.User, error) {
	u, err := open(ctx, c)
	if err != nil || u.Store == nil {
		return u, err
	}
	if err := configs.RecoverWrites(ctx, u); err != nil {
		return nil, errors.Join(err, u.Close())
	}
	return u, nil
}
