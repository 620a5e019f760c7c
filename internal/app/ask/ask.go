// Package ask makes one call to the user's provider that is no part of a task. The call is masked both ways,
// kept within the month's budget, and its cost recorded.
package ask

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/template"
	"time"

	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/lazy"
	"temper/internal/llm"
	"temper/internal/store"
	"temper/internal/task"
)

//go:embed prompts
var questionPrompts embed.FS

// Text makes one call to the user's provider that is no part of a task, within the month's budget,
// and records its cost.
// A reply that does not fit the Schema is asked for once more. Secrets are masked on the way there,
// and in what OnText is shown. The request's Temperature, if set, wins over the user's.
func Text(ctx context.Context, p *scope.Project, request llm.Request) (string, error) {
	var tab Tab
	reply, err := tab.Text(ctx, p, request)
	return reply, errors.Join(err, tab.Close(ctx, p))
}

// Text is the function of that name, with the cost put on the tab.
func (t *Tab) Text(ctx context.Context, p *scope.Project, request llm.Request) (string, error) {
	choice := p.Settings.Provider
	choice.Temperature, request.Temperature = cmp.Or(request.Temperature, choice.Temperature), nil
	client, err := p.Client(choice)
	if err != nil {
		return "", err
	}
	if err := client.Ready(); err != nil {
		return "", err
	}
	if err := t.withinMonth(ctx, p, client); err != nil {
		return "", err
	}
	who := fmt.Sprintf("asking %s (%s), paid by %s", client.Service.Name, client.Model, p.Mask(client.Payer.Label))
	if p.IsNews(who) {
		p.Event(task.Event{Kind: task.EventStart, Text: who})
	}
	request.System = p.Mask(request.System)
	for i := range request.Messages {
		request.Messages[i].Text = p.Mask(request.Messages[i].Text)
	}
	p.Event(task.Event{Kind: task.EventPrompt, Text: request.Messages[len(request.Messages)-1].Text})
	stream := wordStream{mask: p.Mask, show: request.OnText}
	request.OnText = stream.add
	observe := func(event task.Event) {
		switch event.Kind {
		case task.EventSpend:
			expense := store.Expense{At: time.Now(), Billed: !client.Payer.Subscription, Usage: event.Usage}
			t.open = append(t.open, expense)
			p.Event(event)
		case task.EventNotice:
			stream.end()
			p.Notice(event.Text)
		}
	}
	reply, err := client.Ask(ctx, request, observe)
	if failure, known := errors.AsType[*llm.Error](err); known &&
		failure.Kind == llm.Malformed && request.Schema != nil && t.withinMonth(ctx, p, client) == nil {
		observe(task.Event{Kind: task.EventNotice, Text: failure.Cause + "; asking once more"})
		request.Messages[len(request.Messages)-1].Text += "\n\nAn earlier try could not be used: " +
			p.Mask(failure.Cause)
		reply, err = client.Ask(ctx, request, observe)
	}
	stream.end()
	if err != nil {
		return reply.Text, client.Explain(err)
	}
	return reply.Text, nil
}

// withinMonth fails if a call would be billed, and the month's budget is spent.
func (t *Tab) withinMonth(ctx context.Context, p *scope.Project, client llm.Client) error {
	monthly := p.Settings.MonthlyBudget
	if monthly == nil || client.Service.Billing != llm.ByToken {
		return nil
	}
	spent, err := p.Store.BilledThisMonth(ctx)
	for _, expense := range t.open {
		spent += expense.USD
	}
	warning, over := engine.Month(spent, *monthly)
	if ending, isOver := errors.AsType[task.Ending](over); isOver {
		return &task.Problem{Cause: ending.Reason, Try: ending.Try}
	} else if warning != "" {
		p.Notice(warning)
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
	s.pending.WriteString(text[:cut])
	if cut > 0 && !strings.HasSuffix(s.pending.String(), "Bearer ") {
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

// A Question asks for an answer of a given form.
type Question struct {
	// persona is a specialist's prompt, and brief names the file in prompts that says what is wanted.
	Persona, Brief string
	// material is what the question is about.
	Material string
	Schema   string
}

// Brief returns one of the texts in prompts, filled in.
func Brief(name string, values map[string]string) (string, error) {
	var text strings.Builder
	parsed, err := template.ParseFS(questionPrompts, "prompts/"+name+".tmpl")
	if err == nil {
		err = parsed.Execute(&text, values)
	}
	return strings.TrimSpace(text.String()), err
}

var jsonString = lazy.Regexp(`"(?:[^"\\]|\\.)*"`)

// Answer asks a question, and returns the reply as data whose texts are masked.
func Answer[A any](ctx context.Context, p *scope.Project, q Question) (data A, err error) {
	wanted, err := Brief(q.Brief, nil)
	if err != nil {
		return data, err
	}
	reply, err := Text(ctx, p, llm.Request{
		System: strings.TrimSpace(q.Persona + "\n\n" + wanted), Messages: []llm.Message{{Text: q.Material}},
		Schema: json.RawMessage(q.Schema),
	})
	if err != nil {
		return data, err
	}
	masked := jsonString().ReplaceAllStringFunc(reply, func(quoted string) string {
		// The reply has been found to be JSON, and any text can be written.
		var text string
		_ = json.Unmarshal([]byte(quoted), &text)
		again, _ := json.Marshal(p.Mask(text))
		return string(again)
	})
	err = json.Unmarshal([]byte(masked), &data)
	return data, err
}

// Likelihood returns a model's confidence from 0 to 1, also where it has answered in per cent.
func Likelihood(stated float64) float64 {
	if stated > 1 {
		stated /= 100
	}
	return min(max(stated, 0), 1)
}
