// Package tasks has what a person does to a stored task of any kind: resume, guide, approve, merge, discard, roll back
// or cancel it, here or in a process of its own. It is the one place that chooses between the kinds for that.
package tasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/configs"
	"temper/internal/app/landing"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/task"
)

type decision func(context.Context, record.Found) (record.Receipt, error)

// A kind has the operations that differ between tasks for code and tasks for config files.
type kind struct {
	approve, merge, mergeUnjudged, discard, restore decision

	rollback func(ctx context.Context, f record.Found, force bool) (record.Receipt, error)
	resume   func(coding.SandboxOptions) runner.KindOf
}

// find returns a task with its kind.
func find(ctx context.Context, u *scope.User, ref string) (record.Found, kind, error) {
	f, err := record.Find(ctx, u, ref)
	if err != nil {
		return f, kind{}, err
	}
	if err := f.RefuseCopy(u); err != nil {
		return f, kind{}, err
	}
	if f.Spec.Config == nil {
		mergeBy := func(judge landing.Judge) decision {
			return func(ctx context.Context, f record.Found) (record.Receipt, error) {
				return landing.Merge(ctx, f, judge)
			}
		}
		return f, kind{
			landing.Approve, mergeBy(coding.JudgeOn), mergeBy(nil), landing.Discard, landing.Restore,
			landing.Rollback, coding.KindWith,
		}, nil
	}
	// A change is written under the policy of the project that the user is in, and needs no sandbox.
	return f, kind{
		approve: func(ctx context.Context, f record.Found) (record.Receipt, error) {
			return configs.Approve(ctx, u, f)
		},
		merge: func(ctx context.Context, f record.Found) (record.Receipt, error) { return configs.Merge(ctx, u, f) },
		mergeUnjudged: func(context.Context, record.Found) (record.Receipt, error) {
			return record.Receipt{}, task.Invalid("--no-verify is for work on a branch", "leave it out")
		},
		discard: configs.Discard, restore: configs.Restore, rollback: configs.Rollback,
		resume: func(coding.SandboxOptions) runner.KindOf { return configs.KindOf },
	}, nil
}

// Approve accepts work that needs review, or writes a change that awaits approval.
func Approve(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	f, k, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	return k.approve(ctx, f)
}

// Merge brings a task's work into the user's checkout, once the tree that would result has been judged. Work that is
// not completed needs a yes first. A person is offered an update for work that does not go with today's base.
func Merge(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	f, k, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	r, err := k.merge(ctx, f)
	if !errors.Is(err, landing.ErrBehind) || f.Disposition != "" || u.Yes || u.Ask == nil ||
		!u.Ask(u.Mask(err.Error())+"\nHave the agent bring it up to date, and then merge it?") {
		return r, err
	}
	r, err = Update(ctx, u, f.ID)
	if err != nil || r.Disposition != "" {
		return r, err
	}
	return Merge(ctx, u, r.TaskID)
}

// MergeUnjudged is Merge without the checks and the user's commit hooks. The receipt says so where that matters.
func MergeUnjudged(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	f, k, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	return k.mergeUnjudged(ctx, f)
}

// Discard withdraws a task's work. Merge can still bring it back until it is pruned.
func Discard(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	f, k, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	return k.discard(ctx, f)
}

// Restore takes a discard back, unless the work has been pruned since.
func Restore(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	f, k, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	return k.restore(ctx, f)
}

// Rollback gives the files that a task wrote their earlier bytes again. Unless it is forced, it changes nothing
// where one has been edited since. "last" is the newest task that is still in the user's files.
func Rollback(ctx context.Context, u *scope.User, ref string, force bool) (record.Receipt, error) {
	f, k, err := find(ctx, u, record.LastInFiles(ctx, u, ref))
	if err != nil {
		return record.Receipt{}, err
	}
	return k.rollback(ctx, f, force)
}

// A Resumption says how to go on with a task or a run.
type Resumption struct {
	runner.Resumption
	coding.SandboxOptions
}

// Resume goes on with a task that has stopped, with its budget, permissions and conversation.
// A step goes on with its run.
func Resume(ctx context.Context, u *scope.User, ref string, r Resumption) (record.Receipt, error) {
	return resume(ctx, u, ref, r, runner.Options{})
}

func resume(ctx context.Context, u *scope.User, ref string, r Resumption, o runner.Options) (record.Receipt, error) {
	f, k, err := find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	// Guidance has set it going already, so this waits for its end, as it would have for its own.
	for f.Status.Held() && isFollowingUp(ctx, f) {
		if o.Begun != nil {
			return f.Receipt(ctx), nil
		}
		if err := f.Refresh(ctx); err != nil {
			return record.Receipt{}, err
		}
	}
	return runner.Resume(ctx, f, r.Resumption, o, k.resume(r.SandboxOptions))
}

func isFollowingUp(ctx context.Context, f record.Found) bool {
	steps, _ := f.Steps(ctx) // Resuming meets any error too.
	return slices.ContainsFunc(append(steps, f.Task), func(t *task.Task) bool { return t.FollowedUp != "" })
}

// Cancel stops a running task, and returns once its work is saved.
func Cancel(ctx context.Context, u *scope.User, ref string) (record.Receipt, error) {
	f, err := record.Find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	if !f.Status.Held() {
		return record.Receipt{}, task.Invalid(fmt.Sprintf("task %s is not running: it is %s", f.ID, f.Status), "")
	}
	ctx, stop := context.WithTimeoutCause(ctx, time.Minute, &task.Problem{
		Kind: task.Conflict, Cause: "task " + f.ID + " has been asked to stop, but its process has not answered",
		Try: "see whether it is suspended",
	})
	defer stop()
	for f.Status.Held() {
		if err := record.RequestStop(ctx, u.Store, f.ID); err != nil {
			return record.Receipt{}, err
		}
		if err := f.Refresh(ctx); err != nil {
			return record.Receipt{}, err
		}
	}
	f.FetchWork(ctx)
	return f.Receipt(ctx), nil
}
