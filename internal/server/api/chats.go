package api

import (
	"cmp"
	"context"
	"net/http"

	"temper/internal/app/advise"
	"temper/internal/app/scope"
)

type chatInput struct {
	ID string `path:"id" doc:"A conversation's id or name."`
}

// Deleted says that a conversation is gone.
type Deleted struct {
	Deleted bool `json:"deleted"`
}

func (r router) addChats() {
	post(r, endpoint{id: "chat", route: "POST /chat", startsWork: true, summary: "Send a message"}, r.chat)
	serve(r, endpoint{
		id: "openChat", route: "POST /chat/sessions", status: http.StatusCreated, summary: "Start a conversation",
	}, r.openChat)
	get(r, endpoint{
		id: "listChats", route: "GET /chat/sessions", summary: "List conversations, the last used first",
	}, func(ctx context.Context) ([]advise.ChatSession, error) {
		return WithProject(ctx, r.Service, advise.Chats)
	})
	serve(r, endpoint{id: "getChat", route: "GET /chat/sessions/{id}", summary: "Read a conversation"}, r.findChat)
	serve(r, endpoint{
		id: "deleteChat", route: "DELETE /chat/sessions/{id}", summary: "Forget a conversation",
	}, r.deleteChat)
}

func (s *Service) chat(ctx context.Context, q advise.ChatRequest) (advise.ChatReply, error) {
	ask := func(ctx context.Context, p *scope.Project, _ Recorded) (advise.ChatReply, error) {
		return advise.Chat(ctx, p, q)
	}
	return recorded(ctx, s, s.caller(ctx), "chat", q, ask)
}

func (s *Service) openChat(ctx context.Context, in *body[*advise.ChatOpening]) (advise.ChatSession, error) {
	return WithProject(ctx, s, func(ctx context.Context, p *scope.Project) (advise.ChatSession, error) {
		return advise.OpenChat(ctx, p, *cmp.Or(in.Body, &advise.ChatOpening{}))
	})
}

func (s *Service) findChat(ctx context.Context, in *chatInput) (advise.ChatSession, error) {
	return WithProject(ctx, s, func(ctx context.Context, p *scope.Project) (advise.ChatSession, error) {
		return advise.FindChat(ctx, p, in.ID)
	})
}

func (s *Service) deleteChat(ctx context.Context, in *chatInput) (Deleted, error) {
	return WithProject(ctx, s, func(ctx context.Context, p *scope.Project) (Deleted, error) {
		_, err := advise.DeleteChat(ctx, p, in.ID)
		return Deleted{true}, err
	})
}
