package gemini

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"temper/internal/agent"
	"temper/internal/price"
	"temper/internal/task"
)

// An event is one line of Gemini CLI's stream, of any type.
type event struct {
	Type, Role, Content, Status, Message string

	SessionID  string `json:"session_id"`
	Tool       string `json:"tool_name"`
	ToolID     string `json:"tool_id"`
	Parameters struct {
		Command, Pattern, Query string
		File                    string `json:"file_path"`
	}
	Error struct{ Type, Message string }
	Stats struct {
		stats
		Models map[string]stats
	}
}

// stats count a turn's tokens. Input includes what was cached, and only Total includes thinking.
type stats struct {
	Total  int64 `json:"total_tokens"`
	Input  int64 `json:"input_tokens"`
	Cached int64
}

func (s stats) tokens() price.Tokens {
	return price.Tokens{Input: s.Input - s.Cached, Output: s.Total - s.Input, CacheRead: s.Cached}
}

// An entry is one line of the conversation's file. A message is written again when it changes.
type entry struct {
	ID, Model string
	Timestamp time.Time
	Tokens    struct{ Total, Input, Cached int64 }
}

// A stream is the state of one turn.
type stream struct {
	*agent.Session
	agent   *Agent
	journal *agent.Journal

	began time.Time
	// saying is the message that is coming in, piece by piece.
	saying    strings.Builder
	calls     map[string]agent.Call
	complaint string
	result    *event
}

func (s *stream) read(e event) {
	if e.Type == "message" && e.Role == "assistant" {
		s.saying.WriteString(e.Content)
		return
	}
	s.journal.CatchUp(s.Conversation)
	switch p := e.Parameters; e.Type {
	case "init":
		s.Joined(e.SessionID)
	case "tool_use":
		s.finishMessage()
		s.calls[e.ToolID] = agent.Call{Tool: e.Tool, Command: p.Command, Subject: cmp.Or(p.File, p.Pattern, p.Query)}
		s.Used(s.calls[e.ToolID])
	case "tool_result":
		call := s.calls[e.ToolID]
		if e.Error.Type == "policy_violation" || strings.HasPrefix(e.Error.Message, "Path not in workspace") {
			s.Denied(call, agent.AllowFor(s.agent.Stacks, call.Command, s.agent.commands()))
		}
		s.BeforeRequest()
	case "error":
		s.complaint = e.Message
		s.Notice(e.Message)
	case "result":
		s.finishMessage()
		s.result = &e
	}
}

func (s *stream) finishMessage() {
	s.Said(s.saying.String())
	s.saying.Reset()
}

func (s *stream) recorded(e entry) {
	if e.Tokens.Total > 0 && !e.Timestamp.Before(s.began) {
		s.Meter.Count(e.ID, e.Model, stats(e.Tokens).tokens())
	}
}

// countRest adds the calls that are no part of the conversation, such as choosing a model, at the
// busiest model's price.
func (s *stream) countRest() {
	all, counted, busiest := s.result.Stats, s.Meter.Total(), ""
	for model, used := range all.Models {
		if used.Total > all.Models[busiest].Total {
			busiest = model
		}
	}
	t := all.tokens()
	t.Input = max(t.Input-counted.Input, 0)
	t.Output = max(t.Output-counted.Output, 0)
	t.CacheRead = max(t.CacheRead-counted.CacheRead, 0)
	if t != (price.Tokens{}) {
		s.Meter.Add(s.Meter.Price(busiest, t))
	}
}

func (s *stream) outcome() (task.Reply, error) {
	if s.result == nil {
		return s.Unfinished()
	}
	s.countRest()
	if s.result.Status == "success" {
		return s.Reply, nil
	}
	cause := cmp.Or(s.result.Error.Message, s.complaint, "Gemini CLI failed without a reason")
	failure := agent.Failure{Fault: agent.Diagnose(0, cause), Cause: cause}
	match := regexp.MustCompile(`(?:reset after|retry in) ((?:[\d.]+[hms]+)+)`).FindStringSubmatch(cause)
	if match != nil {
		wait, _ := time.ParseDuration(match[1])
		failure.Until = time.Now().Add(wait)
	}
	return s.Fail(failure)
}
