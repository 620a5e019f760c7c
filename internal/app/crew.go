package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"temper/internal/engine"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A crew does the steps of a run that this process holds.
type crew struct {
	run   *job
	trade trade
	graph *engine.Graph
	steps []*task.Task
	jobs  map[int]*job
	// stop ends the steps that are running, and keeps others from starting.
	stop context.CancelCauseFunc

	// queue is held by the one step that is being merged.
	queue sync.Mutex
	// mu guards the run's task, jobs and all below. What has landed changes only under both locks.
	mu     sync.Mutex
	landed map[string]bool
	// failed is the first step that did not land, and trouble the first error in storing one.
	failed  *task.Task
	trouble error
}

// A trade is what differs between runs whose work is code and those whose work is config files.
type trade interface {
	work(ctx context.Context, step *job) error
	land(ctx context.Context, step *job) (bool, error)
	conclude(ctx context.Context) task.Ending
	publish(ctx context.Context) error
}

// conduct does a run's steps, judges what they come to, and stores how it ended.
func (j *job) conduct(ctx context.Context, graph *engine.Graph, steps []*task.Task) error {
	stepping, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	c := &crew{run: j, graph: graph, steps: steps, jobs: map[int]*job{}, stop: stop, landed: landedIn(j.task)}
	if c.trade = c; j.task.Spec.Config != nil {
		c.trade = drafting{c}
	}
	began := time.Now()
	if err := j.become(task.Ending{Status: task.Running}); err != nil {
		return err
	}
	for _, step := range steps {
		j.Watch(task.Event{Kind: task.EventStatus, Text: string(step.Status), Step: step.Step.Name})
	}
	graph.Schedule(stepping, j.task.Run.Workers, c)
	ending := c.trade.conclude(ctx)
	j.task.Ending = ending
	// What has landed is published also after trouble with another step.
	c.noteTrouble(c.trade.publish(context.WithoutCancel(ctx)))
	if c.trouble != nil {
		ending = engine.EndingOf(c.trouble)
	}
	j.task.Spend, j.task.Elapsed = spendOf(steps), j.task.Elapsed+time.Since(began)
	return j.become(ending)
}

func (c *crew) Landed(step int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.landed[c.steps[step].ID]
}

// noteTrouble keeps the first error in storing a step. While steps run, the caller holds c.mu.
func (c *crew) noteTrouble(err error) {
	if c.trouble == nil {
		c.trouble = err
	}
}

// Start takes hold of the steps before any of them works, so that each counts the others when it reserves its share of the budget.
func (c *crew) Start(steps []int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, step := range steps {
		j, err := c.claim(step)
		if err == nil && !j.task.Status.Offered() {
			c.prime(step)
			err = j.become(task.Ending{Status: task.Queued})
		}
		if c.jobs[step] = j; err != nil {
			c.noteTrouble(err)
			c.stop(err)
		}
	}
}

func (c *crew) claim(step int) (*job, error) {
	t := c.steps[step]
	j, err := c.run.claimStep(context.Background(), c.run.project, t)
	if err == nil {
		j.audience = c.run.audience
		j.lease.OnEvent = func(event task.Event) {
			event.Step = t.Step.Name
			c.run.lease.OnEvent(event)
		}
	}
	return j, err
}

// claimStep holds a step of a run that is held already. Another command may have it for a moment.
func (a *App) claimStep(ctx context.Context, project *workspace.Project, t *task.Task) (*job, error) {
	for tries := 1; ; tries++ {
		_, lease, err := a.store.Claim(ctx, t.ID)
		if err == nil {
			return &job{App: a, project: project, task: t, lease: lease}, nil
		}
		if !errors.Is(err, store.ErrHeld) || tries == 50 || wait(ctx) != nil {
			return nil, fmt.Errorf("step %s: %w", t.Step.Name, err)
		}
	}
}

// prime has a step that has done nothing yet start from all that has landed, and tells it of the steps that it builds on.
func (c *crew) prime(step int) {
	const mostSummaries, longestSummary = 12, 600
	t, run := c.steps[step], c.run.task
	if t.Changed() || len(t.Iterations) > 0 {
		return
	}
	t.Spec.Instructions, t.Step.Prior, t.Step.Doubt = run.Spec.Instructions, nil, ""
	if run.Run.Kind != task.BestOf {
		t.Origin, t.Work = c.tip(), run.Work
	}
	t.Spec.Verify.Checks = union(run.Spec.Verify.Checks, t.Spec.Verify.Checks)
	for _, need := range c.graph.Needs(step) {
		earlier := c.steps[need]
		if len(t.Step.Prior) < mostSummaries {
			said := strings.Join(strings.Fields(earlier.Last().Message), " ")
			t.Step.Prior = append(t.Step.Prior, task.Summary{Name: earlier.Step.Name, Text: task.Clip(said, longestSummary)})
		}
		if doubted(earlier) {
			t.Step.Doubt = cmp.Or(earlier.Step.Doubt, earlier.Step.Name)
		}
	}
}

// tip returns the run's origin, moved on to what has landed.
func (c *crew) tip() task.Origin {
	o := c.run.task.Origin
	o.Head, o.Base = c.run.task.Run.Tip, c.run.task.Work
	return o
}

// doubted reports whether a step needs a review whatever the other steps do. One that only leaves
// old failures does not: mending those may be another step's job, and the run's own verdict tells.
func doubted(t *task.Task) bool {
	v := t.Verdict()
	return t.Status == task.NeedsReview && (t.Step.Doubt != "" || v == nil || v.Outcome != task.OldFailures || v.Doubtful)
}

func (c *crew) Do(ctx context.Context, step int) bool {
	c.mu.Lock()
	j := c.jobs[step]
	c.mu.Unlock()
	if j == nil {
		return false
	}
	defer j.release()
	t, landed := j.task, false
	err := j.lease.Holding(ctx, false, func(ctx context.Context) (err error) {
		// A step that cannot land as it is goes back to its agent.
		for again := true; again && err == nil; again = t.Status.Held() {
			if !t.Status.Offered() {
				err = c.trade.work(ctx, j)
			}
			if err == nil && t.Status.Offered() {
				landed, err = c.trade.land(ctx, j)
			}
		}
		if err != nil && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	})
	// Work that was finished when the run was stopped stays finished, and is merged when it is resumed.
	if err != nil && !landed && (ctx.Err() == nil || !t.Status.Offered()) {
		err = j.become(engine.EndingOf(err))
	} else if !landed {
		err = nil
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	c.noteTrouble(err)
	if !landed && ctx.Err() == nil {
		c.failed = cmp.Or(c.failed, t)
		c.run.log(task.Event{Kind: task.EventMerge, Text: t.Step.Name + " has not landed; " + t.Event().Text})
		if c.run.task.Run.FailFast {
			c.stop(task.Ending{Status: task.Cancelled, Reason: "stopped because " + t.Step.Name + " failed"})
		}
	}
	return landed
}

// work runs the loop on a step.
func (c *crew) work(ctx context.Context, j *job) error {
	t := j.task
	files := j.locate(ctx, j.project, &t.Origin)
	if c.run.task.Run.Detects && len(t.Iterations) == 0 && !t.Spec.WantsAnswer() {
		t.Spec.Verify.Checks = union(files.Checks(), t.Spec.Verify.Checks)
	}
	if t.Delegated() {
		return j.delegate(ctx)
	}
	return j.hireAndLoop(ctx, files, func() {})
}

func (c *crew) Skip(step, failed int) {
	c.skip(step, "it builds on "+c.steps[failed].Step.Name+", which failed")
}

func (c *crew) skip(step int, reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	j, err := c.claim(step)
	if err == nil {
		defer j.release()
		err = j.become(task.Ending{Status: task.Skipped, Reason: reason})
	}
	c.noteTrouble(err)
}

func spendOf(steps []*task.Task) (sum task.Usage) {
	for _, step := range steps {
		sum = sum.Plus(step.Spend)
	}
	return sum
}
