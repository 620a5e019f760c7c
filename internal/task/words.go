package task

import "strings"

// This file has the wording of a task's status and cost for every view: terminal, web, notification and pull request.

// Spaced returns the name of a status or the like with spaces for its underscores.
func Spaced[S ~string](name S) string { return strings.ReplaceAll(string(name), "_", " ") }

// A Standing is all that decides how a task is described.
type Standing struct {
	Status      Status
	Verified    bool
	Disposition Disposition
	// ReadOnly is true for a task that gives an answer and no change.
	ReadOnly bool
	// Answered is true for a blocked task that has its answer, and has yet to go on.
	Answered bool
}

// Words describes the task in full, such as "completed and verified, merged". It starts with the status as JSON has it.
func (s Standing) Words() string {
	words := string(s.Status)
	if s.Verified {
		words += " and verified"
	} else if s.Status == Completed {
		words += ", not verified"
	}
	if s.Disposition != "" {
		words += ", " + string(s.Disposition)
	}
	return words
}

// Label describes the task for a badge or a heading, such as "verified, merged".
func (s Standing) Label() string {
	switch {
	case s.Withdrawn():
		return Spaced(s.Disposition)
	case s.Answered:
		return "has its answer"
	case s.Verified && s.Disposition != "":
		return "verified, " + string(s.Disposition)
	case s.Verified:
		return "verified"
	case s.Disposition != "":
		return string(s.Disposition) + ", not verified"
	case s.Status == Completed && s.ReadOnly:
		return "answered"
	case s.Status == Completed:
		return "not verified"
	}
	return Spaced(s.Status)
}

// ShortLabel is Label in at most 13 characters, for a column.
func (s Standing) ShortLabel() string {
	switch {
	case s.Disposition != "" && !s.Status.Held():
		return Spaced(s.Disposition)
	case s.Status == AwaitingApproval:
		return "to approve"
	case s.Status == BudgetExceeded:
		return "over budget"
	case s.Status == MaxIterations:
		return "out of turns"
	}
	s.Disposition = ""
	return s.Label()
}

// Withdrawn reports whether the work was discarded or rolled back. It then counts as neither verified nor waiting.
func (s Standing) Withdrawn() bool { return s.Disposition == Discarded || s.Disposition == RolledBack }

// A Tone is the mood that a view shows a task in, mostly as a colour. The web pages use its values as CSS classes.
type Tone string

// The tones. Only verified work is good.
const (
	ToneLive Tone = "live"
	ToneWait Tone = "wait"
	ToneGood Tone = "good"
	ToneBad  Tone = "bad"
	ToneCalm Tone = "calm"
)

// Tone returns how the task is to be coloured.
func (s Standing) Tone() Tone {
	switch {
	case s.Withdrawn(), s.Answered:
		return ToneCalm
	case s.Verified:
		return ToneGood
	case s.Disposition != "":
		return ToneCalm
	}
	switch s.Status {
	case Queued, Running, Waiting:
		return ToneLive
	case AwaitingApproval, NeedsReview, Blocked, Interrupted:
		return ToneWait
	case Errored, Stalled, MaxIterations, BudgetExceeded, TimedOut:
		return ToneBad
	}
	return ToneCalm
}

// VerdictTone returns how the text of an EventVerdict is to be coloured.
func VerdictTone(text string) Tone {
	switch {
	case text == "verified":
		return ToneGood
	case strings.HasPrefix(text, "the checks pass"), strings.HasPrefix(text, "not verified"),
		strings.HasPrefix(text, "needs review"):
		return ToneWait
	}
	return ToneBad
}

// The bases of a cost.
const (
	CostBilled = "billed"
	// CostEstimate is what work that a subscription covers would have cost at API prices.
	CostEstimate = "estimate"
	// CostUnreported is for an agent that does not say what it costs.
	CostUnreported = "unreported"
)

// A Cost is an amount, and what is known of it.
type Cost struct {
	USD   float64
	Basis string
	// BudgetUSD is zero where there is no budget.
	BudgetUSD float64
}

// Known reports whether there is an amount to show.
func (c Cost) Known() bool { return c.Basis == CostBilled || c.Basis == CostEstimate }

// Short returns the cost for a column: "$0.50", "~$0.50" or "unknown".
func (c Cost) Short() string {
	switch c.Basis {
	case CostBilled:
		return Dollars(c.USD)
	case CostEstimate:
		return "~" + Dollars(c.USD)
	case CostUnreported:
		return "unknown"
	}
	return ""
}

// Plain is Short for a chat service, where a tilde is markup. A cost that is not known is empty.
func (c Cost) Plain() string {
	if !c.Known() {
		return ""
	}
	return strings.Replace(c.Short(), "~", "about ", 1)
}

// OfBudget is Short with the budget after it, such as "$0.50 of $20.00".
func (c Cost) OfBudget() string { return c.Short() + c.budgetWords() }

// Words is OfBudget with nothing abbreviated.
func (c Cost) Words() string {
	switch c.Basis {
	case CostUnreported:
		return "not reported by the agent"
	case CostEstimate:
		return Dollars(c.USD) + " (an estimate at API prices)" + c.budgetWords()
	}
	return Dollars(c.USD) + c.budgetWords()
}

func (c Cost) budgetWords() string {
	if !c.Known() || c.BudgetUSD <= 0 {
		return ""
	}
	return " of " + Dollars(c.BudgetUSD)
}
