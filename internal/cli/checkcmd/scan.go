package checkcmd

import (
	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/app/check"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
)

// Scan returns the command temper scan.
func Scan(con *console.Console, sess *session.Session) *cobra.Command {
	var request check.ScanRequest
	var how advise.FixOptions
	var fix *bool
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Look for secrets, vulnerable dependencies and unsafe configuration",
		Long: `Look for secrets, vulnerable dependencies and unsafe configuration.

Secrets and the core rules for configuration are built in. Other makers' scanners run too where
they are installed. It exits 7 for a critical finding, 6 for a high one, and 1 if nothing was scanned
or a scanner did not finish. Besides the usual formats there is sarif.`,
		Example: "  temper scan\n  temper scan --iac infra/\n  temper scan --compare\n  temper scan --fix\n" +
			"  temper scan --format sarif -o scan.sarif",
		Annotations: map[string]string{console.OwnFormats: "sarif"},
		RunE: func(cmd *cobra.Command, args []string) error {
			export := con.Output.Format == "sarif"
			if export {
				con.Output.Format = "text"
			}
			request.Paths = args
			p, err := sess.ProjectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			var r advise.FixedScan
			if *fix {
				r, err = advise.FixScan(cmd.Context(), p, request, how)
			} else {
				r.ScanReport, err = check.Scan(cmd.Context(), p, request)
			}
			con.Exit = exit.OfScan(r.ScanReport)
			setFixExit(con, r.Fix, how)
			if err != nil || !export {
				return console.Show(con, view.Scan)(r, err)
			}
			log, err := scanSARIF(r.ScanReport)
			if err != nil {
				return err
			}
			return con.Report(r, layout.Document{Raw: layout.Block{Body: log, Language: "text"}})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.Security, "security", false, "scan for secrets and unsafe code")
	flags.BoolVar(&request.Deps, "deps", false, "scan for vulnerable dependencies")
	flags.BoolVar(&request.IaC, "iac", false, "scan infrastructure, containers, workflows and scripts")
	flags.BoolVar(&request.SBOM, "sbom", false, "write a CycloneDX bill of materials, and say whether it has changed")
	flags.BoolVar(&request.License, "license", false, "scan for licences with strings attached")
	flags.BoolVar(&request.Compare, "compare", false,
		"fail only on what is new since the last scan of this kind, and say what is resolved")
	flags.BoolVar(&request.Offline, "offline", false, "leave out the scanners that fetch advisories or rules")
	fix = addFixFlags(cmd, &how)
	cmdflag.AddProvider(flags, &sess.Caller.Provider)
	cmdflag.Needs(flags, cmdflag.ProviderFlags(), "fix")
	return cmd
}
