package web

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestADiffIsReadLineByLine(t *testing.T) {
	for name, c := range map[string]struct{ diff, want string }{
		"lines that look like headings": {
			"--- a/q.sql\n+++ b/q.sql\n@@ -3,2 +3,2 @@\n keep\n--- old\n+++ new\n" +
				"--- /dev/null\n+++ b/new file\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n",
			"q.sql: hunk 0 0|3 3|del 4 0|add 0 4| new file: hunk 0 0|add 0 1|note 0 0| ",
		},
		"a file that is gone, and one that is no text": {
			"diff --git a/b/x b/b/x\ndeleted file mode 100644\nindex 1..0\n" +
				"--- a/b/x\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n" +
				"diff --git a/p.png b/p.png\nBinary files differ\n",
			"b/x: note 0 0|hunk 0 0|del 1 0| p.png: note 0 0| ",
		},
		"nothing": {},
	} {
		var got strings.Builder
		for _, file := range readPatch(c.diff).Files {
			got.WriteString(file.Name + ": ")
			for _, line := range file.Lines {
				got.WriteString(strings.TrimSpace(fmt.Sprintf("%s %d %d|", line.Class, line.Old, line.New)))
			}
			got.WriteString(" ")
		}
		if diff := cmp.Diff(c.want, got.String()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestALongDiffSaysWhatItLeavesOut(t *testing.T) {
	p := readPatch("--- /dev/null\n+++ b/a\n@@ -0,0 +1,5000 @@\n" + strings.Repeat("+x\n", 5000))
	if p.Added != 5000 || len(p.Files[0].Lines) != shownLines || p.Unshown != 5001-shownLines {
		t.Errorf("%d added, %d shown, %d left out", p.Added, len(p.Files[0].Lines), p.Unshown)
	}
}

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	if got := visible("if \u202eadmin\x1b[2J\r\n\t한글"); got != "if ⟨U+202E⟩admin⟨U+001B⟩[2J\n\t한글" {
		t.Error(got)
	}
}
