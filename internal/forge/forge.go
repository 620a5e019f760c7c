// Package forge describes a service that hosts repositories, issues and pull requests, in the terms that Temper needs.
// Each such service is a package below this one, which the main package hands in. No type of an SDK crosses it.
package forge

import (
	"context"
	"io"
	"net/http"
	"time"

	"temper/internal/proc"
)

// MaxBody is the most text that Temper puts into a comment, a pull request or a check. Every forge takes that much.
const MaxBody = 65000

// A Forge is one kind of service, such as GitHub. It has a method for each of the three ways in which Temper uses it.
type Forge interface {
	// Name is what messages call the forge.
	Name() string
	// Serves reports whether an address, of a page or of a git remote, is on this kind of forge.
	// An empty one asks whether the variables choose this kind. It sends no token.
	Serves(ctx context.Context, env proc.Env, address string) bool
	// Find signs in as the user, and returns the issue or pull request that a command line names.
	Find(ctx context.Context, env proc.Env, query Query) (Subject, error)
	// Bot returns the account of the bot that a server runs. It sends nothing.
	Bot(env proc.Env, login BotLogin) (Account, error)
	// Pulls returns the pull requests of the repository that the user's checkout has as a remote at this address.
	Pulls(checkout Checkout, remote string) Pulls
}

// Forges are the kinds that Temper knows.
type Forges []Forge

// For returns the first forge that serves an address, or else the last.
func (all Forges) For(ctx context.Context, env proc.Env, address string) Forge {
	for _, one := range all[:len(all)-1] {
		if one.Serves(ctx, env, address) {
			return one
		}
	}
	return all[len(all)-1]
}

// A Subject is the issue or pull request that a Query means.
type Subject struct {
	Repo   Repo
	Name   RepoName
	Number int
	// Host tells repositories of the same name apart. It is empty for the forge's public service.
	Host string
	// IsOrigin is true if the repository is that of the query's Origin.
	IsOrigin bool
	// Login is the user's.
	Login string
	// InCI is true in a job of the forge's own CI. Trigger is then the event that started the job, if that is about
	// this subject. Its Kind is not set.
	InCI    bool
	Trigger *Event
}

// A BotLogin is what a bot signs in with.
type BotLogin struct {
	// ID and Key are an App's, on a forge that has those.
	ID, Key string
	// WebhookSecret is what the forge signs its deliveries with.
	WebhookSecret string
}

// An Account is the bot's own. It is safe for concurrent use.
type Account interface {
	// Identify asks the forge who the bot is.
	Identify(ctx context.Context) (Identity, error)
	// Repo opens a repository that an event has named, with that event's Installation.
	Repo(installation int64, name RepoName) (Repo, error)
	// ReadDelivery returns the event in a request to the webhook. It has no Kind if the bot has no use for it.
	// The error is an ErrUnauthorized unless the forge has signed the request.
	ReadDelivery(header http.Header, body io.Reader) (Event, error)
	// Clarify returns what a Vague event stands for. Each event has an ID of its own, which is the same every time.
	Clarify(ctx context.Context, event Event) ([]Event, error)
	// CatchUp makes up for the deliveries that have failed since a time, or with all set for each since then.
	CatchUp(ctx context.Context, since time.Time, all bool) (Missed, error)
}

// An Identity is the name under which a bot's posts appear, and the address for its commits.
type Identity struct{ Login, Email string }

// Missed is what a forge does about deliveries that never arrived.
type Missed struct {
	// Resent counts those that it will send again.
	Resent int
	// Events stand in for those that it cannot. They may have been delivered before, under another ID.
	Events []Event
}
