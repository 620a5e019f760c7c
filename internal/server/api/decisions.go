package api

import (
	"cmp"
	"context"
	"time"

	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

// A decision is an operation on one task, which it is given by its whole id.
type decision func(ctx context.Context, u *scope.User, id string) (record.Receipt, error)

// decide carries a decision out to its end, even if the client leaves. yes answers the question that it may have.
func (s *Service) decide(ctx context.Context, ref string, yes bool, do decision) (record.Receipt, error) {
	ctx, done := s.outliveRequest(ctx)
	defer done()
	c := s.caller(ctx)
	c.Yes = yes
	return withCaller(ctx, s, c, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		found, err := record.Find(ctx, u, ref)
		if err != nil {
			return record.Receipt{}, err
		}
		r, err := do(ctx, u, found.ID)
		if err == nil && r.Status == task.AwaitingApproval && r.Disposition == "" {
			err = &task.Problem{
				Kind:  task.ApprovalNeeded,
				Cause: "nothing was written: a change of HIGH risk, or with a warning, is approved by its digest",
				Try:   "read its diff, and approve it with the digest of its receipt",
			}
		}
		return r, err
	})
}

// An Approval accepts a task's work, or has a plan's files written.
type Approval struct {
	Digest string `json:"digest,omitempty" doc:"The digest of the plan as it was read. One of HIGH risk needs it."`
}

// Approve accepts work that needs review, or writes a plan's files.
func (s *Service) Approve(ctx context.Context, ref string, q Approval) (record.Receipt, error) {
	if q.Digest == "" {
		return s.decide(ctx, ref, false, tasks.Approve)
	}
	return s.decide(ctx, ref, false, func(ctx context.Context, u *scope.User, id string) (record.Receipt, error) {
		p, err := u.Project(ctx, scope.Source{})
		if err != nil {
			return record.Receipt{}, err
		}
		return configs.Apply(ctx, p, id, configs.ApplyOptions{Digest: q.Digest})
	})
}

// A Merging brings a task's work into the checkout.
type Merging struct {
	Yes      bool `json:"yes,omitempty" doc:"Merge also work that is not completed, or that started on another branch."`
	NoVerify bool `json:"no_verify,omitempty" doc:"Run no check or commit hook. A new tree is then not verified."`
}

// Merge brings a task's work into the user's checkout.
func (s *Service) Merge(ctx context.Context, ref string, q Merging) (record.Receipt, error) {
	if q.NoVerify {
		return s.decide(ctx, ref, q.Yes, tasks.MergeUnjudged)
	}
	return s.decide(ctx, ref, q.Yes, tasks.Merge)
}

// Update has a task's work moved onto today's base and judged there, in a process of its own.
func (s *Service) Update(ctx context.Context, ref string) (record.Receipt, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		return tasks.DetachUpdate(ctx, u, ref)
	})
}

// Restore takes a discard back.
func (s *Service) Restore(ctx context.Context, ref string) (record.Receipt, error) {
	ctx, done := s.outliveRequest(ctx)
	defer done()
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		return tasks.Restore(ctx, u, ref)
	})
}

// Cancel stops a running task.
func (s *Service) Cancel(ctx context.Context, ref string) (record.Receipt, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		return tasks.Cancel(ctx, u, ref)
	})
}

// A Discarding withdraws a task's work.
type Discarding struct {
	Yes bool `json:"yes,omitempty" doc:"Discard also work that may hold a person's own: in place, or with commits."`
}

// Discard withdraws a task's work.
func (s *Service) Discard(ctx context.Context, ref string, q Discarding) (record.Receipt, error) {
	return s.decide(ctx, ref, q.Yes, tasks.Discard)
}

// Rollback undoes what a plan wrote, unless one of its files has been edited since.
func (s *Service) Rollback(ctx context.Context, ref string, q Discarding) (record.Receipt, error) {
	return s.decide(ctx, ref, q.Yes, func(ctx context.Context, u *scope.User, id string) (record.Receipt, error) {
		return tasks.Rollback(ctx, u, id, false)
	})
}

// A Resuming may raise the limits of a task that goes on.
type Resuming struct {
	BudgetUSD      float64 `json:"budget_usd,omitempty" exclusiveMinimum:"0" maximum:"1000000"`
	MaxIterations  int     `json:"max_iterations,omitempty" minimum:"1" maximum:"1000000"`
	TimeoutSeconds int     `json:"timeout_seconds,omitempty" minimum:"1" maximum:"100000000"`
}

// Resume has a task that has stopped go on, in a process of its own.
func (s *Service) Resume(ctx context.Context, ref string, q Resuming) (record.Receipt, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		caps := task.Caps{BudgetUSD: q.BudgetUSD, MaxIterations: q.MaxIterations}
		caps.Timeout = time.Duration(q.TimeoutSeconds) * time.Second
		return tasks.DetachResume(ctx, u, ref, tasks.Resumption{Resumption: runner.Resumption{Caps: caps}})
	})
}

// Guidance is what a person tells a task.
type Guidance struct {
	Text string `json:"text" minLength:"1"`
}

// Tell follows up on a task, or guides one that is running.
func (s *Service) Tell(ctx context.Context, ref string, q Guidance) (record.Receipt, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		return tasks.Tell(ctx, u, ref, q.Text)
	})
}

// decisionInput is a task and a body. The body may be left out where B is a pointer.
type decisionInput[B any] struct {
	OneRun
	Body B
}

// StartsWork reports whether a decision may start an agent or run checks, and so has the lower rate limit.
func StartsWork(verb string) bool {
	return verb == "resume" || verb == "tell" || verb == "merge" || verb == "update"
}

func (r router) addDecisions() {
	route := func(verb, summary string) endpoint {
		return endpoint{
			id: verb + "Run", route: "POST /runs/{id}/" + verb, summary: summary, startsWork: StartsWork(verb),
		}
	}
	postDecision(r, route("approve", "Accept work that needs review, or write a plan's files"), r.Approve)
	postDecision(r, route("merge", "Merge a task's work into the checkout"), r.Merge)
	postDecision(r, route("resume", "Go on with a task that has stopped"), r.Resume)
	postDecision(r, route("discard", "Withdraw a task's work"), r.Discard)
	postDecision(r, route("rollback", "Undo what a plan wrote"), r.Rollback)
	serve(r, route("tell", "Follow up on a task, or guide one that is running"),
		func(ctx context.Context, in *decisionInput[Guidance]) (record.Receipt, error) {
			return r.Tell(ctx, in.ID, in.Body)
		})
	postPlain(r, route("update", "Move a task's work onto today's base, and judge it there"), r.Update)
	postPlain(r, route("restore", "Take a discard back"), r.Restore)
	postPlain(r, route("cancel", "Stop a running task, and save its work"), r.Cancel)
}

// postPlain registers a decision that takes no body.
func postPlain(r router, e endpoint, do func(context.Context, string) (record.Receipt, error)) {
	serve(r, e, func(ctx context.Context, in *OneRun) (record.Receipt, error) { return do(ctx, in.ID) })
}

// postDecision registers a decision whose body may be left out.
func postDecision[B any](r router, e endpoint, do func(context.Context, string, B) (record.Receipt, error)) {
	serve(r, e, func(ctx context.Context, in *decisionInput[*B]) (record.Receipt, error) {
		return do(ctx, in.ID, *cmp.Or(in.Body, new(B)))
	})
}
