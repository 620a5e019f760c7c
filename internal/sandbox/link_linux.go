package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"temper/internal/poll"
	"temper/internal/sandbox/network"
	"temper/internal/task"
)

// A native guest has no capability with which to make its link. While it starts, the host runs Temper in its network
// namespace for a moment, as that namespace's owner, and that process sends the sockets to the guest.

func socketPair() (_, _ *os.File, _ error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(fds[0]), "pair"), os.NewFile(uintptr(fds[1]), "pair"), nil
}

func sendFiles(files []*os.File) error {
	var fds []int
	for _, file := range files {
		// Fd would have the socket block, for the receiver too.
		raw, err := file.SyscallConn()
		if err != nil {
			return err
		}
		_ = raw.Control(func(fd uintptr) { fds = append(fds, int(fd)) }) // It is open.
	}
	defer runtime.KeepAlive(files)
	return unix.Sendmsg(pairFD, []byte{0}, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
}

// receiveFiles returns at least one file.
func receiveFiles() (files []*os.File, err error) {
	control, size := make([]byte, 256), 0
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, size, _, _, err = unix.Recvmsg(pairFD, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size]) // Then there are no files.
	for _, message := range messages {
		fds, _ := unix.ParseUnixRights(&message) // Then it holds no files.
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if len(files) == 0 && err == nil {
		err = io.ErrUnexpectedEOF
	}
	return files, err
}

// initGuest is the first thing that a guest does. It returns the function that gets its sockets.
func initGuest(args []string) (func() ([]*os.File, error), error) {
	if len(args) == 2 {
		// A container's guest starts as root, with a kind of link and a user.
		sockets, err := makeSockets(args[0])
		return func() ([]*os.File, error) { return sockets, err }, becomeUser(args[1])
	}
	syscall.CloseOnExec(holdFD)
	syscall.CloseOnExec(pairFD)
	return receiveFiles, nil
}

// link sends the guest its sockets, if it is to have any. A Go program cannot enter a user namespace by itself.
func (n *native) link(pid int) error {
	if !n.plan.wantsSockets() {
		return nil
	}
	nsenter, found := n.plan.Env.LookPath("nsenter")
	if !found {
		nsenter = "/usr/bin/nsenter"
	}
	self, err := guestProgram()
	if err != nil {
		return err
	}
	// The owner has its capabilities only once bubblewrap has mapped the user and then the group,
	// which it does right away.
	_ = poll.Until(context.Background(), 200*time.Microsecond, func() (bool, error) {
		groups, err := os.ReadFile(fmt.Sprintf("/proc/%d/gid_map", pid))
		return len(groups) > 0, err // If the guest has gone, the next step says so.
	})
	namespace, err := os.Open(fmt.Sprintf("/proc/%d/ns/net", pid))
	if err != nil {
		return fmt.Errorf("find its network: %w", err)
	}
	defer namespace.Close()
	fd, err := unix.IoctlRetInt(int(namespace.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return fmt.Errorf("find the owner of its network: %w", err)
	}
	owner := os.NewFile(uintptr(fd), "owner")
	defer owner.Close()
	cmd := exec.Command(nsenter, "--preserve-credentials", "--user=/proc/self/fd/3", "--net=/proc/self/fd/5",
		self, linkMode, n.plan.linkKind())
	// The socket pair is at pairFD there too.
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{}, []*os.File{owner, n.pair, namespace}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if said, err := cmd.CombinedOutput(); err != nil {
		return errors.New(cmp.Or(task.Headline(string(said), 200), err.Error()))
	}
	return nil
}

// sendSockets runs in a native box's network namespace.
func sendSockets(kind string) error {
	if _, err := unix.GetsockoptInt(pairFD, unix.SOL_SOCKET, unix.SO_TYPE); err != nil {
		return errors.New(linkMode + " is for Temper's own use")
	}
	sockets, err := makeSockets(kind)
	if err != nil {
		return err
	}
	return sendFiles(sockets)
}

// makeSockets returns the tap on loopback, and then the link if there is to be one.
func makeSockets(kind string) ([]*os.File, error) {
	network.OpenLowPorts()
	tap, err := network.TapLoopback()
	if err != nil || kind == noLink {
		return []*os.File{tap}, err
	}
	link, err := network.Attach(kind == linkBoth)
	return []*os.File{tap, link}, err
}
