package sandbox

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"temper/internal/task"
)

// guestID is the user inside a container that root has started.
const guestID = 65532

// changesOwner reports whether root's files must belong to the container's user while a command runs.
func (p Plan) changesOwner() bool { return p.Backend == task.SandboxDocker && os.Getuid() == 0 }

// containerUser returns who runs the commands in a container.
func containerUser() string {
	if os.Getuid() == 0 {
		return fmt.Sprintf("%d:%[1]d", guestID)
	}
	return fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
}

// runArguments start every container: one that has no capabilities, and is removed when it ends.
func runArguments(user string) []string {
	return []string{
		"run", "--rm", "--pull", "never", "--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges",
		"--log-driver", "none", "--no-healthcheck", "--label", label, "--user", user,
	}
}

// containerName is a container's host name on the private network.
const containerName = "sandbox"

func container(plan Plan, v *view) (*exec.Cmd, error) {
	args, command := append(runArguments(containerUser()), "--network", plan.Network), []string{plan.ImageID}
	if plan.Network == task.NetworkPrivate {
		// Docker's own networks lead to the host. The guest makes the link, and becomes the user before any command.
		args = append(runArguments("0:0"), "--network", task.NetworkNone, "--hostname", containerName)
		for _, capability := range []string{"NET_ADMIN", "NET_RAW", "SETUID", "SETGID", "SETPCAP", "DAC_OVERRIDE"} {
			args = append(args, "--cap-add", capability)
		}
		kind := plan.linkKind()
		if kind == linkBoth {
			args = append(args, "--sysctl", "net.ipv6.conf.all.disable_ipv6=0")
		}
		command = append(command, kind, containerUser())
	}
	args = append(args, "--interactive", "--entrypoint", guestPath, "--workdir", "/",
		"--memory", plan.Memory, "--memory-swap", plan.Memory, "--pids-limit", strconv.Itoa(plan.Processes))
	for _, m := range v.mounts {
		if m.Path == "" {
			args = append(args, "--tmpfs", m.At+":exec,mode=1777")
			continue
		}
		var option strings.Builder
		fields := []string{"type=bind", "source=" + m.Path, "target=" + m.At, fmt.Sprint("readonly=", !m.Writable)}
		_ = csv.NewWriter(&option).WriteAll([][]string{fields})
		args = append(args, "--mount", strings.TrimSuffix(option.String(), "\n"))
	}
	return Docker{plan.Env}.command(append(args, command...)...)
}

// guestProgram returns a build of Temper that runs on Linux.
func guestProgram() (string, error) {
	self, err := os.Executable()
	if err != nil || runtime.GOOS == "linux" {
		return self, err
	}
	if _, err := os.Stat(self + "-linux"); err != nil {
		return "", fmt.Errorf("a container needs Temper's Linux build as %s-linux, which make build-guest makes", self)
	}
	return self + "-linux", nil
}

// chownWritable gives what one user owns in the writable mounts to another. It follows no link.
func (v *view) chownWritable(from, to int) error {
	var err error
	for _, m := range v.mounts {
		if !m.Writable || m.Path == "" {
			continue
		}
		err = errors.Join(err, filepath.WalkDir(m.Path, func(name string, entry fs.DirEntry, err error) error {
			var info fs.FileInfo
			if err == nil {
				info, err = entry.Info()
			}
			isReadOnly := func(inner mount) bool { return inner.At == name && !inner.Writable }
			switch {
			case err != nil:
				return nil // It has gone meanwhile.
			case entry.IsDir() && slices.ContainsFunc(v.mounts, isReadOnly):
				return fs.SkipDir
			case int(info.Sys().(*syscall.Stat_t).Uid) == from:
				return os.Lchown(name, to, to)
			}
			return nil
		}))
	}
	return err
}
