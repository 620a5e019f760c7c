package workcmd

import (
	"github.com/spf13/cobra"

	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/demo"
)

// Demo returns the command temper demo.
func Demo(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "See a false claim rejected and a real fix verified, with a scripted agent and no key",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			const reason = "has no effect on the demo, which has its own settings"
			if err := cmdflag.Refuse(cmd.Flags(), reason, "config", "profile"); err != nil {
				return err
			}
			receipt, patch, err := demo.Run(cmd.Context(), sess.Caller.Parts, sess.Caller.Env, con.Progress.Show)
			if err != nil {
				return err
			}
			con.Exit = exit.OfStatus(receipt.Status)
			doc := view.Receipt(receipt)
			doc.Fields[len(doc.Fields)-1] = layout.Field{
				Name: "Next", Value: `the example is gone again; in a project of your own, temper run "a goal"`,
			}
			doc.Quote("The verified change", "diff", patch)
			return con.Report(receipt, doc)
		},
	}
}
