// Package misconfig is the built-in scanner for unsafe configuration. It has the core rules only:
// what is open to everyone, what runs with the host's rights, and what lets a stranger run code.
package misconfig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/scan"
	"temper/internal/textfile"
)

// Scanner returns the scanner. It knows files as the linters do.
func Scanner() scan.Scanner {
	return scan.Scanner{Name: "temper-config", Covers: []scan.Category{scan.IaC}, Select: scan.All, Scan: scanFiles}
}

func scanFiles(ctx context.Context, t *scan.Target, paths []string) (scan.Result, error) {
	checks := map[string]func(*lint.File){
		"terraform": terraform, "kubernetes": kubernetes, "docker-compose": compose, "dockerfile": dockerfile,
		"github-actions":  workflow,
		"action-metadata": workflow, "cloudformation": cloudFormation, "helm": template, "template": template,
	}
	formats := slices.Concat(t.Formats, unlinted())
	for i, format := range formats {
		formats[i].Check = checks[format.Name]
		if formats[i].Check == nil {
			formats[i].Check = func(*lint.File) {}
		}
	}
	// A link out of the project leads to no file of the project's.
	paths = slices.DeleteFunc(lint.Candidates(formats, paths), func(name string) bool {
		_, err := fs.Stat(t.Files, name)
		return err != nil && !errors.Is(err, fs.ErrPermission)
	})
	report, err := lint.Run(ctx, formats, t.Files, paths)
	result := scan.Result{PassedOver: passedOver(report.Files)}
	unread := map[string]bool{}
	all := report.Ignored
	for _, f := range report.Findings {
		if !strings.HasSuffix(f.Rule, "/"+lint.RuleIgnore) {
			all = append(all, lint.Ignored{Finding: f})
		}
	}
	comments := map[string]skips{}
	for _, f := range all {
		if f.Unchecked() {
			unread[f.Path] = true
			result.Unfinished = append(result.Unfinished, scan.Unfinished{File: f.Path, Reason: f.Message})
			continue
		}
		if f.Severity == lint.Error || f.Severity == lint.Warning {
			if !unread[f.Path] {
				unread[f.Path], result.Gaps = true, append(result.Gaps,
					fmt.Sprintf("%s:%d: %s", f.Path, f.Line, f.Message))
			}
			continue
		}
		_, rule, _ := strings.Cut(f.Rule, "/")
		found := scan.Finding{
			Severity: scan.Severity(f.Severity), Rule: rule, Aliases: ruleAliases()[rule], File: f.Path, Line: f.Line,
			Message: f.Message, Recommendation: f.Hint,
		}
		if _, read := comments[f.Path]; !read {
			text, _ := textfile.ReadFS(t.Files, f.Path) // Then no comment is known, and the finding stands.
			comments[f.Path] = readSkips(f.Path, text)
		}
		found.Silenced = cmp.Or(f.Reason, comments[f.Path].reasonFor(found))
		result.Findings = append(result.Findings, found)
	}
	result.Idle = len(result.Findings) == 0 && !slices.ContainsFunc(report.Files, func(f lint.Linted) bool {
		return checks[f.Format] != nil && !unread[f.Path] && !strings.HasSuffix(f.Path, ".tfvars")
	})
	return result, err
}

func report(f *lint.File, severity scan.Severity, line int, rule, message, hint string) {
	f.Report(lint.Severity(severity), line, rule, message, hint)
}

// ruleAliases has the names under which Checkov, Trivy, tfsec, Hadolint and zizmor know these rules.
func ruleAliases() map[string][]string {
	return map[string][]string{
		"public-bucket": {
			"CKV_AWS_20", "CKV_AWS_57", "CKV_AWS_70", "CKV_GCP_28", "CKV_AZURE_34", "AWS-0092",
			"aws-s3-no-public-access-with-acl", "google-storage-no-public-access", "azure-storage-no-public-access",
		},
		"public-access-allowed": {
			"CKV_AWS_53", "CKV_AWS_54", "CKV_AWS_55", "CKV_AWS_56", "AWS-0086", "AWS-0087", "AWS-0091", "AWS-0093",
			"aws-s3-block-public-acls", "aws-s3-block-public-policy", "aws-s3-ignore-public-acls",
			"aws-s3-no-public-buckets",
		},
		"open-security-group": {
			"CKV_AWS_24", "CKV_AWS_25", "CKV_AWS_277", "CKV_GCP_2", "CKV_GCP_3", "CKV_AZURE_9", "CKV_AZURE_10",
			"AWS-0107", "aws-ec2-no-public-ingress-sgr", "aws-vpc-no-public-ingress-sgr",
			"google-compute-no-public-ingress", "azure-network-no-public-ingress",
		},
		"public-database": {"CKV_AWS_17", "AWS-0180", "AWS-0082", "aws-rds-no-public-db-access"},
		ruleAdmin: {
			"CKV_AWS_1", "CKV_AWS_49", "CKV_AWS_62", "CKV_AWS_63", "CKV_AWS_274", "CKV_GCP_117", "CKV_K8S_49",
			"AWS-0057", "aws-iam-no-policy-wildcards", "KSV-0044", "KSV-0046", "KSV-0111",
		},
		"privileged-container": {"CKV_K8S_16", "KSV-0017"},
		"dangerous-capability": {"CKV_K8S_39", "KSV-0005"},
		"root-container":       {"CKV_K8S_23", "CKV_DOCKER_3", "CKV_DOCKER_8", "KSV-0012", "DS-0002", "DL3002"},
		"host-namespace":       {"CKV_K8S_17", "CKV_K8S_18", "CKV_K8S_19", "KSV-0008", "KSV-0009", "KSV-0010"},
		"host-mount":           {"CKV_K8S_27", "KSV-0006"},
		"script-injection":     {"CKV_GHA_2", "template-injection"},
	}
}
