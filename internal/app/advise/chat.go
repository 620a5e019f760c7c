package advise

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"temper/internal/app/ask"
	"temper/internal/app/catalog"
	"temper/internal/app/check"
	"temper/internal/app/configs"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/devops"
	"temper/internal/devops/specialist"
	"temper/internal/llm"
	"temper/internal/markdown"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/textfile"
)

const (
	// MaxMessage bounds what the user says at once.
	MaxMessage = 256 << 10
	// Once the messages that are sent exceed maxHistory, all but the last keptHistory of them are summed up.
	maxHistory, keptHistory = 48 << 10, 16 << 10
	// maxAttached bounds the files that a conversation names, and maxStanding the project's instructions.
	maxAttached, maxStanding = 64 << 10, 16 << 10
)

// The roles of a message.
const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleSystem    = "system"
)

// A ChatRequest is one message. Its names in JSON are DojOps'.
type ChatRequest struct {
	Message string `json:"message"`
	// Session is a conversation's id or name. Without one, an answered message starts a new conversation.
	Session string `json:"sessionId,omitempty"`
	// Specialist, if named, answers this message.
	Specialist string `json:"agent,omitempty"`
	// OnRouted, if set, is told who will answer. OnText, if set, gets the reply as it comes, in whole words and with a
	// newline at its end. If a try breaks off, it gets the next one from its start.
	OnRouted func(specialist.Routing) `json:"-"`
	OnText   func(string)             `json:"-"`
}

// A ChatReply is the answer to one message. Its names in JSON are DojOps'.
type ChatReply struct {
	Content    string  `json:"content"`
	Specialist string  `json:"agent"`
	Confidence float64 `json:"confidence"`
	Session    string  `json:"sessionId"`
}

// Chat answers a message, and stores both. A message that gets no whole answer is not stored.
func Chat(ctx context.Context, p *scope.Project, r ChatRequest) (reply ChatReply, err error) {
	r.Message = strings.TrimSpace(r.Message)
	if r.Message == "" || len(r.Message) > MaxMessage {
		return reply, task.Invalid("the message is empty, or longer than the limit of 256 KB",
			"for a log, temper debug ci")
	}
	session := ChatSession{Chat: newChat("", Interactive)}
	p.ReportNotices()
	if r.Session != "" {
		session, err = FindChat(ctx, p, r.Session)
	}
	if err != nil {
		return reply, err
	}
	routed, persona, err := chooseSpecialist(p.User, session, r)
	if err != nil {
		return reply, err
	}
	said := store.Message{Role: roleUser, Content: p.ConfigMasker()(r.Message), At: time.Now()}
	if err := summarise(ctx, p, &session.Chat); err != nil {
		return reply, err
	}
	request, err := requestFor(ctx, p, session.Chat, persona, said)
	if err != nil {
		return reply, err
	}
	request.OnText = r.OnText
	if r.OnRouted != nil {
		r.OnRouted(routed)
	}
	text, err := ask.Text(ctx, p, request)
	if err != nil {
		return reply, err
	}
	// What has been paid for is kept, also if the user has just left.
	ctx = context.WithoutCancel(ctx)
	reply = ChatReply{
		Content: p.Mask(strings.TrimSpace(text)), Specialist: routed.Name, Confidence: routed.Confidence,
		Session: session.ID,
	}
	if r.Session == "" {
		if err := addChat(ctx, p.User, session.Chat); err != nil {
			return reply, err
		}
	}
	answer := store.Message{Role: roleAssistant, Content: reply.Content, At: time.Now(), Specialist: routed.Name}
	return reply, p.Store.Chats.AddMessages(ctx, session.ID, said, answer)
}

// chooseSpecialist returns who answers, and their prompt: the specialist that is named or pinned, else the one that
// fits, else the one who answered last.
func chooseSpecialist(u *scope.User, session ChatSession, r ChatRequest) (specialist.Routing, string, error) {
	lib := catalog.Specialists(u)
	routed := lib.Route(r.Message)
	if named := cmp.Or(r.Specialist, session.Pinned); named != "" && named != specialist.Auto {
		routed = specialist.Routing{Name: named, Confidence: 1, Reason: "it was chosen"}
	} else if last, known := lib.ByName[session.Metadata.Specialist]; known && routed.Confidence == 0 {
		routed.Name, routed.Reason = last.Name, "it answered last"
	}
	s, err := lib.Find(routed.Name)
	routed.Name, routed.Domain = s.Name, s.Domain
	return routed, s.Prompt, err
}

// summarise has the model sum up the older part of a conversation that has grown long. The messages themselves stay.
func summarise(ctx context.Context, p *scope.Project, c *store.Chat) error {
	size, keptFrom := 0, len(c.Messages)
	for i := len(c.Messages) - 1; i >= c.Summarised; i-- {
		size += len(c.Messages[i].Content)
		if size <= keptHistory && c.Messages[i].Role != roleAssistant {
			keptFrom = i
		}
	}
	if size <= maxHistory {
		return nil
	}
	var transcript strings.Builder
	transcript.WriteString(c.Summary)
	for _, m := range c.Messages[c.Summarised:keptFrom] {
		fmt.Fprintf(&transcript, "\n\n# %s\n\n%s", m.Role, task.Clip(m.Content, maxHistory))
	}
	system, err := ask.Brief("summary", nil)
	if err != nil {
		return err
	}
	summary, err := ask.Text(ctx, p, llm.Request{
		System: system, Messages: []llm.Message{{Text: strings.TrimSpace(transcript.String())}},
	})
	if err != nil {
		return err
	}
	c.Summary, c.Summarised = task.Clip(p.Mask(summary), keptHistory), keptFrom
	return p.Store.Chats.Summarise(ctx, *c)
}

func requestFor(
	ctx context.Context, p *scope.Project, c store.Chat, persona string, said store.Message,
) (request llm.Request, err error) {
	history := append(slices.Clone(c.Messages[c.Summarised:]), said)
	for _, m := range history {
		if m.Role == roleSystem {
			m.Content = "Temper reports:\n" + markdown.Fence("", m.Content) + "\n"
		}
		// Some services want the two sides to take turns.
		if last := len(request.Messages) - 1; last >= 0 &&
			request.Messages[last].FromModel == (m.Role == roleAssistant) {
			request.Messages[last].Text += "\n\n" + m.Content
		} else {
			request.Messages = append(request.Messages, llm.Message{
				FromModel: m.Role == roleAssistant, Text: m.Content,
			})
		}
	}
	if c.Mode == Deterministic {
		request.Temperature = new(0.0)
	}
	project, err := chatContext(ctx, p, history)
	if err == nil {
		request.System, err = ask.Brief("chat", map[string]string{
			"persona": persona, "project": project, "summary": c.Summary,
		})
	}
	return request, err
}

// chatContext returns what the model is told of the project: what it is made of, its instructions, and the files that
// the user has named, as they are now.
func chatContext(ctx context.Context, p *scope.Project, history []store.Message) (string, error) {
	facts, paths, err := describeProject(ctx, p.User)
	if err != nil {
		return "", err
	}
	standing, err := catalog.Instructions(ctx, p, "")
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(p.Checkout.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	var text, notes strings.Builder
	for _, one := range standing {
		fmt.Fprintf(&notes, "\n\n## Instructions in %s\n\n%s", one.Source, one.Text)
	}
	text.WriteString(facts + task.Clip(notes.String(), maxStanding))
	named := []string{config.ProjectNotes}
	for _, m := range slices.Backward(history) {
		if m.Role == roleUser {
			named = task.Union(named, configs.MentionedPaths(ctx, p.User, m.Content))
		}
	}
	// What git ignores may be private, whatever its name.
	wanted := map[string]bool{}
	for _, name := range named {
		wanted[name] = !devops.IsPrivate(name)
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return !wanted[name] })
	e, room := &check.Examination{Texts: map[string]string{}}, maxAttached
	for _, name := range slices.DeleteFunc(named, func(name string) bool { return !slices.Contains(paths, name) }) {
		// A link may lead to a private file.
		if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if file, err := textfile.ReadFS(root.FS(), name); err != nil ||
			len(file) > room || strings.Contains(file, "\x00") {
			fmt.Fprintf(&text, "\n\n## %s\n\nIt is too large to show, or is not text.", name)
		} else {
			e.Paths, e.Texts[name], room = append(e.Paths, name), file, room-len(file)
		}
	}
	for i, file := range check.MaskedFiles(p.User, e, e.Paths) {
		fmt.Fprintf(&text, "\n\n## %s\n\n%s", e.Paths[i], markdown.Fence("", file)+"\n")
	}
	return text.String(), nil
}
