// Package cloud signs in to AWS, Google Cloud and Azure, for the models that they host.
//
// Each cloud's own SDK finds the credentials where it usually does, and renews them. Nothing is looked up or
// contacted before the first request. A failure to sign in is a task.Problem, with its remedy.
package cloud

import (
	"context"
	"net/http"
	"time"

	"temper/internal/egress"
	"temper/internal/proc"
	"temper/internal/task"
)

// A Token returns an access token that is valid now.
type Token func(context.Context) (string, error)

// Fixed returns a token that never changes, such as an API key.
func Fixed(key string) Token { return func(context.Context) (string, error) { return key, nil } }

// Sign makes the token a request's bearer token.
func (t Token) Sign(r *http.Request) error {
	token, err := t(r.Context())
	if err == nil {
		r.Header.Set("Authorization", "Bearer "+token)
	}
	return err
}

// signInTime bounds one request to a cloud's sign-in service.
const signInTime = time.Minute

func client(env proc.Env) *http.Client {
	return &http.Client{Transport: egress.Transport(env), Timeout: signInTime}
}

func signInFailed(cloud string, err error, try string) error {
	if problem := egress.TLSFailure(err); problem != nil {
		return &task.Problem{Cause: "could not sign in to " + cloud + ": " + problem.Cause, Try: problem.Try}
	}
	return &task.Problem{Cause: "could not sign in to " + cloud + ": " + task.Clip(err.Error(), 1000), Try: try}
}
