package task

import "errors"

// A Problem is an error that is ready to show: what happened, and what to try.
type Problem struct {
	Kind  ProblemKind
	Cause string
	Try   string
}

func (p *Problem) Error() string { return p.Cause }

// Masked returns the problem with all of its text passed through mask.
func (p Problem) Masked(mask func(string) string) Problem {
	p.Cause, p.Try = mask(p.Cause), mask(p.Try)
	return p
}

// ProblemKind is the class of a Problem, which decides the exit code.
type ProblemKind int

// The kinds of problem.
const (
	Failure ProblemKind = iota
	BadInput
	ApprovalNeeded
	Conflict
	NothingRecorded
)

// Invalid returns a Problem with what the user gave.
func Invalid(cause, try string) error { return &Problem{Kind: BadInput, Cause: cause, Try: try} }

// Explain returns err as a Problem, keeping the kind and advice of any that it wraps.
func Explain(err error) Problem {
	explained := Problem{Cause: err.Error()}
	if p, ok := errors.AsType[*Problem](err); ok {
		explained.Kind, explained.Try = p.Kind, p.Try
	}
	if explained.Try == "" {
		explained.Try = remedy(explained.Cause)
	}
	return explained
}
