package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/proc"
	"temper/internal/task"
)

// maxEvent bounds one line of a stream. An edit's result can hold the whole file.
const maxEvent = 64 << 20

// A Session is one turn of a Program: what it has said, spent and been refused so far.
type Session struct {
	task.Turn
	Meter Meter
	Reply task.Reply
	// Root is the workspace's folder.
	Root string

	program *Program
	shell   Shell
	journal *Journal
	started bool
	exit    int
	stderr  string
}

// Begin returns the session for a turn.
func (p *Program) Begin(shell Shell, turn task.Turn) *Session {
	return &Session{Turn: turn, Meter: NewMeter(p.Prices, turn.Observe), Root: shell.Root(), program: p, shell: shell}
}

// Stream runs the program on the turn's prompt, and hands each line of its output to read.
func Stream[Event any](ctx context.Context, s *Session, args []string, env proc.Env, read func(Event)) (err error) {
	stderr := &proc.Tail{Max: 1000}
	stdout := jsonLines(func(event Event) {
		s.Observe(task.Event{Kind: task.EventAlive})
		read(event)
	})
	path := s.program.Path
	if s.program.Sandbox.Backend == task.SandboxDocker {
		path = s.program.Name
	}
	err = s.Exec(ctx, proc.Command{
		Argv: append([]string{path}, args...), Env: s.program.Login.Env.With(env).List(),
		Stdin: s.Prompt, Stdout: stdout, Stderr: stderr,
	}, stdout.Flush)
	s.stderr = ansi.Strip(stderr.String())
	return err
}

func jsonLines[Event any](read func(Event)) *proc.Lines {
	return &proc.Lines{Max: maxEvent, Each: func(line []byte) {
		// A field whose type differs between events is left empty, and the others are still read.
		var event Event
		_ = json.Unmarshal(line, &event)
		read(event)
	}}
}

// Joined notes that the program has started, and in which conversation.
func (s *Session) Joined(conversation string) {
	s.started = true
	if conversation != s.Conversation {
		s.Conversation = conversation
		s.Observe(task.Event{Kind: task.EventConversation, Text: conversation})
	}
}

// Said notes a whole message, which is the final one unless more follows. It takes no part of one,
// since half a secret could not be masked.
func (s *Session) Said(text string) {
	if text != "" {
		s.Reply.Message = text
		s.Observe(task.Event{Kind: task.EventSaid, Text: text})
	}
}

// Used notes a tool call. What was said before it was not final.
func (s *Session) Used(call Call) {
	s.Reply.Message = ""
	s.Observe(task.Event{Kind: task.EventTool, Text: call.describe(s.Root)})
}

// Notice tells the user of something that does not end the turn.
func (s *Session) Notice(text string) { s.Observe(task.Event{Kind: task.EventNotice, Text: text}) }

// BeforeRequest notes that the model is to be asked again, which the loop prevents if the budget is spent.
func (s *Session) BeforeRequest() { s.Observe(task.Event{Kind: task.EventResponse}) }

// Exit returns the exit code of the turn's command.
func (s *Session) Exit() int { return s.exit }

// Unfinished is the outcome of a program that exited without saying how its turn ended.
func (s *Session) Unfinished() (task.Reply, error) {
	p := s.program
	if s.started {
		return s.Fail(Failure{
			Cause: strings.TrimSpace(fmt.Sprintf("%s exited with code %d in mid-turn. %s", p.Title, s.exit, s.stderr)),
		})
	}
	if fault := Diagnose(0, s.stderr); fault == Gone || fault == BadLogin {
		return s.Fail(Failure{Fault: fault, Cause: s.stderr})
	}
	return task.Reply{}, p.Mismatch(fmt.Sprintf("exited with code %d before it started: %s", s.exit, s.stderr))
}

// Mismatch is the error for a program that does not behave as the tested version does.
func (p *Program) Mismatch(what string) error {
	return &task.Problem{
		Cause: p.Title + " " + what,
		Try:   fmt.Sprintf("npm install -g %s@%s, which Temper is tested with", p.Package, p.Version),
	}
}
