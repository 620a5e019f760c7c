package writes

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"temper/internal/safewrite"
	"temper/test/rig"
)

// A checkout is a repository in which a user has made random edits, and for which an agent has random ones ready.
// Each edit adds a line that is found nowhere else, at a place of its own, so that no two collide.
type checkout struct {
	*rig.Repo
	t      *testing.T
	random *rand.Rand
	// shared are files that both may edit.
	shared []string
	// agent is the agent's script.
	agent []string
	// users are the lines that the user has written.
	users []string
}

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func newCheckout(t *testing.T, seed uint64) *checkout {
	t.Helper()
	c := &checkout{t: t, random: rand.New(rand.NewPCG(seed, 0))}
	files := rig.Files{
		".gitignore": "*.local\n", "doomed": "doomed\n", "was-folder/inner": "inner\n", "was-file": "file\n",
		"script": "true\n",
	}
	for i := range 6 {
		name := filepath.Join([]string{".", "src", "src/deep dir"}[c.random.IntN(3)], fmt.Sprint("file", i))
		files[name], c.shared = tenLines+name+"\n", append(c.shared, name)
	}
	c.Repo = rig.NewRepo(t, files)
	c.Sh("ln -s script link; git add link; git commit -qm link")
	c.agent = []string{"echo agent >made"}
	for _, name := range c.shared {
		c.maybe(fmt.Sprintf("echo agent >>'%s'", name))
	}
	c.maybe("rm doomed")
	c.maybe("chmod +x script")
	c.maybe("ln -sfn doomed link")
	c.maybe("mkdir -p new/deep; echo agent >new/deep/file")
	c.maybe("rm -r was-folder; echo agent >was-folder")
	c.maybe("rm was-file; mkdir was-file; ln -s ../script was-file/link")
	return c
}

func (c *checkout) maybe(script string) {
	if c.random.IntN(3) > 0 {
		c.agent = append(c.agent, script)
	}
}

func (c *checkout) line() string {
	c.users = append(c.users, fmt.Sprintf("user-%d.", len(c.users)))
	return c.users[len(c.users)-1]
}

// edit has the user change the given line of some shared files, in each of the ways that git tells apart.
func (c *checkout) edit(line int) {
	var script []string
	for _, name := range c.shared {
		change := func() string { return fmt.Sprintf("sed -i '%ds/$/ %s/' '%s'", line, c.line(), name) }
		switch c.random.IntN(8) {
		case 0:
			script = append(script, change())
		case 1:
			script = append(script, change(),
				fmt.Sprintf("git update-index --no-skip-worktree '%[1]s'; git add '%[1]s'", name))
		case 2:
			script = append(script, fmt.Sprintf("git update-index --skip-worktree '%s'", name), change())
		case 3:
			script = append(script, fmt.Sprintf("git update-index --assume-unchanged '%s'", name), change())
		case 4:
			script = append(script, fmt.Sprintf("chmod 600 '%s'", name), change())
		}
	}
	script = append(script, "mkdir -p src", fmt.Sprintf("echo %s >src/untracked%d", c.line(), line),
		fmt.Sprintf("echo %s >src/ignored%d.local", c.line(), line), fmt.Sprintf("ln -s %s link%d", c.line(), line))
	c.Sh(strings.Join(script, "\n"))
}

// A state is all of a checkout that a user could tell: each path with its mode and contents, HEAD and the index.
type state map[string]string

const gitsPart = "(git)"

// state leaves out the folders in which a write prepares its files, unless it is to be exact.
func (c *checkout) state(exact bool) state {
	c.t.Helper()
	s := readAll(c.t, c.Dir)
	maps.DeleteFunc(s, func(name, _ string) bool { return !exact && strings.HasPrefix(name, safewrite.StagePrefix) })
	s[gitsPart] = c.Sh(
		"git log --format='%T %s'; git ls-files -s -v; git diff --cached; git fsck --no-dangling --no-progress")
	if exact {
		s[gitsPart] += c.Sh("ls .git | grep 'index\\.' || true")
	}
	return s
}

func readAll(t *testing.T, dir string) state {
	t.Helper()
	s := state{}
	err := filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == ".git" {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		text, _ := os.Readlink(file)
		if info.Mode().IsRegular() {
			bytes, _ := os.ReadFile(file)
			text = string(bytes)
		}
		s[strings.TrimPrefix(file, dir+"/")] = info.Mode().String() + " " + text
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s state) withoutFolders() state {
	files := maps.Clone(s)
	maps.DeleteFunc(files, func(name, contents string) bool { return name != gitsPart && contents[0] == 'd' })
	return files
}

// has reports whether the text is in any file.
func (s state) has(text string) bool {
	for name, contents := range s {
		if name != gitsPart && strings.Contains(contents, text) {
			return true
		}
	}
	return false
}

// differences describes the paths at which two states differ.
func (s state) differences(other state) (text string) {
	all := maps.Clone(s)
	maps.Copy(all, other)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if s[name] != other[name] {
			text += fmt.Sprintf("%s: %q, not %q\n", name, s[name], other[name])
		}
	}
	return text
}
