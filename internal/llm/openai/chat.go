package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/price"
)

type chatRequest struct {
	Model         string `json:"model"`
	Stream        bool   `json:"stream"`
	StreamOptions struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options"`
	Temperature *float64        `json:"temperature,omitempty"`
	MaxTokens   int             `json:"max_tokens,omitempty"`
	Format      json.RawMessage `json:"response_format,omitempty"`
	Tools       []chatTool      `json:"tools,omitempty"`
	Messages    []chatMessage   `json:"messages"`
}

type chatMessage struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Calls   []chatTool `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	// Reasoning is what DeepSeek and others give with a message, and want back.
	Reasoning json.RawMessage `json:"reasoning_content,omitempty"`
}

// A chatTool is one that is offered, or with an ID one that is called.
type chatTool struct {
	ID       string   `json:"id,omitempty"`
	Type     string   `json:"type"`
	Function function `json:"function"`
}

// A function is a tool in either API: with Parameters where it is offered, and with Arguments where it is called.
type function struct {
	Type        string          `json:"type,omitempty"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Strict      *bool           `json:"strict,omitempty"`
	Arguments   *string         `json:"arguments,omitempty"`
}

func (p Provider) complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	body, err := json.Marshal(p.chatRequest(request))
	if err != nil {
		return llm.Response{}, err
	}
	reply := completion{callAt: map[int64]int{}}
	err = p.endpoint.Stream(ctx, "/chat/completions", body, func(chunk gjson.Result) bool {
		request.OnText(reply.add(chunk))
		return false
	})
	reply.Text = reply.text.String()
	if reply.reasoning.Len() > 0 {
		reply.Native = llm.Quoted(reply.reasoning.String())
	}
	reply.Streamed += len(reply.Text) + reply.reasoning.Len()
	if err != nil {
		return reply.Response, err
	}
	return reply.Response, reply.ending()
}

func (p Provider) chatRequest(request llm.Request) chatRequest {
	r := chatRequest{Model: request.Model, Stream: true, Temperature: request.Temperature, MaxTokens: request.MaxTokens}
	r.StreamOptions.Usage = true
	if request.Schema != nil && p.JSONMode {
		request.System, r.Format = request.SystemWithSchema(), json.RawMessage(`{"type":"json_object"}`)
	} else if request.Schema != nil {
		r.Format = fmt.Appendf(nil, `{"type":"json_schema","json_schema":{"name":"reply","strict":true,"schema":%s}}`,
			request.Schema)
	}
	for _, tool := range request.Tools {
		r.Tools = append(r.Tools, chatTool{
			Type: "function", Function: function{
				Name: tool.Name, Description: tool.Description, Parameters: tool.Input,
			},
		})
	}
	if request.System != "" {
		r.Messages = append(r.Messages, chatMessage{Role: "system", Content: request.System})
	}
	for _, m := range request.Messages {
		for _, result := range m.Results {
			r.Messages = append(r.Messages, chatMessage{Role: "tool", Content: result.Text, CallID: result.ID})
		}
		message := chatMessage{Role: role(m), Content: m.Text, Reasoning: m.Native}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, chatTool{
				call.ID, "function", function{Name: call.Name, Arguments: new(string(call.Input))},
			})
		}
		if m.FromModel || m.Text != "" {
			r.Messages = append(r.Messages, message)
		}
	}
	return r
}

func role(m llm.Message) string {
	if m.FromModel {
		return "assistant"
	}
	return "user"
}

// A completion is a reply as far as it has come. Some servers send running token totals, and some number all calls 0.
type completion struct {
	llm.Response
	text, reasoning strings.Builder
	// callAt finds a call by the server's number for it.
	callAt  map[int64]int
	finish  string
	refused bool
}

// add takes the next chunk, and returns its text.
func (c *completion) add(chunk gjson.Result) string {
	if u := chunk.Get("usage"); u.Get("prompt_tokens").Int() > 0 {
		cached := u.Get("prompt_tokens_details.cached_tokens").Int()
		c.Tokens = price.Tokens{
			Input: u.Get("prompt_tokens").Int() - cached, CacheRead: cached, Output: u.Get("completion_tokens").Int(),
		}
	}
	delta := chunk.Get("choices.0.delta")
	c.finish, c.refused = cmp.Or(chunk.Get("choices.0.finish_reason").Str, c.finish), c.refused ||
		delta.Get("refusal").Str != ""
	c.reasoning.WriteString(delta.Get("reasoning_content").Str)
	for _, part := range delta.Get("tool_calls").Array() {
		id, index := part.Get("id").Str, part.Get("index").Int()
		at, begun := c.callAt[index]
		if !begun || id != "" && id != c.Calls[at].ID {
			at = len(c.Calls)
			c.Calls, c.callAt[index] = append(c.Calls, llm.Call{ID: id}), at
		}
		call := &c.Calls[at]
		arguments := part.Get("function.arguments").String()
		call.Name, call.Input = cmp.Or(call.Name, part.Get("function.name").Str), append(call.Input, arguments...)
		c.Streamed += len(arguments)
	}
	text := delta.Get("content").Str
	c.text.WriteString(text)
	return text
}

func (c *completion) ending() error {
	switch {
	case c.refused || c.finish == "content_filter":
		return llm.Unfinished(llm.Refused)
	case c.finish == "length":
		return llm.Unfinished(llm.CutOff)
	case c.finish == "stop" || c.finish == "tool_calls" || c.finish == "eos":
		return nil
	}
	return llm.Unfinished(llm.Unavailable)
}
