package gemini

import (
	"encoding/json"
	"strings"

	"google.golang.org/genai"

	"temper/internal/llm"
	"temper/internal/task"
)

// efforts returns those of a model. From 2.5 on they all think, also unasked.
func efforts(model string) []task.Effort {
	if strings.Contains(model, "gemini-1.") || strings.Contains(model, "gemini-2.0") ||
		!strings.Contains(model, "gemini-") {
		return nil
	}
	return []task.Effort{task.EffortLow, task.EffortMedium, task.EffortHigh}
}

func config(request llm.Request) *genai.GenerateContentConfig {
	c := &genai.GenerateContentConfig{MaxOutputTokens: int32(request.MaxTokens)}
	if request.Temperature != nil {
		c.Temperature = new(float32(*request.Temperature))
	}
	if request.System != "" {
		c.SystemInstruction = genai.NewContentFromText(request.System, genai.RoleUser)
	}
	if request.Effort != "" && strings.Contains(request.Model, "gemini-2.5") {
		c.ThinkingConfig = &genai.ThinkingConfig{ThinkingBudget: new(llm.ThinkingBudget(request.Effort))}
	} else if request.Effort != "" {
		c.ThinkingConfig = &genai.ThinkingConfig{
			ThinkingLevel: genai.ThinkingLevel(strings.ToUpper(string(request.Effort))),
		}
	}
	if request.Schema != nil {
		c.ResponseMIMEType = "application/json"
		// A model writes an object's fields in the order of its schema, which the SDK's own field would lose.
		c.HTTPOptions = &genai.HTTPOptions{
			ExtraBody: map[string]any{"generationConfig": map[string]any{"responseJsonSchema": request.Schema}},
		}
	}
	var functions []*genai.FunctionDeclaration
	for _, tool := range request.Tools {
		functions = append(functions, &genai.FunctionDeclaration{
			Name: tool.Name, Description: tool.Description, ParametersJsonSchema: tool.Input,
		})
	}
	if functions != nil {
		c.Tools = []*genai.Tool{{FunctionDeclarations: functions}}
	}
	return c
}

func contents(messages []llm.Message) (all []*genai.Content) {
	// An id goes back only if Gemini gave it.
	given := map[string]string{}
	for _, m := range messages {
		c := &genai.Content{Role: genai.RoleUser}
		if m.FromModel {
			c.Role = genai.RoleModel
		}
		_ = json.Unmarshal(m.Native, &c.Parts) // Most messages have none.
		for _, part := range c.Parts {
			if call := part.FunctionCall; call != nil {
				given[call.ID] = call.ID
			}
		}
		for _, result := range m.Results {
			c.Parts = append(c.Parts, &genai.Part{FunctionResponse: &genai.FunctionResponse{
				ID: given[result.ID], Name: result.Name, Response: map[string]any{"output": result.Text},
			}})
		}
		if m.Text != "" && m.Native == nil {
			c.Parts = append(c.Parts, genai.NewPartFromText(m.Text))
		}
		all = append(all, c)
	}
	return all
}
