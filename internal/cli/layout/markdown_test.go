package layout

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestMarkdownIsSetAlikeHoweverItArrives(t *testing.T) {
	const code = "```sh\n# keep **this** and `that`\n- x\n```\n"
	for markdown, want := range map[string]string{
		"## Two steps\n- run `a **b**` **at once**.\n": "Two steps\n• run a **b** at once.\n",
		"match **/*.yml or 2 ** 3, #1\n":               "match **/*.yml or 2 ** 3, #1\n",
		code + "  * after\n":                           code + "  • after\n",
		"a\x1b]0;title\a b\n":                          "a]0;title b\n",
	} {
		var atOnce, inWords Typesetter
		whole, streamed := atOnce.Set(markdown), ""
		for word := range strings.SplitAfterSeq(markdown, " ") {
			streamed += inWords.Set(word)
		}
		if ansi.Strip(whole) != want || streamed != whole {
			t.Errorf("%q became %q, and in words %q", markdown, whole, streamed)
		}
	}
	if got := new(Typesetter).Set("**a** `b`"); got != "\x1b[1ma\x1b[0m \x1b[36mb\x1b[0m" {
		t.Errorf("%q", got)
	}
}
