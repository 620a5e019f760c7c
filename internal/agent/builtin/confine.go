package builtin

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/agent"
	"temper/internal/lazy"
	"temper/internal/task"
)

// escapes matches a command with an option that runs a program, writes a file or follows links out of sight.
var escapes = lazy.Regexp(`^(` + `git .* --(ou|ext)` + `|find( .*)? -(exec|ok|delete|fp|fls|files0|follow|L|H)` +
	`|grep( .*)? (-\w*[RS]|--der)` + `|ls( .*)? (-\w*L|--der)` + `|(cp|mv)( .*)? (-\w*[lstT]|--(l|s|t|pa|no-t))` + `)`)

// basicCommands returns the commands that may be run on what is inside the worktree.
func (r rules) basicCommands() []string {
	commands := append(agent.ReadOnlyCommands(), "cat", "find", "echo", "printf", "true")
	if r.readOnly {
		return commands
	}
	return append(commands, writingCommands()...)
}

func writingCommands() []string { return []string{"mkdir", "touch", "cp", "mv", "rm", "rmdir"} }

// A use is what a command does with a path.
type use struct {
	access
	// deep is for a command that follows or moves the links inside a folder, and removes for one that
	// takes the path away.
	deep, removes bool
}

// confine returns a denial unless a basic command stays inside the worktree. Any of its arguments may be a path.
func (in inspection) confine(words []word, dirs []string) error {
	program, line := words[0].text, ""
	for _, w := range words {
		line += strings.Join(strings.Fields(w.text), "_") + " "
	}
	if program == "echo" || program == "printf" {
		return nil
	} else if escapes().MatchString(line) {
		return denial{reason: "that option of " + program + " can reach outside the project"}
	}
	copies, last := program == "cp" || program == "mv", words[len(words)-1]
	if copies && strings.HasPrefix(last.text, "-") {
		return denial{reason: "the options of " + program + " must come first"}
	}
	for i, w := range words[1:] {
		isLast := i == len(words)-2
		u := use{
			access: reading, deep: program == "diff" || copies && !isLast,
			removes: program == "rm" || program == "mv" && !isLast,
		}
		if slices.Contains(writingCommands(), program) && (program != "cp" || isLast) {
			u.access = writing
		}
		for _, path := range pathsIn(w) {
			if err := in.paths(path, dirs, u); err != nil {
				return err
			}
		}
		if copies && !isLast && !strings.HasPrefix(w.text, "-") {
			into := word{last.text + "/" + filepath.Base(w.text), w.glob || last.glob}
			if err := in.paths(into, dirs, use{access: writing, deep: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// pathsIn returns the parts of an argument that may be a path. An option may have one attached.
func pathsIn(w word) []word {
	paths := []word{w}
	if _, value, is := strings.Cut(w.text, "="); is && strings.HasPrefix(w.text, "--") {
		return append(paths, word{text: value})
	}
	for i := 2; strings.HasPrefix(w.text, "-") && i < min(len(w.text), 40); i++ {
		paths = append(paths, word{text: w.text[i:]})
	}
	return paths
}

func (in inspection) changeFolder(args []word, dirs []string) (after []string, err error) {
	for _, dir := range dirs {
		if len(args) != 1 || args[0].glob || strings.HasPrefix(args[0].text, "-") {
			return nil, denial{reason: "cd takes one folder, written out"}
		}
		// The shell goes up by name and programs go up through links, which is the same only where there are none.
		target, byName := resolveFrom(dir, args[0].text), filepath.Clean(args[0].text)
		if !filepath.IsAbs(byName) {
			byName = filepath.Join(dir, byName)
		}
		if !task.Holds(in.root, target) || target != byName {
			return nil, denial{reason: "cd may go only to a folder of the project, and not through a link"}
		}
		after = append(after, target)
		if !isFolder(target) {
			after = append(after, dir) // The script may have made it by then, or not.
		}
	}
	return union(after, nil), nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// paths checks all that a word may name, from each of the folders.
func (in inspection) paths(w word, dirs []string, u use) error {
	for _, dir := range dirs {
		names := []string{resolveFrom(dir, w.text)}
		if w.glob {
			names = append(names, matches(dir, w.text)...)
		}
		for _, name := range names {
			if err := in.path(name, u); err != nil {
				return err
			}
		}
	}
	return nil
}

// matches returns where a glob leads. As in the shell, only a dot matches a name's first dot, and .* also matches "..".
func matches(dir, glob string) []string {
	found := []string{dir}
	if filepath.IsAbs(glob) {
		found = []string{"/"}
	}
	for part := range strings.SplitSeq(glob, "/") {
		var next []string
		for _, at := range found {
			names := []string{part}
			if strings.ContainsAny(part, "*?") {
				entries, _ := os.ReadDir(at) // What is no folder has nothing that matches.
				names = []string{".."}
				for _, entry := range entries {
					names = append(names, entry.Name())
				}
				pattern := strings.NewReplacer(`\`, `\\`, "[", `\[`).Replace(part)
				names = slices.DeleteFunc(names, func(name string) bool {
					matched, _ := filepath.Match(pattern, name)
					return !matched || name[0] == '.' && part[0] != '.'
				})
			}
			for _, name := range names {
				next = append(next, resolve(at+"/"+name))
			}
		}
		found = union(next, nil)
	}
	return found
}

func (in inspection) path(path string, u use) error {
	if _, err := os.Lstat(path); err != nil && u.access == reading {
		return nil // Most likely it is no path at all, but a pattern such as /api/.
	}
	if u.removes && path == in.root {
		return denial{reason: "that would remove the project itself"}
	}
	if err := in.permitPath(in.root, path, u.access); err != nil || !u.deep {
		return err
	}
	return filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() != fs.ModeSymlink {
			return nil // What cannot be read cannot be followed.
		}
		return in.permitPath(in.root, resolve(name), u.access)
	})
}
