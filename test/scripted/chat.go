package scripted

import (
	"fmt"
	"strings"
)

// openAI words the errors that both of OpenAI's APIs share.
type openAI struct{}

func (openAI) failure(kind FailureKind) wording {
	return map[FailureKind]wording{
		ServerError: {500, "server_error", "The server had an error while processing your request."},
		Overloaded:  {503, "server_error", "The engine is currently overloaded, please try again later."},
		BadKey:      {401, "invalid_api_key", "Incorrect API key provided."},
		NoCredit: {
			429, "insufficient_quota", "You exceeded your current quota, please check your plan and billing details.",
		},
		RateLimited: {429, "rate_limit_exceeded", "Rate limit reached for requests."},
		ContextFull: {400, "context_length_exceeded", "Your input exceeds the context window of this model."},
		NoSuchModel: {404, "model_not_found", "The model does not exist or you do not have access to it."},
		TooLarge: {
			429, "rate_limit_exceeded", "Request too large for the model on tokens per min (TPM): Limit 30000, " +
				"Requested 41234. The input or output tokens must be reduced in order to run successfully.",
		},
	}[kind]
}

func (openAI) errorBody(w wording) string {
	return fmt.Sprintf(`{"error":{"message":%s,"type":%[2]s,"param":null,"code":%[2]s}}`, quote(w.message),
		quote(w.code))
}

// chat is OpenAI's Chat Completions API, which DeepSeek and many others also speak.
type chat struct{ openAI }

func (chat) serves(r *Request) bool { return strings.HasSuffix(r.Path, "/chat/completions") }

func (c chat) whole(r reply) string {
	message := `"role":"assistant",` + c.text(r, r.Text)
	var calls []string
	for i, call := range r.Calls {
		calls = append(calls, c.call(r, i, call.Input))
	}
	if len(calls) > 0 {
		message += `,"tool_calls":` + list(calls)
	}
	return c.envelope(r, "chat.completion",
		fmt.Sprintf(`{"index":0,"message":{%s},"finish_reason":%s}`, message, c.finishReason(r)), c.usage(r))
}

func (c chat) stream(r reply) (string, []string) {
	var frames []string
	delta := func(fields, finishReason string) {
		choice := fmt.Sprintf(`{"index":0,"delta":{%s},"finish_reason":%s}`, fields, finishReason)
		frames = append(frames, data(c.envelope(r, "chat.completion.chunk", choice, "null")))
	}
	delta(`"role":"assistant"`, "null")
	if r.Reasoned && strings.Contains(r.model, "deepseek") {
		delta(`"content":null,"reasoning_content":""`, "null")
	}
	delta(c.text(r, ""), "null")
	for _, piece := range pieces(r.Text) {
		delta(c.text(r, piece), "null")
	}
	for i, call := range r.Calls {
		delta(`"tool_calls":[`+c.call(r, i, "")+`]`, "null")
		for _, piece := range pieces(call.Input) {
			delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, quote(piece)), "null")
		}
	}
	delta("", c.finishReason(r))
	return eventStream, append(frames, data(c.envelope(r, "chat.completion.chunk", "", c.usage(r))), data("[DONE]"))
}

func (chat) envelope(r reply, object, choice, usage string) string {
	return fmt.Sprintf(`{"id":%s,"object":%s,"created":1,"model":%s,"choices":[%s],"usage":%s}`, r.id("chatcmpl", 0),
		quote(object), r.model, choice, usage)
}

func (chat) text(r reply, text string) string {
	if r.End == Refused {
		return `"content":null,"refusal":` + quote(text)
	}
	return `"content":` + quote(text)
}

func (chat) call(r reply, i int, arguments string) string {
	var signature string
	if r.Reasoned && i == 0 && strings.Contains(r.model, "gemini") {
		signature = `,"extra_content":{"google":{"thought_signature":"` + Signature + `"}}`
	}
	return fmt.Sprintf(`{"index":%d,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}%s}`, i,
		r.id("call", i), quote(r.Calls[i].Name), quote(arguments), signature)
}

func (chat) usage(r reply) string {
	u := r.usage()
	return fmt.Sprintf(
		`{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d,"prompt_tokens_details":{"cached_tokens":%d}}`,
		u.prompt(), u.Output, u.prompt()+u.Output, u.CacheRead)
}

func (chat) finishReason(r reply) string {
	switch {
	case r.End == CutOff:
		return `"length"`
	case r.End == Refused && r.Text == "":
		return `"content_filter"`
	case len(r.Calls) > 0:
		return `"tool_calls"`
	}
	return `"stop"`
}
