package detect

import (
	"strings"
	"testing"

	"temper/internal/stack/stacks"
	"temper/test/trees"
)

// Each of these linters would fail a change in CI, so it must be run as it is there, or else be named.
func TestNoLinterOfCIIsLost(t *testing.T) {
	hooks := func(hook string) trees.Files {
		return trees.Files{hooksFile: "repos:\n- repo: local\n  hooks:\n  - id: a\n    language: system\n" +
			"    entry: lint\n    " + hook + "\n"}
	}
	for name, test := range map[string]struct {
		files         trees.Files
		want, skipped string
	}{
		"flags for the whole workflow": {
			files: trees.Files{workflowFile: "env: {RUSTFLAGS: -Dwarnings, RUSTC_WRAPPER: sccache}\n" +
				job("run: cargo clippy")},
			want: "export RUSTFLAGS=-Dwarnings && cargo clippy",
		},
		"two that start alike": {
			files: trees.Files{workflowFile: job(
				"run: git ls-files | xargs shellcheck", "run: git ls-files | xargs shfmt -d",
				"run: git ls-files | xargs shellcheck")},
			want: "git ls-files | xargs shellcheck; git ls-files | xargs shfmt -d",
		},
		"one again with other variables": {
			files: trees.Files{workflowFile: job("run: go vet ./...", "run: GOOS=windows go vet ./...",
				"run: cargo doc", "{run: cargo doc, env: {RUSTDOCFLAGS: -Dwarnings}}")},
			want: "go vet ./...; GOOS=windows go vet ./...; cargo doc; export RUSTDOCFLAGS=-Dwarnings && cargo doc",
		},
		"a condition with another way to meet it": {
			files: trees.Files{workflowFile: job(
				"{run: go vet ./a, if: success() || failure()}", "{run: go vet ./b, if: failure()}")},
			want: "go vet ./a", skipped: "go vet ./b",
		},
		"the repository's own action": {
			files: trees.Files{
				workflowFile: job("{uses: ./.github/lint, with: {where: ./a, key: '${{ secrets.KEY }}'}}"),
				".github/lint/action.yml": "inputs: {tags: {default: x}}\nruns:\n  using: composite\n  steps:\n" +
					"  - {run: 'go vet -tags ${{ inputs.tags }} ${{inputs.where}}', shell: bash}\n" +
					"  - {run: golint, shell: bash, env: {KEY: '${{ inputs.key }}'}}\n",
			},
			want: "go vet -tags x ./a", skipped: "golint",
		},
		"another's action": {
			files:   trees.Files{workflowFile: job("uses: actions/checkout@v5", "uses: reviewdog/action-eslint@v1")},
			skipped: "reviewdog/action-eslint@v1",
		},
		"a target that goes to a folder, lints and tests": {
			files: trees.Files{
				"api/go.mod": "", "Makefile": "ci:\n\tcd api && go vet ./... && go test ./...\n\tyamllint .\n",
				workflowFile: job("run: make ci"),
			},
			want: "cd api && go test ./...; cd api && go vet ./...; yamllint .",
		},
		"beside a workflow that only labels pull requests": {
			files: trees.Files{
				".github/workflows/label.yml": job("uses: actions/labeler@v5"),
				workflowFile:                  "on: {push: {branches: [a]}}\njobs: {a: {steps: [run: mypy]}}",
			},
			want: "mypy",
		},
		"what find starts": {
			files: trees.Files{
				"Makefile":   "build:\n\ttsc\n\tfind dist -exec aws s3 cp {} s3://a \\;\n",
				workflowFile: job("run: make build", "run: find . -name '*.sh' -exec shellcheck {} +"),
			},
			want: "find . -name '*.sh' -exec shellcheck {} +", skipped: "make build",
		},
		"GitLab's references": {
			files: trees.Files{"api/a": "", gitlabFile: "before_script: [cd api]\n" +
				"a: {script: !reference [.lint, script]}\nb: {script: [!reference [.more, script], flake8]}\n" +
				"c: {script: !reference [c, script]}\n.lint: {script: [ruff check]}\n.more: {script: [mypy]}\n"},
			want: "cd api && ruff check; cd api && mypy; cd api && flake8",
		},
		"a hook's types": {
			files: hooks("types_or: [python, ts, yaml]"),
			want:  "git ls-files -z '*.py' '*.ts' '*.yaml' '*.yml' | xargs -0r lint",
		},
		"a hook for any text": {files: hooks("types: [file, text]"), want: "git ls-files -z | xargs -0r lint"},
		"a hook's pattern that looks ahead": {
			files: hooks(`files: '^(?!docs/).*\.py$'`),
			want:  `git ls-files -z | grep -zP '^(?!docs/).*\.py$' | xargs -0r lint`,
		},
		"a hook's pattern with comments": {
			files: hooks("files: |\n      (?x)^(\n        a/|  # The app :-)\n        b/\n      )"),
			want:  `git ls-files -z | grep -zE '^(a/|b/)' | xargs -0r lint`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := Checks(stacks.All(), folder(t, ".", test.files))
			if got := strings.Join(spec.Checks, "; "); got != test.want {
				t.Errorf("the checks are %q, want %q", got, test.want)
			}
			var skipped []string
			for _, step := range spec.NotRun {
				skipped = append(skipped, step.Step)
			}
			if got := strings.Join(skipped, "; "); got != test.skipped {
				t.Errorf("left out %q, want %q", got, test.skipped)
			}
		})
	}
}

func TestALinterOfTheWholeTreeLeavesSharedFilesToAllTests(t *testing.T) {
	spec := Checks(stacks.All(), folder(t, ".", trees.Files{
		"a/go.mod": "", "b/go.mod": "", workflowFile: job("run: prettier --check ."),
	}))
	for file, want := range map[string]string{
		"shared/schema.json": "cd a && go test ./...; cd b && go test ./...; prettier --check .",
		"a/a.go":             "cd a && go test ./...; prettier --check .",
	} {
		if got := strings.Join(spec.ChecksFor([]string{file}), "; "); got != want {
			t.Errorf("%s calls for %q, want %q", file, got, want)
		}
	}
}
