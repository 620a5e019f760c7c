package configcmd

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/style"
	"temper/internal/task"
)

// Modules returns the command temper modules.
func Modules(con *console.Console, sess *session.Session) *cobra.Command {
	one := func(use, short, outcome string, act func(context.Context, string) (module.Module, error)) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return console.Show(con, func(m module.Module) layout.Document {
					d := layout.Document{Title: m.Name + " " + m.Version + " " + outcome, Style: style.Good}
					d.Add("File", m.File)
					d.Add("Writes", strings.Join(m.Scope, ", "))
					d.Add("Runs", m.Verifier.Command)
					d.Add("Risk", m.Risk)
					return d
				})(act(cmd.Context(), args[0]))
			},
		}
	}
	var description, version, changelog string
	var legacy, global bool
	scaffold := one("init NAME", "Start a module in this project", "is ready to edit",
		func(ctx context.Context, name string) (module.Module, error) {
			return session.With(ctx, sess.Project, func(p *scope.Project) (module.Module, error) {
				return catalog.ScaffoldModule(ctx, p, name, description, legacy)
			})
		})
	scaffold.Flags().StringVarP(&description, "description", "d", "", "what it is for; your provider then fills it in")
	scaffold.Flags().BoolVar(&legacy, "legacy", false, "make a folder with a tool.yaml")
	cmdflag.AddProvider(scaffold.Flags(), &sess.Caller.Provider)
	cmdflag.Needs(scaffold.Flags(), cmdflag.ProviderFlags(), "description")
	install := one("install NAME", "Download a module from the Hub", "is installed",
		func(ctx context.Context, name string) (module.Module, error) {
			return session.With(ctx, sess.Peek, func(u *scope.User) (module.Module, error) {
				return catalog.InstallModule(ctx, u, name, version, global)
			})
		})
	install.Flags().StringVar(&version, "version", "", "this `version`, and not the latest")
	install.Flags().BoolVar(&global, "global", false, "for all your projects")
	publish := one("publish FILE", "Upload a module to the Hub", "is published",
		func(ctx context.Context, name string) (module.Module, error) {
			return session.With(ctx, sess.PeekProject, func(p *scope.Project) (module.Module, error) {
				return catalog.PublishModule(ctx, p, name, changelog)
			})
		})
	publish.Flags().StringVar(&changelog, "changelog", "", "what is new in this version")
	return cmdflag.Group("modules", "List, write and share the modules that say how a kind of config is written",
		moduleList(con, sess), scaffold,
		one("validate NAME|PATH", "Check a module", "is valid",
			session.Opening(sess.Peek, func(_ context.Context, u *scope.User, name string) (module.Module, error) {
				return catalog.FindModule(u, name)
			})),
		one("trust NAME", "Let a project's or downloaded module run its verifier", "is trusted until it changes",
			session.Opening(sess.Open, catalog.TrustModule)),
		moduleSearch(con, sess), install, publish)
}

func moduleList(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the modules", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return console.Show(con, func(modules []module.Module) layout.Document {
				d := layout.Table("NAME", "VERSION", "FROM", "DESCRIPTION")
				for _, m := range modules {
					d.AddRow(m.Name, task.Headline(m.Version, 20), m.Origin, task.Headline(m.Description, 80))
				}
				return d
			})(session.With(cmd.Context(), sess.Peek, catalog.Modules))
		},
	}
}

func moduleSearch(con *console.Console, sess *session.Session) *cobra.Command {
	limit := 20
	cmd := &cobra.Command{
		Use: "search QUERY", Short: "Search the Hub", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u, err := sess.Peek(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(packages []hub.Package) layout.Document {
				d := layout.Table("NAME", "VERSION", "DOWNLOADS", "DESCRIPTION")
				for _, p := range packages {
					d.AddRow(task.Headline(p.Name, 64), task.Headline(p.Latest.Semver, 20), fmt.Sprint(p.Downloads),
						task.Headline(p.Description, 80))
				}
				return d.OrElse("No modules.")
			})(catalog.SearchModules(cmd.Context(), u, strings.Join(args, " "), limit))
		},
	}
	cmd.Flags().Func("limit", "list at most this `number` (default 20)", cmdflag.CountInto(&limit))
	return cmd
}
