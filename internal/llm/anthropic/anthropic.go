// Package anthropic is the Messages API, through Anthropic's SDK: at Anthropic, and in the clouds that host its models.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"temper/internal/egress"
	"temper/internal/lazy"
	"temper/internal/llm"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
)

// Service describes Anthropic, whose API no longer has a temperature.
func Service() llm.Service {
	return llm.Service{
		Name: "anthropic", Keys: []string{"ANTHROPIC_API_KEY"}, AddressVariable: "ANTHROPIC_BASE_URL",
		Model:         sdk.ModelClaudeSonnet5_6,
		Aliases:       map[string]string{"haiku": sdk.ModelClaudeHaiku5_5, "opus": sdk.ModelClaudeOpus5_6},
		Headers:       func(env proc.Env) http.Header { return egress.Headers(env["ANTHROPIC_CUSTOM_HEADERS"]) },
		Efforts:       func(model string) []task.Effort { return abilitiesOf(model).efforts },
		StrictSchemas: true,
		Open: func(access llm.Access) (llm.Provider, error) {
			address, err := access.BaseURL("https://api.anthropic.com")
			return newProvider(access.HTTP(nil), address, option.WithAPIKey(access.Key)), err
		},
	}
}

// A provider has the options for the SDK's services.
// Its whole client would read the environment, and link every other service.
type provider struct {
	options []option.RequestOption
	// marksLastBlock is for a cloud that must be told where the cached part of a request ends.
	marksLastBlock bool
}

func newProvider(client *http.Client, address string, signIn ...option.RequestOption) provider {
	options := append([]option.RequestOption{option.WithHTTPClient(client)}, signIn...)
	return provider{
		options: append(options, option.WithBaseURL(address), option.WithMaxRetries(0), option.WithoutOpenTelemetry()),
	}
}

func (p provider) Models(ctx context.Context) (models []string, err error) {
	service := sdk.NewModelService(p.options...)
	pages := service.ListAutoPaging(ctx, sdk.ModelListParams{})
	for pages.Next() {
		models = append(models, pages.Current().ID)
	}
	return models, llm.Broken(pages.Err())
}

// overLimit matches the refusal of more output than a model can write, which says how much that is.
var overLimit = lazy.Regexp(`max_tokens: \d+ > (\d+)`)

func (p provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	response, err := p.send(ctx, request)
	if failure, known := errors.AsType[*llm.Error](err); known && failure.Kind == llm.BadRequest {
		if limit := overLimit().FindStringSubmatch(failure.Cause); limit != nil {
			request.MaxTokens, _ = strconv.Atoi(limit[1])
			return p.send(ctx, request)
		}
	}
	return response, err
}

func (p provider) send(ctx context.Context, request llm.Request) (llm.Response, error) {
	service := sdk.NewMessageService(p.options...)
	stream := service.NewStreaming(ctx, p.params(request))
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

func (p provider) params(request llm.Request) sdk.MessageNewParams {
	model := abilitiesOf(request.Model)
	params := sdk.MessageNewParams{Model: request.Model, MaxTokens: cmp.Or(int64(request.MaxTokens), model.maxTokens)}
	model.think(&params, request)
	if request.System != "" {
		params.System = []sdk.TextBlockParam{{Text: request.System}}
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description),
			InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Input),
		}})
	}
	if request.Schema != nil {
		params.OutputConfig.Format = param.Override[sdk.JSONOutputFormatParam](
			json.RawMessage(fmt.Sprintf(`{"type":"json_schema","schema":%s}`, request.Schema)))
	}
	for _, m := range request.Messages {
		params.Messages = append(params.Messages, message(m))
	}
	// Writing to the cache costs extra, which pays only in a conversation that goes on.
	if len(request.Tools) > 0 || len(request.Messages) > 1 {
		p.cache(&params)
	}
	return params
}

func (p provider) cache(params *sdk.MessageNewParams) {
	mark := sdk.NewCacheControlEphemeralParam()
	for i := range params.System {
		params.System[i].CacheControl = mark
	}
	if !p.marksLastBlock {
		params.CacheControl = mark
	} else if last := params.Messages[len(params.Messages)-1].OfUser; last != nil && len(last.Content) > 0 {
		*last.Content[len(last.Content)-1].GetCacheControl() = mark
	}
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
