// Package builtin is Temper's own agent: a loop of five tools, on any provider.
//
// Its tools stay inside the worktree unless a rule says otherwise. All that they show the model is masked.
// Each request begins with the one before, byte for byte, until the conversation has to be shortened.
package builtin

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"strings"
	"time"

	"temper/internal/agent"
	"temper/internal/llm"
	"temper/internal/secret"
	"temper/internal/task"
)

//go:embed prompts/system.md
var systemPrompt string

// A turn that passes one of these limits ends as an iteration without a claim.
const (
	maxReplies = 200
	// maxRepeats is how many replies in a row may only repeat earlier calls, with the same results.
	maxRepeats = 4
	// maxCutOff is how many replies in a row may be cut off.
	maxCutOff = 2
)

// afterCutOff is said to a model whose reply was too long. The services that cannot continue one would otherwise be
// asked the same again, and answer the same.
const afterCutOff = "Your reply was cut off at its length limit, and none of it was used. " +
	"Go on in smaller steps: think less at a time, and write a large file in several calls."

// Agent is the built-in agent.
type Agent struct {
	agent.Program
	client llm.Client
	rules  rules
	tools  []llm.Tool
	// unready is why the provider cannot be used. A dry run goes ahead all the same.
	unready error
}

// New opens the user's provider.
func New(_ context.Context, cfg agent.Config) (_ agent.Agent, err error) {
	product := agent.Product{Name: "builtin", Title: "the built-in agent"}
	a := &Agent{Program: agent.Program{Product: product, Config: cfg}}
	a.rules, err = newRules(cfg)
	if err != nil {
		return nil, err
	}
	a.client, a.unready = cfg.Client()
	if a.unready == nil {
		a.unready = a.client.Ready()
	}
	a.Spec.Model, a.Login.Payer = a.client.Model, a.client.Payer
	a.tools, err = a.rules.tools()
	return a, err
}

// Ready fails if the provider lacks its key, its program or a model.
func (a *Agent) Ready() error { return a.unready }

// Permissions says what the agent may do.
func (a *Agent) Permissions() []string {
	return a.Describe("read and edit its worktree, with shell commands that stay inside it",
		"run "+strings.Join(a.Commands(), ", "))
}

// A session is one turn.
type session struct {
	*agent.Session
	agent   *Agent
	shell   agent.Shell
	history *conversation
	spent   float64
	// seen has a hash of each call with its result.
	seen map[[sha256.Size]byte]bool
}

// Turn asks the model and runs its tools, until it replies without calling one.
func (a *Agent) Turn(ctx context.Context, shell agent.Shell, turn task.Turn) (task.Reply, error) {
	s := &session{Session: a.Begin(shell, turn), agent: a, shell: shell, seen: map[[sha256.Size]byte]bool{}}
	var err error
	s.history, err = openConversation(a.State, turn.Conversation, a.client.Service.Name+" "+a.client.Model)
	if err != nil {
		return s.Fail(agent.Failure{Fault: agent.Gone})
	}
	s.Root = resolve(s.Root)
	s.history.prompt(s.mask(turn.Prompt))
	s.history.Masked = s.history.Masked || strings.Contains(turn.Prompt, secret.Hidden)

	for replies, repeats := 0, 0; ; replies++ {
		switch {
		case replies == maxReplies:
			return s.Fail(agent.Failure{
				Cause: fmt.Sprintf("the model was still calling tools after %d replies", maxReplies),
			})
		case repeats == maxRepeats:
			return s.Fail(agent.Failure{Cause: "the model kept making the same calls, with the same results"})
		case s.overBudget():
			return s.Fail(agent.Failure{Cause: "the budget ran out in mid-turn"})
		}
		reply, err := s.ask(ctx)
		if err != nil {
			return s.fail(err)
		}
		s.Said(strings.TrimSpace(reply.Text))
		results, progressed := s.answer(ctx, reply.Calls)
		repeats++
		if progressed {
			repeats = 0
		}
		if err := errors.Join(s.history.add(reply, results), context.Cause(ctx)); err != nil {
			return task.Reply{}, err
		}
		s.Joined(s.history.id)
		if len(reply.Calls) == 0 {
			return s.Reply, nil
		}
	}
}

// ask gets the model's next reply. Where the model's context turns out too small, it shortens the conversation to fit.
// Where the reply is cut off, it asks for a shorter one.
func (s *session) ask(ctx context.Context) (llm.Message, error) {
	for cutOff := 0; ; {
		if s.history.size() > s.history.Limit && s.history.shorten() {
			s.Notice("the conversation was shortened to fit the model's context")
		}
		reply, err := s.agent.client.Ask(ctx, llm.Request{
			System: systemPrompt, Tools: s.agent.tools, Messages: s.history.Messages, Reason: true,
			OnText: func(string) { s.Observe(task.Event{Kind: task.EventAlive}) },
		}, func(event task.Event) {
			s.spent += event.Usage.USD
			s.Observe(event)
		})
		failure, known := errors.AsType[*llm.Error](err)
		switch {
		case known && failure.Kind == llm.TooLong && s.history.tighten():
		case known && failure.Kind == llm.CutOff && cutOff+1 < maxCutOff && !s.overBudget():
			cutOff++
			s.Notice("the model's reply was cut off, so it is asked to go on in smaller steps")
			s.history.Messages = append(s.history.Messages, llm.Message{Text: afterCutOff})
		default:
			return reply, err
		}
	}
}

func (s *session) overBudget() bool { return s.BudgetUSD > 0 && s.spent >= s.BudgetUSD }

func (s *session) fail(err error) (task.Reply, error) {
	failure, known := errors.AsType[*llm.Error](err)
	if !known {
		return task.Reply{}, err
	}
	f := agent.Failure{Fault: agent.FaultOf(failure.Kind), Cause: s.agent.client.Service.Name + ": " + failure.Cause}
	if failure.RetryAfter > 0 {
		f.Until = time.Now().Add(failure.RetryAfter)
	}
	switch {
	case f.Fault == agent.Full && s.Conversation == "":
		return task.Reply{}, &task.Problem{
			Cause: "the task does not fit the context of " + s.agent.client.Model + ": " + failure.Cause,
			Try:   "a model with a larger context, a shorter goal, or --no-instructions",
		}
	case f.Fault == agent.Full, f.Fault == agent.Limited, f.Fault == agent.Unavailable, f.Fault == agent.Unknown:
		return s.Fail(f)
	}
	return task.Reply{}, s.agent.client.Explain(err)
}

// mask hides secrets, and remembers that the model has been shown a mask for one.
func (s *session) mask(text string) string {
	masked := s.agent.Mask(text)
	s.history.Masked = s.history.Masked || masked != text
	return masked
}
