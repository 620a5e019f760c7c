package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// Detach starts this same binary in a session of its own, where it outlives both this process and its
// terminal. It returns the new process's standard output. Unlike a Shell's commands, nothing ends it.
func Detach(args []string, dir string, env Env, stdin string) (io.ReadCloser, error) {
	if testing.Testing() {
		// It would run its tests again, and so start itself without end.
		return nil, errors.New("a test binary cannot detach; run the built one")
	}
	self, err := executable()
	if err != nil {
		return nil, err
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd := &exec.Cmd{
		Path: self, Args: append([]string{"temper"}, args...), Dir: dir, Env: env.List(),
		Stdin: strings.NewReader(stdin), Stdout: theirs, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("start Temper in the background: %w", err)
	}
	// A server that lives on must not collect zombies.
	go func() { _ = cmd.Wait() }()
	return ours, nil
}

// Watchdog starts this same binary in a session of its own, with a standard input that ends when this process does.
// It shares this one's standard error. dismiss ends it before it has seen that.
func Watchdog(argv []string, env Env) (dismiss func(), err error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: argv, Dir: "/", Env: env.List(), Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start a watchdog: %w", err)
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}
