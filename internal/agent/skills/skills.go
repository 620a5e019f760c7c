// Package skills finds the skills and subagents that a user and a project have written for an agent, and lays them
// out for one turn.
//
// What is copied keeps only the front matter that describes it, so it starts no hook or server and widens no
// permission.
package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/textfile"
)

// The most that is copied of one folder of skills or subagents.
const (
	maxFiles = 10_000
	maxBytes = 100 << 20
)

const mainFile = "SKILL.md"

// A Set is skills, each a folder, or else subagents or commands, each a Markdown file.
type Set struct {
	// Names has each that came along, and Problems says of the others why they did not.
	Names, Problems []string
	// Files are copies, and Links lead to the user's own folders. Both go by their paths within the set.
	Files, Links map[string]string

	size int64
}

func newSet() *Set { return &Set{Files: map[string]string{}, Links: map[string]string{}} }

// Linked returns the skills in the user's folders, which stay where they are. Of two with one name, the first counts.
func Linked(dirs ...string) *Set {
	s := newSet()
	for _, dir := range dirs {
		for _, name := range foldersIn(os.DirFS(dir), ".") {
			target, err := filepath.EvalSymlinks(filepath.Join(dir, name))
			if err == nil && !slices.Contains(s.Names, name) {
				s.Names, s.Links[name] = append(s.Names, name), target
			}
		}
	}
	return s
}

// Copied returns copies of the skills in a project's folders. Of two with one name, the first counts.
func Copied(files fs.FS, dirs ...string) *Set {
	s := newSet()
	for _, dir := range dirs {
		for _, name := range foldersIn(files, dir) {
			s.add(files, dir, name, name, regularFiles(files, path.Join(dir, name)))
		}
	}
	return s
}

// Documents returns copies of the Markdown files in and below the folders, such as subagents.
func Documents(files fs.FS, dirs ...string) *Set {
	s := newSet()
	for _, dir := range dirs {
		for _, file := range regularFiles(files, dir) {
			if name, isMarkdown := strings.CutSuffix(strings.TrimPrefix(file, dir+"/"), ".md"); isMarkdown {
				s.add(files, dir, name, name+".md", []string{file})
			}
		}
	}
	return s
}

// foldersIn names the skills in a folder, which need not exist.
func foldersIn(files fs.FS, dir string) (names []string) {
	entries, _ := fs.ReadDir(files, dir)
	for _, entry := range entries {
		if info, err := fs.Stat(files, path.Join(dir, entry.Name(), mainFile)); err == nil && info.Mode().IsRegular() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// regularFiles lists the files below a folder, and stops once they are too many. It enters no linked folder.
func regularFiles(files fs.FS, dir string) (names []string) {
	_ = fs.WalkDir(files, dir, func(name string, _ fs.DirEntry, _ error) error {
		if info, err := fs.Stat(files, name); err == nil && info.Mode().IsRegular() {
			names = append(names, name)
		}
		if len(names) > maxFiles {
			return fs.SkipAll
		}
		return nil
	})
	return names
}

// add copies one skill or document, whole or not at all. main is its path in the set, and members are its files.
func (s *Set) add(files fs.FS, dir, name, main string, members []string) {
	if slices.Contains(s.Names, name) {
		return
	}
	copies, size := map[string]string{}, s.size
	for _, member := range members {
		inSet := strings.TrimPrefix(member, dir+"/")
		info, err := fs.Stat(files, member)
		if err == nil {
			size += info.Size()
		}
		switch {
		case err != nil:
		case size > maxBytes || len(s.Files)+len(members) > maxFiles:
			err = errors.New("past the limit of 100 MB and 10,000 files")
		case inSet == main || strings.EqualFold(path.Base(member), mainFile):
			copies[inSet], err = readDescribed(files, member)
		default:
			var content []byte
			content, err = fs.ReadFile(files, member)
			copies[inSet] = string(content)
		}
		if err != nil {
			s.Problems = append(s.Problems, fmt.Sprintf("%s: %v", path.Join(dir, main), err))
			return
		}
	}
	s.Names, s.size = append(s.Names, name), size
	maps.Copy(s.Files, copies)
}

func readDescribed(files fs.FS, name string) (string, error) {
	text, err := textfile.ReadFS(files, name)
	return describedOnly(text), err
}

// Put makes the sets the whole content of a folder within dir. It follows no link out of dir, which a sandboxed
// program may have changed. Of two skills with one name, the first counts.
func Put(dir, folder string, sets ...*Set) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = errors.Join(root.RemoveAll(folder), root.MkdirAll(folder, 0o700))
	var taken []string
	for _, s := range sets {
		for name, target := range s.Links {
			if !slices.Contains(taken, name) {
				err = errors.Join(err, root.Symlink(target, path.Join(folder, name)))
			}
		}
		for name, text := range s.Files {
			if top, _, _ := strings.Cut(name, "/"); !slices.Contains(taken, top) {
				err = errors.Join(err, write(root, path.Join(folder, name), []byte(text)))
			}
		}
		taken = append(taken, s.Names...)
	}
	if err != nil {
		return fmt.Errorf("lay out the agent's %s: %w", path.Base(folder), err)
	}
	return nil
}

func write(root *os.Root, name string, content []byte) error {
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	mode := fs.FileMode(0o600)
	if bytes.HasPrefix(content, []byte("#!")) {
		mode = 0o700
	}
	return root.WriteFile(name, content, mode)
}
