package setupcmd

import (
	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
)

// Trust returns the command temper trust.
func Trust(con *console.Console, sess *session.Session) *cobra.Command {
	var revoke bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Accept this project's settings that loosen permissions or limits, and its MCP servers",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			if revoke {
				if err := admin.Distrust(cmd.Context(), u); err != nil {
					return err
				}
				return con.Report(admin.Trusted{Settings: []string{}}, layout.Document{
					Title: "This project's settings are no longer trusted.",
				})
			}
			trusted, err := admin.Trust(cmd.Context(), u)
			if err != nil {
				return err
			}
			d := layout.Document{Title: "This project is trusted. Nothing in its settings needs trust."}
			if len(trusted.Settings)+len(trusted.Servers) > 0 {
				d.Title = "These settings are trusted until they change:"
			}
			if len(trusted.Settings) > 0 {
				d.Add(trusted.File, trusted.Settings...)
			}
			if len(trusted.Servers) > 0 {
				d.Add("MCP servers, which run outside the sandbox once --allow names them", trusted.Servers...)
			}
			return con.Report(trusted, d)
		},
	}
	cmd.Flags().BoolVar(&revoke, "revoke", false, "take back all trust in this project")
	return cmd
}
