package cli

import (
	"github.com/spf13/cobra"

	"temper/internal/demo"
)

func (c *cli) demo() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See a false claim rejected and a real fix verified, with a scripted agent and no key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			const reason = "has no effect on the demo, which has its own settings"
			if err := refuseFlags(cmd.Flags(), reason, "config", "profile"); err != nil {
				return err
			}
			receipt, patch, err := demo.Run(cmd.Context(), c.caller.Env, c.progress.show)
			if err != nil {
				return err
			}
			c.exit = statusExit(receipt.Status)
			doc := receiptDocument(receipt)
			doc.fields[len(doc.fields)-1] = field{"Next", `the example is gone again; in a project of your own, temper run "a goal"`}
			doc.quote("The verified change", "diff", patch)
			return reportAs(c, receipt, doc)
		},
	}
}
