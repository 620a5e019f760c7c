package llm

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"temper/internal/proc"
	"temper/internal/task"
)

// A Program is another maker's client, through which a subscription is reached.
// It is given no tools and no project, and ends when its input does, so it needs no supervisor.
type Program struct {
	path string
	env  proc.Env
}

// FindProgram returns the program that an npm package installs, to be run with the harmless variables and those given.
func (a Access) FindProgram(name, npmPackage string, env proc.Env) (Program, error) {
	path, installed := a.Env.LookPath(name)
	if !installed {
		return Program{}, &task.Problem{Cause: name + " is not on PATH", Try: "npm install -g " + npmPackage}
	}
	return Program{path, a.Env.Harmless(a.ToolVariables).With(env)}, nil
}

// Talk runs the program for as long as talk takes.
// If talk finds that the program has gone, the error has its last words.
func (p Program) Talk(ctx context.Context, args []string, talk func(in io.Writer, out *bufio.Reader) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stderr := &proc.Tail{Max: 1000}
	cmd := exec.CommandContext(ctx, p.path, args...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = "/", p.env.List(), stderr, time.Second
	// npm puts a launcher in front of the program, so the whole group has to be ended.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	err = talk(in, bufio.NewReader(io.LimitReader(out, maxReply)))
	stop()
	_ = cmd.Wait() // It was told to end, so how it did says nothing.
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.EPIPE) {
		return Failed(0, fmt.Sprintf("%s ended without an answer: %s", filepath.Base(p.path), stderr))
	}
	return err
}
