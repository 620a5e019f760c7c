// Package services runs what a project's tests talk to, such as a database, on the host.
//
// Each set has ports of its own. Its stop commands run also when Temper is killed, and whatever
// its start commands left running is ended after them.
package services

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"temper/internal/proc"
	"temper/internal/task"
)

// startTimeout bounds all start commands together.
const startTimeout = 20 * time.Minute

// A Set is one copy of a project's services.
type Set struct {
	// Ports has the port of each variable that the spec names.
	Ports map[string]uint16
	// Moved has, for each port that a Compose file publishes, the one that it got instead.
	Moved map[uint16]uint16

	shell *proc.Shell
	log   string
	// taken keeps the ports from being chosen twice, until all are chosen.
	taken []net.Listener
}

// Start runs the start commands in dir. What they print goes to the file log.
// The set must be stopped even if that fails.
func Start(ctx context.Context, spec task.ServiceSpec, shell *proc.Shell, dir, log string, env proc.Env) (*Set, error) {
	s := &Set{shell: shell, log: log, Ports: map[string]uint16{}, Moved: map[uint16]uint16{}}
	defer s.releasePorts()
	if err := errors.Join(s.choosePorts(spec.Ports), os.WriteFile(log, nil, 0o600)); err != nil {
		return s, fmt.Errorf("prepare the services: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout,
		errors.New("the services did not start within "+task.Span(startTimeout)))
	defer cancel()
	// Compose would take the folder's name, which all sets share.
	env = env.With(s.Env()).With(proc.Env{
		"COMPOSE_PROJECT_NAME": "temper-" + strings.ToLower(rand.Text()[:10]), "PWD": dir,
	})
	compose, err := s.movePorts(ctx, spec.Start, dir, env)
	s.releasePorts()
	if err != nil {
		return s, err
	}
	env = env.With(compose).With(s.Env())
	exit, err := shell.Exec(ctx, proc.Command{
		Argv: s.script(spec.Start, "exit"), Cleanup: s.script(spec.Stop, ":"), Dir: dir, Env: env.List(),
		Stdout: io.Discard,
	})
	if err == nil && exit != 0 {
		err = &task.Problem{
			Cause: "the services could not start: " + s.logTail(),
			Try:   "fix [services] start, which runs in a clean checkout of the base",
		}
	}
	return s, err
}

// failed starts the line that the log has for a command that failed.
const failed = "failed: "

// script runs commands in order, and does onFailure after one that fails.
func (s *Set) script(commands []string, onFailure string) []string {
	lines := []string{"exec >>" + proc.Quote(s.log) + " 2>&1"}
	for _, command := range commands {
		lines = append(lines, fmt.Sprintf(`/bin/sh -c %s || { printf '\n%%s\n' %s; false; %s; }`, proc.Quote(command),
			proc.Quote(failed+command), onFailure))
	}
	return proc.Script(strings.Join(lines, "\n"))
}

func (s *Set) choosePorts(names []string) (err error) {
	for _, name := range names {
		s.Ports[name], err = s.freePort()
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Set) freePort() (uint16, error) {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	s.taken = append(s.taken, l)
	return l.Addr().(*net.TCPAddr).AddrPort().Port(), nil
}

func (s *Set) releasePorts() {
	for _, l := range s.taken {
		_ = l.Close()
	}
	s.taken = nil
}

// Env returns the variables that name the ports.
func (s *Set) Env() proc.Env {
	env := proc.Env{}
	for name, port := range s.Ports {
		env[name] = strconv.Itoa(int(port))
	}
	return env
}

// Stop runs the stop commands, and ends what is left.
func (s *Set) Stop() error {
	_ = os.Truncate(s.log, 0)
	s.shell.Close()
	if logTail := s.logTail(); strings.Contains("\n"+logTail, "\n"+failed) {
		return errors.New("the services did not stop cleanly: " + logTail)
	}
	return nil
}

// logTail returns the end of the log.
func (s *Set) logTail() string {
	tail := &proc.Tail{Max: 2000}
	if file, err := os.Open(s.log); err == nil {
		defer file.Close()
		_, _ = io.Copy(tail, file)
	}
	return tail.String()
}
