// Package deepseek is DeepSeek, which speaks OpenAI's API.
package deepseek

import (
	"temper/internal/llm"
	"temper/internal/llm/openai"
	"temper/internal/task"
)

// Service describes DeepSeek.
func Service() llm.Service {
	return llm.Service{
		Name: "deepseek", Keys: []string{"DEEPSEEK_API_KEY"}, AddressVariable: "DEEPSEEK_BASE_URL",
		Model:   "deepseek-flash",
		Aliases: map[string]string{"opus": "deepseek-v4-pro"}, TakesTemperature: llm.Always,
		Efforts: func(string) []task.Effort { return task.Efforts() }, // It maps those that it lacks by itself.
		Open: func(access llm.Access) (llm.Provider, error) {
			provider, err := openai.Open(access, "https://api.deepseek.com")
			provider.JSONMode = true
			return provider, err
		},
	}
}
