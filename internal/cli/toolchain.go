package cli

import (
	"context"

	"github.com/spf13/cobra"

	"temper/internal/app/catalog"
)

func (c *cli) toolchain() *cobra.Command {
	one := func(use, short string, args cobra.PositionalArgs, act func(context.Context, []string) ([]catalog.Tool, error)) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, names []string) error {
			return shown(c, func(tools []catalog.Tool) document {
				d := document{table: [][]string{{"TOOL", "PINNED", "INSTALLED", "RUNS AS"}}}
				for _, t := range tools {
					d.table = append(d.table, []string{t.Name, t.Pinned, t.Installed, t.Path})
				}
				return d
			})(act(cmd.Context(), names))
		}}
	}
	return group("toolchain", "Install validators and scanners, at pinned versions and from their makers",
		one("list", "List the tools, and which are installed", cobra.NoArgs, func(ctx context.Context, _ []string) ([]catalog.Tool, error) {
			return within(ctx, c.peek, catalog.Toolchain)
		}),
		one("install NAME...", "Download tools, and check them against their makers' checksums", cobra.MinimumNArgs(1), opening(c.open, catalog.Install)),
		one("remove NAME...", "Remove tools that Temper has installed", cobra.MinimumNArgs(1), opening(c.open, catalog.Uninstall)),
		one("clean", "Remove all tools that Temper has installed", cobra.NoArgs, opening(c.open, catalog.Uninstall)),
	)
}
