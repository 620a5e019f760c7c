package rig

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A Daemon is a Temper that runs until it is stopped, which is when the test ends at the latest.
type Daemon struct {
	// URL is where a server listens.
	URL string

	cmd   *exec.Cmd
	log   string
	ended chan struct{}
	t     *testing.T
}

// Start starts a command, and keeps what it prints.
func Start(t *testing.T, cmd *exec.Cmd) *Daemon {
	t.Helper()
	log, err := os.CreateTemp(t.TempDir(), "log")
	if err == nil {
		defer log.Close()
		cmd.Stdout, cmd.Stderr = log, log
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	d := &Daemon{cmd: cmd, log: log.Name(), ended: make(chan struct{}), t: t}
	go func() {
		_ = cmd.Wait()
		close(d.ended)
	}()
	t.Cleanup(func() { d.Stop(syscall.SIGTERM) })
	return d
}

// Serve starts temper serve on a free port of loopback.
func (r *Repo) Serve(args ...string) *Daemon {
	r.t.Helper()
	d := Start(r.t, r.Command(append([]string{"serve", "--host=127.0.0.1", "--port=0"}, args...)...))
	d.Until("the server listens", func() bool {
		_, rest, _ := strings.Cut(d.Log(), "msg=listening address=")
		address, _, whole := strings.Cut(rest, " ")
		d.URL = address
		return whole
	})
	return d
}

// Log returns all that the daemon has printed.
func (d *Daemon) Log() string {
	if d == nil {
		return ""
	}
	text, _ := os.ReadFile(d.log)
	return string(text)
}

// Stop sends a signal, and returns the exit code.
func (d *Daemon) Stop(signal syscall.Signal) int {
	_ = d.cmd.Process.Signal(signal)
	<-d.ended
	return d.cmd.ProcessState.ExitCode()
}

// HasEnded reports whether the daemon has exited.
func (d *Daemon) HasEnded() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

// Until waits for something to be so. It fails the test if the daemon ends first, or after two minutes.
func (d *Daemon) Until(what string, so func() bool) {
	d.t.Helper()
	for deadline := time.After(2 * time.Minute); !so(); {
		select {
		case <-d.ended:
			d.t.Fatalf("Temper ended before %s:\n%s", what, d.Log())
		case <-deadline:
			d.t.Fatalf("gave up waiting until %s:\n%s", what, d.Log())
		case <-time.After(25 * time.Millisecond):
		}
	}
}
