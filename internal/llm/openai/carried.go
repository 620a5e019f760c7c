package openai

import (
	"encoding/json"
	"strconv"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"temper/internal/llm"
)

// carried is what compatible servers add to a reply of Chat Completions, and want back with it: reasoning as text
// (DeepSeek, vLLM), in signed pieces (OpenRouter), or as a signature on the message or on a call (Gemini).
// Other fields of their own do not go back, as some servers refuse those.
type carried struct {
	texts   map[string]*strings.Builder
	details []*detail
	// extras has each extra_content, by the number of its call or else by ofMessage.
	extras map[string]json.RawMessage
}

const ofMessage = "message"

// A detail is one of reasoning_details, whose text may come in many chunks.
type detail struct {
	fields string
	// textField names the field that has its text. Encrypted reasoning has none, and comes whole.
	textField string
	text      strings.Builder
}

func (c *carried) add(delta gjson.Result) {
	for _, name := range []string{"reasoning_content", "reasoning"} {
		if piece := delta.Get(name); piece.Type == gjson.String {
			if c.texts == nil {
				c.texts = map[string]*strings.Builder{}
			}
			if c.texts[name] == nil {
				c.texts[name] = &strings.Builder{}
			}
			c.texts[name].WriteString(piece.Str)
		}
	}
	for _, piece := range delta.Get("reasoning_details").Array() {
		c.addDetail(piece)
	}
	c.addExtra(ofMessage, delta)
}

func (c *carried) addToCall(call int, part gjson.Result) { c.addExtra(strconv.Itoa(call), part) }

func (c *carried) addExtra(owner string, part gjson.Result) {
	if extra := part.Get("extra_content"); extra.IsObject() {
		if c.extras == nil {
			c.extras = map[string]json.RawMessage{}
		}
		c.extras[owner] = json.RawMessage(extra.Raw)
	}
}

func (c *carried) addDetail(piece gjson.Result) {
	textField := map[string]string{"reasoning.text": "text", "reasoning.summary": "summary"}[piece.Get("type").Str]
	last := len(c.details) - 1
	if last < 0 || textField == "" || c.details[last].textField != textField ||
		gjson.Get(c.details[last].fields, "index").Raw != piece.Get("index").Raw {
		c.details, last = append(c.details, &detail{fields: piece.Raw, textField: textField}), last+1
	}
	d := c.details[last]
	d.text.WriteString(piece.Get(textField).Str)
	if signature := piece.Get("signature").Str; signature != "" {
		d.fields, _ = sjson.Set(d.fields, "signature", signature) // The path is a plain name.
	}
}

// size returns about how much reasoning has arrived. A server may give the same in several fields.
func (c *carried) size() (size int) {
	for _, text := range c.texts {
		size = max(size, text.Len())
	}
	return size
}

// stored is the Native of a message.
type stored struct {
	Fields map[string]json.RawMessage `json:"fields,omitempty"`
	Extras map[string]json.RawMessage `json:"extras,omitempty"`
}

func (c *carried) native() json.RawMessage {
	s := stored{map[string]json.RawMessage{}, c.extras}
	for name, text := range c.texts {
		s.Fields[name] = llm.Quoted(text.String())
	}
	var details []string
	for _, d := range c.details {
		if d.textField != "" {
			d.fields, _ = sjson.Set(d.fields, d.textField, d.text.String()) // The path is a plain name.
		}
		details = append(details, d.fields)
	}
	if details != nil {
		s.Fields["reasoning_details"] = json.RawMessage("[" + strings.Join(details, ",") + "]")
	}
	if len(s.Fields)+len(s.Extras) == 0 {
		return nil
	}
	native, _ := json.Marshal(s) // What does not encode goes back without it.
	return native
}

// giveBack adds to a message what its reply carried.
func giveBack(message *sdk.ChatCompletionAssistantMessageParam, native json.RawMessage, model string) {
	s := stored{Fields: map[string]json.RawMessage{}}
	if gjson.ParseBytes(native).Type == gjson.String { // A conversation that an earlier version has stored.
		s.Fields["reasoning_content"] = native
	} else {
		_ = json.Unmarshal(native, &s) // Most replies carry nothing.
	}
	// DeepSeek may give no reasoning with a call, and yet refuses to be given none back.
	if strings.Contains(model, "deepseek") && string(s.Fields["reasoning_content"]) == `""` {
		s.Fields["reasoning_content"] = llm.Quoted(" ")
	}
	if extra := s.Extras[ofMessage]; extra != nil {
		s.Fields["extra_content"] = extra
	}
	fields := map[string]any{} // The SDK takes them in no other form.
	for name, value := range s.Fields {
		fields[name] = value
	}
	message.SetExtraFields(fields)
	for i, call := range message.ToolCalls {
		if extra := s.Extras[strconv.Itoa(i)]; extra != nil {
			call.OfFunction.SetExtraFields(map[string]any{"extra_content": extra})
		}
	}
}
