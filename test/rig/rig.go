// Package rig runs the built binary the way a user does: in a repository of its own, with a
// fresh home folder, and with none of the caller's credentials or settings.
package rig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"temper/internal/app/record"
	_ "temper/internal/cli" // So that go test's cache notices any change to what the binary is built from.
	"temper/internal/proc"
)

// binVariable tells the tests of a package where Main has put the binary.
const binVariable = "TEMPER_TEST_BIN"

// Main builds Temper, unless make has done that for all packages, and runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	if os.Getenv(binVariable) != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "temper-bin-")
	if err == nil {
		defer os.RemoveAll(dir)
		build := exec.Command("go", "build", "-o", dir, "./cmd/temper")
		build.Dir, build.Stderr = Source(), os.Stderr
		err = errors.Join(build.Run(), os.Setenv(binVariable, dir))
	}
	if err != nil {
		panic(fmt.Errorf("build temper: %w", err))
	}
	m.Run()
}

// Source returns the top of Temper's source tree.
func Source() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Tool returns the path of something that `make tools` installs, and fails the test if it is missing.
func Tool(t *testing.T, path ...string) string {
	t.Helper()
	tool := filepath.Join(Source(), ".tools", filepath.Join(path...))
	if _, err := os.Stat(tool); err != nil {
		t.Fatalf("%v\nTry: make tools", err)
	}
	return tool
}

// Env returns the environment of a user whose home is the given empty folder.
// Its PATH has git, a shell and Temper, and no coding agent.
func Env(home string) proc.Env {
	git, _ := exec.LookPath("git")
	_ = os.MkdirAll(filepath.Join(home, "bin"), 0o755)
	_ = os.Symlink(git, filepath.Join(home, "bin", "git"))
	return proc.Env{
		"HOME": home, "TEMPER_HOME": filepath.Join(home, "temper"), "LANG": "C.UTF-8",
		"PATH": strings.Join([]string{os.Getenv(binVariable), filepath.Join(home, "bin"), "/usr/bin", "/bin"}, ":"),
		// Scripted agents keep their notes in the home folder. test/sandbox turns the sandbox on.
		"TEMPER_SANDBOX":      "off",
		"GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME":     "Test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "Test",
		"GIT_COMMITTER_EMAIL": "test@example.com",
	}
}

// Files are contents by path.
type Files map[string]string

// A Repo is a user's repository.
type Repo struct {
	Dir, Home string
	Env       proc.Env
	// Within, if set, is a command that all others are run under.
	Within []string
	t      *testing.T
}

// NewRepo returns a repository whose one commit, on main, holds the files.
func NewRepo(t *testing.T, files Files) *Repo {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	r := &Repo{Dir: filepath.Join(top, "project"), Home: filepath.Join(top, "home"), t: t}
	r.Env = Env(r.Home)
	if err := os.Mkdir(r.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	r.Write(files)
	r.Sh("git init -q -b main && git add -A && git commit -q --allow-empty -m base")
	return r
}

// Write puts files into the repository's folder, or at their absolute paths. Scripts are executable.
func (r *Repo) Write(files Files) {
	r.t.Helper()
	for name, text := range files {
		if !filepath.IsAbs(name) {
			name = filepath.Join(r.Dir, name)
		}
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755),
			os.WriteFile(name, []byte(text), mode)); err != nil {
			r.t.Fatal(err)
		}
	}
}

// Sh runs a script that must succeed, and returns its output without the last newline.
func (r *Repo) Sh(script string) string {
	r.t.Helper()
	out, err := r.Program("/bin/sh", "-ec", script).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// AgentScript returns an agent that runs the script and then claims to be done.
// The script finds its prompt in the file $PROMPT, and the number of its turn, from 1, in $TURN.
func AgentScript(script string) string {
	return `set -e
TURN=1
until mkdir -p "$HOME/turns" && mkdir "$HOME/turns/$TURN" 2>/dev/null; do TURN=$((TURN + 1)); done
PROMPT="$HOME/prompt.$TURN"
cat >"$PROMPT"
` + script + "\necho '<promise>COMPLETE</promise>'\n"
}

// Agent returns the value for --agent-command of an AgentScript.
func (r *Repo) Agent(script string) string {
	r.t.Helper()
	r.Write(Files{filepath.Join(r.Home, "agent.sh"): AgentScript(script)})
	return "sh " + proc.Quote(filepath.Join(r.Home, "agent.sh"))
}

// Prompt returns what the Agent was told at a turn.
func (r *Repo) Prompt(turn int) string {
	r.t.Helper()
	return r.Sh(fmt.Sprintf(`cat "$HOME/prompt.%d"`, turn))
}

// Command returns Temper with the arguments, ready to start.
func (r *Repo) Command(args ...string) *exec.Cmd {
	return r.Program(filepath.Join(os.Getenv(binVariable), "temper"), args...)
}

// Program returns any program with the arguments, ready to start.
func (r *Repo) Program(program string, args ...string) *exec.Cmd {
	argv := slices.Concat(r.Within, []string{program}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = r.Dir, r.Env.List()
	return cmd
}

// An Outcome is how one call of Temper ended.
type Outcome struct {
	Exit           int
	Stdout, Stderr string
}

func (o Outcome) String() string { return fmt.Sprintf("exit %d\n%s%s", o.Exit, o.Stderr, o.Stdout) }

// Temper runs Temper to its end.
func (r *Repo) Temper(args ...string) Outcome {
	r.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		r.t.Fatal(err)
	}
	return Outcome{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Receipt runs a command that reports a task, and returns its receipt.
func (r *Repo) Receipt(args ...string) (record.Receipt, Outcome) {
	r.t.Helper()
	outcome := r.Temper(append(args, "--format", "json")...)
	var receipt record.Receipt
	if err := json.Unmarshal([]byte(outcome.Stdout), &receipt); err != nil {
		r.t.Fatalf("temper %s gave no receipt: %v\n%s", args[0], err, outcome)
	}
	return receipt, outcome
}

// StateScript sums up all of the user's checkout that a task must leave alone.
const StateScript = `git symbolic-ref HEAD; git rev-parse HEAD; git stash list; git ls-files --stage; ` +
	`git config --local --list
	find . -name .git -prune -o -type f -exec cksum {} + | sort`

// State runs StateScript.
func (r *Repo) State() string {
	r.t.Helper()
	return r.Sh(StateScript)
}
