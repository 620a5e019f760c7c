package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/devops/specialist"
	"temper/internal/task"
)

func (c *cli) agents() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the specialists and the coding agents", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		p, err := c.project(cmd.Context())
		if err != nil {
			return err
		}
		return shown(c, agentsDocument)(catalog.Agents(p), nil)
	}}
	info := &cobra.Command{Use: "info NAME", Short: "Show a specialist; part of its name will do", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		p, err := c.project(cmd.Context())
		if err != nil {
			return err
		}
		return shown(c, specialistDocument(""))(catalog.FindSpecialist(p, args[0]))
	}}
	route := &cobra.Command{Use: "route PROMPT", Short: "Say which specialist fits a prompt, and why", Args: cobra.MinimumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		p, err := c.project(cmd.Context())
		if err != nil {
			return err
		}
		return shown(c, func(r specialist.Routing) document {
			return document{title: r.Name, colour: bold, fields: []field{{"Confidence", fmt.Sprint(r.Confidence)}, {"Why", r.Reason}}}
		})(catalog.Route(p, strings.Join(args, " ")))
	}}
	remove := &cobra.Command{Use: "remove NAME", Short: "Delete a custom specialist", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		p, err := c.project(cmd.Context())
		if err != nil {
			return err
		}
		return shown(c, func(s specialist.Specialist) document {
			return document{title: s.Name + " is removed", colour: green, fields: []field{{"File", s.File}}}
		})(catalog.RemoveSpecialist(p, args[0]))
	}}
	return group("agents", "List the coding agents, and list or write the specialists that guide a model", list, info, route, c.createSpecialist(), remove)
}

func (c *cli) createSpecialist() *cobra.Command {
	var name string
	var manual, global bool
	cmd := &cobra.Command{
		Use: "create [DESCRIPTION]", Short: "Have the model write a specialist, or write one yourself",
		Example: "  temper agents create \"an SRE specialist for incident response\"\n  temper agents create --manual --global",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			ctx, s := cmd.Context(), specialist.Specialist{Name: name, Description: strings.Join(args, " ")}
			if name != "" {
				err = specialist.CheckName(name)
			}
			if err == nil && manual {
				err = c.askSpecialist(ctx, &s)
			} else if err == nil {
				s, err = within(ctx, c.projectOfferingTrust, func(p *scope.Project) (specialist.Specialist, error) {
					return catalog.DraftSpecialist(ctx, p, s.Description)
				})
			}
			if s.Name = cmp.Or(name, s.Name); err != nil {
				return err
			}
			p, err := c.project(ctx)
			if err != nil {
				return err
			}
			return shown(c, specialistDocument(" is ready"))(catalog.CreateSpecialist(p, s, global))
		},
	}
	cmd.Flags().BoolVar(&manual, "manual", false, "answer five questions, one a line, and ask no model")
	cmd.Flags().StringVar(&name, "name", "", "give it this `name`")
	cmd.Flags().BoolVar(&global, "global", false, "for all your projects")
	addProvider(cmd.Flags(), &c.caller.Provider)
	excludes(cmd.Flags(), "manual", providerFlags()...)
	return cmd
}

// askSpecialist asks for what a specialist lacks.
func (c *cli) askSpecialist(ctx context.Context, s *specialist.Specialist) (err error) {
	if err := c.mayInterview("--manual"); err != nil {
		return err
	}
	var keywords string
	for _, one := range []struct {
		question string
		into     *string
	}{
		{"Name, such as sre-specialist", &s.Name}, {"Domain, such as reliability", &s.Domain}, {"Description", &s.Description},
		{"System prompt", &s.Prompt}, {"Keywords, with commas between them", &keywords},
	} {
		if *one.into == "" {
			if *one.into, err = c.line(ctx, one.question+":"); !isTerminal(c.In) {
				fmt.Fprintln(c.Err)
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

func agentsDocument(list catalog.AgentList) document {
	d := document{table: [][]string{{"NAME", "TYPE", "DESCRIPTION"}}}
	for _, s := range list.Specialists {
		d.table = append(d.table, []string{task.Headline(s.Name, 64), s.Type, task.Headline(s.Description, 100)})
	}
	coding := [][]string{{"NAME", "STATE"}}
	for _, agent := range list.Coding {
		state := map[bool]string{true: "ready", false: "not installed or set up"}[agent.Ready]
		coding = append(coding, []string{agent.Name, state + map[bool]string{true: "; the default"}[agent.Default]})
	}
	d.title, d.colour = "Specialists, for --specialist", bold
	d.quote("Coding agents, for run --agent", "", columns(coding, false))
	return d
}

func specialistDocument(outcome string) func(specialist.Specialist) document {
	return func(s specialist.Specialist) document {
		d := document{title: s.Name + outcome, colour: bold}
		d.add("Does", s.Description)
		d.add("Domain", s.Domain)
		d.add("From", cmp.Or(s.File, s.Type))
		d.add("Keywords", wrap(strings.Join(s.Keywords, ", ")))
		d.add("Related", wrap(strings.Join(s.Related, ", ")))
		d.quote("System prompt", "", s.Prompt)
		return d
	}
}
