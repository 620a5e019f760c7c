package openai

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/price"
	"temper/internal/task"
)

func (p Provider) respond(ctx context.Context, request llm.Request) (llm.Response, error) {
	service := responses.NewResponseService(p.options...)
	stream := streamOf[responses.ResponseStreamEventUnion](func(options ...option.RequestOption) error {
		_, err := service.New(ctx, responseParams(request), options...)
		return err
	})
	defer stream.Close()
	streamed, begun := 0, false
	for ; stream.Next(); begun = true {
		event, text := stream.Current(), ""
		switch event.Type {
		case "response.completed", "response.incomplete", "response.failed":
			reply, err := readResponse(event.Response)
			reply.Streamed = streamed
			return reply, err
		case "error":
			return llm.Response{Streamed: streamed}, failed(event.Message)
		case "response.output_text.delta":
			text = event.Delta
		case "response.output_item.added":
			// The model is at work, even if this is reasoning of which nothing more is sent.
			streamed += len(event.Item.RawJSON())
		}
		streamed += len(event.Delta)
		request.OnText(text)
	}
	if err := stream.Err(); err != nil {
		return llm.Response{Streamed: streamed}, broken(err, begun)
	}
	return llm.Response{Streamed: streamed}, llm.Unfinished(llm.Unavailable)
}

func failed(message string) error { return llm.Broken(fmt.Errorf("the response failed: %s", message)) }

func responseParams(request llm.Request) responses.ResponseNewParams {
	if request.Reason && request.Effort == "" { // Some models do not reason unasked.
		request.Effort = task.EffortMedium.Among(efforts(request.Model))
	}
	params := responses.ResponseNewParams{
		Model: request.Model, Store: sdk.Bool(false),
		Include:   []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffort(request.Effort)},
		// Requests with one key go to one cache.
		PromptCacheKey: sdk.String(fmt.Sprintf("%.8x", sha256.Sum256([]byte(request.System+request.Messages[0].Text)))),
	}
	if request.System != "" {
		params.Instructions = sdk.String(request.System)
	}
	if request.MaxTokens > 0 {
		params.MaxOutputTokens = sdk.Int(int64(request.MaxTokens))
	}
	// A model writes an object's fields in the order of its schema, which the SDK's own type would lose.
	if request.Schema != nil {
		params.Text = param.Override[responses.ResponseTextConfigParam](json.RawMessage(fmt.Sprintf(
			`{"format":{"type":"json_schema","name":"reply","strict":true,"schema":%s}}`, request.Schema)))
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, param.Override[responses.ToolUnionParam](
			json.RawMessage(`{"type":"function","strict":false,`+describe(tool)+"}")))
	}
	for _, m := range request.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, items(m)...)
	}
	return params
}

func items(m llm.Message) (all []responses.ResponseInputItemUnionParam) {
	if m.Native != nil {
		for _, item := range gjson.ParseBytes(m.Native).Array() {
			all = append(all, param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.Raw)))
		}
		return all
	}
	for _, result := range m.Results {
		output := responses.ResponseInputItemParamOfFunctionCallOutput(result.Text)
		output.OfFunctionCallOutput.CallID = sdk.String(result.ID)
		all = append(all, output)
	}
	role := responses.EasyInputMessageRoleUser
	if m.FromModel {
		role = responses.EasyInputMessageRoleAssistant
	}
	if m.Text != "" {
		all = append(all, responses.ResponseInputItemParamOfMessage(m.Text, role))
	}
	for _, call := range m.Calls {
		all = append(all, responses.ResponseInputItemParamOfFunctionCall(string(call.Input), call.ID, call.Name))
	}
	return all
}

func readResponse(reply responses.Response) (llm.Response, error) {
	u := reply.Usage
	read, written := u.InputTokensDetails.CachedTokens, u.InputTokensDetails.CacheWriteTokens
	r := llm.Response{
		// Nothing is stored at OpenAI, so the encrypted reasoning has to go back with the items that it led to.
		Message: llm.Message{Native: json.RawMessage(reply.JSON.Output.Raw())},
		Tokens: price.Tokens{
			Input: u.InputTokens - read - written, Output: u.OutputTokens, CacheRead: read, CacheWrite: written,
		},
	}
	r.Text = reply.OutputText()
	refused := reply.IncompleteDetails.Reason == "content_filter"
	for _, item := range reply.Output {
		if item.Type == "function_call" {
			r.Calls = append(r.Calls, llm.Call{
				ID: item.CallID, Name: item.Name, Input: json.RawMessage(item.Arguments.OfString),
			})
		}
		for _, content := range item.Content {
			refused = refused || content.Type == "refusal"
		}
	}
	switch {
	case refused:
		return r, llm.Unfinished(llm.Refused)
	case reply.Status == responses.ResponseStatusIncomplete:
		return r, llm.Unfinished(llm.CutOff)
	case reply.Status != responses.ResponseStatusCompleted:
		return r, failed(reply.Error.Message)
	}
	return r, nil
}
