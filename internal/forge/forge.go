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
	// Find signs in as the user, and returns the issue or pull request that a command line names.
	Find(ctx context.Context, env proc.Env, query Query) (Subject, error)
	// SignInBot signs in as the bot that a server runs.
	SignInBot(ctx context.Context, env proc.Env, login BotLogin) (Account, error)
	// Pulls returns the pull requests of the repository that the user's checkout is a clone of.
	Pulls(checkout Checkout) Pulls
}

// A Query is how a user has named an issue or a pull request.
type Query struct {
	// Subject is a number, OWNER/REPO#NUMBER or an address. Repo may say which repository a number belongs to.
	Subject, Repo string
	// Origin is the address of the remote of the user's checkout, if there is one.
	Origin string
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
	ID, Key string
	// WebhookSecret is what the forge signs its deliveries with.
	WebhookSecret string
}

// An Account is the bot's own. It is safe for concurrent use.
type Account interface {
	// Login is the name under which the bot's posts appear, and Email the address for its commits.
	Login() string
	Email() string
	// Repo opens a repository that an event has named, with that event's Installation.
	Repo(installation int64, name RepoName) (Repo, error)
	// ReadDelivery returns the event in a request to the webhook. It has no Kind if the bot has no use for it.
	// The error is an ErrUnauthorized unless the forge has signed the request.
	ReadDelivery(header http.Header, body io.Reader) (Event, error)
	// Redeliver has the forge send again, oldest first, the deliveries since a time that never arrived.
	// It returns how many, which is none on a forge that cannot.
	Redeliver(ctx context.Context, since time.Time) (int, error)
}
