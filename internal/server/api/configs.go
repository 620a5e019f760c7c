package api

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/report"
	"temper/internal/app/scope"
	"temper/internal/devops/specialist"
	"temper/internal/scan"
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
	c := s.caller(ctx)
	c.Provider.Temperature = cmp.Or(q.Temperature, c.Provider.Temperature)
	generate := func(ctx context.Context, p *scope.Project, kept Recorded) (g Generated, err error) {
		g.Agent, err = catalog.Route(p, q.Prompt)
		if err != nil {
			return g, err
		}
		g.Receipt, err = configs.Generate(ctx, p, configs.Generation{
			Prompt: q.Prompt, Specialist: specialist.Auto, BudgetUSD: s.Work.BudgetUSD,
			ApplyOptions: configs.ApplyOptions{Module: q.Module, DryRun: true},
		})
		if err != nil {
			return g, err
		}
		if r := g.Receipt; !hasFiles(r) {
			return g, &task.Problem{
				Cause: "task " + r.TaskID + " ended as " + string(r.Status) + ": " + r.Reason,
				Try:   cmp.Or(r.Try, "temper show "+r.TaskID),
			}
		}
		g.Files = report.Proposed(p.User, g.Receipt)
		g.Content, g.Recorded = joinFiles(g.Files), kept
		return g, nil
	}
	return recorded(ctx, s, c, "generate", q, generate)
}

// hasFiles reports whether a task's files were generated, and got past the linters.
func hasFiles(r record.Receipt) bool { return r.Status == task.AwaitingApproval || r.Status.Done() }

func joinFiles(files []check.ConfigFile) string {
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

// Plan has a plan made. Its files are written only if the request has both execute and autoApprove.
func (s *Service) Plan(ctx context.Context, q PlanRequest) (Planned, error) {
	write := q.Execute && q.AutoApprove
	c := s.caller(ctx)
	c.Yes = write
	return recorded(ctx, s, c, "plan", q, func(ctx context.Context, p *scope.Project, kept Recorded) (Planned, error) {
		r, err := configs.Plan(ctx, p, configs.Generation{Prompt: q.Goal, BudgetUSD: s.Work.BudgetUSD}, write)
		if err != nil {
			return Planned{}, err
		}
		nodes, err := report.Graph(ctx, p.User, r.TaskID)
		if err != nil {
			return Planned{}, err
		}
		planned := Planned{Graph: planGraph(r.Prompt, nodes), Receipt: r, Recorded: kept}
		if !q.Execute {
			return planned, nil
		}
		results, err := taskResults(ctx, p.User, nodes)
		if err != nil {
			return Planned{}, err
		}
		success := r.Status.Done() || !write && r.Status == task.AwaitingApproval
		planned.Result = &PlanResult{Goal: r.Prompt, Success: success, Results: results}
		return planned, nil
	})
}

func planGraph(goal string, nodes []report.Node) PlanGraph {
	graph := PlanGraph{Goal: goal}
	for _, node := range nodes {
		graph.Tasks = append(graph.Tasks, PlanTask{
			ID: node.Name, Tool: node.Module, Description: node.Prompt, DependsOn: node.Needs,
			Input: map[string]string{"prompt": node.Prompt},
		})
	}
	return graph
}

func taskResults(ctx context.Context, u *scope.User, nodes []report.Node) ([]TaskResult, error) {
	var results []TaskResult
	for _, node := range nodes {
		result := TaskResult{TaskID: node.Name, Status: "failed", Error: node.Reason}
		switch {
		case node.Status == task.Skipped || node.Status == task.Pending:
			result.Status = "skipped"
		case hasFiles(node.Receipt):
			step, err := record.Show(ctx, u, node.TaskID)
			if err != nil {
				return nil, err
			}
			result = TaskResult{TaskID: node.Name, Status: "completed", Output: joinFiles(report.Proposed(u, step))}
		}
		results = append(results, result)
	}
	return results, nil
}

// A ScanRequest says what to scan, and for what.
type ScanRequest struct {
	Target  string          `json:"target,omitempty" doc:"A file or folder in the project."`
	Type    string          `json:"scanType,omitempty" enum:"all,security,deps,iac,sbom,license"`
	Context json.RawMessage `json:"context,omitempty" doc:"Accepted for DojOps' clients, and not used."`
}

// Scanned is a scan's report.
type Scanned struct {
	check.ScanReport
	Recorded
}

// Scan scans the project's files.
func (s *Service) Scan(ctx context.Context, q ScanRequest) (Scanned, error) {
	scan := func(ctx context.Context, p *scope.Project, kept Recorded) (Scanned, error) {
		r := check.ScanRequest{
			Security: q.Type == "security", Deps: q.Type == "deps", IaC: q.Type == "iac",
			SBOM: q.Type == "sbom", License: q.Type == "license",
		}
		if q.Target != "" {
			target, err := report.Inside(p.User, q.Target)
			if err != nil {
				return Scanned{}, err
			}
			r.Paths = []string{target}
		}
		found, err := check.Scan(ctx, p, r)
		return Scanned{found, kept}, err
	}
	return recorded(ctx, s, s.caller(ctx), "scan", q, scan)
}

// Fix has a model mend one of the open findings. The change awaits approval.
func (s *Service) Fix(ctx context.Context, findingID string) (record.Receipt, error) {
	ctx, done := s.outliveRequest(ctx)
	defer done()
	return WithProject(ctx, s, func(ctx context.Context, p *scope.Project) (record.Receipt, error) {
		open, err := report.SumUpSecurity(ctx, p.User)
		if err != nil {
			return record.Receipt{}, err
		}
		at := slices.IndexFunc(open.Findings, func(f scan.Finding) bool { return f.ID == findingID })
		if at < 0 {
			return record.Receipt{}, task.Invalid("the latest scan no longer has that finding", "")
		}
		return advise.FixFinding(ctx, p, open.Findings[at], s.Work.BudgetUSD)
	})
}

func (r router) addConfigs() {
	post(r, endpoint{
		id: "generate", route: "POST /generate", startsWork: true,
		summary: "Generate config files that pass the linters, and write none",
	}, r.Generate)
	post(r, endpoint{
		id: "plan", route: "POST /plan", startsWork: true,
		summary: "Split a goal into tasks, and generate their files",
	}, r.Plan)
	post(r, endpoint{id: "scan", route: "POST /scan", startsWork: true, summary: "Scan the project"}, r.Scan)
}
