package task

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
)

// Clip shortens text to at most limit bytes by cutting out its middle.
func Clip(text string, limit int) string {
	const gap = " … "
	if len(text) <= limit {
		return text
	}
	half := max(limit-len(gap), 0) / 2
	return strings.ToValidUTF8(text[:half], "") + gap + strings.ToValidUTF8(text[len(text)-half:], "")
}

// Headline returns the first line of text, cut to at most limit characters.
func Headline(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(strings.TrimSpace(line)); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return strings.TrimSpace(line)
}

// IsControl reports whether a terminal would obey the character rather than show it.
// Newline and tab are not counted; the marks that reorder text are.
func IsControl(r rune) bool {
	return r != '\n' &&
		r != '\t' && (unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r))
}

// Printable removes the control characters from text.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if IsControl(r) {
			return -1
		}
		return r
	}, text)
}

// Some joins the first few names, and counts the rest.
func Some(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}

// Count returns "1 test" or "2 tests".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Span formats a length of time without its empty units: "2h" rather than "2h0m0s".
func Span(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// Lasting is Span for milliseconds that were measured, of which a long time needs few digits.
func Lasting(ms int64) string {
	d := time.Duration(ms) * time.Millisecond
	if d >= time.Minute {
		return Span(d.Round(time.Second))
	} else if d >= time.Second {
		return Span(d.Round(100 * time.Millisecond))
	}
	return Span(d)
}

// Dollars formats an amount, with more digits where cents would hide it.
func Dollars(usd float64) string {
	text := fmt.Sprintf("$%.4f", usd)
	if usd >= 1 || strings.HasSuffix(text, "00") {
		return fmt.Sprintf("$%.2f", usd)
	}
	return strings.TrimSuffix(text, "0")
}

// Position names a line of a file, or for line 0 the whole file.
func Position(file string, line int) string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%d", file, line), ":0")
}

// RoundUSD takes the noise out of a sum of prices.
func RoundUSD(usd float64) float64 { return math.Round(usd*1e8) / 1e8 }
