package api

import (
	"context"

	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// Diagnosed is why a CI job failed.
type Diagnosed struct {
	Diagnosis advise.Diagnosis `json:"diagnosis"`
	Recorded
}

// DebugCI has a model read a CI job's log.
func (s *Service) DebugCI(ctx context.Context, q advise.DebugRequest) (Diagnosed, error) {
	ask := func(ctx context.Context, p *scope.Project, kept Recorded) (Diagnosed, error) {
		diagnosis, err := advise.DebugCI(ctx, p, q)
		return Diagnosed{diagnosis, kept}, err
	}
	return recorded(ctx, s, s.caller(ctx), "debug-ci", q, ask)
}

// Analysed is what a plan or a diff would do.
type Analysed struct {
	Analysis advise.Analysis `json:"analysis"`
	Recorded
}

// AnalyzeDiff rates a plan or a diff.
func (s *Service) AnalyzeDiff(ctx context.Context, q advise.AnalysisRequest) (Analysed, error) {
	ask := func(ctx context.Context, p *scope.Project, kept Recorded) (Analysed, error) {
		analysis, err := advise.AnalyzeDiff(ctx, p, q)
		return Analysed{analysis, kept}, err
	}
	return recorded(ctx, s, s.caller(ctx), "diff", q, ask)
}

// Reviewed is what the tools and a model find in config files.
type Reviewed struct {
	advise.ConfigReview
	Recorded
}

func (s *Service) review(ctx context.Context, q advise.ConfigReviewRequest) (Reviewed, error) {
	const mostFiles = 100
	if len(q.Files) > mostFiles {
		return Reviewed{}, task.Invalid("a review takes at most "+task.Count(mostFiles, "file"), "")
	}
	ask := func(ctx context.Context, p *scope.Project, kept Recorded) (Reviewed, error) {
		review, err := advise.ReviewConfigs(ctx, p, q)
		return Reviewed{review, kept}, err
	}
	return recorded(ctx, s, s.caller(ctx), "review", q, ask)
}

// Agents lists the agents. One that the server's flags name is the default.
func (s *Service) Agents(ctx context.Context) (catalog.AgentList, error) {
	list, err := WithProject(ctx, s, func(_ context.Context, p *scope.Project) (catalog.AgentList, error) {
		return catalog.Agents(p), nil
	})
	chosen := s.Work.Agent
	if s.Work.Command != "" {
		chosen = "command"
	}
	if err != nil || chosen == "" {
		return list, err
	}
	for i, agent := range list.Coding {
		list.Coding[i].Default = agent.Name == chosen
		list.Coding[i].Ready = agent.Ready || agent.Name == "command" && s.Work.Command != ""
	}
	return list, nil
}

func (r router) addQuestions() {
	post(r, endpoint{
		id: "debugCI", route: "POST /debug-ci", startsWork: true, summary: "Diagnose a CI job from its log",
	}, r.DebugCI)
	post(r, endpoint{
		id: "analyzeDiff", route: "POST /diff", startsWork: true, summary: "Rate the risk of a plan or a diff",
	}, r.AnalyzeDiff)
	post(r, endpoint{
		id: "review", route: "POST /review", startsWork: true,
		summary: "Review config files, with the linters and a model",
	}, r.review)
	get(r, endpoint{
		id: "listAgents", route: "GET /agents", summary: "List the specialists and the coding agents",
	}, r.Agents)
}
