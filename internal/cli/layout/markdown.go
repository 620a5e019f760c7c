package layout

import (
	"strings"

	"temper/internal/style"
	"temper/internal/task"
)

// A Typesetter styles Markdown for a terminal as it arrives, in whole words. It holds nothing back, so it knows
// only what the start of a line or of a word shows: headings, bullets, code and bold.
// Code blocks stay as they are, to be copied.
type Typesetter struct {
	// fence is what opened the code block that it is in.
	fence string
	// begun is true after a line's first word, and whole is the style of all of that line.
	begun        bool
	whole        style.Style
	code, strong bool
}

// Set returns the next part of the text, styled.
func (t *Typesetter) Set(text string) string {
	var out strings.Builder
	for line := range strings.Lines(task.Printable(text)) {
		rest, ended := strings.CutSuffix(line, "\n")
		for word := range strings.SplitAfterSeq(rest, " ") {
			out.WriteString(t.word(word))
		}
		if ended {
			out.WriteString("\n")
			*t = Typesetter{fence: t.fence}
		}
	}
	return out.String()
}

func (t *Typesetter) word(word string) string {
	bare := strings.TrimSpace(word)
	if !t.begun && bare != "" {
		t.begun = true
		fence := bare[:len(bare)-len(strings.TrimLeft(bare, "`~"))]
		switch {
		case t.fence != "" && strings.HasPrefix(fence, t.fence) && fence == bare:
			t.fence, t.whole = "", style.Faint
		case t.fence != "":
		case len(fence) >= 3 && !strings.Contains(bare[len(fence):], "`"):
			t.fence, t.whole = fence, style.Faint
		case strings.Trim(bare, "#") == "":
			t.whole = style.Bold
			return ""
		case bare == "-" || bare == "*":
			return strings.Replace(word, bare, "•", 1)
		}
	}
	if t.fence != "" || t.whole == style.Faint {
		return t.whole.Paint(word)
	}
	var out strings.Builder
	for first := true; word != ""; first = false {
		end := len(word)
		switch after, starred := strings.CutPrefix(word, "**"); {
		case word[0] == '`':
			t.code, word = !t.code, strings.TrimLeft(word, "`")
			continue
		case starred && !t.code &&
			(t.strong && !first || !t.strong && after != "" && !strings.ContainsAny(after[:1], " /*.")):
			t.strong, word = !t.strong, after
			continue
		case strings.ContainsAny(word[1:], "`*"):
			end = 1 + strings.IndexAny(word[1:], "`*")
		}
		look := t.whole
		if t.code {
			look = style.Cyan
		} else if t.strong {
			look = style.Bold
		}
		out.WriteString(look.Paint(word[:end]))
		word = word[end:]
	}
	return out.String()
}
