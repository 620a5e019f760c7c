package opencode

import (
	"cmp"
	"strings"

	"temper/internal/agent"
	"temper/internal/price"
	"temper/internal/task"
)

// An event is one line of OpenCode's stream, of any type.
type event struct {
	Type, SessionID string
	Part            part
	Error           struct {
		Name string
		Data struct {
			Message    string
			StatusCode int
		}
	}
}

type part struct {
	Text, Tool, Reason string

	State struct {
		Error string
		Input struct{ Command, FilePath, Pattern, URL, Query string }
	}
	Cost   float64
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

// A stream is the state of one turn. OpenCode calls each response a step.
type stream struct {
	*agent.Session
	agent *Agent

	// reason is why the latest step ended, and is empty during one.
	reason  string
	failure *agent.Failure
}

func (s *stream) read(e event) {
	if e.SessionID != "" {
		s.Joined(e.SessionID)
	}
	switch e.Type {
	case "step_start":
		// OpenCode gets past some errors, as by condensing a full conversation.
		s.reason, s.failure, s.Reply.Message = "", nil, ""
	case "text":
		s.Said(e.Part.Text)
	case "tool_use":
		in := e.Part.State.Input
		call := agent.Call{
			Tool: e.Part.Tool, Command: in.Command, Subject: cmp.Or(in.FilePath, in.Pattern, in.URL, in.Query),
		}
		s.Used(call)
		if strings.Contains(e.Part.State.Error, "rule which prevents you") {
			s.Denied(call, s.allowFor(call, e.Part.State.Error))
		}
	case "step_finish":
		s.count(e.Part)
		s.reason = e.Part.Reason
		if s.reason == "tool-calls" {
			s.BeforeRequest()
		}
	case "error":
		cause := cmp.Or(e.Error.Data.Message, e.Error.Name)
		named := map[string]agent.Fault{
			"ContextOverflowError": agent.Full, "ProviderAuthError": agent.BadLogin,
		}[e.Error.Name]
		s.failure = &agent.Failure{Fault: cmp.Or(named, agent.Diagnose(e.Error.Data.StatusCode, cause)), Cause: cause}
	}
}

func (s *stream) allowFor(call agent.Call, refusal string) string {
	if strings.Contains(refusal, "external_directory") {
		return ""
	}
	return agent.AllowFor(s.agent.Stacks, call.Command, s.agent.commands())
}

func (s *stream) count(p part) {
	t := p.Tokens
	usage := s.Meter.Price(s.Model, price.Tokens{
		Input: t.Input, Output: t.Output + t.Reasoning, CacheRead: t.Cache.Read, CacheWrite: t.Cache.Write,
	})
	// OpenCode says 0 of a model whose price it does not know.
	usage.USD = cmp.Or(p.Cost, usage.USD)
	s.Meter.Add(usage)
}

func (s *stream) outcome() (task.Reply, error) {
	switch {
	case s.failure != nil:
		return s.Fail(*s.failure)
	case s.reason == "" || s.reason == "tool-calls":
		return s.Unfinished()
	case s.reason != "stop":
		return s.Fail(agent.Failure{Cause: "the model's reply was not whole (" + s.reason + ")"})
	}
	return s.Reply, nil
}
