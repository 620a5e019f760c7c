// Package misconfig is the built-in scanner for unsafe configuration. It has the core rules only:
// what is open to everyone, what runs with the host's rights, and what lets a stranger run code.
package misconfig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/scan"
)

// Scanner returns the scanner. It knows files as the linters do.
func Scanner() scan.Scanner {
	return scan.Scanner{Name: "temper-config", Covers: []scan.Category{scan.IaC}, Select: scan.All, Scan: scanFiles}
}

func scanFiles(ctx context.Context, t *scan.Target, paths []string) (scan.Result, error) {
	checks := map[string]func(*lint.File){
		"terraform": terraform, "kubernetes": kubernetes, "docker-compose": compose, "dockerfile": dockerfile,
		"github-actions": workflow,
		"action":         workflow, "cloudformation": cloudFormation, "helm": template, "template": template,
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
		_, err := t.Root.Stat(name)
		return err != nil && !errors.Is(err, fs.ErrPermission)
	})
	report, err := lint.Run(ctx, formats, t.Root.FS(), paths)
	result := scan.Result{PassedOver: passedOver(report.Files)}
	unread := map[string]bool{}
	for _, f := range report.Findings {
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
		result.Findings = append(result.Findings, scan.Finding{
			Severity: scan.Severity(f.Severity), Rule: rule, Aliases: ruleAliases()[rule], File: f.Path, Line: f.Line,
			Message: f.Message, Recommendation: f.Hint,
		})
	}
	result.Idle = len(result.Findings) == 0 && !slices.ContainsFunc(report.Files, func(f lint.Linted) bool {
		return checks[f.Format] != nil && !unread[f.Path] && !strings.HasSuffix(f.Path, ".tfvars")
	})
	return result, err
}

func report(f *lint.File, severity scan.Severity, line int, rule, message, hint string) {
	f.Report(lint.Severity(severity), line, rule, message, hint)
}

// ruleAliases has the names under which Checkov, Trivy and Hadolint know these rules.
func ruleAliases() map[string][]string {
	return map[string][]string{
		"public-bucket": {"CKV_AWS_20", "CKV_AWS_57", "CKV_AWS_70", "CKV_GCP_28", "CKV_AZURE_34", "AWS-0092"},
		"open-security-group": {
			"CKV_AWS_24", "CKV_AWS_25", "CKV_AWS_277", "CKV_GCP_2", "CKV_GCP_3", "CKV_AZURE_9", "CKV_AZURE_10",
			"AWS-0107",
		},
		"public-database":      {"CKV_AWS_17", "AWS-0180"},
		"privileged-container": {"CKV_K8S_16", "KSV-0017"},
		"root-container":       {"CKV_K8S_23", "CKV_DOCKER_3", "CKV_DOCKER_8", "KSV-0012", "DS-0002", "DL3002"},
		"host-namespace":       {"CKV_K8S_17", "CKV_K8S_18", "CKV_K8S_19", "KSV-0008", "KSV-0009", "KSV-0010"},
		"host-mount":           {"CKV_K8S_27", "KSV-0006"},
		"script-injection":     {"CKV_GHA_2"},
	}
}
