package workcmd

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/style"
)

func verifyExit(standing coding.VerifyStatus) int {
	switch standing {
	case coding.VerifyVerified, coding.VerifyAccepted:
		return exit.OK
	case coding.VerifyNeedsReview:
		return exit.Approval
	default:
		return exit.Invalid
	}
}

// Verify returns the command temper verify.
func Verify(con *console.Console, sess *session.Session) *cobra.Command {
	var request coding.VerifyRequest
	cmd := &cobra.Command{
		Use:   "verify [REF]",
		Short: "Judge a branch or your working tree, with no agent",
		Long: `Judge a branch or your working tree by the same rules as a task's work, with no agent.

Settings and checks come from the base. It exits 0 when the change is verified, 3 when it
passes only with its own changes to the tests, and 2 when it fails or nothing tests it.
For a model's opinion of the DevOps set-up, use temper check.`,
		Example: "  temper verify\n  temper verify --base origin/main feature",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Ref = strings.Join(args, "")
			u, err := sess.Open(cmd.Context())
			if err != nil {
				return err
			}
			v, err := coding.Verify(cmd.Context(), u, request)
			if err != nil {
				return err
			}
			con.Exit = verifyExit(v.Status)
			d := layout.Document{
				Title: string(v.Status),
				Style: cmp.Or(map[coding.VerifyStatus]style.Style{
					coding.VerifyVerified: style.Good, coding.VerifyFailed: style.Bad,
				}[v.Status], style.Warning),
			}
			d.Add("Why", v.Reason)
			if v.Verified {
				d.Add("Proof", view.ProofWords(v.Proof))
			}
			view.AddChecks(&d, v.Evidence)
			d.Add("Base", layout.ShortID(v.Base))
			d.Add("Tree", layout.ShortID(v.Tree))
			d.Add("Note", v.Notes...)
			view.AddFindings(&d, v.Evidence)
			return con.Report(v, d)
		},
	}
	cmd.Flags().StringVar(&request.Base, "base", "",
		"judge the change since it forked from this `ref` (default origin/HEAD, else main or master)")
	cmdflag.AddChecks(cmd.Flags(), &request.CheckOptions)
	return cmd
}
