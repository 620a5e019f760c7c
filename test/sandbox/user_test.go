//go:build tools

// Package sandbox tries both back ends through the built binary, against files and listeners of its own.
package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"temper/internal/poll"
	"temper/internal/task"
	"temper/test/rig"
)

const (
	fix   = "echo 42 >answer\n"
	check = `[ "$(cat answer)" = 42 ]`
)

// A user has a project whose check fails, and a sandbox.
type user struct {
	*rig.Repo
	t       *testing.T
	backend string
}

func newUser(t *testing.T, backend string, files rig.Files) *user {
	t.Helper()
	t.Parallel()
	if files == nil {
		files = rig.Files{"answer": "41\n"}
	}
	u := &user{Repo: rig.NewRepo(t, files), t: t, backend: backend}
	u.Env["TEMPER_SANDBOX"], u.Env["DOCKER_HOST"] = backend, "unix://"+engineSocket()
	if backend == task.SandboxDocker {
		if _, err := imported(); err != nil {
			t.Fatal(err)
		}
	}
	u.configure("")
	return u
}

func inEach(t *testing.T, test func(*user)) {
	t.Helper()
	t.Parallel()
	for _, backend := range []string{task.SandboxNative, task.SandboxDocker} {
		t.Run(backend, func(t *testing.T) { test(newUser(t, backend, nil)) })
	}
}

// configure writes the user's settings, which begin within [sandbox].
func (u *user) configure(more string) {
	u.t.Helper()
	u.Write(rig.Files{u.InHome("temper", "config.toml"): fmt.Sprintf("[sandbox]\nimage = %q\n%s", image, more)})
}

// agent returns the arguments of a task whose agent runs the script, with its prompt in $PROMPT, and
// then claims to be done.
func (u *user) agent(script string, more ...string) []string {
	u.t.Helper()
	u.Write(rig.Files{
		u.InHome("agent.sh"): "PROMPT=$(cat)\n" + script + "\necho '" + task.ClaimComplete.Marker() + "'\n",
	})
	return append([]string{"run", "make the answer right", "--agent-command", "sh ~/agent.sh", "--max-iterations", "2"},
		more...)
}

// ends is Ends, where completed work must be verified too.
func (u *user) ends(status task.Status, args ...string) rig.Result {
	u.t.Helper()
	r := u.Ends(status, args...)
	if status == task.Completed && !r.Verified {
		u.t.Fatalf("want verified:\n%s", r)
	}
	return r
}

// left returns a file of the delivered work.
func (u *user) left(r rig.Result, name string) string {
	u.t.Helper()
	return u.Sh("git show " + r.Branch + ":" + name)
}

func (u *user) hides(text string, unwanted ...string) {
	u.t.Helper()
	for _, secret := range unwanted {
		if strings.Contains(text, secret) {
			u.t.Errorf("want no %q in:\n%s", secret, text)
		}
	}
}

// absent fails the test if a file of that name is in the project, or in the home folder outside of
// what sandboxes write.
func (u *user) absent(name string) {
	u.t.Helper()
	if found := u.Sh(`find .. -name sandbox -prune -o -name ` + name + ` -print`); found != "" {
		u.t.Errorf("there should be no %s", found)
	}
}

func (u *user) await(what string, happened func() bool) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), time.Minute)
	defer cancel()
	if poll.Until(ctx, 25*time.Millisecond, func() (bool, error) { return happened(), nil }) != nil {
		u.t.Fatalf("gave up waiting for %s:\n%s", what, u.Temper("logs"))
	}
}

func (u *user) awaitLog(text string) {
	u.t.Helper()
	u.await(text, func() bool { return strings.Contains(u.Temper("logs").Stdout, text) })
}

// start starts Temper in the background.
func (u *user) start(args ...string) *exec.Cmd {
	u.t.Helper()
	temper := u.Command(args...)
	if err := temper.Start(); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _, _ = temper.Process.Signal(os.Kill), temper.Wait() })
	return temper
}

// running reports whether any process has the text among its arguments.
func (u *user) running(text string) bool {
	u.t.Helper()
	return strings.Contains(u.Sh("ps -Aww -o args"), text)
}

// A site is a web server on the host's loopback that counts its visits.
type site struct {
	*httptest.Server
	visits atomic.Int32
}

func newSite(t *testing.T) *site {
	t.Helper()
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.visits.Add(1)
		fmt.Fprintln(w, "welcome")
	}))
	t.Cleanup(s.Close)
	return s
}
