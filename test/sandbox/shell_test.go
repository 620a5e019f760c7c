//go:build tools

package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/terminal"
)

// A sitting is a user at a terminal, in the shell of a task that has made the answer right.
type sitting struct {
	*terminal.Terminal
	t *testing.T
}

func (u *user) openShell() sitting {
	u.t.Helper()
	u.ends(task.Completed, u.agent(fix, "--check", check)...)
	screen, err := terminal.Start(u.Command("shell"), 200, 100)
	if err != nil {
		u.t.Fatal(err)
	}
	s := sitting{screen, u.t}
	u.t.Cleanup(func() {
		s.Type("\x03exit\rexit\r")
		s.Wait()
	})
	s.after("", "until you exit; confined by")
	return s
}

// after types keys, and waits for the screen to match. It returns the pattern's last group.
func (s sitting) after(keys, pattern string) string {
	s.t.Helper()
	s.Type(keys)
	wanted := regexp.MustCompile(pattern)
	if !s.Until(wanted.MatchString) {
		s.t.Fatalf("after %q the screen lacks %s:\n%s", keys, pattern, strings.TrimSpace(s.Screen()))
	}
	groups := wanted.FindStringSubmatch(s.Screen())
	return groups[len(groups)-1]
}

func TestAShellHasATerminalOfItsOwn(t *testing.T) {
	inEach(t, func(u *user) {
		u.Write(rig.Files{u.InHome("private"): "mine"})
		s := u.openShell()
		s.after(`echo "answer $(cat answer), private $(cat ~/private 2>/dev/null)."`+"\r", `answer 42, private \.`)
		s.after(`echo terminals: $(ls /dev/pts)`+"\r", `terminals: 0 ptmx`)

		const size = `python3 -c 'import os; print("size", *os.get_terminal_size())'` + "\r"
		s.after(size, "size 200 100")
		s.after(`sh -c 'trap "exit" WINCH; echo wait""ing; while sleep 0.05; do :; done'; `+size, "waiting")
		if err := s.Resize(180, 100); err != nil {
			u.t.Fatal(err)
		}
		s.after("", "size 180 100")

		// The signal may come within a print, and Python fails if a handler prints then too.
		s.after(`python3 -c 'import os, signal, time; `+
			`signal.signal(signal.SIGCONT, lambda *_: os.write(1, b"wok" + b"en\n")); `+
			`print("asl" + "eep"); time.sleep(600)'`+"\r", "asleep")
		s.after("\x1a", "Stopped")
		s.after("fg\r", "woken")
		s.after("\x03", "KeyboardInterrupt")

		// A job that is left behind does not keep the shell open.
		s.after("sleep 600 & touch mine; exit 9\r", `Keep that as part of task \w+\? \[y/N\]`)
		s.after("y\r", "your edits to mine are a commit on")
		if exit := s.Wait(); exit != 9 {
			u.t.Errorf("exit %d, not 9", exit)
		}
	})
}

func TestAShellForwardsWhatListens(t *testing.T) {
	inEach(t, func(u *user) {
		taken, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			u.t.Fatal(err)
		}
		defer taken.Close()
		port := taken.Addr().(*net.TCPAddr).Port
		s := u.openShell()
		serve := func(port int, at string) string {
			return s.after(fmt.Sprintf("python3 -m http.server -b %s %d &\r", at, port),
				fmt.Sprintf(`port %d of the sandbox is at http://(127\.0\.0\.1:\d+)`, port))
		}
		moved := serve(port, "127.0.0.1")
		if moved == taken.Addr().String() {
			u.t.Errorf("%s is the user's own", moved)
		}
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			u.t.Fatal(err)
		}
		_ = free.Close()
		same := serve(free.Addr().(*net.TCPAddr).Port, "0.0.0.0")
		if same != free.Addr().String() {
			u.t.Errorf("the free port %s has moved to %s", free.Addr(), same)
		}
		for _, address := range []string{moved, same} {
			response, err := http.Get("http://" + address + "/answer")
			if err != nil {
				u.t.Fatal(err)
			}
			body, err := io.ReadAll(response.Body)
			_ = response.Body.Close()
			if err != nil || string(body) != "42\n" {
				u.t.Errorf("%s serves %q: %v", address, body, err)
			}
		}
		if n := strings.Count(s.Screen(), "of the sandbox is at"); n != 2 {
			u.t.Errorf("%d ports are forwarded:\n%s", n, s.Screen())
		}
	})
}

func TestACommandInAShellFitsInAPipeline(t *testing.T) {
	inEach(t, func(u *user) {
		u.ends(task.Completed, u.agent(fix, "--check", check)...)
		u.Sh(`head -c 3000000 /dev/urandom >../bytes; temper shell --network none -- cat <../bytes | cmp - ../bytes`)
		u.Holds(u.Sh(`temper shell -- sh -c 'while :; do cat answer; done' | head -1`), "42")
	})
}
