package forge

import "errors"

// The kinds of error that callers act on, for errors.Is.
var (
	// ErrTemporary is for an outage or a rate limit: the same request may well succeed later.
	ErrTemporary = errors.New("the forge cannot answer now")
	// ErrUnauthorized is for a token or a signature that is not accepted.
	ErrUnauthorized = errors.New("not signed in")
	// ErrForbidden is for a token that lacks a permission.
	ErrForbidden = errors.New("not permitted")
	// ErrNotFound is also for what the token may not see.
	ErrNotFound = errors.New("not found")
	// ErrRejected is for content that the forge will not take, such as a comment on a line outside the diff.
	ErrRejected = errors.New("rejected")
	// ErrNoChecks means that no CI has reported on a pull request so far.
	ErrNoChecks = errors.New("no checks have been reported")
)

// WithKind returns an error that reads as err does, and for errors.Is is of one of the kinds above too.
func WithKind(kind, err error) error { return kindError{err, kind} }

type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.error, e.kind} }
