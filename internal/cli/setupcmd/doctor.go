package setupcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/app/catalog"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/style"
	"temper/internal/task"
)

// Init returns the command temper init.
func Init(con *console.Console, sess *session.Session) *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "init", Short: "See what the project has, and write a temper.toml for it", Args: cobra.NoArgs,
		Long: `See what the project has, and write a temper.toml for it.

It takes over the settings in doodoori.toml, .doobee.json and .dojops/config.json.
No other command needs it to be run first.`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(s catalog.Survey) layout.Document {
				d := layout.Document{Title: "Wrote " + s.File, Style: style.Good}
				if !s.Written {
					d.Title = s.File + " is there already, and stays as it is; --force replaces it"
					d.Style = style.Warning
				}
				addSurvey(&d, s)
				return d
			})(catalog.Init(cmd.Context(), u, force))
		},
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a temper.toml that is there")
	return cmd
}

func addSurvey(d *layout.Document, s catalog.Survey) {
	d.Add("Languages", strings.Join(s.Languages, ", "))
	d.Add("Checks", s.Checks...)
	if len(s.Checks) == 0 {
		d.Add("Checks", "none found")
	}
	d.Add("CI", strings.Join(s.CI, ", "))
	d.Add("Infrastructure", strings.Join(s.Infrastructure, ", "))
	d.Add("Scripts", task.Some(s.Scripts, 5))
	d.Add("Carried over", strings.Join(s.Carried, ", "))
	d.Add("Left behind", s.Left...)
}

// Doctor returns the command temper doctor.
func Doctor(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Aliases: []string{"status"}, Short: "Show what works, what is missing and how to get it",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			health, err := admin.Doctor(cmd.Context(), sess.Caller, sess.Peek)
			if !health.Ready {
				con.Exit = exit.Error
			}
			return console.Show(con, healthDocument)(health, err)
		},
	}
}

func healthDocument(h admin.Health) layout.Document {
	d := layout.Document{Title: "Nothing is broken", Style: style.Good}
	if !h.Ready {
		d.Title, d.Style = "Something is broken", style.Bad
	}
	for _, item := range h.Items {
		text := fmt.Sprintf("%-7s  %s", item.Status, item.Detail)
		if item.Try != "" {
			text += "; try: " + layout.Indent(item.Try, len("missing  "))
		}
		d.Add(item.Name, text)
	}
	if f := h.Figures; f != nil {
		d.Add("this project", fmt.Sprintf("%s for %s: %d verified, %d running, %d awaiting your decision",
			task.Count(f.Tasks, "task"), task.Dollars(f.CostUSD), f.Verified, f.Running, f.Waiting))
		if last := f.LastScan; last != nil {
			d.Add("this project", fmt.Sprintf("%s; the last had %s, %d critical and %d high",
				task.Count(f.Scans, "scan"), task.Count(last.Total, "finding"), last.Critical, last.High))
		}
	}
	return d
}

// Inspect returns the command temper inspect.
func Inspect(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use:       "inspect [config|session|project]",
		Short:     "Show the settings, Temper's folders and latest tasks, or what the project has",
		ValidArgs: []string{"config", "session", "project"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(i admin.Inspection) layout.Document {
				var d layout.Document
				if i.Config != nil {
					d = settingsDocument(i.Config)
				}
				if i.Project != nil {
					addSurvey(&d, *i.Project)
				}
				if s := i.Session; s != nil {
					d.Fields = []layout.Field{
						{Name: "Project", Value: s.Root}, {Name: "Profile", Value: s.Profile},
						{Name: "Config", Value: s.ConfigDir}, {Name: "State", Value: s.StateDir},
						{Name: "Cache", Value: s.CacheDir},
					}
					for _, r := range s.Recent {
						d.Add("Latest", r.TaskID+" "+r.Words()+": "+task.Headline(r.Prompt, 60))
					}
				}
				return d
			})(admin.Inspect(cmd.Context(), p, strings.Join(args, "")))
		},
	}
}
