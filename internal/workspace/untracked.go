package workspace

import (
	"context"
	"path"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/stack"
)

// The options of ls-files that say what is ignored: with or without the user's global file and .git/info/exclude.
const (
	usersRules   = "--exclude-standard"
	projectRules = "--exclude-per-directory=.gitignore"
)

// added lists the untracked files that are work: not ignored, and not what tools leave behind in
// a project that forgot to ignore it. A repository within the folder is listed as "dir/".
func (c checkout) added(ctx context.Context) ([]string, error) {
	if c.isUsers() {
		return c.addedBy(ctx, usersRules)
	}
	return c.addedBy(ctx, projectRules)
}

func (c checkout) addedBy(ctx context.Context, rules string) ([]string, error) {
	paths, err := c.List(ctx, c.inScope(withoutLitter(c.stacks, "ls-files", "-z", "--others", rules)...)...)
	unwanted := newPathSet(c.foreign)
	for _, name := range paths {
		if dir, ok := c.stacks.OutputFolder(name); ok {
			unwanted[dir] = true
		}
	}
	return slices.DeleteFunc(paths, unwanted.covers), err
}

// everythingUntracked lists untracked paths, ignored ones too. A folder with nothing tracked in it is one path.
func (c checkout) everythingUntracked(ctx context.Context) ([]string, error) {
	return c.List(ctx, c.inScope("ls-files", "-z", "--others", "--directory")...)
}

// openNested replaces repositories within the folder, such as the one that a project generator makes,
// by their files. Git looks inside such a folder only if the index has something in it.
func (c checkout) openNested(ctx context.Context, added []string) ([]string, error) {
	var placeholders []git.Entry
	var names []string
	for _, name := range added {
		if strings.HasSuffix(name, "/") {
			names = append(names, name+".temper-placeholder")
		}
	}
	if len(names) == 0 {
		return added, nil
	}
	empty, err := c.WriteBlob(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		placeholders = append(placeholders, git.Entry{Path: name, Mode: "100644", ID: empty})
	}
	if err := c.Stage(ctx, placeholders); err != nil {
		return nil, err
	}
	added, err = c.added(ctx)
	if err != nil {
		return nil, err
	}
	added, err = c.openNested(ctx, added)
	// The placeholders are not on disk, so recording them removes them.
	return append(added, names...), err
}

// A pathSet holds files and folders, without trailing slashes.
type pathSet map[string]bool

func newPathSet(paths []string) pathSet {
	set := make(pathSet, len(paths))
	for _, name := range paths {
		set[path.Clean(name)] = true
	}
	return set
}

// covers reports whether the path, or a folder above it, is in the set.
func (s pathSet) covers(name string) bool { return s.cover(name) != "" }

// cover returns the nearest such path, or "".
func (s pathSet) cover(name string) string {
	for name = path.Clean(name); name != "." && len(s) > 0; name = path.Dir(name) {
		if s[name] {
			return name
		}
	}
	return ""
}

// withoutLitter returns the arguments of ls-files, with those that leave out what tools leave behind.
func withoutLitter(stacks stack.Stacks, args ...string) []string {
	for _, pattern := range stacks.Litter() {
		args = append(args, "--exclude="+pattern)
	}
	return args
}
