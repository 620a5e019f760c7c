package api

import (
	"context"

	"temper/internal/app"
	"temper/internal/app/report"
)

type historyQuery struct {
	Type   string `query:"type" enum:"generate,plan,debug-ci,diff,scan,review,chat"`
	Limit  int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
	Offset int    `query:"offset" minimum:"0" maximum:"1000000"`
}

// History is a page of calls, newest first.
type History struct {
	Entries []report.Call `json:"entries"`
	Count   int           `json:"count"`
	Offset  int           `json:"offset"`
}

// Cleared says that the history is empty.
type Cleared struct {
	Message string `json:"message"`
}

// ClearHistory forgets the calls, and nothing else.
func (s *Service) ClearHistory(ctx context.Context) (Cleared, error) {
	return With(ctx, s, func(a *app.App, ctx context.Context) (Cleared, error) {
		return Cleared{"The history is cleared. Tasks and the audit chain are as they were."}, a.ClearCalls(ctx)
	})
}

type oneCall struct {
	ID string `path:"id"`
}

type confirmed struct {
	Confirm string `header:"X-Confirm" required:"true" enum:"clear"`
}

func (r router) history() {
	serve(r, endpoint{id: "listHistory", route: "GET /history", summary: "List earlier calls and their results"}, func(ctx context.Context, in *historyQuery) (History, error) {
		return With(ctx, r.Service, func(a *app.App, ctx context.Context) (History, error) {
			calls, err := a.Calls(ctx, in.Type, in.Limit, in.Offset)
			return History{calls, len(calls), in.Offset}, err
		})
	})
	serve(r, endpoint{id: "getHistory", route: "GET /history/{id}", summary: "Read an earlier call"}, func(ctx context.Context, in *oneCall) (report.Call, error) {
		return With(ctx, r.Service, func(a *app.App, ctx context.Context) (report.Call, error) { return a.FindCall(ctx, in.ID) })
	})
	serve(r, endpoint{id: "clearHistory", route: "DELETE /history", summary: "Forget the calls. Tasks and the audit chain stay"}, func(ctx context.Context, _ *confirmed) (Cleared, error) {
		return r.ClearHistory(ctx)
	})
}
