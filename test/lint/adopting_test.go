package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"temper/internal/lint"
	"temper/test/rig"
)

func places(findings []lint.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, fmt.Sprint(f.Path, ":", f.Line))
	}
	return strings.Join(all, " ")
}

func TestAnIgnoreCommentNeedsItsRuleAndAReason(t *testing.T) {
	const service = "services:\n  a:\n    image: a\n"
	for text, want := range map[string]string{
		"    port: 1 # temper:ignore unknown-field our fork has it\n":                                  "",
		"    # temper:ignore a, docker-compose/unknown-field: our fork has it\n    # b\n    port: 1\n": "",
		"    port: 1 # temper:ignore unknown-field our fork has it\n    prot: 1\n":                     "compose.yml:5",
		"    port: 1 # temper:ignore wrong-type our fork has it\n":                                     "compose.yml:4",

		"    # temper:ignore unknown-field\n    port: 1\n": "compose.yml:4 compose.yml:5",
	} {
		report := run(t, rig.Files{"compose.yml": service + text})
		if got := places(report.Findings); got != want ||
			want == "" && (len(report.Ignored) != 1 || report.Ignored[0].Reason != "our fork has it") {
			t.Errorf("%sgives %q, want %q, and ignores %v", text, got, want, report.Ignored)
		}
	}
}

func TestNothingSilencesThatAFileWasNotChecked(t *testing.T) {
	report := run(t, rig.Files{"Makefile": strings.Repeat("(", 300) + " # temper:ignore limit it is long\n"})
	if left := (lint.Exclusions{Rules: []string{"limit"}}).Apply(report); len(left.Errors()) != 1 {
		t.Error(left)
	}
}

func TestSettingsExcludePathsAndTurnRulesOff(t *testing.T) {
	r := rig.NewRepo(t, rig.Files{
		"temper.toml":           "[lint]\nexclude = [\"examples\", \"**/old.mk\"]\ndisable = [\"makefile/cycle\"]\n",
		"examples/a/Dockerfile": badDockerfile, "app/examples/Dockerfile": badDockerfile, "app/old.mk": "wrong\n",
		"Makefile": "A = $(A)\nall:\n\t$(A)\n",
	})
	if report, exit := lintJSON(t, r); exit != 2 || places(report.Findings) != "app/examples/Dockerfile:2" {
		t.Errorf("exit %d, %v", exit, report)
	}
	if said := r.Sh("cd examples && temper lint a/Dockerfile"); !strings.Contains(said, "Excluded  a/Dockerfile") {
		t.Error(said)
	}
	r.Write(rig.Files{"temper.toml": "[lint]\nexclude = [\"../a\"]\n"})
	if outcome := r.Temper("lint"); outcome.Exit != 2 || !strings.Contains(outcome.String(), "lint.exclude") {
		t.Error(outcome)
	}
}

func TestNewSinceReportsOnlyWhatTheBranchAdds(t *testing.T) {
	r := rig.NewRepo(t, rig.Files{
		"a/Dockerfile": badDockerfile, "Makefile": "one\n", "variables.tf": "variable \"a\" {}\n",
		"main.tf": "output \"a\" { value = var.a }\n", "a.service": "[Service]\nExecStart=/bin/true\n",
	})
	r.Write(rig.Files{r.Home + "/bin/systemd-analyze": "#!/bin/sh\necho \"$4:2: Failed to parse, ignoring\"\n"})
	r.Sh("git tag base && git mv a b")
	if report, exit := lintJSON(t, r, "--new-since", "base"); exit != 0 || report.Old != 3 {
		t.Errorf("after a move: exit %d, %+v", exit, report)
	}
	r.Write(rig.Files{"Makefile": "two\none\n", "variables.tf": "", "c/Dockerfile": badDockerfile})
	if report, exit := lintJSON(t, r, "--new-since", "base"); exit != 2 ||
		places(report.Findings) != "Makefile:1 c/Dockerfile:2 main.tf:1" {
		t.Errorf("after edits: exit %d, %+v", exit, report)
	}
	if outcome := r.Temper("lint", "--new-since", "nowhere"); outcome.Exit != 2 ||
		!strings.Contains(outcome.String(), `there is no revision "nowhere"`) {
		t.Error(outcome)
	}
}
