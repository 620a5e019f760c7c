package proc

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"temper/internal/poll"
)

// supervisorName is the supervisor's argv[0].
const supervisorName = "temper-supervisor"

// The descriptors that a supervisor inherits.
const (
	socketFD = 3
	holdFD   = 4
)

// grace is how long a process has to end after SIGTERM.
const grace = time.Second

// cleanupTime bounds a command's Cleanup.
const cleanupTime = 2 * time.Minute

// SuperviseIfAsked becomes a Shell's supervisor if this process was started as one, and then
// never returns. Every program that uses a Shell calls it first, test binaries too.
func SuperviseIfAsked() {
	if os.Args[0] != supervisorName {
		return
	}
	if err := supervise(); err != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// A child is a command that the supervisor is to start.
type child struct {
	request
	stdio []uintptr
	// handedOver closes the supervisor's copies of stdio.
	handedOver func()
}

func supervise() error {
	syscall.CloseOnExec(holdFD)
	conn, err := adopt(socketFD)
	if err != nil {
		return err
	}
	if err := adoptOrphans(); err != nil {
		return err
	}
	// Only the socket tells the supervisor to go. The signals are caught rather than ignored,
	// since commands would inherit ignoring them.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)

	pending, closed := make(chan child), make(chan struct{})
	go func() {
		defer close(pending)
		defer close(closed)
		for {
			var next request
			stdio, err := receive(conn, &next)
			if err != nil {
				return
			}
			pending <- newChild(next, stdio)
		}
	}()
	for next := range pending {
		if next.Cleanup != nil {
			defer runCleanup(next.request, exits)
		}
		if err := send(conn, run(next, exits, closed), nil); err != nil {
			return err
		}
	}
	return nil
}

func newChild(r request, fds []int) child {
	c := child{request: r, handedOver: func() {
		for _, fd := range fds {
			_ = syscall.Close(fd)
		}
	}}
	for _, fd := range fds {
		c.stdio = append(c.stdio, uintptr(fd))
	}
	return c
}

func runCleanup(r request, exits <-chan os.Signal) {
	ctx, cancel := context.WithTimeout(context.Background(), cleanupTime)
	defer cancel()
	// The supervisor's own three streams are the null device.
	cleanup := request{Argv: r.Cleanup, Dir: r.Dir, Env: r.Env}
	run(child{request: cleanup, stdio: []uintptr{0, 1, 2}, handedOver: func() {}}, exits, ctx.Done())
}

// run runs one command to its end, or ends it when told to stop.
func run(c child, exits <-chan os.Signal, stop <-chan struct{}) result {
	pid, err := syscall.ForkExec(c.Argv[0], c.Argv,
		&syscall.ProcAttr{Dir: c.Dir, Env: c.Env, Files: c.stdio, Sys: childAttributes()})
	c.handedOver()
	if err != nil {
		return result{Error: fmt.Sprintf("%s could not start in %s: %v", c.Argv[0], c.Dir, err)}
	}
	f := family{leader: pid}
	for stopped := false; !stopped && !f.leaderGone; {
		select {
		case <-exits:
			f.reap()
		case <-stop:
			stopped = true
		}
	}
	if c.Cleanup == nil || !f.leaderGone {
		f.end()
	}
	return result{Exit: f.exit}
}

// A family is a command's process and everything that descends from it.
type family struct {
	leader     int
	leaderGone bool
	exit       int
}

// reap collects the children that have ended, and reports whether any are left.
func (f *family) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		switch {
		case err != nil:
			return err == syscall.EINTR
		case pid == 0:
			return true
		case pid == f.leader && status.Signaled():
			f.leaderGone, f.exit = true, 128+int(status.Signal())
		case pid == f.leader:
			f.leaderGone, f.exit = true, status.ExitStatus()
		}
	}
}

// end sends SIGTERM to every process that is left, and SIGKILL after the grace time.
func (f *family) end() {
	f.signal(syscall.SIGTERM)
	deadline := time.Now().Add(grace)
	// A process that has changed user, or is stuck in the kernel, cannot be killed, so the wait has a limit.
	ctx, cancel := context.WithDeadline(context.Background(), deadline.Add(5*grace))
	defer cancel()
	_ = poll.Until(ctx, 2*time.Millisecond, func() (bool, error) {
		alive := f.reap()
		if alive && time.Now().After(deadline) {
			f.signal(syscall.SIGKILL)
		}
		return !alive, nil
	})
}

func (f *family) signal(sig syscall.Signal) {
	// Look first: where orphans cannot be adopted, a dead parent hides its children.
	var pids []int
	if f.reap() {
		pids = descendants(os.Getpid(), childrenByParent())
	}
	for _, pid := range append(pids, -f.leader) {
		_ = syscall.Kill(pid, sig)
	}
}

// killSession kills what a dead supervisor left in its session, and their descendants.
// Until the supervisor has been waited for, no other session can have its id.
func killSession(supervisor int) {
	children := childrenByParent()
	for _, pid := range slices.Concat(slices.Collect(maps.Values(children))...) {
		if session, _ := unix.Getsid(pid); session == supervisor {
			for _, member := range append(descendants(pid, children), pid) {
				_ = syscall.Kill(member, syscall.SIGKILL)
			}
		}
	}
}

func descendants(pid int, children map[int][]int) []int {
	all := children[pid]
	delete(children, pid)
	for _, next := range all {
		all = append(all, descendants(next, children)...)
	}
	return all
}
