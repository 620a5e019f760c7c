package agent

import (
	"strings"
	"time"

	"temper/internal/llm"
	"temper/internal/task"
)

// A Fault is why a turn failed, as far as that decides what to do next.
type Fault int

// The faults. One that is not known costs an iteration, so that it cannot go on for ever.
const (
	Unknown Fault = iota
	BadLogin
	NoCredit
	NoModel
	// Rejected is a request that the service would refuse again.
	Rejected
	Limited
	Unavailable
	// Full and Gone are conversations that cannot go on.
	Full
	Gone
	// NoQuota is a limit that no wait gets past.
	NoQuota
	NoWorkspace
)

// A Failure is how a turn went wrong.
type Failure struct {
	Fault Fault
	// Cause is in the program's own words.
	Cause string
	// Until is when a limit resets, if that is known.
	Until time.Time
}

// Fail ends the turn with a failure, in the form in which the loop acts on it.
func (s *Session) Fail(f Failure) (task.Reply, error) {
	p, reply := s.program, task.Reply{Denied: s.Reply.Denied}
	final := func(what, try string) (task.Reply, error) {
		return reply, &task.Problem{Cause: what + ": " + f.Cause, Try: try}
	}
	switch f.Fault {
	case BadLogin:
		return final(p.Title+" could not sign in", p.SignIn)
	case NoCredit:
		return final("the account has no credit", "add credit to it, or sign in to "+p.Title+" with a subscription")
	case NoQuota:
		return final("the account has no quota for this model", llm.NoQuotaRemedy)
	case NoWorkspace:
		return final("the key spans workspaces", llm.NoWorkspaceRemedy)
	case NoModel:
		return final("the model is not available", "name another with --model")
	case Rejected:
		return final("the model's service refused the request", "")
	case Limited:
		return reply, &task.Setback{Kind: task.UsageLimit, Cause: f.Cause, Until: f.Until}
	case Unavailable:
		return reply, &task.Setback{Kind: task.Transient, Cause: f.Cause}
	case Full:
		return reply, &task.Setback{
			Kind: task.LostContext, Cause: "the conversation no longer fits the model's context",
		}
	case Gone:
		return reply, &task.Setback{Kind: task.LostContext, Cause: p.Title + " no longer has the conversation"}
	}
	reply.Failure = f.Cause
	return reply, nil
}

// Diagnose reads a failure from its message and HTTP status, which is 0 where the program gives none.
func Diagnose(status int, message string) Fault {
	for _, phrase := range []string{
		"no conversation found", "no rollout found", "error resuming session", "session not found",
	} {
		if strings.Contains(strings.ToLower(message), phrase) {
			return Gone
		}
	}
	return FaultOf(llm.Diagnose(status, message))
}

// FaultOf returns what a failed request means for the turn.
func FaultOf(kind llm.ErrorKind) Fault {
	return map[llm.ErrorKind]Fault{
		llm.BadCredentials: BadLogin, llm.NoCredit: NoCredit, llm.NoModel: NoModel, llm.BadRequest: Rejected,
		llm.Unreachable: Rejected, llm.RateLimited: Limited, llm.Unavailable: Unavailable, llm.TooLong: Full,
		llm.NoQuota: NoQuota, llm.NoWorkspace: NoWorkspace,
	}[kind]
}
