package admin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/llm"
	"temper/internal/price"
	"temper/internal/task"
	"temper/internal/textfile"
)

// Prices are what models cost, in dollars per million tokens.
type Prices struct {
	UpdatedAt string  `json:"updated_at"`
	Models    []Price `json:"models"`
}

// A Price is one model's.
type Price struct {
	Model      string   `json:"model"`
	Aliases    []string `json:"aliases,omitempty"`
	Input      float64  `json:"input_per_mtok"`
	Output     float64  `json:"output_per_mtok"`
	CacheRead  float64  `json:"cache_read_per_mtok"`
	CacheWrite float64  `json:"cache_write_per_mtok"`
}

// UpdatePrices keeps the prices from a list in LiteLLM's form, by default LiteLLM's own.
// The user's price.toml still wins.
func UpdatePrices(ctx context.Context, u *scope.User, from string) error {
	from = cmp.Or(from, price.PublicList)
	list, err := readList(ctx, from)
	if err != nil {
		return fmt.Errorf("the prices are as they were: %w", err)
	}
	text, count, err := price.Convert(list, time.Now())
	if err != nil {
		return task.Invalid("the prices are as they were: "+from+" "+err.Error(), "")
	}
	if err := renameio.WriteFile(u.FetchedPrices(), []byte(text), 0o600); err != nil {
		return err
	}
	u.Notice("took the prices of " + task.Count(count, "model") + " from " + from)
	return nil
}

func readList(ctx context.Context, from string) (string, error) {
	const mostMB = 32
	if !config.IsAddress(from) {
		return textfile.Read(from, mostMB)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, from, nil)
	if err != nil {
		return "", err
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s", from, response.Status)
	}
	return textfile.Decode(from, response.Body, mostMB)
}

// ListPrices returns the price of one model or of all, or with a provider chosen by flag, of that one's.
func ListPrices(p *scope.Project) (Prices, error) {
	table, err := p.Prices()
	if err != nil {
		return Prices{}, err
	}
	model, family := task.ModelName(p.Provider.Model), ""
	if p.Provider.Name != "" {
		service, err := p.Service(p.Provider.Name)
		if err != nil {
			return Prices{}, err
		}
		if service.Billing == llm.Free {
			return Prices{
				UpdatedAt: table.Meta.UpdatedAt, Models: []Price{{Model: cmp.Or(model, "any model on "+service.Name)}},
			}, nil
		}
		family, _, _ = strings.Cut(service.Model, "-")
		if model != "" {
			model = service.Resolve(model)
		}
	}
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(table.Models)), func(id string) bool {
		return !strings.HasPrefix(id, family)
	})
	if model != "" {
		ids = []string{cmp.Or(table.Aliases[model], model)}
		if _, known := table.Find(model); !known {
			return Prices{}, task.Invalid("no price is known for "+
				model+", so it is counted as the dearest of its kind would be",
				"add it to "+filepath.Join(p.Paths.Config, "price.toml")+
					"; the nearest known one is "+task.Nearest(model, maps.Keys(table.Models)))
		}
	}
	// Few tokens are priced and scaled up, as some models cost more in a long request.
	const few, scale = 1000, 1000
	list := Prices{UpdatedAt: table.Meta.UpdatedAt}
	for _, id := range ids {
		rate := func(tokens price.Tokens) float64 { return task.RoundUSD(scale * table.Cost(id, tokens)) }
		aliases := slices.DeleteFunc(slices.Sorted(maps.Keys(table.Aliases)), func(alias string) bool {
			return table.Aliases[alias] != id
		})
		list.Models = append(list.Models, Price{
			Model: id, Aliases: aliases, Input: rate(price.Tokens{Input: few}), Output: rate(price.Tokens{Output: few}),
			CacheRead: rate(price.Tokens{CacheRead: few}), CacheWrite: rate(price.Tokens{CacheWrite: few}),
		})
	}
	return list, nil
}
