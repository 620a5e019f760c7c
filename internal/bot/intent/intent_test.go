package intent

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"temper/test/mutate"
)

type labelled struct{ label, text string }

func readTable(t *testing.T, name string) (table []labelled) {
	t.Helper()
	file, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(file)) {
		if at := strings.Index(line, `"`); at > 0 && line[0] != '#' {
			text, err := strconv.Unquote(strings.TrimSpace(line[at:]))
			if err != nil {
				t.Fatal(line, err)
			}
			table = append(table, labelled{strings.Fields(line)[0], text})
		}
	}
	return table
}

func TestCommentsAreRoutedAsTheyAreLabelled(t *testing.T) {
	reader, table, right := NewReader("temper[bot]"), readTable(t, "comments.txt"), 0
	for _, c := range table {
		got := reader.Read(c.text).Intent
		// With no question or plan before it, a yes asks for nothing.
		named := map[Intent]string{None: "none", Agree: "nothing"}[got]
		if named == c.label || string(got) == c.label {
			right++
		} else {
			t.Errorf("%q asks for %q, want %s", c.text, got, c.label)
		}
	}
	t.Logf("%d of %d are right", right, len(table))
	if len(table) != 60 {
		t.Error("the table has changed")
	}
}

// These found faults that the sixty had not. One that is read wrongly must do less than it asks, and never more.
func TestOtherCommentsNeverStartWorkUnasked(t *testing.T) {
	reader, table, right := NewReader("temper"), readTable(t, "more.txt"), 0
	for _, c := range table {
		if got := reader.Read(c.text).Intent; string(got) == c.label {
			right++
		} else if got != Unclear && got != Stop {
			t.Errorf("%q asks for %q, want %s", c.text, got, c.label)
		}
	}
	if right < 35 {
		t.Errorf("%d of %d are right", right, len(table))
	}
}

func TestWhatGoesWithACommand(t *testing.T) {
	for comment, want := range map[string]Reading{
		"@temper solve": {Work, "solve", ""},
		"@Doobee[bot]: Review the locking\nof it": {Review, "review", "the locking\nof it"},
		"@temper revise: why is it slow?":         {Work, "revise", "why is it slow?"},
		"Thanks.\n\n@temper please keep it short": {Work, "", "Thanks.\n\nplease keep it short"},
		"- then @temper add a test":               {Work, "", "- then @temper add a test"},
		"@temper":                                 {Work, "", ""},
		"Why is this slow?\n\n@temper":            {Question, "", "Why is this slow?"},
		"a <!-- @temper solve --> b":              {},
		"@temper/admins solve":                    {},
	} {
		if got := NewReader("temper[bot]", "doobee").Read(comment); got != want {
			t.Errorf("%q: got %+v, want %+v", comment, got, want)
		}
	}
}

func TestOnlyAPlainOrderToTheBotApproves(t *testing.T) {
	for comment, want := range map[string]Intent{
		"@temper approve. The failing test is old.":   Approve,
		"Looks good, @temper can you approve this?":   Approve,
		"@temper approve. Thanks, @maria!":            Approve,
		"@temper thanks! @maria, please approve":      Nothing,
		"Thanks @temper. Hey @maria, please review":   Nothing,
		"@temper thanks\n\n@maria can you fix that?":  Nothing,
		"@temper thanks! @maria Looks good. Approve.": Nothing,
		"@maria, approve?\n\n@temper":                 Unclear,
		"@maria see above. @temper approve":           Approve,
		"@temper\n@Override is missing":               Unclear,
		"@maria, @temper please fix":                  Work,
		"Thanks @temper, and @maria, approve please":  Nothing,
		"@temper fix the typo, then I approve":        Work,
		"@temper approved?":                           Question,
	} {
		if got := NewReader("temper").Read(comment).Intent; got != want {
			t.Errorf("%q: got %q, want %q", comment, got, want)
		}
	}
}

func TestAReplyNeedsNoMention(t *testing.T) {
	for comment, want := range map[string]Intent{
		"Postgres.": Unclear, "yes": Agree, "Use the second one": Work, "thanks!": Nothing, "```\n42\n```": Unclear,
		"@maria do you know?": None, "I'll find out tomorrow": Nothing, "No": Unclear,
	} {
		if got := NewReader("temper").ReadReply(comment).Intent; got != want {
			t.Errorf("%q: got %q, want %q", comment, got, want)
		}
	}
}

func TestMutatedComments(t *testing.T) {
	comments := []string{
		"@temper solve, please",
		"> @temper cancel\n\n@doobee[bot]: review\nand `more`",
		"```\n@temper help\n```\n<!-- a -->\n- @temper approve",
	}
	reader := NewReader("temper[bot]", "doobee")
	mutate.Run(t, comments, func(text string) { reader.ReadReply(text) })
}
