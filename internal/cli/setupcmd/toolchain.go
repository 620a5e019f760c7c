package setupcmd

import (
	"context"

	"github.com/spf13/cobra"

	"temper/internal/app/catalog"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
)

// Toolchain returns the command temper toolchain.
func Toolchain(con *console.Console, sess *session.Session) *cobra.Command {
	type operation func(ctx context.Context, names []string) ([]catalog.Tool, error)
	one := func(use, short string, args cobra.PositionalArgs, act operation) *cobra.Command {
		return &cobra.Command{
			Use: use, Short: short, Args: args,
			RunE: func(cmd *cobra.Command, names []string) error {
				return console.Show(con, func(tools []catalog.Tool) layout.Document {
					d := layout.Table("TOOL", "PINNED", "INSTALLED", "RUNS AS")
					for _, t := range tools {
						d.AddRow(t.Name, t.Pinned, t.Installed, t.Path)
					}
					return d
				})(act(cmd.Context(), names))
			},
		}
	}
	return cmdflag.Group("toolchain", "Install validators and scanners, at pinned versions and from their makers",
		one("list", "List the tools, and which are installed", cobra.NoArgs,
			func(ctx context.Context, _ []string) ([]catalog.Tool, error) {
				return session.With(ctx, sess.Peek, catalog.Toolchain)
			}),
		one("install NAME...", "Download tools, and check them against their makers' checksums", cobra.MinimumNArgs(1),
			session.Opening(sess.Open, catalog.Install)),
		one("remove NAME...", "Remove tools that Temper has installed", cobra.MinimumNArgs(1),
			session.Opening(sess.Open, catalog.Uninstall)),
		one("clean", "Remove all tools that Temper has installed", cobra.NoArgs,
			session.Opening(sess.Open, catalog.Uninstall)),
	)
}
