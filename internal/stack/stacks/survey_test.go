package stacks

import (
	"slices"
	"testing"

	"temper/internal/proc"
	"temper/test/trees"
)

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
