package price

import (
	"testing"
	"time"
)

func TestFetchedPricesStandBetweenTheBuiltInAndTheUsers(t *testing.T) {
	const list = `{
		"gemini/gemini-9-pro": {"litellm_provider": "gemini", "mode": "chat", "input_cost_per_token": 1e-6, ` +
		`"output_cost_per_token": 4e-6,
			"input_cost_per_token_above_200k_tokens": 2e-6, "output_cost_per_token_above_200k_tokens": 6e-6},
		"gpt-9": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 1e-6, ` +
		`"output_cost_per_token": 1e-6},
		"gpt-free": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 0, ` +
		`"output_cost_per_token": 0},
		"claude-resold": {"litellm_provider": "bedrock", "mode": "chat", "input_cost_per_token": 1, ` +
		`"output_cost_per_token": 1}}`
	const own = "[models.gpt-9]\ninput_per_mtok = 5.0\noutput_per_mtok = 5.0"
	built, _ := Load(own)
	for year, applies := range map[int]bool{2999: true, 2000: false} {
		fetched, count, err := Convert(list, time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))
		if err != nil || count != 2 {
			t.Fatalf("%d models: %v", count, err)
		}
		table, million := Under(built, fetched, own), Tokens{Input: 1e6, Output: 1e6}
		if _, known := table.Find("gemini-9-pro"); known != applies ||
			applies && table.Cost("gemini-9-pro", million) != 8 || table.Cost("gpt-9", million) != 10 {
			t.Errorf("fetched in %d: %+v", year, table)
		}
	}
}
