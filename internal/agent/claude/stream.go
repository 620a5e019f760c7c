package claude

import (
	"cmp"
	"context"
	"strings"
	"time"

	"temper/internal/agent"
	"temper/internal/price"
	"temper/internal/task"
)

// An event is one line of Claude Code's stream, of any type.
type event struct {
	Type, Subtype string
	SessionID     string `json:"session_id"`
	APIKeySource  string `json:"apiKeySource"`
	// Parent is set for what a subagent says.
	Parent  string `json:"parent_tool_use_id"`
	Message message
	Error   string

	// Type stream_event wraps the API's own events.
	MessageID string `json:"api_message_id"`
	Event     struct {
		Type    string
		Message message
		Usage   price.AnthropicUsage
	}

	RateLimit struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`

	IsError        bool   `json:"is_error"`
	TerminalReason string `json:"terminal_reason"`
	StopReason     string `json:"stop_reason"`
	Status         int    `json:"api_error_status"`
	Result         string
	Errors         []string
	Spent          map[string]modelUsage `json:"model_usage_since_last_result"`
	Denials        []struct {
		Name  string    `json:"tool_name"`
		Input toolInput `json:"tool_input"`
	} `json:"permission_denials"`
}

type message struct {
	ID, Model string
	Usage     price.AnthropicUsage
	Content   []struct {
		Type, Text, Name string
		Input            toolInput
	}
}

type toolInput struct {
	Command, Pattern, URL, Query, Skill string
	Subagent                            string `json:"subagent_type"`
	FilePath                            string `json:"file_path"`
}

func (in toolInput) call(tool string) agent.Call {
	subject := in.FilePath + in.Pattern + in.URL + in.Query + in.Skill + in.Subagent
	return agent.Call{Tool: tool, Command: in.Command, Subject: subject}
}

// modelUsage is Claude Code's own account of what this process spent on one model.
// Its total_cost_usd would not do: that includes every earlier turn of the conversation.
type modelUsage struct {
	InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
	CostUSD                                                                   float64
}

// A stream is the state of one turn.
type stream struct {
	*agent.Session
	agent *Agent
	stop  context.CancelCauseFunc

	latest   message
	apiError string
	resetsAt time.Time
	result   *event
}

func (s *stream) read(e event) {
	switch {
	case e.Type == "system" && e.Subtype == "init":
		s.begin(e)
	case e.Type == "system" && e.Subtype == "api_retry":
		s.Notice("the model's service failed (" + e.Error + "); Claude Code is trying again")
	case e.Type == "stream_event" && e.Event.Type == "message_start":
		s.responding(e.Event.Message)
	case e.Type == "stream_event" && e.Event.Type == "message_delta":
		// Only the start of a response says how long its cache writes are kept.
		e.Event.Usage.Writes = s.latest.Usage.Writes
		s.count(cmp.Or(e.MessageID, s.latest.ID), e.Event.Usage)
	case e.Type == "assistant" && e.Error != "":
		s.apiError = e.Error
	case e.Type == "assistant":
		s.said(e)
	case e.Type == "rate_limit_event" && e.RateLimit.Status == "rejected":
		s.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
	case e.Type == "result":
		s.finish(e)
	}
}

func (s *stream) begin(e event) {
	// An administrator's settings are out of Temper's sight.
	if s.agent.Payer().Subscription && e.APIKeySource != "none" && e.APIKeySource != "" {
		s.stop(&task.Problem{
			Cause: "Claude Code's own settings would bill an API key (" + e.APIKeySource +
				") rather than your subscription",
			Try: `take the key out of its settings, or set ` + apiKey + ` with auth = "api-key" under [agent]`,
		})
	}
	s.Joined(e.SessionID)
}

func (s *stream) responding(m message) {
	if !s.Meter.Knows(m.ID) && m.Model != "<synthetic>" {
		s.BeforeRequest()
		s.latest = m
		s.count(m.ID, m.Usage)
	}
}

func (s *stream) count(id string, u price.AnthropicUsage) {
	s.Meter.Count(id, s.latest.Model, u.Tokens())
}

func (s *stream) said(e event) {
	s.responding(e.Message) // A response that was not streamed is first seen here.
	for _, block := range e.Message.Content {
		if block.Type == "text" && e.Parent == "" {
			s.Said(block.Text)
		} else if block.Type == "tool_use" {
			s.Used(block.Input.call(block.Name))
		}
	}
}

func (s *stream) finish(e event) {
	s.result = &e
	own := map[string]task.Usage{}
	for model, u := range e.Spent {
		own[model] = task.Usage{
			Input: u.InputTokens, Output: u.OutputTokens, CacheRead: u.CacheReadInputTokens,
			CacheWrite: u.CacheCreationInputTokens, USD: u.CostUSD,
		}
	}
	s.Meter.Settle(own)
	for _, denial := range e.Denials {
		call := denial.Input.call(denial.Name)
		s.Denied(call, s.agent.allowFor(call, s.Root))
	}
}

// outcome reads how the turn ended. Neither the exit code nor the word "success" tells.
func (s *stream) outcome() (task.Reply, error) {
	switch r := s.result; {
	case r == nil:
		return s.Unfinished()
	case !r.IsError:
		s.Reply.Message = r.Result
	case r.Subtype != "error_max_budget_usd":
		cause := cmp.Or(r.Result, strings.Join(r.Errors, "; "), r.Subtype)
		return s.Fail(agent.Failure{Fault: s.fault(cause), Cause: cause, Until: s.resetsAt})
	case s.Reply.Message == "":
		// A final message that crosses the budget is paid for, so it still counts.
		s.Reply.Failure = "the budget ran out in mid-turn"
	}
	return s.Reply, nil
}

func (s *stream) fault(cause string) agent.Fault {
	r := s.result
	named, known := map[string]agent.Fault{
		"authentication_failed": agent.BadLogin, "billing_error": agent.NoCredit, "model_not_found": agent.NoModel,
		"invalid_request": agent.Rejected, "rate_limit": agent.Limited, "server_error": agent.Unavailable,
	}[s.apiError]
	diagnosed := agent.Diagnose(r.Status, cause)
	switch {
	case diagnosed == agent.NoQuota || diagnosed == agent.NoWorkspace:
		return diagnosed
	case r.TerminalReason == "prompt_too_long":
		return agent.Full
	case r.StopReason == "refusal":
		return agent.Unknown
	case known:
		return named
	}
	return diagnosed
}
