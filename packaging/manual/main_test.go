package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper/internal/cli"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	if page, err := os.ReadFile("../../docs/commands.md"); err != nil || string(page) != reference(cli.Tree()) {
		t.Errorf("docs/commands.md is not what the commands say (%v)\nTry: make reference", err)
	}
}

func TestManPagesAndCompletions(t *testing.T) {
	dir := t.TempDir()
	if err := writeShare(cli.Tree(), dir, "1.2.3"); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"man/man1/temper.1": "Temper 1.2.3", "man/man1/temper-prune.1": "older-than",
		"man/man1/temper-git-commit.1":       "temper git commit",
		"bash-completion/completions/temper": "__start_temper", "zsh/site-functions/_temper": "#compdef temper",
		"fish/vendor_completions.d/temper.fish": "complete -c temper",
	} {
		if text, err := os.ReadFile(filepath.Join(dir, name)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
}
