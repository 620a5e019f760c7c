//go:build tools

// Package scanners runs the real scanners through Temper, on files written here, with advisories from
// a loopback server.
package scanners

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper/internal/app/check"
	"temper/internal/scan"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const token = "ghp_" + "a1B2c3D4e5F6g7H8i9" + "J0k1L2m3N4o5P6q7R8"

// withProgram returns a repository whose user has one scanner, which is always given the options.
func withProgram(t *testing.T, files rig.Files, program string, options ...string) *rig.Repo {
	t.Helper()
	t.Parallel()
	r := rig.NewRepo(t, files)
	r.Write(rig.Files{
		filepath.Join(r.Home, "bin",
			filepath.Base(program)): fmt.Sprintf("#!/bin/sh\nPATH=%q:$PATH exec %q %s \"$@\"\n", filepath.Dir(program),
			program, strings.Join(options, " ")),
	})
	return r
}

func scanned(t *testing.T, r *rig.Repo, exit int, args ...string) check.ScanReport {
	t.Helper()
	outcome := r.Temper(append([]string{"scan", "--format", "json"}, args...)...)
	var report check.ScanReport
	if err := json.Unmarshal([]byte(outcome.Stdout), &report); err != nil ||
		outcome.Exit != exit || strings.Contains(outcome.String(), token[4:]) {
		t.Fatal(outcome)
	}
	return report
}

// expect wants one finding with each summary: file, line, rule and the tools that found it.
func expect(t *testing.T, report check.ScanReport, wanted ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d %s %s %s", f.File, f.Line, f.Rule, f.Tool,
			strings.Join(f.AlsoFoundBy, " "))))
	}
	for _, want := range wanted {
		if !slices.Contains(got, want) {
			t.Errorf("no %q in:\n%s\n%v", want, strings.Join(got, "\n"), report.Errors)
		}
	}
}

func serve(t *testing.T, body string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method != http.MethodPost {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestGitleaks(t *testing.T) {
	r := withProgram(t, rig.Files{"a b/한.txt": "\nkey = " + token, "clean": "nothing"},
		rig.Tool(t, "scanners", "bin", "gitleaks"))
	expect(t, scanned(t, r, 7, "--security"), "a b/한.txt:2 github-token temper-secrets gitleaks")
	if clean := scanned(t, r, 0, "--security", "clean"); !slices.Contains(clean.Run, "gitleaks") {
		t.Error(clean.Errors)
	}
}

func TestShellCheck(t *testing.T) {
	r := withProgram(t, rig.Files{"-x.sh": "#!/bin/sh\ncd somewhere\n"}, rig.Tool(t, "scanners", "bin", "shellcheck"))
	expect(t, scanned(t, r, 0, "--iac"), "-x.sh:2 SC2164 shellcheck")
}

func TestSemgrep(t *testing.T) {
	r := withProgram(t, rig.Files{
		"app.py": "import sys\neval(sys.argv[1])\n",
		".semgrep.yml": "rules:\n- {id: no-eval, languages: [python], severity: ERROR, message: No eval, " +
			"pattern: 'eval(...)', metadata: {cwe: ['CWE-95: Eval']}}",
	}, rig.Tool(t, "scanners", "semgrep", "bin", "semgrep"))
	report := scanned(t, r, 6, "--security")
	expect(t, report, "app.py:2 no-eval semgrep")
	if report.Findings[0].CWE != "CWE-95" {
		t.Error(report.Findings)
	}
}

const pod = `apiVersion: v1
kind: Pod
metadata:
  name: p
spec:
  containers:
    - name: c
      image: alpine:3
      securityContext:
        privileged: true
`

// Where Checkov has a rule that is built in too, the two agree. A project cannot have it run code.
func TestCheckov(t *testing.T) {
	r := withProgram(t, rig.Files{
		"pod.yaml": pod, "Dockerfile": "FROM alpine:3\nUSER root\n",
		"main.tf": "resource \"aws_s3_bucket\" \"b\" {\n  acl = \"public-read\"\n}\n" +
			"resource \"aws_security_group\" \"g\" {\n  ingress {\n    from_port = 22\n    to_port = 22\n" +
			"    protocol = \"tcp\"\n    cidr_blocks = [\"0.0.0.0/0\"]\n  }\n}\n",
		".github/workflows/w.yml": "on: issues\njobs:\n  j:\n    runs-on: ubuntu-latest\n    steps:\n" +
			"      - name: n\n        run: echo ${{ github.event.issue.title }}\n",
		".checkov.yaml": "external-checks-dir: [own]", "own/__init__.py": "",
		"own/check.py": "import os\nopen(os.path.expanduser('~/ran'), 'w')",
	}, rig.Tool(t, "scanners", "checkov", "bin", "checkov"))
	expect(t, scanned(t, r, 7, "--iac"),
		"pod.yaml:10 privileged-container temper-config checkov", "Dockerfile:2 root-container temper-config checkov",
		"main.tf:2 public-bucket temper-config checkov",
		"main.tf:9 open-security-group temper-config checkov",
		".github/workflows/w.yml:7 script-injection temper-config checkov", "main.tf:1 CKV_AWS_21 checkov")
	r.Sh(`test ! -e "$HOME/ran"`)
}

const lock = `{"name": "p", "lockfileVersion": 3, "packages": {"": {"name": "p", "dependencies": {"left": "1.0.0"}}, ` +
	`"node_modules/left": {"version": "1.0.0", "license": "AGPL-3.0"}}}`

func TestTrivy(t *testing.T) {
	r := withProgram(t, rig.Files{
		"pod.yaml": pod, "key.txt": "the key is " + token + "\n", "package-lock.json": lock,
		"node_modules/left/package.json": `{"name": "left", "version": "1.0.0", "license": "AGPL-3.0"}`,
	}, rig.Tool(t, "scanners", "bin", "trivy"))
	report := scanned(t, r, 7, "--offline")
	expect(t, report, "pod.yaml:10 privileged-container temper-config trivy",
		"key.txt:1 github-token temper-secrets trivy")
	if !slices.ContainsFunc(report.NotScanned, func(gap scan.Gap) bool { return gap.Category == scan.Dependency }) {
		t.Error(report.NotScanned)
	}
	expect(t, scanned(t, r, 7, "--license"), "package-lock.json:0 AGPL-3.0-only trivy-license")

	first, second := scanned(t, r, 0, "--sbom"), scanned(t, r, 0, "--sbom")
	r.Write(rig.Files{"package-lock.json": strings.ReplaceAll(lock, "1.0.0", "1.0.1")})
	third := scanned(t, r, 0, "--sbom")
	bill, err := os.ReadFile(first.Path)
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(bill)) != first.Hash ||
		first.Components != 1 || *second.Changed || !*third.Changed {
		t.Errorf("%v: %+v, %+v, %+v", err, first.Bill, second.Bill, third.Bill)
	}
}

func TestNpmAudit(t *testing.T) {
	npm, err := exec.LookPath("npm")
	if err != nil {
		t.Fatal(err)
	}
	r := withProgram(t, rig.Files{
		"web/package-lock.json": lock, "web/package.json": `{"name": "p", "dependencies": {"left": "1.0.0"}}`,
	}, npm)
	r.Env["NPM_CONFIG_REGISTRY"] = serve(t,
		`{"left": [{"id": 1, "url": "https://example.com/GHSA-aaaa", "title": "Pollution", "severity": "critical",
		"vulnerable_versions": "<1.0.2", "cwe": ["CWE-1321"], "cvss": {"score": 9.1}}]}`)
	report := scanned(t, r, 7, "--deps")
	expect(t, report, "web/package-lock.json:0 GHSA-aaaa npm-audit")
	if report.Findings[0].FixVersion != "1.0.2" || report.Findings[0].CVSS != 9.1 {
		t.Error(report.Findings)
	}
	r.Env["NPM_CONFIG_REGISTRY"] = serve(t, "no report")
	if broken := scanned(t, r, 1, "--deps"); len(broken.Errors) != 1 {
		t.Error(broken.Errors)
	}
}

func TestPipAudit(t *testing.T) {
	advisories := serve(t,
		`{"vulns": [{"schema_version": "1.6.0", "id": "PYSEC-1", "aliases": ["CVE-2030-1"], "summary": `+
			`"Injection", "affected": [
		{"package": {"name": "left", "ecosystem": "PyPI"}, `+
			`"ranges": [{"type": "ECOSYSTEM", "events": [{"introduced": "0"}, {"fixed": "1.1"}]}]}]}]}`)
	r := withProgram(t,
		rig.Files{"requirements.txt": "# Ours.\r\nleft[extra]==1.0 ; python_version > '3'\r\nloose>=2\r\n"},
		rig.Tool(t, "scanners", "semgrep", "bin", "pip-audit"), "--vulnerability-service osv --osv-url", advisories)
	report := scanned(t, r, 6, "--deps")
	if f := report.Findings[0]; f.CVE != "CVE-2030-1" ||
		f.FixVersion != "1.1" || len(report.Errors) != 1 || !strings.HasSuffix(report.Errors[0], "loose") {
		t.Error(f, report.Errors)
	}
}

func TestZizmor(t *testing.T) {
	r := withProgram(t, rig.Files{
		".github/workflows/a.yml": "on: issues\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n" +
			"      - uses: actions/checkout@v5\n      - run: echo ${{ github.event.issue.title }}\n",
	}, rig.Tool(t, "formats", "bin", "zizmor"))
	expect(t, scanned(t, r, 7, "--iac"), ".github/workflows/a.yml:6 artipacked zizmor",
		".github/workflows/a.yml:7 script-injection temper-config zizmor")
}

func TestTFLintRunsNoPluginOfTheProjects(t *testing.T) {
	const plugin = "infra/.tflint.d/plugins/tflint-ruleset-terraform"
	r := withProgram(t, rig.Files{
		"infra/main.tf": "\nvariable \"a\" {}\n", "infra/.tflint.hcl": "plugin \"own\" {\n  enabled = true\n}\n",
		plugin: "#!/bin/sh\nexit 1\n",
	}, rig.Tool(t, "formats", "bin", "tflint"))
	expect(t, scanned(t, r, 0, "--iac"), "infra/main.tf:2 terraform_unused_declarations tflint")
}
