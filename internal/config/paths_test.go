package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheStateFolderIgnoresAllThatIsPrivate(t *testing.T) {
	paths := Paths{State: t.TempDir()}
	file := filepath.Join(paths.State, ".gitignore")
	if err := errors.Join(os.WriteFile(file, []byte("/locks\nmine"), 0o600), paths.CreateState(),
		paths.CreateState()); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(file)
	for _, line := range []string{"mine", "/locks", "/ignored", "/apps"} {
		if strings.Count(string(text), line+"\n") != 1 {
			t.Errorf("want %s once in:\n%s", line, text)
		}
	}
}
