// Package copilot asks a model through GitHub's own Copilot CLI, one process a request.
// The CLI holds the sign-in and makes every call to GitHub, and is told that its client is Temper.
//
// It is driven through the server mode that GitHub's SDKs use. Four calls of that do not warrant the Go SDK,
// which is over 100,000 lines.
package copilot

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/llm/prose"
	"temper/internal/task"
)

// tokenVariable is the one of the CLI's that is meant for Copilot alone. GITHUB_TOKEN and GH_TOKEN are not passed on.
const tokenVariable = "COPILOT_GITHUB_TOKEN"

// Service describes GitHub Copilot.
func Service() llm.Service {
	return llm.Service{
		Name: "github-copilot", Keys: []string{tokenVariable}, Model: "claude-sonnet-5.5",
		Aliases: map[string]string{"haiku": "claude-haiku-5.5", "opus": "claude-opus-5.5"},
		Billing: llm.BySubscription, Login: []string{"copilot", "login", "--device-code"}, Open: open,
		Efforts:       func(string) []task.Effort { return task.Efforts()[:4] }, // It has no max.
		StrictSchemas: true,
	}
}

type provider struct {
	llm.Program
	// server, if set, is an OpenAI-compatible one that takes GitHub's place.
	server string
}

func open(access llm.Access) (llm.Provider, error) {
	env := access.Env.Only("COPILOT_HOME", "COPILOT_GH_HOST", "GH_HOST", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
	if access.Address != "" {
		env["COPILOT_OFFLINE"], env["COPILOT_PROVIDER_BASE_URL"], env["COPILOT_MODEL"] = "true", access.Address,
			Service().Model
	} else if access.Key != "" {
		env[tokenVariable] = access.Key
	}
	program, err := access.FindProgram("copilot", "@github/copilot", env)
	return provider{program, access.Address}, err
}

func (p provider) Models(ctx context.Context) (models []string, err error) {
	err = p.connect(ctx, func(c *conn) error {
		list, err := call(c, "models.list", struct{}{})
		for _, id := range list.Get("models.#.id").Array() {
			models = append(models, id.Str)
		}
		return err
	})
	return models, err
}

func (p provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	return prose.Send(ctx, request, p.send)
}

// A session has the CLI's own tools, and all that it would read or keep, turned off.
type session struct {
	ClientName       string            `json:"clientName"`
	Model            string            `json:"model"`
	Effort           task.Effort       `json:"reasoningEffort,omitempty"`
	Provider         map[string]string `json:"provider,omitempty"`
	System           map[string]string `json:"systemMessage"`
	Streaming        bool              `json:"streaming"`
	SkipInstructions bool              `json:"skipCustomInstructions"`
	Tools            [0]string         `json:"availableTools"`
	Compaction       off               `json:"infiniteSessions"`
	Memory           off               `json:"memory"`
	Discovery        bool              `json:"enableConfigDiscovery"`
	Hooks            bool              `json:"enableFileHooks"`
	Skills           bool              `json:"enableSkills"`
	Store            bool              `json:"enableSessionStore"`
	Telemetry        bool              `json:"enableSessionTelemetry"`
}

type off struct {
	Enabled bool `json:"enabled"`
}

type prompt struct {
	Session string          `json:"sessionId"`
	Text    string          `json:"prompt,omitempty"`
	Format  json.RawMessage `json:"responseFormat,omitempty"`
}

func (p provider) send(ctx context.Context, request llm.Request) (response llm.Response, err error) {
	s := session{
		ClientName: "temper", Model: request.Model, Effort: request.Effort, Streaming: true, SkipInstructions: true,
		System: map[string]string{"mode": "replace", "content": request.SystemWithSchema()},
	}
	if p.server != "" {
		s.Provider = map[string]string{"type": "openai", "baseUrl": p.server}
	}
	ask := prompt{Text: strings.Join(prose.Transcript(request.Messages), "\n\n")}
	if request.Schema != nil {
		ask.Format = fmt.Appendf(nil, `{"type":"json_schema","jsonSchema":{"name":"reply","strict":true,"schema":%s}}`,
			request.Schema)
	}
	err = p.connect(ctx, func(c *conn) error {
		created, err := call(c, "session.create", s)
		if err != nil {
			return err
		}
		ask.Session = created.Get("sessionId").Str
		// Each request would otherwise be left among the user's own sessions.
		defer call(c, "session.delete", prompt{Session: ask.Session})
		_, err = call(c, "session.send", ask)
		for done := false; !done && err == nil; {
			var event gjson.Result
			event, err = c.event()
			if err == nil {
				request.OnText(event.Get("data.deltaContent").Str)
				done, err = read(event.Get("type").Str, event.Get("data"), &response)
			}
		}
		return err
	})
	return response, err
}

// read takes in one event. The CLI would itself go on after a reply that is cut off, and wait out failures.
func read(kind string, data gjson.Result, response *llm.Response) (done bool, err error) {
	switch kind {
	case "assistant.usage":
		t, read, written := &response.Tokens, data.Get("cacheReadTokens").Int(), data.Get("cacheWriteTokens").Int()
		t.Input += data.Get("inputTokens").Int() - read - written
		t.Output, t.CacheRead, t.CacheWrite = t.Output+data.Get("outputTokens").Int(), t.CacheRead+
			read, t.CacheWrite+written
		switch reason := data.Get("finishReason").Str; {
		case reason == "content_filter" || data.Get("contentFilterTriggered").Bool():
			return true, llm.Unfinished(llm.Refused)
		case reason == "length":
			return true, llm.Unfinished(llm.CutOff)
		}
	case "model.call_failure":
		return true, llm.Failed(int(data.Get("statusCode").Int()), data.Get("errorMessage").Str)
	case "model.message":
		if data.Get("message.refusal").Str != "" {
			return true, llm.Unfinished(llm.Refused)
		}
	case "session.error":
		if !data.Get("statusCode").Exists() && response.Tokens.Input > 0 && response.Text == "" {
			return true, nil // The model did reply, with nothing.
		}
		return true, llm.Failed(int(data.Get("statusCode").Int()), data.Get("message").Str)
	case "assistant.message":
		response.Text += data.Get("content").Str
	}
	return kind == "session.idle", nil
}
