package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/catalog"
	"temper/internal/app/scope"
	"temper/internal/devops/hub"
	"temper/internal/devops/module"
	"temper/internal/task"
)

func (c *cli) modules() *cobra.Command {
	one := func(use, short, outcome string, act func(context.Context, string) (module.Module, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
			return shown(c, func(m module.Module) document {
				d := document{title: m.Name + " " + m.Version + " " + outcome, colour: green}
				d.add("File", m.File)
				d.add("Writes", strings.Join(m.Scope, ", "))
				d.add("Runs", m.Verifier.Command)
				d.add("Risk", m.Risk)
				return d
			})(act(cmd.Context(), args[0]))
		}}
	}
	var description, version, changelog string
	var legacy, global bool
	scaffold := one("init NAME", "Start a module in this project", "is ready to edit", func(ctx context.Context, name string) (module.Module, error) {
		return within(ctx, c.project, func(p *scope.Project) (module.Module, error) {
			return catalog.ScaffoldModule(ctx, p, name, description, legacy)
		})
	})
	scaffold.Flags().StringVarP(&description, "description", "d", "", "what it is for; your provider then fills it in")
	scaffold.Flags().BoolVar(&legacy, "legacy", false, "make a folder with a tool.yaml")
	addProvider(scaffold.Flags(), &c.caller.Provider)
	needs(scaffold.Flags(), providerFlags(), "description")
	install := one("install NAME", "Download a module from the Hub", "is installed", func(ctx context.Context, name string) (module.Module, error) {
		return within(ctx, c.peek, func(u *scope.User) (module.Module, error) {
			return catalog.InstallModule(ctx, u, name, version, global)
		})
	})
	install.Flags().StringVar(&version, "version", "", "this `version`, and not the latest")
	install.Flags().BoolVar(&global, "global", false, "for all your projects")
	publish := one("publish FILE", "Upload a module to the Hub", "is published", func(ctx context.Context, name string) (module.Module, error) {
		return within(ctx, c.peekProject, func(p *scope.Project) (module.Module, error) { return catalog.PublishModule(ctx, p, name, changelog) })
	})
	publish.Flags().StringVar(&changelog, "changelog", "", "what is new in this version")
	return group("modules", "List, write and share the modules that say how a kind of config is written", c.moduleList(), scaffold,
		one("validate NAME|PATH", "Check a module", "is valid", opening(c.peek, func(_ context.Context, u *scope.User, name string) (module.Module, error) {
			return catalog.FindModule(u, name)
		})),
		one("trust NAME", "Let a project's or downloaded module run its verifier", "is trusted until it changes", opening(c.open, catalog.TrustModule)),
		c.moduleSearch(), install, publish)
}

func (c *cli) moduleList() *cobra.Command {
	return &cobra.Command{Use: "list", Short: "List the modules", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		return shown(c, func(modules []module.Module) document {
			d := document{table: [][]string{{"NAME", "VERSION", "FROM", "DESCRIPTION"}}}
			for _, m := range modules {
				d.table = append(d.table, []string{m.Name, task.Headline(m.Version, 20), m.Origin, task.Headline(m.Description, 80)})
			}
			return d
		})(within(cmd.Context(), c.peek, catalog.Modules))
	}}
}

func (c *cli) moduleSearch() *cobra.Command {
	limit := 20
	cmd := &cobra.Command{Use: "search QUERY", Short: "Search the Hub", Args: cobra.MinimumNArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return shown(c, func(packages []hub.Package) document {
			d := document{table: [][]string{{"NAME", "VERSION", "DOWNLOADS", "DESCRIPTION"}}}
			for _, p := range packages {
				d.table = append(d.table, []string{task.Headline(p.Name, 64), task.Headline(p.Latest.Semver, 20), fmt.Sprint(p.Downloads), task.Headline(p.Description, 80)})
			}
			return d.orElse("No modules.")
		})(within(cmd.Context(), c.peek, func(u *scope.User) ([]hub.Package, error) {
			return catalog.SearchModules(cmd.Context(), u, strings.Join(args, " "), limit)
		}))
	}}
	cmd.Flags().Func("limit", "list at most this `number` (default 20)", countInto(&limit))
	return cmd
}
