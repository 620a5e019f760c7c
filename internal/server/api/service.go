// Package api is the REST API: DojOps' endpoints under DojOps' names, and those for runs.
//
// Its operations are plain methods of Service, which the web dashboard calls too.
package api

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/app/report"
	"temper/internal/server/access"
	"temper/internal/task"
)

// A Service does what requests ask for. Any number of goroutines may use it.
type Service struct {
	// App is open, and is only ever the source of others.
	App  *app.App
	Log  *slog.Logger
	Gate *access.Gate
	// Work is what holds for each run that is started, unless its request says otherwise.
	Work coding.Request
	// AllProjects is true where the work is in other folders than the server's own.
	AllProjects bool
	// Life ends when the server stops.
	Life    context.Context
	Started time.Time

	chain chainWatch
}

// Open returns an App for one request.
func (s *Service) Open(ctx context.Context) (*app.App, error) {
	a, err := s.App.Beside(ctx, s.App.Dir, func(event task.Event) { s.Log.Debug(event.Text) })
	if err == nil {
		a.Via = "through the server"
	}
	return a, err
}

// With does one operation on an App of its own.
func With[R any](ctx context.Context, s *Service, do func(*app.App, context.Context) (R, error)) (result R, _ error) {
	a, err := s.Open(ctx)
	if err != nil {
		return result, err
	}
	result, err = do(a, ctx)
	return result, masked(a, err)
}

// lasting returns a context that outlives its request, and not the server. A closed tab must not stop a merge halfway, or waste a paid reply.
func (s *Service) lasting(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(s.Life, func() { cancel(context.Cause(s.Life)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Brief returns a context that ends with its request or with the server, for a stream.
func (s *Service) Brief(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.Life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Recorded is part of each reply that the history keeps.
type Recorded struct {
	HistoryID string `json:"historyId"`
}

// recorded does an operation to its end, and keeps it in the history.
func recorded[Q, R any](ctx context.Context, s *Service, kind string, request Q, do func(*app.App, context.Context, Recorded) (R, error)) (R, error) {
	ctx, done := s.lasting(ctx)
	defer done()
	return With(ctx, s, func(a *app.App, ctx context.Context) (reply R, _ error) {
		asked, err := json.Marshal(request)
		if err != nil {
			return reply, err
		}
		call := report.NewCall(kind, asked)
		reply, failure := do(a, ctx, Recorded{call.ID})
		if failure == nil {
			call.Response, err = json.Marshal(reply)
		}
		if err == nil {
			err = a.KeepCall(context.WithoutCancel(ctx), call, failure)
		}
		// The reply has been paid for, and is given also if it cannot be kept.
		if err != nil {
			s.Log.Error("a call could not be kept in the history", "error", err)
		}
		return reply, failure
	})
}
