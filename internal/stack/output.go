package stack

import (
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Output is what a language's tools leave in a project's folder. What is not described here, and not ignored by the
// project, is delivered as an agent's work.
type Output struct {
	// Litter are the files and folders that are never anyone's work, even where the project does not ignore them.
	Litter []string
	// Markers are the exact names of files that show the folder they are in to be output. CACHEDIR.TAG always does.
	Markers []string
	// FolderOf returns the folder that a file of the tree shows to be output, where the file lies deeper than a marker.
	FolderOf func(file string) (dir string, found bool)

	// BuildFolders are those that hold output if the project ignores them. A task that works in place keeps no copy
	// of them, as it does of other ignored files. Names such as build and dist always count.
	BuildFolders []string
	// Dependencies are the folders that hold other people's code. `temper init` looks for no project in them.
	Dependencies []string
	// IsBuildCache recognises a folder on disk that is slow to rebuild and keeps itself up to date. It stays when a
	// checkout moves to another tree. If nil, only what set-up made stays.
	IsBuildCache func(dir string) bool
	// Stale are folders that must not stay even if set-up made them, since tools would trust them for other source.
	Stale []string
}

// cacheTag marks a folder as a cache, by a convention that many tools follow.
const cacheTag = "CACHEDIR.TAG"

// finderLitter is what macOS leaves in any folder.
const finderLitter = ".DS_Store"

// Litter returns the patterns for what tools leave behind, which is never an agent's work.
func (ss Stacks) Litter() []string {
	return append(collect(ss, func(s Stack) []string { return s.Output.Litter }), finderLitter)
}

// IsLitter reports whether Litter names the path.
func (ss Stacks) IsLitter(file string) bool {
	name := path.Base(file)
	return name == finderLitter || ss.match(name, func(s Stack) []string { return s.Output.Litter })
}

// OutputFolder returns the folder that a file of the tree shows to be a tool's output.
func (ss Stacks) OutputFolder(file string) (string, bool) {
	for _, s := range ss {
		if s.Output.FolderOf == nil {
			continue
		}
		if dir, found := s.Output.FolderOf(file); found {
			return dir, true
		}
	}
	dir := path.Dir(file)
	return dir, dir != "." && slices.Contains(ss.markers(), path.Base(file))
}

func (ss Stacks) markers() []string {
	return append(collect(ss, func(s Stack) []string { return s.Output.Markers }), cacheTag)
}

// IsBuildFolder reports whether an ignored folder on disk is one that a build fills.
func (ss Stacks) IsBuildFolder(dir string) bool {
	name := filepath.Base(dir)
	isMarked := func(marker string) bool {
		_, err := os.Lstat(filepath.Join(dir, marker))
		return err == nil
	}
	return MatchAny(name, "build", "dist", "target", "coverage", "vendor", ".cache", ".terraform") ||
		ss.match(name, func(s Stack) []string { return s.Output.BuildFolders }) ||
		ss.IsLitter(name) || slices.ContainsFunc(ss.markers(), isMarked)
}

// IsBuildCache reports whether a folder on disk is slow to rebuild and keeps itself up to date.
func (ss Stacks) IsBuildCache(dir string) bool {
	return slices.ContainsFunc(ss, func(s Stack) bool {
		return s.Output.IsBuildCache != nil && s.Output.IsBuildCache(dir)
	})
}

// IsStale reports whether something that set-up made must not be kept for another tree.
func (ss Stacks) IsStale(product string) bool {
	return ss.match(path.Base(product), func(s Stack) []string { return s.Output.Stale })
}
