package api

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"temper/internal/app"
	"temper/internal/app/check"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/devops/specialist"
	"temper/internal/task"
)

// A GenerateRequest asks for config files, and has none written.
type GenerateRequest struct {
	Prompt      string   `json:"prompt" minLength:"1"`
	Temperature *float64 `json:"temperature,omitempty" minimum:"0" maximum:"2"`
	Module      string   `json:"module,omitempty" doc:"The module to use, where the prompt does not tell."`
}

// Generated is files that have passed the linters, and wait for approval.
type Generated struct {
	Content string             `json:"content" doc:"The file's text. Of several, each follows a line '# FILE: path'."`
	Agent   specialist.Routing `json:"agent"`
	Files   []check.ConfigFile `json:"files"`
	Receipt record.Receipt     `json:"receipt"`
	Recorded
}

// Generate has config files made and checked.
func (s *Service) Generate(ctx context.Context, q GenerateRequest) (Generated, error) {
	return recorded(ctx, s, "generate", q, func(a *app.App, ctx context.Context, kept Recorded) (g Generated, err error) {
		a.Provider.Temperature = cmp.Or(q.Temperature, a.Provider.Temperature)
		if g.Agent, err = a.Route(ctx, q.Prompt); err != nil {
			return g, err
		}
		g.Receipt, err = a.Generate(ctx, configs.Generation{Prompt: q.Prompt, Specialist: specialist.Auto, BudgetUSD: s.Work.BudgetUSD, ApplyOptions: configs.ApplyOptions{Module: q.Module, DryRun: true}})
		if err != nil {
			return g, err
		}
		if err := unfinished(g.Receipt); err != nil {
			return g, err
		}
		g.Files, g.Recorded = a.Proposed(g.Receipt), kept
		g.Content = joined(g.Files)
		return g, nil
	})
}

// unfinished is the error for files that did not get past the linters, or that no model was there to write.
func unfinished(r record.Receipt) error {
	if r.Status == task.AwaitingApproval || r.Status.Done() {
		return nil
	}
	return &task.Problem{Cause: "task " + r.TaskID + " ended as " + string(r.Status) + ": " + r.Reason, Try: cmp.Or(r.Try, "temper show "+r.TaskID)}
}

func joined(files []check.ConfigFile) string {
	if len(files) == 1 {
		return *files[0].Content
	}
	var text strings.Builder
	for _, file := range files {
		text.WriteString("# FILE: " + file.Path + "\n" + *file.Content + "\n")
	}
	return text.String()
}

// A PlanRequest asks for a goal to be split into tasks, and their files to be made.
type PlanRequest struct {
	Goal        string `json:"goal" minLength:"1"`
	Execute     bool   `json:"execute,omitempty" doc:"Report each task's result."`
	AutoApprove bool   `json:"autoApprove,omitempty" doc:"With execute, write the files, unless the risk is HIGH."`
}

// Planned is a plan, in DojOps' words and as a receipt.
type Planned struct {
	Graph   PlanGraph      `json:"graph"`
	Result  *PlanResult    `json:"result,omitempty"`
	Receipt record.Receipt `json:"receipt"`
	Recorded
}

// A PlanGraph is a plan's tasks.
type PlanGraph struct {
	Goal  string     `json:"goal"`
	Tasks []PlanTask `json:"tasks"`
}

// A PlanTask is one of those.
type PlanTask struct {
	ID          string            `json:"id"`
	Tool        string            `json:"tool"`
	Description string            `json:"description"`
	DependsOn   []string          `json:"dependsOn"`
	Input       map[string]string `json:"input"`
}

// A PlanResult is how a plan's tasks went.
type PlanResult struct {
	Goal    string       `json:"goal"`
	Success bool         `json:"success" doc:"All files passed the linters, and were written if that was asked for."`
	Results []TaskResult `json:"results"`
}

// A TaskResult is how one of those went.
type TaskResult struct {
	TaskID string `json:"taskId"`
	Status string `json:"status" enum:"completed,failed,skipped"`
	Output string `json:"output,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Plan has a plan made, and with both of the request's flags written.
func (s *Service) Plan(ctx context.Context, q PlanRequest) (Planned, error) {
	return recorded(ctx, s, "plan", q, func(a *app.App, ctx context.Context, kept Recorded) (Planned, error) {
		a.Yes = q.Execute && q.AutoApprove
		r, err := a.Plan(ctx, configs.Generation{Prompt: q.Goal, BudgetUSD: s.Work.BudgetUSD}, a.Yes)
		if err != nil {
			return Planned{}, err
		}
		nodes, err := a.Graph(ctx, r.TaskID)
		if err != nil {
			return Planned{}, err
		}
		p := Planned{Graph: PlanGraph{Goal: r.Prompt}, Receipt: r, Recorded: kept}
		result := &PlanResult{Goal: r.Prompt, Success: r.Status.Done() || !a.Yes && r.Status == task.AwaitingApproval}
		for _, node := range nodes {
			p.Graph.Tasks = append(p.Graph.Tasks, PlanTask{node.Name, node.Module, node.Prompt, node.Needs, map[string]string{"prompt": node.Prompt}})
			one := TaskResult{TaskID: node.Name, Status: "failed", Error: node.Reason}
			if node.Status == task.Skipped || node.Status == task.Pending {
				one.Status = "skipped"
			} else if unfinished(node.Receipt) == nil && q.Execute {
				step, err := a.Show(ctx, node.TaskID)
				if err != nil {
					return Planned{}, err
				}
				one = TaskResult{TaskID: node.Name, Status: "completed", Output: joined(a.Proposed(step))}
			}
			result.Results = append(result.Results, one)
		}
		if q.Execute {
			p.Result = result
		}
		return p, nil
	})
}

// A ScanRequest says what to scan, and for what.
type ScanRequest struct {
	Target  string          `json:"target,omitempty" doc:"A file or folder in the project."`
	Type    string          `json:"scanType,omitempty" enum:"all,security,deps,iac,sbom,license"`
	Context json.RawMessage `json:"context,omitempty" doc:"Accepted for DojOps' clients. Temper looks at the project itself."`
}

// Scanned is a scan's report.
type Scanned struct {
	check.ScanReport
	Recorded
}

// Scan scans the project's files.
func (s *Service) Scan(ctx context.Context, q ScanRequest) (Scanned, error) {
	return recorded(ctx, s, "scan", q, func(a *app.App, ctx context.Context, kept Recorded) (Scanned, error) {
		r := check.ScanRequest{Security: q.Type == "security", Deps: q.Type == "deps", IaC: q.Type == "iac", SBOM: q.Type == "sbom", License: q.Type == "license"}
		if q.Target != "" {
			target, err := a.Inside(ctx, q.Target)
			if r.Paths = []string{target}; err != nil {
				return Scanned{}, err
			}
		}
		report, err := a.Scan(ctx, r)
		return Scanned{report, kept}, err
	})
}

func (r router) configs() {
	post(r, endpoint{id: "generate", route: "POST /generate", summary: "Generate config files that pass the linters, and write none", work: true}, r.Generate)
	post(r, endpoint{id: "plan", route: "POST /plan", summary: "Split a goal into tasks, and generate their files", work: true}, r.Plan)
	post(r, endpoint{id: "scan", route: "POST /scan", summary: "Scan the project", work: true}, r.Scan)
}
