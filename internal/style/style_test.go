package style

import (
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestPaintingChangesNoText(t *testing.T) {
	const text = "a\tb\n\na longer line  \n한글"
	for _, s := range []Style{Plain, Bold, Faint, Bold | Red, Reverse | Yellow} {
		if got := s.Paint(text); ansi.Strip(got) != text || (got == text) != (s == Plain) {
			t.Errorf("style %d gives %q", s, got)
		}
	}
	if got := (Bold | Green).Paint("a"); got != "\x1b[1;32ma\x1b[0m" {
		t.Errorf("%q", got)
	}
}
