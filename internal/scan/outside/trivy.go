package outside

import (
	"cmp"
	"context"
	"strings"

	"temper/internal/scan"
)

type trivyReport struct {
	Results []struct {
		Target, Class   string
		Vulnerabilities []struct {
			VulnerabilityID, PkgName, InstalledVersion, FixedVersion, Title, Severity string
			VendorIDs, CweIDs                                                         []string

			CVSS map[string]struct{ V3Score float64 }
		}
		Misconfigurations []struct {
			ID, Message, Resolution, Severity string
			CauseMetadata                     struct {
				Resource           string
				StartLine, EndLine int
			}
		}
		Secrets []struct {
			RuleID, Severity string
			StartLine        int
		}
		Licenses []struct{ Name, Category, PkgName, FilePath, Severity string }
	}
}

// trivyCall keeps Trivy from reporting home, and from sharing a locked cache with its other runs.
func trivyCall(options string) scan.Call {
	return scan.Call{
		Argv: strings.Fields(
			"trivy fs --quiet --disable-telemetry --skip-version-check --cache-backend memory --offline-scan " +
				options + " ."),
	}
}

func manifests() func([]string) []string {
	return scan.Matching("go.mod", "*.lock", "*-lock.json", "*-lock.yaml", "*requirements*.txt", "pom.xml",
		"*.lockfile", "packages.lock.json", "Package.resolved")
}

// trivy needs no database, so it works also where that of trivyDeps cannot be fetched.
// It is not shown Terraform, whose modules it would fetch from wherever the project says.
func trivy() scan.Scanner {
	const options = "--scanners secret,misconfig --skip-check-update --misconfig-scanners " +
		"dockerfile,kubernetes,helm,cloudformation,azure-arm"
	return trivyScanner("trivy", scan.All, options, scan.Secrets, scan.IaC)
}

func trivyDeps() scan.Scanner {
	s := trivyScanner("trivy-deps", manifests(), "--scanners vuln", scan.Dependency)
	s.Online = true
	return s
}

func trivyLicense() scan.Scanner {
	return trivyScanner("trivy-license", scan.All, "--scanners license --license-full", scan.License)
}

func trivyScanner(name string, selects func([]string) []string, options string, covers ...scan.Category) scan.Scanner {
	return scan.Scanner{
		Name: name, Program: "trivy", Covers: covers, Select: selects,
		Scan: func(ctx context.Context, t *scan.Target, _ []string) (scan.Result, error) {
			report, err := scan.Report[trivyReport](ctx, t, trivyCall("--format json "+options))
			return scan.Result{Findings: report.findings(), Idle: len(report.Results) == 0}, err
		},
	}
}

func (report trivyReport) findings() []scan.Finding {
	var all []scan.Finding
	for _, r := range report.Results {
		for _, s := range r.Secrets {
			all = append(all, secret(s.RuleID, r.Target, s.StartLine, severity(s.Severity)))
		}
		for _, m := range r.Misconfigurations {
			all = append(all, scan.Finding{
				Category: scan.IaC, Severity: severity(m.Severity), Rule: strings.TrimPrefix(m.ID, "AVD-"),
				File: local(r.Target),
				Line: m.CauseMetadata.StartLine, EndLine: m.CauseMetadata.EndLine, Message: m.Message,
				Subject: m.CauseMetadata.Resource + m.Message, Recommendation: m.Resolution,
			})
		}
		for _, v := range r.Vulnerabilities {
			f := scan.Finding{
				Severity: severity(v.Severity), Rule: v.VulnerabilityID, Aliases: v.VendorIDs, File: local(r.Target),
				Package: v.PkgName, CWE: first(v.CweIDs),
				Message: v.PkgName + " " + v.InstalledVersion + ": " + v.Title, FixVersion: v.FixedVersion,
				Recommendation: upgrade(v.PkgName, v.FixedVersion),
			}
			for _, rating := range v.CVSS {
				f.CVSS = max(f.CVSS, rating.V3Score)
			}
			if strings.HasPrefix(f.Rule, "CVE-") {
				f.CVE = f.Rule
			}
			all = append(all, f)
		}
		for _, l := range r.Licenses {
			// A licence that asks only for a notice is no finding.
			if severity(l.Severity) != scan.Low {
				all = append(all, scan.Finding{
					Severity: severity(l.Severity), Rule: l.Name, File: local(cmp.Or(l.FilePath, r.Target)),
					Package:        l.PkgName,
					Message:        cmp.Or(l.PkgName, l.FilePath) + " is under " + l.Name + ", which is " + l.Category,
					Recommendation: "see that its terms suit how you ship",
				})
			}
		}
	}
	return all
}

func trivySBOM() scan.Scanner {
	return scan.Scanner{
		Name: "trivy-sbom", Program: "trivy", Covers: []scan.Category{scan.SBOM}, Select: manifests(),
		Scan: func(ctx context.Context, t *scan.Target, _ []string) (scan.Result, error) {
			bill, err := t.Output(ctx, trivyCall("--format cyclonedx"))
			return scan.Result{SBOM: bill}, err
		},
	}
}
