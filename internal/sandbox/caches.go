package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"temper/internal/stack"
	"temper/internal/task"
)

// A native box starts from the user's own caches. Each is the lowest layer of an overlay file system, whose top layer
// is the box's own and takes all that is written. A layer between them hides what the ecosystem does not allow.

// borrowCaches mounts the user's caches, where the system can do that.
func (v *view) borrowCaches() {
	if v.plan.EmptyCaches {
		return
	}
	var mounts []mount
	for _, name := range slices.Sorted(maps.Keys(v.settings.Caches)) {
		cache := v.settings.Caches[name]
		m := mount{
			Mount:  Mount{Path: resolve(cache.Folder), At: filepath.Join(v.home, name)},
			layers: filepath.Join(v.plan.Dir, "caches", strings.ReplaceAll(name, "/", "-")),
		}
		if v.mayBorrow(m) && makeLayers(m, cache.Only) == nil {
			mounts = append(mounts, m)
		}
	}
	if len(mounts) == 0 || !v.canMount(mounts) {
		return
	}
	for _, m := range mounts {
		v.mounts = append(slices.DeleteFunc(v.mounts, func(old mount) bool { return old.At == m.At }), m)
	}
}

func (v *view) mayBorrow(m mount) bool {
	info, err := os.Stat(m.Path)
	// Another user's files could not be copied to the top layer.
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() || !v.mayShow(m.Path) {
		return false
	}
	overlaps := func(dir string) bool { return Within(resolve(dir), m.Path) || Within(m.Path, resolve(dir)) }
	isWritten := func(dir string) bool { return Within(dir, m.At) }
	return !slices.ContainsFunc(append([]string{v.plan.Project, v.plan.Dir}, v.plan.Hide...), overlaps) &&
		!slices.ContainsFunc(v.plan.Write, isWritten)
}

// makeLayers keeps what the box has written, and makes the rest anew. The kernel may not be done with the last box's.
func makeLayers(m mount, only []string) error {
	mask := filepath.Join(m.layers, "mask")
	err := errors.Join(os.MkdirAll(filepath.Join(m.layers, "own"), 0o700),
		emptyFolder(filepath.Join(m.layers, "work")), emptyFolder(mask))
	if err != nil || only == nil {
		return err
	}
	return hideAllBut(m.Path, mask, only)
}

// hideAllBut fills the folder mask so that, laid over dir, it leaves only the paths that match the patterns.
func hideAllBut(dir, mask string, patterns []string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		var inner []string
		for _, pattern := range patterns {
			if first, rest, _ := strings.Cut(pattern, "/"); stack.MatchAny(entry.Name(), first) {
				inner = append(inner, rest)
			}
		}
		switch over := filepath.Join(mask, entry.Name()); {
		case slices.Contains(inner, ""):
		case len(inner) == 0 || !entry.IsDir():
			// To an overlay file system, this device is a deleted file.
			err = syscall.Mknod(over, syscall.S_IFCHR, 0)
		default:
			err = os.Mkdir(over, 0o755)
			if err == nil {
				err = hideAllBut(filepath.Join(dir, entry.Name()), over, inner)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// overlayArguments are bubblewrap's for a mount with layers.
func (m mount) overlayArguments() []string {
	layer := func(name string) string { return filepath.Join(m.layers, name) }
	return []string{
		"--overlay-src", m.Path, "--overlay-src", layer("mask"), "--overlay", layer("own"), layer("work"), m.At,
	}
}

// canMount tries the mounts, once for each boot. They need bubblewrap 0.11, Linux 5.11 and a file system that suits.
func (v *view) canMount(mounts []mount) bool {
	program, _ := v.plan.Env.LookPath("bwrap")
	args := append(isolation(), "--ro-bind", "/", "/", "--tmpfs", "/dev")
	trials := slices.Clone(mounts)
	for i := range trials {
		trials[i].At, trials[i].layers = fmt.Sprint("/dev/", i), filepath.Join(v.plan.Dir, "caches", "trial",
			fmt.Sprint(i))
		args = append(args, trials[i].overlayArguments()...)
	}
	note, conditions := filepath.Join(v.plan.Dir, "caches", "tried"), fmt.Sprintln(thisBoot(program), args)
	known, _ := os.ReadFile(note)
	if result, tried := strings.CutPrefix(string(known), conditions); tried {
		return result == "true"
	}
	for _, m := range trials {
		if makeLayers(m, nil) != nil {
			return false
		}
	}
	probe := exec.Command(program, append(args, "/bin/sh", "-c", ":")...)
	probe.Env = []string{}
	works := probe.Run() == nil
	// Without the note, the next start is only slower.
	_ = os.WriteFile(note, fmt.Append([]byte(conditions), works), 0o600)
	return works
}

// KeepsOnlyDownloads reports whether the box's home holds nothing that an installation may need, such as a browser
// that a package has fetched. With no box, there is only the user's home, which all commands share.
func (b *Box) KeepsOnlyDownloads() bool {
	if b == nil {
		return true
	}
	known := slices.Collect(maps.Keys(b.view.settings.Caches))
	for _, ecosystem := range b.plan.Stacks.Ecosystems() {
		known = append(known, ecosystem.Caches...)
	}
	entries, _ := os.ReadDir(filepath.Join(b.view.ownHome(), ".cache"))
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return !slices.ContainsFunc(known, func(cache string) bool { return Within(".cache/"+entry.Name(), cache) })
	})
}

// Offline reports whether commands can reach no host but the model's and this machine's.
func (p Plan) Offline() bool {
	return p.Confines() && p.Network == task.NetworkNone && len(p.Hosts) == 0
}
