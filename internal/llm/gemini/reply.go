package gemini

import (
	"cmp"
	"encoding/json"
	"strings"

	"google.golang.org/genai"

	"temper/internal/llm"
	"temper/internal/price"
)

// A reply is the model's message as far as it has come.
type reply struct {
	llm.Response
	text strings.Builder
	// parts go back as they came, if any is signed or is a call.
	parts         []*genai.Part
	begun, signed bool
	finish        genai.FinishReason
}

// add takes the next chunk, and returns its text.
func (r *reply) add(chunk *genai.GenerateContentResponse) (text string) {
	r.begun = true
	if u := chunk.UsageMetadata; u != nil {
		r.Tokens = price.Tokens{
			Input: int64(u.PromptTokenCount - u.CachedContentTokenCount), CacheRead: int64(u.CachedContentTokenCount),
			Output: int64(u.CandidatesTokenCount) + int64(u.ThoughtsTokenCount),
		}
	}
	if feedback := chunk.PromptFeedback; feedback != nil && feedback.BlockReason != "" {
		r.finish = genai.FinishReasonSafety
	}
	if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil {
		return ""
	}
	candidate, before := chunk.Candidates[0], r.text.Len()
	r.finish = cmp.Or(candidate.FinishReason, r.finish)
	if candidate.Content != nil {
		for _, part := range candidate.Content.Parts {
			r.addPart(cmp.Or(part, &genai.Part{}))
		}
	}
	return r.text.String()[before:]
}

func (r *reply) addPart(part *genai.Part) {
	r.Streamed += len(part.Text)
	r.signed = r.signed || part.ThoughtSignature != nil
	switch call := part.FunctionCall; {
	case part.Thought && part.ThoughtSignature == nil:
		return
	case call != nil:
		input := json.RawMessage("{}")
		if call.Args != nil {
			input, _ = json.Marshal(call.Args) // They were JSON a moment ago.
		}
		r.Streamed += len(input)
		r.Calls = append(r.Calls, llm.Call{ID: call.ID, Name: call.Name, Input: input})
	case part.Text == "":
		// A text's signature comes last, in a part with no text, which the SDK would send back without any content.
		if last := len(r.parts) - 1; last >= 0 && r.parts[last].ThoughtSignature == nil {
			r.parts[last].ThoughtSignature = part.ThoughtSignature
		}
		return
	case !part.Thought:
		r.text.WriteString(part.Text)
	}
	r.parts = append(r.parts, part)
}

func (r *reply) response() llm.Response {
	r.Text = r.text.String()
	if r.Calls != nil || r.signed {
		r.Native, _ = json.Marshal(r.parts) // They were JSON a moment ago.
	}
	return r.Response
}

func ending(reason genai.FinishReason) error {
	switch reason {
	case genai.FinishReasonStop:
		return nil
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		return llm.Unfinished(llm.CutOff)
	case genai.FinishReasonSafety, genai.FinishReasonRecitation, genai.FinishReasonBlocklist,
		genai.FinishReasonProhibitedContent, genai.FinishReasonSPII, genai.FinishReasonModelArmor:
		return llm.Unfinished(llm.Refused)
	case "":
		return llm.Unfinished(llm.Unavailable)
	}
	return &llm.Error{Kind: llm.Malformed, Cause: "the model's reply ended with " + string(reason)}
}
