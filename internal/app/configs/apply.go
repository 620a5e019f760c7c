package configs

import (
	"context"

	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// ApplyOptions says how generated files are to be written.
type ApplyOptions struct {
	// Module is the one that is to make the files, or to have made them.
	Module string
	// DryRun checks and shows them, and writes nothing.
	DryRun, SkipVerify, AnyPath, Backup bool
	// Force passes over uncommitted changes, a high risk and a replay's drift.
	Force bool
	// Digest, or the start of it, approves exactly these contents, whatever their risk.
	Digest string
	// Resume goes on with a plan's unfinished tasks first, and Retry starts the failed ones afresh.
	// Replay generates all again.
	Resume, Retry, Replay bool

	// agreed is true where the command itself is the user's yes.
	agreed bool
	// later is true where an earlier command generated the files.
	later bool
	// restores is true where a discarded change may be written.
	restores bool
}

// Approve writes a change's files. The command itself is the user's yes.
func Approve(ctx context.Context, u *scope.User, f record.Found) (record.Receipt, error) {
	return applyFrom(ctx, u, f, ApplyOptions{agreed: true})
}

// Merge writes a change's files, once the user agrees.
func Merge(ctx context.Context, u *scope.User, f record.Found) (record.Receipt, error) {
	return applyFrom(ctx, u, f, ApplyOptions{restores: f.MergeRestores()})
}

func applyFrom(ctx context.Context, u *scope.User, f record.Found, o ApplyOptions) (record.Receipt, error) {
	p, err := u.Project(ctx, scope.Source{})
	if err != nil {
		return record.Receipt{}, err
	}
	return Apply(ctx, p, f.ID, o)
}

// Apply writes a plan's files, or a generated change's, exactly as they were generated.
func Apply(ctx context.Context, p *scope.Project, ref string, o ApplyOptions) (record.Receipt, error) {
	f, err := findChange(ctx, p, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	if o.Replay {
		return replay(ctx, p, f, o)
	}
	if f.Status != task.AwaitingApproval && !f.Status.Done() {
		receipt, err := finishFirst(ctx, f, o)
		if err != nil || receipt.Status != task.AwaitingApproval {
			return receipt, err
		}
	}
	lease, err := f.Take(ctx)
	if err != nil {
		return record.Receipt{}, err
	}
	defer lease.Release()
	if err := f.RefuseDiscarded(ctx); err != nil && !o.restores {
		return record.Receipt{}, err
	}
	if f.Disposition == task.Applied && !o.DryRun || !f.Changed() {
		p.Notice(f.ID + " has nothing more to write")
		return f.Receipt(ctx), nil
	}
	if _, err := (kind{scope: p}).Prepare(ctx); err != nil {
		return record.Receipt{}, err
	}
	o.later = true
	h := runner.Hold(p, f.Task, lease)
	apply := func(refusal error) (record.Receipt, error) {
		if refusal != nil {
			return record.Receipt{}, refusal
		}
		warnings, err := write(ctx, h, o)
		if err != nil {
			return record.Receipt{}, err
		}
		receipt := f.Receipt(ctx)
		receipt.Notes = append(receipt.Notes, warnings...)
		return receipt, nil
	}
	if o.DryRun {
		return apply(nil)
	}
	h.ShowEvents()
	return h.WithHooks(ctx, apply)
}

// finishFirst goes on with a change that is not finished, if that was asked for.
func finishFirst(ctx context.Context, f record.Found, o ApplyOptions) (record.Receipt, error) {
	if !o.Resume && !o.Retry {
		return record.Receipt{}, task.Invalid(f.ID+" is not finished, so there is nothing whole to write: "+f.Reason,
			"temper apply --resume "+f.ID)
	}
	kindOf := func(p *scope.Project, _ *task.Task) runner.Kind { return kind{scope: p, afresh: o.Retry} }
	return runner.Resume(ctx, f, runner.Resumption{}, runner.Options{}, kindOf)
}
