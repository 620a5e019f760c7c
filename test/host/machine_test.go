//go:build tools && linux

package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"temper/test/rig"
)

// A machine is a server that testdata/boot.sh has booted, and a user whose ssh leads there.
type machine struct {
	*rig.Repo
	t   *testing.T
	pid int
}

func boot(t *testing.T) *machine {
	t.Helper()
	m := &machine{Repo: rig.NewRepo(t, nil), t: t}
	m.Sh(
		`cd; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done; ` +
			`echo "127.0.0.1 $(cat host.pub)" >known_hosts`)
	group := newCgroup(t)
	pid1 := exec.Command("/bin/sh", "-c", `exec unshare --cgroup sh "$0" >boot.log 2>&1`,
		filepath.Join(rig.Source(), "test/host/testdata/boot.sh"))
	pid1.Dir, pid1.Env = m.Home, []string{"PATH=/usr/bin"}
	pid1.SysProcAttr = &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(group.Fd()), Pdeathsig: syscall.SIGKILL,
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWPID | syscall.CLONE_NEWNET |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC}
	// The signal comes when the thread that started it ends.
	runtime.LockOSThread()
	if err := pid1.Start(); err != nil {
		t.Fatalf("%v\nTry: run the tests as root", err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(m.Sh(`cat ~/boot.log; ssh root@127.0.0.1 journalctl -n 80 || :`))
		}
		_, _ = pid1.Process.Kill(), pid1.Wait()
	})
	m.pid = pid1.Process.Pid
	// ssh finds its settings by the password file, whatever HOME says.
	m.Write(rig.Files{filepath.Join(m.Home, "bin", "ssh"): fmt.Sprintf(`#!/bin/sh
exec nsenter --target %d --net /usr/bin/ssh -F none -i "$HOME/user" -o UserKnownHostsFile="$HOME/known_hosts" "$@"`,
		m.pid)})
	m.await("sshd", func() bool { return m.Sh(`ssh -q root@127.0.0.1 echo up || :`) == "up" })
	return m
}

// newCgroup makes one below the test's own, for systemd to manage.
func newCgroup(t *testing.T) *os.File {
	t.Helper()
	top, err := exec.Command("/bin/sh", "-c",
		`echo "$(findmnt -nft cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)"`).Output()
	if err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp(strings.TrimSpace(string(top)), "temper-test-") //nolint:usetesting // It is a cgroup.
	if err != nil {
		t.Fatalf("%v\nTry: run the tests as root", err)
	}
	group, err := os.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		var groups []string
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				groups = append(groups, path)
			}
			return err
		})
		for _, path := range slices.Backward(groups) {
			err = errors.Join(err, os.Remove(path))
		}
		err = errors.Join(err, group.Close())
		if err != nil {
			t.Error(err)
		}
	})
	return group
}

// inside calls f where loopback is the machine's. Sockets that it makes stay there.
func (m *machine) inside(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // The thread ends with the goroutine.
		network, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", m.pid))
		if err == nil {
			err = errors.Join(unix.Setns(int(network.Fd()), unix.CLONE_NEWNET), network.Close())
		}
		if err != nil {
			panic(err)
		}
		f()
	}()
	<-done
}

// root runs a script that must succeed on the machine.
func (m *machine) root(script string) string {
	m.t.Helper()
	m.Write(rig.Files{filepath.Join(m.Home, "script"): script})
	return m.Sh(`ssh root@127.0.0.1 sh -e <~/script`)
}

func (m *machine) await(what string, ready func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); !ready(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatalf("waited in vain for %s", what)
		}
	}
}
