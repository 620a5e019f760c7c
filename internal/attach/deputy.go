package attach

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/creack/pty"
	"github.com/hashicorp/yamux"

	"temper/internal/sandbox"
)

// The exit codes that a shell gives for a command that it cannot start, and that it cannot find.
const exitNotStarted, exitNotFound = 126, 127

// DeputiseIfAsked becomes the deputy if this process was started as one, and then never returns.
// A program that calls Run calls it first, before sandbox.ServeIfAsked.
func DeputiseIfAsked() {
	if len(os.Args) < 2 || os.Args[1] != deputyMode {
		return
	}
	err := deputise(os.Args[2:])
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		if status := ended.Sys().(syscall.WaitStatus); status.Signaled() {
			os.Exit(128 + int(status.Signal()))
		}
		os.Exit(ended.ExitCode())
	}
	if err == nil {
		os.Exit(0)
	}
	fmt.Fprintf(os.Stderr, "temper: the command could not start: %v\r\n", err)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		os.Exit(exitNotFound)
	}
	os.Exit(exitNotStarted)
}

func deputise(argv []string) error {
	var b brief
	if err := json.NewDecoder(os.Stdin).Decode(&b); err != nil {
		return err
	}
	session, streams, err := connect(b)
	if err != nil {
		return fmt.Errorf("connect to its input: %w", err)
	}
	if b.WatchPorts {
		watchPorts(session, streams[portStream])
	}
	if len(argv) == 0 {
		argv = []string{usersShell()}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stderr = os.Stderr
	if b.Terminal {
		return runOnTerminal(cmd, b, streams[inputStream], streams[sizeStream])
	}
	cmd.Stdout = os.Stdout
	input, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(input, streams[inputStream]) // A command is free to leave its input unread.
		_ = input.Close()
	}()
	return cmd.Run()
}

func connect(b brief) (session *yamux.Session, streams [3]net.Conn, err error) {
	conn, err := net.Dial("tcp", b.Address)
	if err == nil {
		_, err = io.WriteString(conn, b.Token)
	}
	if err == nil {
		session, err = yamux.Server(conn, sandbox.MuxConfig())
	}
	for i := 0; i < len(streams) && err == nil; i++ {
		streams[i], err = session.Accept()
	}
	return session, streams, err
}

// usersShell returns the user's shell if it is here, which in a container it need not be.
func usersShell() string {
	for _, name := range []string{os.Getenv("SHELL"), "bash"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return "/bin/sh"
}

// runOnTerminal runs the command as the leader of a session on a new terminal, which gives it job control.
func runOnTerminal(cmd *exec.Cmd, b brief, input, sizes io.Reader) error {
	if b.ErrorsToo {
		cmd.Stderr = nil
	}
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: b.Size.Columns, Rows: b.Size.Rows})
	if err != nil {
		return err
	}
	go func() { _, _ = io.Copy(terminal, input) }()
	go func() {
		for s := (size{}); receive(sizes, &s) == nil; {
			_ = pty.Setsize(terminal, &pty.Winsize{Cols: s.Columns, Rows: s.Rows}) // It then keeps its size.
		}
	}()
	running, end := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Wait()
		end()
	}()
	copyUntil(running, os.Stdout, terminal)
	err = <-ended
	copyRest(os.Stdout, terminal)
	return err
}
