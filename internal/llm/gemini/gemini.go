// Package gemini is the Gemini API.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/price"
)

// Service describes Gemini.
func Service() llm.Service {
	return llm.Service{
		Name: "gemini", Keys: []string{"GEMINI_API_KEY"}, AddressVariable: "GOOGLE_GEMINI_BASE_URL",
		Model:            "gemini-4-hydrogen",
		Aliases:          map[string]string{"haiku": "gemini-3.5-flash-lite", "opus": "gemini-4-carbon"},
		TakesTemperature: llm.Always,
		Open: func(access llm.Access) (llm.Provider, error) {
			address, err := access.BaseURL("https://generativelanguage.googleapis.com")
			return provider{
				llm.Endpoint{Address: address + "/v1beta", KeyHeader: "X-Goog-Api-Key", Key: access.Key},
			}, err
		},
	}
}

type provider struct{ endpoint llm.Endpoint }

func (p provider) Models(ctx context.Context) (models []string, err error) {
	for query := "?"; ; {
		page, err := p.endpoint.Fetch(ctx, "/models"+query, nil)
		for _, model := range page.Get("models").Array() {
			if slices.Contains(llm.Strings(model.Get("supportedGenerationMethods")), "generateContent") {
				models = append(models, strings.TrimPrefix(model.Get("name").Str, "models/"))
			}
		}
		next := page.Get("nextPageToken").Str
		query = "?pageToken=" + url.QueryEscape(next)
		if err != nil || next == "" {
			return models, err
		}
	}
}

func (p provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	body, err := json.Marshal(newRequest(request))
	if err != nil {
		return llm.Response{}, err
	}
	var reply reply
	path := "/models/" + url.PathEscape(strings.TrimPrefix(request.Model, "models/")) + ":streamGenerateContent?alt=sse"
	err = p.endpoint.Stream(ctx, path, body, func(chunk gjson.Result) bool {
		request.OnText(reply.add(chunk))
		return false
	})
	reply.Text = reply.text.String()
	if reply.Calls != nil {
		reply.Native = json.RawMessage("[" + strings.Join(reply.parts, ",") + "]")
	}
	if err != nil {
		return reply.Response, err
	}
	return reply.Response, ending(reply.finish)
}

// A reply is the model's message as far as it has come.
type reply struct {
	llm.Response
	text strings.Builder
	// parts go back as they came, for the signatures on them.
	parts  []string
	finish string
}

// add takes the next chunk, and returns its text.
func (r *reply) add(chunk gjson.Result) (text string) {
	if u := chunk.Get("usageMetadata"); u.IsObject() {
		cached := u.Get("cachedContentTokenCount").Int()
		r.Tokens = price.Tokens{
			Input: u.Get("promptTokenCount").Int() - cached, CacheRead: cached,
			Output: u.Get("candidatesTokenCount").Int() + u.Get("thoughtsTokenCount").Int(),
		}
	}
	r.finish = cmp.Or(chunk.Get("candidates.0.finishReason").Str, r.finish)
	if chunk.Get("promptFeedback.blockReason").Str != "" {
		r.finish = "SAFETY"
	}
	for _, part := range chunk.Get("candidates.0.content.parts").Array() {
		call := part.Get("functionCall")
		r.Streamed += len(part.Get("text").Str) + len(call.Raw)
		if part.Get("thought").Bool() || part.Get("text").Str == "" && !call.IsObject() {
			continue
		}
		r.parts, text = append(r.parts, part.Raw), text+part.Get("text").Str
		if call.IsObject() {
			r.Calls = append(r.Calls, llm.Call{
				ID: call.Get("id").Str, Name: call.Get("name").Str,
				Input: json.RawMessage(cmp.Or(call.Get("args").Raw, "{}")),
			})
		}
	}
	r.text.WriteString(text)
	return text
}

func ending(reason string) error {
	switch reason {
	case "STOP":
		return nil
	case "MAX_TOKENS":
		return llm.Unfinished(llm.CutOff)
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII":
		return llm.Unfinished(llm.Refused)
	case "":
		return llm.Unfinished(llm.Unavailable)
	}
	return &llm.Error{Kind: llm.Malformed, Cause: "the model's reply ended with " + reason}
}
