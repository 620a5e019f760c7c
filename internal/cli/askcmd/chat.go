// Package askcmd has the commands that put a question to a model, and those for the specialists that guide it.
package askcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/style"
	"temper/internal/task"
)

// Chat returns the command temper chat.
func Chat(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var opening advise.ChatOpening
	var message, agent string
	cmd := &cobra.Command{
		Use: "chat", Short: "Talk with a specialist who knows this project",
		Long: `Talk with a specialist who knows this project. The model sees a file once you name it,
and can change none.

` + slashHelp(),
		Example: "  temper chat\n  temper chat --session myproject --agent terraform\n" +
			"  temper chat --resume -m \"and how do I undo that?\"",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return task.Invalid("chat takes a message after -m",
					fmt.Sprintf("temper chat -m %q", task.Headline(strings.Join(args, " "), 60)))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			ctx, talk := cmd.Context(), &conversation{con: con, sess: sess, ask: ask}
			con.Progress.Close()
			if message == "-" {
				message, err = readAll(ctx, con, nil, "-", "", 1)
			}
			if err == nil {
				err = talk.begin(ctx, opening, agent)
			}
			switch {
			case err != nil:
				return err
			case cmd.Flags().Changed("message"):
				return unlessLeaving(talk.handle(ctx, message))
			case con.Output.File != "":
				return task.Invalid("-o is for one message, with -m", "temper chat show -o FILE afterwards")
			}
			return talk.converse(ctx)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&message, "message", "m", "",
		"send this `text`, or - for standard input, print the answer and exit")
	flags.StringVar(&opening.Name, "session", "", "go on with the conversation of this `name`, or start it")
	flags.BoolVar(&opening.Resume, "resume", false, "go on with the conversation that was last used")
	cmdflag.AddSpecialist(flags, &agent)
	flags.StringVar(&sess.Caller.Provider.Model, "model", "", "the provider's `model`")
	cmdflag.AddProvider(flags, &sess.Caller.Provider)
	cmd.AddCommand(storedChatCommands(con, sess)...)
	return cmd
}

// storedChatCommands returns the commands for conversations that are over.
func storedChatCommands(con *console.Console, sess *session.Session) []*cobra.Command {
	return []*cobra.Command{
		{
			Use: "list", Short: "List this project's conversations", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				p, err := sess.ProjectOfferingTrust(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, func(sessions []advise.ChatSession) layout.Document {
					d := layout.Table("ID", "NAME", "USED", "MESSAGES", "START")
					for _, s := range sessions {
						start := ""
						if len(s.Messages) > 0 {
							start = task.Headline(s.Messages[0].Content, 60)
						}
						d.AddRow(s.ID, s.Name, s.Updated.Local().Format("2006-01-02 15:04"),
							fmt.Sprint(len(s.Messages)), start)
					}
					return d.OrElse("No conversations.")
				})(advise.Chats(cmd.Context(), p))
			},
		},
		{
			Use: "show [NAME|ID]", Short: "Show a conversation, or the last one", Args: cobra.MaximumNArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				p, err := sess.ProjectOfferingTrust(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, transcript)(advise.OpenChat(cmd.Context(), p, advise.ChatOpening{
					Name: strings.Join(args, ""), Resume: true,
				}))
			},
		},
		{
			Use: "delete NAME|ID", Short: "Forget a conversation", Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				p, err := sess.ProjectOfferingTrust(cmd.Context())
				if err != nil {
					return err
				}
				return console.Show(con, func(s advise.ChatSession) layout.Document {
					return layout.Document{Title: cmp.Or(s.Name, s.ID) + " is deleted"}
				})(advise.DeleteChat(cmd.Context(), p, args[0]))
			},
		},
	}
}

func transcript(s advise.ChatSession) layout.Document {
	d := layout.Document{
		Title: cmp.Or(s.Name, s.ID, "This conversation") + " has " + task.Count(len(s.Messages), "message"),
		Style: style.Bold,
	}
	for _, m := range s.Messages {
		d.Quote(cmp.Or(m.Specialist, map[string]string{"user": "You", "system": "Temper"}[m.Role]),
			"markdown", m.Content)
	}
	return d
}
