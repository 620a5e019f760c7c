package tasks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/proc"
	"temper/internal/task"
)

// DetachedCommand is the argument with which Temper is started to see a task through. It must lead to RunDetached.
const DetachedCommand = "detached"

// A detachRequest is all that a detached process needs to do what the one that started it was asked.
type detachRequest struct {
	Options scope.Options
	// Either Request is set, or Resume names a task.
	Request    *coding.Request
	Resume     string
	Resumption Resumption
}

// A detachReply is what a detached process sends back: any events, and then either a receipt or a problem.
type detachReply struct {
	Event   *task.Event     `json:",omitempty"`
	Receipt *record.Receipt `json:",omitempty"`
	Problem *task.Problem   `json:",omitempty"`
}

// Detach is coding.Run in a process of its own, which outlives this one. It returns as soon as the task is stored,
// with its receipt so far. A request that Run would refuse is refused here too, and nothing is left running.
func Detach(ctx context.Context, u *scope.User, r coding.Request) (record.Receipt, error) {
	// Only this process can ask whether to trust the project.
	if _, err := u.Project(ctx, scope.Source{OfferTrust: true}); err != nil {
		return record.Receipt{}, err
	}
	return dispatch(u, detachRequest{Request: &r})
}

// DetachResume is to Resume what Detach is to coding.Run.
func DetachResume(_ context.Context, u *scope.User, ref string, r Resumption) (record.Receipt, error) {
	return dispatch(u, detachRequest{Resume: ref, Resumption: r})
}

// dispatch has the other process store the task as well, so that there is no moment at which nobody holds it.
// It takes no context: once the task is about to run, its id must not get lost.
func dispatch(u *scope.User, request detachRequest) (record.Receipt, error) {
	if u.Revision != nil {
		return record.Receipt{}, errors.New("work on a revision cannot be detached")
	}
	request.Options = u.Options
	text, err := json.Marshal(request)
	if err != nil {
		return record.Receipt{}, err
	}
	replies, err := proc.Detach([]string{DetachedCommand}, u.Dir, u.OwnEnv(), string(text))
	if err != nil {
		return record.Receipt{}, fmt.Errorf("start a detached process: %w", err)
	}
	defer replies.Close()
	for decoder := json.NewDecoder(replies); ; {
		var reply detachReply
		err := decoder.Decode(&reply)
		switch {
		case err != nil:
			return record.Receipt{}, &task.Problem{
				Cause: "the detached process ended before it had stored the task", Try: "run it without --detach",
			}
		case reply.Problem != nil:
			return record.Receipt{}, reply.Problem
		case reply.Receipt != nil:
			return *reply.Receipt, nil
		case reply.Event != nil:
			u.Event(*reply.Event)
		}
	}
}

// RunDetached is the detached process's side of Detach. It returns when the task has ended.
func RunDetached(ctx context.Context, c scope.Caller, open scope.Opener, in io.Reader, out io.Writer) error {
	var request detachRequest
	if err := json.NewDecoder(in).Decode(&request); err != nil {
		return task.Invalid("this command is for Temper's own use", "temper run --detach GOAL")
	}
	// Nobody reads on after the first receipt or problem.
	var mu sync.Mutex
	answered := false
	send := func(reply detachReply) {
		mu.Lock()
		defer mu.Unlock()
		if !answered {
			answered = json.NewEncoder(out).Encode(reply) != nil || reply.Event == nil
		}
	}
	request.Options.Dir = c.Dir
	c.Options = request.Options
	c.UI = scope.UI{Event: func(event task.Event) { send(detachReply{Event: &event}) }}
	u, err := open(ctx, c)
	if err != nil {
		send(detachReply{Problem: new(task.Explain(err).Masked(scope.NewMasker(c).Mask))})
		return err
	}
	defer u.Close()
	receipt, err := request.do(ctx, u, runner.Options{Begun: func(r record.Receipt) { send(detachReply{Receipt: &r}) }})
	if err != nil {
		send(detachReply{Problem: new(task.Explain(err).Masked(u.Mask))})
		return err
	}
	send(detachReply{Receipt: &receipt})
	return nil
}

func (r detachRequest) do(ctx context.Context, u *scope.User, o runner.Options) (record.Receipt, error) {
	if r.Request == nil {
		return resume(ctx, u, r.Resume, r.Resumption, o)
	}
	return run(ctx, u, *r.Request, o)
}

func run(ctx context.Context, u *scope.User, r coding.Request, o runner.Options) (record.Receipt, error) {
	p, err := u.Project(ctx, scope.Source{})
	if err != nil {
		return record.Receipt{}, err
	}
	return coding.Run(ctx, p, r, o)
}
