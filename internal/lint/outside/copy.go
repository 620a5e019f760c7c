package outside

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lint"
)

// copyNeighbours copies the program's own files, wherever they are, and what else it may read in and below a folder.
func (inv *invocation) copyNeighbours(dir string) error {
	var names []string
	if len(inv.copied) == 0 {
		names = slices.Clone(inv.files)
		for _, name := range inv.projectPaths() {
			if inv.anywhere != nil && inv.anywhere(name) {
				names = append(names, name)
			}
		}
	}
	if inv.neighbours != nil && !inv.copied[dir] {
		inv.copied[dir] = true
		_ = fs.WalkDir(inv.Files, dir, func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && name != dir &&
				(inv.copied[name] || strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
				return fs.SkipDir
			case !entry.IsDir() && inv.neighbours(name):
				names = append(names, name)
			}
			return nil
		})
	}
	for _, name := range names {
		if inv.copied[name] || inv.isTemplate(name) {
			continue
		}
		inv.copied[name] = true
		if err := copyFile(inv.Files, name, filepath.Join(inv.copy, name)); err != nil {
			return err
		}
	}
	if inv.installs != "" && exists(filepath.Join(inv.Root, dir, inv.installs)) {
		// Without the link, the program says what it lacks.
		_ = os.Symlink(filepath.Join(inv.Root, dir, inv.installs), filepath.Join(inv.copy, dir, inv.installs))
	}
	return nil
}

// copyFile passes over what is not a plain file that can be read. The program says so, if it needs that.
func copyFile(files fs.FS, name, to string) error {
	info, err := fs.Stat(files, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > lint.MaxMegabytes<<20 {
		return nil
	}
	text, err := fs.ReadFile(files, name)
	if err != nil {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(to), 0o755), os.WriteFile(to, text, 0o644))
}

// projectPaths returns the files of the first file's project.
func (inv *invocation) projectPaths() []string {
	if project := lint.ProjectOf(inv.Files, inv.files[0]); project != nil {
		return project.Paths
	}
	return inv.files
}

// installedIn returns the folders that the program has installed things into, anywhere in the project.
func (inv *invocation) installedIn() (dirs []string) {
	seen := map[string]bool{}
	for _, name := range slices.Concat(inv.files, inv.projectPaths()) {
		if dir := path.Dir(name); inv.anywhere(name) && !seen[dir] {
			seen[dir] = true
			dirs = append(dirs, filepath.Join(inv.Root, dir, inv.installs))
		}
	}
	return slices.DeleteFunc(dirs, func(dir string) bool { return !exists(dir) })
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// pythonsOf returns the environment that pip or pipx has put a program into, and the Python which that is made from.
// Either may lie where a sandbox shows nothing.
func pythonsOf(program string) (dirs []string) {
	for range 2 {
		target, _ := filepath.EvalSymlinks(program) // A path that leads nowhere has no such folder.
		prefix := filepath.Dir(filepath.Dir(target))
		if libraries, _ := filepath.Glob(filepath.Join(prefix, "lib", "python3*")); len(libraries) == 0 ||
			slices.Contains([]string{"/", "usr", ".local"}, filepath.Base(prefix)) {
			break
		}
		dirs, program = append(dirs, prefix), filepath.Join(prefix, "bin", "python3")
	}
	return slices.Compact(dirs)
}
