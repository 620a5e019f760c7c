// Package price turns token counts into dollars. No model is free for being unknown.
package price

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

//go:embed price.toml
var builtIn string

// A Table holds prices by model.
type Table struct {
	Meta struct {
		UpdatedAt string `toml:"updated_at"`
	} `toml:"meta"`
	Aliases map[string]string `toml:"aliases"`
	Models  map[string]Rates  `toml:"models"`
}

// Rates are dollars per million tokens. A cache rate that is left out is taken from Input.
type Rates struct {
	Input        *float64 `toml:"input_per_mtok"`
	Output       *float64 `toml:"output_per_mtok"`
	CacheRead    float64  `toml:"cache_read_per_mtok"`
	CacheWrite   float64  `toml:"cache_write_5m_per_mtok"`
	CacheWrite1h float64  `toml:"cache_write_1h_per_mtok"`
	// Long multiplies the rates of a response whose prompt, cached or not, is above a size.
	Long struct {
		Above  int64   `toml:"above"`
		Input  float64 `toml:"input_times"`
		Output float64 `toml:"output_times"`
	} `toml:"long_prompt"`
}

// Tokens are the counts of one response.
type Tokens struct {
	Input, Output, CacheRead, CacheWrite, CacheWrite1h int64
}

// Load returns the built-in prices with those in each override, a price.toml, laid over them.
func Load(overrides ...string) (Table, error) {
	table := Table{Aliases: map[string]string{}, Models: map[string]Rates{}}
	for _, text := range append([]string{builtIn}, overrides...) {
		var layer Table
		if err := toml.Unmarshal([]byte(text), &layer); err != nil {
			return Table{}, err
		}
		for model, r := range layer.Models {
			if r.Input == nil || r.Output == nil {
				return Table{}, fmt.Errorf("model %q needs input_per_mtok and output_per_mtok", model)
			}
			all := []float64{
				*r.Input, *r.Output, r.CacheRead, r.CacheWrite, r.CacheWrite1h, r.Long.Input, r.Long.Output,
			}
			if slices.ContainsFunc(all, func(rate float64) bool {
				return rate < 0 || math.IsNaN(rate) || math.IsInf(rate, 0)
			}) {
				return Table{}, fmt.Errorf("model %q has a price that is below zero or not a number", model)
			}
		}
		table.Meta = cmp.Or(table.Meta, layer.Meta)
		maps.Copy(table.Aliases, layer.Aliases)
		maps.Copy(table.Models, layer.Models)
	}
	return table, nil
}

// Cost prices one response. An unknown model costs what the dearest of its family would,
// and one of an unknown family what the dearest of all would.
func (t Table) Cost(model string, tokens Tokens) float64 {
	model = cmp.Or(t.Aliases[model], model)
	if rates, known := t.Find(model); known {
		return rates.cost(tokens)
	}
	var ofFamily, ofAll float64
	for id, rates := range t.Models {
		cost := rates.cost(tokens)
		if family, _, _ := strings.Cut(id, "-"); strings.Contains(model, family+"-") {
			ofFamily = max(ofFamily, cost)
		}
		ofAll = max(ofAll, cost)
	}
	return cmp.Or(ofFamily, ofAll)
}

// Find returns a model's rates, if they are known. Services put a provider or region before an id,
// and a date or version after it. Anything else, such as -pro, makes it another model.
func (t Table) Find(model string) (Rates, bool) {
	model, known := cmp.Or(t.Aliases[model], model), ""
	if before, version, found := strings.Cut(model, "claude-"); found {
		model = before + "claude-" + strings.ReplaceAll(version, ".", "-") // Copilot and others write 5.5 for 5-5.
	}
	for id := range t.Models {
		before, after, found := strings.Cut(model, id)
		whole := before == "" || strings.HasSuffix(before, "/") || strings.HasSuffix(before, ".")
		if found && whole && isEdition(after) && len(id) > len(known) {
			known = id
		}
	}
	return t.Models[known], known != ""
}

func isEdition(suffix string) bool {
	return suffix == "" ||
		slices.ContainsFunc([]string{"-20", "@", "-v1", "[1m]", "-latest", "-customtools"}, func(start string) bool {
			return strings.HasPrefix(suffix, start)
		})
}

func (r Rates) cost(t Tokens) float64 {
	rate := *r.Input
	input := float64(t.Input)*rate +
		float64(t.CacheRead)*cmp.Or(r.CacheRead, rate) +
		float64(t.CacheWrite)*cmp.Or(r.CacheWrite, 1.25*rate) +
		float64(t.CacheWrite1h)*cmp.Or(r.CacheWrite1h, 2*rate)
	output := float64(t.Output) * *r.Output
	if t.Input+t.CacheRead+t.CacheWrite+t.CacheWrite1h > r.Long.Above {
		input, output = input*cmp.Or(r.Long.Input, 1), output*cmp.Or(r.Long.Output, 1)
	}
	return (input + output) / 1e6
}
