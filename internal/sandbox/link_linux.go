package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"temper/internal/sandbox/network"
	"temper/internal/task"
)

// A native guest has no capability with which to make its link. It sends the host its network namespace, the host
// runs Temper there for a moment as that namespace's owner, and that process sends the sockets back to the guest.

// socketPair returns the host's end, which learns who has sent a message, and the guest's.
func socketPair() (host, guest *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	err = unix.SetsockoptInt(fds[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1)
	return os.NewFile(uintptr(fds[0]), "pair"), os.NewFile(uintptr(fds[1]), "pair"), err
}

func sendFiles(socket int, files ...*os.File) error {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	return unix.Sendmsg(socket, []byte{0}, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
}

// receiveFiles returns at least one file, and the sender if the socket tells.
func receiveFiles(socket int) (files []*os.File, sender int, err error) {
	control, size := make([]byte, 256), 0
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, size, _, _, err = unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size]) // Then there are no files.
	for _, message := range messages {
		if who, err := unix.ParseUnixCredentials(&message); err == nil {
			sender = int(who.Pid)
		}
		fds, _ := unix.ParseUnixRights(&message) // It may be the other kind.
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	if len(files) == 0 {
		return nil, 0, cmp.Or(err, io.ErrUnexpectedEOF)
	}
	return files, sender, nil
}

// arrive is the first thing that a guest does. It returns the way to its sockets.
func arrive(args []string) (func() ([]*os.File, error), error) {
	if len(args) == 2 {
		// A container's guest starts as root, with a kind of link and a user.
		sockets, err := makeSockets(args[0])
		return func() ([]*os.File, error) { return sockets, err }, becomeUser(args[1])
	}
	if len(args) == 0 {
		return nil, nil
	}
	syscall.CloseOnExec(holdFD)
	syscall.CloseOnExec(pairFD)
	namespace, err := os.Open("/proc/self/ns/net")
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	return func() ([]*os.File, error) {
		files, _, err := receiveFiles(pairFD)
		return files, err
	}, sendFiles(pairFD, namespace)
}

func (n *native) awaitGuest() (startedGuest, error) {
	_ = n.guestsEnd.Close()
	files, pid, err := receiveFiles(int(n.pair.Fd()))
	if err != nil {
		return startedGuest{}, err
	}
	return startedGuest{pid: pid, namespace: files[0]}, nil
}

// link has the guest sent its sockets, if it is to have any. A Go program cannot enter a user namespace by itself.
func (n *native) link(guest startedGuest) error {
	defer guest.namespace.Close()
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
	fd, err := unix.IoctlRetInt(int(guest.namespace.Fd()), unix.NS_GET_USERNS)
	if err != nil {
		return fmt.Errorf("find the owner of its network: %w", err)
	}
	owner := os.NewFile(uintptr(fd), "owner")
	defer owner.Close()
	cmd := exec.Command(nsenter, "--preserve-credentials", "--user=/proc/self/fd/3", "--net=/proc/self/fd/5",
		self, linkMode, n.plan.linkKind())
	// The socket pair is at pairFD there too.
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{}, []*os.File{owner, n.pair, guest.namespace}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if said, err := cmd.CombinedOutput(); err != nil {
		return errors.New(cmp.Or(task.Headline(string(said), 200), err.Error()))
	}
	return nil
}

// sendSockets runs in a native box's network namespace.
func sendSockets(kind string) error {
	if _, err := unix.GetsockoptInt(pairFD, unix.SOL_SOCKET, unix.SO_PASSCRED); err != nil {
		return errors.New(linkMode + " is for Temper's own use")
	}
	sockets, err := makeSockets(kind)
	if err != nil {
		return err
	}
	return sendFiles(pairFD, sockets...)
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
