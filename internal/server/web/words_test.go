package web

import (
	"html"
	"regexp"
	"testing"

	"github.com/alecthomas/chroma/v2"

	"temper/internal/app/review"
)

func TestHiddenCharactersAreSpelledOut(t *testing.T) {
	if got := visible("if \u202eadmin\x1b[2J\r\n\t한글"); got != "if ⟨U+202E⟩admin⟨U+001B⟩[2J\n\t한글" {
		t.Error(got)
	}
}

func TestHintsNameThePagesControls(t *testing.T) {
	for try, want := range map[string]string{
		"temper resume 268d8dfb --budget 40":            "“Resume”",
		"temper resume 268d8dfb --timeout 2h":           "“Resume”",
		"temper merge --no-verify 268d8dfb":             "“Merge unjudged”",
		"name another check with --check":               "name another check with “A command that must pass”",
		"install Node.js, or pass --sandbox off":        "install Node.js",
		"temper rollback --force 268d8dfb":              "temper rollback --force 268d8dfb (in a terminal)",
		"temper provider add anthropic":                 "temper provider add anthropic (in a terminal)",
		"it is needs_review; temper approve 268d8dfb":   "it is needs review; “Approve”",
		`temper tell 268d8dfb "keep the old flag"`:      "“Send back”",
		"commit your edits, and then temper merge last": "commit your edits, and then “Merge”",
	} {
		if got := hint(try); got != want {
			t.Errorf("%s: got %q, want %q", try, got, want)
		}
	}
}

func TestColoursChangeNoText(t *testing.T) {
	lines := []string{`<script>alert("x")</script>`, "/* never closed", "", "\tx := `a\r", `'&amp;' "\`, "한글"}
	spans := regexp.MustCompile(`<span class="[a-z]">|</span>`)
	for _, name := range []string{"a.go", "a.html", "a.md", "a.yaml", "Makefile", "Dockerfile.dev", "unknown.zzz"} {
		file := shownFile{File: &review.File{Path: name}, In: &changes{}}
		file.In.painter.lexers = map[string]chroma.Lexer{}
		for i, text := range lines {
			file.Lines = append(file.Lines, review.Line{Kind: review.Added, Text: text, New: i + 1})
		}
		for i, row := range file.Rows() {
			escaped := spans.ReplaceAllString(string(row.Code), "")
			if want := html.EscapeString(lines[i]); escaped != want {
				t.Errorf("%s: %q became %q", name, lines[i], row.Code)
			}
		}
	}
}
