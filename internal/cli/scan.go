package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/advise"
	"temper/internal/app/check"
	"temper/internal/app/scope"
	"temper/internal/scan"
	"temper/internal/task"
)

func (c *cli) scan() *cobra.Command {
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
		Example:     "  temper scan\n  temper scan --iac infra/\n  temper scan --compare\n  temper scan --fix\n  temper scan --format sarif -o scan.sarif",
		Annotations: map[string]string{ownFormats: "sarif"},
		RunE: func(cmd *cobra.Command, args []string) error {
			export := c.output.format == "sarif"
			if export {
				c.output.format = "text"
			}
			request.Paths = args
			var r advise.FixedScan
			var err error
			if *fix {
				r, err = within(cmd.Context(), c.projectOfferingTrust, func(p *scope.Project) (advise.FixedScan, error) {
					return advise.FixScan(cmd.Context(), p, request, how)
				})
			} else {
				r.ScanReport, err = within(cmd.Context(), c.projectOfferingTrust, func(p *scope.Project) (check.ScanReport, error) { return check.Scan(cmd.Context(), p, request) })
			}
			c.exit = scanExit(r.ScanReport)
			c.noteRemedy(r.Fix, how)
			if err != nil || !export {
				return shown(c, scanDocument)(r, err)
			}
			log, err := scanSARIF(r.ScanReport)
			if err != nil {
				return err
			}
			return reportAs(c, r, document{raw: block{body: log, language: "text"}})
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&request.Security, "security", false, "scan for secrets and unsafe code")
	flags.BoolVar(&request.Deps, "deps", false, "scan for vulnerable dependencies")
	flags.BoolVar(&request.IaC, "iac", false, "scan infrastructure, containers, workflows and scripts")
	flags.BoolVar(&request.SBOM, "sbom", false, "write a CycloneDX bill of materials, and say whether it has changed")
	flags.BoolVar(&request.License, "license", false, "scan for licences with strings attached")
	flags.BoolVar(&request.Compare, "compare", false, "say what is new, and what is resolved, since the last scan of this kind")
	flags.BoolVar(&request.Offline, "offline", false, "leave out the scanners that fetch advisories or rules")
	fix = addFixing(cmd, &how)
	addProvider(flags, &c.caller.Provider)
	needs(flags, providerFlags(), "fix")
	return cmd
}

func scanExit(r check.ScanReport) int {
	if !r.Policy.Passed && r.Policy.Worst == "" {
		return exitError
	}
	return map[scan.Severity]int{scan.High: exitHigh, scan.Critical: exitCritical}[r.Policy.Worst]
}

func scanDocument(r advise.FixedScan) document {
	s := r.Summary
	d := document{title: fmt.Sprintf("%s: %d critical, %d high, %d medium, %d low", task.Count(s.Total, "finding"), s.Critical, s.High, s.Medium, s.Low), colour: yellow}
	switch {
	case len(r.Scanned) == 0:
		d.title, d.colour = "Nothing was scanned", red
	case !r.Policy.Passed:
		d.colour = red
	case s.Total == 0 && len(r.NotScanned)+len(r.PassedOver)+len(r.Errors) > 0:
		d.title = "No findings in what could be scanned"
	case s.Total == 0:
		d.title, d.colour = "No findings", green
	}
	var scanned []string
	for _, category := range r.Scanned {
		scanned = append(scanned, categoryWords(category))
	}
	d.add("Scanned", strings.Join(scanned, ", "))
	d.add("With", strings.Join(r.Run, ", "))
	troubles := slices.Clone(r.Errors)
	for _, gap := range r.NotScanned {
		troubles = slices.DeleteFunc(troubles, func(trouble string) bool { return strings.Contains(gap.Reason, trouble) })
		d.add("Not scanned", categoryWords(gap.Category)+" ("+gap.Reason+")")
	}
	d.add("Passed over", r.PassedOver...)
	var skipped []string
	for _, line := range r.Skipped {
		name, _, _ := strings.Cut(line, " ")
		skipped = append(skipped, name)
	}
	if len(skipped) > 0 {
		d.add("Skipped", strings.Join(skipped, ", ")+"; temper doctor says how to get them")
	}
	if len(troubles) > 10 {
		troubles = append(troubles[:10], fmt.Sprintf("and %d more", len(troubles)-10))
	}
	d.add("Trouble", troubles...)
	if len(r.Ignored) > 0 {
		d.add("Ignored", task.Count(len(r.Ignored), "finding")+", by the policy")
	}
	if !r.Policy.Passed && len(r.Scanned) > 0 {
		d.add("Policy", r.Policy.Violations...)
	}
	if r.Bill != nil {
		d.add("SBOM", r.Path, fmt.Sprintf("%s, SHA-256 %s", task.Count(r.Components, "package"), r.Hash))
		if r.Changed != nil {
			d.add("SBOM", map[bool]string{true: "its packages have changed", false: "its packages are the same"}[*r.Changed]+" since the last one")
		}
	}
	if changes := r.Comparison; changes != nil {
		d.add("Since", fmt.Sprintf("%s: %d new, %d resolved, %d not looked for again", changes.With, len(changes.New), len(changes.Resolved), len(changes.Unknown)))
		d.quote("New", "", findingLines(changes.New))
		d.quote("Resolved", "", findingLines(changes.Resolved))
	} else {
		d.quote("Findings", "", findingLines(r.Findings))
	}
	return withRemedy(d, r.Fix)
}

func categoryWords(category scan.Category) string {
	return map[scan.Category]string{
		scan.Secrets: "secrets", scan.Code: "code", scan.Dependency: "dependencies", scan.IaC: "configuration", scan.License: "licences", scan.SBOM: "bill of materials",
	}[category]
}

func findingLines(findings []scan.Finding) string {
	var out strings.Builder
	for _, f := range findings {
		place := task.Position(task.Headline(f.File, 200), f.Line)
		fmt.Fprintf(&out, "%-8s %s: %s [%s, %s, id %s]\n", f.Severity, place, task.Headline(f.Message, 300), f.Tool, cmp.Or(f.CVE, f.Rule), f.ID)
		if f.Recommendation != "" {
			fmt.Fprintf(&out, "%-8s %s\n", "", task.Headline(f.Recommendation, 300))
		}
	}
	return out.String()
}
