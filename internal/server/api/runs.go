package api

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

// A RunRequest asks for a task, or for a run of several. It cannot loosen the sandbox or name an agent's command.
type RunRequest struct {
	Goal     string   `json:"goal,omitempty" doc:"What is to be done. It is added to a spec or a template."`
	Tasks    []string `json:"tasks,omitempty" maxItems:"100" doc:"Goals to work on side by side."`
	Spec     string   `json:"spec,omitempty" doc:"A spec's file in the project."`
	Workflow string   `json:"workflow,omitempty" doc:"A workflow's file in the project."`

	Template string            `json:"template,omitempty"`
	Vars     map[string]string `json:"vars,omitempty" doc:"The template's variables."`

	Checks []string `json:"checks,omitempty" maxItems:"100" doc:"Commands that must pass, besides the server's own."`

	Agent         string  `json:"agent,omitempty"`
	Model         string  `json:"model,omitempty"`
	BudgetUSD     float64 `json:"budget_usd,omitempty" exclusiveMinimum:"0" maximum:"1000000"`
	MaxIterations int     `json:"max_iterations,omitempty" minimum:"1" maximum:"1000000"`
	ReadOnly      bool    `json:"readonly,omitempty" doc:"Forbid writing, and deliver the agent's answer."`
}

// Start starts a run in a process of its own, and returns its receipt so far.
func (s *Service) Start(ctx context.Context, q RunRequest) (record.Receipt, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		sources, err := q.sources(u)
		if err != nil {
			return record.Receipt{}, err
		}
		r := s.Work
		r.Sources, r.ReadOnly = sources, q.ReadOnly
		r.Checks = slices.Concat(r.Checks, q.Checks)
		r.Agent, r.Model = cmp.Or(q.Agent, r.Agent), cmp.Or(q.Model, r.Model)
		r.BudgetUSD, r.MaxIterations = cmp.Or(q.BudgetUSD, r.BudgetUSD), cmp.Or(q.MaxIterations, r.MaxIterations)
		if q.Agent != "" && !task.RunsCommand(q.Agent) {
			r.Command = ""
		}
		return tasks.Detach(ctx, u, r)
	})
}

// sources returns what is to be done. Files that it names must be in the project.
func (q RunRequest) sources(u *scope.User) (s coding.Sources, err error) {
	s = coding.Sources{Goal: q.Goal, Spec: q.Spec, Template: q.Template, Tasks: q.Tasks, Workflow: q.Workflow}
	if !s.IsOneKind() {
		const ways = "with a goal, a spec or a template; with tasks; or with a workflow"
		return s, task.Invalid("say what is to be done, in one way: "+ways, "")
	}
	for _, name := range slices.Sorted(maps.Keys(q.Vars)) {
		s.Vars = append(s.Vars, name+"="+q.Vars[name])
	}
	switch {
	case q.Spec != "":
		s.Spec, err = report.Inside(u, q.Spec)
	case q.Workflow != "":
		s.Workflow, err = report.Inside(u, q.Workflow)
	}
	return s, err
}

// OneRun names a task or a run.
type OneRun struct {
	ID string `path:"id" pattern:"^([0-9a-fA-F]{1,64}|last)$" doc:"A task's id, the start of one, or last."`
}

func (s *Service) show(ctx context.Context, in *OneRun) (record.Receipt, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Receipt, error) {
		return record.Show(ctx, u, in.ID)
	})
}

func (s *Service) diff(ctx context.Context, in *OneRun) (record.Diff, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (record.Diff, error) {
		return record.DiffOf(ctx, u, in.ID, false)
	})
}

type listRunsInput struct {
	All   bool `query:"all" doc:"List the runs of all projects."`
	Limit int  `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

// RunList has receipts, newest first.
type RunList struct {
	Runs []record.Receipt `json:"runs"`
}

func (s *Service) listRuns(ctx context.Context, in *listRunsInput) (RunList, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (RunList, error) {
		runs, err := record.List(ctx, u, record.Listing{AllProjects: in.All || s.AllProjects, Limit: in.Limit})
		return RunList{runs}, err
	})
}

func (r router) addRuns() {
	post(r, endpoint{
		id: "startRun", route: "POST /runs", status: http.StatusAccepted, startsWork: true,
		summary: "Start a task, or a run of several",
	}, r.Start)
	serve(r, endpoint{
		id: "listRuns", route: "GET /runs", summary: "List tasks and runs, whichever process started them",
	}, r.listRuns)
	serve(r, endpoint{id: "getRun", route: "GET /runs/{id}", summary: "Read a receipt"}, r.show)
	serve(r, endpoint{id: "getDiff", route: "GET /runs/{id}/diff", summary: "Read a task's change"}, r.diff)
	r.addDecisions()
}
