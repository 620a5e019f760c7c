package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/devops/specialist"
	"temper/internal/task"
)

func (c *cli) chat() *cobra.Command {
	var opening advise.ChatOpening
	var message, agent string
	cmd := &cobra.Command{
		Use: "chat", Short: "Talk with a specialist who knows this project",
		Long: `Talk with a specialist who knows this project. The model sees a file once you name it, and can change none.

` + slashHelp(),
		Example: "  temper chat\n  temper chat --session myproject --agent terraform\n  temper chat --resume -m \"and how do I undo that?\"",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return task.Invalid("chat takes a message after -m", fmt.Sprintf("temper chat -m %q", task.Headline(strings.Join(args, " "), 60)))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, talk := cmd.Context(), &conversation{cli: c}
			c.progress.close()
			if message == "-" {
				message, err = c.readAll(ctx, nil, "-", "", 1)
			}
			if err == nil {
				err = talk.begin(ctx, opening, agent)
			}
			switch {
			case err != nil:
				return err
			case cmd.Flags().Changed("message"):
				return unlessLeaving(talk.take(ctx, message))
			case c.output.file != "":
				return task.Invalid("-o is for one message, with -m", "temper chat show -o FILE afterwards")
			}
			return talk.hold(ctx)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&message, "message", "m", "", "send this `text`, or - for standard input, print the answer and exit")
	flags.StringVar(&opening.Name, "session", "", "go on with the conversation of this `name`, or start it")
	flags.BoolVar(&opening.Resume, "resume", false, "go on with the conversation that was last used")
	addSpecialist(flags, &agent)
	flags.StringVar(&c.caller.Provider.Model, "model", "", "the provider's `model`")
	addProvider(flags, &c.caller.Provider)
	cmd.AddCommand(c.chatKeeping()...)
	return cmd
}

// chatKeeping returns the commands for conversations that are over.
func (c *cli) chatKeeping() []*cobra.Command {
	return []*cobra.Command{
		{Use: "list", Short: "List this project's conversations", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
			return shown(c, func(sessions []advise.ChatSession) document {
				d := document{table: [][]string{{"ID", "NAME", "USED", "MESSAGES", "START"}}}
				for _, s := range sessions {
					start := ""
					if len(s.Messages) > 0 {
						start = task.Headline(s.Messages[0].Content, 60)
					}
					d.table = append(d.table, []string{s.ID, s.Name, s.Updated.Local().Format("2006-01-02 15:04"), fmt.Sprint(len(s.Messages)), start})
				}
				return d.orElse("No conversations.")
			})(within(cmd.Context(), c.projectOfferingTrust, func(p *scope.Project) ([]advise.ChatSession, error) { return advise.Chats(cmd.Context(), p) }))
		}},
		{Use: "show [NAME|ID]", Short: "Show a conversation, or the last one", Args: cobra.MaximumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return shown(c, transcript)(within(cmd.Context(), c.projectOfferingTrust, func(p *scope.Project) (advise.ChatSession, error) {
				return advise.OpenChat(cmd.Context(), p, advise.ChatOpening{Name: strings.Join(args, ""), Resume: true})
			}))
		}},
		{Use: "delete NAME|ID", Short: "Forget a conversation", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return shown(c, func(s advise.ChatSession) document { return document{title: cmp.Or(s.Name, s.ID) + " is deleted"} })(within(cmd.Context(), c.projectOfferingTrust, func(p *scope.Project) (advise.ChatSession, error) {
				return advise.DeleteChat(cmd.Context(), p, args[0])
			}))
		}},
	}
}

func transcript(s advise.ChatSession) document {
	d := document{title: cmp.Or(s.Name, s.ID, "This conversation") + " has " + task.Count(len(s.Messages), "message"), colour: bold}
	for _, m := range s.Messages {
		d.quote(cmp.Or(m.Specialist, map[string]string{"user": "You", "system": "Temper"}[m.Role]), "markdown", m.Content)
	}
	return d
}

// A conversation is a chat at the command line. It is stored once there is something to keep.
type conversation struct {
	*cli
	scope   *scope.Project
	session advise.ChatSession
	// wanted is the specialist to pin it to, once it is stored.
	wanted string
	// answering is the specialist that was last announced, and plan the last that was made here.
	answering, plan string
}

func (t *conversation) begin(ctx context.Context, opening advise.ChatOpening, agent string) (err error) {
	t.scope, err = t.projectOfferingTrust(ctx)
	if err != nil {
		return err
	}
	if t.wanted = agent; agent != "" && agent != specialist.Auto {
		_, err = catalog.FindSpecialist(t.scope, agent)
	}
	if err == nil && opening != (advise.ChatOpening{}) {
		if t.session, err = advise.OpenChat(ctx, t.scope, opening); err == nil {
			err = t.keep(ctx)
		}
	}
	return err
}

// keep sees to it that the conversation is stored.
func (t *conversation) keep(ctx context.Context) (err error) {
	if t.session.ID == "" {
		t.session, err = advise.OpenChat(ctx, t.scope, advise.ChatOpening{})
	}
	if wanted := t.wanted; err == nil && wanted != "" {
		t.wanted = ""
		err = t.became(advise.PinChat(ctx, t.scope, t.session.ID, wanted))
	}
	return err
}

// became takes the conversation as an operation has left it.
func (t *conversation) became(session advise.ChatSession, err error) error {
	if err == nil {
		t.session = session
	}
	return err
}

// aside tells the user something that is no result.
func (t *conversation) aside(text string) {
	if t.progress.detail != silent {
		fmt.Fprintln(t.Err, t.styled(t.Err).paint(faint, task.Printable(text)))
	}
}

// hold takes messages until the user leaves. With a person there, a failure ends only its own turn.
func (t *conversation) hold(ctx context.Context) error {
	listen, attended := t.listener(), isTerminal(t.In)
	if attended {
		t.aside(fmt.Sprintf("%s, with %s so far. /help lists the commands; /exit or Ctrl-D leaves.", cmp.Or(t.session.Name, t.session.ID, "A new conversation"), task.Count(len(t.session.Messages), "message")))
	}
	for {
		line, err := listen(ctx)
		if err == nil && line != "" {
			if err = t.take(ctx, line); attended && err != nil && !errors.Is(err, errLeaving) && ctx.Err() == nil {
				t.complain(task.Explain(err).Cause, task.Explain(err).Try)
				err = nil
			}
		}
		if t.exit = exitOK; errors.Is(err, io.EOF) || errors.Is(err, errLeaving) {
			if attended && t.session.ID != "" {
				t.aside("\nGo on with temper chat --resume")
			}
			return nil
		} else if err != nil {
			return err
		}
	}
}

// take carries out a slash command, or has a message answered.
func (t *conversation) take(ctx context.Context, line string) error {
	if command, argument, is := slashIn(line); is {
		return t.slash(ctx, command, argument)
	}
	request := advise.ChatRequest{Message: line, Session: t.session.ID, Specialist: t.wanted, OnRouted: func(r specialist.Routing) {
		if r.Name != t.answering {
			t.aside(r.Name + ", as " + r.Reason)
		}
		t.answering = r.Name
	}}
	// A pipe gets only what is whole.
	live := t.output == output{format: "text"} && isTerminal(t.Out)
	if style := task.Printable; live {
		if t.styled(t.Out) {
			style = new(typesetter).set
		}
		request.OnText = func(text string) { fmt.Fprint(t.Out, style(text)) }
	}
	reply, err := advise.Chat(ctx, t.scope, request)
	if err != nil {
		return err
	}
	if t.session.ID = reply.Session; live {
		fmt.Fprintln(t.Out)
	} else if t.output.format == "markdown" {
		// The answer is Markdown already.
		t.output.format = "text"
		defer func() { t.output.format = "markdown" }()
	}
	if !live {
		err = reportAs(t.cli, reply, document{raw: block{body: reply.Content}})
	}
	// The transcript is kept also if the answer could not be shown.
	return errors.Join(err, t.keep(ctx))
}
