package scripted

import (
	"fmt"
	"strings"
)

// ollama is Ollama's native chat API. It has no way to say that a model refused.
type ollama struct{}

func (ollama) serves(r *Request) bool {
	if !strings.HasSuffix(r.Path, "/api/chat") {
		return false
	}
	r.Stream = r.Stream || !strings.Contains(r.Body, `"stream":`)
	return true
}

func (ollama) failure(kind FailureKind) wording {
	return map[FailureKind]wording{
		ServerError: {status: 500, message: "model runner has unexpectedly stopped"},
		Overloaded:  {status: 503, message: "server busy, please try again"},
		BadKey:      {status: 401, message: "unauthorized"},
		NoCredit:    {status: 402, message: "payment required"},
		RateLimited: {status: 429, message: "too many requests"},
		ContextFull: {status: 400, message: "the input length exceeds the context length"},
		NoSuchModel: {status: 404, message: "model not found"},
	}[kind]
}

func (ollama) errorBody(w wording) string { return `{"error":` + quote(w.message) + `}` }

func (o ollama) whole(r reply) string { return o.last(r, r.Text) }

func (o ollama) stream(r reply) (string, []string) {
	var frames []string
	for _, piece := range append([]string{""}, pieces(r.Text)...) {
		frames = append(frames,
			fmt.Sprintf(`{"model":%s,"message":{"role":"assistant","content":%s},"done":false}`+"\n", r.model,
				quote(piece)))
	}
	return "application/x-ndjson", append(frames, o.last(r, ""))
}

func (ollama) last(r reply, text string) string {
	var calls []string
	for _, call := range r.Calls {
		calls = append(calls, fmt.Sprintf(`{"function":{"name":%s,"arguments":%s}}`, quote(call.Name), call.Input))
	}
	reason := "stop"
	if r.End == CutOff {
		reason = "length"
	}
	return fmt.Sprintf(
		`{"model":%s,"message":{"role":"assistant","content":%s,"tool_calls":%s},`+
			`"done":true,"done_reason":%q,"prompt_eval_count":%d,"eval_count":%d}`+"\n",
		r.model, quote(text), list(calls), reason, r.usage().prompt(), r.usage().Output)
}
