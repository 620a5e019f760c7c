package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/catalog"
	"temper/internal/task"
)

func (c *cli) initialise() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "init", Short: "See what the project has, and write a temper.toml for it", Args: cobra.NoArgs,
		Long: `See what the project has, and write a temper.toml for it.

It takes over the settings in doodoori.toml, .doobee.json and .dojops/config.json. No other command needs it to be run first.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			u, err := c.peek(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(s catalog.Survey) document {
				d := document{title: "Wrote " + s.File, colour: green}
				if !s.Written {
					d.title, d.colour = s.File+" is there already, and stays as it is; --force replaces it", yellow
				}
				addSurvey(&d, s)
				return d
			})(catalog.Init(cmd.Context(), u, force))
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a temper.toml that is there")
	return cmd
}

func addSurvey(d *document, s catalog.Survey) {
	d.add("Languages", strings.Join(s.Languages, ", "))
	if d.add("Checks", s.Checks...); len(s.Checks) == 0 {
		d.add("Checks", "none found")
	}
	d.add("CI", strings.Join(s.CI, ", "))
	d.add("Infrastructure", strings.Join(s.Infrastructure, ", "))
	d.add("Scripts", task.Some(s.Scripts, 5))
	d.add("Carried over", strings.Join(s.Carried, ", "))
	d.add("Left behind", s.Left...)
}

func (c *cli) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Aliases: []string{"status"}, Short: "Show what works, what is missing and how to get it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			health, err := admin.Doctor(cmd.Context(), c.caller, c.peek)
			if !health.Ready {
				c.exit = exitError
			}
			return shown(c, healthDocument)(health, err)
		},
	}
}

func healthDocument(h admin.Health) document {
	d := document{title: "Nothing is broken", colour: green}
	if !h.Ready {
		d.title, d.colour = "Something is broken", red
	}
	for _, item := range h.Items {
		text := fmt.Sprintf("%-7s  %s", item.Status, item.Detail)
		if item.Try != "" {
			text += "; try: " + indent(item.Try, len("missing  "))
		}
		d.add(item.Name, text)
	}
	if f := h.Figures; f != nil {
		d.add("this project", fmt.Sprintf("%s for %s: %d verified, %d running, %d awaiting your decision", task.Count(f.Tasks, "task"), task.Dollars(f.CostUSD), f.Verified, f.Running, f.Waiting))
		if last := f.LastScan; last != nil {
			d.add("this project", fmt.Sprintf("%s; the last had %s, %d critical and %d high", task.Count(f.Scans, "scan"), task.Count(last.Total, "finding"), last.Critical, last.High))
		}
	}
	return d
}

func (c *cli) inspect() *cobra.Command {
	return &cobra.Command{
		Use: "inspect [config|session|project]", Short: "Show the settings, Temper's folders and latest tasks, or what the project has",
		ValidArgs: []string{"config", "session", "project"}, Args: cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := c.project(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(i admin.Inspection) document {
				var d document
				if i.Config != nil {
					d = settingsDocument(i.Config)
				}
				if i.Project != nil {
					addSurvey(&d, *i.Project)
				}
				if s := i.Session; s != nil {
					d.fields = []field{{"Project", s.Root}, {"Profile", s.Profile}, {"Config", s.ConfigDir}, {"State", s.StateDir}, {"Cache", s.CacheDir}}
					for _, r := range s.Recent {
						d.add("Latest", r.TaskID+" "+r.Words()+": "+task.Headline(r.Prompt, 60))
					}
				}
				return d
			})(admin.Inspect(cmd.Context(), p, strings.Join(args, "")))
		},
	}
}
