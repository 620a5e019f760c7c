package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"temper/internal/task"
)

// What is kept of one turn is bounded.
const (
	maxMessage = 8 << 10
	maxAnswer  = 1 << 20
	maxDenials = 20
)

// A hang is a turn that Temper cut short. It counts as an iteration without a claim.
type hang string

func (h hang) Error() string { return string(h) }

// iterate gives the agent one turn and stores what came of it.
func (r *run) iterate(ctx context.Context) error {
	t := r.task
	// A usage limit may hold for hours, and what is said meanwhile belongs in this turn.
	if err := r.awaitAccount(ctx); err != nil {
		return err
	} else if _, err := r.listen(false); err != nil {
		return err
	}
	turn, spent := task.Turn{Prompt: Prompt(t), Conversation: t.Conversation}, t.Spend.USD
	heading := fmt.Sprintf("iteration %d of at most %d", len(t.Iterations)+1, t.Spec.Limits.Iterations)
	reply, err := r.take(ctx, r.Agent, turn, task.Event{Kind: task.EventIteration, Text: heading})
	if setback, ok := errors.AsType[*task.Setback](err); ok && setback.Kind == task.LostContext {
		t.Conversation = ""
		if turn.Conversation != "" {
			return r.save(task.Event{
				Kind: task.EventNotice, Text: r.Mask(setback.Cause) + "; starting a fresh conversation",
			})
		}
		// A new conversation filled up within one turn. That is an iteration, which may have got work done.
		reply.Failure = setback.Cause
	} else if err != nil {
		return r.getPast(ctx, err)
	}
	return r.keep(context.WithoutCancel(ctx), reply, t.Spend.USD-spent)
}

// take has an agent take a turn, as soon as the budgets allow. The heading is the turn's first event.
func (r *run) take(ctx context.Context, agent Agent, turn task.Turn, heading task.Event) (reply task.Reply, err error) {
	t := r.task
	defer func() { t.Ceiling = 0 }()
	turn.BudgetUSD, err = r.fund(ctx)
	if err != nil {
		return reply, err
	}
	turn.Prompt, turn.Model, t.MidTurn = r.Mask(turn.Prompt), t.Model(), heading.Kind == task.EventIteration
	if err := r.save(heading); err != nil {
		return reply, err
	}
	if err := r.Ledger.Log(task.Event{Kind: task.EventPrompt, Text: turn.Prompt}); err != nil {
		return reply, err
	}
	reply, err = r.watch(ctx, agent, turn)
	if cut, ok := errors.AsType[hang](err); ok {
		reply.Failure, err = string(cut), nil
	}
	return reply, err
}

// keep stores a finished turn as an iteration.
func (r *run) keep(ctx context.Context, reply task.Reply, cost float64) error {
	if err := r.snapshot(ctx); err != nil {
		return err
	}
	t := r.task
	message, claim := task.ParseClaim(r.Mask(reply.Message), t.Spec.Promise)
	limit := maxMessage
	if t.Spec.WantsAnswer() {
		limit = maxAnswer
	}
	message, commit := task.ParseCommit(message)
	reply.Message, t.CommitMessage = task.Clip(message, limit), cmp.Or(commit, t.CommitMessage)
	reply.Failure = r.Mask(reply.Failure)
	reply.Denied = reply.Denied[:min(len(reply.Denied), maxDenials)]
	for i, denial := range reply.Denied {
		reply.Denied[i] = task.Denial{Call: task.Headline(r.Mask(denial.Call), 200), Allow: r.Mask(denial.Allow)}
		if err := r.Ledger.Log(task.Event{Kind: task.EventDenied, Text: reply.Denied[i].String()}); err != nil {
			return err
		}
	}
	if reply.Failure != "" {
		claim = ""
		if err := r.Ledger.Log(task.Event{Kind: task.EventNotice, Text: reply.Failure}); err != nil {
			return err
		}
	} else {
		for i := range t.Guidance {
			t.Guidance[i].Unread = false
		}
		t.News = nil
	}
	t.Iterations = append(t.Iterations, task.Iteration{Reply: reply, Claim: claim, Snapshot: t.Work, CostUSD: cost})
	t.MidTurn, r.setbacks = false, 0
	return r.save(task.Event{Kind: task.EventSnapshot, Text: string(t.Work)})
}

// watch runs a turn, recording what the agent does and stopping it when it hangs or overspends.
func (r *run) watch(ctx context.Context, agent Agent, turn task.Turn) (task.Reply, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	limits := r.task.Spec.Limits
	silence := time.AfterFunc(limits.Silence, func() {
		stop(hang(fmt.Sprintf("the agent was silent for %s, and was stopped", task.Span(limits.Silence))))
	})
	defer silence.Stop()
	if limits.Turn > 0 {
		defer time.AfterFunc(limits.Turn, func() {
			stop(hang(fmt.Sprintf("the agent used up the %s that one iteration may take", task.Span(limits.Turn))))
		}).Stop()
	}

	var observing sync.Mutex
	turn.Observe = func(event task.Event) {
		observing.Lock()
		defer observing.Unlock()
		silence.Reset(limits.Silence)
		if err := r.observe(event); err != nil {
			stop(err)
		}
	}
	reply, err := agent.Turn(ctx, turn)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return reply, err
}

func (r *run) observe(event task.Event) error {
	t := r.task
	switch event.Kind {
	case task.EventAlive:
		return nil
	case task.EventResponse:
		return r.permit()
	case task.EventSpend:
		t.Spend = t.Spend.Plus(event.Usage)
		return r.save(event)
	case task.EventConversation:
		if t.MidTurn { // A reviewer's is not gone on with.
			t.Conversation = event.Text
		}
		return r.save(event)
	default:
		event.Text = task.Clip(r.Mask(event.Text), maxMessage)
		return r.Ledger.Log(event)
	}
}
