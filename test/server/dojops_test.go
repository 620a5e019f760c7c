package server

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"temper/test/rig"
)

// The README's curl examples send no key, which DojOps too allows only with --no-auth.
func TestDojOpsExamples(t *testing.T) {
	u := newUser(t).serve("--no-auth")
	u.key = ""
	before := u.State()
	u.has(u.call(200, "POST /api/generate",
		`{"prompt": "Create a Kubernetes deployment for nginx", "temperature": 0.7}`),
		"content", deployment, "agent.name", "kubernetes-specialist", "agent.domain", "", "agent.confidence", "",
		"agent.reason", "", "historyId", "", "receipt.status", "awaiting_approval")
	plan := u.call(200, "POST /api/plan", `{"goal": "Set up CI/CD for a Node.js app", "execute": false}`)
	u.has(plan,
		"graph.goal", "CI/CD", "graph.tasks.0.id", "ci", "graph.tasks.0.tool", "github-actions",
		"graph.tasks.0.dependsOn", "image", "graph.tasks.1.dependsOn", "[]", "graph.tasks.1.input", "")
	u.has(u.call(200, "POST /api/debug-ci", `{"log": "ERROR: npm ERR! ERESOLVE unable to resolve dependency tree"}`),
		"diagnosis.errorType", "dependency", "diagnosis.suggestedFixes.0.command", "npm")
	u.has(u.call(200, "POST /api/diff", `{"diff": "+ resource \"aws_s3_bucket\" \"main\" { bucket = \"my-bucket\" }"}`),
		"analysis.riskLevel", "", "analysis.costImpact.direction", "increase")
	u.has(u.call(200, "POST /api/plan", `{"goal": "Set up CI/CD", "execute": true}`),
		"result.success", "true", "result.results.1.output", image)
	u.call(200, "POST /api/plan", `{"goal": "Set up CI/CD", "autoApprove": true}`)
	if plan.Get("result").Exists() || u.State() != before {
		t.Errorf("without both flags, a plan has a result or wrote files:\n%s", u.State())
	}
	u.has(u.call(200, "POST /api/plan", `{"goal": "Set up CI/CD", "execute": true, "autoApprove": true}`),
		"result.success", "true", "receipt.fate", "applied")
	u.Holds(u.Sh("cat Dockerfile; temper history audit"), "USER node", "approved at", "through the API")
}

func TestDojOpsWaysToStart(t *testing.T) {
	u := newUser(t)
	u.Holds(u.Temper("serve", "credentials").Stdout, "temper_", "http://127.0.0.1:3000/signin")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
	u.Holds(u.Temper("serve", "--port="+port).Stderr, "address already in use", "another --port")
	u.Env["DOJOPS_API_PORT"], u.Env["DOJOPS_API_KEY"] = port, "the-key-of-an-old-script"
	if err := free.Close(); err != nil {
		t.Fatal(err)
	}
	u.server, u.key = rig.Start(t, u.Command("serve")), u.Env["DOJOPS_API_KEY"]
	u.server.URL = "http://127.0.0.1:" + port
	u.server.Until("it listens on loopback", func() bool {
		return strings.Contains(u.server.Log(), "address="+u.server.URL)
	})
	u.call(200, "GET /api/agents", "")
	u.Holds(u.Temper("serve", "credentials").Stdout, u.key, u.server.URL+"/signin?ticket=")
}

func TestTheOtherEndpointsOfDojOps(t *testing.T) {
	u := newUser(t).serve()
	u.Write(rig.Files{"Dockerfile": "FROM node:latest\nUSER root\n"})
	u.has(u.call(200, "GET /api/health", ""),
		"status", "ok", "authRequired", "true", "provider", "anthropic", "tools", "terraform", "customToolCount", "0",
		"metricsEnabled", "true", "memory", "", "uptime", "")
	u.has(u.call(200, "GET /api/agents", ""),
		`agents.#(name=="ops-cortex").type`, "built-in", `codingAgents.#(default==true).name`, "command")
	scan := u.call(200, "POST /api/scan", `{"scanType": "iac", "context": {"primaryLanguage": "node"}}`)
	u.has(scan, "scanType", "iac", "findings.0.file", "Dockerfile", "summary.total", "", "scannersRun", "")
	u.has(u.call(200, "POST /api/review", `{"files": [{"path": "Dockerfile"}]}`),
		"report.summary", "Sound", "filesReviewed", "Dockerfile", "toolsRun.0.issueCount", "")

	id := u.call(201, "POST /api/chat/sessions", `{"name": "infra", "mode": "DETERMINISTIC"}`).Get("id").Str
	u.has(u.call(200, "POST /api/chat", `{"message": "How do I shrink a Docker image?", "sessionId": "`+id+`"}`),
		"content", "multi-stage", "agent", "docker", "sessionId", id)
	u.has(u.call(200, "GET /api/chat/sessions", ""), "0.name", "infra")
	u.has(u.call(200, "GET /api/chat/sessions/"+id, ""), "metadata.messageCount", "2", "messages.1.role", "assistant")
	u.has(u.call(200, "DELETE /api/chat/sessions/"+id, ""), "deleted", "true")
	u.call(404, "GET /api/chat/sessions/"+id, "")

	// The same findings, found again, count once.
	found := scan.Get("summary.total").String()
	u.call(200, "POST /api/scan", `{"scanType": "iac"}`)
	u.call(200, "POST /api/scan", `{"scanType": "security"}`)
	u.finish(u.start(`{"goal": "Fix it"}`))
	u.finish(u.start(`{"goal": "Ask first"}`))
	u.has(u.call(200, "GET /api/metrics", ""),
		"overview.totalExecutions", "2", "security.totalScans", "3", "audit.chainIntegrity.valid", "true",
		"generatedAt", "")
	u.has(u.call(200, "GET /api/metrics/overview", ""),
		"successRate", "50", "verifiedTasks", "1", "totalFindings", found, "mostUsedAgents.0.agent", "command",
		"failureReasons.0.reason", "blocked", "recentActivity.0.action", "run")
	u.has(u.call(200, "GET /api/metrics/security", ""),
		"byCategory.iac", found, "topIssues.0.count", "1", "scanHistory.#", "3")
	u.has(u.call(200, "GET /api/metrics/audit", ""),
		"byStatus.success", "4", "byStatus.failure", "1", `byCommand.#(command=="scan").count`, "3")
	u.has(u.call(200, "GET /api/metrics/tokens", ""), "totalTokens", "2200", "date", "")
	u.Holds(u.call(200, "GET /metrics", "").Raw,
		"# TYPE temper_tasks gauge", `temper_tasks{status="blocked"} 1`, "temper_tasks_verified 1",
		"temper_tasks_waiting 2", "temper_audit_faults 0")

	u.has(u.call(200, "GET /api/history?type=scan&limit=2&offset=2", ""),
		"count", "1", "offset", "2", "entries.0.id", scan.Get("historyId").Str)
	u.has(u.call(200, "GET /api/history/"+scan.Get("historyId").Str, ""),
		"request.scanType", "iac", "response.id", scan.Get("id").Str, "success", "true", "durationMs", "")
	chain := u.Sh("temper history verify")
	u.call(400, "DELETE /api/history", "")
	u.call(200, "DELETE /api/history", "", "X-Confirm", "clear")
	u.has(u.call(200, "GET /api/history", ""), "entries", "[]")
	u.Holds(u.Sh("temper history verify"), chain)
	u.has(u.call(200, "GET /api/runs", ""), "runs.#", "2")
}
