package markdown

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"
)

func TestVisibleIsWhatAReaderSees(t *testing.T) {
	for source, want := range map[string]string{
		"a <!-- x --> b":                      "a  b",
		"<!--\n\nx\n\n-->\nb":                 "b",
		"a\n\n<!-- x\n\nnever closed":         "a",
		"[a](https://e.test/p?x#x \"x\")":     "a (https://e.test/p)",
		"<https://e.test/p>":                  "https://e.test/p",
		"![x](x.png) <img alt=x>":             "(an image) (an image)",
		"[x]: # (x)\n\na":                     "a",
		"<div title=x hidden>a</div>":         "a",
		"a\u200b\U000e0078\u202eb &#xE0078;":  "ab",
		"```go x\n<!-- a -->\n\tb < c\n```":   "```\n<!-- a -->\n\tb < c\n```",
		"use `<!-- a -->`\r\n\r\n- b\r\n- 한글": "use `<!-- a -->`\n\n- b\n- 한글",
	} {
		if got := Visible(source); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestWhatGitHubLeavesOutIsLeftOut(t *testing.T) {
	for _, source := range []string{
		"| a |\n|---|\n| b | HIDDEN |", "a\n\n[^x]: HIDDEN words\n\n    HIDDEN too", "a <title><!-- HIDDEN --></title>",
		"<textarea>\na<!-- HIDDEN -->",
		"a [](https://e.test/HIDDEN)", `a $\phantom{HIDDEN}$`, "a\n\n$$\nx % HIDDEN\n$$",
		"a\n```mermaid\n%% HIDDEN\n```",
	} {
		if got := Visible(source); strings.Contains(got, "HIDDEN") || !strings.Contains(got, "a") {
			t.Errorf("%q: got %q", source, got)
		}
	}
	if got, want := Visible("$5, or 10% of $6, and `$a\\b$`"), "$5, or 10% of $6, and `$a\\b$`"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestProseKeepsCodeAndLists(t *testing.T) {
	got := Prose("**Fixes** #1 for @a/b, see https://e.test/x.\n* `a|b` <b>\n```suggestion\n@x\n```")
	if want := "Fixes `#1` for `@a/b`, see `https://e.test/x`.\n- `a|b` \\<b\\>\n\n```\n@x\n```"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRichKeepsMarkdown(t *testing.T) {
	const kept = "## Why\n\n**Bold**, _slanted_\n\n- [x] done\n  1. nested\n\n> said\n\n| a | b |\n|---|---|\n"
	if got, want := Rich(kept+"| `a|b` | @all [x](y) |"), kept+"| `a¦b` | `@all` \\[x](y) |"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNothingInProseIsLive(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	pieces := []string{
		"@all", "#12", "GH-3", "http://e.test", "`", "``", "```", "\n", " ", "    ", "\\", "<!--", "<b>", "![a](b)",
		"[a]: b", "&#64;all", "**", "a", "~~~", "> ", "\r", "|", "\n|-|-|\n", "- [x] ", "# ", "_",
	}
	rapid.Check(t, func(t *rapid.T) {
		defuse := rapid.SampledFrom([]func(string) string{Prose, Rich}).Draw(t, "way")
		source := []byte(defuse(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 12).Draw(t, "pieces"), "")) +
			"\n\nend")
		document := goldmark.New(goldmark.WithExtensions(extension.Table, extension.TaskList)).
			Parser().Parse(text.NewReader(source))
		_ = ast.Walk(document, func(node ast.Node, _ bool) (ast.WalkStatus, error) {
			if slices.Contains([]ast.NodeKind{
				ast.KindLink, ast.KindImage, ast.KindAutoLink, ast.KindRawHTML, ast.KindHTMLBlock,
			}, node.Kind()) {
				t.Fatalf("a %s in %q", node.Kind(), source)
			} else if plain, ok := node.(*ast.Text); ok && node.Parent().Kind() != ast.KindCodeSpan {
				if shown := string(plain.Value(source)); strings.Contains(shown, "@all") ||
					strings.Contains(shown, "#12") || strings.Contains(shown, "://e") {
					t.Fatalf("%q is live in %q", shown, source)
				}
			}
			return ast.WalkContinue, nil
		})
		if document.LastChild().Kind() != ast.KindParagraph {
			t.Fatalf("%q swallows what follows it", source)
		}
	})
}
