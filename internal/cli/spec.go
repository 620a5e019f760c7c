package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/source"
	"temper/internal/task"
	"temper/schemas"
)

func (c *cli) spec() *cobra.Command {
	var interactive bool
	var validate, info string
	cmd := &cobra.Command{
		Use:   "spec [DESCRIPTION]",
		Short: "Draft a spec from a description, or check one",
		Long: `Draft a spec from a description, or check one.

Your provider drafts it from the description and the project. Without one you get a skeleton
to fill in. It is written to spec.md, or to the file that -o names.`,
		Example: "  temper spec \"add rate limiting to the API\" -o limits.md\n  temper spec --validate limits.md\n  temper run --spec limits.md",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if file := cmp.Or(validate, info); file != "" {
				if len(args) > 0 {
					return task.Invalid("--validate and --info read one spec, and write none", "")
				}
				summary, err := coding.ReadSpec(c.caller, file)
				if validate != "" && !summary.Valid {
					c.exit = exitInvalid
				}
				return shown(c, specDocument)(summary, err)
			}
			notes, file := source.Notes{Objective: strings.Join(args, " ")}, cmp.Or(c.output.file, "spec.md")
			if c.output.file = ""; interactive {
				if notes, err = c.interview(cmd.Context(), notes); err != nil {
					return err
				}
			}
			open := c.project
			if interactive {
				open = c.peekProject
			}
			p, err := open(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, specDocument)(coding.WriteSpec(cmd.Context(), p, file, notes, !interactive))
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&interactive, "interactive", "i", false, "ask you for each section, and no model")
	flags.StringVar(&validate, "validate", "", "check the spec in this `file`")
	flags.StringVar(&info, "info", "", "show what Temper reads in this `file`")
	addProvider(flags, &c.caller.Provider)
	exclusive(flags, "validate", "info", "interactive")
	for _, name := range []string{"validate", "info", "interactive"} {
		excludes(flags, name, providerFlags()...)
	}
	return cmd
}

func (c *cli) interview(ctx context.Context, n source.Notes) (_ source.Notes, err error) {
	if err := c.mayInterview("--interactive"); err != nil {
		return n, err
	}
	line := func(into *string, question string) {
		if err == nil && *into == "" {
			*into, err = c.line(ctx, question)
		}
	}
	list := func(into *[]string, question string) {
		if err == nil {
			*into, err = c.lines(ctx, question)
		}
	}
	line(&n.Title, "Title:")
	line(&n.Objective, "Objective:")
	list(&n.Requirements, "Requirements")
	list(&n.Constraints, "Constraints")
	line(&n.Criteria, "Done when:")
	return n, err
}

func specDocument(s coding.SpecSummary) document {
	d := document{title: s.File + " is valid", colour: green}
	if !s.Valid {
		d.title, d.colour = s.File+" lacks "+strings.Join(s.Missing, " and "), red
	}
	d.add("Title", s.Name)
	d.add("Objective", task.Headline(s.Objective, 200))
	d.add("Sections", strings.Join(s.Sections, ", "))
	if len(s.Steps) > 1 {
		addOutline(&d, s.Outline)
		return d
	}
	only := s.Steps[0]
	d.add("Requirements", only.Requirements...)
	d.add("Checks", only.Checks...)
	if d.add("Model", only.Model); only.MaxIterations > 0 {
		d.add("Iterations", strconv.Itoa(only.MaxIterations))
	}
	if budget := cmp.Or(only.BudgetUSD, s.BudgetUSD); budget > 0 {
		d.add("Budget", task.Dollars(budget))
	}
	d.add("Warning", s.Warnings...)
	return d
}

func (c *cli) schema() *cobra.Command {
	return &cobra.Command{
		Use:       "schema workflow|config",
		Short:     "Print the JSON Schema of workflow files or of temper.toml, for your editor",
		Example:   "  temper schema workflow -o workflow.schema.json",
		ValidArgs: []string{"workflow", "config"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := schemas.Files.ReadFile(args[0] + ".schema.json")
			return shown(c, func(json.RawMessage) document { return document{raw: block{language: "json", body: string(text)}} })(text, err)
		},
	}
}
