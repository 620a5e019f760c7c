package acp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"temper/internal/agent"
	"temper/internal/task"
)

// greetingTime is long enough for npx to fetch an agent. One that was started in another mode may never answer.
const greetingTime = 3 * time.Minute

// A session is one turn. The SDK calls it from goroutines of its own.
type session struct {
	*agent.Session
	unoffered
	agent *Agent

	mu sync.Mutex
	// prompted is true while the agent works. Before that it may replay the conversation, which is no news.
	prompted bool
	saying   strings.Builder
	// announced has the calls that have not been shown yet.
	announced map[sdk.ToolCallId]agent.Call
	cost      cost
}

func newSession(s *agent.Session, a *Agent, own string) *session {
	return &session{Session: s, agent: a, announced: map[sdk.ToolCallId]agent.Call{}, cost: cost{dir: own}}
}

// An outcome is how far the talk with the agent came.
type outcome struct {
	// greeted is true once the agent has shown that it speaks the protocol.
	greeted bool
	reason  sdk.StopReason
	err     error
}

var errForgotten = errors.New("the agent no longer has the conversation")

func (s *session) talk(ctx context.Context, toAgent io.Writer, fromAgent io.Reader) outcome {
	conn := sdk.NewClientSideConnection(s, toAgent, fromAgent)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	greeting, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	hello, err := conn.Initialize(greeting, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		err = fmt.Errorf("it speaks version %d", hello.ProtocolVersion)
	}
	if err != nil {
		return outcome{err: err}
	}
	id, options, err := s.join(ctx, conn, hello.AgentCapabilities)
	if err == nil {
		err = s.configure(ctx, conn, id, options)
	}
	if err != nil {
		return outcome{greeted: true, err: err}
	}
	s.setPrompted(true)
	defer s.setPrompted(false)
	response, err := conn.Prompt(ctx, sdk.PromptRequest{
		SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(s.Prompt)},
	})
	return outcome{true, response.StopReason, err}
}

// join goes on with the task's conversation, or starts one. Where the agent cannot go on with one, the task gets none,
// and so each of its prompts is whole.
func (s *session) join(
	ctx context.Context, conn *sdk.ClientSideConnection, can sdk.AgentCapabilities,
) (sdk.SessionId, []sdk.SessionConfigOption, error) {
	id, resumes, none := sdk.SessionId(s.Conversation), can.SessionCapabilities.Resume != nil, []sdk.McpServer{}
	if id == "" {
		created, err := conn.NewSession(ctx, sdk.NewSessionRequest{Cwd: s.Root, McpServers: none})
		if err == nil && (resumes || can.LoadSession) {
			s.Joined(string(created.SessionId))
		}
		return created.SessionId, created.ConfigOptions, err
	}
	s.cost.recall()
	if resumes {
		resumed, err := conn.ResumeSession(ctx, sdk.ResumeSessionRequest{SessionId: id, Cwd: s.Root})
		return id, resumed.ConfigOptions, forgotten(err)
	}
	loaded, err := conn.LoadSession(ctx, sdk.LoadSessionRequest{SessionId: id, Cwd: s.Root, McpServers: none})
	return id, loaded.ConfigOptions, forgotten(err)
}

// forgotten takes any failure to go on for a conversation that is gone, as each agent words that in its own way.
// Any other cause comes up again with the new one.
func forgotten(err error) error {
	if err != nil {
		return errForgotten
	}
	return nil
}

// end says how the turn ended, once the agent has exited.
func (s *session) end(o outcome, stderr string) (task.Reply, error) {
	const authRequired = -32000
	refusal, refused := errors.AsType[*sdk.RequestError](o.err)
	switch {
	case !o.greeted:
		return task.Reply{}, &task.Problem{
			Cause: fmt.Sprintf("%q did not answer in the Agent Client Protocol, and exited with code %d: %s",
				s.agent.Spec.Command, s.Exit(), cmp.Or(strings.TrimSpace(stderr), o.err.Error())),
			Try: "the command that starts it in that mode, often with --acp; " +
				"list what else it needs of your files as read under [sandbox]",
		}
	case errors.Is(o.err, errForgotten):
		return s.Fail(agent.Failure{Fault: agent.Gone})
	case refused && refusal.Code == authRequired:
		return s.Fail(agent.Failure{Fault: agent.BadLogin, Cause: refusal.Message})
	case refused && strings.Contains(string(refusal.Data), "peer disconnected"), o.err != nil && !refused:
		return s.Fail(agent.Failure{
			Cause: strings.TrimSpace(fmt.Sprintf("the agent exited with code %d in mid-turn. %s", s.Exit(), stderr)),
		})
	case refused:
		cause := task.Headline(strings.TrimSpace(refusal.Message+" "+string(refusal.Data)), 500)
		// The protocol's own name for any failure would be read as the service's.
		fault := agent.Diagnose(0, strings.TrimPrefix(cause, "Internal error"))
		return s.Fail(agent.Failure{Fault: fault, Cause: cause})
	case o.reason != sdk.StopReasonEndTurn:
		return s.Fail(agent.Failure{Cause: "the agent's turn ended with " + string(o.reason)})
	}
	return s.Reply, nil
}
