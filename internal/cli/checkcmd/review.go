package checkcmd

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/app/check"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/style"
	"temper/internal/task"
)

const failOnFindings = "exit 6 or 7 for a finding of this `severity` or above: " +
	"high, critical or never (default critical)"

// addFixFlags adds --fix and its flags, and returns what tells whether it was asked for.
func addFixFlags(cmd *cobra.Command, how *advise.FixOptions) (asked *bool) {
	flags := cmd.Flags()
	asked = flags.Bool("fix", false,
		"have the model mend the gravest findings, write that once you agree, and look again")
	flags.BoolVar(&how.DryRun, "dry-run", false, "with --fix, show the change and write nothing")
	flags.BoolVar(&how.Force, "force", false, "with --fix and --yes, write also at HIGH risk")
	cmdflag.AddBudget(flags, &how.BudgetUSD)
	cmdflag.Needs(flags, []string{"dry-run", "force", "budget"}, "fix")
	return asked
}

// setFixExit has the exit code say where a fix waits for approval, or has failed while the findings alone would pass.
func setFixExit(con *console.Console, r *advise.FixResult, how advise.FixOptions) {
	switch {
	case r == nil || r.Change == nil:
	case r.Change.Status != task.AwaitingApproval:
		con.Exit = cmp.Or(con.Exit, exit.OfReceipt(*r.Change))
	case !how.DryRun:
		con.Exit = exit.Approval
	}
}

// Check returns the command temper check.
func Check(con *console.Console, sess *session.Session) *cobra.Command {
	var how advise.FixOptions
	least := "critical"
	cmd := &cobra.Command{
		Use: "check", Short: "Score the project's DevOps set-up, and say what is wrong or missing", Args: cobra.NoArgs,
		Long: `Score the project's DevOps set-up from 0 to 100, and say what is wrong or missing.

The linters and the built-in scanners go first, and then a model gives its opinion. It exits 7 for a critical finding.
To run the project's tests on a branch, with no model, use temper verify. For some files alone, use temper review.`,
		Example: "  temper check\n  temper check --fix\n  temper check --output json",
	}
	fix := addFixFlags(cmd, &how)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := sess.ProjectOfferingTrust(cmd.Context())
		if err != nil {
			return err
		}
		var fixing *advise.FixOptions
		if *fix {
			fixing = &how
		}
		r, err := advise.CheckConfigs(cmd.Context(), p, fixing)
		con.Exit = findingsExit(r.Findings, least)
		setFixExit(con, r.Remedy, how)
		return console.Show(con, func(r advise.ConfigCheck) layout.Document {
			d := assessmentDocument(r.Assessment, r.Checked, r.Unseen)
			d.Quote("Missing", "", layout.Bullets(r.Missing))
			if r.Remedy != nil && r.Remedy.Change != nil && r.Remedy.Change.Disposition == task.Applied {
				d.Add("Score", "from before the fix; temper check gives a new one")
			}
			return view.WithFix(d, r.Remedy)
		})(r, err)
	}
	cmdflag.AddFailOn(cmd.Flags(), &least, failOnFindings)
	cmdflag.AddProvider(cmd.Flags(), &sess.Caller.Provider)
	return cmd
}

// Review returns the command temper review.
func Review(con *console.Console, sess *session.Session) *cobra.Command {
	var request advise.ConfigReviewRequest
	least := "critical"
	cmd := &cobra.Command{
		Use: "review [PATH...]", Short: "Review config files: the linters first, and then a model",
		Long: `Review these config files and folders, or else all of the project's.

The linters and the built-in scanners go first, and a model adds what they cannot see. It exits 7 for a critical
finding. To review a pull request, use temper pr review. For the linters alone, with no model, use temper lint.`,
		Example: "  temper review\n  temper review Dockerfile .github/workflows --context7",
		RunE: func(cmd *cobra.Command, paths []string) error {
			for _, name := range paths {
				request.Files = append(request.Files, check.ConfigFile{Path: name})
			}
			p, err := sess.ProjectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			r, err := advise.ReviewConfigs(cmd.Context(), p, request)
			con.Exit = findingsExit(r.Report.Findings, least)
			return console.Show(con, func(r advise.ConfigReview) layout.Document {
				d := assessmentDocument(r.Report.Assessment, r.Reviewed, r.Unseen)
				d.Quote("First", "", layout.Bullets(r.Report.Actions))
				return d
			})(r, err)
		},
	}
	cmd.Flags().BoolVar(&request.Docs, "context7", false, "give the model current documentation from Context7")
	cmdflag.AddFailOn(cmd.Flags(), &least, failOnFindings)
	cmdflag.AddProvider(cmd.Flags(), &sess.Caller.Provider)
	return cmd
}

// findingsExit goes by the first finding, which is the gravest.
func findingsExit(findings []check.Remark, least string) int {
	if len(findings) == 0 {
		return exit.OK
	}
	return exit.OfSeverity(findings[0].Severity, least)
}

func assessmentDocument(p advise.Assessment, files, unseen []string) layout.Document {
	d := layout.Document{
		Title: fmt.Sprintf("%d of 100: %s in %s", p.Score, task.Count(len(p.Findings), "finding"),
			task.Count(len(files), "file")),
		Style: style.Good,
	}
	if findingsExit(p.Findings, "high") != exit.OK {
		d.Style = style.Bad
	} else if p.Score < 75 {
		d.Style = style.Warning
	}
	d.Add("Summary", layout.Wrap(p.Summary))
	if len(unseen) > 0 {
		d.Add("Note", "only the tools saw "+task.Some(unseen, 3)+"; name files with temper review")
	}
	d.Quote("Findings", "", view.RemarkLines(p.Findings, true))
	return d
}
