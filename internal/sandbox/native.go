package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"

	"temper/internal/proc"
	"temper/internal/task"
)

// isolation is what bubblewrap is always told. Without the user namespace, root would keep its capabilities.
func isolation() []string {
	return []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session"}
}

// native is what a box on bubblewrap has on the host.
type native struct {
	plan Plan
	// pair is the host's end of a socket pair, over which the guest gets its sockets.
	pair, guestsEnd *os.File
	// info is the end of a pipe on which bubblewrap names the guest's process.
	info, infoEnd *os.File
	memory        memoryLimit
}

func (n *native) command(v *view) (*exec.Cmd, error) {
	program, found := n.plan.Env.LookPath("bwrap")
	if !found {
		return nil, errNoBubblewrap
	}
	var err error
	n.memory, err = newMemoryLimit(n.plan)
	if err != nil {
		return nil, err
	}
	n.pair, n.guestsEnd, err = socketPair()
	if err != nil {
		return nil, err
	}
	n.info, n.infoEnd, err = os.Pipe()
	if err != nil {
		return nil, err
	}
	// These folders are kept in memory.
	tmpfs := func(at string) []string { return []string{"--tmpfs", at} }
	if supportsSize(program) {
		tmpfs = func(at string) []string { return []string{"--size", fmt.Sprint(n.memory.bytes / 4), "--tmpfs", at} }
	}
	args := slices.Concat([]string{program}, isolation(),
		[]string{"--info-fd", "5", "--as-pid-1", "--proc", "/proc", "--dev", "/dev"}, tmpfs("/dev/shm"))
	if n.plan.Network == task.NetworkHost {
		args = append(args, "--share-net")
	}
	if os.Getuid() == 0 {
		// The kernel's settings are root's by ownership, with or without its capabilities.
		args = append(args, "--remount-ro", "/proc")
	}
	for _, m := range v.mounts {
		switch {
		case m.link != "":
			args = append(args, "--symlink", m.link, m.At)
		case m.Path == "":
			args = append(args, tmpfs(m.At)...)
		case m.layers != "":
			args = append(args, m.overlayArguments()...)
		case m.Writable:
			args = append(args, "--bind", m.Path, m.At)
		default:
			args = append(args, "--ro-bind", m.Path, m.At)
		}
	}
	args = n.memory.wrap(append(args, "--remount-ro", "/dev", "--remount-ro", "/", guestPath))
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.ExtraFiles = []string{}, []*os.File{n.guestsEnd, n.infoEnd}
	return cmd, nil
}

// supportsSize reports whether bubblewrap has --size, which came with version 0.7.
func supportsSize(program string) bool {
	ask := exec.Command(program, "--help")
	ask.Env = []string{}
	help, _ := ask.Output() // If it does not run, starting it says why.
	return bytes.Contains(help, []byte("--size"))
}

// guestProcess returns the id of the guest's process, as soon as there is one.
func (n *native) guestProcess() (int, error) {
	_, _ = n.guestsEnd.Close(), n.infoEnd.Close()
	var info struct {
		PID int `json:"child-pid"`
	}
	err := json.NewDecoder(n.info).Decode(&info)
	return info.PID, err
}

func (n *native) limit(pid int) error {
	err := n.memory.apply(n.plan.Env, pid)
	if err == nil || !n.plan.MemoryAsked {
		return nil
	}
	return &task.Problem{
		Cause: "sandbox.memory cannot be had in the native sandbox: " + err.Error(),
		Try:   "sign in so that systemd runs a manager for your user, use --sandbox=docker, or remove the setting",
	}
}

// outOfMemory returns what to tell the user if the limit has ended a process since the last call.
func (n *native) outOfMemory() string {
	if n == nil || !n.memory.hasKilled() {
		return ""
	}
	return fmt.Sprintf("a process was ended at the sandbox's limit of %s of memory (to raise it: sandbox.memory)",
		humanize.IBytes(n.memory.bytes))
}

func (n *native) release() {
	if n != nil {
		_, _, _, _ = n.pair.Close(), n.guestsEnd.Close(), n.info.Close(), n.infoEnd.Close()
		n.memory.release()
	}
}

var errNoBubblewrap = errors.New("bubblewrap (bwrap) is not installed")

// CheckNative says why the native back end does not work here. Success is noted in the folder state,
// if there is one, so that bubblewrap is tried only once for each boot.
func CheckNative(ctx context.Context, env proc.Env, state string) error {
	if runtime.GOOS != "linux" {
		return errors.New("it needs Linux")
	}
	program, found := env.LookPath("bwrap")
	if !found {
		return errNoBubblewrap
	}
	note, conditions := filepath.Join(state, "locks", "bubblewrap"), thisBoot(program)
	if known, _ := os.ReadFile(note); string(known) == conditions {
		return nil
	}
	args := append(isolation(), "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":")
	probe := exec.CommandContext(ctx, program, args...)
	probe.Env = []string{}
	if said, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("bubblewrap does not work here: %s", cmp.Or(task.Headline(string(said), 200), err.Error()))
	}
	_ = os.Mkdir(filepath.Dir(note), 0o700)
	_ = os.WriteFile(note, []byte(conditions), 0o600) // Without the note, the next start is only slower.
	return nil
}

// thisBoot sums up what decides which of bubblewrap's options work.
func thisBoot(program string) string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	// A home folder may be shared with a container, in which less is allowed.
	namespace, _ := os.Readlink("/proc/self/ns/mnt")
	return fmt.Sprintln(program, namespace, string(boot))
}
