// Package scenario holds one script for each thing that a user does. They run the built binary.
//
// A script starts in a repository whose check, `sh test.sh`, passes once the file `answer` says
// "right". Beside testscript's own commands it has:
//
//	temper ARGS…     run Temper, which must exit with 0
//	exits N ARGS…    run Temper, which must exit with N
//	sh SCRIPT        run a shell script
//	await SCRIPT     run a shell script until it succeeds
//	agent SCRIPT     make the script the user's agent; see rig.Repo.Agent
//	listen           start a webhook at $HOOK, which adds what it gets to $HOME/posted; at $HOOK/down it refuses
//	remember         note the state of the user's checkout
//	untouched        the checkout must be as it was remembered
package scenario

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestScenarios(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: setUp, Cmds: commands()})
}

const project = `mkdir -p project home/temper && cd project && git init -q -b main
echo wrong >answer
printf 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n' >notes
echo 'grep -q right answer || { echo "FAIL: the answer is $(cat answer)"; exit 1; }' >test.sh
printf '[verify]\nchecks = ["sh test.sh"]\n' >temper.toml
git add -A && git commit -qm base
printf '[agent]\ncommand = "sh $HOME/agent.sh"\n' >../home/temper/config.toml`

func setUp(env *testscript.Env) error {
	env.Vars = append(env.Vars, rig.Env(filepath.Join(env.WorkDir, "home")).List()...)
	env.Cd = filepath.Join(env.WorkDir, "project")
	create := exec.Command("sh", "-ec", project)
	create.Dir, create.Env = env.WorkDir, env.Vars
	return create.Run()
}

type command = func(ts *testscript.TestScript, negated bool, args []string)

func commands() map[string]command {
	state := func(ts *testscript.TestScript) string {
		ts.Check(ts.Exec("sh", "-c", rig.StateScript))
		return ts.ReadFile("stdout")
	}
	return map[string]command{
		"temper": func(ts *testscript.TestScript, _ bool, args []string) { exits(ts, 0, args) },
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			code, err := strconv.Atoi(args[0])
			ts.Check(err)
			exits(ts, code, args[1:])
		},
		"sh": func(ts *testscript.TestScript, negated bool, args []string) {
			if err := ts.Exec("sh", "-ec", strings.Join(args, " ")); (err != nil) != negated {
				ts.Fatalf("the script ended with %v", err)
			}
		},
		"await": func(ts *testscript.TestScript, _ bool, args []string) {
			for patience := time.Now().Add(time.Minute); ts.Exec("sh", "-ec", args[0]) != nil; time.Sleep(20 * time.Millisecond) {
				if time.Now().After(patience) {
					ts.Fatalf("it did not happen within a minute")
				}
			}
		},
		"agent": func(ts *testscript.TestScript, _ bool, args []string) {
			ts.Check(ts.Exec("sh", "-c", `rm -rf "$HOME/turns"; printf %s "$1" >"$HOME/agent.sh"`, "sh", rig.AgentScript(args[0])))
		},
		"listen": func(ts *testscript.TestScript, _ bool, _ []string) {
			posted, err := os.OpenFile(filepath.Join(ts.Getenv("HOME"), "posted"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
			ts.Check(err)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if fmt.Fprintln(posted, r.URL.Path, r.Header.Get("X-Temper-Signature-256"), string(body)); strings.HasPrefix(r.URL.Path, "/down") {
					w.WriteHeader(http.StatusForbidden)
				}
			}))
			ts.Defer(func() { server.Close(); _ = posted.Close() })
			ts.Setenv("HOOK", server.URL)
		},
		"remember": func(ts *testscript.TestScript, _ bool, _ []string) { ts.Setenv("REMEMBERED", state(ts)) },
		"untouched": func(ts *testscript.TestScript, _ bool, _ []string) {
			if state(ts) != ts.Getenv("REMEMBERED") {
				ts.Fatalf("the checkout has changed from:\n%s", ts.Getenv("REMEMBERED"))
			}
		},
	}
}

func exits(ts *testscript.TestScript, want int, args []string) {
	got := 0
	err := ts.Exec("temper", args...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); got != want {
		ts.Fatalf("temper exited with %d, want %d", got, want)
	}
}
