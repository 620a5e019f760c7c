// Package deepseek is DeepSeek, which speaks OpenAI's API.
package deepseek

import (
	"temper/internal/llm"
	"temper/internal/llm/openai"
)

// Service describes DeepSeek.
func Service() llm.Service {
	return llm.Service{
		Name: "deepseek", Keys: []string{"DEEPSEEK_API_KEY"}, AddressVariable: "DEEPSEEK_BASE_URL",
		Model:   "deepseek-flash",
		Aliases: map[string]string{"opus": "deepseek-v4-pro"}, TakesTemperature: llm.Always,
		Open: func(access llm.Access) (llm.Provider, error) {
			provider, err := openai.Open(access, "https://api.deepseek.com")
			provider.JSONMode = true
			return provider, err
		},
	}
}
