// Package prose gives tools to a model that can only be sent text: one behind a program, or a local
// one without tool calls.
// The tools are described in the system prompt, and the model writes its calls into its reply.
package prose

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	"temper/internal/llm"
)

//go:embed tools.tmpl
var toolsPrompt string

const callTag, resultTag = "<tool_call>", "<tool_result"

// Send passes the request on with its tools, calls and results as text, and reads the calls out of the reply.
func Send(
	ctx context.Context, request llm.Request, send func(context.Context, llm.Request) (llm.Response, error),
) (llm.Response, error) {
	if len(request.Tools) == 0 {
		return send(ctx, request)
	}
	var tools strings.Builder
	if err := template.Must(template.New("tools").Parse(toolsPrompt)).Execute(&tools, request.Tools); err != nil {
		return llm.Response{}, err
	}
	plain := request
	plain.System, plain.Tools, plain.Messages = strings.TrimSpace(request.System+"\n\n"+tools.String()), nil, nil
	for _, m := range request.Messages {
		plain.Messages = append(plain.Messages, llm.Message{FromModel: m.FromModel, Text: write(m)})
	}
	response, err := send(ctx, plain)
	response.Text, response.Calls = read(response.Text)
	return response, err
}

func write(m llm.Message) string {
	var text strings.Builder
	for _, result := range m.Results {
		fmt.Fprintf(&text, "%s name=%q>\n%s\n</tool_result>\n", resultTag, result.Name, result.Text)
	}
	text.WriteString(m.Text)
	for _, call := range m.Calls {
		fmt.Fprintf(&text, "\n"+`%s{"name": %s, "arguments": %s}</tool_call>`, callTag, llm.Quoted(call.Name),
			call.Input)
	}
	return strings.TrimSpace(text.String())
}

// read returns what comes before the first call, and the calls up to where the model begins to make up their results.
func read(reply string) (text string, calls []llm.Call) {
	text, rest, more := strings.Cut(reply, callTag)
	for more {
		var call struct {
			Name      string
			Arguments json.RawMessage
		}
		decoder := json.NewDecoder(strings.NewReader(rest))
		if decoder.Decode(&call) != nil {
			return text, append(calls, llm.Call{Input: json.RawMessage(callTag + rest)})
		}
		calls = append(calls, llm.Call{Name: call.Name, Input: call.Arguments})
		var between string
		between, rest, more = strings.Cut(rest[decoder.InputOffset():], callTag)
		more = more && !strings.Contains(between, resultTag)
	}
	return text, calls
}

// Transcript returns a conversation as parts of one message, for a program that takes no other.
// Those of a longer conversation begin with those of a shorter one, so that they can be cached.
func Transcript(messages []llm.Message) []string {
	parts := make([]string, len(messages))
	for i, m := range messages {
		// The tags also keep a message that starts with a slash from being taken for a command.
		parts[i] = "<message>\n" + m.Text + "\n</message>"
		if m.FromModel {
			parts[i] = "<you_replied>\n" + m.Text + "\n</you_replied>"
		}
	}
	return parts
}
