package library

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

// notes are files that end in .txt. One that says "bad" does not parse.
func notes() Format[string] {
	return Format[string]{
		Locate: func(_ fs.FS, entry string) (string, string) {
			if name, ok := strings.CutSuffix(entry, ".txt"); ok {
				return entry, name
			}
			return "", ""
		},
		Parse: func(file File) (string, string, error) {
			if file.Text == "bad" {
				return "", "", errors.New(file.Shown + " is bad")
			}
			return file.Folder.Origin + " " + file.Text, "", nil
		},
	}
}

func folder(origin string, texts map[string]string) Folder {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Folder{Files: files, Dir: "/" + origin, Origin: origin}
}

func TestTheLastFileOfANameDecides(t *testing.T) {
	set := NewSet[string]()
	set.Load(notes(), OnDisk(Hub, t.TempDir()+"/missing")...)
	set.Load(notes(),
		folder(User, map[string]string{"kept.txt": "1", "replaced.txt": "1", "spoilt.txt": "1", "mended.txt": "bad"}),
		folder(Project, map[string]string{"replaced.txt": "2", "spoilt.txt": "bad", "mended.txt": "2", "other.md": ""}))
	for name, want := range map[string]string{
		"kept": "user 1", "replaced": "project 2", "mended": "project 2", "spoilt": "/project/spoilt.txt is bad",
		"other": "there is no note \"other\"\nit may be in a file that cannot be read: /project/spoilt.txt is bad",
	} {
		got, err := set.Get(name, "note", "temper notes")
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
