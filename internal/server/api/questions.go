package api

import (
	"cmp"
	"context"
	"net/http"

	"temper/internal/app"
	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/task"
)

// Diagnosed is why a CI job failed.
type Diagnosed struct {
	Diagnosis advise.Diagnosis `json:"diagnosis"`
	Recorded
}

// DebugCI has a model read a CI job's log.
func (s *Service) DebugCI(ctx context.Context, q advise.DebugRequest) (Diagnosed, error) {
	return recorded(ctx, s, "debug-ci", q, func(a *app.App, ctx context.Context, kept Recorded) (Diagnosed, error) {
		diagnosis, err := a.DebugCI(ctx, q)
		return Diagnosed{diagnosis, kept}, err
	})
}

// Analysed is what a plan or a diff would do.
type Analysed struct {
	Analysis advise.Analysis `json:"analysis"`
	Recorded
}

// AnalyzeDiff rates a plan or a diff.
func (s *Service) AnalyzeDiff(ctx context.Context, q advise.AnalysisRequest) (Analysed, error) {
	return recorded(ctx, s, "diff", q, func(a *app.App, ctx context.Context, kept Recorded) (Analysed, error) {
		analysis, err := a.AnalyzeDiff(ctx, q)
		return Analysed{analysis, kept}, err
	})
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
	return recorded(ctx, s, "review", q, func(a *app.App, ctx context.Context, kept Recorded) (Reviewed, error) {
		review, err := a.ReviewConfigs(ctx, q)
		return Reviewed{review, kept}, err
	})
}

// Agents lists the agents, as the flags that the server was started with leave them.
func (s *Service) Agents(ctx context.Context) (catalog.AgentList, error) {
	list, err := With(ctx, s, (*app.App).Agents)
	chosen := s.Work.Agent
	if s.Work.Command != "" {
		chosen = "command"
	}
	for i, agent := range list.Coding {
		if chosen != "" {
			list.Coding[i].Default, list.Coding[i].Ready = agent.Name == chosen, agent.Ready || agent.Name == "command" && s.Work.Command != ""
		}
	}
	return list, err
}

func (r router) questions() {
	post(r, endpoint{id: "debugCI", route: "POST /debug-ci", summary: "Diagnose a CI job from its log", work: true}, r.DebugCI)
	post(r, endpoint{id: "analyzeDiff", route: "POST /diff", summary: "Rate the risk of a plan or a diff", work: true}, r.AnalyzeDiff)
	post(r, endpoint{id: "review", route: "POST /review", summary: "Review config files, with the linters and a model", work: true}, r.review)
	serve(r, endpoint{id: "listAgents", route: "GET /agents", summary: "List the specialists and the coding agents"}, func(ctx context.Context, _ *nothing) (catalog.AgentList, error) {
		return r.Agents(ctx)
	})
}

type oneChat struct {
	ID string `path:"id" doc:"A conversation's id or name."`
}

// Deleted says that a conversation is gone.
type Deleted struct {
	Deleted bool `json:"deleted"`
}

func (r router) chats() {
	post(r, endpoint{id: "chat", route: "POST /chat", summary: "Send a message", work: true}, func(ctx context.Context, q advise.ChatRequest) (advise.ChatReply, error) {
		return recorded(ctx, r.Service, "chat", q, func(a *app.App, ctx context.Context, _ Recorded) (advise.ChatReply, error) { return a.Chat(ctx, q) })
	})
	serve(r, endpoint{id: "openChat", route: "POST /chat/sessions", summary: "Start a conversation", status: http.StatusCreated},
		func(ctx context.Context, in *body[*advise.ChatOpening]) (advise.ChatSession, error) {
			return With(ctx, r.Service, func(a *app.App, ctx context.Context) (advise.ChatSession, error) {
				return a.OpenChat(ctx, *cmp.Or(in.Body, &advise.ChatOpening{}))
			})
		})
	get(r, endpoint{id: "listChats", route: "GET /chat/sessions", summary: "List conversations, the last used first"}, (*app.App).Chats)
	serve(r, endpoint{id: "getChat", route: "GET /chat/sessions/{id}", summary: "Read a conversation"}, func(ctx context.Context, in *oneChat) (advise.ChatSession, error) {
		return With(ctx, r.Service, func(a *app.App, ctx context.Context) (advise.ChatSession, error) { return a.FindChat(ctx, in.ID) })
	})
	serve(r, endpoint{id: "deleteChat", route: "DELETE /chat/sessions/{id}", summary: "Forget a conversation"}, func(ctx context.Context, in *oneChat) (Deleted, error) {
		return With(ctx, r.Service, func(a *app.App, ctx context.Context) (Deleted, error) {
			_, err := a.DeleteChat(ctx, in.ID)
			return Deleted{true}, err
		})
	})
}
