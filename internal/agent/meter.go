package agent

import (
	"cmp"
	"maps"
	"slices"

	"temper/internal/price"
	"temper/internal/task"
)

// A Meter reports spending as it happens, so that a killed agent's still counts.
type Meter struct {
	prices    price.Table
	observe   func(task.Event)
	responses map[string]response
	// counted is what has been reported for each model.
	counted map[string]task.Usage
}

type response struct {
	model  string
	tokens price.Tokens
}

// NewMeter returns a meter that has counted nothing.
func NewMeter(prices price.Table, observe func(task.Event)) Meter {
	return Meter{prices: prices, observe: observe, responses: map[string]response{}, counted: map[string]task.Usage{}}
}

// Count notes what a response has used so far. It may be told again, with the model and unchanged counts left out.
func (m Meter) Count(id, model string, t price.Tokens) {
	before := m.responses[id]
	b := before.tokens
	now := response{cmp.Or(before.model, model), price.Tokens{
		Input: max(b.Input, t.Input), Output: max(b.Output, t.Output), CacheRead: max(b.CacheRead, t.CacheRead),
		CacheWrite: max(b.CacheWrite, t.CacheWrite), CacheWrite1h: max(b.CacheWrite1h, t.CacheWrite1h),
	}}
	m.responses[id] = now
	if now != before {
		m.Add(m.Price(now.model, now.tokens).Minus(m.Price(now.model, b)))
	}
}

// Knows reports whether the response has been counted before.
func (m Meter) Knows(id string) bool {
	_, known := m.responses[id]
	return known
}

// Price returns what one response comes to at list prices.
func (m Meter) Price(model string, t price.Tokens) task.Usage {
	return task.Usage{
		Model: model, Input: t.Input, Output: t.Output, CacheRead: t.CacheRead,
		CacheWrite: t.CacheWrite + t.CacheWrite1h, USD: m.prices.Cost(model, t), Reported: true,
	}
}

// Add reports more spending.
func (m Meter) Add(more task.Usage) {
	m.counted[more.Model] = m.counted[more.Model].Plus(more)
	m.observe(task.Event{Kind: task.EventSpend, Usage: more})
}

// Total returns all that has been reported.
func (m Meter) Total() task.Usage {
	var total task.Usage
	for _, usage := range m.counted {
		total = total.Plus(usage)
	}
	return total
}

// Settle corrects all estimates to the agent's own account by model, if it gives one.
func (m Meter) Settle(own map[string]task.Usage) {
	if len(own) == 0 {
		return
	}
	models := slices.Concat(slices.Collect(maps.Keys(own)), slices.Collect(maps.Keys(m.counted)))
	slices.Sort(models)
	for _, model := range slices.Compact(models) {
		m.Add(task.Usage{Model: model, Reported: true}.Plus(own[model]).Minus(m.counted[model]))
	}
}
