// Package engine is the loop: the agent works, the judge checks, and findings go back
// until the goal is met or a limit is reached.
//
// It knows nothing of git, tests or models. Each step is chosen from the task's stored
// state alone, so a task that is stopped anywhere continues as if it had not been.
package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"temper/internal/task"
)

// A Workspace is where the agent works.
type Workspace interface {
	// Restore makes the workspace hold the snapshot, ready for work.
	Restore(ctx context.Context, snapshot task.Snapshot) error
	// Snapshot keeps the workspace's present contents for good.
	Snapshot(ctx context.Context) (task.Snapshot, error)
}

// An Agent works on a goal, one turn at a time.
type Agent interface {
	// Turn returns once nothing that the agent started is running.
	// A *task.Setback is an error that the loop gets past; any other ends the task.
	Turn(ctx context.Context, turn task.Turn) (task.Reply, error)
}

// A Judge checks work without taking the agent's word for anything.
type Judge interface {
	// Prepare studies the base. It runs beside the agent's turn, and its error ends the task.
	Prepare(ctx context.Context) error
	// Judge is called only after Prepare has succeeded.
	Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error)
}

// A Delivery hands work back, finished or not.
type Delivery interface {
	// Deliver is idempotent. It returns ErrApprovalNeeded to leave the task waiting for a person.
	Deliver(ctx context.Context, t *task.Task) (task.Delivered, error)
}

// ErrApprovalNeeded is a Delivery's way to wait for a person.
var ErrApprovalNeeded = errors.New("the work needs approval before it is delivered")

// A Ledger keeps one task's state for the process that holds it. Writes cannot be cancelled:
// what happened is recorded even while the task is being stopped.
type Ledger interface {
	// Save stores the task and appends the event, both or neither.
	Save(t *task.Task, event task.Event) error
	// Log appends an event that changes no state.
	Log(event task.Event) error
	// Pause stops all tasks on an account until a usage limit resets.
	Pause(account string, until time.Time) error
	PausedUntil(account string) (time.Time, error)
	// Guidance returns what a person has told the task beyond its own Guidance. If the last look
	// finds nothing, nobody can tell the task anything until it is saved again.
	Guidance(t *task.Task, last bool) ([]string, error)
	BilledThisMonth() (float64, error)
	BilledToday() (float64, error)
	// Reserve shows choose the state of the run's budget, and stores the Ceiling that it gives the task.
	// No other step reserves in between.
	Reserve(t *task.Task, choose func(task.Pool)) error
}

// A Loop runs a task.
type Loop struct {
	Workspace Workspace
	Agent     Agent
	Judge     Judge
	Delivery  Delivery
	Ledger    Ledger
	// Reviewer is needed only for a task that asks for a review.
	Reviewer Reviewer
	// Examiner is needed only for a task that asks for an exam.
	Examiner Examiner
	// Mask hides secrets in text that is stored or sent to the agent.
	Mask func(string) string
	// Iterated, if set, is called after each iteration, once the judge has spoken on it.
	Iterated func(ctx context.Context)
}

// Run works on t until it ends, and delivers what there is. How it ended is in t; the error
// is for a result that could not be stored. Cancel ctx with a task.Ending to say why.
func (l Loop) Run(ctx context.Context, t *task.Task) error {
	r := &run{Loop: l, task: t, ticked: time.Now()}
	ending := EndingOf(r.work(ctx))
	if t.Step != nil && t.Step.ReviewSource != "" && ending.Status.Done() {
		ending = task.Ending{
			Status: task.NeedsReview, Reason: "builds on " + t.Step.ReviewSource + ", which needs review",
		}
	}
	return r.finish(context.WithoutCancel(ctx), ending)
}

// A run is one process's time with a task.
type run struct {
	Loop
	task *task.Task
	// ticked is the moment up to which the task's Elapsed is counted.
	ticked time.Time
	// clock ends the run when the task's time is up.
	clock *time.Timer
	// setbacks counts the transient failures since the last finished turn.
	setbacks int
	// warned is true once the user has been told that the month's budget is nearly spent.
	warned bool
}

// headStart is how long the agent's workspace has the machine to itself.
// One that needs setting up takes longer, and the judge's is then set up beside it.
const headStart = 500 * time.Millisecond

// work returns the reason why the task ends.
func (r *run) work(parent context.Context) error {
	ctx, stop := context.WithCancelCause(parent)
	var preparing sync.WaitGroup
	defer preparing.Wait()
	defer stop(nil)

	t := r.task
	r.clock = time.AfterFunc(r.timeLeft(), func() { stop(outOfTime(t.ID, t.Spec.Limits)) })
	defer r.clock.Stop()

	t.Ceiling = 0
	err := r.become(task.Ending{Status: task.Running})
	restored := make(chan struct{})
	if !t.Spec.WantsAnswer() {
		preparing.Go(func() {
			select {
			case <-restored:
			case <-time.After(headStart):
			}
			if err := r.Judge.Prepare(ctx); err != nil {
				stop(err)
			}
		})
	}
	if err == nil {
		err = r.Workspace.Restore(ctx, t.Work)
	}
	close(restored)
	reported := len(t.Iterations)
	if awaitsVerdict(t) {
		reported--
	}
	for err == nil {
		if awaitsVerdict(t) {
			preparing.Wait()
			err = r.judge(ctx)
			continue
		}
		if len(t.Iterations) > reported && r.Iterated != nil {
			reported = len(t.Iterations)
			r.Iterated(ctx)
		}
		switch ending, ended := decide(t); {
		case awaitsExam(t, ending):
			err = r.examine(ctx)
		case awaitsReview(t, ending):
			err = r.review(ctx)
		case ended:
			err = r.conclude(ending)
			if err != nil {
				return err
			}
		case outgrown(t):
			err = r.escalate()
		default:
			err = r.iterate(ctx)
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// judge gets a verdict on the last iteration.
func (r *run) judge(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	t := r.task
	verdict, err := r.Judge.Judge(ctx, t.Work)
	if err != nil {
		return err
	}
	if verdict.Tree != t.Work {
		if err := r.Workspace.Restore(ctx, verdict.Tree); err != nil {
			return err
		}
	}
	last := t.Last()
	t.Work, last.Snapshot, last.Verdict = verdict.Tree, verdict.Tree, &verdict
	if needsFreshStart(t) {
		t.Conversation = ""
	}
	text := describe(last)
	if ending, _ := decide(t); awaitsExam(t, ending) || awaitsReview(t, ending) {
		text = "the checks pass"
	}
	return r.save(task.Event{Kind: task.EventVerdict, Text: text})
}

// finish keeps the work of a turn that was cut short, delivers, and stores the ending.
func (r *run) finish(ctx context.Context, ending task.Ending) error {
	t := r.task
	var err error
	if t.MidTurn {
		err = r.snapshot(ctx)
	}
	if err == nil {
		t.Ending = ending
		var delivered task.Delivered
		delivered, err = r.Delivery.Deliver(ctx, t)
		if err == nil {
			t.Delivered = delivered
		}
	}
	switch {
	case errors.Is(err, ErrApprovalNeeded):
		ending = task.Ending{Status: task.AwaitingApproval, Reason: err.Error()}
	case err != nil:
		ending = EndingOf(fmt.Errorf("could not deliver the work: %w", err))
	}
	return r.become(ending)
}

func (r *run) snapshot(ctx context.Context) error {
	if r.task.Spec.WantsAnswer() {
		return nil
	}
	work, err := r.Workspace.Snapshot(ctx)
	if err == nil {
		r.task.Work = work
	}
	return err
}

func (r *run) become(ending task.Ending) error {
	ending.Reason = r.Mask(ending.Reason)
	r.task.Ending = ending
	return r.save(ending.Event())
}

func (r *run) save(event task.Event) error {
	now := time.Now()
	r.task.Elapsed += now.Sub(r.ticked)
	r.ticked = now
	return r.Ledger.Save(r.task, event)
}

func (r *run) timeLeft() time.Duration { return r.task.Spec.Limits.Timeout - r.task.Elapsed }

// EndingOf returns how an error ends a task.
func EndingOf(err error) task.Ending {
	if ending, ok := errors.AsType[task.Ending](err); ok {
		return ending
	}
	if errors.Is(err, context.Canceled) {
		return task.Ending{Status: task.Cancelled, Reason: "stopped on request"}
	}
	problem := task.Explain(err)
	return task.Ending{Status: task.Errored, Reason: problem.Cause, Try: problem.Try}
}
