package scripted

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// This file has what the services refuse, by their documentation and by their users' reports.

func (anthropic) refusal(r Request, _ bool) string {
	body := gjson.Parse(r.Body)
	limit, legacy := int64(128_000), strings.Contains(r.Model, "-4-5")
	if legacy || r.Model == LargeModel {
		limit = 64_000
	}
	if r.Model == SmallModel {
		limit = 8192
	}
	maxTokens, thinking := body.Get("max_tokens").Int(), body.Get("thinking")
	switch {
	case strings.Contains(r.Header.Get("X-Api-Key")+r.Header.Get("Authorization"), KeyOfAllWorkspaces) &&
		r.Header.Get("Anthropic-Workspace-Id") == "":
		return "anthropic-workspace-id is required when authenticating with an identity-linked API key; " +
			"send the id of the workspace this request acts in."
	case maxTokens > limit:
		return fmt.Sprintf("max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s",
			maxTokens, limit, r.Model)
	case legacy && thinking.Get("type").Str == "adaptive":
		return "adaptive thinking is not supported on this model"
	case thinking.Get("budget_tokens").Int() >= max(maxTokens, 1):
		return "`max_tokens` must be greater than `thinking.budget_tokens`"
	}
	return inSchema(body.Get("output_config.format.schema"), func(schema gjson.Result) string {
		for _, keyword := range []string{"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"} {
			if schema.Get(keyword).Exists() {
				return "output_config.format.schema: property '" + keyword + "' is not supported"
			}
		}
		return openObject(schema)
	})
}

// inCloud is what Bedrock and Vertex AI refuse, besides what Anthropic does.
func inCloud(r Request) string {
	body := gjson.Parse(r.Body)
	for _, field := range []string{"cache_control", "model"} {
		if body.Get(field).Exists() {
			return field + ": Extra inputs are not permitted"
		}
	}
	if body.Get("anthropic_version").Str == "" {
		return "anthropic_version: Field required"
	}
	return anthropic{}.refusal(r, false)
}

func (bedrock) refusal(r Request, _ bool) string { return inCloud(r) }

func (vertex) refusal(r Request, _ bool) string { return inCloud(r) }

func (responses) refusal(r Request, _ bool) string {
	body := gjson.Parse(r.Body)
	if body.Get("reasoning.effort").Str == "max" && regexp.MustCompile(`^gpt-5(\.[1-5])?($|-)`).MatchString(r.Model) {
		return "Unsupported value: 'max' is not supported with the '" + r.Model + "' model."
	}
	return notStrict(body.Get("text.format"))
}

func (chat) refusal(r Request, reasoned bool) string {
	body := gjson.Parse(r.Body)
	if body.Get("reasoning_effort").Exists() && strings.HasPrefix(r.Model, "gpt-4") {
		return "Unrecognized request argument supplied: reasoning_effort"
	}
	for _, message := range body.Get("messages").Array() {
		reasoning := message.Get("reasoning_content")
		switch {
		case !reasoned || !message.Get("tool_calls.0").Exists():
		case strings.Contains(r.Model, "deepseek") && !reasoning.Exists(),
			r.Model == "deepseek-v4-pro" && reasoning.Str == "":
			return "The `reasoning_content` in the thinking mode must be passed back to the API."
		case strings.Contains(r.Model, "gemini") &&
			message.Get("tool_calls.0.extra_content.google.thought_signature").Str != Signature:
			return unsigned
		}
	}
	return notStrict(body.Get("response_format.json_schema"))
}

const unsigned = "Function call is missing a thought_signature in functionCall parts."

func (gemini) refusal(r Request, reasoned bool) string {
	body := gjson.Parse(r.Body)
	if body.Get("generationConfig.thinkingConfig.thinkingLevel").Exists() && strings.Contains(r.Model, "-2.5-") {
		return "Thinking level is not supported for this model."
	}
	for _, content := range body.Get("contents").Array() {
		call := content.Get("parts.#(functionCall)")
		if reasoned && call.Exists() && call.Get("thoughtSignature").Str != Signature {
			return unsigned
		}
	}
	return ""
}

func (ollama) refusal(Request, bool) string { return "" }

// notStrict returns OpenAI's refusal of a format that is said to be strict, and is not.
func notStrict(format gjson.Result) string {
	if !format.Get("strict").Bool() {
		return ""
	}
	return inSchema(format.Get("schema"), func(schema gjson.Result) string {
		for name := range schema.Get("properties").Map() {
			if !strings.Contains(schema.Get("required").Raw, quote(name)) {
				return "Invalid schema: 'required' must include every key in properties. Missing '" + name + "'."
			}
		}
		return openObject(schema)
	})
}

func openObject(schema gjson.Result) string {
	if schema.Get("type").Str == "object" && schema.Get("additionalProperties").Type != gjson.False {
		return "Invalid schema: 'additionalProperties' is required to be supplied and to be false."
	}
	return ""
}

// inSchema returns the first fault that is found in a schema, or in those inside it.
func inSchema(schema gjson.Result, fault func(gjson.Result) string) string {
	if !schema.IsObject() {
		return ""
	}
	found := cmp.Or(fault(schema), inSchema(schema.Get("items"), fault))
	for _, inner := range slices.Concat(schema.Get("properties.@values").Array(), schema.Get("anyOf").Array()) {
		found = cmp.Or(found, inSchema(inner, fault))
	}
	return found
}
