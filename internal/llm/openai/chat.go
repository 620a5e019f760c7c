package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/price"
)

func (p Provider) complete(ctx context.Context, request llm.Request) (llm.Response, error) {
	service := sdk.NewChatCompletionService(p.options...)
	stream := streamOf[sdk.ChatCompletionChunk](func(options ...option.RequestOption) error {
		_, err := service.New(ctx, p.chatParams(request), options...)
		return err
	})
	defer stream.Close()
	reply, begun := completion{callAt: map[int64]int{}}, false
	for ; stream.Next(); begun = true {
		request.OnText(reply.add(stream.Current()))
	}
	reply.Text, reply.Native = reply.text.String(), reply.carried.native()
	reply.Streamed += len(reply.Text) + reply.carried.size()
	if err := stream.Err(); err != nil {
		return reply.Response, broken(err, begun)
	}
	return reply.Response, reply.ending()
}

func (p Provider) chatParams(request llm.Request) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{
		Model: request.Model, ReasoningEffort: shared.ReasoningEffort(request.Effort),
		StreamOptions: sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
	}
	if request.Temperature != nil {
		params.Temperature = sdk.Float(*request.Temperature)
	}
	if request.MaxTokens > 0 {
		params.MaxTokens = sdk.Int(int64(request.MaxTokens))
	}
	if request.Schema != nil && p.JSONMode {
		request.System = request.SystemWithSchema()
		params.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	} else if request.Schema != nil {
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
				Name: "reply", Strict: sdk.Bool(true), Schema: request.Schema,
			},
		}
	}
	for _, tool := range request.Tools {
		function := param.Override[shared.FunctionDefinitionParam](json.RawMessage("{" + describe(tool) + "}"))
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	if request.System != "" {
		params.Messages = append(params.Messages, sdk.SystemMessage(request.System))
	}
	for _, m := range request.Messages {
		for _, result := range m.Results {
			params.Messages = append(params.Messages, sdk.ToolMessage(result.Text, result.ID))
		}
		if m.FromModel {
			params.Messages = append(params.Messages, assistantMessage(m, request.Model))
		} else if m.Text != "" {
			params.Messages = append(params.Messages, sdk.UserMessage(m.Text))
		}
	}
	return params
}

// describe returns the fields of a tool in either API. The SDK's own type would put its schema's in another order.
func describe(tool llm.Tool) string {
	return fmt.Sprintf(`"name":%s,"description":%s,"parameters":%s`, llm.Quoted(tool.Name),
		llm.Quoted(tool.Description), tool.Input)
}

func assistantMessage(m llm.Message, model string) sdk.ChatCompletionMessageParamUnion {
	message := sdk.AssistantMessage(m.Text)
	said := message.OfAssistant
	for _, call := range m.Calls {
		said.ToolCalls = append(said.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
				ID: call.ID, Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{
					Name: call.Name, Arguments: string(call.Input),
				},
			},
		})
	}
	giveBack(said, m.Native, model)
	return message
}

// A completion is a reply as far as it has come. The SDK's accumulator does not serve, as some servers send running
// token totals, some number all calls 0, and many add fields of their own.
type completion struct {
	llm.Response
	text    strings.Builder
	carried carried
	// callAt finds a call by the server's number for it.
	callAt  map[int64]int
	finish  string
	refused bool
}

// add takes the next chunk, and returns its text.
func (c *completion) add(chunk sdk.ChatCompletionChunk) string {
	if u := chunk.Usage; u.PromptTokens > 0 {
		read, written := u.PromptTokensDetails.CachedTokens, u.PromptTokensDetails.CacheWriteTokens
		c.Tokens = price.Tokens{
			Input: u.PromptTokens - read - written, CacheRead: read, CacheWrite: written, Output: u.CompletionTokens,
		}
	}
	if len(chunk.Choices) == 0 {
		return ""
	}
	delta := chunk.Choices[0].Delta
	c.finish, c.refused = cmp.Or(chunk.Choices[0].FinishReason, c.finish), c.refused || delta.Refusal != ""
	c.carried.add(gjson.Parse(delta.RawJSON()))
	for _, part := range delta.ToolCalls {
		at, begun := c.callAt[part.Index]
		if !begun || part.ID != "" && part.ID != c.Calls[at].ID {
			at = len(c.Calls)
			c.Calls, c.callAt[part.Index] = append(c.Calls, llm.Call{ID: part.ID}), at
		}
		// Some servers give the arguments as an object.
		call, raw := &c.Calls[at], gjson.Parse(part.RawJSON())
		arguments := raw.Get("function.arguments").String()
		call.Name, call.Input = cmp.Or(call.Name, part.Function.Name), append(call.Input, arguments...)
		c.Streamed += len(arguments)
		c.carried.addToCall(at, raw)
	}
	c.text.WriteString(delta.Content)
	return delta.Content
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
