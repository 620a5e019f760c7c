package scripted

import (
	"fmt"
	"net/http"
	"strings"
)

// The models that every dialect lists.
// To Ollama's clients, both have a context of ContextLength tokens, and only the large one calls tools.
const (
	LargeModel    = "scripted-large"
	SmallModel    = "scripted-small"
	ContextLength = 40_000
)

// describe answers a question about models, if the request is one. That takes no step of the script.
func describe(w http.ResponseWriter, r Request) bool {
	both := func(format string) string {
		return list([]string{fmt.Sprintf(format, LargeModel), fmt.Sprintf(format, SmallModel)})
	}
	var body string
	switch {
	case strings.HasSuffix(r.Path, "/v1beta/models"):
		body = `{"models":` + both(`{"name":"models/%s","supportedGenerationMethods":["generateContent"]}`) + `}`
	case strings.HasSuffix(r.Path, "/models"):
		body = `{"object":"list","has_more":false,"data":` + both(`{"id":%q,"object":"model","type":"model"}`) + `}`
	case strings.HasSuffix(r.Path, "/api/tags"):
		body = `{"models":` + both(`{"name":%q}`) + `}`
	case strings.HasSuffix(r.Path, "/api/show"):
		capabilities := `["completion","tools"]`
		if r.Model == SmallModel {
			capabilities = `["completion"]`
		}
		body = fmt.Sprintf(
			`{"capabilities":%s,"model_info":{"general.architecture":"llama","llama.context_length":%d}}`, capabilities,
			ContextLength)
	default:
		return false
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, body)
	return true
}
