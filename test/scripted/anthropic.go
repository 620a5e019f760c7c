package scripted

import (
	"fmt"
	"strings"
)

// anthropic is the Messages API.
type anthropic struct{}

func (anthropic) serves(r *Request) bool { return strings.HasSuffix(r.Path, "/messages") }

func (anthropic) failure(kind FailureKind) wording {
	return map[FailureKind]wording{
		ServerError: {500, "api_error", "Internal server error"},
		Overloaded:  {529, "overloaded_error", "Overloaded"},
		BadKey:      {401, "authentication_error", "invalid x-api-key"},
		NoCredit:    {400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."},
		RateLimited: {429, "rate_limit_error", "This request would exceed your rate limit."},
		ContextFull: {400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum"},
		NoSuchModel: {404, "not_found_error", "model: not found"},
	}[kind]
}

func (anthropic) errorBody(w wording) string {
	return fmt.Sprintf(`{"type":"error","error":{"type":%s,"message":%s}}`, quote(w.code), quote(w.message))
}

func (a anthropic) whole(r reply) string {
	var blocks []string
	if r.Text != "" {
		blocks = append(blocks, a.text(r.Text))
	}
	for i, call := range r.Calls {
		blocks = append(blocks, a.toolUse(r, i, call.Input))
	}
	return a.message(r, blocks, a.stopReason(r), r.usage().Output)
}

func (a anthropic) stream(r reply) (string, []string) {
	// The output count is final only in message_delta.
	frames := []string{typed("message_start", `"message":`+a.message(r, nil, "null", 1))}
	blocks := 0
	block := func(start, deltaFormat, content string) {
		index := fmt.Sprintf(`"index":%d`, blocks)
		blocks++
		frames = append(frames, typed("content_block_start", index, `"content_block":`+start))
		for _, piece := range pieces(content) {
			frames = append(frames,
				typed("content_block_delta", index, `"delta":`+fmt.Sprintf(deltaFormat, quote(piece))))
		}
		frames = append(frames, typed("content_block_stop", index))
	}
	if r.Text != "" {
		block(a.text(""), `{"type":"text_delta","text":%s}`, r.Text)
	}
	for i, call := range r.Calls {
		block(a.toolUse(r, i, "{}"), `{"type":"input_json_delta","partial_json":%s}`, call.Input)
	}
	return eventStream, append(frames,
		typed("message_delta",
			fmt.Sprintf(`"delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":%d}`, a.stopReason(r),
				r.usage().Output)),
		typed("message_stop"))
}

func (anthropic) message(r reply, blocks []string, stopReason string, output int) string {
	u := r.usage()
	return fmt.Sprintf(
		`{"id":%s,"type":"message","role":"assistant","model":%s,"content":%s,"stop_reason":%s,"stop_sequence":null,`+
			`"usage":{"input_tokens":%d,"output_tokens":%d,"cache_read_input_tokens":%d,`+
			`"cache_creation_input_tokens":%d}}`,
		r.id("msg", 0), r.model, list(blocks), stopReason, u.Input, output, u.CacheRead, u.CacheWrite)
}

func (anthropic) text(text string) string { return `{"type":"text","text":` + quote(text) + `}` }

func (anthropic) toolUse(r reply, i int, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, r.id("toolu", i),
		quote(r.Calls[i].Name), input)
}

func (anthropic) stopReason(r reply) string {
	switch {
	case r.End == CutOff:
		return `"max_tokens"`
	case r.End == Refused:
		return `"refusal"`
	case len(r.Calls) > 0:
		return `"tool_use"`
	}
	return `"end_turn"`
}
