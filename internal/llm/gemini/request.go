package gemini

import (
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
)

type request struct {
	System content `json:"systemInstruction,omitzero"`
	Tools  []tool  `json:"tools,omitempty"`
	Config struct {
		MaxTokens   int             `json:"maxOutputTokens,omitempty"`
		Temperature *float64        `json:"temperature,omitempty"`
		Type        string          `json:"responseMimeType,omitempty"`
		Schema      json.RawMessage `json:"responseJsonSchema,omitempty"`
	} `json:"generationConfig"`
	Contents []content `json:"contents"`
}

type content struct {
	Role  string            `json:"role"`
	Parts []json.RawMessage `json:"parts"`
}

type tool struct {
	Functions []function `json:"functionDeclarations"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parametersJsonSchema"`
}

func newRequest(asked llm.Request) (r request) {
	r.Config.MaxTokens, r.Config.Temperature, r.Contents = asked.MaxTokens, asked.Temperature, contents(asked.Messages)
	if asked.System != "" {
		r.System = content{"user", []json.RawMessage{textPart(asked.System)}}
	}
	if asked.Schema != nil {
		r.Config.Type, r.Config.Schema = "application/json", asked.Schema
	}
	var functions []function
	for _, t := range asked.Tools {
		functions = append(functions, function{t.Name, t.Description, t.Input})
	}
	if functions != nil {
		r.Tools = []tool{{functions}}
	}
	return r
}

func textPart(text string) json.RawMessage { return fmt.Appendf(nil, `{"text":%s}`, llm.Quoted(text)) }

func contents(messages []llm.Message) (all []content) {
	// An id goes back only if Gemini gave it.
	idFields := map[string]string{}
	for _, m := range messages {
		c := content{Role: "user"}
		if m.FromModel {
			c.Role = "model"
		}
		for _, part := range gjson.ParseBytes(m.Native).Array() {
			if id := part.Get("functionCall.id"); id.Str != "" {
				idFields[id.Str] = `"id":` + id.Raw + ","
			}
			c.Parts = append(c.Parts, json.RawMessage(part.Raw))
		}
		for _, result := range m.Results {
			const part = `{"functionResponse":{%s"name":%s,"response":{"output":%s}}}`
			c.Parts = append(c.Parts,
				fmt.Appendf(nil, part, idFields[result.ID], llm.Quoted(result.Name), llm.Quoted(result.Text)))
		}
		if m.Text != "" && m.Native == nil {
			c.Parts = append(c.Parts, textPart(m.Text))
		}
		all = append(all, c)
	}
	return all
}
