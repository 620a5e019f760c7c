package scripted

import (
	"fmt"
	"path"
	"strings"
)

// gemini is the Gemini API's generateContent.
type gemini struct{}

func (gemini) serves(r *Request) bool {
	model, method, _ := strings.Cut(path.Base(r.Path), ":")
	if method != "generateContent" && method != "streamGenerateContent" {
		return false
	}
	r.Model, r.Stream = model, method == "streamGenerateContent"
	return true
}

func (gemini) failure(kind FailureKind) wording {
	return map[FailureKind]wording{
		ServerError: {500, "INTERNAL", "An internal error has occurred."},
		Overloaded:  {503, "UNAVAILABLE", "The model is overloaded. Please try again later."},
		BadKey:      {400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."},
		NoCredit:    {403, "PERMISSION_DENIED", "This API method requires billing to be enabled."},
		RateLimited: {429, "RESOURCE_EXHAUSTED", "Resource has been exhausted (e.g. check quota)."},
		ContextFull: {
			400, "INVALID_ARGUMENT",
			"The input token count (1048577) exceeds the maximum number of tokens allowed (1048576).",
		},
		NoQuota: {
			429, "RESOURCE_EXHAUSTED",
			"You exceeded your current quota, please check your plan and billing details.\n" +
				"* Quota exceeded for metric: generativelanguage.googleapis.com/generate_content_free_tier_requests, " +
				"limit: 0\nPlease retry in 20.5s.",
		},
		NoSuchModel: {
			404, "NOT_FOUND", "The model is not found for API version v1beta, or is not supported for generateContent.",
		},
	}[kind]
}

func (gemini) errorBody(w wording) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%s}}`, w.status, quote(w.message), quote(w.code))
}

func (g gemini) whole(r reply) string { return g.last(r, r.Text) }

func (g gemini) stream(r reply) (string, []string) {
	var frames []string
	for _, piece := range append([]string{""}, pieces(r.Text)...) {
		frames = append(frames, data(g.response(r, []string{g.text(piece)}, "", "")))
	}
	return eventStream, append(frames, data(g.last(r, "")))
}

// last returns the response that ends a reply. Calls come whole, never in pieces.
func (g gemini) last(r reply, text string) string {
	var parts []string
	if text != "" || len(r.Calls) == 0 {
		parts = append(parts, g.text(text))
	}
	for i, call := range r.Calls {
		var signature string
		if r.Reasoned && i == 0 {
			signature = `,"thoughtSignature":"` + Signature + `"`
		}
		parts = append(parts,
			fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}%s}`, quote(call.Name), call.Input, signature))
	}
	reason, token := "STOP", ""
	switch r.End {
	case CutOff:
		reason = "MAX_TOKENS"
	case Refused:
		reason = "SAFETY"
	case Continued:
		reason, token = "CONTINUATION", `,"continuationToken":"`+ContinuationToken+`"`
	}
	u := r.usage()
	return g.response(r, parts, `,"finishReason":`+quote(reason)+token, fmt.Sprintf(
		`,"usageMetadata":{"promptTokenCount":%d,"cachedContentTokenCount":%d,"candidatesTokenCount":%d,`+
			`"totalTokenCount":%d}`,
		u.prompt(), u.CacheRead, u.Output, u.prompt()+u.Output))
}

func (gemini) response(r reply, parts []string, finish, usage string) string {
	return fmt.Sprintf(
		`{"candidates":[{"index":0,"content":{"role":"model","parts":%s}%s}],"modelVersion":%s,"responseId":%s%s}`,
		list(parts), finish, r.model, r.id("response", 0), usage)
}

func (gemini) text(text string) string { return `{"text":` + quote(text) + `}` }
