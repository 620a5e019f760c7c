package stacks

import (
	"strings"
	"testing"

	"temper/internal/stack"
	"temper/test/trees"
)

func project(t *testing.T, dir string, files trees.Files) stack.Project {
	t.Helper()
	repo := trees.NewRepo(t)
	return stack.Project{Files: repo.Files(t.Context(), trees.Write(t, repo, files)), Dir: dir, Home: t.TempDir()}
}

func TestAMonorepo(t *testing.T) {
	p := project(t, "apps/web", trees.Files{
		"package.json": `{"workspaces": ["apps/*"]}`, "yarn.lock": "", "docs/a.md": "",
		"apps/web/package.json": `{"dependencies": {"ui": "file:../ui", "core": "1"}}`, "apps/web/src/a.js": "",
		"apps/ui/package.json":      "{}",
		"apps/web/requirements.txt": "core\n./py\n", "apps/web/py/setup.py": "", "apps/web/core/package.json": "{}",
	})
	for from, want := range map[string]string{"apps/web/src": "apps/web", "docs": "."} {
		if got := All().Root(p.Files, from); got != want {
			t.Errorf("the root of %s is %s, want %s", from, got, want)
		}
	}
	if steps := All().Install(p); len(steps) != 1 || steps[0].Name != "yarn install" || steps[0].Dir != "." {
		t.Errorf("installs with %+v", steps)
	}
	if got := strings.Join(All().LocalDependencies(p), " "); got != "apps/ui apps/web/py" {
		t.Errorf("local dependencies: %s", got)
	}
}

func TestAffectsSetup(t *testing.T) {
	for _, test := range []struct {
		file, command, product string
		want                   bool
	}{
		{"web/package-lock.json", "", "", true},
		{"requirements/dev.txt", "", "", true},
		{"src/a.js", "npm ci", "node_modules", false},
		{"src/a.js", "npm ci", "dist", true},
		{"src/a.js", "npm run build", "", true},
		{"calc.py", "pip install .", "", true},
		{"tools/prepare.sh", "sh tools/prepare.sh", "", true},
	} {
		if got := All().AffectsSetup(test.file, []string{test.command}, []string{test.product}); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}
