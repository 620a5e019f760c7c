package servecmd

import (
	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/session"
	"temper/internal/mcp"
)

// MCP returns the command temper mcp.
func MCP(con *console.Console, sess *session.Session) *cobra.Command {
	var work coding.Request
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Let another agent lint, verify, scan and start runs, over the Model Context Protocol",
		Long: `Let another agent lint, verify, scan and start runs, over the Model Context Protocol.

It speaks on standard input and output, about the project that it is started in. The flags hold
for every run, and those about checks for verify too. No call can change them.`,
		Example:     "  claude mcp add temper -- temper mcp\n  temper mcp --budget 2 --check \"make test\"",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{console.NoResult: "text"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			return mcp.Serve(cmd.Context(), u, work, con.In, con.Out)
		},
	}
	cmdflag.AddWork(cmd.Flags(), &sess.Caller, &work)
	return cmd
}
