package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
)

// maxEvent bounds one event of a stream, or a response that is not streamed.
const maxEvent = 64 << 20

// An account is what Anthropic's, OpenAI's or Google's API says of a response so far.
type account struct {
	Model, ModelVersion string
	// Message and Response wrap it in some events.
	Message, Response *account
	Usage             struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		Prompt     int64 `json:"prompt_tokens"`
		Completion int64 `json:"completion_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
		CacheHit   int64 `json:"prompt_cache_hit_tokens"`
		Writes     struct {
			Hour int64 `json:"ephemeral_1h_input_tokens"`
		} `json:"cache_creation"`
		OfInput  cached `json:"input_tokens_details"`
		OfPrompt cached `json:"prompt_tokens_details"`
	}
	UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount, CachedContentTokenCount int64 }
}

type cached struct {
	Tokens int64 `json:"cached_tokens"`
}

// tokens counts all writes to the cache as CacheWrite, and the hour's among them once more.
func (a *account) tokens() price.Tokens {
	u, g := a.Usage, a.UsageMetadata
	// All but Anthropic count what the cache held as input too.
	included := max(u.OfInput.Tokens, u.OfPrompt.Tokens, u.CacheHit, g.CachedContentTokenCount)
	return price.Tokens{
		Input:     u.Input + u.Prompt + g.PromptTokenCount - included,
		Output:    u.Output + u.Completion + g.CandidatesTokenCount + g.ThoughtsTokenCount,
		CacheRead: u.CacheRead + included, CacheWrite: u.CacheWrite, CacheWrite1h: u.Writes.Hour,
	}
}

// A meter charges one response to its gateway, before the caller has read it.
type meter struct {
	proc.Lines
	gateway *Gateway
	model   string
	most    price.Tokens
	charged task.Usage
}

func newMeter(g *Gateway) *meter {
	m := &meter{gateway: g, model: g.budget.Model}
	m.Lines = proc.Lines{Max: maxEvent, Each: func(line []byte) { m.read(bytes.TrimPrefix(line, []byte("data:"))) }}
	return m
}

func (m *meter) watch(response *http.Response) error {
	body := response.Body
	reader := io.TeeReader(body, m)
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		whole, err := io.ReadAll(io.LimitReader(body, maxEvent))
		if err != nil {
			return err
		}
		// Google streams a JSON list unless it is asked for events.
		var list []json.RawMessage
		if json.Unmarshal(whole, &list) != nil {
			list = []json.RawMessage{whole}
		}
		for _, item := range list {
			m.read(item)
		}
		reader = bytes.NewReader(whole)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{reader, body}
	return nil
}

func (m *meter) read(text []byte) {
	if !bytes.Contains(text, []byte(`"usage`)) {
		return
	}
	outer := &account{}
	_ = json.Unmarshal(text, outer) // A field of another type is left empty, and the others are still read.
	a := cmp.Or(outer.Message, outer.Response, outer)
	t, most := a.tokens(), &m.most
	m.model, *most = cmp.Or(a.Model, a.ModelVersion, m.model), price.Tokens{
		Input: max(most.Input, t.Input), Output: max(most.Output, t.Output),
		CacheRead:  max(most.CacheRead, t.CacheRead),
		CacheWrite: max(most.CacheWrite, t.CacheWrite), CacheWrite1h: max(most.CacheWrite1h, t.CacheWrite1h),
	}
	t = *most
	t.CacheWrite -= t.CacheWrite1h

	g := m.gateway
	now := task.Usage{
		Model: m.model, Input: t.Input, Output: t.Output, CacheRead: t.CacheRead, CacheWrite: most.CacheWrite,
		USD: g.budget.Prices.Cost(m.model, t), Reported: true,
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.spent, m.charged = g.spent.Plus(now.Minus(m.charged)), now
}
