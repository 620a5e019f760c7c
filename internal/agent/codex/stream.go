package codex

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"temper/internal/agent"
	"temper/internal/price"
	"temper/internal/task"
)

// An event is one line of Codex's stream, of any type.
type event struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Error         struct{ Message string }
	// Usage is the whole conversation's, and names no model.
	Usage usage
	Item  struct {
		Type, Text, Command, Tool, Query string
		Changes                          []struct{ Path string }
	}
}

// usage counts tokens. Input includes what was cached, and Output what was reasoning.
type usage struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cached_input_tokens"`
	CacheWrite int64 `json:"cache_write_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

// An entry is one line of the conversation's file.
type entry struct {
	Type    string
	Payload struct {
		Model      string
		ResponseID string `json:"response_id"`
		Usage      usage
		Limits     struct{ Primary, Secondary window } `json:"rate_limits"`
	}
}

type window struct {
	UsedPercent float64 `json:"used_percent"`
	ResetsAt    int64   `json:"resets_at"`
}

// A stream is the state of one turn.
type stream struct {
	*agent.Session
	journal *agent.Journal

	completed, usedTokens bool
	failure               string
	resetsAt              int64
}

func (s *stream) read(e event) {
	s.journal.CatchUp(s.Conversation)
	switch item := e.Item; {
	case e.Type == "thread.started":
		s.Joined(e.ThreadID)
	case e.Type == "turn.completed":
		s.completed, s.usedTokens = true, e.Usage.Input > 0
	case e.Type == "turn.failed":
		s.failure = e.Error.Message
	case e.Type == "error" && strings.HasPrefix(e.Message, "Reconnecting"):
		s.Notice(e.Message)
	case e.Type == "item.completed" && item.Type == "agent_message":
		s.Said(item.Text)
	case e.Type == "item.started" && item.Command+item.Tool+item.Query != "":
		s.Used(agent.Call{
			Tool: strings.TrimSuffix(item.Type, "_execution"), Command: item.Command, Subject: item.Tool + item.Query,
		})
	case e.Type == "item.completed" &&
		(item.Type == "command_execution" || item.Type == "file_change" || item.Type == "mcp_tool_call"):
		for _, change := range item.Changes {
			s.Used(agent.Call{Tool: "edit", Subject: change.Path})
		}
		s.BeforeRequest()
	}
}

func (s *stream) recorded(e entry) {
	p := e.Payload
	if u := p.Usage; e.Type == "token_usage_record" {
		s.Meter.Count(p.ResponseID, p.Model, price.Tokens{
			Input: u.Input - u.CacheRead - u.CacheWrite, Output: u.Output, CacheRead: u.CacheRead,
			CacheWrite: u.CacheWrite,
		})
	}
	for _, w := range []window{p.Limits.Primary, p.Limits.Secondary} {
		if w.UsedPercent >= 100 {
			s.resetsAt = max(s.resetsAt, w.ResetsAt)
		}
	}
}

func (s *stream) outcome() (task.Reply, error) {
	if s.completed {
		return s.Reply, nil
	} else if s.failure == "" {
		return s.Unfinished()
	}
	status := 0
	if match := regexp.MustCompile(`status:? (\d{3})\b`).FindStringSubmatch(s.failure); match != nil {
		status, _ = strconv.Atoi(match[1])
	}
	return s.Fail(agent.Failure{
		Fault: agent.Diagnose(status, s.failure), Cause: s.failure, Until: time.Unix(s.resetsAt, 0),
	})
}
