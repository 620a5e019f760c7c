package askcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/style"
)

func percent(confidence float64) string { return fmt.Sprintf("%.0f%%", 100*confidence) }

// Debug returns the command temper debug.
func Debug(con *console.Console, sess *session.Session) *cobra.Command {
	const example = "gh run view --log-failed | temper debug ci"
	var request advise.DebugRequest
	var file string
	cmd := &cobra.Command{
		Use: "ci [LOG|FILE]", Short: "Find out why a CI job failed, from its log",
		Long: `Find out why a CI job failed, from its log.

The log may be of any size: the model gets at most 12 KB of its most telling lines. The fixes that it
suggests have not been tried. To have one made and checked, use temper run.`,
		Example: "  " + example +
			"\n  temper debug ci --file build.log\n  temper debug ci \"ERROR: tsc failed with exit code 1\"",
		RunE: func(cmd *cobra.Command, args []string) error {
			log, _, err := openSource(cmd.Context(), con, args, file, example)
			if err != nil {
				return err
			}
			defer log.Close()
			request.From = log
			p, err := sess.ProjectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			render := diagnosisDocument
			if request.NoModel {
				render = func(d advise.Diagnosis) layout.Document { return layout.Raw(d.Excerpt) }
			}
			return console.Show(con, render)(advise.DebugCI(cmd.Context(), p, request))
		},
	}
	cmd.Flags().StringVar(&file, "file", "", "read the log from this `file`")
	cmd.Flags().BoolVar(&request.NoModel, "no-model", false, "show the lines that a model would get, and ask none")
	cmdflag.AddProvider(cmd.Flags(), &sess.Caller.Provider)
	cmdflag.Excludes(cmd.Flags(), "no-model", cmdflag.ProviderFlags()...)
	return cmdflag.Group("debug", "Find out why a CI job failed", cmd)
}

func diagnosisDocument(r advise.Diagnosis) layout.Document {
	d := layout.Document{Title: layout.Wrap(r.Summary), Style: style.Bold}
	d.Add("Kind", r.ErrorType)
	d.Add("Cause", layout.Wrap(r.RootCause))
	d.Add("Files", r.AffectedFiles...)
	d.Add("Confidence", percent(r.Confidence)+", by the model's own account")
	var fixes strings.Builder
	for n, fix := range r.SuggestedFixes {
		fmt.Fprintf(&fixes, "%d. %s (%s)\n", n+1, layout.Indent(layout.Wrap(fix.Description), 3),
			percent(fix.Confidence))
		if fix.File != "" {
			fixes.WriteString("   in " + fix.File + "\n")
		}
		if fix.Command != "" {
			fixes.WriteString("   $ " + layout.Indent(fix.Command, 5) + "\n")
		}
	}
	d.Quote("Fixes, not tried", "", fixes.String())
	return d
}
