package api

import (
	"context"

	"temper/internal/app/report"
	"temper/internal/app/scope"
)

type historyInput struct {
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
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (Cleared, error) {
		return Cleared{"The history is cleared. Tasks and the audit chain are as they were."}, report.ClearCalls(ctx, u)
	})
}

// FindCall returns one entry of the history.
func (s *Service) FindCall(ctx context.Context, id string) (report.Call, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (report.Call, error) {
		return report.FindCall(ctx, u, id)
	})
}

func (s *Service) listCalls(ctx context.Context, in *historyInput) (History, error) {
	return WithUser(ctx, s, func(ctx context.Context, u *scope.User) (History, error) {
		calls, err := report.Calls(ctx, u, in.Type, in.Limit, in.Offset)
		return History{Entries: calls, Count: len(calls), Offset: in.Offset}, err
	})
}

type callInput struct {
	ID string `path:"id"`
}

type clearInput struct {
	Confirm string `header:"X-Confirm" required:"true" enum:"clear"`
}

func (r router) addHistory() {
	serve(r, endpoint{
		id: "listHistory", route: "GET /history", summary: "List earlier calls and their results",
	}, r.listCalls)
	serve(r, endpoint{
		id: "getHistory", route: "GET /history/{id}", summary: "Read an earlier call",
	}, func(ctx context.Context, in *callInput) (report.Call, error) { return r.FindCall(ctx, in.ID) })
	serve(r, endpoint{
		id: "clearHistory", route: "DELETE /history", summary: "Forget the calls. Tasks and the audit chain stay",
	}, func(ctx context.Context, _ *clearInput) (Cleared, error) { return r.ClearHistory(ctx) })
}
