// Package anthropic is the Messages API, through Anthropic's SDK.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"temper/internal/llm"
	"temper/internal/price"
)

// maxTokens is a length of reply that every current model allows. The API wants one.
const maxTokens = 32_000

// Service describes Anthropic, whose API no longer has a temperature.
func Service() llm.Service {
	return llm.Service{
		Name: "anthropic", Keys: []string{"ANTHROPIC_API_KEY"}, AddressVariable: "ANTHROPIC_BASE_URL",
		Model:   sdk.ModelClaudeSonnet5_6,
		Aliases: map[string]string{"haiku": sdk.ModelClaudeHaiku5_5, "opus": sdk.ModelClaudeOpus5_6},
		Open:    open,
	}
}

// provider has the options for the SDK's services.
// Its whole client would read the environment, and link every other service.
type provider []option.RequestOption

func open(access llm.Access) (llm.Provider, error) {
	address, err := access.BaseURL("https://api.anthropic.com")
	return provider{
		option.WithBaseURL(address), option.WithAPIKey(access.Key), option.WithHTTPClient(llm.HTTP()),
		option.WithMaxRetries(0), option.WithoutOpenTelemetry(),
	}, err
}

func (p provider) Models(ctx context.Context) (models []string, err error) {
	service := sdk.NewModelService(p...)
	pages := service.ListAutoPaging(ctx, sdk.ModelListParams{})
	for pages.Next() {
		models = append(models, pages.Current().ID)
	}
	return models, llm.Broken(pages.Err())
}

func (p provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	service := sdk.NewMessageService(p...)
	stream := service.NewStreaming(ctx, params(request))
	defer stream.Close()
	var reply sdk.Message
	for stream.Next() {
		if err := reply.Accumulate(stream.Current()); err != nil {
			return read(reply), llm.Broken(err)
		}
		request.OnText(stream.Current().Delta.Text)
	}
	if err := stream.Err(); err != nil {
		return read(reply), llm.Broken(err)
	}
	return read(reply), ending(reply.StopReason)
}

func params(request llm.Request) sdk.MessageNewParams {
	p := sdk.MessageNewParams{Model: request.Model, MaxTokens: int64(cmp.Or(request.MaxTokens, maxTokens))}
	// Writing to the cache costs extra, which pays only in a conversation that goes on.
	if len(request.Tools) > 0 || len(request.Messages) > 1 {
		p.CacheControl = sdk.NewCacheControlEphemeralParam()
	}
	if request.System != "" {
		p.System = []sdk.TextBlockParam{{Text: request.System, CacheControl: p.CacheControl}}
	}
	for _, tool := range request.Tools {
		p.Tools = append(p.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description),
			InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Input),
		}})
	}
	if request.Schema != nil {
		p.OutputConfig.Format = param.Override[sdk.JSONOutputFormatParam](
			json.RawMessage(fmt.Sprintf(`{"type":"json_schema","schema":%s}`, request.Schema)))
	}
	for _, m := range request.Messages {
		p.Messages = append(p.Messages, message(m))
	}
	return p
}

func message(m llm.Message) sdk.MessageParam {
	if m.Native != nil {
		return param.Override[sdk.MessageParam](m.Native)
	}
	var blocks []sdk.ContentBlockParamUnion
	for _, result := range m.Results {
		blocks = append(blocks, sdk.NewToolResultBlock(result.ID, result.Text, result.Failed))
	}
	if m.Text != "" {
		blocks = append(blocks, sdk.NewTextBlock(m.Text))
	}
	for _, call := range m.Calls {
		blocks = append(blocks, sdk.NewToolUseBlock(call.ID, call.Input, call.Name))
	}
	if m.FromModel {
		return sdk.NewAssistantMessage(blocks...)
	}
	return sdk.NewUserMessage(blocks...)
}

func read(reply sdk.Message) llm.Response {
	u := reply.Usage
	r := llm.Response{
		Tokens: price.Tokens{
			Input: u.InputTokens, Output: u.OutputTokens, CacheRead: u.CacheReadInputTokens,
			CacheWrite: u.CacheCreationInputTokens,
		},
	}
	thought := false
	for _, block := range reply.Content {
		r.Streamed += len(block.Text) + len(block.Input) + len(block.Thinking)
		switch block.Type {
		case "text":
			r.Text += block.Text
		case "tool_use":
			r.Calls = append(r.Calls, llm.Call{ID: block.ID, Name: block.Name, Input: block.Input})
		case "thinking", "redacted_thinking":
			thought = true
		}
	}
	if thought { // Thinking is signed, and must go back as it came.
		r.Native, _ = json.Marshal(reply.ToParam()) // What does not encode goes back without it.
	}
	return r
}

func ending(reason sdk.StopReason) error {
	switch reason {
	case sdk.StopReasonEndTurn, sdk.StopReasonToolUse, sdk.StopReasonStopSequence:
		return nil
	case sdk.StopReasonMaxTokens:
		return llm.Unfinished(llm.CutOff)
	case sdk.StopReasonRefusal:
		return llm.Unfinished(llm.Refused)
	case sdk.StopReasonModelContextWindowExceeded:
		return llm.Unfinished(llm.TooLong)
	case "":
		return llm.Unfinished(llm.Unavailable)
	}
	return &llm.Error{Kind: llm.Malformed, Cause: "the model's reply ended with " + string(reason)}
}
