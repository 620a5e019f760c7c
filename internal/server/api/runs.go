package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

// A RunRequest asks for a task, or for a run of several. It cannot loosen the sandbox or name an agent's command.
type RunRequest struct {
	Goal          string            `json:"goal,omitempty" doc:"What is to be done. It is added to a spec or a template."`
	Tasks         []string          `json:"tasks,omitempty" maxItems:"100" doc:"Goals to work on side by side."`
	Spec          string            `json:"spec,omitempty" doc:"A spec's file in the project."`
	Workflow      string            `json:"workflow,omitempty" doc:"A workflow's file in the project."`
	Template      string            `json:"template,omitempty"`
	Vars          map[string]string `json:"vars,omitempty" doc:"The template's variables."`
	Checks        []string          `json:"checks,omitempty" maxItems:"100" doc:"Commands that must pass, besides those that the server was started with."`
	Agent         string            `json:"agent,omitempty"`
	Model         string            `json:"model,omitempty"`
	BudgetUSD     float64           `json:"budget_usd,omitempty" exclusiveMinimum:"0" maximum:"1000000"`
	MaxIterations int               `json:"max_iterations,omitempty" minimum:"1" maximum:"1000000"`
	ReadOnly      bool              `json:"readonly,omitempty" doc:"Forbid writing, and deliver the agent's answer."`
}

// Start starts a run in a process of its own, and returns its receipt so far.
func (s *Service) Start(ctx context.Context, q RunRequest) (record.Receipt, error) {
	return With(ctx, s, func(a *app.App, ctx context.Context) (_ record.Receipt, err error) {
		if several := slices.DeleteFunc([]bool{q.Goal+q.Spec+q.Template != "", len(q.Tasks) > 0, q.Workflow != ""}, func(given bool) bool { return !given }); len(several) != 1 {
			return record.Receipt{}, task.Invalid("say what is to be done, in one way: with a goal, a spec or a template; with tasks; or with a workflow", "")
		}
		r := s.Work
		r.Sources = coding.Sources{Goal: q.Goal, Tasks: q.Tasks, Template: q.Template}
		for name, into := range map[*string]*string{&q.Spec: &r.Spec, &q.Workflow: &r.Workflow} {
			if *name != "" && err == nil {
				*into, err = a.Inside(ctx, *name)
			}
		}
		if err != nil {
			return record.Receipt{}, err
		}
		for _, name := range slices.Sorted(maps.Keys(q.Vars)) {
			r.Vars = append(r.Vars, name+"="+q.Vars[name])
		}
		if q.Agent != "" && q.Agent != "command" {
			r.Command = ""
		}
		r.Checks, r.Agent, r.Model, r.ReadOnly = slices.Concat(r.Checks, q.Checks), cmp.Or(q.Agent, r.Agent), cmp.Or(q.Model, r.Model), q.ReadOnly
		r.BudgetUSD, r.MaxIterations = cmp.Or(q.BudgetUSD, r.BudgetUSD), cmp.Or(q.MaxIterations, r.MaxIterations)
		return a.Detach(ctx, r)
	})
}

// Show returns a task's receipt.
func (s *Service) Show(ctx context.Context, id string) (record.Receipt, error) {
	return With(ctx, s, func(a *app.App, ctx context.Context) (record.Receipt, error) { return a.Show(ctx, id) })
}

// decide carries out a decision on a task, by its whole id, to the end.
func (s *Service) decide(ctx context.Context, id string, do func(*app.App, context.Context, record.Receipt) (record.Receipt, error)) (record.Receipt, error) {
	ctx, done := s.lasting(ctx)
	defer done()
	return With(ctx, s, func(a *app.App, ctx context.Context) (record.Receipt, error) {
		r, err := a.Show(ctx, id)
		if err == nil {
			r, err = do(a, ctx, r)
		}
		if err == nil && r.Status == task.AwaitingApproval && r.Fate == "" {
			err = &task.Problem{Kind: task.ApprovalNeeded, Cause: "nothing was written: a change of HIGH risk is approved by its digest", Try: "read its diff, and approve it with the digest of its receipt"}
		}
		return r, err
	})
}

// An Approval accepts a task's work, or has a plan's files written.
type Approval struct {
	Digest string `json:"digest,omitempty" doc:"The digest of the plan as it was read. One of HIGH risk needs it."`
}

// Approve accepts work that needs review, or writes a plan's files.
func (s *Service) Approve(ctx context.Context, id string, q Approval) (record.Receipt, error) {
	return s.decide(ctx, id, func(a *app.App, ctx context.Context, r record.Receipt) (record.Receipt, error) {
		if q.Digest != "" {
			return a.Apply(ctx, r.TaskID, configs.ApplyOptions{Digest: q.Digest})
		}
		return a.Approve(ctx, r.TaskID)
	})
}

// A Merging brings a task's work into the checkout.
type Merging struct {
	Yes bool `json:"yes,omitempty" doc:"Merge also work that is not completed."`
}

// Merge brings a task's work into the user's checkout.
func (s *Service) Merge(ctx context.Context, id string, q Merging) (record.Receipt, error) {
	return s.decide(ctx, id, func(a *app.App, ctx context.Context, r record.Receipt) (record.Receipt, error) {
		a.Yes = q.Yes
		return a.Merge(ctx, r.TaskID)
	})
}

// Cancel stops a running task.
func (s *Service) Cancel(ctx context.Context, id string) (record.Receipt, error) {
	return With(ctx, s, func(a *app.App, ctx context.Context) (record.Receipt, error) { return a.Cancel(ctx, id) })
}

// A Discarding withdraws a task's work.
type Discarding struct {
	Yes bool `json:"yes,omitempty" doc:"Discard also work that may hold a person's own: in place, or with their commits."`
}

// Discard withdraws a task's work.
func (s *Service) Discard(ctx context.Context, id string, q Discarding) (record.Receipt, error) {
	return s.decide(ctx, id, func(a *app.App, ctx context.Context, r record.Receipt) (record.Receipt, error) {
		a.Yes = q.Yes
		return a.Discard(ctx, r.TaskID)
	})
}

// Rollback undoes what a plan wrote, unless one of its files has been edited since.
func (s *Service) Rollback(ctx context.Context, id string, q Discarding) (record.Receipt, error) {
	return s.decide(ctx, id, func(a *app.App, ctx context.Context, r record.Receipt) (record.Receipt, error) {
		a.Yes = q.Yes
		return a.Rollback(ctx, r.TaskID, false)
	})
}

// A Resuming may raise the limits of a task that goes on.
type Resuming struct {
	BudgetUSD     float64 `json:"budget_usd,omitempty" exclusiveMinimum:"0" maximum:"1000000"`
	MaxIterations int     `json:"max_iterations,omitempty" minimum:"1" maximum:"1000000"`
}

// Resume has a task that has stopped go on, in a process of its own.
func (s *Service) Resume(ctx context.Context, id string, q Resuming) (record.Receipt, error) {
	return With(ctx, s, func(a *app.App, ctx context.Context) (record.Receipt, error) {
		caps := task.Caps{BudgetUSD: q.BudgetUSD, MaxIterations: q.MaxIterations}
		return a.DetachResume(ctx, id, tasks.Resumption{Resumption: runner.Resumption{Caps: caps}})
	})
}

// Guidance is what a person tells a task.
type Guidance struct {
	Text string `json:"text" minLength:"1"`
}

// Tell guides a running task, or answers a blocked one.
func (s *Service) Tell(ctx context.Context, id string, q Guidance) (record.Receipt, error) {
	return With(ctx, s, func(a *app.App, ctx context.Context) (record.Receipt, error) { return a.Tell(ctx, id, q.Text) })
}

// OneRun names a task or a run.
type OneRun struct {
	ID string `path:"id" pattern:"^([0-9a-fA-F]{1,64}|last)$" doc:"A task's id, the start of one, or last."`
}

type runQuery struct {
	All   bool `query:"all" doc:"List the runs of all projects."`
	Limit int  `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

// RunList has receipts, newest first.
type RunList struct {
	Runs []record.Receipt `json:"runs"`
}

func (r router) runs() {
	post(r, endpoint{"startRun", "POST /runs", "Start a task, or a run of several", http.StatusAccepted, true}, r.Start)
	serve(r, endpoint{id: "listRuns", route: "GET /runs", summary: "List tasks and runs, whichever process started them"}, func(ctx context.Context, in *runQuery) (RunList, error) {
		return With(ctx, r.Service, func(a *app.App, ctx context.Context) (RunList, error) {
			runs, err := a.List(ctx, record.Listing{AllProjects: in.All || r.AllProjects, Limit: in.Limit})
			return RunList{runs}, err
		})
	})
	serve(r, endpoint{id: "getRun", route: "GET /runs/{id}", summary: "Read a receipt"}, func(ctx context.Context, in *OneRun) (record.Receipt, error) {
		return r.Show(ctx, in.ID)
	})
	serve(r, endpoint{id: "getDiff", route: "GET /runs/{id}/diff", summary: "Read a task's change"}, func(ctx context.Context, in *OneRun) (record.Diff, error) {
		return With(ctx, r.Service, func(a *app.App, ctx context.Context) (record.Diff, error) { return a.Diff(ctx, in.ID, false) })
	})
	steer(r, "approve", "Accept work that needs review, or write a plan's files", false, r.Approve)
	steer(r, "merge", "Merge a task's work into the checkout", false, r.Merge)
	steer(r, "resume", "Go on with a task that has stopped", true, r.Resume)
	serve(r, decision("tell", "Guide a running task, or answer a blocked one", true), func(ctx context.Context, in *struct {
		OneRun
		Body Guidance
	}) (record.Receipt, error) {
		return r.Tell(ctx, in.ID, in.Body)
	})
	order(r, "cancel", "Stop a running task, and save its work", r.Cancel)
	steer(r, "discard", "Withdraw a task's work", false, r.Discard)
	steer(r, "rollback", "Undo what a plan wrote", false, r.Rollback)
}

func decision(verb, summary string, work bool) endpoint {
	return endpoint{id: verb + "Run", route: "POST /runs/{id}/" + verb, summary: summary, work: work}
}

// order registers a decision that takes no body.
func order(r router, verb, summary string, do func(context.Context, string) (record.Receipt, error)) {
	serve(r, decision(verb, summary, false), func(ctx context.Context, in *OneRun) (record.Receipt, error) { return do(ctx, in.ID) })
}

// steer registers a decision whose body may be left out.
func steer[B any](r router, verb, summary string, work bool, do func(context.Context, string, B) (record.Receipt, error)) {
	serve(r, decision(verb, summary, work), func(ctx context.Context, in *struct {
		OneRun
		Body *B
	}) (record.Receipt, error) {
		return do(ctx, in.ID, *cmp.Or(in.Body, new(B)))
	})
}
