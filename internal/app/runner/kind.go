// Package runner sees a task that this process holds to its end, whatever its kind. It owns the lease, the events,
// the hooks and the notifications, the order of a run's steps, and going on with a task that has stopped.
//
// What differs between tasks for code and tasks for config files is behind Kind.
package runner

import (
	"context"
	"errors"

	"temper/internal/app/record"
	"temper/internal/task"
)

// A Kind does the work of one task, or of one run and its steps.
type Kind interface {
	// Describe returns the first lines of a task or a run.
	Describe(t *task.Task, steps []*task.Task) []string
	// Work runs the loop on a task or a step. How that ended is in the task. It may return ErrLeft.
	Work(ctx context.Context, h *Held) error
	// Deliver takes the work of a task that has ended as far as was asked. It returns notes for the receipt.
	Deliver(ctx context.Context, h *Held) (notes []string, err error)
	// Close frees whatever Prepare has taken and Work has not used.
	Close()

	Lander
	Reopener
}

// A Lander puts the work of a run's steps together.
type Lander interface {
	// Land adds a finished step's work to the run's, or sends the step back. One step lands at a time.
	Land(ctx context.Context, r *Run, step *Held) (landed bool, err error)
	// Conclude says how a run ends, once none of its steps is running.
	Conclude(ctx context.Context, r *Run) task.Ending
	// Publish hands on what has landed, however the run ends.
	Publish(ctx context.Context, r *Run) error
}

// A Reopener readies stored tasks to go on.
type Reopener interface {
	// Replan returns a run's steps as they are to go on.
	Replan(ctx context.Context, run record.Found) (Plan, error)
	// Reopen changes what only this kind knows of a task, a run or a step. It returns the resumption to apply to it.
	Reopen(ctx context.Context, t *task.Task, r Resumption) (Resumption, error)
	// Prepare fails unless the tasks can be worked on. It returns notices for the user.
	Prepare(ctx context.Context, tasks ...*task.Task) (notices []string, err error)
}

// A Plan is the steps of a run that goes on.
type Plan struct {
	Steps []*task.Task
	// Added are those of the Steps that are not stored yet. Dropped are stored, and no longer part of the run.
	Added, Dropped []*task.Task
	// Digest, if set, is that of the workflow's file as the steps now follow it.
	Digest  string
	Notices []string
}

// ErrLeft means that a task has been left to the workers, with nobody following it.
var ErrLeft = errors.New("the task is with the workers")
