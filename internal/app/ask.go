package app

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"text/template"
	"time"

	"temper/internal/engine"
	"temper/internal/lazy"
	"temper/internal/llm"
	"temper/internal/secret"
	"temper/internal/store"
	"temper/internal/task"
)

//go:embed prompts/questions
var questionPrompts embed.FS

// readiness is what is done only once for all operations that may run side by side.
type readiness struct {
	mu                        sync.Mutex
	ready, noticed, announced atomic.Bool
}

// ready opens the store and reads the settings, once. Operations that start with it, and only read
// the App from then on, may be called from several goroutines. With ask, it offers to trust the project.
func (a *App) ready(ctx context.Context, ask bool) error {
	a.once.mu.Lock()
	defer a.once.mu.Unlock()
	if a.once.ready.Load() {
		return nil
	}
	err := a.open(ctx)
	if err == nil {
		err = a.configure(ctx, a.onDisk, ask)
	}
	a.once.ready.Store(err == nil)
	return err
}

// attend is ready for an operation that is no task, and so has no opening in which to say what is amiss with the settings.
func (a *App) attend(ctx context.Context) error {
	err := a.ready(ctx, true)
	if err == nil && !a.once.noticed.Swap(true) {
		a.notifyAll(a.loaded.Notices)
	}
	return err
}

// ask makes one call to the user's provider that is no part of a task, within the month's budget, and records its cost.
// A reply that does not fit the Schema is asked for once more. Secrets are masked on the way there,
// and in what OnText is shown. The request's Temperature, if set, wins over the user's.
func (a *App) ask(ctx context.Context, request llm.Request) (string, error) {
	choice := a.loaded.Provider
	choice.Temperature, request.Temperature = cmp.Or(request.Temperature, choice.Temperature), nil
	client, err := a.client(choice)
	if err != nil {
		return "", err
	}
	if err := a.open(ctx); err != nil {
		return "", err
	}
	if err := client.Ready(); err != nil {
		return "", err
	}
	if err := a.withinMonth(ctx, client); err != nil {
		return "", err
	}
	if !a.once.announced.Swap(true) {
		a.Watch(task.Event{Kind: task.EventStart, Text: fmt.Sprintf("asking %s (%s), paid by %s", client.Service.Name, client.Model, a.Mask(client.Payer.Label))})
	}
	request.System = a.Mask(request.System)
	for i := range request.Messages {
		request.Messages[i].Text = a.Mask(request.Messages[i].Text)
	}
	a.Watch(task.Event{Kind: task.EventPrompt, Text: request.Messages[len(request.Messages)-1].Text})
	stream := wordStream{mask: a.Mask, show: request.OnText}
	request.OnText = stream.add
	// A project that cannot be registered, such as a read-only checkout, still gets its answer.
	// The cost then counts for no project, and against the budgets all the same.
	project, _ := a.project.Register(ctx)
	var unstored error
	observe := func(event task.Event) {
		switch event.Kind {
		case task.EventSpend:
			expense := store.Expense{
				Project: project, Root: a.project.Root, At: time.Now(), Billed: !client.Payer.Subscription,
				Usage: event.Usage,
			}
			unstored = errors.Join(unstored, a.store.Spend(context.WithoutCancel(ctx), expense))
			a.Watch(event)
		case task.EventNotice:
			stream.end()
			a.notify(event.Text)
		}
	}
	reply, err := client.Ask(ctx, request, observe)
	if failure, known := errors.AsType[*llm.Error](err); known && failure.Kind == llm.Malformed && request.Schema != nil && a.withinMonth(ctx, client) == nil {
		observe(task.Event{Kind: task.EventNotice, Text: failure.Cause + "; asking once more"})
		request.Messages[len(request.Messages)-1].Text += "\n\nAn earlier try could not be used: " + a.Mask(failure.Cause)
		reply, err = client.Ask(ctx, request, observe)
	}
	stream.end()
	if err != nil {
		return reply.Text, client.Explain(err)
	}
	return reply.Text, unstored
}

// withinMonth fails if a call would be billed, and the month's budget is spent.
func (a *App) withinMonth(ctx context.Context, client llm.Client) error {
	monthly := a.loaded.MonthlyBudget
	if monthly == nil || client.Service.Billing != llm.ByToken {
		return nil
	}
	spent, err := a.store.BilledThisMonth(ctx)
	warning, over := engine.Month(spent, *monthly)
	if ending, isOver := errors.AsType[task.Ending](over); isOver {
		return &task.Problem{Cause: ending.Reason, Try: ending.Try}
	} else if warning != "" {
		a.notify(warning)
	}
	return err
}

// A wordStream passes a reply on in whole words, so that each can be masked.
type wordStream struct {
	mask    func(string) string
	show    func(string)
	pending strings.Builder
	shown   bool
}

func (s *wordStream) add(text string) {
	if s.show == nil {
		return
	}
	cut := strings.LastIndexAny(text, " \n") + 1
	// Only that word marks the next one as a secret.
	if s.pending.WriteString(text[:cut]); cut > 0 && !strings.HasSuffix(s.pending.String(), "Bearer ") {
		s.show(s.mask(s.pending.String()))
		s.pending.Reset()
		s.shown = true
	}
	s.pending.WriteString(text[cut:])
}

// end finishes a try's last word and line.
func (s *wordStream) end() {
	if s.shown || s.pending.Len() > 0 {
		s.add("\n")
	}
	s.shown = false
}

// A question asks for an answer of a given form.
type question struct {
	// persona is a specialist's prompt, and brief names the file in prompts/questions that says what is wanted.
	persona, brief string
	// material is what the question is about.
	material string
	schema   string
}

// brief returns one of the texts in prompts/questions, filled in.
func brief(name string, values map[string]string) (string, error) {
	var text strings.Builder
	parsed, err := template.ParseFS(questionPrompts, "prompts/questions/"+name+".tmpl")
	if err == nil {
		err = parsed.Execute(&text, values)
	}
	return strings.TrimSpace(text.String()), err
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// answer asks a question, and returns the reply as data whose texts are masked.
func answer[A any](ctx context.Context, a *App, q question) (data A, err error) {
	wanted, err := brief(q.brief, nil)
	if err != nil {
		return data, err
	}
	reply, err := a.ask(ctx, llm.Request{System: strings.TrimSpace(q.persona + "\n\n" + wanted), Messages: []llm.Message{{Text: q.material}}, Schema: json.RawMessage(q.schema)})
	if err != nil {
		return data, err
	}
	masked := jsonString().ReplaceAllStringFunc(reply, func(quoted string) string {
		// The reply has been found to be JSON, and any text can be written.
		var text string
		_ = json.Unmarshal([]byte(quoted), &text)
		again, _ := json.Marshal(a.Mask(text))
		return string(again)
	})
	err = json.Unmarshal([]byte(masked), &data)
	return data, err
}

// concealer returns a function that masks config files. Beyond Mask, it goes by where a value stands:
// in the text that it is given, or in any of the related ones.
func (a *App) concealer(related ...string) func(string) string {
	veil := a.secrets().Veil()
	for _, text := range related {
		veil.Learn(text)
	}
	return func(text string) string { return secret.Masked(veil.Cover(text)) }
}

// likelihood returns a model's confidence from 0 to 1, also where it has answered in per cent.
func likelihood(stated float64) float64 {
	if stated > 1 {
		stated /= 100
	}
	return min(max(stated, 0), 1)
}
