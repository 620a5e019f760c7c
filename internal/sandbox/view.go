package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"temper/internal/proc"
	"temper/internal/stack/registry"
	"temper/internal/task"
)

// A view is all that is there inside a box.
type view struct {
	plan Plan
	// home is where the box's own home folder is inside. It takes the place of the user's.
	home   string
	mounts []mount
	// settings are the package managers'. They lack the gateway's addresses until the box is ready.
	settings *registry.Settings
	// covers has, for each file of the host's that is replaced inside, the file that replaces it.
	covers map[string]string
	// proxies are the variables that lead tools to the gateway.
	proxies proc.Env
}

// A mount without a Path is an empty folder, or else a link.
type mount struct {
	Mount
	link string
	// layers, if set, is the folder of those that lie over Path; see caches.go.
	layers string
}

// prepare works out a plan's view, and readies the box's folder for it. guest is Temper's binary for inside.
func prepare(plan Plan, guest string) (*view, error) {
	v := &view{plan: plan, home: filepath.Clean(plan.Env["HOME"]), covers: map[string]string{}}
	isMounted := slices.ContainsFunc(plan.Mounts, func(m Mount) bool { return m.Path == v.home })
	if !filepath.IsAbs(v.home) || v.home == "/" || v.home == "/tmp" || isMounted {
		v.home = "/.temper/home"
	}
	if err := errors.Join(emptyFolder(plan.temp()), emptyFolder(v.settingsDir()), v.clearHome()); err != nil {
		return nil, err
	}
	v.settings = v.translate(registry.Route{})
	v.add(Mount{At: "/tmp"}, Mount{Path: v.ownHome(), At: v.home, Writable: true},
		Mount{Path: plan.temp(), Writable: true}, Mount{Path: guest, At: guestPath})
	v.add(plan.Mounts...)
	if plan.Own != "" {
		if err := os.MkdirAll(plan.Own, 0o700); err != nil {
			return nil, err
		}
		v.add(Mount{Path: plan.Own, Writable: true})
	}
	for _, path := range plan.Write {
		if v.mayShow(path) {
			v.add(Mount{Path: path, Writable: true})
		}
	}
	if plan.Backend == task.SandboxNative {
		v.showSystem()
		v.showToolchains()
	}
	for _, path := range plan.Read {
		v.showNamed(path)
	}
	for inside, folder := range v.settings.Downloads {
		v.add(Mount{Path: folder, At: inside})
	}
	if plan.Backend == task.SandboxNative {
		v.borrowCaches()
	}
	if err := v.addFiles(); err != nil {
		return nil, err
	}
	v.mask()
	if err := v.coverSettings(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(v.mounts, func(a, b mount) int { return cmp.Compare(len(a.At), len(b.At)) })
	return v, v.makeMountPoints()
}

// addFiles mounts the plan's Files, but for those that the user wants as they are.
func (v *view) addFiles() error {
	for i, path := range slices.Sorted(maps.Keys(v.plan.Files)) {
		if slices.ContainsFunc(v.plan.Unfiltered, func(named string) bool { return Within(named, path) }) {
			continue
		}
		file := filepath.Join(v.settingsDir(), fmt.Sprint("file-", i))
		if err := writePublic(file, []byte(v.plan.Files[path])); err != nil {
			return err
		}
		v.add(Mount{Path: file, At: path})
	}
	return nil
}

func emptyFolder(dir string) error {
	if err := RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o700)
}

// add mounts paths, each in the place of any that was there.
func (v *view) add(mounts ...Mount) {
	for _, m := range mounts {
		m.At = cmp.Or(m.At, m.Path)
		if m.Path != "" {
			m.Path = resolve(m.Path)
		}
		v.mounts = append(slices.DeleteFunc(v.mounts, func(old mount) bool { return old.At == m.At }), mount{Mount: m})
	}
}

// mountAt returns the innermost mount that a path inside lies in.
func (v *view) mountAt(path string) (found mount) {
	for _, m := range v.mounts {
		if Within(m.At, path) && len(m.At) > len(found.At) {
			found = m
		}
	}
	return found
}

// shows reports whether a path inside is the host's.
func (v *view) shows(path string) bool {
	m := v.mountAt(path)
	return m.link != "" || m.Path != "" && m.At != v.home
}

// mayShow reports whether a path is a file or a folder that can be shown without giving away the home folder.
func (v *view) mayShow(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) || !info.IsDir() && !info.Mode().IsRegular() {
		return false
	}
	if Within("/proc", path) || Within("/dev", path) {
		return false
	}
	target := resolve(path)
	if Within(v.plan.Project, path) && !Within(v.plan.Project, target) && !isEnvironment(v.plan.Stacks, target) {
		return false // Anyone may have committed that link.
	}
	if info.IsDir() && Within("/run", target) && !Within("/run/media", target) {
		return false // The host's services listen there.
	}
	// A container's system is its image's.
	foreign := v.plan.Backend == task.SandboxDocker &&
		slices.ContainsFunc(systemFolders(), func(dir string) bool { return Within(dir, path) })
	return !foreign && target != "/tmp" && !Within(target, resolve(v.plan.Env["HOME"]))
}

// show lets a path be read.
func (v *view) show(path string) {
	path = filepath.Clean(path)
	if !v.shows(path) && v.mayShow(path) {
		v.add(Mount{Path: path})
	}
}

// mask covers what is to be hidden, wherever a mount would bring it along.
func (v *view) mask() {
	hidden := append(slices.Clone(v.plan.Hide), v.plan.Project, v.plan.Env["HOME"],
		"/run/docker.sock", strings.TrimPrefix(v.plan.Env["DOCKER_HOST"], "unix://"))
	if v.plan.Backend == task.SandboxNative {
		hidden = append(hidden, v.systemSecrets()...)
	}
	shown := slices.Clone(v.mounts)
	for _, path := range hidden {
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		path = resolve(path)
		for _, at := range v.placesOf(path, shown, slices.Contains(v.plan.Hide, path)) {
			cover := Mount{At: at}
			if !info.IsDir() {
				cover.Path = os.DevNull
			}
			v.add(cover)
		}
	}
}

// placesOf returns where the mounts bring along a path of the host's. A mount of that very path
// counts only if itself is true.
func (v *view) placesOf(path string, mounts []mount, itself bool) (places []string) {
	for _, m := range mounts {
		if m.Path == "" || m.Path == path && !itself || !Within(m.Path, path) {
			continue
		}
		if at := m.At + strings.TrimPrefix(path, m.Path); v.mountAt(at) == m {
			places = append(places, at)
		}
	}
	return places
}

// makeMountPoints makes the places for the mounts within the box's home. Left to the back end, that would
// follow any link that an earlier command has put on the way.
func (v *view) makeMountPoints() error {
	for _, m := range v.mounts {
		if m.At == v.home || v.mountAt(filepath.Dir(m.At)).At != v.home {
			continue
		}
		info, err := os.Stat(m.Path)
		if _, err := v.place(strings.TrimPrefix(m.At, v.home), err != nil || info.IsDir()); err != nil {
			return err
		}
	}
	return nil
}

// place makes a folder or a new empty file in the box's home, with only folders on the way to it, and
// returns its path on the host.
func (v *view) place(name string, folder bool) (string, error) {
	path, parts := v.ownHome(), strings.Split(strings.Trim(name, "/"), "/")
	for i, part := range parts {
		path = filepath.Join(path, part)
		if !folder && i == len(parts)-1 {
			return path, errors.Join(RemoveAll(path), os.WriteFile(path, nil, 0o600))
		}
		if info, err := os.Lstat(path); err == nil && info.IsDir() && info.Mode().Perm()&0o700 == 0o700 {
			continue
		}
		if err := errors.Join(RemoveAll(path), os.Mkdir(path, 0o755)); err != nil {
			return "", err
		}
	}
	return path, nil
}

// Within is task.Holds for a folder that may be unset.
func Within(dir, path string) bool { return dir != "" && task.Holds(dir, path) }

// resolve returns where a path leads, or the path itself if it leads nowhere.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// RemoveAll also removes what a tool has made read-only, as Go does with its module cache.
func RemoveAll(name string) error {
	if err := os.RemoveAll(name); errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(name, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	return os.RemoveAll(name)
}
