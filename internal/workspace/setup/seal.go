package setup

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"temper/internal/stack"
)

// seal sums up the files of an installation's dependencies by their names and their times of last change, which no
// program can set back. It is empty for a checkout that may change its installations.
func (r *run) seal(made Installation) string {
	if !r.Sealed {
		return ""
	}
	var folders []string
	for _, name := range made.Overlays {
		folders = append(folders, filepath.Join(OverlaysDir(r.request.Slot), name))
	}
	for _, product := range made.Products {
		// A check may build the other products again, as it does the project's own code.
		if r.request.Stacks.IsDependencyFolder(product) || slices.Contains(strings.Split(product, "/"), "vendor") {
			folders = append(folders, filepath.Join(r.request.Root, product))
		}
	}
	sum := sha256.New()
	for _, folder := range folders {
		// An error goes into the sum, like any other difference.
		_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
			var status unix.Stat_t
			switch {
			case err != nil:
			case !entry.IsDir():
				err = unix.Lstat(name, &status)
			case isToolCache(entry.Name()):
				return fs.SkipDir
			default:
				return nil
			}
			_, _ = fmt.Fprintln(sum, name, status.Ctim.Nano(), err)
			return nil
		})
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// isToolCache reports whether a folder among the dependencies is one that honest checks write to.
func isToolCache(name string) bool {
	return stack.MatchAny(name, "__pycache__", ".cache", ".tmp", ".vite*")
}
