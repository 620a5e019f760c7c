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

	"temper/internal/app"
	"temper/internal/app/record"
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
}

// A Detail is what is wrong with one field.
type Detail struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

func (f *Failure) Error() string { return f.Cause }

// GetStatus returns the failure's HTTP status.
func (f *Failure) GetStatus() int { return f.status }

// GetHeaders returns the headers that go with the failure.
func (f *Failure) GetHeaders() http.Header { return f.header }

// Explain returns any error as a Failure. Only one that Temper has no words for is a 500.
func Explain(err error) *Failure {
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	if refusal, ok := errors.AsType[*access.Refusal](err); ok {
		return &Failure{Cause: refusal.Cause, Try: refusal.Try, status: refusal.Status, header: map[int]http.Header{
			http.StatusUnauthorized:    {"Www-Authenticate": {"Bearer"}},
			http.StatusTooManyRequests: {"Retry-After": {fmt.Sprint(refusal.Wait.Seconds())}},
		}[refusal.Status]}
	}
	problem := task.Explain(err)
	f := &Failure{Cause: problem.Cause, Try: problem.Try, status: map[task.ProblemKind]int{
		task.BadInput: http.StatusBadRequest, task.ApprovalNeeded: http.StatusConflict, task.Conflict: http.StatusConflict, task.NothingRecorded: http.StatusNotFound,
	}[problem.Kind]}
	_, explained := errors.AsType[*task.Problem](err)
	_, ended := errors.AsType[task.Ending](err)
	switch {
	case record.IsUnknownTask(err):
		f.status = http.StatusNotFound
	case f.status != 0:
	case explained || ended:
		f.status = http.StatusFailedDependency
	case errors.Is(err, context.Canceled):
		f.status = http.StatusServiceUnavailable
	default:
		f.status = http.StatusInternalServerError
	}
	return f
}

// masked explains an error, without the secrets that the App has come to know.
func masked(a *app.App, err error) error {
	if err == nil {
		return nil
	}
	f := Explain(err)
	f.Cause, f.Try = a.Mask(f.Cause), a.Mask(f.Try)
	return f
}

// Fail answers a request with an error.
func Fail(w http.ResponseWriter, err error) {
	f := Explain(err)
	maps.Copy(w.Header(), f.header)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(f.status)
	_ = json.NewEncoder(w).Encode(f) // Nobody is left to tell.
}

// refused words what huma finds wrong with a request. It leaves out the values, which may be secret or huge.
func refused(status int, message string, errs ...error) huma.StatusError {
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
