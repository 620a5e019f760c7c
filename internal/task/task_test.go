package task_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"temper/internal/task"
)

func TestOnlyTheLastLineClaims(t *testing.T) {
	for message, want := range map[string]task.Claim{
		"<promise>COMPLETE</promise>":                             task.ClaimComplete,
		"Done.\r\n  <promise>COMPLETE</promise>  \r\n\r\n":        task.ClaimComplete,
		"<promise>COMPLETE</promise>\n<promise>BLOCKED</promise>": task.ClaimBlocked,
		"<promise>DONE</promise>":                                 task.ClaimComplete,
		"I will end with <promise>COMPLETE</promise>":             "",
		"<promise>COMPLETE</promise>\nbut one test fails":         "",
		"```\n<promise>COMPLETE</promise>\n```":                   "",
		"":                                                        "",
	} {
		if _, got := task.ParseClaim(message, "DONE"); got != want {
			t.Errorf("%q claims %q, want %q", message, got, want)
		}
	}
}

func TestClipKeepsWholeCharacters(t *testing.T) {
	text := strings.Repeat("한글", 20)
	for limit := 5; limit <= len(text); limit++ {
		if got := task.Clip(text, limit); len(got) > limit || !utf8.ValidString(got) {
			t.Errorf("limit %d: %q", limit, got)
		}
	}
}

func TestPrintableLeavesNothingForATerminalToObey(t *testing.T) {
	if got := task.Printable("a\x1b]0;title\a\u009b2J\u202eb\r\n\t한"); got != "a]0;title2Jb\n\t한" {
		t.Errorf("%q", got)
	}
}

func TestDollars(t *testing.T) {
	for usd, want := range map[float64]string{
		0: "$0.00", 0.006: "$0.006", 0.0123: "$0.0123", 0.5: "$0.50", 12.345678: "$12.35",
	} {
		if got := task.Dollars(usd); got != want {
			t.Errorf("%v: %s, want %s", usd, got, want)
		}
	}
}
