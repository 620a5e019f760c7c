// Package apptest gives the tests of the operations a user with a repository, a temporary store and a scripted model,
// all within the test's own process.
package apptest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"temper/internal/app"
	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/hideenv"
	"temper/internal/lint"
	"temper/internal/llm"
	"temper/internal/price"
	"temper/internal/proc"
	"temper/internal/safewrite"
	"temper/internal/stack/stacks"
	"temper/internal/task"
)

// Main runs a package's tests. Call it from TestMain: Temper starts its own binary to supervise other programs.
func Main(m *testing.M) {
	hideenv.Restore()
	proc.SuperviseIfAsked()
	safewrite.RecoverIfAsked()
	m.Run()
}

// Scripts for an agent.
const (
	// Claim says that the work is done.
	Claim = "echo '<promise>COMPLETE</promise>'"
	// Solve makes the repository's check pass.
	Solve = "echo right >answer; " + Claim
)

// A World is a user in a repository whose check passes once the file "answer" says "right".
// The one format that it lints is that of *.conf files, which must not have the word "broken".
type World struct {
	// Caller may be changed before User or Project is called.
	scope.Caller
	Model *Model
	t     *testing.T
}

// New returns a world of the test's own, and lets the test run beside others.
func New(t *testing.T) *World {
	t.Helper()
	t.Parallel()
	top := Must(filepath.EvalSymlinks(t.TempDir()))
	w := &World{Model: &Model{}, t: t}
	w.Dir, w.Event = filepath.Join(top, "project"), func(task.Event) {}
	w.Env = proc.Env{
		"HOME": top, "TEMPER_HOME": filepath.Join(top, "temper"), scope.SandboxVariable: "off",
		"PATH": filepath.Dir(Must(exec.LookPath("git"))) + ":/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1",
		"SCRIPTED_API_KEY": "dummy-key",
	}
	w.Stacks, w.Formats, w.Services = stacks.All(), []lint.Format{confFormat()}, []llm.Service{{
		Name: "scripted", Keys: []string{"SCRIPTED_API_KEY"}, Model: "sonnet",
		Open: func(llm.Access) (llm.Provider, error) { return w.Model, nil },
	}}
	w.Write("../.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	w.Write("answer", "wrong\n")
	w.Write("test.sh", "grep -q right answer\n")
	w.Write("temper.toml", "verify.checks = ['sh test.sh']\n")
	w.Sh("git init -q -b main && git add -A && git commit -qm base")
	return w
}

func confFormat() lint.Format {
	return lint.Format{
		Name:  "nginx",
		Named: func(name string) bool { return strings.HasSuffix(name, ".conf") },
		Check: func(f *lint.File) {
			if before, _, found := strings.Cut(f.Text, "broken"); found {
				f.Error(strings.Count(before, "\n")+1, "syntax", "this line is broken", "mend it")
			}
		},
	}
}

// Write creates a file, by its path from the repository's top.
func (w *World) Write(name, text string) {
	w.t.Helper()
	name = filepath.Join(w.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		w.t.Fatal(err)
	}
}

// Configure writes the user's own settings.
func (w *World) Configure(settings string) { w.Write("../temper/config.toml", settings) }

// Sh runs a script in the repository, and returns its output without the last newline.
func (w *World) Sh(script string) string {
	w.t.Helper()
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = w.Dir, w.Env.List()
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// User opens the store, as a new command would.
func (w *World) User() *scope.User {
	u := Must(app.Open(w.t.Context(), w.Caller))
	w.t.Cleanup(func() { _ = u.Close() })
	return u
}

// Project is User with the settings as they are now.
func (w *World) Project() *scope.Project {
	return Must(w.User().Project(w.t.Context(), scope.Source{}))
}

// Request returns a task of one iteration, whose agent is a shell script.
func Request(script string) coding.Request {
	return coding.Request{
		Sources: coding.Sources{Goal: "make the answer right"}, Caps: task.Caps{MaxIterations: 1}, Command: script,
	}
}

// Run sees a Request to its end.
func (w *World) Run(script string) record.Receipt {
	return Must(coding.Run(w.t.Context(), w.Project(), Request(script), runner.Options{}))
}

// Find returns a stored task.
func (w *World) Find(ref string) record.Found { return Must(record.Find(w.t.Context(), w.User(), ref)) }

// A Model gives its replies in turn, at a dollar each.
type Model struct {
	mu      sync.Mutex
	replies []string
	prompts []string
}

// Say adds replies.
func (m *Model) Say(replies ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, replies...)
}

// Prompts returns all the text of each request so far.
func (m *Model) Prompts() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.prompts
}

// Send fails once the replies are used up.
func (m *Model) Send(_ context.Context, request llm.Request) (llm.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	texts := []string{request.System}
	for _, message := range request.Messages {
		texts = append(texts, message.Text)
	}
	m.prompts = append(m.prompts, strings.Join(texts, "\n"))
	if len(m.replies) == 0 {
		return llm.Response{}, llm.Failed(400, "the script has no more replies")
	}
	reply := llm.Message{Text: m.replies[0]}
	m.replies = m.replies[1:]
	request.OnText(reply.Text)
	return llm.Response{Message: reply, Tokens: price.Tokens{Input: 100, Output: 10}, USD: new(1.0)}, nil
}

// Models lists none.
func (m *Model) Models(context.Context) ([]string, error) { return nil, nil }

// Must returns the result of a call that no test expects to fail.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// Same fails the test unless it got what it wants.
func Same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// Holds fails the test unless the text has each of the parts. One that starts with ! it must not have.
func Holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if rest, negated := strings.CutPrefix(part, "!"); negated == strings.Contains(text, rest) {
			t.Errorf("want %q of:\n%s", part, text)
		}
	}
}

// Refused fails the test unless there is an error that says so.
func Refused(t *testing.T, err error, says string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), says) {
		t.Errorf("want an error with %q, got %v", says, err)
	}
}
