// Package server is the way in over HTTP: the REST API, the web dashboard, GitHub's webhook and the health check.
package server

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/app/coding"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/bot"
	"temper/internal/lazy"
	"temper/internal/queue"
	"temper/internal/server/access"
	"temper/internal/server/api"
	"temper/internal/server/web"
	"temper/internal/task"
	"temper/internal/version"
)

// A Server serves one user's project.
type Server struct {
	// User is what the scope of each request is derived from.
	User *scope.User
	Log  *slog.Logger
	// Address is the host and port to listen on. TLS is nil for plain HTTP.
	Address string
	TLS     *tls.Config
	Gate    *access.Gate
	// Work holds for the runs that requests start.
	Work coding.Request
	// Listening is told the server's URL.
	Listening func(url string)
	// Bot and Queue are nil where no GitHub App is set up.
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
	url := "http://" + listener.Addr().String()
	if s.TLS != nil {
		listener, url = tls.NewListener(listener, s.TLS), "https://"+listener.Addr().String()
	}
	group, ctx := errgroup.WithContext(ctx)
	service := &api.Service{
		User: s.User, Log: s.Log, Gate: s.Gate, Work: s.Work, AllProjects: s.Bot != nil,
		Lifetime: ctx, Started: time.Now(),
	}
	served := &http.Server{
		Handler: s.routes(service), ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelInfo),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	s.Log.Info("listening", "address", url, "version", version.Current())
	s.Listening(url)
	group.Go(func() error {
		if err := served.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve HTTP: %w", err)
		}
		return nil
	})
	group.Go(func() (err error) {
		// Deliveries are taken until the last job has been put back, and are done after the next start.
		if s.Queue != nil {
			err = s.Queue.Run(ctx, s.Drain)
		} else {
			<-ctx.Done()
		}
		closing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = served.Shutdown(closing)
		return errors.Join(err, served.Close())
	})
	group.Go(func() error {
		if figures, err := service.Audit(ctx); err == nil && !figures.Integrity.Valid {
			s.Log.Warn("the audit chain is not as it was written; see temper history verify")
		}
		return nil
	})
	if s.Bot != nil {
		group.Go(func() error {
			s.Bot.CatchUp(ctx)
			return nil
		})
	}
	return group.Wait()
}

func (s *Server) routes(service *api.Service) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", s.health)
	if s.Bot != nil {
		mux.Handle("POST /webhook", s.Bot)
	}
	mux.Handle("GET /metrics", s.screened(s.metrics(service)))
	mux.Handle("/api/", s.screened(service.Handler()))
	mux.Handle("/", s.screened(web.Handler(service)))
	return mux
}

var requestID = lazy.Regexp(`^[\w.:-]{1,128}$`)

// contentPolicy lets a page load only what this server has.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// screened sets the security headers, and turns away requests from other sites.
// All but the health check and the webhook go through it.
func (s *Server) screened(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, began := r.Header.Get("X-Request-Id"), time.Now()
		if !requestID().MatchString(id) {
			id = rand.Text()
		}
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		header.Set("X-Request-Id", id)
		if err := s.Gate.Screen(r); err != nil {
			api.Fail(w, err)
			return
		}
		// This limit is above huma's, so that the API's own error is the one reported.
		r.Body = http.MaxBytesReader(w, r.Body, api.MaxBody+1)
		next.ServeHTTP(w, r)
		s.Log.Debug("answered", "method", r.Method, "path", r.URL.Path, "request", id, "took", time.Since(began))
	})
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	health := struct {
		Status  string `json:"status"`
		Active  int    `json:"active"`
		Pending int    `json:"pending"`
		Version string `json:"version"`
	}{Status: "ok", Version: version.Current()}
	w.Header().Set("Content-Type", "application/json")
	var err error
	health.Active, health.Pending, err = s.countJobs(r.Context())
	if err != nil {
		s.Log.Error("the store cannot be read", "error", s.User.Mask(err.Error()))
		health.Status = "failing"
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(health)
}

// countJobs counts the queue's jobs. Without a queue it only checks that the store answers.
func (s *Server) countJobs(ctx context.Context) (active, pending int, err error) {
	if s.Queue != nil {
		return s.Queue.Count(ctx)
	}
	_, err = report.Beat(ctx, s.User, "")
	return 0, 0, err
}
