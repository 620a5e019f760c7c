package ollama

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"temper/internal/llm"
	"temper/internal/price"
)

// maxTokens ends a reply that would go on for ever, as a small model's may.
const maxTokens = 16 << 10

type chatRequest struct {
	Model   string `json:"model"`
	Options struct {
		Context     int      `json:"num_ctx"`
		MaxTokens   int      `json:"num_predict"`
		Temperature *float64 `json:"temperature,omitempty"`
	} `json:"options"`
	// With these false, input that does not fit is an error, and a reply that fills the context is cut off.
	Truncate bool            `json:"truncate"`
	Shift    bool            `json:"shift"`
	Think    string          `json:"think,omitempty"`
	Format   json.RawMessage `json:"format,omitempty"`
	Tools    []tool          `json:"tools,omitempty"`
	Messages []message       `json:"messages"`
}

type message struct {
	Role     string `json:"role"`
	Content  string `json:"content"`
	Calls    []tool `json:"tool_calls,omitempty"`
	ToolName string `json:"tool_name,omitempty"`
	// Thinking is only read.
	Thinking string `json:"thinking,omitempty"`
}

// A tool is one that is offered, with Parameters, or called, with Arguments.
type tool struct {
	Type     string   `json:"type,omitempty"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
}

func encode(request llm.Request, size int) ([]byte, error) {
	r := chatRequest{Model: request.Model, Format: request.Schema, Think: string(request.Effort)}
	r.Options.Context, r.Options.MaxTokens, r.Options.Temperature = size, cmp.Or(request.MaxTokens,
		min(maxTokens, size/2)), request.Temperature
	for _, t := range request.Tools {
		r.Tools = append(r.Tools, tool{
			"function", function{Name: t.Name, Description: t.Description, Parameters: t.Input},
		})
	}
	// The format binds what the model may write, but the model is not shown it.
	if system := request.SystemWithSchema(); system != "" {
		r.Messages = append(r.Messages, message{Role: "system", Content: system})
	}
	for _, m := range request.Messages {
		for _, result := range m.Results {
			r.Messages = append(r.Messages, message{Role: "tool", Content: result.Text, ToolName: result.Name})
		}
		if m.FromModel {
			said := message{Role: "assistant", Content: m.Text}
			for _, call := range m.Calls {
				said.Calls = append(said.Calls, tool{Function: function{Name: call.Name, Arguments: call.Input}})
			}
			r.Messages = append(r.Messages, said)
		} else if m.Text != "" {
			r.Messages = append(r.Messages, message{Role: "user", Content: m.Text})
		}
	}
	return json.Marshal(r)
}

// chat asks for one reply, in a context of the given size.
func (p *provider) chat(ctx context.Context, request llm.Request, size int) (response llm.Response, err error) {
	body, err := encode(request, size)
	if err != nil {
		return response, err
	}
	stream, err := p.endpoint.open(ctx, "/api/chat", body)
	if err != nil {
		return response, err
	}
	defer stream.Close()
	var text strings.Builder
	for decoder := json.NewDecoder(stream); ; {
		var chunk struct {
			Message message
			Error   string
			Done    bool
			Reason  string `json:"done_reason"`
			Input   int64  `json:"prompt_eval_count"`
			Output  int64  `json:"eval_count"`
		}
		switch err := decoder.Decode(&chunk); {
		case errors.Is(err, io.EOF):
			return response, llm.Unfinished(llm.Unavailable)
		case err != nil:
			return response, llm.BrokeOff(err)
		case chunk.Error != "":
			return response, llm.Failed(0, chunk.Error)
		}
		text.WriteString(chunk.Message.Content)
		response.Streamed += len(chunk.Message.Content) + len(chunk.Message.Thinking)
		request.OnText(chunk.Message.Content)
		for _, call := range chunk.Message.Calls {
			response.Calls = append(response.Calls, llm.Call{Name: call.Function.Name, Input: call.Function.Arguments})
		}
		if !chunk.Done {
			continue
		}
		response.Text, response.Tokens = text.String(), price.Tokens{Input: chunk.Input, Output: chunk.Output}
		switch {
		case chunk.Reason == "stop":
			return response, nil
		case chunk.Input+chunk.Output >= int64(size):
			return response, &llm.Error{Kind: llm.TooLong, Cause: "the model's reply ran past the end of its context"}
		}
		return response, llm.Unfinished(llm.CutOff)
	}
}
