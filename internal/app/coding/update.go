package coding

import (
	"context"
	"errors"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/detect"
	"temper/internal/task"
)

// JudgeOn gives the verdict on a tree by a task's rules and its exam, against another base. It is a landing.Judge.
func JudgeOn(
	ctx context.Context, f record.Found, base task.Origin, tree task.Snapshot, report func(task.Event),
) (v task.Verdict, _ error) {
	p, err := f.Scope.Project(ctx, scope.Source{})
	if err != nil {
		return v, err
	}
	t := *f.Task
	t.Spec.Sandbox, err = reconfine(ctx, p, t.Spec, SandboxOptions{})
	if err != nil {
		return v, err
	}
	t.Spec.Verify = checksOn(ctx, p, t.Spec.Verify, base)
	v, err = judgeTree(ctx, p, base, t.Spec, tree, report)
	if err != nil {
		return v, err
	}
	v = asItStands(v, tree)
	if v.Outcome == task.Fail {
		return v, nil
	}
	err = regrade(ctx, p, t, base, &v, report)
	return v, err
}

// checksOn returns the checks for another base. Those that were detected come from that one.
func checksOn(ctx context.Context, p *scope.Project, spec task.VerifySpec, base task.Origin) task.VerifySpec {
	if len(spec.Checks) > 0 && len(spec.Detected) == 0 {
		return spec
	}
	return spec.Named().With(detect.Checks(p.Stacks, locate(ctx, p, &base)))
}

// catchUp readies the work of a task that goes on. It moves that onto today's base where this was asked for, or where
// a follow-up is to work that could not be merged. Work that differs from what was judged is judged first.
func (k *kind) catchUp(ctx context.Context, t *task.Task, r runner.Resumption) error {
	if t.Run != nil {
		return nil
	}
	rewords := r.FollowUp && t.Reword
	if rewords {
		t.Onto, t.Reword = "", false
	}
	if t.Step == nil && (r.Update || r.FollowUp && t.Behind || rewords) {
		if err := moveOntoToday(ctx, k.scope, t); err != nil {
			return err
		}
	}
	if last := t.Last(); last != nil && last.Verdict != nil && t.Verdict() == nil && !t.MidTurn {
		t.SetVerdict(nil)
	}
	if r.FollowUp {
		t.FollowedUp = t.Work
	}
	return nil
}

// today returns what a task would start from now, on the branch that it is to go into.
func today(ctx context.Context, p *scope.Project, t *task.Task) (task.Origin, error) {
	o, target := t.Origin, t.Spec.Workspace.Target
	branch, err := p.Checkout.User.CurrentBranch(ctx)
	if err != nil {
		return o, err
	}
	o.Head, err = p.Checkout.User.Resolve(ctx, "refs/heads/"+target)
	if err != nil {
		return o, err
	}
	if o.Head == "" && branch == t.Delivered.Branch {
		return o, task.Invalid("you are on the task's own branch", "switch to the branch that it is to go into")
	}
	if o.Head == "" {
		target = branch
		o.Head, err = p.Checkout.Head(ctx)
	}
	if err != nil {
		return o, err
	}
	tree, err := p.Checkout.Repo.TreeOf(ctx, o.Head)
	o.Base, o.Dirty = task.Snapshot(tree), false
	// Work that was built on uncommitted edits may still need them.
	if err == nil && t.Origin.Dirty && branch == target {
		o.Base, err = p.Checkout.SnapshotNoting(ctx, func(text string) { p.Notice(text) })
		o.Dirty = string(o.Base) != tree
	}
	return o, err
}

// moveOntoToday is moveOnto today's base.
func moveOntoToday(ctx context.Context, p *scope.Project, t *task.Task) error {
	o, err := today(ctx, p, t)
	t.Behind = false
	if err != nil {
		return err
	}
	return moveOnto(ctx, p, t, o)
}

// moveOnto gives a task another base, and its checks. A conflict becomes a finding for the agent.
func moveOnto(ctx context.Context, p *scope.Project, t *task.Task, o task.Origin) error {
	if o == t.Origin {
		return nil
	}
	conflicts, err := p.Deliverer().Move(ctx, t, o)
	if err != nil {
		return err
	}
	t.Spec.Verify, t.MidTurn = checksOn(ctx, p, t.Spec.Verify, o), false
	t.SetVerdict(nil)
	if verdict := conflicted(t.Work, conflicts); len(conflicts) > 0 && t.Last() != nil {
		t.SetVerdict(&verdict)
	} else if len(conflicts) > 0 {
		t.News = append(t.News, verdict.Findings)
	}
	return nil
}

// updateHeld is an update within the process that has just finished the task.
func (k *kind) updateHeld(ctx context.Context, h *runner.Held) error {
	t := h.Task
	if err := moveOntoToday(ctx, k.scope, t); err != nil {
		return err
	}
	t.Renew()
	if _, err := k.Prepare(ctx, t); err != nil {
		return errors.Join(err, h.Become(task.Ending{Status: task.Errored, Reason: err.Error()}))
	}
	return k.Work(ctx, h)
}

// IsUpToDate reports whether an update would have nothing to do.
func IsUpToDate(ctx context.Context, f record.Found) (bool, error) {
	p, err := f.Scope.Project(ctx, scope.Source{})
	if err != nil {
		return false, err
	}
	o, err := today(ctx, p, f.Task)
	return o == f.Origin && f.Status.HasResult() && f.Verdict() != nil, err
}
