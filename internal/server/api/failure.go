package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/server/access"
	"temper/internal/task"
)

// A Failure is the body of every error. Its names in JSON are DojOps'.
type Failure struct {
	Cause   string   `json:"error"`
	Try     string   `json:"try,omitempty" doc:"What to do about it."`
	Details []Detail `json:"details,omitempty" doc:"The fields that are wrong."`

	status int
	header http.Header
	kind   task.ProblemKind
}

// A Detail is what is wrong with one field.
type Detail struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (f *Failure) Error() string { return f.Cause }

// NeedsYes reports whether the request failed only for want of an approval.
func (f *Failure) NeedsYes() bool { return f.kind == task.ApprovalNeeded }

// GetStatus returns the failure's HTTP status.
func (f *Failure) GetStatus() int { return f.status }

// GetHeaders returns the headers that go with the failure.
func (f *Failure) GetHeaders() http.Header { return f.header }

// Explain returns any error as a Failure. Only an unexpected one is a 500.
func Explain(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	if refusal, ok := errors.AsType[*access.Refusal](err); ok {
		f := &Failure{Cause: refusal.Cause, Try: refusal.Try, status: refusal.Status}
		switch refusal.Status {
		case http.StatusUnauthorized:
			f.header = http.Header{"Www-Authenticate": {"Bearer"}}
		case http.StatusTooManyRequests:
			f.header = http.Header{"Retry-After": {fmt.Sprint(refusal.Wait.Seconds())}}
		}
		return f
	}
	problem := task.Explain(err)
	return &Failure{Cause: problem.Cause, Try: problem.Try, status: statusOf(err, problem.Kind), kind: problem.Kind}
}

func statusOf(err error, kind task.ProblemKind) int {
	_, isProblem := errors.AsType[*task.Problem](err)
	_, isEnding := errors.AsType[task.Ending](err)
	switch {
	case record.IsUnknownTask(err), kind == task.NothingRecorded:
		return http.StatusNotFound
	case kind == task.BadInput:
		return http.StatusBadRequest
	case kind == task.ApprovalNeeded, kind == task.Conflict:
		return http.StatusConflict
	case isProblem, isEnding:
		return http.StatusFailedDependency
	case errors.Is(err, context.Canceled):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// masked explains an error, without the secrets that the scope knows.
func masked(u *scope.User, err error) error {
	if err == nil {
		return nil
	}
	f := Explain(err)
	f.Cause, f.Try = u.Mask(f.Cause), u.Mask(f.Try)
	return f
}

// Fail answers a request with an error.
func Fail(w http.ResponseWriter, err error) {
	f := Explain(err)
	maps.Copy(w.Header(), f.header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	_ = json.NewEncoder(w).Encode(f) // It fails only once the client has left.
}

// invalidRequest words what huma finds wrong with a request. It leaves out values, which may be secret or huge.
func invalidRequest(status int, message string, errs ...error) huma.StatusError {
	f := &Failure{Cause: message, status: status}
	switch status {
	case http.StatusUnprocessableEntity:
		f.status = http.StatusBadRequest
	case http.StatusUnsupportedMediaType:
		f.Try = "send JSON, with Content-Type: application/json"
	}
	for _, err := range errs[:min(len(errs), 20)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
			f.Details = append(f.Details, Detail{strings.TrimPrefix(detail.Location, "body."), detail.Message})
		}
	}
	if len(f.Details) > 0 {
		f.Cause = cmp.Or(f.Details[0].Path, "body") + ": " + f.Details[0].Message
	}
	return f
}
