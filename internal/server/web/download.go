package web

import (
	"context"
	"io"
	"net/http"

	"temper/internal/app/scope"
	"temper/internal/server/api"
)

// download answers with text as it is made. After a failure midway it breaks the connection, so that the part
// that was sent cannot be taken for all of it.
func (s site) download(
	w http.ResponseWriter, r *http.Request, write func(context.Context, *scope.User, io.Writer) error,
) error {
	to := &watchedWriter{w: w}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, err := api.WithUser(r.Context(), s.Service, func(ctx context.Context, u *scope.User) (struct{}, error) {
		return struct{}{}, write(ctx, u, to)
	})
	if err != nil && to.begun {
		s.Log.Debug("a download was cut short", "error", err)
		panic(http.ErrAbortHandler)
	}
	if err != nil {
		w.Header().Del("Content-Disposition")
	}
	return err
}

// A watchedWriter notes whether anything has been written.
type watchedWriter struct {
	w     io.Writer
	begun bool
}

func (w *watchedWriter) Write(text []byte) (int, error) {
	if len(text) == 0 {
		return 0, nil
	}
	w.begun = true
	return w.w.Write(text)
}
