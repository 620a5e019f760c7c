package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"temper/test/rig"
)

const workflowPath = ".github/workflows/a.yml"

// job returns a workflow whose steps start at line 6.
func job(steps ...string) string {
	return "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      " +
		strings.Join(steps, "\n      ") + "\n"
}

// verdicts lists the line and kind of each finding in a workflow.
func verdicts(t *testing.T, files rig.Files, workflow string) string {
	t.Helper()
	files[workflowPath] = workflow
	var all []string
	for _, f := range run(t, files, workflowPath).Findings {
		all = append(all, fmt.Sprint(f.Line, " ", map[bool]string{true: "broken", false: string(f.Severity)}[f.Broken]))
	}
	return strings.Join(all, ", ")
}

func TestSyntaxThatIsNewerThanActionlint(t *testing.T) {
	plain := job("- run: a")
	for workflow, want := range map[string]string{
		plain + "concurrency: {group: a, queue: max}\ncache-mode: read\n":          "",
		plain + "    concurrency: {group: a, queue: all}\n":                        "7 error",
		plain + "concurrency: {group: a, queue: max, cancel-in-progress: true}\n":  "7 error",
		plain + "permissions: {code-quality: write, vulnerability-alerts: read}\n": "",
		plain + "permissions: {vulnerability-alerts: write}\n":                     "7 error",
		plain + "    services: {db: {image: a, command: b, entrypoint: c}}\n":      "",
		plain + "queue: max\n": "7 error",
		strings.Replace(plain, "push", "{issues: {types: [field_added]}}", 1):               "",
		job("- {id: a, run: a, background: true}", "- wait: [a]", "- cancel: a"):            "",
		job("- {id: a, run: a}", "- wait: a", "- wait-all:", "- {wait-all: , env: {A: b}}"): "7 error, 9 error",
		job("- parallel:", "    - {id: a, run: a}", "- run: ${{ steps.a.outcome }}"):        "",
		job("- parallel:", "  # b", "  - run: |", "      a", "  - {rnu: b}", "- run: c"):    "10 error",
	} {
		if got := verdicts(t, rig.Files{}, workflow); got != want {
			t.Errorf("%sgives %q, want %q", workflow, got, want)
		}
	}
}

func TestWhatAWorkflowRefersToMustExist(t *testing.T) {
	files := rig.Files{
		"package.json": `{"scripts": {"lint": "a"}}`, "yarn.lock": "", "web/package.json": `{"scripts": {"dev": "a"}}`,
		"Makefile": "include more.mk\nbuild-%:\n\ta\n", "more.mk": "test check:\n\ta\n", "scripts/a.sh": "",
		"open/Makefile":                    "include $(ELSEWHERE)\n",
		".github/actions/greet/action.yml": "inputs: {who: {required: true}}\nruns: {}\n",
		".github/workflows/b.yml":          "on: {workflow_call: {inputs: {who: {type: string}}}}\n",
	}
	const commit = "actions/setup-node@0123456789012345678901234567890123456789"
	call := func(rest string) string { return "on: push\njobs:\n  a:\n    uses: ./.github/workflows/" + rest }
	for workflow, want := range map[string]string{
		job("- run: npm run lint && make -j 2 check build-a A=b && ./scripts/a.sh"):     "",
		job("- run: |", "    npm run lint:all", "    make tset", "    sh scripts/b.sh"): "7 broken, 8 broken, 9 broken",
		job("- run: npm ci"): "6 broken",
		job("- run: (cd web && npm run dev); npm run lint", "- {run: npm run dev, working-directory: web}"): "",
		job("- run: cd web && npm run lint"): "6 broken",
		job("- run: npm run a --if-present; make a || true; make -C open a; make ${{ github.job }}"): "",
		job("- run: if a; then cd web; fi; npm run dev", "- run: test -f b.sh && ./b.sh"):            "",
		job("- run: curl -O example.com/b.sh && sh b.sh"):                                            "",
		job("- {uses: actions/checkout@v5, with: {repository: a/b}}", "- run: make a"):               "",
		job("- {uses: actions/setup-node@v4.1.0, with: {node: 22}}"):                                 "6 broken",
		job("- uses: "+commit+" # v4.1.0", "  with: {node: 22}"):                                     "7 broken",
		job("- {uses: actions/setup-node@v4, with: {node-version-file: .nvmrc}}"):                    "6 broken",
		job("- {uses: actions/create-github-app-token@v3, with: {client-id: a, private-key: b}}"):    "6 warning",
		job("- {uses: ./.github/actions/greet, with: {Who: a}}"):                                     "",
		job("- uses: $/.github/actions/greet",
			"  with: {whom: a}"): "6 broken, 7 broken",
		job("- uses: ./.github/actions/great"):                   "6 broken",
		job("- run: echo ${{ steps.build.outputs.tag }}"):        "6 broken",
		strings.Replace(job("- run: a"), "latest", "lastest", 1): "4 broken",
		call("b.yml\n    with: {who: a}\n"):                      "",
		call("b.yml\n    with: {what: a}\n"):                     "5 broken",
		call("c.yml\n"):                                          "4 broken",
	} {
		if got := verdicts(t, files, workflow); got != want {
			t.Errorf("%sgives %q, want %q", workflow, got, want)
		}
	}
}

func TestNamesInOtherServicesFilesMustLeadSomewhere(t *testing.T) {
	for name, e := range map[string]edit{
		".circleci/config.yml":    {"undefined", "[test]", "[{test: {requires: [build]}}]"},
		".github/dependabot.yml":  {"undefined", "directory: /", "directory: /api"},
		"azure-pipelines.yml":     {"undefined", "steps:\n  - script:", "jobs:\n  - job: a\n    dependsOn:"},
		"bitbucket-pipelines.yml": {"missing-field", "script", "run"},
		"collector.yaml":          {"undefined", "[debug]", "[otlp]"},
	} {
		if found := run(t, edited(t, name, e), name).Findings; len(found) != 1 ||
			!found[0].Broken || !strings.HasSuffix(found[0].Rule, "/"+e.rule) {
			t.Errorf("%s: %v", name, found)
		}
	}
}
