package workcmd

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/catalog"
	"temper/internal/app/coding"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/source"
	"temper/internal/style"
	"temper/internal/task"
)

// Template returns the command temper template.
func Template(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	show := &cobra.Command{
		Use: "show NAME", Short: "Show a template's variables and prompt", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, templateDocument)(catalog.FindTemplate(u, args[0]))
		},
	}
	return cmdflag.Group("template", "Keep goals with blanks in them, to use again", templateList(con, sess), show,
		templateUse(con, sess, ask), templateCreate(con, sess), templateDelete(con, sess))
}

func addVars(flags *pflag.FlagSet, request *coding.Request) {
	flags.StringArrayVar(&request.Vars, "var", nil, "fill in a template's variable, as `name=value`; repeat for more")
}

func templateList(con *console.Console, sess *session.Session) *cobra.Command {
	var filter catalog.TemplateFilter
	cmd := &cobra.Command{
		Use: "list", Short: "List the built-in templates, yours and the project's", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(templates []source.Template) layout.Document {
				d := layout.Table("NAME", "CATEGORY", "FROM", "DESCRIPTION")
				for _, t := range templates {
					d.AddRow(t.Name, t.Category, t.Origin, task.Headline(t.Description, 80))
				}
				return d.OrElse("No templates.")
			})(catalog.Templates(u, filter))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&filter.Category, "category", "",
		"only those of this `category`: scaffold, refactor, test, fix, docs or custom")
	flags.StringVarP(&filter.Tag, "tag", "t", "", "only those with this `tag`")
	flags.BoolVar(&filter.BuiltInOnly, "builtin-only", false, "only the built-in ones")
	flags.BoolVar(&filter.OwnOnly, "user-only", false, "only yours and the project's")
	cmdflag.Exclusive(flags, "builtin-only", "user-only")
	return cmd
}

func templateUse(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var request launch
	cmd := &cobra.Command{
		Use: "use NAME [MORE]", Short: "Run a template, as temper run -t does", Args: cobra.MinimumNArgs(1),
		Example: "  temper template use add-tests --var file=src/date.go",
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Template, request.Goal = args[0], strings.Join(args[1:], " ")
			return start(cmd.Context(), con, sess, ask, request)
		},
	}
	request.addFlags(cmd.Flags(), &sess.Caller)
	addVars(cmd.Flags(), &request.Request)
	return cmd
}

func templateCreate(con *console.Console, sess *session.Session) *cobra.Command {
	var n catalog.NewTemplate
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Write a new template's file", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			n.Name = args[0]
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, templateDocument)(catalog.CreateTemplate(u, n))
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&n.From, "from-file", "f", "", "a `file` with a template, or with a prompt that has {blanks}")
	flags.StringVarP(&n.Description, "description", "d", "", "what it is for")
	flags.StringVar(&n.Category, "category", "", "its `category` (default custom)")
	flags.BoolVar(&n.InProject, "project", false, "put it into .temper/templates, to commit")
	return cmd
}

func templateDelete(con *console.Console, sess *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete NAME", Short: "Delete a template of yours or of the project", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(t source.Template) layout.Document {
				return layout.Document{Title: "Deleted " + t.File}
			})(catalog.DeleteTemplate(u, args[0]))
		},
	}
	cmd.Flags().BoolVarP(&sess.Caller.Yes, "force", "f", false, "do not ask")
	return cmd
}

func templateDocument(t source.Template) layout.Document {
	d := layout.Document{Title: t.Name, Style: style.Bold}
	d.Add("About", t.Description)
	d.Add("Category", t.Category)
	d.Add("Tags", strings.Join(t.Tags, ", "))
	d.Add("From", cmp.Or(t.File, t.Origin))
	d.Add("Model", t.Model)
	if t.MaxIterations > 0 {
		d.Add("Iterations", strconv.Itoa(t.MaxIterations))
	}
	for _, v := range t.Variables {
		need := "optional"
		if v.Default != nil && *v.Default != "" {
			need = "default " + *v.Default
		} else if v.Required {
			need = "required"
		}
		d.Add("Variables", strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", v.Name, need, v.Description), ": "))
	}
	d.Quote("Prompt", "", t.Prompt)
	return d
}
