package report

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/app/scope"
	"temper/internal/store"
	"temper/internal/task"
)

// A Call is one request to the server that had work done, with its result.
// Its names in JSON are those of DojOps' history.
type Call struct {
	ID   string `json:"id"`
	Type string `json:"type"`
	// Request has its secrets masked, and its long texts cut.
	Request    json.RawMessage `json:"request"`
	Response   json.RawMessage `json:"response"`
	Timestamp  time.Time       `json:"timestamp"`
	DurationMS int64           `json:"durationMs"`
	Success    bool            `json:"success"`
	Error      string          `json:"error,omitempty"`
}

// NewCall begins a call.
func NewCall(kind string, request json.RawMessage) Call {
	return Call{ID: task.NewID() + task.NewID(), Type: kind, Request: request, Timestamp: time.Now().UTC()}
}

// KeepCall stores a call that has ended, and failed if failure is not nil.
func KeepCall(ctx context.Context, u *scope.User, c Call, failure error) error {
	c.DurationMS, c.Success = time.Since(c.Timestamp).Milliseconds(), failure == nil
	if failure != nil {
		c.Error = u.Mask(failure.Error())
	}
	c.Request = maskAndClip(u, gjson.ParseBytes(c.Request))
	body, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return u.Store.Calls.Add(ctx, u.Checkout.Root, c.ID, c.Type, body)
}

// maskAndClip returns a JSON value with each of its texts concealed and cut short.
func maskAndClip(u *scope.User, value gjson.Result) (kept json.RawMessage) {
	const mostBytes = 2000
	// None of these can fail to be written.
	switch {
	case value.IsObject():
		fields := map[string]json.RawMessage{}
		for name, field := range value.Map() {
			fields[name] = maskAndClip(u, field)
		}
		kept, _ = json.Marshal(fields)
	case value.IsArray():
		items := []json.RawMessage{}
		for _, item := range value.Array() {
			items = append(items, maskAndClip(u, item))
		}
		kept, _ = json.Marshal(items)
	case value.Type == gjson.String:
		kept, _ = json.Marshal(task.Clip(u.ConfigMasker()(value.Str), mostBytes))
	default:
		kept = json.RawMessage(value.Raw)
	}
	return kept
}

// Calls lists the project's calls of a kind, or for "" of any, newest first.
func Calls(ctx context.Context, u *scope.User, kind string, limit, offset int) ([]Call, error) {
	return findCalls(ctx, u, store.CallQuery{Kind: kind, Limit: limit, Offset: offset})
}

// FindCall returns one of the project's calls.
func FindCall(ctx context.Context, u *scope.User, id string) (Call, error) {
	calls, err := findCalls(ctx, u, store.CallQuery{ID: id, Limit: 1})
	if err != nil {
		return Call{}, err
	}
	if len(calls) == 0 || id == "" {
		return Call{}, &task.Problem{Kind: task.NothingRecorded, Cause: fmt.Sprintf("the history has no entry %q", id)}
	}
	return calls[0], nil
}

func findCalls(ctx context.Context, u *scope.User, q store.CallQuery) ([]Call, error) {
	bodies, err := u.Store.Calls.List(ctx, u.Checkout.Root, q)
	if err != nil {
		return nil, err
	}
	calls := make([]Call, len(bodies))
	for i, body := range bodies {
		if err := json.Unmarshal([]byte(body), &calls[i]); err != nil {
			return nil, err
		}
	}
	return calls, nil
}

// ClearCalls forgets the project's calls. Tasks, scans, spending and the audit chain stay as they are.
func ClearCalls(ctx context.Context, u *scope.User) error {
	return u.Store.Calls.Clear(ctx, u.Checkout.Root)
}
