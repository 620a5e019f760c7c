package node

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"temper/internal/stack"
)

// hiddenLock is what npm writes when it has finished installing. It says what is in the folder.
const hiddenLock = "node_modules/.package-lock.json"

// usersModules returns what the user's npm has installed, if that was for this lock file and nothing has changed it
// since. The script has npm check it against the lock file, and run the scripts that a new installation would.
func usersModules(p stack.Project, lock, rebuild string) (paths []string, script string) {
	home := filepath.Join(p.Home, p.Dir)
	for _, name := range []string{"package.json", lock} {
		if own, err := os.ReadFile(filepath.Join(home, name)); err != nil || string(own) != p.Read(name) {
			return nil, ""
		}
	}
	installed, err := os.Stat(filepath.Join(home, hiddenLock))
	if err != nil {
		return nil, ""
	}
	entries, _ := os.ReadDir(filepath.Join(home, "node_modules")) // Then there are no paths.
	for _, entry := range entries {
		name := "node_modules/" + entry.Name()
		// Other such names are the caches of build tools.
		if strings.HasPrefix(entry.Name(), ".") && entry.Name() != ".bin" && name != hiddenLock {
			continue
		}
		if !isAsOldAs(filepath.Join(home, name), installed) {
			return nil, ""
		}
		paths = append(paths, name)
	}
	// Npm believes that file only if no folder is newer, and those of a copy are.
	script = "touch " + hiddenLock + " && " + rebuild
	if text, _ := os.ReadFile(filepath.Join(home, hiddenLock)); bytes.Contains(text, []byte(`"hasInstallScript"`)) {
		script += " && npm rebuild"
	}
	return paths, script
}

// isAsOldAs reports whether nothing at or below a path has changed after another file.
func isAsOldAs(top string, other fs.FileInfo) bool {
	return filepath.WalkDir(top, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().After(other.ModTime()) {
			return fs.ErrInvalid
		}
		return err
	}) == nil
}
