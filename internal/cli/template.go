package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/catalog"
	"temper/internal/app/coding"
	"temper/internal/source"
	"temper/internal/task"
)

func (c *cli) template() *cobra.Command {
	show := &cobra.Command{
		Use: "show NAME", Short: "Show a template's variables and prompt", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := c.peek(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, templateDocument)(catalog.FindTemplate(u, args[0]))
		},
	}
	return group("template", "Keep goals with blanks in them, to use again", c.templateList(), show, c.templateUse(), c.templateCreate(), c.templateDelete())
}

func addVars(flags *pflag.FlagSet, request *coding.Request) {
	flags.StringArrayVar(&request.Vars, "var", nil, "fill in a template's variable, as `name=value`; repeat for more")
}

func (c *cli) templateList() *cobra.Command {
	var filter catalog.TemplateFilter
	cmd := &cobra.Command{
		Use: "list", Short: "List the built-in templates, yours and the project's", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			u, err := c.peek(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(templates []source.Template) document {
				d := document{table: [][]string{{"NAME", "CATEGORY", "FROM", "DESCRIPTION"}}}
				for _, t := range templates {
					d.table = append(d.table, []string{t.Name, t.Category, t.Origin, task.Headline(t.Description, 80)})
				}
				return d.orElse("No templates.")
			})(catalog.Templates(u, filter))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Category, "category", "", "only those of this `category`: scaffold, refactor, test, fix, docs or custom")
	flags.StringVarP(&filter.Tag, "tag", "t", "", "only those with this `tag`")
	flags.BoolVar(&filter.BuiltInOnly, "builtin-only", false, "only the built-in ones")
	flags.BoolVar(&filter.OwnOnly, "user-only", false, "only yours and the project's")
	exclusive(flags, "builtin-only", "user-only")
	return cmd
}

func (c *cli) templateUse() *cobra.Command {
	var request coding.Request
	cmd := &cobra.Command{
		Use: "use NAME [MORE]", Short: "Run a template, as temper run -t does", Args: cobra.MinimumNArgs(1),
		Example: "  temper template use add-tests --var file=src/date.go",
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Template, request.Goal = args[0], strings.Join(args[1:], " ")
			return c.work(cmd.Context(), request)
		},
	}
	c.addWork(cmd.Flags(), &request)
	addVars(cmd.Flags(), &request)
	return cmd
}

func (c *cli) templateCreate() *cobra.Command {
	var n catalog.NewTemplate
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Write a new template's file", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			n.Name = args[0]
			u, err := c.peek(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, templateDocument)(catalog.CreateTemplate(u, n))
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&n.From, "from-file", "f", "", "a `file` with a template, or with a prompt that has {blanks}")
	flags.StringVarP(&n.Description, "description", "d", "", "what it is for")
	flags.StringVar(&n.Category, "category", "", "its `category` (default custom)")
	flags.BoolVar(&n.InProject, "project", false, "put it into .temper/templates, to commit")
	return cmd
}

func (c *cli) templateDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete NAME", Short: "Delete a template of yours or of the project", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := c.peek(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(t source.Template) document { return document{title: "Deleted " + t.File} })(catalog.DeleteTemplate(u, args[0]))
		},
	}
	cmd.Flags().BoolVarP(&c.caller.Yes, "force", "f", false, "do not ask")
	return cmd
}

func templateDocument(t source.Template) document {
	d := document{title: t.Name, colour: bold}
	d.add("About", t.Description)
	d.add("Category", t.Category)
	d.add("Tags", strings.Join(t.Tags, ", "))
	d.add("From", cmp.Or(t.File, t.Origin))
	if d.add("Model", t.Model); t.MaxIterations > 0 {
		d.add("Iterations", strconv.Itoa(t.MaxIterations))
	}
	for _, v := range t.Variables {
		need := "optional"
		if v.Default != nil && *v.Default != "" {
			need = "default " + *v.Default
		} else if v.Required {
			need = "required"
		}
		d.add("Variables", strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", v.Name, need, v.Description), ": "))
	}
	d.quote("Prompt", "", t.Prompt)
	return d
}
