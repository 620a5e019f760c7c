package price

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/lazy"
)

// PublicList is where the LiteLLM project keeps its prices.
const PublicList = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json"

var (
	listedID   = lazy.Regexp(`^(?:(?:anthropic|openai|gemini|deepseek)/)?((?:claude|gpt|gemini|deepseek)-[a-z\d.-]+)$`)
	longPrompt = lazy.Regexp(`^input_cost_per_token_above_(\d+)k_tokens$`)
)

// Convert returns a price.toml from a list in LiteLLM's form, and the number of models in it. It takes the
// makers' own prices for the families that Temper knows, and none that is zero: a free model would have no budget.
func Convert(list string, today time.Time) (string, int, error) {
	if !gjson.Valid(list) {
		return "", 0, errors.New("is not JSON")
	}
	var text strings.Builder
	fmt.Fprintf(&text, "[meta]\nupdated_at = %q\n", today.Format(time.DateOnly))
	taken := map[string]bool{}
	for key, m := range gjson.Parse(list).ForEach {
		id := listedID().FindStringSubmatch(key.Str)
		input, output := m.Get("input_cost_per_token").Num, m.Get("output_cost_per_token").Num
		if id == nil || taken[id[1]] ||
			input <= 0 || output <= 0 || !slices.Contains([]string{"chat", "responses"}, m.Get("mode").Str) ||
			!slices.Contains([]string{"anthropic", "openai", "gemini", "deepseek"}, m.Get("litellm_provider").Str) {
			continue
		}
		taken[id[1]] = true
		fmt.Fprintf(&text, "\n[models.%q]\n", id[1])
		for _, rate := range [][2]string{
			{"input", "input_cost_per_token"}, {"output", "output_cost_per_token"},
			{"cache_read", "cache_read_input_token_cost"},
			{"cache_write_5m", "cache_creation_input_token_cost"},
			{"cache_write_1h", "cache_creation_input_token_cost_above_1hr"},
		} {
			fmt.Fprintf(&text, "%s_per_mtok = %f\n", rate[0], 1e6*m.Get(rate[1]).Num)
		}
		for field, dearer := range m.ForEach {
			if size := longPrompt().FindStringSubmatch(field.Str); size != nil {
				fmt.Fprintf(&text, "long_prompt = { above = %s000, input_times = %f, output_times = %f }\n",
					size[1], dearer.Num/input, m.Get(strings.Replace(field.Str, "input", "output", 1)).Num/output)
				break
			}
		}
	}
	if len(taken) == 0 {
		return "", 0, errors.New("has no price of a Claude, GPT, Gemini or DeepSeek model in LiteLLM's form")
	}
	if _, err := Load(text.String()); err != nil {
		return "", 0, fmt.Errorf("cannot be used: %w", err)
	}
	return text.String(), len(taken), nil
}

// Under returns a table with fetched prices between the built-in ones and the user's own. Where those
// are older than the built-in ones, as after an upgrade, or have been damaged, the table stays as it is.
func Under(table Table, fetched, own string) Table {
	// Meta is the first layer's, so the date of the fetch is read apart.
	date, _, _ := strings.Cut(strings.TrimPrefix(fetched, "[meta]\nupdated_at = \""), `"`)
	merged, err := Load(fetched, own)
	if err != nil || date < table.Meta.UpdatedAt {
		return table
	}
	merged.Meta.UpdatedAt = date
	return merged
}
