package task

import "testing"

func TestAStandingIsWordedForEachView(t *testing.T) {
	for _, c := range []struct {
		Standing
		words, label, short string
		tone                Tone
	}{
		{Standing{Status: Running}, "running", "running", "running", ToneLive},
		{Standing{Status: Completed}, "completed, not verified", "not verified", "not verified", ToneCalm},
		{Standing{Status: Completed, ReadOnly: true}, "completed, not verified", "answered", "answered", ToneCalm},
		{Standing{Status: BudgetExceeded}, "budget_exceeded", "budget exceeded", "over budget", ToneBad},
		{Standing{Status: AwaitingApproval}, "awaiting_approval", "awaiting approval", "to approve", ToneWait},
		{
			Standing{Status: Completed, Verified: true, Disposition: Merged},
			"completed and verified, merged", "verified, merged", "merged", ToneGood,
		},
		{
			Standing{Status: NeedsReview, Disposition: Merged},
			"needs_review, merged", "merged, not verified", "merged", ToneCalm,
		},
		{
			Standing{Status: Completed, Verified: true, Disposition: RolledBack},
			"completed and verified, rolled_back", "rolled back", "rolled back", ToneCalm,
		},
	} {
		if c.Words() != c.words || c.Label() != c.label || c.ShortLabel() != c.short || c.Tone() != c.tone {
			t.Errorf("%+v: %q, %q, %q, %s", c.Standing, c.Words(), c.Label(), c.ShortLabel(), c.Tone())
		}
	}
}

func TestACostIsWordedForEachView(t *testing.T) {
	for cost, want := range map[Cost][3]string{
		{0.5, CostBilled, 20}:   {"$0.50 of $20.00", "$0.50", "$0.50 of $20.00"},
		{0.5, CostEstimate, 0}:  {"~$0.50", "about $0.50", "$0.50 (an estimate at API prices)"},
		{0, CostUnreported, 20}: {"unknown", "", "not reported by the agent"},
	} {
		if got := [3]string{cost.OfBudget(), cost.Plain(), cost.Words()}; got != want {
			t.Errorf("%+v: %q", cost, got)
		}
	}
}
