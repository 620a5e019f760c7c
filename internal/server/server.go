// Package server is the way in over HTTP: GitHub's webhook, and the health check.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/app"
	"temper/internal/bot"
	"temper/internal/queue"
	"temper/internal/task"
)

// A Server serves one App.
type Server struct {
	App *app.App
	Log *slog.Logger
	// Address is the host and port to listen on.
	Address string
	// Bot is nil where no GitHub App is set up.
	Bot   *bot.Bot
	Queue *queue.Queue
	// Drain is how long running jobs have to finish once the server is stopped.
	Drain time.Duration
}

// Run serves, and does the queue's jobs, until ctx ends.
func (s *Server) Run(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.Address)
	if err != nil {
		return &task.Problem{Cause: err.Error(), Try: "another --port"}
	}
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	s.Log.Info("listening", "address", "http://"+listener.Addr().String(), "version", app.Version())
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		// Deliveries are taken until the last job has been put back, and are done after the next start.
		err := s.Queue.Run(ctx, s.Drain)
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = web.Shutdown(closing)
		return errors.Join(err, web.Close())
	})
	if s.Bot != nil {
		group.Go(func() error {
			s.Bot.CatchUp(ctx)
			return nil
		})
	}
	return group.Wait()
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", s.health)
	if s.Bot != nil {
		mux.Handle("POST /webhook", s.Bot)
	}
	return mux
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	health := struct {
		Status  string `json:"status"`
		Active  int    `json:"active"`
		Pending int    `json:"pending"`
		Version string `json:"version"`
	}{Status: "ok", Version: app.Version()}
	w.Header().Set("Content-Type", "application/json")
	var err error
	if health.Active, health.Pending, err = s.Queue.Count(r.Context()); err != nil {
		s.Log.Error("the store cannot be read", "error", err)
		health.Status = "failing"
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(health)
}
