//go:build tools

package lint_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"temper/internal/lint"
	"temper/internal/lint/outside"
	"temper/test/rig"
)

func withTools(t *testing.T, files rig.Files) *rig.Repo {
	t.Helper()
	r := rig.NewRepo(t, files)
	r.Env["PATH"] = rig.Tool(t, "validators", "bin") + ":" + r.Env["PATH"]
	return r
}

// Each script succeeds if the real program accepts the file. kubectl has no such check without a cluster.
func TestVerdictsAreThoseOfTheRealPrograms(t *testing.T) {
	const (
		tofu    = "cd infra && tofu get && tofu validate"
		helm    = "helm lint chart"
		systemd = `out=$(systemd-analyze verify --man=no systemd/* 2>&1) && test -z "$out"`
		nginx   = `echo 'pid nginx.pid; events {} http { access_log off; client_body_temp_path .; proxy_temp_path .; ` +
			`fastcgi_temp_path .; uwsgi_temp_path .;
			scgi_temp_path .; include nginx/shop.conf; ` +
			`}' >whole && nginx -t -e stderr -p . -c whole 2>&1 | grep 'syntax is ok'`
	)
	for name, script := range map[string]string{
		".github/workflows/ci.yml": "actionlint -shellcheck=", "infra/main.tf": tofu, "infra/variables.tf": tofu,
		"chart/Chart.yaml": helm, "chart/templates/config.yaml": helm,
		"ansible/site.yml": "ansible-playbook --syntax-check -i localhost, ansible/site.yml",
		"compose.yaml":     "docker-compose config --quiet", "nginx/shop.conf": nginx, "Makefile": "make -n",
		"prometheus/prometheus.yml": "promtool check config prometheus/prometheus.yml",
		"prometheus/alerts.yml":     "promtool check rules prometheus/alerts.yml",
		"systemd/shop.service":      systemd, "systemd/shop.timer": systemd,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withTools(t, valid(t))
			for _, e := range append(edits()[name], edit{}) {
				files := edited(t, name, e)
				r.Write(rig.Files{name: files[name]})
				said := r.Sh("if (" + script + ") 2>&1; then echo accepted; fi")
				if found := run(t, files).Errors(); strings.HasSuffix(said, "accepted") != (len(found) == 0) {
					t.Errorf("with %q for %q, Temper says %v, and the program:\n%s", e.new, e.old, found, said)
				}
			}
		})
	}
}

func TestInstalledProgramsRunInTheSandbox(t *testing.T) {
	t.Parallel()
	r := withTools(t, valid(t))
	delete(r.Env, "TEMPER_SANDBOX")
	r.Sh("cd infra && tofu get")
	report, exit := lintJSON(t, r)
	others := []string{
		"hadolint", "otelcol-contrib", "cfn-lint", "check-jsonschema", "terragrunt", "packer", "shellcheck",
		"docker-compose",
	}
	for _, check := range report.Tools {
		if exit != 0 || !slices.Contains(others, check.Tool) && (check.Ran == 0 || check.Skipped > 0) {
			t.Errorf("exit %d, %+v\n%v", exit, check, report.Findings)
		}
	}
	// These are faults that only the real programs see.
	want := []lint.Finding{
		{Path: "infra/main.tf", Line: 16, Rule: "terraform/tofu"},
		{Path: "chart/templates/config.yaml", Rule: "helm/helm"},
		{Path: "nginx/shop.conf", Line: 7, Rule: "nginx/nginx"},
		{Path: "ansible/site.yml", Rule: "ansible/ansible-playbook"},
		{Path: "systemd/shop.service", Line: 6, Rule: "systemd/systemd-analyze"},
		{Path: "prometheus/alerts.yml", Rule: "prometheus/promtool"},
	}
	for name, e := range map[string]edit{
		"infra/main.tf": {"", "input =", "inputs ="}, "chart/templates/config.yaml": {"", "  tag:", " - tag: a: b"},
		"nginx/shop.conf":       {"", "gzip on", "gzip_comp_level 99"},
		"ansible/site.yml":      {"", "become: true", "vars_prompt: [{prompt: a}]"},
		"systemd/shop.service":  {"", "Type=simple", "Nice=very"},
		"prometheus/alerts.yml": {"", "    rules:", "    partial_response_strategy: warn\n    rules:"},
	} {
		r.Write(rig.Files{name: edited(t, name, e)[name]})
	}
	report, _ = lintJSON(t, r)
	for _, w := range want {
		if !slices.ContainsFunc(report.Errors(), func(f lint.Finding) bool {
			return f.Path == w.Path && f.Rule == w.Rule && (w.Line == 0 || f.Line == w.Line)
		}) {
			t.Errorf("want %s at %s:%d, got %v\n%+v", w.Rule, w.Path, w.Line, report.Findings, report.Tools)
		}
	}
}

func TestShallowFormatsAreJudgedByTheirOwnValidators(t *testing.T) {
	t.Parallel()
	faults := map[string]edit{
		"stack.yaml":              {"cloudformation/cfn-lint", "BucketName", "Name"},
		"live/db/terragrunt.hcl":  {"terragrunt/terragrunt", "source", "src"},
		"image/shop.pkr.hcl":      {"packer/packer", "inline", "commands"},
		"scripts/release.sh":      {"shell/shellcheck", `echo "$1"`, "local a; echo $@"},
		"azure-pipelines.yml":     {"azure-devops/check-jsonschema", "script", "run"},
		"bitbucket-pipelines.yml": {"bitbucket-pipelines/check-jsonschema", "[make test]", "make test"},
		".circleci/config.yml":    {"circleci/check-jsonschema", "steps", "step"},
		".github/dependabot.yml":  {"dependabot/check-jsonschema", "gomod", "golang"},

		".github/actions/greet/action.yml": {"action-metadata/check-jsonschema", "description: Says", "about: Says"},
	}
	r := rig.NewRepo(t, valid(t))
	r.Env["PATH"] = rig.Tool(t, "formats", "bin") + ":" + rig.Tool(t, "scanners", "bin") + ":" + r.Env["PATH"]
	delete(r.Env, "TEMPER_SANDBOX")
	paths := append(slices.Collect(maps.Keys(faults)), "live")
	report, _ := lintJSON(t, r, paths...)
	if len(report.Findings) > 0 || len(report.Tools) != len(faults) ||
		slices.ContainsFunc(report.Tools, func(c outside.Check) bool { return c.Skipped > 0 }) {
		t.Errorf("valid files: %v\n%+v", report.Findings, report.Tools)
	}
	for name, e := range faults {
		r.Write(rig.Files{name: edited(t, name, e)[name]})
	}
	report, _ = lintJSON(t, r, paths...)
	for name, e := range faults {
		isWanted := func(f lint.Finding) bool { return f.Path == name && f.Rule == e.rule }
		if !slices.ContainsFunc(report.Findings, isWanted) {
			t.Errorf("want %s in %s, got %v\n%+v", e.rule, name, report.Findings, report.Tools)
		}
	}
}
