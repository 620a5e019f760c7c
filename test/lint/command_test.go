package lint_test

import (
	"encoding/json"
	"strings"
	"testing"

	"temper/internal/app/check"
	"temper/internal/task"
	"temper/test/rig"
)

const badDockerfile = "FROM alpine:3.22\nCOPPY . .\n"

func lintJSON(t *testing.T, r *rig.Repo, args ...string) (report check.LintReport, exit int) {
	t.Helper()
	outcome := r.Temper(append([]string{"lint", "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(outcome.Stdout), &report); err != nil {
		t.Fatal(err, outcome)
	}
	return report, outcome.Exit
}

func TestIgnoredFilesAreLeftOutUnlessNamed(t *testing.T) {
	r := rig.NewRepo(t, rig.Files{
		".gitignore": "out/\n", "out/Dockerfile": badDockerfile, "app/Dockerfile": "FROM alpine:3.22\n",
	})
	for _, where := range []string{"in git", "outside git"} {
		if report, exit := lintJSON(t, r); exit != 0 ||
			len(report.Files) != 1 || report.Files[0].Path != "app/Dockerfile" {
			t.Errorf("%s: exit %d, %v", where, exit, report)
		}
		for _, path := range []string{"out", "out/Dockerfile"} {
			if report, exit := lintJSON(t, r, path); exit != 2 ||
				report.Findings[0].Path != "out/Dockerfile" || report.Findings[0].Line != 2 {
				t.Errorf("%s, %s: exit %d, %v", where, path, exit, report)
			}
		}
		r.Sh("rm -rf .git")
	}
}

func TestOutputs(t *testing.T) {
	r := rig.NewRepo(t, rig.Files{
		"a,b c/Dockerfile": badDockerfile, "notes.yaml": "a: 1\n", "Makefile": "A := $(shell touch ran)\nall:\n",
	})
	for _, c := range []struct {
		args string
		exit int
		want string
	}{
		{"", 2, "a,b c/Dockerfile:2: error: unknown instruction: COPPY"},
		{"", 2, "hadolint on 1 file: it is not installed"},
		{"--format github", 2, "::error file=a%2Cb c/Dockerfile,line=2,title=dockerfile/syntax::unknown instruction"},
		{"--format sarif", 2, `"uri": "a,b%20c/Dockerfile"`},
		{"--format sarif", 2, `"id": "dockerfile/syntax"`},
		{"--format sarif", 2, `"id": "temper/lint/"`},
		{"--format sarif Makefile", 0, `"results": []`},
		{"--format markdown", 2, "| a,b c/Dockerfile | 2 | error |"},
		{"notes.yaml", 0, "notes.yaml:1: warning: this is of no format that Temper knows"},
		{"notes.yaml --as kubernetes", 2, "every object needs apiVersion"},
		{"notes.yaml --as k9s", 2, `there is no config format "k9s"`},
		{"missing", 2, "cannot read missing: no such file"},
	} {
		if outcome := r.Temper(strings.Fields("lint " + c.args)...); outcome.Exit != c.exit ||
			!strings.Contains(outcome.String(), c.want) {
			t.Errorf("lint %s: want exit %d and %q, got %v", c.args, c.exit, c.want, outcome)
		}
	}
	if changed := r.Sh("git status --porcelain"); changed != "" {
		t.Errorf("linting changed the project: %s", changed)
	}
}

func TestAProgramThatRunsCodeNeedsTrustOrTheSandbox(t *testing.T) {
	r := rig.NewRepo(t, rig.Files{"Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n"})
	r.Write(rig.Files{r.Home + "/bin/helm": "#!/bin/sh\ntouch scribble\necho '[ERROR] Chart.yaml: no'\nexit 1\n"})
	if report, exit := lintJSON(t, r); exit != 0 || !strings.Contains(report.Tools[0].Reason, "temper trust") {
		t.Errorf("untrusted: exit %d, %v", exit, report)
	}
	r.Sh("temper trust")
	if report, exit := lintJSON(t, r); exit != 2 || report.Tools[0].Ran != 1 || r.Sh("git status --porcelain") != "" {
		t.Errorf("trusted: exit %d, %v", exit, report)
	}
	if report, exit := lintJSON(t, r, "--no-tools"); exit != 0 || len(report.Tools) > 0 {
		t.Errorf("--no-tools: exit %d, %v", exit, report)
	}
}

func TestTheAgentIsToldOfNewErrorsOnly(t *testing.T) {
	for _, check := range [][]string{{"--check", "true"}, nil} {
		r := rig.NewRepo(t, rig.Files{
			"infra/main.tf": "output \"old\" { value = var.missing }\n", "infra/variables.tf": "variable \"name\" {}\n",
		})
		agent := r.Agent(`mkdir -p testdata; echo FROMM >testdata/Dockerfile
if [ $TURN = 1 ]; then sed -i.bak '1i\
output "new" { value = var.nmae }' infra/main.tf; else sed -i.bak s/nmae/name/ infra/main.tf; fi; rm infra/*.bak`)
		receipt, outcome := r.Receipt(
			append([]string{"run", "add an output", "--agent", "command", "--agent-command", agent}, check...)...)
		if receipt.Status != task.Completed || receipt.Iterations != 2 {
			t.Fatal(outcome)
		}
		if told := r.Prompt(2); !strings.Contains(told, "infra/main.tf:1: error: var.nmae is not declared") ||
			strings.Contains(told, "var.missing") {
			t.Errorf("the agent was told:\n%s", told)
		}
	}
}

func TestAProgramSeesNoTemplateAndCannotRefuseWhatIsKnownToBeValid(t *testing.T) {
	r := rig.NewRepo(t, rig.Files{
		"roles/r/templates/a.service": "[Service]\nExecStart={{ bin }}\n",
		"b.service":                   "[Service]\nExecStart=@bindir@/b\n",
		"c.service": "[Service]\nType=notify-reload\nExecStart=/bin/true\n" +
			"Environment=PASSWORD=918273\n",
	})
	r.Write(rig.Files{
		r.Home +
			"/bin/systemd-analyze": "#!/bin/sh\necho \"$4:2: Failed to parse, ignoring\"\necho \"$4:4: Odd: 918273\"\n",
	})
	report, exit := lintJSON(t, r)
	if exit != 0 || report.Tools[0].Ran != 1 ||
		report.Tools[0].Skipped != 2 || len(report.Findings) != 2 || report.Findings[1].Message != "Odd: [masked]" {
		t.Errorf("exit %d, %+v", exit, report)
	}
}
