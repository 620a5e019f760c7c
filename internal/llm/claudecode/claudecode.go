// Package claudecode asks a model through the Claude Code that the user is signed in to, one process a request.
// It gets no API key and none of the user's settings, so only a subscription can pay.
package claudecode

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/llm"
	"temper/internal/llm/prose"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/task"
)

// Service describes Claude Code, which knows the aliases itself.
func Service() llm.Service {
	return llm.Service{
		Name: "claude-code", Model: "sonnet", Aliases: map[string]string{"haiku": "haiku", "opus": "opus"},
		Billing: llm.BySubscription, Login: []string{"claude", "auth", "login"}, Open: open,
		Efforts: func(string) []task.Effort { return task.Efforts() },
	}
}

type provider struct{ llm.Program }

func open(access llm.Access) (llm.Provider, error) {
	env := access.Env.Only("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_BASE_URL",
		"ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_CLIENT_*").With(proc.Env{
		"CLAUDE_CODE_MAX_RETRIES": "0", "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
		// It would send, unmasked, any file that a prompt names after an @.
		"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
	})
	if access.Address != "" {
		env["ANTHROPIC_BASE_URL"] = access.Address
	}
	program, err := access.FindProgram("claude", "@anthropic-ai/claude-code", env)
	return provider{program}, err
}

// run gives Claude Code one line, and hands read each of its events until that is done.
func (p provider) run(
	ctx context.Context, args []string, line string, read func(gjson.Result) (done bool, err error),
) error {
	args = append(args, "--print", "--input-format=stream-json", "--output-format=stream-json", "--verbose",
		"--include-partial-messages",
		"--tools=", "--setting-sources=", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence")
	return p.Talk(ctx, args, func(in io.Writer, out *bufio.Reader) error {
		_, err := fmt.Fprintln(in, line)
		for done := false; !done && err == nil; {
			line, err = out.ReadString('\n')
			if err == nil {
				done, err = read(gjson.Parse(line))
			}
		}
		return err
	})
}

func (p provider) Models(ctx context.Context) (models []string, err error) {
	err = p.run(ctx, nil, `{"type":"control_request","request_id":"1","request":{"subtype":"initialize"}}`,
		func(event gjson.Result) (bool, error) {
			for _, model := range event.Get("response.response.models.#.value").Array() {
				models = append(models, model.Str)
			}
			return event.Get("type").Str == "control_response", nil
		})
	return models, err
}

func (p provider) Send(ctx context.Context, request llm.Request) (llm.Response, error) {
	return prose.Send(ctx, request, p.send)
}

func (p provider) send(ctx context.Context, request llm.Request) (llm.Response, error) {
	args := []string{"--model=" + request.Model, "--system-prompt=" + cmp.Or(request.System, "Answer the message.")}
	if request.Schema != nil {
		args = append(args, "--json-schema="+string(request.Schema))
	}
	if request.Effort != "" {
		args = append(args, "--effort="+string(request.Effort))
	}
	var blocks []string
	for _, part := range prose.Transcript(request.Messages) {
		blocks = append(blocks, `{"type":"text","text":`+string(llm.Quoted(part))+`}`)
	}
	r := reply{request: request}
	err := p.run(ctx, args,
		`{"type":"user","message":{"role":"user","content":[`+strings.Join(blocks, ",")+`]}}`, r.read)
	return r.Response, err
}

// A reply is what Claude Code has said so far.
type reply struct {
	llm.Response
	request  llm.Request
	resetsAt time.Time
}

func (r *reply) read(e gjson.Result) (done bool, err error) {
	switch kind := e.Get("type").Str; {
	case kind == "system" && e.Get("subtype").Str == "init" && e.Get("apiKeySource").Str != "none":
		return true, &llm.Error{
			Kind: llm.BadCredentials, Cause: "Claude Code is signed in with an API key, and not with a subscription",
		}
	case kind == "rate_limit_event" && e.Get("rate_limit_info.status").Str == "rejected":
		r.resetsAt = time.Unix(e.Get("rate_limit_info.resetsAt").Int(), 0)
	case kind == "stream_event":
		return false, r.stream(e.Get("event"))
	case kind == "result":
		return true, r.finish(e)
	}
	return false, nil
}

// stream reads one of the API's own events. Claude Code would ask again after a reply that is cut off
// or refused, and pass the last piece off as the whole.
func (r *reply) stream(e gjson.Result) error {
	r.request.OnText(e.Get("delta.text").Str)
	for _, field := range []string{"text", "partial_json", "thinking"} {
		r.Streamed += len(e.Get("delta." + field).Str)
	}
	if e.Get("type").Str == "message_start" {
		r.Tokens = tokens(e.Get("message.usage"))
	}
	r.Tokens.Output = max(r.Tokens.Output, e.Get("usage.output_tokens").Int())
	switch e.Get("delta.stop_reason").Str {
	case "max_tokens":
		return llm.Unfinished(llm.CutOff)
	case "refusal":
		return llm.Unfinished(llm.Refused)
	case "model_context_window_exceeded":
		return llm.Unfinished(llm.TooLong)
	}
	return nil
}

func (r *reply) finish(e gjson.Result) error {
	if used := tokens(e.Get("usage")); used != (price.Tokens{}) {
		r.Tokens, r.USD = used, new(e.Get("total_cost_usd").Float())
	}
	text := e.Get("result").Str
	if !e.Get("is_error").Bool() {
		r.Text = cmp.Or(e.Get("structured_output").Raw, text)
		return nil
	}
	failure := llm.Failed(int(e.Get("api_error_status").Int()),
		cmp.Or(text, e.Get("errors.0").Str, e.Get("subtype").Str))
	if !r.resetsAt.IsZero() {
		failure.Kind, failure.RetryAfter = llm.RateLimited, max(time.Until(r.resetsAt), 0)
	}
	return failure
}

func tokens(usage gjson.Result) price.Tokens {
	var u price.AnthropicUsage
	_ = json.Unmarshal([]byte(usage.Raw), &u) // The client estimates what is missing.
	return u.Tokens()
}
