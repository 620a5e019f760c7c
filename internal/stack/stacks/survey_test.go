package stacks

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"temper/internal/proc"
	"temper/internal/stack"
	"temper/test/trees"
)

func TestSurvey(t *testing.T) {
	const member = `{"scripts": {"test": "jest"}}`
	files := trees.Files{
		"go.mod": "", "a.go": "", "b.go": "", "tool/go.mod": "", "docs/Makefile": "test:\n",
		"web/package.json": `{"workspaces": ["*"], "scripts": {"test": "jest"}}`, "web/yarn.lock": "",
		"web/ui/package.json": member, "web/ui/a.ts": "", "examples/a/Cargo.toml": "", "venv/a.py": "",
		".github/workflows/ci.yml": "", "Jenkinsfile": "", "ops/main.tf": "", "Dockerfile.dev": "",
	}
	want := stack.Survey{
		Languages: []string{"Go", "TypeScript"},
		Parts: []stack.Part{
			{Dir: ".", Checks: []string{"go test ./..."}},
			{Dir: "tool", Checks: []string{"go test ./..."}},
			{Dir: "web", Checks: []string{"yarn test"}, Setup: []string{"cd web && yarn install --frozen-lockfile"}},
		},
		CI:             []string{"GitHub Actions", "Jenkins"},
		Infrastructure: []string{"dockerfile", "terraform"},
		Scripts:        []string{"docs/Makefile"},
	}
	if diff := cmp.Diff(want, All().Survey(project(t, ".", files), slices.Sorted(maps.Keys(files)))); diff != "" {
		t.Error(diff)
	}
}

func TestAnAgentGetsTheCommandsOfItsProject(t *testing.T) {
	for manifest, want := range map[string][]string{
		"go.mod":   {"go build"},
		"pom.xml":  {"mvn -B test"},
		"Makefile": {"go build", "mvn -B test", "gradle test", "make test"},
		"notes":    {"go build", "mvn -B test", "gradle test"},
	} {
		commands := All().Commands(project(t, ".", trees.Files{manifest: ""}))
		for _, command := range []string{"go build", "mvn -B test", "gradle test", "make test"} {
			if got := slices.Contains(commands, command); got != slices.Contains(want, command) {
				t.Errorf("with %s, %s: allowed is %t", manifest, command, got)
			}
		}
	}
}

func TestNoStackPassesASecretOn(t *testing.T) {
	env := proc.Env{
		"GOFLAGS": "x", "NPM_TOKEN": "x", "npm_config__authToken": "x", "NODE_OPTIONS": "x",
		"CARGO_REGISTRY_TOKEN": "x", "UV_PUBLISH_TOKEN": "x", "GEM_HOST_API_KEY": "x", "GOOGLE_API_KEY": "x",
	}
	if got := env.Harmless(All().Variables()).List(); !slices.Equal(got, []string{"GOFLAGS=x"}) {
		t.Errorf("got %q", got)
	}
}
