package cli

import (
	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/mcp"
)

func (c *cli) mcp() *cobra.Command {
	var work coding.Request
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Let another agent lint, verify, scan and start runs, over the Model Context Protocol",
		Long: `Let another agent lint, verify, scan and start runs, over the Model Context Protocol.

It speaks on standard input and output, about the project that it is started in. The flags hold
for every run, and those about checks for verify too. No call can change them.`,
		Example:     "  claude mcp add temper -- temper mcp\n  temper mcp --budget 2 --check \"make test\"",
		Args:        cobra.NoArgs,
		Annotations: map[string]string{noResult: "text"},
		RunE: func(cmd *cobra.Command, _ []string) error {
			u, err := c.open(cmd.Context())
			if err != nil {
				return err
			}
			return mcp.Serve(cmd.Context(), u, work, c.In, c.Out)
		},
	}
	c.addWorkBut(cmd.Flags(), &work, "dry-run")
	return cmd
}
