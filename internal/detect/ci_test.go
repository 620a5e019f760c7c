package detect

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"temper/internal/stack/stacks"
	"temper/test/trees"
)

const workflowFile = ".github/workflows/ci.yml"

// job returns a workflow with one job, which has these steps.
func job(steps ...string) string {
	return "on: [pull_request]\njobs:\n  ci:\n    runs-on: ubuntu-latest\n    steps:\n      - " +
		strings.Join(steps, "\n      - ") + "\n"
}

func TestStepsOfCI(t *testing.T) {
	scripts := func(more string) string { return `{"scripts": {"test": "jest", ` + more + `}}` }
	for name, test := range map[string]struct {
		files trees.Files
		// want are the checks, and skipped the start of each step that is not run, with its reason.
		want, skipped string
	}{
		"set-up is passed over, and builds come first": {
			files: trees.Files{
				"package.json": scripts(`"lint": "! grep -n console.log a.js", "build": "tsc"`),
				workflowFile:   job("run: npm ci", "run: npm run lint && npm test", "run: npm run build"),
			},
			want: "npm run build; npm test; npm run lint",
		},
		"a script that publishes on the way": {
			files: trees.Files{
				"package.json": scripts(`"build": "tsc", "postbuild": "npm run ship", "ship": "npm publish"`),
				workflowFile:   job("run: npm run build"),
			},
			want: "npm test", skipped: "npm run build: " + whyPublishes,
		},
		"a target that deploys through a variable and a script": {
			files: trees.Files{
				"go.mod": "", "Makefile": "GO ?= go\nS = ./up.sh\nlint: more\n\t$(GO) vet ./...\nmore:\n\t@$(S)\n",
				"up.sh": "aws s3 sync . s3://site", workflowFile: job("run: make lint"),
			},
			want: "go test ./...", skipped: "make lint: " + whyPublishes,
		},
		"a build that publishes by a program that is not known": {
			files: trees.Files{
				"package.json": scripts(`"build": "tsc && node scripts/upload.js", "build:a": "run-s a deploy:a", ` +
					`"a": "tsc", "deploy:a": "./a", "build:b": "podman push b", "build:c": "dotnet build -c Release"`),
				workflowFile: job(
					"run: npm run build", "run: npm run build:a", "run: npm run build:b", "run: npm run build:c"),
			},
			want: "npm run build:c; npm test",
			skipped: "npm run build: " + whyPublishes + "; npm run build:a: " + whyPublishes +
				"; npm run build:b: " + whyPublishes,
		},
		"a deployment of a version": {
			files: trees.Files{
				"package.json": scripts(`"build": "tsc --version && tsc && helm upgrade app chart --version 2"`),
				workflowFile:   job("run: npm run build"),
			},
			want: "npm test", skipped: "npm run build: " + whyPublishes,
		},
		"a script that sources one which publishes": {
			files: trees.Files{
				"go.mod": "", "lint.sh": "go vet ./...\n. ./after.sh\n", "after.sh": "git push", "env.sh": "export A=1",
				"vet.sh": ". ./env.sh\ngo vet ./...\n", workflowFile: job("run: ./lint.sh", "run: ./vet.sh"),
			},
			want: "go test ./...; ./vet.sh", skipped: "./lint.sh: " + whyPublishes,
		},
		"Gradle and Maven with a task that publishes": {
			files: trees.Files{"pom.xml": "", workflowFile: job(
				"run: gradle build bintrayUpload", "run: mvn verify docker:push")},
			want:    "mvn -B test",
			skipped: "gradle build bintrayUpload: " + whyPublishes + "; mvn verify docker:push: " + whyPublishes,
		},
		"Deno's tasks": {
			files: trees.Files{
				"deno.jsonc": `{"tasks": {"test": "deno test", "types": "deno check a.ts", // And more.` + "\n" +
					`"check": {"command": "deno lint", "dependencies": ["out"]}, "out": "deno publish"}}`,
				workflowFile: job("run: deno task types", "run: deno task check"),
			},
			want: "deno task test; deno task types", skipped: "deno task check: " + whyPublishes,
		},
		"Composer's scripts": {
			files: trees.Files{
				"phpunit.xml": "", "composer.json": `{"scripts": {"stan": "phpstan", "cs": ["phpcs", "@out"], ` +
					`"out": "git push"}}`,
				workflowFile: job("run: composer run stan", "{name: Lint, run: composer cs}"),
			},
			want: "phpunit; composer run stan", skipped: "composer cs: " + whyPublishes,
		},
		"Poe's tasks, from the folder above": {
			files: trees.Files{
				"app/tests/test_a.py": "", "app/pyproject.toml": "", "pyproject.toml": "[tool.poe.tasks]\n" +
					"'ci:a' = 'mypy ${PWD}'\nall = ['ci:a', {ref = 'out'}]\nout = {shell = 'twine upload'}\n",
				workflowFile: job("run: cd app && uv run poe ci:a && poe all"),
			},
			want: "cd app && python -m pytest; cd app && poe ci:a", skipped: "cd app && poe all: " + whyPublishes,
		},
		"a target that lints and tests": {
			files: trees.Files{
				"go.mod": "", "justfile": "ci: lint\n    go test ./...\nlint:\n    go vet ./...\n",
				workflowFile: job("run: just ci"),
			},
			want: "go test ./...; go vet ./...",
		},
		"secrets": {
			files: trees.Files{"go.mod": "", workflowFile: job(
				"{run: go vet ./a, env: {KEY: '${{ secrets.KEY }}'}}", "run: golint -token $API_TOKEN")},
			want:    "go test ./...",
			skipped: "go vet ./a: " + whySecret + "; golint -token $API_TOKEN: " + whySecret,
		},
		"an unknown program": {
			files: trees.Files{"go.mod": "", workflowFile: job("run: ./sync", "{name: Lint, run: style-police .}")},
			want:  "go test ./...; style-police .", skipped: "./sync: is not known to only look at the code",
		},
		"a step with variables of its own stays whole": {
			files: trees.Files{"go.mod": "", workflowFile: job(`run: "out=$(gofmt -l .); test -z \"$out\""`)},
			want:  `go test ./...; bash -eo pipefail -c 'out=$(gofmt -l .); test -z "$out"'`,
		},
		"a linter between a variable and the tests": {
			files: trees.Files{"go.mod": "", workflowFile: job(
				"run: export CGO_ENABLED=0; go vet ./...; go test ./...")},
			want: "go test ./...; bash -eo pipefail -c 'export CGO_ENABLED=0; go vet ./...'",
			skipped: "bash -eo pipefail -c 'export CGO_ENABLED=0; go test ./...': " +
				"has the project's usual test command run in its place",
		},
		"a linter in one loop with the tests": {
			files: trees.Files{"go.mod": "", workflowFile: job("run: for p in a; do go vet $p; go test $p; done")},
			want:  "go test ./...; bash -eo pipefail -c 'for p in a; do go vet $p; go test $p; done'",
		},
		"a script that changes its folder between the tests and a linter": {
			files: trees.Files{
				"go.mod": "", "a/a.go": "", "ci.sh": "go test ./...\ncd a\ngo vet .\n",
				workflowFile: job("run: ./ci.sh"),
			},
			want: "go test ./...; cd a && go vet .",
		},
		"searches that forbid something": {
			files: trees.Files{"go.mod": "", "Makefile": "tabs:\n\t! git grep -n TAB\n", workflowFile: job(
				`run: "! grep -rn TODO ."`, "run: if grep -r FIXME .; then exit 1; fi", "run: make tabs",
				"run: grep ID /etc/os-release", "run: if ! grep -q x list; then apt install x; fi")},
			want: "go test ./...; ! grep -rn TODO .; bash -eo pipefail -c 'if grep -r FIXME .; then exit 1; fi'; " +
				"make tabs",
		},
		"a matrix of folders, and an action": {
			files: trees.Files{"a/go.mod": "", "b/go.mod": "", workflowFile: job(
				"{uses: golangci/golangci-lint-action@v8, with: {working-directory: '${{ matrix.dir }}'}}") +
				"    strategy: {matrix: {dir: [a, b], go: [1, 2]}}\n"},
			want: "cd a && go test ./...; cd b && go test ./...; cd a && golangci-lint run; cd b && golangci-lint run",
		},
		"scripts that another repository's workflow is asked for": {
			files: trees.Files{
				"package.json": scripts(`"lint": "eslint", "test:types": "tstyche", ` +
					`"style": "xo", "out": "npm publish"`),
				workflowFile: "on: pull_request\njobs:\n  ci:\n    uses: a/b/ci.yml@v1\n" +
					`    with: {lint: true, style: false, run: '["test", "test:types", "out", "other"]'}`,
			},
			want:    "npm test; npm run lint; npm run test:types",
			skipped: "a/b/ci.yml@v1: is a workflow of another repository; npm run out: " + whyPublishes,
		},
		"a step that is left out for each version is named once": {
			files: trees.Files{workflowFile: job("run: nvm use ${{ matrix.v }}") +
				"    strategy: {matrix: {v: [8.x, 22]}}\n"},
			skipped: "nvm use 8.x: is not known to only look at the code",
		},
		"a workflow for releases": {
			files: trees.Files{"go.mod": "", workflowFile: strings.Replace(
				job("run: go vet ./..."), "[pull_request]", "{push: {tags: [v*]}}", 1)},
			want: "go test ./...",
		},
		"tox, through uv": {
			files: trees.Files{
				"tests/test_a.py": "", "tox.ini": "[testenv:typing]\ndeps = mypy\ncommands =\n    mypy {posargs:src}\n",
				workflowFile: job("run: uv run --group dev tox run -e typing", "run: uv run --locked ruff check ."),
			},
			want: "python -m pytest; mypy src; ruff check .",
		},
		"tox's own list": {
			files: trees.Files{
				"tests/test_a.py": "", workflowFile: job("run: tox"),
				"tox.ini": "[tox]\nenvlist =\n  py{3.10, 3.11}\n  {docs,style}\n" +
					"[testenv:docs]\ncommands = mkdocs build\n[testenv:other]\ncommands = mypy\n" +
					"[testenv:style]\ncommands =\n  - isort .\n  flake8 \\\n    src\n",
			},
			want: "python -m pytest; flake8 src",
			skipped: "mkdocs build: is not known to only look at the code; " +
				"tox -e py: has the project's usual test command run in its place",
		},
		"tox's own list in TOML": {
			files: trees.Files{
				workflowFile: job("run: tox run"),
				"tox.toml":   "env_list = ['types']\n[env.types]\ncommands = [['mypy', '{posargs}']]\n",
			},
			want: "mypy",
		},
		"a linter beside a program that is not known": {
			files: trees.Files{
				"package.json": scripts(`"ci": "npx eslint . && node sizes.js", "fix": "eslint --fix ."`),
				workflowFile:   job("run: npm run ci", "run: npm run fix"),
			},
			want: "npm test; npx eslint .",
			skipped: "node sizes.js: is not known to only look at the code; " +
				"npm run fix: is not known to only look at the code",
		},
		"steps in containers": {
			files: trees.Files{
				"Makefile":   "lint:\n\tdocker run linter\n\tshellcheck a\ntest-all:\n\tdocker run tests\n",
				workflowFile: job("run: make lint", "run: make test-all"),
			},
			want:    "shellcheck a",
			skipped: "docker run linter: needs a container engine; make test-all: needs a container engine",
		},
		"Maven's checks without its tests": {
			files: trees.Files{"pom.xml": "", workflowFile: job("run: mvn -B verify")},
			want:  "mvn -B test; mvn -B verify -DskipTests",
		},
		"GitLab": {
			files: trees.Files{
				"api/Cargo.toml": "", ".gitlab-ci.yml": "\ufeffinclude: [{local: /ci/lint.yml}]\r\n" +
					"ship: {stage: deploy, script: [cargo build]}\r\n",
				"ci/lint.yml": ".rust: {before_script: [cd api]}\nlint: {extends: .rust, script: cargo clippy}\n",
			},
			want: "cd api && cargo test; cd api && cargo clippy", skipped: "cargo build: " + whyPublishes,
		},
		"pre-commit": {
			files: trees.Files{".pre-commit-config.yaml": "repos:\n- {repo: x, rev: v1, hooks: " +
				"[{id: ruff, args: [--fix], exclude: ^gen/}, {id: rare}]}\n" +
				"- {repo: local, hooks: [{id: own, language: system, entry: make style, pass_filenames: false}]}\n"},
			want: "git ls-files -z '*.py' | grep -zvE '^gen/' | xargs -0r ruff check --no-fix --force-exclude; " +
				"make style",
			skipped: "hooks rare: would have to be fetched",
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := Checks(stacks.All(), folder(t, ".", test.files))
			if got := strings.Join(spec.Checks, "; "); got != test.want {
				t.Errorf("the checks are %q, want %q", got, test.want)
			}
			var skipped []string
			for _, step := range spec.NotRun {
				skipped = append(skipped, fmt.Sprintf("%s: %s", step.Step, step.Why))
			}
			if got := strings.Join(skipped, "; "); got != test.skipped {
				t.Errorf("left out %q, want %q", got, test.skipped)
			}
		})
	}
}

func TestLintersThatCIInstallsAreInstalled(t *testing.T) {
	spec := Checks(stacks.All(), folder(t, ".", trees.Files{
		"ci/lint.txt": "\ufeffflake8==7.1  # Pinned.\r\nrequests\r\n-r more.txt\r\n",
		"ci/more.txt": "isort\n-r lint.txt",
		"pyproject.toml": "[project.optional-dependencies]\na = ['black', 'six']\nb = ['pylint']\n" +
			"[dependency-groups]\nc = [{include-group = 'd'}]\nd = ['ruff>=0.5']\n",
		"tox.ini": "[testenv:types]\ndeps = -r{toxinidir}/types.txt\ncommands = mypy\n", "types.txt": "mypy==2.1",
		workflowFile: job(
			"run: pip install -r ci/lint.txt -e '.[a]' --group c codespell", "run: tox -e types"),
	}))
	const want = "black codespell flake8==7.1 isort mypy==2.1 ruff>=0.5"
	if got := strings.Join(slices.Sorted(slices.Values(spec.Tools)), " "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHooksLinterIsInstalledWhateverItsRevision(t *testing.T) {
	const commit = "1234bb992b03943ecb94207a52739ba07957bd06"
	for revision, want := range map[string]string{
		"v1.10.0":                       "mypy==1.10.0",
		"1.10":                          "mypy==1.10",
		"'21.12b0'  # 22.1 is too new":  "mypy==21.12b0",
		commit + "  # frozen: v0.971":   "mypy==0.971",
		commit + "  # frozen: v0.971\r": "mypy==0.971",
		`"` + commit + `" # v1.2.3`:     "mypy==1.2.3",
		commit:                          "mypy",
		"main":                          "mypy",
		"''":                            "mypy",
	} {
		spec := Checks(stacks.All(), folder(t, ".", trees.Files{
			hooksFile: "repos:\n- repo: x\n  rev: " + revision + "\n  hooks:\n  - id: mypy\n",
		}))
		if got := strings.Join(spec.Tools, " "); got != want {
			t.Errorf("rev: %q installs %q, want %q", revision, got, want)
		}
	}
}

func TestAChangeCallsForItsProjectsAndThoseThatDependOnThem(t *testing.T) {
	tested := func(name, needs string) string {
		return `{"name": "` + name + `", "scripts": {"test": "node --test"}, "dependencies": {` + needs + `}}`
	}
	spec := Checks(stacks.All(), folder(t, "go/app", trees.Files{
		"js/package.json": `{"workspaces": ["*"]}`, "js/core/package.json": tested("@a/core", ""),
		"js/ui/package.json": tested("@a/ui", `"@a/core": "*"`), "js/site/package.json": tested("site", `"@a/ui": "*"`),
		"js/bench/package.json": tested("bench", `"@a/core": "*"`),
		"go/go.work":            "", "go/lib/go.mod": "module a.com/lib", "go/app/go.mod": "module a.com/app",
		"go/app/main.go": `import "a.com/lib/text"`, "go/app/tool/go.mod": "module a.com/tool",
		"go/app/testdata/go.mod": "",
		"rs/Cargo.toml":          "[workspace]\nexclude = ['apart']", "rs/in/Cargo.toml": "", "rs/apart/Cargo.toml": "",
	}))
	for file, want := range map[string]string{
		"js/core/a.js": "js/core js/site js/ui", "js/site/a.js": "js/site", "go/lib/a.go": "go/app go/lib",
		"go/app/tool/a.go": "go/app/tool", "rs/in/a.rs": "rs", "rs/apart/a.rs": "rs/apart",
		"proto/a.proto": "go/app go/app/tool go/lib js/bench js/core js/site js/ui rs rs/apart",
	} {
		var dirs []string
		for _, command := range spec.ChecksFor([]string{file, "README.md"}) {
			dirs = append(dirs, spec.Detected[command].Dir)
		}
		if got := strings.Join(dirs, " "); got != want {
			t.Errorf("%s calls for %q, want %q", file, got, want)
		}
	}
	if want := "cd ../lib && go test ./..."; spec.Detected[want].From != "go/lib/go.mod" {
		t.Errorf("want %q among %q", want, spec.Checks)
	}
}
