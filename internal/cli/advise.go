package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/app/check"
	"temper/internal/task"
)

const failOnFindings = "exit 6 or 7 for a finding of this `severity` or above: high, critical or never (default critical)"

// addFixing adds --fix and its flags, and returns what tells whether it was asked for.
func addFixing(cmd *cobra.Command, how *advise.FixOptions) (asked *bool) {
	flags := cmd.Flags()
	asked = flags.Bool("fix", false, "have the model mend the gravest findings, write that once you agree, and look again")
	flags.BoolVar(&how.DryRun, "dry-run", false, "with --fix, show the change and write nothing")
	flags.BoolVar(&how.Force, "force", false, "with --fix and --yes, write also at HIGH risk")
	addBudget(flags, &how.BudgetUSD)
	needs(flags, []string{"dry-run", "force", "budget"}, "fix")
	return asked
}

// noteRemedy has the exit code say where a fix waits for approval, or has failed while the findings alone would pass.
func (c *cli) noteRemedy(r *advise.FixResult, how advise.FixOptions) {
	switch {
	case r == nil || r.Change == nil:
	case r.Change.Status != task.AwaitingApproval:
		c.exit = cmp.Or(c.exit, receiptExit(*r.Change))
	case !how.DryRun:
		c.exit = exitApproval
	}
}

func (c *cli) check() *cobra.Command {
	var how advise.FixOptions
	least := "critical"
	cmd := &cobra.Command{
		Use: "check", Short: "Score the project's DevOps set-up, and say what is wrong or missing", Args: cobra.NoArgs,
		Long: `Score the project's DevOps set-up from 0 to 100, and say what is wrong or missing.

The linters and the built-in scanners go first, and then a model gives its opinion. It exits 7 for a critical finding.
To run the project's tests on a branch, with no model, use temper verify. For some files alone, use temper review.`,
		Example: "  temper check\n  temper check --fix\n  temper check --output json",
	}
	fix := addFixing(cmd, &how)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := c.projectOfferingTrust(cmd.Context())
		if err != nil {
			return err
		}
		r, err := advise.CheckConfigs(cmd.Context(), p, map[bool]*advise.FixOptions{true: &how}[*fix])
		c.exit = findingsExit(r.Findings, least)
		c.noteRemedy(r.Remedy, how)
		return shown(c, func(r advise.ConfigCheck) document {
			d := appraisalDocument(r.Assessment, r.Checked, r.Unseen)
			d.quote("Missing", "", bullets(r.Missing))
			if r.Remedy != nil && r.Remedy.Change != nil && r.Remedy.Change.Disposition == task.Applied {
				d.add("Score", "from before the fix; temper check gives a new one")
			}
			return withRemedy(d, r.Remedy)
		})(r, err)
	}
	addFailOn(cmd.Flags(), &least, failOnFindings)
	addProvider(cmd.Flags(), &c.caller.Provider)
	return cmd
}

func (c *cli) reviewConfigs() *cobra.Command {
	var request advise.ConfigReviewRequest
	least := "critical"
	cmd := &cobra.Command{
		Use: "review [PATH...]", Short: "Review config files: the linters first, and then a model",
		Long: `Review these config files and folders, or else all of the project's.

The linters and the built-in scanners go first, and a model adds what they cannot see. It exits 7 for a critical finding.
To review a pull request, use temper pr review. For the linters alone, with no model, use temper lint.`,
		Example: "  temper review\n  temper review Dockerfile .github/workflows --context7",
		RunE: func(cmd *cobra.Command, paths []string) error {
			for _, name := range paths {
				request.Files = append(request.Files, check.ConfigFile{Path: name})
			}
			p, err := c.projectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			r, err := advise.ReviewConfigs(cmd.Context(), p, request)
			c.exit = findingsExit(r.Report.Findings, least)
			return shown(c, func(r advise.ConfigReview) document {
				d := appraisalDocument(r.Report.Assessment, r.Reviewed, r.Unseen)
				d.quote("First", "", bullets(r.Report.Actions))
				return d
			})(r, err)
		},
	}
	cmd.Flags().BoolVar(&request.Docs, "context7", false, "give the model current documentation from Context7")
	addFailOn(cmd.Flags(), &least, failOnFindings)
	addProvider(cmd.Flags(), &c.caller.Provider)
	return cmd
}

// findingsExit goes by the first finding, which is the gravest.
func findingsExit(findings []check.Remark, least string) int {
	if len(findings) == 0 {
		return exitOK
	}
	return gravityExit(findings[0].Severity, least)
}

func appraisalDocument(p advise.Assessment, files, unseen []string) document {
	d := document{title: fmt.Sprintf("%d of 100: %s in %s", p.Score, task.Count(len(p.Findings), "finding"), task.Count(len(files), "file")), colour: green}
	if findingsExit(p.Findings, "high") != exitOK {
		d.colour = red
	} else if p.Score < 75 {
		d.colour = yellow
	}
	d.add("Summary", wrap(p.Summary))
	if len(unseen) > 0 {
		d.add("Note", "only the tools saw "+task.Some(unseen, 3)+"; name files with temper review")
	}
	d.quote("Findings", "", remarkLines(p.Findings, true))
	return d
}

func remarkLines(remarks []check.Remark, advised bool) string {
	var out strings.Builder
	for _, r := range remarks {
		place := task.Position(task.Headline(r.File, 200), r.Line)
		fmt.Fprintf(&out, "%-8s %s\n", strings.ToUpper(r.Severity), indent(wrap(fmt.Sprintf("%s: %s [%s]", place, r.Message, cmp.Or(r.Tool, "model"))), 9))
		if advised && r.Recommendation != "" {
			fmt.Fprintf(&out, "%-8s %s\n", "", indent(wrap(r.Recommendation), 9))
		}
	}
	return out.String()
}

// withRemedy adds what came of --fix to a report.
func withRemedy(d document, r *advise.FixResult) document {
	if r == nil {
		return d
	}
	if r.Change == nil {
		d.add("Fix", "there is no grave finding that a model may mend")
	} else {
		change := changeDocument(*r.Change)
		if r.Change.Disposition == task.Applied {
			change.title = fmt.Sprintf("%s is written; by a second scan %d fixed, %d still there, %d new, %d unconfirmed", r.Change.TaskID, len(r.Fixed), len(r.Remaining), len(r.New), len(r.Unconfirmed))
		}
		d.add("Fix", change.title)
		for _, f := range change.fields {
			if slices.Contains([]string{"Why", "Removes", "Risk", "Cost", "Undo", "Next"}, f.name) {
				d.add(f.name, f.value)
			}
		}
		d.quote("The change", "diff", r.Change.Diff)
	}
	if slices.ContainsFunc(r.Fixed, func(f check.Remark) bool { return f.Category == "secrets" || f.Tool == "temper-secrets" }) {
		d.add("Note", "a secret that was in a file may still be in its history: revoke it")
	}
	d.quote("Fixed", "", remarkLines(r.Fixed, false))
	d.quote("New since the fix", "", remarkLines(r.New, false))
	d.quote("Edited, but no scan can confirm it", "", remarkLines(r.Unconfirmed, false))
	var skipped []string
	for _, s := range r.Skipped {
		if line := task.Headline(s.File, 200) + ": " + s.Reason; !slices.Contains(skipped[max(len(skipped)-20, 0):], line) {
			skipped = append(skipped, line)
		}
	}
	d.quote("Not tried", "", strings.Join(skipped, "\n"))
	return d
}
