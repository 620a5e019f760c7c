package task

import (
	"cmp"
	"strings"
	"time"
)

// A Turn is one request to an agent.
type Turn struct {
	Prompt string
	// Model is the one of the task's models that is to take the turn.
	Model        string
	Conversation string
	// BudgetUSD is what is left to spend, or zero when nothing caps it.
	BudgetUSD float64
	// Observe receives what the agent does as it happens. It may be called from any goroutine,
	// but not after the turn has returned.
	Observe func(Event)
}

// A Reply is how an agent's turn ended.
type Reply struct {
	Message string   `json:"message,omitempty"`
	Denied  []Denial `json:"denied,omitempty"`
	// Failure says why the turn ended badly. A failed turn makes no claim.
	Failure string `json:"failure,omitempty"`
}

// A Denial is a tool call that the agent's permissions refused.
type Denial struct {
	Call string `json:"call"`
	// Allow is the value for --allow that would permit the call, if any would.
	Allow string `json:"allow,omitempty"`
}

func (d Denial) String() string {
	if d.Allow == "" {
		return d.Call
	}
	return d.Call + " (to permit it: --allow '" + strings.ReplaceAll(d.Allow, "'", `'\''`) + "')"
}

// A Claim is what the agent says about its goal.
type Claim string

// The claims. An agent that is still at work makes none.
const (
	ClaimComplete Claim = "COMPLETE"
	ClaimBlocked  Claim = "BLOCKED"
)

// Marker returns the line with which an agent makes the claim.
func (c Claim) Marker() string { return "<promise>" + string(c) + "</promise>" }

// ParseClaim splits a final message into its text and its claim. promise, if set, also claims completion.
// A marker counts only when it is the message's last line, and the whole of that line.
func ParseClaim(message string, promise Claim) (string, Claim) {
	message = strings.TrimSpace(message)
	start := strings.LastIndexByte(message, '\n') + 1
	switch strings.TrimSpace(message[start:]) {
	case ClaimBlocked.Marker():
		return strings.TrimSpace(message[:start]), ClaimBlocked
	case ClaimComplete.Marker(), cmp.Or(promise, ClaimComplete).Marker():
		return strings.TrimSpace(message[:start]), ClaimComplete
	}
	return message, ""
}

// A Setback is a failed turn that the loop can get past. It uses up no iteration.
type Setback struct {
	Kind  SetbackKind
	Cause string
	// Until is when a usage limit resets.
	Until time.Time
}

func (s *Setback) Error() string { return s.Cause }

// SetbackKind says how to get past a Setback.
type SetbackKind int

// The kinds of setback.
const (
	// Transient is overload or a dropped connection: back off and try again.
	Transient SetbackKind = iota
	// UsageLimit stops every task on the account until the limit resets.
	UsageLimit
	// LostContext is a conversation that is full or gone: start a new one.
	LostContext
)

// Usage counts tokens and money. In an event it is an increment, which may be negative
// when an agent's own figure corrects an estimate.
type Usage struct {
	Model      string  `json:"model,omitempty"`
	Input      int64   `json:"input,omitempty"`
	Output     int64   `json:"output,omitempty"`
	CacheRead  int64   `json:"cache_read,omitempty"`
	CacheWrite int64   `json:"cache_write,omitempty"`
	USD        float64 `json:"usd,omitempty"`
	// Reported is true once the agent has said anything about its spending.
	Reported bool `json:"reported,omitempty"`
}

// Plus returns the sum, under the first model that either names.
func (u Usage) Plus(v Usage) Usage {
	if u.Model == "" {
		u.Model = v.Model
	}
	u.Input += v.Input
	u.Output += v.Output
	u.CacheRead += v.CacheRead
	u.CacheWrite += v.CacheWrite
	u.USD += v.USD
	u.Reported = u.Reported || v.Reported
	return u
}

// Minus returns what u has beyond v.
func (u Usage) Minus(v Usage) Usage {
	return u.Plus(Usage{
		Input: -v.Input, Output: -v.Output, CacheRead: -v.CacheRead, CacheWrite: -v.CacheWrite, USD: -v.USD,
	})
}
