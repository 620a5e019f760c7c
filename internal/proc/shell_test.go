package proc_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"temper/internal/poll"
	"temper/internal/proc"
)

// TestMain also lets the test binary play the programs that the tests need.
func TestMain(m *testing.M) {
	proc.SuperviseIfAsked()
	switch os.Args[len(os.Args)-1] {
	case "own-session":
		_, _ = syscall.Setsid()
		_ = syscall.Exec("/bin/sh", proc.Script(sleeper), os.Environ())
	case "owner":
		_, _ = new(proc.Shell).Exec(context.Background(), command(os.Args[1], os.Args[2], io.Discard))
		return
	}
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	goleak.VerifyTestMain(m)
}

// sleeper notes its process id and stays. started waits for that note.
const (
	sleeper = `echo $$ >pid.new; mv pid.new pid; exec sleep 60`
	started = "\nuntil [ -e pid ]; do sleep 0.01; done\n"
)

func command(dir, script string, out io.Writer) proc.Command {
	self, _ := os.Executable()
	return proc.Command{
		Argv: proc.Script(script), Dir: dir, Env: []string{"PATH=/usr/bin:/bin", "SELF=" + self, "SLEEPER=" + sleeper},
		Stdout: out,
	}
}

func newShell(t *testing.T) *proc.Shell {
	t.Helper()
	shell := &proc.Shell{}
	t.Cleanup(shell.Close)
	return shell
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	if poll.Until(ctx, 5*time.Millisecond, func() (bool, error) { return holds(), nil }) != nil {
		t.Fatal("still waiting until " + what)
	}
}

func sleeperIn(t *testing.T, dir string) (pid int) {
	t.Helper()
	eventually(t, "the descendant has started", func() bool {
		text, _ := os.ReadFile(filepath.Join(dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	})
	return pid
}

// gone counts a zombie as gone: in a container, nothing may ever collect an orphan.
func gone(pid int) bool {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z "))
}

func escapes() map[string]string {
	ways := map[string]string{
		"background":  `sh -c "$SLEEPER" &`,
		"double fork": `( (nohup sh -c "$SLEEPER" >/dev/null 2>&1 &) & )`,
		"deaf":        `sh -c "trap '' TERM HUP INT; $SLEEPER" &`,
	}
	if runtime.GOOS == "linux" { // Elsewhere an orphan in another session is out of reach.
		ways["own session"] = `"$SELF" own-session &`
		ways["orphan in its own session"] = `( "$SELF" own-session & )`
	}
	return ways
}

func TestNoDescendantSurvives(t *testing.T) {
	t.Parallel()
	for name, escape := range escapes() {
		t.Run(name+"/the command exits", func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			exit, err := newShell(t).Exec(t.Context(), command(dir, escape+started+"exit 3", io.Discard))
			if ended := gone(sleeperIn(t, dir)); exit != 3 || err != nil || !ended {
				t.Errorf("exit %d, error %v, descendant gone: %t", exit, err, ended)
			}
		})
		t.Run(name+"/the context ends", func(t *testing.T) {
			t.Parallel()
			dir, shell, cause := t.TempDir(), newShell(t), errors.New("enough")
			ctx, cancel := context.WithCancelCause(t.Context())
			defer cancel(nil)
			ready := &proc.Lines{Max: 10, Each: func([]byte) { cancel(cause) }}
			_, err := shell.Exec(ctx, command(dir, escape+started+"echo; sleep 60", ready))
			if ended := gone(sleeperIn(t, dir)); !errors.Is(err, cause) || !ended {
				t.Errorf("error %v, descendant gone: %t", err, ended)
			}
			if exit, err := shell.Exec(t.Context(), command(dir, "exit 4", io.Discard)); exit != 4 || err != nil {
				t.Errorf("the next command: exit %d, error %v", exit, err)
			}
		})
		t.Run(name+"/the owner is killed", func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			owner := exec.CommandContext(t.Context(), os.Args[0], dir, escape+"\nsleep 60", "owner")
			if err := owner.Start(); err != nil {
				t.Fatal(err)
			}
			pid := sleeperIn(t, dir)
			_ = owner.Process.Kill()
			_ = owner.Wait()
			eventually(t, "the descendant is gone", func() bool { return gone(pid) })
		})
	}
}

func TestAKilledSupervisorLeavesNothingInItsSession(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	_, err := newShell(t).
		Exec(t.Context(), command(dir, `sh -c "$SLEEPER" &`+started+"kill -9 $PPID; sleep 60", io.Discard))
	if err == nil || !strings.Contains(err.Error(), "supervisor was killed") {
		t.Errorf("error %v", err)
	}
	pid := sleeperIn(t, dir)
	eventually(t, "the descendant is gone", func() bool { return gone(pid) })
}

func TestExec(t *testing.T) {
	t.Parallel()
	shell, long := newShell(t), strings.Repeat("가", 200<<10/3)+"\n"
	for name, c := range map[string]struct {
		script, stdin, want string
		exit                int
	}{
		"both streams in order":  {script: "echo 1; echo 2 >&2; echo 3", want: "1\n2\n3\n"},
		"200 KB lines":           {script: "cat", stdin: long + long, want: long + long},
		"input left unread":      {script: "exit 7", stdin: long, exit: 7},
		"killed by a signal":     {script: "kill -TERM $$", exit: 143},
		"only the given names":   {script: `echo "[$HOME]"`, want: "[]\n"},
		"no stray descriptors":   {script: "for n in 3 4 5 6 7 8 9; do [ ! -e /dev/fd/$n ] || echo $n; done"},
		"bytes that are no text": {script: "printf %s '\xff'", want: "\xff"},
	} {
		var out strings.Builder
		cmd := command(t.TempDir(), c.script, &out)
		cmd.Stdin = c.stdin
		if exit, err := shell.Exec(t.Context(), cmd); exit != c.exit || err != nil || out.String() != c.want {
			t.Errorf("%s: exit %d, error %v, output %.80q", name, exit, err, out.String())
		}
	}
}

func TestAProgramThatCannotStartIsNamed(t *testing.T) {
	t.Parallel()
	_, err := newShell(t).Exec(t.Context(), proc.Command{Argv: []string{"/no/such"}, Dir: "/", Stdout: io.Discard})
	if want := "/no/such could not start in /: no such file or directory"; err == nil || err.Error() != want {
		t.Errorf("error %v, want %s", err, want)
	}
}

func TestASlowReaderLosesNoOutput(t *testing.T) {
	t.Parallel()
	dir, got := t.TempDir(), ""
	slow := &proc.Lines{Max: 10, Each: func(line []byte) {
		got += string(line)
		if got == "first" {
			_ = os.WriteFile(filepath.Join(dir, "pid"), nil, 0o600)
			time.Sleep(2500 * time.Millisecond) // Longer than Exec waits for a pipe to end.
		}
	}}
	if _, err := newShell(t).Exec(t.Context(), command(dir, "echo first"+started+"echo last", slow)); err != nil ||
		got != "firstlast" {
		t.Errorf("error %v, output %q", err, got)
	}
}
