package gateway

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"temper/internal/lazy"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
)

// maxEvent bounds one event of a stream, or a response that is not streamed.
const maxEvent = 64 << 20

// imageModel prices a picture, whose response names no model.
const imageModel = "gpt-image-2"

// An account is what Anthropic's, OpenAI's or Google's API says of a response so far.
type account struct {
	Model, ModelVersion string
	// Message and Response wrap it in some events.
	Message, Response *account
	Usage             struct {
		price.AnthropicUsage
		Prompt     int64  `json:"prompt_tokens"`
		Completion int64  `json:"completion_tokens"`
		CacheHit   int64  `json:"prompt_cache_hit_tokens"`
		OfInput    cached `json:"input_tokens_details"`
		OfPrompt   cached `json:"prompt_tokens_details"`
	}
	UsageMetadata struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount, CachedContentTokenCount int64 }
}

type cached struct {
	Tokens  int64 `json:"cached_tokens"`
	Written int64 `json:"cache_write_tokens"`
}

// usage returns any service's counts as Anthropic would give them.
func (a *account) usage() price.AnthropicUsage {
	u, g := a.Usage, a.UsageMetadata
	// All but Anthropic count what the cache held or took as input too.
	included := max(u.OfInput.Tokens, u.OfPrompt.Tokens, u.CacheHit, g.CachedContentTokenCount)
	written := max(u.OfInput.Written, u.OfPrompt.Written)
	u.Input += u.Prompt + g.PromptTokenCount - included - written
	u.Output += u.Completion + g.CandidatesTokenCount + g.ThoughtsTokenCount
	u.CacheRead += included
	u.CacheWrite = max(u.CacheWrite, written)
	return u.AnthropicUsage
}

// A meter charges one response to its gateway. What the service counts is charged before the caller has read it.
// What it leaves uncounted, as when a stream breaks off, is estimated from the bytes once the response has ended.
type meter struct {
	proc.Lines
	gateway *Gateway
	model   string
	usage   price.AnthropicUsage
	charged task.Usage

	// sent is the size of the request, which another goroutine passes on.
	sent byteCount
	// billable says that the service has begun to answer a prompt.
	billable bool
	// uncounted is the size of what the model has written since the service last counted its output.
	uncounted int
}

type byteCount struct{ atomic.Int64 }

func (c *byteCount) Write(p []byte) (int, error) {
	c.Add(int64(len(p)))
	return len(p), nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// newMeter returns the meter of a request that has not been read yet.
func newMeter(g *Gateway, request *http.Request) *meter {
	m := &meter{gateway: g, model: g.budget.Model}
	if strings.Contains(request.URL.Path, "/images/") {
		m.model = imageModel
	}
	m.Lines = proc.Lines{Max: maxEvent, Each: func(line []byte) { m.read(bytes.TrimPrefix(line, []byte("data:"))) }}
	request.Body = readCloser{io.TeeReader(request.Body, &m.sent), request.Body}
	return m
}

var onlyCounts = lazy.Regexp(`(/count[_-]tokens(:rawPredict)?|:countTokens)$`)

func (m *meter) watch(response *http.Response) error {
	m.billable = response.StatusCode == http.StatusOK && !onlyCounts().MatchString(response.Request.URL.Path)
	body := response.Body
	switch kind := response.Header.Get("Content-Type"); {
	case strings.HasPrefix(kind, "text/event-stream"):
		response.Body = readCloser{io.TeeReader(body, m), body}
		return nil
	case strings.HasPrefix(kind, "application/vnd.amazon.eventstream"):
		response.Body = &bedrockStream{ReadCloser: body, each: m.read}
		return nil
	}
	whole, err := io.ReadAll(io.LimitReader(body, maxEvent))
	// Google streams a JSON list unless it is asked for events.
	var list []json.RawMessage
	if json.Unmarshal(whole, &list) != nil {
		list = []json.RawMessage{whole}
	}
	for _, item := range list {
		m.read(item)
	}
	if m.usage.Output == 0 {
		m.uncounted = len(whole)
	}
	response.Body = readCloser{bytes.NewReader(whole), body}
	return err
}

// read takes in one event, or a whole response.
func (m *meter) read(text []byte) {
	m.uncounted += written(text)
	if !bytes.Contains(text, []byte(`"usage`)) {
		return
	}
	outer := &account{}
	_ = json.Unmarshal(text, outer) // A field of another type is left empty, and the others are still read.
	a := cmp.Or(outer.Message, outer.Response, outer)
	m.model = cmp.Or(a.Model, a.ModelVersion, m.model)
	usage := a.usage()
	if usage.Output > 0 {
		m.uncounted = 0
	}
	m.usage.Update(usage)
	m.charge()
}

// written returns the size of the text, reasoning and calls in one event of any service's stream.
func written(event []byte) (size int) {
	for _, piece := range gjson.GetManyBytes(event,
		"delta", "delta.text", "delta.thinking", "delta.partial_json",
		"choices.0.delta.content", "choices.0.delta.reasoning_content",
		"choices.0.delta.tool_calls.0.function.arguments",
	) {
		size += len(piece.Str)
	}
	return size + len(gjson.GetBytes(event, "candidates.0.content.parts").Raw)
}

// finish charges what the service has not counted. Call it however the response has ended.
func (m *meter) finish() {
	m.Flush()
	if !m.billable {
		return
	}
	if m.usage == (price.AnthropicUsage{Output: m.usage.Output}) {
		m.usage.Input = price.EstimateTokens(int(m.sent.Load()))
	}
	m.usage.Output += price.EstimateTokens(m.uncounted)
	m.charge()
}

func (m *meter) charge() {
	g, u := m.gateway, m.usage
	now := task.Usage{
		Model: m.model, Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite,
		USD: g.budget.Prices.Cost(m.model, u.Tokens()), Reported: true,
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.spent, m.charged = g.spent.Plus(now.Minus(m.charged)), now
}
