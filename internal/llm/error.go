package llm

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"temper/internal/egress"
	"temper/internal/lazy"
	"temper/internal/task"
)

// An Error is a request that failed, in terms that are the same for every provider.
type Error struct {
	Kind  ErrorKind
	Cause string
	// Try is the remedy, where the Kind does not say it.
	Try string
	// RetryAfter is how long the service asks to be left alone, if it says.
	RetryAfter time.Duration
	// begun is true where the service had taken the request on, and so bills it.
	begun bool
}

func (e *Error) Error() string { return e.Cause }

func (e *Error) isTransient() bool { return e.Kind == Unavailable || e.Kind == RateLimited }

func hadBegun(err error) bool {
	failure, known := errors.AsType[*Error](err)
	return known && failure.begun
}

// reachedEnd reports whether a reply that failed was ended by the service, which has then counted all of it.
func reachedEnd(err error) bool {
	failure, known := errors.AsType[*Error](err)
	return known && slices.Contains([]ErrorKind{CutOff, Refused, TooLong, Malformed}, failure.Kind)
}

// ErrorKind says what can be done about an Error.
type ErrorKind int

// The kinds of error. Only Unavailable and RateLimited are worth another try.
const (
	Unknown ErrorKind = iota
	Unavailable
	RateLimited
	// Unreachable is an address at which there is no such service.
	Unreachable
	BadCredentials
	NoCredit
	NoModel
	BadRequest
	TooLong
	CutOff
	Refused
	// Malformed is a reply that is empty, or does not fit its schema.
	Malformed
	// NoQuota is a limit of zero, which no wait gets past.
	NoQuota
	// NoWorkspace is a key of Anthropic's that spans workspaces, in a request that names none.
	NoWorkspace
)

// The remedies that are the same for a provider and for an agent.
const (
	NoQuotaRemedy     = "name another model with --model, or move the account to a plan that includes this one"
	NoWorkspaceRemedy = "export ANTHROPIC_CUSTOM_HEADERS='anthropic-workspace-id: ID', with the id of your workspace"
)

// Unfinished returns the error for a reply that began, and was CutOff or Refused. Of any other kind, it broke off.
func Unfinished(kind ErrorKind) error {
	switch kind {
	case CutOff:
		const cause = "the model's reply was cut off at its length limit, so none of it was used"
		return &Error{Kind: kind, Cause: cause, begun: true}
	case Refused:
		return &Error{Kind: kind, Cause: "the model refused to answer", begun: true}
	}
	return &Error{Kind: kind, Cause: "the model's reply broke off", begun: true}
}

// Failed returns the error for a service's own account of a failure. Its HTTP status is 0 where there is none.
func Failed(status int, message string) *Error {
	return &Error{Kind: Diagnose(status, message), Cause: task.Headline(task.Printable(message), 500)}
}

// Broken returns what an SDK's error comes to. One that says nothing better is a connection that failed.
func Broken(err error) error {
	if err == nil {
		return nil
	}
	if failure, known := errors.AsType[*Error](err); known {
		return failure
	}
	if problem, explained := errors.AsType[*task.Problem](err); explained {
		return &Error{Kind: BadCredentials, Cause: problem.Cause, Try: problem.Try}
	}
	if problem := egress.TLSFailure(err); problem != nil {
		return &Error{Kind: Unreachable, Cause: problem.Cause, Try: problem.Try}
	}
	failure := Failed(0, err.Error())
	if errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, http.ErrSchemeMismatch) {
		failure.Kind = Unreachable
	} else if failure.Kind == Unknown {
		failure.Kind = Unavailable
	}
	return failure
}

// BrokeOff is Broken for an error in reading a reply that had begun.
func BrokeOff(err error) error {
	failure, known := errors.AsType[*Error](Broken(err))
	if !known {
		return nil
	}
	failure.begun = true
	return failure
}

var zeroLimit = lazy.Regexp(`\blimit:? 0($|[^\d.]|\.($|\D))`)

// Diagnose reads a failure from its message and HTTP status, which is 0 where there is none.
// The words come first: an empty account, a full context and a bad key each hide behind another status somewhere.
func Diagnose(status int, message string) ErrorKind {
	message = strings.ToLower(message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case zeroLimit().MatchString(message):
		return NoQuota
	case status == http.StatusRequestEntityTooLarge ||
		says("context window", "context length", "context size", "prompt is too long", "input is too long",
			"exceeds the maximum number of tokens", "request too large"):
		return TooLong
	case says("anthropic-workspace-id"):
		return NoWorkspace
	case says("usage limit", "rate limit", "quota will reset", "please retry in"):
		return RateLimited
	case status == http.StatusPaymentRequired ||
		says("billing", "credit balance", "insufficient balance", "payment instrument"):
		return NoCredit
	case status == http.StatusTooManyRequests:
		return RateLimited
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return Unavailable
	case status == http.StatusUnauthorized || status == http.StatusForbidden ||
		says("api key", "api_key", "auth method", "authenticat", "unauthorized", "sign in again", "not logged in",
			"client is no longer supported"):
		return BadCredentials
	case status == http.StatusNotFound || says("model") && says("not found", "does not exist", "identifier is invalid"):
		return NoModel
	case status >= http.StatusBadRequest:
		return BadRequest
	case says("exhausted", "quota"):
		return RateLimited
	case says("overloaded", "high demand", "at capacity", "unavailable", "internal error", "timed out", "terminated",
		"fetch failed", "connect", "socket"):
		return Unavailable
	}
	return Unknown
}
