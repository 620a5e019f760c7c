// Package outside runs other makers' scanners, and reads their reports.
package outside

import (
	"path"
	"strings"

	"temper/internal/scan"
)

// Scanners returns them all.
func Scanners() []scan.Scanner {
	return []scan.Scanner{
		gitleaks(), npmAudit(), pipAudit(), hadolint(), shellcheck(), checkov(), semgrep(), trivy(), trivyDeps(),
		trivyLicense(), trivySBOM(), tflint(), zizmor(),
	}
}

// severity reads any scanner's word for one. Where a scanner has none, it is medium.
func severity(word string) scan.Severity {
	switch strings.ToLower(word) {
	case "critical":
		return scan.Critical
	case "high", "error":
		return scan.High
	case "low", "info", "informational", "style":
		return scan.Low
	}
	return scan.Medium
}

// local returns a path within the copy as the project has it.
func local(name string) string { return path.Clean(strings.TrimPrefix(name, "/")) }

// arguments returns paths that no program can take for options.
func arguments(paths []string) []string {
	safe := make([]string, len(paths))
	for i, name := range paths {
		safe[i] = "./" + name
	}
	return safe
}

func first(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return texts[0]
}

// upgrade is the advice for a vulnerable package.
func upgrade(name, fixed string) string {
	if fixed == "" {
		return "no fixed version is known; see whether it affects you, or replace " + name
	}
	return "upgrade " + name + " to " + fixed
}
