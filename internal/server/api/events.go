package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/tmaxmax/go-sse"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// A Stream is a response of server-sent events.
type Stream struct {
	mu sync.Mutex
	w  http.ResponseWriter
	// revoked reports whether the client has lost its access, and checked is when that was last asked.
	revoked func() bool
	checked time.Time
}

var errRevoked = errors.New("the stream's key or session no longer works")

// Stream runs follow until it returns, the client leaves or loses its access, or the server stops.
// Meanwhile it sends a comment now and then, so that a proxy does not close an idle connection.
func (s *Service) Stream(w http.ResponseWriter, r *http.Request, follow func(context.Context, *Stream)) {
	ctx, done := context.WithCancel(r.Context())
	defer context.AfterFunc(s.Lifetime, done)()
	var keepAlive sync.WaitGroup
	defer keepAlive.Wait()
	defer done()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	stream := &Stream{w: w, revoked: func() bool { return s.Gate.Revoked(r) }, checked: time.Now()}
	comment := &sse.Message{}
	comment.AppendComment("alive")
	keepAlive.Go(func() {
		defer done()
		for stream.write(comment) == nil {
			select {
			case <-ctx.Done():
				return
			case <-time.After(20 * time.Second):
			}
		}
	})
	follow(ctx, stream)
}

func (s *Stream) write(message *sse.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.checked) > time.Second {
		if s.revoked() {
			return errRevoked
		}
		s.checked = time.Now()
	}
	// A client that has stopped reading must not hold its stream for ever.
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(time.Minute))
	if _, err := message.WriteTo(s.w); err != nil {
		return fmt.Errorf("send an event: %w", err)
	}
	return control.Flush()
}

// Send writes one event. With an id that is not zero, a client that comes back can say where it was.
func Send[D any](s *Stream, kind string, id int64, data D) error {
	text, err := json.Marshal(data)
	if err != nil {
		return fmt.Errorf("encode an event: %w", err)
	}
	message := &sse.Message{Type: sse.Type(kind)}
	message.AppendData(string(text))
	if id != 0 {
		message.ID = sse.ID(fmt.Sprint(id))
	}
	return s.write(message)
}

type followInput struct {
	OneRun
	After int64 `header:"Last-Event-ID" minimum:"0" doc:"Leave out the events up to this seq."`
}

func (r router) addEvents() {
	op := r.operation(endpoint{
		id: "followRun", route: "GET /runs/{id}/events",
		summary: "Follow a task: its events so far, each new one, and last its receipt",
	})
	r.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[task.Event](), true, "")
	op.Responses = map[string]*huma.Response{"200": {
		Description: "Server-sent events. " +
			"The data of `event` is a TaskEvent, of `receipt` a Receipt, and of `failure` a Failure.",
		Content: map[string]*huma.MediaType{"text/event-stream": {}},
	}}
	huma.Register(r.api, op, func(ctx context.Context, in *followInput) (*huma.StreamResponse, error) {
		known, err := r.show(ctx, &in.OneRun)
		if err != nil {
			return nil, Explain(err)
		}
		follow := func(ctx context.Context, stream *Stream) { r.follow(ctx, stream, known.TaskID, in.After) }
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			request, w := humago.Unwrap(ctx)
			r.Stream(w, request, follow)
		}}, nil
	})
}

func (s *Service) follow(ctx context.Context, stream *Stream, id string, after int64) {
	receipt, err := WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		err := record.Logs(ctx, u, id, true, func(event task.Event) error {
			if event.Seq <= after {
				return nil
			}
			return Send(stream, "event", event.Seq, event)
		})
		if err != nil {
			return record.Receipt{}, err
		}
		return record.Show(ctx, u, id)
	})
	// Sending fails only once the client has left, so those errors are dropped.
	if err == nil {
		_ = Send(stream, "receipt", 0, receipt)
	} else if ctx.Err() == nil {
		_ = Send(stream, "failure", 0, Explain(err))
	}
}
