package advise

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
	"unicode"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/devops/specialist"
	"temper/internal/store"
	"temper/internal/task"
)

// The modes of a conversation. A deterministic one asks at a temperature of 0.
const (
	Interactive   = "INTERACTIVE"
	Deterministic = "DETERMINISTIC"
)

const chatPrefix = "chat-"

// A ChatSession is a conversation as users see it. Its names in JSON are DojOps'.
type ChatSession struct {
	store.Chat
	Metadata ChatMetadata `json:"metadata"`
}

// ChatMetadata sums a conversation up.
type ChatMetadata struct {
	Tokens     int    `json:"totalTokensEstimate"`
	Messages   int    `json:"messageCount"`
	Specialist string `json:"lastAgentUsed,omitempty"`
}

func sessionOf(c store.Chat) ChatSession {
	const bytesPerToken = 4
	s := ChatSession{Chat: c, Metadata: ChatMetadata{Messages: len(c.Messages)}}
	for _, m := range c.Messages {
		s.Metadata.Tokens, s.Metadata.Specialist = s.Metadata.Tokens+
			len(m.Content)/bytesPerToken, cmp.Or(m.Specialist, s.Metadata.Specialist)
	}
	return s
}

// A ChatOpening says which conversation to have. Its names in JSON are DojOps'.
type ChatOpening struct {
	// Name is that of the conversation to go on with, or else of a new one. It may be an id.
	Name string `json:"name,omitempty"`
	Mode string `json:"mode,omitempty"`
	// Resume goes on with the one that was last used.
	Resume bool `json:"-"`
}

// findChats returns this project's conversation with an id or a name, or for "" all of them.
func findChats(ctx context.Context, p *scope.Project, ref string) ([]store.Chat, error) {
	p.ReportNotices()
	return p.Store.Chats.Find(ctx, p.Checkout.ID(), ref)
}

// Chats lists the project's conversations, the one that was last used first.
func Chats(ctx context.Context, p *scope.Project) ([]ChatSession, error) {
	chats, err := findChats(ctx, p, "")
	sessions := []ChatSession{}
	for _, c := range chats {
		sessions = append(sessions, sessionOf(c))
	}
	return sessions, err
}

// FindChat returns the conversation with an id or a name. That there is none is a Problem of the kind NothingRecorded.
func FindChat(ctx context.Context, p *scope.Project, ref string) (ChatSession, error) {
	chats, err := findChats(ctx, p, ref)
	if err != nil {
		return ChatSession{}, err
	}
	if len(chats) == 0 || ref == "" {
		cause := fmt.Sprintf("this project has no conversation %q", ref)
		return ChatSession{}, &task.Problem{Kind: task.NothingRecorded, Cause: cause, Try: "temper chat list"}
	}
	return sessionOf(chats[0]), nil
}

// OpenChat returns the conversation that is asked for, which it starts if need be.
func OpenChat(ctx context.Context, p *scope.Project, o ChatOpening) (ChatSession, error) {
	o.Name, o.Mode = strings.TrimSpace(o.Name), cmp.Or(strings.ToUpper(o.Mode), Interactive)
	switch {
	case o.Mode != Interactive && o.Mode != Deterministic:
		return ChatSession{}, task.Invalid(fmt.Sprintf("there is no mode %q", o.Mode), Interactive+" or "+Deterministic)
	case o.Name == "" && o.Resume:
		chats, err := findChats(ctx, p, "")
		if err != nil {
			return ChatSession{}, err
		}
		if len(chats) == 0 {
			return ChatSession{}, &task.Problem{
				Kind: task.NothingRecorded, Cause: "this project has no conversation to resume", Try: "temper chat",
			}
		}
		return sessionOf(chats[0]), nil
	case o.Resume || isChatID(o.Name):
		return FindChat(ctx, p, o.Name)
	}
	if err := checkChatName(o.Name); err != nil {
		return ChatSession{}, err
	}
	p.ReportNotices()
	c := newChat(o.Name, o.Mode)
	if err := addChat(ctx, p.User, c); err != nil {
		return ChatSession{}, err
	}
	return FindChat(ctx, p, cmp.Or(c.Name, c.ID))
}

func newChat(name, mode string) store.Chat {
	return store.Chat{ID: chatPrefix + task.NewID() + task.NewID(), Name: name, Mode: mode}
}

func addChat(ctx context.Context, u *scope.User, c store.Chat) error {
	project, err := u.Checkout.Register(ctx)
	if err != nil {
		return err
	}
	return u.Store.Chats.Add(ctx, project, c)
}

func isChatID(ref string) bool {
	digits, prefixed := strings.CutPrefix(ref, chatPrefix)
	return prefixed && len(digits) == 16 && strings.Trim(digits, "0123456789abcdef") == ""
}

func checkChatName(name string) error {
	if len(name) > 100 || isChatID(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return task.Invalid("a conversation's name is one line of up to 100 bytes, and no id", "")
	}
	return nil
}

// changeChat does something to a conversation, and returns it as it is then.
func changeChat(ctx context.Context, p *scope.Project, ref string, change func(store.Chat) error) (ChatSession, error) {
	s, err := FindChat(ctx, p, ref)
	if err == nil {
		err = change(s.Chat)
	}
	if err != nil {
		return s, err
	}
	return FindChat(ctx, p, s.ID)
}

// NameChat gives a conversation a name that no other of the project's has.
func NameChat(ctx context.Context, p *scope.Project, ref, name string) (ChatSession, error) {
	return changeChat(ctx, p, ref, func(c store.Chat) error {
		if other, err := FindChat(ctx, p, name); err == nil && other.ID != c.ID {
			return task.Invalid("another conversation is called "+name, "")
		} else if err := checkChatName(name); err != nil {
			return err
		}
		c.Name = name
		return p.Store.Chats.Label(ctx, c)
	})
}

// PinChat has one specialist answer all of a conversation from now on, or for auto the one that fits each message.
func PinChat(ctx context.Context, p *scope.Project, ref, name string) (ChatSession, error) {
	return changeChat(ctx, p, ref, func(c store.Chat) error {
		c.Pinned = ""
		if name != specialist.Auto {
			s, err := catalog.FindSpecialist(p, name)
			c.Pinned = s.Name
			if err != nil {
				return err
			}
		}
		return p.Store.Chats.Label(ctx, c)
	})
}

// NoteInChat lets the model know of something that Temper has done meanwhile.
func NoteInChat(ctx context.Context, p *scope.Project, ref, note string) (ChatSession, error) {
	return changeChat(ctx, p, ref, func(c store.Chat) error {
		return p.Store.Chats.AddMessages(ctx, c.ID, store.Message{
			Role: roleSystem, Content: task.Clip(p.Mask(note), keptHistory/2), At: time.Now(),
		})
	})
}

// ClearChat forgets a conversation's messages, and keeps its name and its specialist.
func ClearChat(ctx context.Context, p *scope.Project, ref string) (ChatSession, error) {
	return changeChat(ctx, p, ref, func(c store.Chat) error { return p.Store.Chats.Clear(ctx, c.ID) })
}

// DeleteChat forgets a conversation, and returns what it was.
func DeleteChat(ctx context.Context, p *scope.Project, ref string) (ChatSession, error) {
	s, err := FindChat(ctx, p, ref)
	if err != nil {
		return s, err
	}
	return s, p.Store.Chats.Delete(ctx, s.ID)
}
