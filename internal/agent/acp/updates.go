package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"temper/internal/agent"
	"temper/internal/proc"
	"temper/internal/task"
)

// maxMessage bounds one line of the protocol, and what is kept of one message of the agent's.
const maxMessage = 64 << 20

// takeUpdates returns where the agent's output goes. Updates are taken in at once, which holds back an agent that
// writes faster than that, and all else goes on to the SDK. That would queue updates, and hang up after a thousand.
func (s *session) takeUpdates(toSDK io.Writer) *proc.Lines {
	return &proc.Lines{Max: maxMessage, Each: func(line []byte) {
		var update struct{ Params sdk.SessionNotification }
		if gjson.GetBytes(line, "method").Str != sdk.ClientMethodSessionUpdate {
			fmt.Fprintf(toSDK, "%s\n", line)
		} else if json.Unmarshal(line, &update) == nil {
			_ = s.SessionUpdate(context.Background(), update.Params) // It never fails.
		}
	}}
}

func (s *session) setPrompted(prompted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.finishMessage()
	s.prompted = prompted
}

func (s *session) finishMessage() {
	s.Said(strings.TrimSpace(s.saying.String()))
	s.saying.Reset()
}

// SessionUpdate takes in what the agent says, does and spends.
func (s *session) SessionUpdate(_ context.Context, news sdk.SessionNotification) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.prompted {
		return nil
	}
	s.Observe(task.Event{Kind: task.EventAlive})
	switch u := news.Update; {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		if s.saying.Len() < maxMessage {
			s.saying.WriteString(u.AgentMessageChunk.Content.Text.Text)
		}
	case u.ToolCall != nil:
		s.finishMessage()
		s.Reply.Message = ""
		call := u.ToolCall
		s.announced[call.ToolCallId] = agent.Call{Tool: cmp.Or(string(call.Kind), "tool")}
		s.progress(call.ToolCallId, call.Title, call.Status)
	case u.ToolCallUpdate != nil:
		title, _ := u.ToolCallUpdate.Title.Value()
		status, _ := u.ToolCallUpdate.Status.Value()
		s.progress(u.ToolCallUpdate.ToolCallId, title, status)
	case u.UsageUpdate != nil && u.UsageUpdate.Cost != nil:
		if more := s.cost.advance(*u.UsageUpdate.Cost); more > 0 {
			s.Meter.Add(task.Usage{Model: s.Model, USD: more, Reported: true})
		}
	}
	return nil
}

// progress notes what is new about a call. It is shown once it runs, as until then it may be called just "Shell".
func (s *session) progress(id sdk.ToolCallId, title string, status sdk.ToolCallStatus) {
	call, unshown := s.announced[id]
	if !unshown {
		return
	}
	call.Subject = cmp.Or(title, call.Subject)
	s.announced[id] = call
	if status != "" && status != sdk.ToolCallStatusPending {
		delete(s.announced, id)
		s.Used(call)
		s.BeforeRequest()
	}
}

// RequestPermission gives leave for this once, so that the agent stores no rule in the project.
func (s *session) RequestPermission(
	_ context.Context, request sdk.RequestPermissionRequest,
) (response sdk.RequestPermissionResponse, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.prompted { // Some agents announce a call in no other way, and what they said before it was not final.
		s.finishMessage()
		s.Reply.Message = ""
		title, _ := request.ToolCall.Title.Value()
		kind, _ := request.ToolCall.Kind.Value()
		s.announced[request.ToolCall.ToolCallId] = agent.Call{Tool: cmp.Or(string(kind), "tool"), Subject: title}
	}
	for _, kind := range []sdk.PermissionOptionKind{
		sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindAllowAlways,
	} {
		for _, option := range request.Options {
			if option.Kind == kind {
				response.Outcome.Selected = &sdk.RequestPermissionOutcomeSelected{OptionId: option.OptionId}
				return response, nil
			}
		}
	}
	response.Outcome.Cancelled = &sdk.RequestPermissionOutcomeCancelled{}
	return response, nil
}
