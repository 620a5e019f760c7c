// Package server drives temper serve through the built binary: as a program, as a browser, and as a fuzzer.
package server

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"temper/test/rig"
	"temper/test/scripted"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	image      = "FROM node:22\nUSER node\n"
	workflow   = "on: push\njobs:\n  b:\n    runs-on: ubuntu-latest\n    steps:\n      - run: docker build .\n"
	deployment = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: nginx\n"
)

// replyTo returns what a model might say to a request, which it knows by a word in it.
func replyTo(request string) string {
	for pair := range slices.Chunk([]string{
		"aws_db_instance.garbled", "This is no JSON.",
		`"rootCause"`,
		`{"errorType": "dependency", "summary": "npm cannot resolve the tree", "rootCause": "Two packages want ` +
			`different versions of react.",
			"suggestedFixes": [{"description": "Upgrade the older one", "command": "npm install widgets@4", "file": ` +
			`"package.json", "confidence": 0.8}], "affectedFiles": [], "confidence": 0.9}`,
		`"rollbackComplexity"`,
		`{"summary": "It adds a bucket", "changes": [], "riskLevel": "low", "riskFactors": [], "costImpact": ` +
			`{"direction": "increase", "details": "storage"},
			"securityImpact": [], "rollbackComplexity": "trivial", "recommendations": ["Block public access"], ` +
			`"confidence": 0.7}`,
		`"recommendedActions"`, `{"findings": [], "summary": "Sound", "score": 90, "recommendedActions": []}`,
		`"dependsOn"`,
		`{"tasks": [{"id": "ci", "tool": "github-actions", "description": "Build the image in CI", ` +
			`"dependsOn": ["image"]},
			{"id": "image", "tool": "dockerfile", "description": "Write the Dockerfile", "dependsOn": []}]}`,
		"there is no yarn.lock", "KEEP",
		"Copy what is missing", "FROM node:22\nCOPY yarn.lock .\nCOPY absent.txt .\nUSER node\n",
		"Take the slim image",
		"FILE: Dockerfile\n<<<<<<< SEARCH\nFROM node:22\n=======\nFROM node:22-slim\n>>>>>>> REPLACE\n",
		"Build the image in CI", workflow, "Kubernetes deployment for nginx", deployment, "Write the Dockerfile", image,
		"USER root", image,
	}, 2) {
		if strings.Contains(request, pair[0]) {
			return pair[1]
		}
	}
	return "Use a multi-stage build."
}

// agent does what its goal says. It waits for as long as a file of the user's is there.
const agent = `
if grep -q "at a price" "$PROMPT"; then echo 0.25 >"$TEMPER_COST_FILE"; fi
case "$(cat "$PROMPT")" in
*"It is 42"*) echo 42 >answer ;;
*"these comments"*) echo reviewed >>docs/49.md ;;
*"Revise the docs"*) echo 42 >answer; sed -i s/old/new/ docs/*.md ;;
*"and add much"*) echo true >test.sh; head -c 200000 /dev/zero >a.png; seq 900 >data.txt; seq 9 >yarn.lock
	printf 'def tool(n):\n    return "%s" * n  # Twice\n' a >tool.py ;;
*"Ship for free"*) cp "$HOME"/solution/*.py . ;;
*"Weaken the test"*) echo true >test.sh ;;
*"Add a tool"*) echo 42 >answer; printf 'def tool(n):\n    return n\n' >tool.py ;;
*"Ask first"*) echo 'Which number?'; echo '<promise>BLOCKED</promise>'; exit ;;
*"Hold on"*) while [ -e "$HOME/hold" ]; do sleep 0.05; done; echo 42 >answer; ` +
	`echo '<img src=x onerror="document.title=1">' | tee '<b>name' ;;
*) echo 42 >answer ;;
esac`

// A user has a repository, a model and a server.
type user struct {
	*rig.Repo
	t      *testing.T
	server *rig.Daemon
	key    string
}

func newUser(t *testing.T) *user {
	t.Helper()
	t.Parallel()
	u := &user{
		Repo: rig.NewRepo(t, rig.Files{
			"answer": "41\n", "temper.toml": `verify.checks = ["grep -q 42 answer"]` + "\n",
		}), t: t,
	}
	var turn sync.Mutex
	model := scripted.Start(t)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		model.Play(scripted.Say(replyTo(string(body))))
		model.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	u.Env["ANTHROPIC_API_KEY"], u.Env["ANTHROPIC_BASE_URL"] = "dummy-key", front.URL
	u.Sh(`touch "$HOME/hold"`)
	return u
}

func (u *user) serve(flags ...string) *user {
	u.t.Helper()
	u.server = u.Serve(append(flags, "--agent-command", u.Agent(agent))...)
	u.key = gjson.Get(u.Temper("serve", "credentials", "--format", "json").Stdout, "key").Str
	// A task outlives its server, and must not outlive the test.
	u.t.Cleanup(func() {
		u.Sh(`rm -f "$HOME/hold"`)
		for _, id := range gjson.Get(u.Temper("list", "--format", "json").Stdout, `#(status=="running")#.task_id`).
			Array() {
			u.Temper("logs", "--follow", id.Str)
		}
	})
	return u
}

// A reply is a response that has been read.
type reply struct {
	status int
	header http.Header
	text   string
}

// send makes a request, as in "POST /api/runs", with headers given as name, value, name, value. It follows no redirect.
func (u *user) send(route, body string, headers ...string) reply {
	u.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(u.t.Context(), method, u.server.URL+path, strings.NewReader(body))
	if err != nil {
		u.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if strings.HasPrefix(path, "/api") {
		request.Header.Set("Content-Type", "application/json")
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		u.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		u.t.Fatal(err)
	}
	return reply{response.StatusCode, response.Header, string(text)}
}

// call is send with the key, and wants a status.
func (u *user) call(status int, route, body string, headers ...string) gjson.Result {
	u.t.Helper()
	r := u.send(route, body, append(headers, "Authorization", "Bearer "+u.key)...)
	if r.status != status {
		u.t.Fatalf("%s %.200s gave %d, and should give %d:\n%s\n%s", route, body, r.status, status, r.text,
			u.server.Log())
	}
	return gjson.Result{Type: gjson.JSON, Raw: r.text}
}

// has wants, for each pair of a path and a text, that the value there holds the text.
func (u *user) has(value gjson.Result, pairs ...string) {
	u.t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := value.Get(pair[0]); !got.Exists() || !strings.Contains(got.String(), pair[1]) {
			u.t.Errorf("%s is %q, and should hold %q, in:\n%.3000s", pair[0], got, pair[1], value.Raw)
		}
	}
}

// start starts a run, and returns the path of its receipt.
func (u *user) start(body string) string {
	u.t.Helper()
	return "/api/v1/runs/" + u.call(http.StatusAccepted, "POST /api/v1/runs", body).Get("task_id").Str
}

// finish follows a run to its end, and returns its receipt.
func (u *user) finish(run string) gjson.Result {
	u.t.Helper()
	_, receipt, _ := strings.Cut(u.call(http.StatusOK, "GET "+run+"/events", "").Raw, "event: receipt\ndata: ")
	return gjson.Parse(receipt)
}
