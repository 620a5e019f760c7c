package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/prometheus/procfs"

	"temper/internal/poll"
	"temper/internal/proc"
	"temper/internal/task"
)

// A memoryLimit caps all that runs in a native box, through a control group: one below Temper's own where that may
// be made, and else one that systemd makes.
type memoryLimit struct {
	bytes uint64
	asked bool
	// made is the group that Temper has made, and group the one that the box is in.
	made, group string
	kills       string
}

// newMemoryLimit leaves a quarter of the machine's memory to all else, unless the user has named a size.
func newMemoryLimit(plan Plan) (memoryLimit, error) {
	m := memoryLimit{asked: plan.MemoryAsked}
	if m.asked {
		bytes, err := units.RAMInBytes(plan.Memory)
		if err != nil {
			return m, fmt.Errorf("read sandbox.memory: %w", err)
		}
		m.bytes = uint64(bytes)
	} else {
		total, err := machineMemory()
		if err != nil {
			return m, fmt.Errorf("read the size of the machine's memory: %w", err)
		}
		m.bytes = total / 4 * 3 &^ (1<<20 - 1)
	}
	own := groupOf(os.Getpid())
	dir := filepath.Join(own, newGroupName())
	if own == "" || os.Mkdir(dir, 0o755) != nil {
		return m, nil
	}
	size := fmt.Sprint(m.bytes)
	if set(dir, "memory.max", size) != nil && set(dir, "memory.limit_in_bytes", size) != nil {
		_ = os.Remove(dir)
		return m, nil
	}
	// The kernel may keep no account of swap.
	_, _ = set(dir, "memory.swap.max", "0"), set(dir, "memory.memsw.limit_in_bytes", size)
	m.made = dir
	return m, nil
}

func newGroupName() string { return "temper-" + strings.ToLower(rand.Text()[:10]) }

func set(group, name, value string) error {
	file, err := os.OpenFile(filepath.Join(group, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteString(value)
	return errors.Join(err, file.Close())
}

// groupOf returns the folder of the control group that counts a process's memory, or "".
func groupOf(pid int) (dir string) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return ""
	}
	groups, _ := process.Cgroups() // Then there is none.
	for _, group := range groups {
		if slices.Contains(group.Controllers, "memory") {
			return filepath.Join("/sys/fs/cgroup/memory", group.Path)
		} else if group.HierarchyID == 0 && exists("/sys/fs/cgroup/cgroup.controllers") {
			dir = filepath.Join("/sys/fs/cgroup", group.Path)
		}
	}
	return dir
}

// wrap has a command remove the group when it ends, which it does also after Temper is killed.
func (m *memoryLimit) wrap(argv []string) []string {
	if m.made == "" {
		return argv
	}
	return append([]string{"/bin/sh", "-c", `"$@"; ended=$?; rmdir "$0" 2>/dev/null; exit $ended`, m.made}, argv...)
}

func (m *memoryLimit) release() {
	if m.made != "" {
		_ = os.Remove(m.made)
	}
}

// apply puts a process under the limit, with all that it starts from now on.
func (m *memoryLimit) apply(env proc.Env, pid int) error {
	if m.made != "" {
		m.group = m.made
		return set(m.made, "cgroup.procs", strconv.Itoa(pid))
	}
	if !m.asked && hasLimit(groupOf(pid)) {
		return nil // A scope would take the box out from under the limit that Temper itself has been given.
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	scope := newGroupName() + ".scope"
	if err := m.startScope(ctx, env, scope, pid); err != nil {
		return err
	}
	// systemd moves the process a moment after it has answered.
	_ = poll.Until(ctx, time.Millisecond, func() (bool, error) {
		groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
		return strings.Contains(string(groups), scope), nil
	})
	group := groupOf(pid)
	if filepath.Base(group) != scope || !exists(group, "memory.stat") {
		return errors.New("systemd does not let this user limit memory")
	}
	m.group = group
	return nil
}

func hasLimit(group string) bool {
	limit, err := os.ReadFile(filepath.Join(group, "memory.max"))
	return group != "" && err == nil && string(limit) != "max\n"
}

func (m *memoryLimit) startScope(ctx context.Context, env proc.Env, scope string, pid int) error {
	manager := "--user"
	if os.Getuid() == 0 {
		manager = "--system"
	}
	program, found := env.LookPath("busctl")
	if !found || !exists("/run/systemd/system") {
		return errors.New("this user may make no control group, and systemd is not running")
	}
	// With Delegate, systemd does not end the whole scope when one process runs out of memory.
	cmd := exec.CommandContext(ctx, program, manager, "call", "org.freedesktop.systemd1", "/org/freedesktop/systemd1",
		"org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))", scope, "fail", "5",
		"PIDs", "au", "1", strconv.Itoa(pid), "MemoryMax", "t", fmt.Sprint(m.bytes), "MemorySwapMax", "t", "0",
		"Delegate", "b", "true", "CollectMode", "s", "inactive-or-failed", "0")
	cmd.Env = env.Only("XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS").List()
	if said, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("systemd made no control group: %s", cmp.Or(task.Headline(string(said), 200), err.Error()))
	}
	return nil
}

// hasKilled reports whether the limit has ended a process since the last call.
func (m *memoryLimit) hasKilled() bool {
	if m.group == "" {
		return false
	}
	for _, name := range []string{"memory.events", "memory.oom_control"} {
		text, _ := os.ReadFile(filepath.Join(m.group, name)) // Each version of control groups has one of them.
		for line := range strings.Lines(string(text)) {
			if kills, found := strings.CutPrefix(strings.TrimSpace(line), "oom_kill "); found {
				before := cmp.Or(m.kills, "0")
				m.kills = kills
				return kills != before
			}
		}
	}
	return false
}

func machineMemory() (uint64, error) {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	info, err := system.Meminfo()
	if err != nil {
		return 0, err
	}
	if info.MemTotalBytes == nil {
		return 0, errors.ErrUnsupported
	}
	return *info.MemTotalBytes, nil
}
