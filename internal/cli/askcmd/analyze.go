package askcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/devops/impact"
	"temper/internal/style"
	"temper/internal/task"
	"temper/internal/textfile"
)

// Analyze returns the command temper analyze.
func Analyze(con *console.Console, sess *session.Session) *cobra.Command {
	const example = "terraform plan | temper analyze diff"
	var request advise.AnalysisRequest
	var file, before, after string
	least := "never"
	cmd := &cobra.Command{
		Use: "diff [DIFF|FILE]", Short: "Count what a plan or a diff would change, and weigh its risk",
		Long: `Count what a plan or a diff would change, and weigh its risk.

It reads Terraform and OpenTofu plans as text or JSON, kubectl diff, helm diff and unified diffs. Temper
does the counting; the model explains, and cannot lower the risk. For a task's own change, see temper diff.`,
		Example: "  " + example +
			"\n  temper analyze diff --file plan.diff --fail-on high\n  git diff main | temper analyze diff --no-model",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if before != "" {
				request.Before, err = textfile.Read(before, 1)
				if err != nil {
					return err
				}
				request.After, err = textfile.Read(after, 1)
			}
			if err == nil && (before == "" || file != "" || len(args) > 0) {
				request.Diff, err = readAll(cmd.Context(), con, args, file, example, advise.MaxDiffMegabytes)
			}
			if err != nil {
				return err
			}
			p, err := sess.ProjectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			analysis, err := advise.AnalyzeDiff(cmd.Context(), p, request)
			con.Exit = exit.OfSeverity(string(analysis.Risk), least)
			return console.Show(con, analysisDocument)(analysis, err)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&file, "file", "", "read the plan or diff from this `file`")
	flags.StringVar(&before, "before", "", "compare this `file` with the one of --after")
	flags.StringVar(&after, "after", "", "the `file` as it is to be")
	cmdflag.Needs(flags, []string{"before"}, "after")
	cmdflag.Needs(flags, []string{"after"}, "before")
	flags.BoolVar(&request.NoModel, "no-model", false, "only count, and ask no model")
	cmdflag.AddFailOn(flags, &least, "exit 6 or 7 at this `risk` or above: high, critical or never (default never)")
	cmdflag.AddProvider(flags, &sess.Caller.Provider)
	cmdflag.Excludes(flags, "no-model", cmdflag.ProviderFlags()...)
	return cmdflag.Group("analyze", "Weigh the risk of a Terraform plan or a diff", cmd)
}

func analysisDocument(r advise.Analysis) layout.Document {
	const mostListed = 50
	d := layout.Document{
		Title: strings.ToUpper(string(r.Risk)) + " risk: " + r.Counts.String(),
		Style: map[impact.Risk]style.Style{
			impact.Low: style.Good, impact.Medium: style.Warning, impact.High: style.Bad, impact.Critical: style.Bad,
		}[r.Risk],
	}
	if r.Format == impact.Unknown {
		d.Title = strings.ToUpper(string(r.Risk)) +
			" risk, on the model's word alone: Temper could count nothing in this"
	} else if r.Risk != r.Floor {
		d.Add("Risk", "the model raised it from "+string(r.Floor))
	}
	if r.ModelError != "" {
		d.Add("Only counted", layout.Wrap("the model gave no explanation: "+r.ModelError))
	}
	if r.Summary != r.Counts.String() {
		d.Add("Summary", layout.Wrap(r.Summary))
	}
	if r.Cost.Details != "" {
		d.Add("Cost", layout.Wrap(r.Cost.Direction+": "+r.Cost.Details))
	}
	d.Add("Rollback", r.Rollback)
	if r.Confidence > 0 && len(r.Changes) > 0 {
		d.Add("Confidence", percent(r.Confidence)+", by the model's own account")
	}
	for n, change := range r.Changes {
		if n == 0 {
			d.Table = [][]string{{"ACTION", "RESOURCE"}}
		} else if n == mostListed {
			d.AddRow("", fmt.Sprintf("and %d more, which --format json lists", len(r.Changes)-n))
			break
		}
		d.AddRow(string(change.Action),
			task.Headline(change.Resource, 200)+strings.TrimSuffix(", forced by "+change.Attribute, ", forced by "))
	}
	d.Quote("Risks", "", layout.Bullets(r.Factors))
	d.Quote("Security", "", layout.Bullets(r.Security))
	d.Quote("Advice", "", layout.Bullets(r.Recommendations))
	return d
}
