package workcmd

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
	var exam coding.ExamRequest
	var wantsExam bool
	cmd := &cobra.Command{
		Use:   "verify [REF]",
		Short: "Judge a branch or your working tree, with no agent",
		Long: `Judge a branch or your working tree by the same rules as a task's work, with no agent.

Settings and checks come from the base. It exits 0 when the change is verified, 3 when it
passes only with its own changes to the tests, and 2 when it fails or nothing tests it.
With --goal and --exam, a model writes tests from the goal, and a change that fails them exits 3.
For a model's opinion of the DevOps set-up, use temper check.`,
		Example: "  temper verify\n  temper verify --base origin/main feature\n" +
			`  temper verify --goal "slugs keep their digits" --exam feature`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Ref = strings.Join(args, "")
			if wantsExam {
				request.Exam = &exam
			}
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
	addExam(cmd.Flags(), sess, &wantsExam, &exam)
	return cmd
}

// addExam adds --exam, and the flags that say who writes it and from what.
func addExam(flags *pflag.FlagSet, sess *session.Session, wanted *bool, exam *coding.ExamRequest) {
	flags.BoolVar(wanted, "exam", false, "have the change take hidden tests that a model writes from --goal")
	flags.StringVar(&exam.Goal, "goal", "", "the `text` that says what the change is to do")
	flags.StringVar(&exam.Agent, "agent", "", "the `name` of the agent that writes the exam, as for temper run")
	flags.StringVar(&exam.Command, "agent-command", "", "the shell `command` that is that agent")
	flags.StringVarP(&exam.Model, "model", "m", "", "that agent's `model`")
	cmdflag.AddProvider(flags, &sess.Caller.Provider)
	cmdflag.AddBudget(flags, &exam.BudgetUSD)
	cmdflag.Needs(flags, []string{"exam"}, "goal")
	cmdflag.Needs(flags, append(cmdflag.ProviderFlags(), "goal", "agent", "agent-command", "budget"), "exam")
}
