package record

import "temper/internal/task"

// Standing returns the facts from which every view words the task's status.
func (r Receipt) Standing() task.Standing {
	return task.Standing{
		Status: r.Status, Verified: r.Verified, Disposition: r.Disposition, ReadOnly: r.ReadOnly, Answered: r.Answered,
	}
}

// Words says how the task stands.
func (r Receipt) Words() string { return r.Standing().Words() }

// Cost returns what the task cost. That of a step which has not started is the zero Cost, and so empty in a column.
func (r Receipt) Cost() task.Cost {
	if r.Status == task.Pending || r.Status == task.Skipped {
		return task.Cost{}
	}
	return task.Cost{USD: r.CostUSD, Basis: r.CostBasis, BudgetUSD: r.BudgetUSD}
}

// TokensIn counts all that the model was sent, whether or not it came from a cache.
func (r Receipt) TokensIn() int64 { return r.InputTokens + r.CacheReadTokens + r.CacheWriteTokens }

// TakesGuidance reports whether telling the task something can do anything, as far as its receipt shows.
func (r Receipt) TakesGuidance() bool {
	switch {
	case r.Disposition != "":
		return false
	case r.Status == task.AwaitingApproval:
		return r.RunReceipt == nil
	}
	return !r.Status.HasResult() || r.RunID == "" && r.Change == nil
}

// CanUpdate reports whether the task has work on a branch of its own that could be moved onto today's base.
func (r Receipt) CanUpdate() bool {
	return r.Disposition == "" && r.RunID == "" && r.Branch != "" && !r.Status.Held() &&
		(r.RunReceipt == nil || r.Status.HasResult())
}
