package web

import (
	"context"
	"net/http"
	"sync"

	"temper/internal/task"
)

// waits are the slow requests that a person waits for, by the ticket of their form.
type waits struct {
	mu    sync.Mutex
	stops map[string]context.CancelCauseFunc
}

// slowly does the work of a form that may be cancelled. That is the same form, sent again with its Cancel button.
func (s site) slowly(r *http.Request, work func(context.Context) (string, error)) (result string, _ error) {
	ticket := r.PostForm.Get("ticket")
	if r.PostForm.Has("cancel") {
		s.waits.stop(ticket)
		return "", task.Invalid("cancelled: no answer will come", "")
	}
	if err := s.Gate.AdmitWork(r.RemoteAddr); err != nil {
		return "", err
	}
	ctx, stop := s.Stoppable(r.Context())
	defer stop(nil)
	s.waits.add(ticket, stop)
	defer s.waits.remove(ticket)
	return work(ctx)
}

// stop ends a ticket's work, if that is still going on.
func (w *waits) stop(ticket string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if stop, waiting := w.stops[ticket]; waiting && ticket != "" {
		stop(task.Ending{Status: task.Cancelled, Reason: "stopped by a person"})
	}
}

func (w *waits) add(ticket string, stop context.CancelCauseFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stops[ticket] = stop
}

func (w *waits) remove(ticket string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.stops, ticket)
}
