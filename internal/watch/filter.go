package watch

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/task"
)

// A Filter says which paths matter. All are relative to the watched folder, with slashes.
type Filter struct {
	wanted, ignored []string
	flat            bool
}

// NewFilter returns a filter for the files that match any of the patterns, or for all if there are none. As in
// .gitignore, a pattern without a slash matches at any depth, and one that matches a folder matches all in it.
func NewFilter(patterns, ignore []string, flat bool) (Filter, error) {
	f := Filter{wanted: slices.Clone(patterns), ignored: slices.Concat(ignore, usuallyIgnored()), flat: flat}
	for _, list := range [][]string{f.wanted, f.ignored} {
		for i, pattern := range list {
			if !doublestar.ValidatePattern(pattern) || !filepath.IsLocal(pattern) {
				return f, task.Invalid(fmt.Sprintf("%q is not a pattern within the watched folder", pattern),
					`one such as "src/**/*.go"; --dir names the folder`)
			}
			list[i] = path.Clean(pattern)
			if list[i] == "." {
				list[i] = "**"
			} else if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
				list[i] = "**/" + list[i]
			}
		}
	}
	return f, nil
}

// usuallyIgnored returns what builds leave behind, and what editors keep beside a file while it is open or being saved.
func usuallyIgnored() []string {
	return []string{
		".git", "./target", ".doodoori", "node_modules", "*.log", ".DS_Store", "*~", ".*.sw[a-p]", ".#*", "#*#", "4913",
		"*___jb_{tmp,old}___", "*.crswap",
	}
}

func matches(patterns []string, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if slices.ContainsFunc(patterns, func(pattern string) bool {
			return doublestar.MatchUnvalidated(pattern, name)
		}) {
			return true
		}
	}
	return false
}

// Wants reports whether a change to the file matters.
func (f Filter) Wants(name string) bool {
	return f.enters(path.Dir(name)) && !matches(f.ignored, name) && (len(f.wanted) == 0 || matches(f.wanted, name))
}

// enters reports whether files in the folder can matter.
func (f Filter) enters(dir string) bool { return dir == "." || !f.flat && !matches(f.ignored, dir) }
