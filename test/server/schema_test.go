//go:build tools

package server

import (
	"os/exec"
	"path/filepath"
	"testing"

	"temper/test/rig"
)

func TestTheAPIKeepsToItsDocument(t *testing.T) {
	u := newUser(t).serve("--rate-limit", "100000")
	// With these, the endpoints that read have each form of reply to give.
	u.Write(rig.Files{
		"flow.yaml": "name: Flow\nsteps:\n  - {name: a, prompt: Fix it}\n", "ops/Dockerfile": "FROM node\n",
	})
	u.call(200, "POST /api/scan", `{}`)
	u.call(200, "POST /api/plan", `{"goal": "Set up CI/CD"}`)
	u.finish(u.start(`{"workflow": "flow.yaml"}`))
	fuzz := exec.Command(rig.Tool(t, "schemathesis", "bin", "schemathesis"), "run", u.server.URL+"/api/v1/openapi.json",
		"--header", "Authorization: Bearer "+u.key,
		"--phases", "coverage,fuzzing", "--max-examples", "5", "--seed", "1", "--no-color",
		"--generation-database", "none",
		// A request may fit its schema and still make no sense. Trying wrong keys would lock the fuzzer out.
		"--checks", "all", "--exclude-checks", "positive_data_acceptance,ignored_auth")
	fuzz.Dir, fuzz.Env = t.TempDir(), append(u.Env.List(), "PYTHONDONTWRITEBYTECODE=1",
		"SCHEMATHESIS_HOOKS="+filepath.Join(rig.Source(), "test", "server", "testdata", "hooks.py"))
	// Headers and parameters that it does not know, a server ignores.
	u.Write(rig.Files{filepath.Join(fuzz.Dir, "schemathesis.toml"): "[generation]\nallow-extra-parameters = false\n"})
	said, err := fuzz.CombinedOutput()
	t.Log(string(said))
	if err != nil {
		t.Error(err)
	}
}
