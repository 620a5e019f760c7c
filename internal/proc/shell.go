// Package proc starts the programs that a task runs, and guarantees that they end.
//
// A Shell hands each command to a supervisor: this same binary, in a session of its own.
// The supervisor ends every descendant when the command exits, and when its socket to
// Temper closes, which happens even after kill -9.
package proc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// A Command is one program to run.
type Command struct {
	// Argv[0] is a path: the supervisor searches for nothing.
	Argv  []string
	Dir   string
	Env   []string
	Stdin string
	// Input, if set, is the standard input in place of Stdin. It is closed once the command has it.
	Input *os.File
	// Stdout must be set. A nil Stderr goes to Stdout, in the order written.
	Stdout, Stderr io.Writer
	// Cleanup, if set, lets what the command starts live on until the Shell closes, or Temper dies.
	// It is the program that is then run, with no input or output, before all of that is ended.
	Cleanup []string
}

// Script returns the arguments that run a shell command line.
func Script(line string) []string { return []string{"/bin/sh", "-c", line} }

// A Shell runs commands one at a time. The zero value is ready to use.
type Shell struct {
	// Hold stays open in the supervisor, so that a lock on it lasts until the last process is gone.
	Hold *os.File

	mu         sync.Mutex
	supervisor *exec.Cmd
	conn       *net.UnixConn
}

// drainTime bounds the wait for output that an unrelated process still holds open.
const drainTime = 2 * time.Second

// Exec runs the command and returns its exit code, or 128 plus the signal that killed it.
// When it returns, nothing that the command started is running. If ctx ends first, the
// error is its cause.
func (s *Shell) Exec(ctx context.Context, cmd Command) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	if err := s.start(); err != nil {
		return 0, fmt.Errorf("start the process supervisor: %w", err)
	}
	streams, err := connect(cmd)
	if err != nil {
		return 0, fmt.Errorf("make the pipes for a command: %w", err)
	}
	defer streams.drain(drainTime)

	conn := s.conn
	err = send(conn, request{Argv: cmd.Argv, Dir: cmd.Dir, Env: cmd.Env, Cleanup: cmd.Cleanup}, streams.theirs)
	streams.handedOver()
	keep := context.AfterFunc(ctx, func() { _ = conn.CloseWrite() })
	var reply result
	if err == nil {
		_, err = receive(conn, &reply)
	}
	if cancelled := !keep(); cancelled || err != nil {
		if err != nil {
			// The supervisor is gone without having ended the command.
			killSession(s.supervisor.Process.Pid)
		}
		s.stop()
		if cancelled {
			return 0, context.Cause(ctx)
		}
		return 0, fmt.Errorf("the process supervisor was killed: %w", err)
	}
	if reply.Error != "" {
		return 0, errors.New(reply.Error)
	}
	return reply.Exit, nil
}

// Open starts the supervisor ahead of the first command, which then need not wait for it.
func (s *Shell) Open() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.start()
}

// Close ends the supervisor. The Shell can be used again.
func (s *Shell) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
}

func (s *Shell) start() error {
	if s.conn != nil {
		return nil
	}
	self, err := executable()
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return err
	}
	defer theirs.Close()
	supervisor := &exec.Cmd{
		Path:        self,
		Args:        []string{supervisorName},
		Env:         []string{},
		Dir:         "/",
		ExtraFiles:  []*os.File{theirs, s.Hold},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := supervisor.Start(); err != nil {
		return errors.Join(err, ours.Close())
	}
	s.supervisor, s.conn = supervisor, ours
	return nil
}

func (s *Shell) stop() {
	if s.conn == nil {
		return
	}
	_ = s.conn.Close()
	_ = s.supervisor.Wait()
	s.supervisor, s.conn = nil, nil
}
