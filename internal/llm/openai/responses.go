package openai

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/price"
)

type responseRequest struct {
	Model        string            `json:"model"`
	Stream       bool              `json:"stream"`
	Store        bool              `json:"store"`
	Include      []string          `json:"include"`
	CacheKey     string            `json:"prompt_cache_key"`
	Instructions string            `json:"instructions,omitempty"`
	MaxTokens    int               `json:"max_output_tokens,omitempty"`
	Text         json.RawMessage   `json:"text,omitempty"`
	Tools        []function        `json:"tools,omitempty"`
	Input        []json.RawMessage `json:"input"`
}

func (p Provider) respond(ctx context.Context, request llm.Request) (llm.Response, error) {
	body, err := json.Marshal(newResponseRequest(request))
	if err != nil {
		return llm.Response{}, err
	}
	var streamed int
	var last gjson.Result
	err = p.endpoint.Stream(ctx, "/responses", body, func(event gjson.Result) bool {
		text := ""
		switch event.Get("type").Str {
		case "response.completed", "response.incomplete", "response.failed", "error":
			last = event
			return true
		case "response.output_text.delta":
			text = event.Get("delta").Str
		case "response.output_item.added":
			// The model is at work, even if this is reasoning of which nothing more is sent.
			streamed += len(event.Get("item").Raw)
		}
		streamed += len(event.Get("delta").Str)
		request.OnText(text)
		return false
	})
	if err == nil && !last.Exists() {
		err = llm.Unfinished(llm.Unavailable)
	}
	var reply llm.Response
	switch {
	case err != nil:
	case last.Get("type").Str == "error":
		err = failed(last)
	default:
		reply, err = readResponse(last.Get("response"))
	}
	reply.Streamed = streamed
	return reply, err
}

func failed(failure gjson.Result) error {
	return llm.Broken(fmt.Errorf("the response failed: %s", failure.Get("message").Str))
}

func newResponseRequest(request llm.Request) responseRequest {
	r := responseRequest{
		Model: request.Model, Stream: true, Include: []string{"reasoning.encrypted_content"},
		Instructions: request.System, MaxTokens: request.MaxTokens,
		// Requests with one key go to one cache.
		CacheKey: fmt.Sprintf("%.8x", sha256.Sum256([]byte(request.System+request.Messages[0].Text))),
	}
	if request.Schema != nil {
		r.Text = fmt.Appendf(nil, `{"format":{"type":"json_schema","name":"reply","strict":true,"schema":%s}}`,
			request.Schema)
	}
	for _, tool := range request.Tools {
		r.Tools = append(r.Tools, function{
			Type: "function", Name: tool.Name, Description: tool.Description, Parameters: tool.Input,
			Strict: new(false),
		})
	}
	for _, m := range request.Messages {
		r.Input = append(r.Input, items(m)...)
	}
	return r
}

func items(m llm.Message) (all []json.RawMessage) {
	if m.Native != nil {
		for _, item := range gjson.ParseBytes(m.Native).Array() {
			all = append(all, json.RawMessage(item.Raw))
		}
		return all
	}
	for _, result := range m.Results {
		all = append(all, fmt.Appendf(nil, `{"type":"function_call_output","call_id":%s,"output":%s}`,
			llm.Quoted(result.ID), llm.Quoted(result.Text)))
	}
	if m.Text != "" {
		all = append(all, fmt.Appendf(nil, `{"role":%q,"content":%s}`, role(m), llm.Quoted(m.Text)))
	}
	for _, call := range m.Calls {
		all = append(all, fmt.Appendf(nil, `{"type":"function_call","call_id":%s,"name":%s,"arguments":%s}`,
			llm.Quoted(call.ID), llm.Quoted(call.Name), llm.Quoted(string(call.Input))))
	}
	return all
}

func readResponse(reply gjson.Result) (llm.Response, error) {
	u, output := reply.Get("usage"), reply.Get("output")
	read, written := u.Get("input_tokens_details.cached_tokens").
		Int(), u.Get("input_tokens_details.cache_write_tokens").Int()
	r := llm.Response{
		// Nothing is stored at OpenAI, so the encrypted reasoning has to go back with the items that it led to.
		Message: llm.Message{Native: json.RawMessage(output.Raw)},
		Tokens: price.Tokens{
			Input: u.Get("input_tokens").Int() - read - written, Output: u.Get("output_tokens").Int(), CacheRead: read,
			CacheWrite: written,
		},
	}
	refused := reply.Get("incomplete_details.reason").Str == "content_filter"
	for _, item := range output.Array() {
		if item.Get("type").Str == "function_call" {
			r.Calls = append(r.Calls, llm.Call{
				ID: item.Get("call_id").Str, Name: item.Get("name").Str,
				Input: json.RawMessage(item.Get("arguments").Str),
			})
		}
		r.Text += strings.Join(llm.Strings(item.Get(`content.#(type=="output_text")#.text`)), "")
		refused = refused || item.Get(`content.#(type=="refusal")`).Exists()
	}
	switch status := reply.Get("status").Str; {
	case refused:
		return r, llm.Unfinished(llm.Refused)
	case status == "incomplete":
		return r, llm.Unfinished(llm.CutOff)
	case status != "completed":
		return r, failed(reply.Get("error"))
	}
	return r, nil
}
