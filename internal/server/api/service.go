// Package api is the REST API: DojOps' endpoints under DojOps' names, and those for runs.
//
// Its operations are plain methods of Service, which the web dashboard calls too.
package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/server/access"
	"temper/internal/task"
)

// A Service does what requests ask for. Any number of goroutines may use it.
type Service struct {
	// User is what the scope of each request is derived from.
	User *scope.User
	Log  *slog.Logger
	Gate *access.Gate
	// Work is what holds for each run that is started, unless its request says otherwise.
	Work coding.Request
	// AllProjects is true where the work is in other folders than the server's own.
	AllProjects bool
	// Lifetime ends when the server stops.
	Lifetime context.Context
	Started  time.Time

	audit auditCache
}

// WithUser does one operation in a scope of its own. The error is a *Failure, without the secrets of that scope.
func WithUser[R any](ctx context.Context, s *Service, do func(context.Context, *scope.User) (R, error)) (R, error) {
	return withCaller(ctx, s, s.caller(ctx), do)
}

// WithProject is WithUser for an operation that needs the settings. They are read anew for each request.
func WithProject[R any](
	ctx context.Context, s *Service, do func(context.Context, *scope.Project) (R, error),
) (R, error) {
	return WithUser(ctx, s, readingSettings(do))
}

type actorKey struct{}

// Admit lets a request in as the gate does, and returns it with who has made it. via says which way in it has taken.
func (s *Service) Admit(r *http.Request, via string) (*http.Request, error) {
	name, err := s.Gate.Admit(r)
	switch {
	case !s.Gate.NeedsKey():
		via += ", with no key"
	case name == "":
		via += ", with the server's own key"
	}
	return r.WithContext(context.WithValue(r.Context(), actorKey{}, task.Actor{Name: name, Via: via})), err
}

// ActorOf returns who has made a request that was admitted. The server's own key has no name.
func ActorOf(ctx context.Context) task.Actor {
	actor, _ := ctx.Value(actorKey{}).(task.Actor)
	return actor
}

// caller returns who a request acts as. Nobody can be asked, and progress goes to the debug log.
func (s *Service) caller(ctx context.Context) scope.Caller {
	c := s.User.Unattended(func(event task.Event) { s.Log.Debug(event.Text) })
	c.Person, c.Via = ActorOf(ctx).Name, cmp.Or(ActorOf(ctx).Via, "through the server")
	return c
}

// withCaller is WithUser for a request that changes something of the caller, such as giving a yes.
func withCaller[R any](
	ctx context.Context, s *Service, c scope.Caller, do func(context.Context, *scope.User) (R, error),
) (result R, _ error) {
	u, err := s.User.For(ctx, c)
	if err != nil {
		return result, masked(s.User, err)
	}
	result, err = do(ctx, u)
	return result, masked(u, err)
}

// readingSettings turns an operation on a project into one on a user.
func readingSettings[R any](
	do func(context.Context, *scope.Project) (R, error),
) func(context.Context, *scope.User) (R, error) {
	return func(ctx context.Context, u *scope.User) (result R, _ error) {
		p, err := u.Project(ctx, scope.Source{})
		if err != nil {
			return result, err
		}
		return do(ctx, p)
	}
}

type lifetimeKey struct{}

// Stoppable returns a request's context with a way to stop its work, which would otherwise outlive the request.
func (s *Service) Stoppable(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	lifetime, stop := context.WithCancelCause(s.Lifetime)
	return context.WithValue(ctx, lifetimeKey{}, lifetime), stop
}

// outliveRequest returns a context that ends only with the server, or when it is stopped. A closed tab must not stop
// a merge halfway, or waste a reply that has been paid for.
func (s *Service) outliveRequest(ctx context.Context) (context.Context, context.CancelFunc) {
	lifetime, isStoppable := ctx.Value(lifetimeKey{}).(context.Context)
	if !isStoppable {
		lifetime = s.Lifetime
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(lifetime, func() { cancel(context.Cause(lifetime)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Recorded is part of each reply that the history keeps.
type Recorded struct {
	HistoryID string `json:"historyId"`
}

// recorded does an operation to its end, and keeps its request and its reply or failure in the history.
func recorded[Q, R any](
	ctx context.Context, s *Service, c scope.Caller, kind string, request Q,
	do func(context.Context, *scope.Project, Recorded) (R, error),
) (R, error) {
	ctx, done := s.outliveRequest(ctx)
	defer done()
	return withCaller(ctx, s, c, func(ctx context.Context, u *scope.User) (reply R, _ error) {
		asked, err := json.Marshal(request)
		if err != nil {
			return reply, fmt.Errorf("encode the request: %w", err)
		}
		call := report.NewCall(kind, asked)
		p, failure := u.Project(ctx, scope.Source{})
		if failure == nil {
			reply, failure = do(ctx, p, Recorded{call.ID})
		}
		if failure == nil {
			call.Response, err = json.Marshal(reply)
		}
		if err == nil {
			err = report.KeepCall(context.WithoutCancel(ctx), u, call, failure)
		}
		// The reply has been paid for, so it is given even if it cannot be kept.
		if err != nil {
			s.Log.Error("a call could not be kept in the history", "error", u.Mask(err.Error()))
		}
		return reply, failure
	})
}
