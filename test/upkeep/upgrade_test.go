package upkeep

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"temper/test/rig"
)

// release makes one in ~/release, whose program is the output of a script.
func (u user) release(version, program string) {
	u.t.Helper()
	u.Sh(`rm -rf ~/release ~/parts; mkdir -p ~/release ~/parts/share/man; cd ~/parts; touch share/man/page; { ` +
		program + `; } >temper; chmod +x temper
		for system in linux darwin; do tar -czf ~/release/temper_` +
		version + `_${system}_` + runtime.GOARCH + `.tar.gz temper share; done
		cd ~/release; { sha256sum temper_* 2>/dev/null || shasum -a 256 temper_*; } >checksums.txt`)
}

func saying(version string) string {
	return `printf '#!/bin/sh\necho temper version v` + version + `\n'`
}

func (u user) sh(script string) rig.Outcome {
	cmd := u.Program("/bin/sh", "-ec", script)
	out, _ := cmd.CombinedOutput()
	return rig.Outcome{Exit: cmd.ProcessState.ExitCode(), Stdout: string(out)}
}

func TestUpgrade(t *testing.T) {
	u := newUser(t)
	server := httptest.NewServer(http.FileServer(http.Dir(u.Home + "/release")))
	defer server.Close()
	u.Sh(`mkdir -p ~/own ~/Cellar/temper; cp "$(command -v temper)" ~/own; ln ~/own/temper ~/Cellar/temper`)
	u.fails(u.sh("TEMPER_RELEASES=ftp://127.0.0.1:1 ~/own/temper upgrade"), "must start with https://")
	u.settings("upkeep.releases = '" + server.URL + "'")
	u.fails(u.sh("~/own/temper upgrade"), "404", "checksums.txt")

	u.release("99.0.0", saying("98.0.0"))
	u.holds(u.Sh("~/own/temper upgrade --check"), "v99.0.0 is available", "temper upgrade")
	u.holds(u.Sh("~/Cellar/temper/temper upgrade --check"), "Homebrew")
	u.fails(u.sh("~/Cellar/temper/temper upgrade"), "upgrade it with Homebrew")
	u.fails(u.sh("~/own/temper upgrade"), "does not run here")
	u.release("99.0.0", saying("99.0.0"))
	u.fails(u.sh("for f in ~/release/*.gz; do echo >>$f; done; ~/own/temper upgrade"), "checksum", "not installed")
	u.Sh(`cmp ~/own/temper "$(command -v temper)"`)

	u.release("99.0.0", saying("99.0.0"))
	u.holds(u.Sh("~/own/temper upgrade; ~/own/temper --version; ls -A ~/own"), "Upgraded", "temper version v99.0.0",
		"!.temper")
}

func TestInstallScript(t *testing.T) {
	u := newUser(t)
	install := "sh " + rig.Source() + "/install.sh "
	u.fails(u.sh(install), "say where the release is")
	u.fails(u.sh(install+"http://127.0.0.1:1"), "start with https://")
	u.release("1.2.3", saying("1.2.3"))
	u.fails(u.sh("for f in ~/release/*.gz; do echo >>$f; done; "+install+"~/release"), "does not match its checksum")
	u.Sh("test ! -e ~/.local")
	u.release("1.2.3", saying("1.2.3"))
	u.holds(u.Sh(install+"~/release/; ls ~/.local/share/man"), "Installed temper version v1.2.3", "PATH", "page")
}

func TestTheActionsSteps(t *testing.T) {
	u := newUser(t)
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	text, err := os.ReadFile(rig.Source() + "/action.yml")
	u.check(err)
	u.check(yaml.Unmarshal(text, &action))
	u.release("1.2.3", `printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v temper)"`)
	u.Write(rig.Files{
		u.Home + "/install": action.Runs.Steps[0].Run, u.Home + "/verify": action.Runs.Steps[1].Run,
		"tests/test.sh": "test -f README\n",
	})
	u.Env = u.Env.With(map[string]string{
		"RELEASES": u.Home + "/release", "GITHUB_ACTION_PATH": rig.Source(), "RUNNER_TEMP": u.Home, "BASE": "main",
		"CHECKS":        "true\nsh tests/test.sh\n",
		"GITHUB_OUTPUT": u.Home + "/output", "GITHUB_STEP_SUMMARY": u.Home + "/summary",
		"TEMPER_HOME": u.Home + "/state",
	})
	const step = "bash --noprofile --norc -eo pipefail "
	u.Sh("git add -A; git commit -qm tests; git checkout -qb change; " + step + "~/install")
	u.holds(u.Sh("echo more >>README; "+step+"~/verify; cat ~/output ~/summary"), "result=verified", "sh tests/test.sh")
	u.fails(u.sh("rm README; " + step + "~/verify"))
	u.holds(u.Sh("tail -1 ~/output"), "result=failed")
	u.fails(u.sh("echo true >tests/test.sh; " + step + "~/verify"))
	u.holds(u.Sh("ALLOW_REVIEW=true "+step+"~/verify; tail -1 ~/output"), "result=needs_review")

	// The commit before a force-push is fetched, and the default branch stands in for one that is gone.
	u.Sh(`git checkout -q .; git clone -q . ~/origin; git remote add origin ~/origin
		git -C ~/origin commit -q --allow-empty -m dropped; echo more >>README`)
	const forced = `export BEFORE=%s; BASE=$BEFORE ` + step + `~/verify; tail -1 ~/output; git cat-file -t $BEFORE || :`
	u.holds(u.Sh(fmt.Sprintf(forced, "$(git -C ~/origin rev-parse HEAD)")), "result=verified\ncommit")
	u.holds(u.Sh(fmt.Sprintf(forced, strings.Repeat("1", 40))), "against the default branch", "result=verified")
}

func TestThePackagingPassesLint(t *testing.T) {
	u := newUser(t)
	u.holds(u.Sh("cd "+rig.Source()+"; temper lint --format=json Dockerfile Makefile docker/Dockerfile"),
		`"findings":[]`)
	// The linter knows workflows and not actions, so the action's steps become a workflow's.
	action := u.Sh("cat " + rig.Source() + "/action.yml")
	_, steps, _ := strings.Cut(action, "\n  steps:")
	u.Write(rig.Files{".github/workflows/action.yml": `on:
  workflow_call:
    inputs: {base: {type: string}, checks: {type: string}, allow-review: {type: string}, releases: {type: string}, ` +
		`working-directory: {type: string}, command: {type: string}, args: {type: string}, token: {type: string}}
permissions: {contents: read}
jobs:
 verify:
  runs-on: ubuntu-latest
  timeout-minutes: 10
  steps:` + steps + "\n"})
	u.holds(u.ok("lint", "--format=json"), "action.yml", `"findings":[]`)
}
