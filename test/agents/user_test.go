//go:build tools

// Package agents runs the real coding agents through the built binary, against scripted models.
package agents

import (
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"temper/internal/proc"
	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	goal    = "make the answer right"
	finding = "FAIL test_answer: want 42"
	fix     = "echo 42 > answer"
	key     = "dummy-key"
)

func done() scripted.Step { return scripted.Say("Done.\n" + task.ClaimComplete.Marker()) }

// A user has a project with one failing test, and a model that follows a script.
type user struct {
	*rig.Repo
	t     *testing.T
	model *scripted.Server
}

func newUser(t *testing.T, script ...scripted.Step) *user {
	t.Helper()
	u := &user{t: t, model: scripted.Start(t, script...), Repo: rig.NewRepo(t, rig.Files{
		"answer":      "41\n",
		"test.sh":     `#!/bin/sh` + "\n" + `[ "$(cat answer)" = 42 ] || { echo "` + finding + `"; exit 1; }`,
		"temper.toml": "[verify]\nchecks = ['./test.sh']\n",
	})}
	// Whatever is not for loopback ends here, and fails the test.
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("background traffic to %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	u.Env = u.Env.With(proc.Env{
		"HTTP_PROXY": proxy.URL, "HTTPS_PROXY": proxy.URL, "NO_PROXY": "127.0.0.1", "TMPDIR": u.InHome("tmp"),
	})
	u.Sh(`mkdir "$TMPDIR"`)
	return u
}

// install puts a pinned program first on the user's PATH. In its path, PLATFORM is npm's name for this one.
func (u *user) install(name, path string) {
	u.t.Helper()
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	if err := os.Symlink(rig.Tool(u.t, "node", "node_modules", strings.ReplaceAll(path, "PLATFORM", platform)),
		u.InHome("bin", name)); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) configure(settings string) {
	u.t.Helper()
	u.Write(rig.Files{u.InHome("temper", "config.toml"): settings})
}

func (u *user) commit(files rig.Files) {
	u.t.Helper()
	u.Write(files)
	u.Sh("git add -A && git commit -qm more")
}

// verifies runs Temper, and stops the test unless the task ends verified after so many iterations.
func (u *user) verifies(iterations int, args ...string) rig.Result {
	u.t.Helper()
	r := u.Ends(task.Completed, args...)
	if !r.Verified || r.Proof != task.ProofFixed || r.Iterations != iterations || r.Exit != 0 {
		u.t.Fatalf("want verified after %d iterations:\n%s", iterations, r)
	}
	return r
}

func (u *user) paid(r rig.Result, usd float64) {
	u.t.Helper()
	if math.Abs(r.CostUSD-usd) > 1e-8 {
		u.t.Errorf("want a cost of $%g:\n%s", usd, r)
	}
}

func (u *user) lastRequest() scripted.Request {
	u.t.Helper()
	requests := u.model.Requests()
	if len(requests) == 0 {
		u.t.Fatal("the model was never asked")
	}
	return requests[len(requests)-1]
}

// heard fails the test unless the model's last request held all the texts.
func (u *user) heard(texts ...string) {
	u.t.Helper()
	for _, text := range texts {
		if last := u.lastRequest(); !last.Mentions(text) {
			u.t.Errorf("the model was not told %q:\n%s", text, task.Clip(last.Body, 6000))
		}
	}
}

// absent fails the test if there is a file of that name in the project, the worktrees or the home folder.
func (u *user) absent(name string) {
	u.t.Helper()
	if found := u.Sh(`find .. -name ` + proc.Quote(name)); found != "" {
		u.t.Errorf("there should be no %s", found)
	}
}

func (u *user) await(what string, happened func() bool) {
	u.t.Helper()
	for patience := time.Now().Add(time.Minute); !happened(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(patience) {
			u.t.Fatalf("gave up waiting for %s:\n%s", what, u.Temper("logs"))
		}
	}
}

func (u *user) awaitWaiting() {
	u.t.Helper()
	u.await("the task to wait", func() bool {
		return strings.Contains(u.Temper("show", "--format", "json").Stdout, `"status":"waiting"`)
	})
}

// running reports whether any process has the text among its arguments.
func (u *user) running(text string) bool {
	u.t.Helper()
	all, err := exec.Command("ps", "-Aww", "-o", "args").Output()
	if err != nil {
		u.t.Fatal(err)
	}
	return strings.Contains(string(all), text)
}

// A background is Temper while it runs.
type background struct{ *exec.Cmd }

func (u *user) start(args ...string) background {
	u.t.Helper()
	temper := background{u.Command(args...)}
	if err := temper.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { temper.stop(os.Kill) })
	return temper
}

func (b background) stop(signal os.Signal) { _, _ = b.Process.Signal(signal), b.Wait() }
