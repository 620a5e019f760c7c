package workcmd

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/source"
	"temper/internal/style"
	"temper/internal/task"
	"temper/schemas"
)

// Spec returns the command temper spec.
func Spec(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var interactive bool
	var validate, info string
	cmd := &cobra.Command{
		Use:   "spec [DESCRIPTION]",
		Short: "Draft a spec from a description, or check one",
		Long: `Draft a spec from a description, or check one.

Your provider drafts it from the description and the project. Without one you get a skeleton
to fill in. It is written to spec.md, or to the file that -o names.`,
		Example: "  temper spec \"add rate limiting to the API\" -o limits.md\n  temper spec --validate limits.md\n" +
			"  temper run --spec limits.md",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if file := cmp.Or(validate, info); file != "" {
				if len(args) > 0 {
					return task.Invalid("--validate and --info read one spec, and write none", "")
				}
				summary, err := coding.ReadSpec(sess.Caller, file)
				if validate != "" && !summary.Valid {
					con.Exit = exit.Invalid
				}
				return console.Show(con, specDocument)(summary, err)
			}
			notes, file := source.Notes{Objective: strings.Join(args, " ")}, cmp.Or(con.Output.File, "spec.md")
			con.Output.File = ""
			if interactive {
				notes, err = interview(cmd.Context(), ask, notes)
				if err != nil {
					return err
				}
			}
			open := sess.Project
			if interactive {
				open = sess.PeekProject
			}
			p, err := open(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, specDocument)(coding.WriteSpec(cmd.Context(), p, file, notes, !interactive))
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&interactive, "interactive", "i", false, "ask you for each section, and no model")
	flags.StringVar(&validate, "validate", "", "check the spec in this `file`")
	flags.StringVar(&info, "info", "", "show what Temper reads in this `file`")
	cmdflag.AddProvider(flags, &sess.Caller.Provider)
	cmdflag.Exclusive(flags, "validate", "info", "interactive")
	for _, name := range []string{"validate", "info", "interactive"} {
		cmdflag.Excludes(flags, name, cmdflag.ProviderFlags()...)
	}
	return cmd
}

func interview(ctx context.Context, ask *prompt.Prompter, n source.Notes) (_ source.Notes, err error) {
	if err := ask.MayInterview("--interactive"); err != nil {
		return n, err
	}
	line := func(into *string, question string) {
		if err == nil && *into == "" {
			*into, err = ask.Line(ctx, question)
		}
	}
	list := func(into *[]string, question string) {
		if err == nil {
			*into, err = ask.Lines(ctx, question)
		}
	}
	line(&n.Title, "Title:")
	line(&n.Objective, "Objective:")
	list(&n.Requirements, "Requirements")
	list(&n.Constraints, "Constraints")
	line(&n.Criteria, "Done when:")
	return n, err
}

func specDocument(s coding.SpecSummary) layout.Document {
	d := layout.Document{Title: s.File + " is valid", Style: style.Good}
	if !s.Valid {
		d.Title, d.Style = s.File+" lacks "+strings.Join(s.Missing, " and "), style.Bad
	}
	d.Add("Title", s.Name)
	d.Add("Objective", task.Headline(s.Objective, 200))
	d.Add("Sections", strings.Join(s.Sections, ", "))
	if len(s.Steps) == 0 {
		d.Add("Tasks", "none, as every box is ticked")
		d.Add("Warning", s.Warnings...)
		return d
	}
	if len(s.Steps) > 1 {
		addOutline(&d, s.Outline)
		return d
	}
	only := s.Steps[0]
	d.Add("Requirements", only.Requirements...)
	d.Add("Checks", only.Checks...)
	d.Add("Model", only.Model)
	if only.MaxIterations > 0 {
		d.Add("Iterations", strconv.Itoa(only.MaxIterations))
	}
	if budget := cmp.Or(only.BudgetUSD, s.BudgetUSD); budget > 0 {
		d.Add("Budget", task.Dollars(budget))
	}
	d.Add("Warning", s.Warnings...)
	return d
}

// Schema returns the command temper schema.
func Schema(con *console.Console) *cobra.Command {
	return &cobra.Command{
		Use:       "schema workflow|config",
		Short:     "Print the JSON Schema of workflow files or of temper.toml, for your editor",
		Example:   "  temper schema workflow -o workflow.schema.json",
		ValidArgs: []string{"workflow", "config"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := schemas.Files.ReadFile(args[0] + ".schema.json")
			return console.Show(con, func(json.RawMessage) layout.Document {
				return layout.Document{Raw: layout.Block{Language: "json", Body: string(text)}}
			})(text, err)
		},
	}
}
