package askcmd

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/devops/specialist"
	"temper/internal/style"
	"temper/internal/task"
)

// Agents returns the command temper agents.
func Agents(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the specialists and the coding agents", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			agents := catalog.Agents(p)
			return con.Report(agents, agentsDocument(agents))
		},
	}
	info := &cobra.Command{
		Use: "info NAME", Short: "Show a specialist; part of its name will do", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, specialistDocument(""))(catalog.FindSpecialist(p, args[0]))
		},
	}
	route := &cobra.Command{
		Use: "route PROMPT", Short: "Say which specialist fits a prompt, and why", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(r specialist.Routing) layout.Document {
				d := layout.Document{Title: r.Name, Style: style.Bold}
				d.Add("Confidence", fmt.Sprint(r.Confidence))
				d.Add("Why", r.Reason)
				return d
			})(catalog.Route(p, strings.Join(args, " ")))
		},
	}
	remove := &cobra.Command{
		Use: "remove NAME", Short: "Delete a custom specialist", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(s specialist.Specialist) layout.Document {
				return layout.Document{
					Title: s.Name + " is removed", Style: style.Good,
					Fields: []layout.Field{{Name: "File", Value: s.File}},
				}
			})(catalog.RemoveSpecialist(p, args[0]))
		},
	}
	return cmdflag.Group("agents", "List the coding agents, and list or write the specialists that guide a model", list,
		info, route, createSpecialist(con, sess, ask), remove)
}

func createSpecialist(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var name string
	var manual, global bool
	cmd := &cobra.Command{
		Use: "create [DESCRIPTION]", Short: "Have the model write a specialist, or write one yourself",
		Example: "  temper agents create \"an SRE specialist for incident response\"\n" +
			"  temper agents create --manual --global",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, s := cmd.Context(), specialist.Specialist{Name: name, Description: strings.Join(args, " ")}
			if name != "" {
				err = specialist.CheckName(name)
			}
			if err == nil && manual {
				err = askSpecialist(ctx, con, ask, &s)
			} else if err == nil {
				s, err = session.With(ctx, sess.ProjectOfferingTrust,
					func(p *scope.Project) (specialist.Specialist, error) {
						return catalog.DraftSpecialist(ctx, p, s.Description)
					})
			}
			s.Name = cmp.Or(name, s.Name)
			if err != nil {
				return err
			}
			p, err := sess.Project(ctx)
			if err != nil {
				return err
			}
			return console.Show(con, specialistDocument(" is ready"))(catalog.CreateSpecialist(p, s, global))
		},
	}
	cmd.Flags().BoolVar(&manual, "manual", false, "answer five questions, one a line, and ask no model")
	cmd.Flags().StringVar(&name, "name", "", "give it this `name`")
	cmd.Flags().BoolVar(&global, "global", false, "for all your projects")
	cmdflag.AddProvider(cmd.Flags(), &sess.Caller.Provider)
	cmdflag.Excludes(cmd.Flags(), "manual", cmdflag.ProviderFlags()...)
	return cmd
}

// askSpecialist asks for what a specialist lacks.
func askSpecialist(
	ctx context.Context, con *console.Console, ask *prompt.Prompter, s *specialist.Specialist,
) (err error) {
	if err := ask.MayInterview("--manual"); err != nil {
		return err
	}
	var keywords string
	for _, one := range []struct {
		question string
		into     *string
	}{
		{"Name, such as sre-specialist", &s.Name}, {"Domain, such as reliability", &s.Domain},
		{"Description", &s.Description},
		{"System prompt", &s.Prompt}, {"Keywords, with commas between them", &keywords},
	} {
		if *one.into == "" {
			*one.into, err = ask.Line(ctx, one.question+":")
			if !console.IsTerminal(con.In) {
				fmt.Fprintln(con.Err)
			}
		}
		if err != nil {
			return err
		}
		if *one.into == "" {
			return task.Invalid("there was no answer to: "+one.question, "")
		}
		s.Name = cmp.Or(specialist.Slug(s.Name), s.Name)
		if err := specialist.CheckName(s.Name); err != nil {
			return err
		}
	}
	s.Keywords = specialist.List(keywords)
	return nil
}

func agentsDocument(list catalog.AgentList) layout.Document {
	d := layout.Table("NAME", "TYPE", "DESCRIPTION")
	for _, s := range list.Specialists {
		d.AddRow(task.Headline(s.Name, 64), s.Type, task.Headline(s.Description, 100))
	}
	coding := [][]string{{"NAME", "STATE"}}
	for _, agent := range list.Coding {
		state := "not installed or set up"
		if agent.Ready {
			state = "ready"
		}
		if agent.Default {
			state += "; the default"
		}
		coding = append(coding, []string{agent.Name, state})
	}
	d.Title, d.Style = "Specialists, for --specialist", style.Bold
	d.Quote("Coding agents, for run --agent", "", layout.Columns(coding, false))
	return d
}

func specialistDocument(outcome string) func(specialist.Specialist) layout.Document {
	return func(s specialist.Specialist) layout.Document {
		d := layout.Document{Title: s.Name + outcome, Style: style.Bold}
		d.Add("Does", s.Description)
		d.Add("Domain", s.Domain)
		d.Add("From", cmp.Or(s.File, s.Type))
		d.Add("Keywords", layout.Wrap(strings.Join(s.Keywords, ", ")))
		d.Add("Related", layout.Wrap(strings.Join(s.Related, ", ")))
		d.Quote("System prompt", "", s.Prompt)
		return d
	}
}
