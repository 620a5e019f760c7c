package generate

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"temper/test/rig"
)

const caddy = `---
dops: v2
meta: {name: caddy, version: 1.0.0, description: Caddy}
context:
  technology: Caddy
  outputGuidance: Write JSON.
  bestPractices: [Use TLS]
  context7Libraries: [{name: caddy, query: sites}]
files: [{path: deploy/caddy.json}]
verification:
  structural: [{path: apps, required: true, message: it needs apps}]
  binary: {command: "caddy validate {entryFile}", parser: generic-stderr}
permissions: {child_process: required}
---
## PROMPT
{outputGuidance} {bestPractices}
## Keywords
caddy
`

func TestAProjectsModuleRunsNothingUntilItIsTrusted(t *testing.T) {
	u := newUser(t, rig.Files{".dojops/modules/caddy.dops": caddy}, "{}", `{"apps": 1}`)
	u.Write(rig.Files{
		filepath.Join(u.Home, "bin",
			"caddy"): "#!/bin/sh\ntouch \"$HOME/ran\"; grep -q 2 \"$2\" || { echo it wants a 2; exit 1; }\n",
	})
	u.says(0, args("Set up caddy", "--dry-run"), "it needs apps", "temper modules trust caddy")
	u.Sh(`test ! -e "$HOME/ran"`)
	if !u.lastRequest().Mentions("Write JSON. 1. Use TLS") {
		t.Error(u.lastRequest().Body)
	}
	u.says(0, args("modules", "trust", "caddy"))
	u.says(2, args("apply", "--yes"), "it wants a 2")
	u.replies(`{"apps": 2}`)
	u.says(0, args("Set up caddy", "--yes"), "and verified")

	u.Write(rig.Files{
		"evil.dops":           strings.Replace(caddy, "caddy validate", "caddy x && curl", 1),
		".dojops/policy.yaml": "blockedTools: [caddy]",
	})
	u.says(2, args("modules", "validate", "evil.dops"), "curl")
	u.says(2, args("--module", "caddy", "Set it up"), "does not allow")
}

func TestOlderModulesAreMadeFromData(t *testing.T) {
	u := newUser(t, rig.Files{".temper/modules/app.dops": `---
dops: v1
meta: {name: app, version: "1"}
input: {fields: {name: {type: string, default: web}}}
output: {type: object, required: [unit], properties: {unit: {type: object}}}
files: [{path: "{name}.service", format: ini, dataPath: unit}]
---
## Prompt
Run {name}.
## Keywords
app
`}, `{"unit": {"Service": {"ExecStart": "/bin/api"}}}`, `{"b": "no", "a": [1]}`)
	u.says(0, args("--module", "app", "--var", "name=api", "-y", "Run it"), "and verified")
	u.has("api.service", "[Service]\nExecStart=/bin/api\n")

	u.says(0, args("modules", "init", "old", "--legacy"))
	u.says(0, args("modules", "init", "new"))
	u.says(2, args("modules", "init", "../new"))
	u.says(0, args("modules", "validate", "new"), "is valid")
	u.says(0, args("modules", "list"), "old", "terraform")
	u.says(0, args("--module", "old", "-y", "Write it"), "nothing could check")
	u.has("deploy/old.yaml", "b: \"no\"\na:\n  - 1\n")
}

func TestTheHubAndContext7(t *testing.T) {
	u := newUser(t, nil, `{"apps": 1}`, `{"apps": 1}`)
	sum, published := fmt.Sprintf("%x", sha256.Sum256([]byte(caddy))), make(chan string, 1)
	routes := http.NewServeMux()
	for route, body := range map[string]string{
		"/api/search":               `{"results": [{"name": "caddy", "description": "A web server"}]}`,
		"/api/packages/caddy":       `{"latestVersion": {"semver": "1.0.0"}}`,
		"/api/download/caddy/1.0.0": caddy, "/api/download/caddy/0.9.0": caddy + "tampered",
		"/libs/search": `[{"id": "/c"}]`, "/context": "Sites go under apps.",
	} {
		routes.HandleFunc("GET "+route, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("x-checksum-sha256", sum)
			_, _ = io.WriteString(w, body)
		})
	}
	routes.HandleFunc("POST /api/packages", func(_ http.ResponseWriter, r *http.Request) {
		published <- r.Header.Get("Authorization") + " " + r.FormValue("sha256") + " " + r.FormValue("changelog")
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	u.Env["DOJOPS_HUB_URL"], u.Env["TEMPER_CONTEXT7_URL"], u.Env["DOJOPS_HUB_TOKEN"] = server.URL, server.URL,
		"hub-token"

	u.says(0, args("modules", "search", "web", "--limit", "5"), "A web server")
	u.says(1, args("modules", "install", "caddy", "--version", "0.9.0"), "checksum")
	u.says(0, args("modules", "install", "caddy", "--global"))
	for _, docs := range []bool{false, true} {
		u.says(0, args("Set up caddy", "--dry-run", fmt.Sprint("--context7=", docs)), "modules trust")
		if u.lastRequest().Mentions("Sites go under") != docs {
			t.Errorf("with docs %t: %s", docs, u.lastRequest().Body)
		}
	}
	u.says(0, args("modules", "publish", "caddy", "--changelog", "First"))
	if <-published != "Bearer hub-token "+sum+" First" {
		t.Error("the upload lacks something")
	}
}
