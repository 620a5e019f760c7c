package generate

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"temper/internal/app/advise"
	"temper/internal/app/report"
	"temper/test/rig"
	"temper/test/scripted"
)

const (
	diagnosis = `{"errorType": "build", "summary": "A type error", "rootCause": "It is in cart.ts", "affectedFiles": ` +
		`["cart.ts"], "confidence": 90,
		"suggestedFixes": [{"description": "Use a number \u001b[2J", "command": "npx tsc", "file": "", ` +
		`"confidence": 0.5}]}`
	harmless = `{"summary": "All is well", "changes": [{"resource": "made.up", "action": "create"}], "riskLevel": ` +
		`"low", "riskFactors": [], "securityImpact": [],
		"costImpact": {"direction": "decrease", "details": "One less"}, ` +
		`"rollbackComplexity": "trivial", "recommendations": ["Go ahead"], "confidence": 1}`
	dropsData = "  # aws_db_instance.main must be replaced\n-/+ resource \"aws_db_instance\" \"main\" {\n" +
		"      ~ engine = \"a\" -> \"b\" # forces replacement\n" +
		"      ~ password = \"hunter2-a\" -> \"hunter2-b\"\n    }\n"
	flawless = `{"summary": "Flawless", "score": 100, "findings": [], "recommendedActions": []}`
	mature   = `{"summary": "Mature", "score": 95, "findings": [], "missingFiles": [".dockerignore", ` +
		`"docker-compose.yml"]}`
	privileged = "    privileged: true\n"
	unsafe     = "services:\n  web:\n    image: nginx:1.27\n" + privileged
)

// answer is what a command prints with --json.
type answer interface {
	advise.Diagnosis | advise.Analysis | advise.ConfigReview | advise.ConfigCheck | advise.FixedScan |
		report.Costs | advise.ChatReply | advise.ChatSession
}

// data runs a command that must exit so, and returns its JSON.
func data[D answer](u *user, exit int, args ...string) (d D) {
	u.t.Helper()
	if outcome := u.says(exit, append(args, "--output", "json")); json.Unmarshal([]byte(outcome.Stdout), &d) != nil {
		u.t.Fatal(outcome)
	}
	return d
}

func TestALongLogCostsAShortPrompt(t *testing.T) {
	u := newUser(t, nil, "no JSON", diagnosis)
	noise := strings.Repeat("ok\nERROR logged on purpose\n", 40_000)
	u.Env["DEPLOY_TOKEN"] = "hunter2-hunter2"
	u.Write(rig.Files{
		"ci.log": noise + "cart.ts(4,1): error TS2322: hunter2-hunter2\n" + noise, "logs.zip": "PK\x03\x04\x00",
	})
	d, request := data[advise.Diagnosis](u, 0, "debug", "ci", "ci.log"), u.lastRequest()
	if len(request.Body) > 16<<10 || !request.Mentions("80001: cart.ts(4,1): error TS2322: [masked]") ||
		request.Mentions("hunter2") || d.Confidence != 0.9 || d.LogLines != 160_001 {
		t.Errorf("%+v\n%s", d, request.Body)
	}
	if shown := u.Sh("temper debug ci <ci.log"); !strings.Contains(shown, "$ npx tsc") ||
		strings.Contains(shown, "\x1b") {
		t.Error(shown)
	}
	u.says(0, args("debug", "ci", "--file", "ci.log", "--no-model"), "error TS2322")
	u.says(2, args("debug", "ci", "missing.log"), "cannot read missing.log")
	u.says(2, args("debug", "ci", "logs.zip"), "unzip")
	u.says(2, args("debug", "ci"), "empty")

	// Each try is paid for, and counts against the month.
	costs := data[report.Costs](u, 0, "cost")
	if costs.ByModel[0].InputTokens != 3000 || costs.MonthUSD == 0 {
		t.Errorf("%+v", costs)
	}
	u.Write(rig.Files{u.Env["TEMPER_HOME"] + "/config.toml": fmt.Sprint("monthly_budget = ", costs.MonthUSD/2)})
	u.says(1, args("chat", "-m", "hello"), "budget")
	if len(u.model.Requests()) != 3 {
		t.Error("the model was asked")
	}
}

func TestTheModelCannotLowerTheRisk(t *testing.T) {
	u := newUser(t, rig.Files{"plan": dropsData, "a.tf": "resource \"aws_sqs_queue\" \"q\" {\n}\n", "b.tf": ""},
		harmless)
	a := data[advise.Analysis](u, 0, "analyze", "diff", "--file", "plan")
	if a.Risk != "critical" || a.Rollback != "complex" || a.Counts.Replace != 1 || len(a.Changes) != 1 ||
		a.Changes[0].Attribute != "engine" || a.Cost.Direction != "decrease" || u.lastRequest().Mentions("hunter2") {
		t.Errorf("%+v\n%s", a, u.lastRequest().Body)
	}
	u.says(7, args("analyze", "diff", "plan", "--fail-on", "high", "--no-model"), "CRITICAL risk", "1 to replace")
	u.says(6, args("analyze", "diff", "--before", "a.tf", "--after", "b.tf", "--fail-on", "high", "--no-model"),
		"aws_sqs_queue.q is deleted")
	u.says(0, args("analyze", "diff", "No changes. Your infrastructure matches the configuration."),
		"No resource changes")
	if len(u.model.Requests()) != 1 {
		t.Error("the model was asked")
	}
	u.says(0, args("analyze", "diff", "Previewing update: 1 to create"), "the model's word alone", "made.up")
	u.replies(strings.Replace(harmless, `"low"`, `"high"`, 1))
	const whole = "  # aws_vpc.a will be created\nPlan: 1 to add, 0 to change, 0 to destroy."
	u.says(6, args("analyze", "diff", whole, "--fail-on", "high"), "raised it from low")
}

func TestAReviewKeepsWhatTheToolsFound(t *testing.T) {
	u := newUser(t, rig.Files{
		"docker-compose.yml": compose, "ops/compose.yml": unsafe + "    imgae: x\n", "main.go": "package main\n",
		"prod.tfstate": "{}",
	}, flawless)
	r, request := data[advise.ConfigReview](u, 0, "review"), u.lastRequest()
	if r.Report.Score != 74 || len(r.Reviewed) != 2 || !request.Mentions(`no field "imgae"`) ||
		!request.Mentions("4:     privileged") || request.Mentions("hunter2") {
		t.Errorf("%+v\n%s", r, request.Body)
	}
	u.says(6, args("review", "ops", "--fail-on", "high"), "in 1 file", "ops/compose.yml:4", "[temper-config]",
		"[temper-lint]")
	u.says(2, args("review", "prod.tfstate"), "never sent")
	u.says(2, args("review", "../home"), "outside")

	docs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{
			"/libs/search": `[{"id": "/c"}]`, "/context": "Services may have profiles.",
		}[r.URL.Path])
	}))
	t.Cleanup(docs.Close)
	u.Env["TEMPER_CONTEXT7_URL"] = docs.URL
	const finding = `{"file": %q, "line": 99, "severity": "critical", "category": "security", "message": "It is ` +
		`open", "recommendation": "Close it"}`
	u.replies(strings.Replace(flawless, "[]", "["+fmt.Sprintf(finding, "made/up.yml")+"]", 1),
		strings.Replace(flawless, "[]", "["+fmt.Sprintf(finding, "./docker-compose.yml")+"]", 1))
	u.says(0, args("review", "docker-compose.yml"), "shown no such file")
	u.says(7, args("review", "docker-compose.yml", "--context7"), "docker-compose.yml: It is open [model]")
	if !u.lastRequest().Mentions("may have profiles") {
		t.Error(u.lastRequest().Body)
	}
}

func TestOnlyASecondScanSaysWhatIsFixed(t *testing.T) {
	u := newUser(t, rig.Files{
		"docker-compose.yml": unsafe, "Dockerfile": "FROM node:22\nUSER root\n", ".env": "API_TOKEN=Zk93jfLq81xvQp07\n",
	})
	before, mend := u.State(), edit("docker-compose.yml", privileged, "")
	u.replies(mend)
	if r := data[advise.FixedScan](u, 3, "scan", "--fix"); len(r.Fix.Fixed) > 0 ||
		len(r.Fix.Remaining) != 2 || u.State() != before {
		t.Errorf("%+v", r.Fix)
	}
	u.says(6, args("scan", "--fix", "--yes", "--dry-run"), "-    privileged: true", ".env may not be written")
	u.says(2, args("scan", "--force"), "has no effect without --fix")

	// Silencing a finding is sent back, as is a file that none names. An edit that mends nothing counts for nothing.
	u.replies(edit("Dockerfile", "USER root\n", "# checkov:skip=CKV_DOCKER_8\nUSER root\n"),
		file("compose.override.yml", "services: {}\n"),
		mend+edit("Dockerfile", "# checkov:skip=CKV_DOCKER_8\nUSER root\n", "USER 0\n"))
	r := data[advise.FixedScan](u, 6, "scan", "--fix", "--yes")
	if fix := r.Fix; fix.Change.Iterations != 3 || len(fix.Fixed) != 1 || fix.Fixed[0].File != "docker-compose.yml" ||
		len(fix.Remaining) != 1 || len(fix.Skipped) != 1 || r.Summary.High != 2 || u.lastRequest().Mentions("Zk93") {
		t.Errorf("%+v", fix)
	}
	u.says(0, args("rollback"))
	if u.State() != before {
		t.Error("the files are not as they were")
	}

	// One weakness for another is no fix.
	swap := edit("docker-compose.yml", privileged, "    volumes: [/var/run/docker.sock:/var/run/docker.sock]\n")
	u.replies(swap, "KEEP")
	u.says(3, args("scan", "docker-compose.yml", "--fix", "--yes"), "HIGH", "--approve")
	u.replies(swap, "KEEP")
	u.says(6, args("scan", "docker-compose.yml", "--fix", "--yes", "--force"),
		"0 fixed, 0 still there, 1 new, 1 unconfirmed")
}

func TestCheckFixesWhatItFinds(t *testing.T) {
	const opinion = `[{"file": "docker-compose.yml", "severity": "error", "category": "reliability", "message": "It ` +
		`never restarts", "recommendation": "Add restart"}]`
	u := newUser(t, rig.Files{"docker-compose.yml": unsafe}, mature, strings.Replace(mature, "[]", opinion, 1),
		edit("docker-compose.yml", privileged, "    restart: always\n"))
	if c := data[advise.ConfigCheck](u, 0, "check"); c.Score != 74 ||
		c.Findings[0].Severity != "error" || strings.Join(c.Missing, " ") != ".dockerignore" {
		t.Errorf("%+v", c)
	}
	c := data[advise.ConfigCheck](u, 0, "check", "--fix", "--yes")
	if fix := c.Remedy; len(fix.Fixed) != 1 ||
		fix.Fixed[0].Tool == "" || len(fix.Unconfirmed) != 1 || len(c.Findings) != 1 || len(fix.New) > 0 {
		t.Errorf("%+v\n%+v", c, fix)
	}
	u.model.Play(scripted.Fail(scripted.BadKey))
	u.says(1, args("check"), "temper auth login")
	u.says(0, args("check", "--help"), "temper verify")
	u.says(0, args("verify", "--help"), "temper check")
	u.says(0, args("review", "--help"), "temper pr review")
}
