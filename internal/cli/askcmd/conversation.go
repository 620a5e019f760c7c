package askcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/devops/specialist"
	"temper/internal/style"
	"temper/internal/task"
)

// A conversation is a chat at the command line. It is stored once there is something to keep.
type conversation struct {
	con  *console.Console
	sess *session.Session
	ask  *prompt.Prompter

	project *scope.Project
	chat    advise.ChatSession
	// wanted is the specialist to pin it to, once it is stored.
	wanted string
	// answering is the specialist that was last announced, and plan the last that was made here.
	answering, plan string
}

func (t *conversation) begin(ctx context.Context, opening advise.ChatOpening, agent string) (err error) {
	t.project, err = t.sess.ProjectOfferingTrust(ctx)
	if err != nil {
		return err
	}
	t.wanted = agent
	if agent != "" && agent != specialist.Auto {
		_, err = catalog.FindSpecialist(t.project, agent)
	}
	if err == nil && opening != (advise.ChatOpening{}) {
		t.chat, err = advise.OpenChat(ctx, t.project, opening)
		if err == nil {
			err = t.keep(ctx)
		}
	}
	return err
}

// keep stores the conversation, if it is not stored yet.
func (t *conversation) keep(ctx context.Context) (err error) {
	if t.chat.ID == "" {
		t.chat, err = advise.OpenChat(ctx, t.project, advise.ChatOpening{})
	}
	if wanted := t.wanted; err == nil && wanted != "" {
		t.wanted = ""
		err = t.update(advise.PinChat(ctx, t.project, t.chat.ID, wanted))
	}
	return err
}

// update takes the conversation as an operation has left it.
func (t *conversation) update(chat advise.ChatSession, err error) error {
	if err == nil {
		t.chat = chat
	}
	return err
}

// aside tells the user something that is no result.
func (t *conversation) aside(text string) {
	if !t.con.Progress.IsSilent() {
		fmt.Fprintln(t.con.Err, t.con.Painter(t.con.Err).Paint(style.Faint, task.Printable(text)))
	}
}

// converse takes messages until the user leaves. With a person there, a failure ends only its own turn.
func (t *conversation) converse(ctx context.Context) error {
	attended := console.IsTerminal(t.con.In)
	if attended {
		t.aside(fmt.Sprintf("%s, with %s so far. /help lists the commands; /exit or Ctrl-D leaves.",
			cmp.Or(t.chat.Name, t.chat.ID, "A new conversation"), task.Count(len(t.chat.Messages), "message")))
	}
	for {
		line, err := t.ask.Message(ctx)
		if err == nil && line != "" {
			err = t.handle(ctx, line)
			if attended && err != nil && !errors.Is(err, errLeaving) && ctx.Err() == nil {
				t.con.Complain(task.Explain(err).Cause, task.Explain(err).Try)
				err = nil
			}
		}
		t.con.Exit = exit.OK
		if errors.Is(err, io.EOF) || errors.Is(err, errLeaving) {
			if attended && t.chat.ID != "" {
				t.aside("\nGo on with temper chat --resume")
			}
			return nil
		} else if err != nil {
			return err
		}
	}
}

// handle carries out a slash command, or has a message answered.
func (t *conversation) handle(ctx context.Context, line string) error {
	if command, argument, is := slashIn(line); is {
		return t.slash(ctx, command, argument)
	}
	request := advise.ChatRequest{
		Message: line, Session: t.chat.ID, Specialist: t.wanted,
		OnRouted: func(r specialist.Routing) {
			if r.Name != t.answering {
				t.aside(r.Name + ", as " + r.Reason)
			}
			t.answering = r.Name
		},
	}
	// A pipe gets only what is whole.
	live := t.con.Output.IsDefault() && console.IsTerminal(t.con.Out)
	if live {
		set := task.Printable
		if t.con.Painter(t.con.Out) {
			set = new(layout.Typesetter).Set
		}
		request.OnText = func(text string) { fmt.Fprint(t.con.Out, set(text)) }
	}
	reply, err := advise.Chat(ctx, t.project, request)
	if err != nil {
		return err
	}
	t.chat.ID = reply.Session
	if live {
		fmt.Fprintln(t.con.Out)
	} else if t.con.Output.Format == "markdown" {
		// The answer is Markdown already.
		t.con.Output.Format = "text"
		defer func() { t.con.Output.Format = "markdown" }()
	}
	if !live {
		err = t.con.Report(reply, layout.Raw(reply.Content))
	}
	// The transcript is kept also if the answer could not be shown.
	return errors.Join(err, t.keep(ctx))
}
