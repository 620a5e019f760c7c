package setupcmd

import (
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/task"
)

// Price returns the command temper price.
func Price(con *console.Console, sess *session.Session) *cobra.Command {
	var update bool
	var from string
	cmd := &cobra.Command{
		Use:     "price",
		Short:   "Show what models cost",
		Example: "  temper price --model sonnet\n  temper price --provider openai",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if update || from != "" {
				u, err := sess.Open(cmd.Context())
				if err != nil {
					return err
				}
				if err := admin.UpdatePrices(cmd.Context(), u, from); err != nil {
					return err
				}
			}
			p, err := sess.PeekProject(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(p admin.Prices) layout.Document {
				d := layout.Document{
					Title: "US dollars per million tokens, as of " + p.UpdatedAt,
					Table: [][]string{{"MODEL", "ALIAS", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"}},
				}
				for _, m := range p.Models {
					d.AddRow(
						m.Model, strings.Join(m.Aliases, ", "), task.Dollars(m.Input), task.Dollars(m.Output),
						task.Dollars(m.CacheRead), task.Dollars(m.CacheWrite),
					)
				}
				return d
			})(admin.ListPrices(p))
		},
	}
	cmd.Flags().BoolVar(&update, "update", false, "first fetch the current prices from LiteLLM's public list")
	cmd.Flags().StringVar(&from, "from", "", "update from this `file or URL` instead, which has that list's form")
	cmd.Flags().StringVarP(&sess.Caller.Provider.Model, "model", "m", "", "only this `model`")
	cmd.Flags().StringVar(&sess.Caller.Provider.Name, "provider", "",
		"only the models of the provider with this `name`")
	return cmd
}
