package writes

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call is a system call by which a traced program, or a child of its, is about to change a disk.
type call struct {
	// path is the file that it writes to, or the folder that it changes.
	path string
	// needsSpace is false for a call that works on a full disk.
	needsSpace bool
}

// The system calls that are traced, with the argument that is a descriptor for the call's path.
var traced = map[uint32]struct { //nolint:gochecknoglobals // It is a constant.
	descriptor int
	needsSpace bool
}{
	unix.SYS_WRITE: {0, true}, unix.SYS_PWRITE64: {0, true}, unix.SYS_COPY_FILE_RANGE: {2, true},
	unix.SYS_FSYNC:   {0, true},
	unix.SYS_MKDIRAT: {0, true}, unix.SYS_SYMLINKAT: {1, true}, unix.SYS_LINKAT: {2, true},
	unix.SYS_RENAMEAT: {2, false}, unix.SYS_RENAMEAT2: {2, false}, unix.SYS_UNLINKAT: {0, false},
}

// launcherName is argv[0] of this test binary when it is to become a traced program.
const launcherName = "traced"

// launchIfAsked has the kernel hold each traced call until the parent has answered for it, and runs the program.
func launchIfAsked() {
	if os.Args[0] != launcherName {
		return
	}
	runtime.LockOSThread()
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for number := range traced {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		panic(err)
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		panic(errno)
	}
	const parent = 3
	if err := errors.Join(unix.Sendmsg(parent, []byte{0}, unix.UnixRights(int(listener)), nil, 0),
		unix.Close(parent)); err != nil {
		panic(err)
	}
	panic(syscall.Exec(os.Args[1], os.Args[1:], os.Environ()))
}

// trace runs a command, and asks answer about each call. That returns the error to fail it with, or zero.
// It returns once the command's descendants have ended too.
func trace(cmd *exec.Cmd, answer func(call) syscall.Errno) error {
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(sockets[0])
	theirs := os.NewFile(uintptr(sockets[1]), "socket")
	cmd.Path, cmd.Args, cmd.ExtraFiles = "/proc/self/exe", append([]string{launcherName},
		cmd.Args...), []*os.File{theirs}
	if err := errors.Join(cmd.Start(), theirs.Close()); err != nil {
		return err
	}
	listener, err := receive(sockets[0])
	if err != nil {
		return fmt.Errorf("this kernel does not let a program's system calls be answered: %w", err)
	}
	defer unix.Close(listener)
	ended := make(chan time.Time, 1)
	go func() {
		_ = cmd.Wait()
		ended <- time.Now()
	}()
	// An orphan that nothing reaps keeps the listener open on some kernels, so the end is also a quiet second.
	for {
		ready := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		count, err := unix.Poll(ready, 1000)
		switch {
		case err != nil || ready[0].Revents&unix.POLLERR != 0:
			// The kernel reports a signal that came while it waited for the listener's lock as POLLERR.
		case ready[0].Revents&unix.POLLIN != 0:
			answerOne(listener, answer)
		case count > 0 || len(ended) > 0:
			<-ended
			return nil
		}
	}
}

func receive(socket int) (int, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil || size == 0 {
		return 0, errors.Join(err, errors.New("the launcher has failed"))
	}
	messages, err := unix.ParseSocketControlMessage(control[:size])
	if err != nil {
		return 0, err
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return 0, err
	}
	return descriptors[0], nil
}

// answerOne uses the kernel's struct seccomp_notif and struct seccomp_notif_resp.
func answerOne(listener int, answer func(call) syscall.Errno) {
	var asked struct {
		id                       uint64
		pid, flags, number, arch uint32
		pointer                  uint64
		args                     [6]uint64
	}
	ioctl := func(request uintptr, data unsafe.Pointer) bool {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), request, uintptr(data))
		return errno == 0
	}
	if !ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&asked)) {
		return // Its process has been killed.
	}
	reply := struct {
		id, value uint64
		errno     int32
		flags     uint32
	}{id: asked.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	kind := traced[asked.number]
	link := fmt.Sprintf("/proc/%d/fd/%d", asked.pid, asked.args[kind.descriptor])
	if int32(asked.args[kind.descriptor]) == unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/cwd", asked.pid)
	}
	path, _ := os.Readlink(link)
	onDisk := strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "/memfd:") && !strings.HasPrefix(path, "/dev/")
	if onDisk {
		if errno := answer(call{path: path, needsSpace: kind.needsSpace}); errno != 0 {
			reply.errno, reply.flags = -int32(errno), 0
		}
	}
	ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&reply))
}
