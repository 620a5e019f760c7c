// Package postgres starts a PostgreSQL of its own for a test or a benchmark.
package postgres

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A Server trusts all who reach it: through its folder's socket, and on the address that it was given.
type Server struct {
	dir, listen string
	within      []string
	running     *exec.Cmd
}

// Start starts a server.
// It listens on port 5432 of an address, if one is given. within is a command to run it under, such as nsenter.
func Start(listen string, within ...string) (*Server, error) {
	dir, err := os.MkdirTemp("", "temper-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{dir: dir, listen: listen, within: within}
	err = run(s.command("initdb", "--no-sync", "--username=temper", "--auth=trust", "--encoding=UTF8",
		"--locale=C", s.data()))
	if err == nil {
		err = os.WriteFile(filepath.Join(s.data(), "pg_hba.conf"),
			[]byte("local all all trust\nhost all all samenet trust\n"), 0o600)
	}
	if err == nil {
		err = s.Resume()
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return s, nil
}

func (s *Server) data() string { return filepath.Join(s.dir, "data") }

func (s *Server) command(program string, args ...string) *exec.Cmd {
	_, file, _, _ := runtime.Caller(0)
	if !filepath.IsAbs(file) { // Built with -trimpath, and run from the top of the source.
		file = "test/postgres/postgres.go"
	}
	program, _ = filepath.Abs(filepath.Join(file, "..", "..", "..", ".tools", "postgres", "bin", program))
	// PostgreSQL refuses to be root. In a user namespace it is nobody, and can still read what root can.
	var unrooted []string
	if os.Getuid() == 0 {
		unrooted = []string{"unshare", "--map-user=65534", "--map-group=65534"}
	}
	argv := slices.Concat(s.within, unrooted, []string{program}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=/usr/bin:/bin", "PGHOST=" + s.dir, "PGUSER=temper", "PGDATABASE=postgres"}
	return cmd
}

func run(cmd *exec.Cmd) error {
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s\nTry: make tools", cmd, err, out)
	}
	return nil
}

// Resume starts a server that has been crashed.
func (s *Server) Resume() (err error) {
	s.running = s.command("postgres", "-D", s.data(), "-k", s.dir, "-h", s.listen, "-c", "fsync=off", "-c",
		"shared_buffers=32MB")
	if err := s.running.Start(); err != nil {
		return err
	}
	for range 600 {
		err = run(s.command("pg_isready"))
		if err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}

// DemandTLS restarts the server, which then takes only connections with TLS from the network. The files are PEM.
func (s *Server) DemandTLS(certificate, key string) error {
	s.Crash()
	settings := fmt.Sprintf("ssl = on\nssl_cert_file = '%s'\nssl_key_file = '%s'\n", certificate, key)
	return errors.Join(
		os.WriteFile(filepath.Join(s.data(), "postgresql.auto.conf"), []byte(settings), 0o600),
		os.WriteFile(filepath.Join(s.data(), "pg_hba.conf"),
			[]byte("local all all trust\nhostssl all all samenet trust\n"), 0o600),
		s.Resume())
}

// Crash ends the server at once, in the middle of whatever it does.
func (s *Server) Crash() {
	_ = s.running.Process.Signal(syscall.SIGQUIT)
	_ = s.running.Wait()
}

// Close ends the server, and removes its files.
func (s *Server) Close() {
	s.Crash()
	_ = os.RemoveAll(s.dir)
}

// NewDatabase returns the address of an empty database.
func (s *Server) NewDatabase() (string, error) {
	name := "t" + strings.ToLower(rand.Text())
	err := run(s.command("createdb", name))
	if s.listen != "" {
		return "postgres://temper@" + s.listen + "/" + name, err
	}
	return "postgres://temper@/" + name + "?host=" + url.QueryEscape(s.dir), err
}
