package detect

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"temper/internal/git"
	"temper/internal/stack"
	"temper/internal/stack/stacks"
	"temper/test/trees"
)

func folder(t *testing.T, dir string, files trees.Files) stack.Project {
	t.Helper()
	onDisk := fstest.MapFS{}
	for name, text := range files {
		onDisk[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return stack.Project{Files: git.Listed(onDisk, slices.Sorted(maps.Keys(files))), Dir: dir, Home: t.TempDir()}
}

func TestChecks(t *testing.T) {
	const scripted = `{"scripts": {"test": "jest"}}`
	for name, test := range map[string]struct {
		files trees.Files
		want  string
	}{
		"nothing": {trees.Files{"README.md": ""}, ""},
		"go and node": {
			trees.Files{"go.mod": "", "package.json": "\ufeff" + scripted, "Makefile": "test:\n"},
			"go test ./...; npm test",
		},
		"pnpm": {trees.Files{"package.json": scripted, "pnpm-lock.yaml": ""}, "pnpm test"},
		"npm init's stub": {
			trees.Files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`}, "",
		},
		"a broken package.json": {trees.Files{"package.json": scripted + ","}, "npm test"},
		"node:test alone":       {trees.Files{"a.test.mjs": "import test from 'node:test'"}, "node --test"},
		"pytest":                {trees.Files{"tests/test_a.py": "def test_a(): pass"}, "python -m pytest"},
		"unittest":              {trees.Files{"test_a.py": "import unittest"}, "python -m unittest discover"},
		"unittest in a folder": {
			trees.Files{"tests/test_a.py": "import unittest"}, "python -m unittest discover -s tests",
		},
		"a cargo workspace": {trees.Files{"Cargo.toml": "[workspace]\r\n"}, "cargo test --workspace"},
		"maven's wrapper": {
			trees.Files{"pom.xml": "", "mvnw": "", ".mvn/wrapper/maven-wrapper.properties": ""}, "./mvnw -B test",
		},
		"a wrapper without its jar": {trees.Files{"build.gradle": "", "gradlew": ""}, "gradle test"},
		"gradle":                    {trees.Files{"build.gradle.kts": ""}, "gradle test"},
		"a Makefile":                {trees.Files{"Makefile": "check test: all\r\n"}, "make test"},
		"bats":                      {trees.Files{"test/a.bats": "", "Makefile": "install:\n"}, "bats test"},
		"bats behind a Makefile":    {trees.Files{"test/a.bats": "", "Makefile": "test:\n"}, "make test"},
		"a Makefile's variable":     {trees.Files{"Makefile": "test := 1\n"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(Checks(stacks.All(), folder(t, ".", test.files)).Checks, "; "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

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
	got, _ := Survey(stacks.All(), folder(t, ".", files))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
