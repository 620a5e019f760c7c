// Package services lists the providers. It brings in their SDKs, so only the program's main package imports it.
package services

import (
	"temper/internal/llm"
	"temper/internal/llm/anthropic"
	"temper/internal/llm/claudecode"
	"temper/internal/llm/copilot"
	"temper/internal/llm/deepseek"
	"temper/internal/llm/gemini"
	"temper/internal/llm/ollama"
	"temper/internal/llm/openai"
)

// All returns the providers, in the order in which one that has a key is preferred.
func All() []llm.Service {
	return []llm.Service{
		anthropic.Service(), openai.Service(), gemini.Service(), deepseek.Service(), ollama.Service(),
		copilot.Service(), claudecode.Service(),
		anthropic.Bedrock(), anthropic.Vertex(), anthropic.Foundry(), openai.Azure(), gemini.Vertex(),
	}
}
