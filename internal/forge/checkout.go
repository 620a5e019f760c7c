package forge

import (
	"context"

	"temper/internal/proc"
)

// A Checkout is the user's clone. Through it, a forge runs programs there as the user would.
type Checkout interface {
	// Env returns the user's variables.
	Env() proc.Env
	// Has reports whether a program is on the user's PATH.
	Has(program string) bool
	// Run returns a program's output. The variables in env are added to the user's, and an empty one is removed.
	Run(ctx context.Context, env proc.Env, input, program string, args ...string) (string, error)
}

// Pulls are the pull requests of a Checkout's repository, as its user sees them. A ref is a number, an address or a
// branch.
type Pulls interface {
	// Available fails, without asking the forge, if something is missing that the other methods need.
	Available() error
	// List returns the newest pull requests in a state, or in any for "all". They come without their bodies.
	List(ctx context.Context, state string, limit int) ([]Pull, error)
	Get(ctx context.Context, ref string) (Pull, error)
	// Open returns the address of the new pull request. An empty Base is the repository's default branch.
	Open(ctx context.Context, proposal Proposal, labels []string) (string, error)
	SetBody(ctx context.Context, ref, body string) error
	SetDraft(ctx context.Context, ref string, draft bool) error
	Close(ctx context.Context, ref string) error
	// AwaitChecks returns once all checks have passed, and fails as soon as one has failed, or with ErrNoChecks.
	AwaitChecks(ctx context.Context, ref string) error
	// Merge may only put the pull request into a queue. Get tells whether it has been merged.
	Merge(ctx context.Context, ref string, how Merge) error
}

// A Merge says how a pull request is merged.
type Merge struct {
	// Commit must still be the newest of the pull request, or nothing is merged.
	Commit string
	Squash bool
	// AnyWay lets it be merged in another way where the repository forbids this one.
	AnyWay bool
	// DeleteBranch deletes it on the forge and in the checkout.
	DeleteBranch bool
}
