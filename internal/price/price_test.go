package price_test

import (
	"math"
	"testing"

	"temper/internal/price"
)

const own = `
[aliases]
small = "mine"
[models.mine]
input_per_mtok = 1
output_per_mtok = 0
[models.local]
input_per_mtok = 0
output_per_mtok = 0
[models."claude-opus-5-6"]
input_per_mtok = 3.5
output_per_mtok = 7
`

func TestCost(t *testing.T) {
	table, err := price.Load(own)
	if err != nil {
		t.Fatal(err)
	}
	input := price.Tokens{Input: 1000}
	for _, c := range []struct {
		model   string
		tokens  price.Tokens
		perMTok float64
	}{
		{
			"sonnet", price.Tokens{Input: 1000, Output: 1000, CacheRead: 1000, CacheWrite: 1000, CacheWrite1h: 1000},
			2 + 10 + 0.1 + 2.5 + 4,
		},
		{"us.anthropic.claude-sonnet-5-6-v1:0", input, 2},
		{"claude-sonnet-5-6[1m]", input, 2},
		{"claude-haiku-4-5-20251001", input, 1},
		{"claude-opus-4-5-20251101", input, 5},
		{"global.anthropic.claude-opus-4-8", input, 5},
		{"claude-sonnet-4-5@20250929", input, 3},
		{"openai/gpt-5-mini", input, 0.25},
		{"haiku", price.Tokens{Input: 1000, CacheRead: 99_000}, 0.1 + 99*0.01},
		{"haiku", price.Tokens{Input: 1000, CacheRead: 100_000, Output: 1000}, 5 * (0.1 + 100*0.01 + 0.5)},
		// The user's own prices, whose cache rates follow from their input rate.
		{"opus", input, 3.5},
		{"small", price.Tokens{CacheRead: 1000, CacheWrite: 1000, CacheWrite1h: 1000}, 1 + 1.25 + 2},
		{"ollama/local", input, 0},
		// Unknown models: a known name within theirs does not make them cheap.
		{"claude-next", input, 10},
		{"gpt-5-pro", input, 30},
		{"gpt-5.9", input, 30},
		{"not-local", input, 30},
		{"", input, 30},
	} {
		if got := table.Cost(c.model, c.tokens) * 1000; math.Abs(got-c.perMTok) > 1e-9 {
			t.Errorf("%s %+v costs %g thousandths, want %g", c.model, c.tokens, got, c.perMTok)
		}
	}
}

func TestBadPricesAreRefused(t *testing.T) {
	for _, rates := range []string{
		"input_per_mtok = 1", "input_per_mtok = -1\noutput_per_mtok = 1", "input_per_mtok = nan\noutput_per_mtok = 1",
		"input_per_mtok = inf\noutput_per_mtok = 1", "input_per_mtok = 'one'\noutput_per_mtok = 1", "[",
	} {
		if _, err := price.Load("[models.mine]\n" + rates); err == nil {
			t.Errorf("accepted:\n%s", rates)
		}
	}
}
