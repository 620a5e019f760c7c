package shortcut

import (
	"fmt"
	"regexp"
	"strings"

	"temper/internal/code"
	"temper/internal/stack"
)

// Unsilenced returns a file without the silencers that an edit has put on old code, and says where those are.
// One on a new line is the author's own judgement of their own code, and stays.
func Unsilenced(syntax stack.Syntax, edit code.Edit) (text string, places []string) {
	all := strings.Join(append(syntax.FileSilencers, syntax.Silencers...), "|")
	if all == "" || edit.Before.Text == "" {
		return edit.After.Text, nil
	}
	silencer, forFile := regexp.MustCompile(all), regexp.MustCompile(strings.Join(syntax.FileSilencers, "|"))
	// A line is known again by its code, so neither a comment nor an attribute on it makes it new.
	bare := func(line string) string {
		at := silencer.FindStringIndex(line)
		if at != nil && !strings.HasSuffix(line[:at[1]], "]") && !strings.HasSuffix(line[:at[1]], ")") {
			line = line[:at[0]]
		}
		return strings.TrimSpace(silencer.ReplaceAllString(line, ""))
	}
	had, oldCode := map[string]int{}, map[string]bool{}
	for line := range strings.Lines(edit.Before.Text) {
		had[strings.TrimSpace(line)]++
		oldCode[bare(line)] = true
	}
	lines := strings.SplitAfter(edit.After.Text, "\n")
	for i, line := range lines {
		had[strings.TrimSpace(line)]--
		found := silencer.FindString(line)
		if found == "" || had[strings.TrimSpace(line)] >= 0 {
			continue
		}
		silenced := bare(line)
		for next := i + 1; silenced == "" && next < len(lines); next++ {
			silenced = bare(lines[next])
		}
		if oldCode[silenced] || len(syntax.FileSilencers) > 0 && forFile.MatchString(line) {
			places = append(places, fmt.Sprintf("`%s` at %s:%d", strings.TrimSpace(found), edit.Path(), i+1))
			lines[i] = ""
			if rest := bare(line); rest != "" {
				lines[i] = line[:len(line)-len(strings.TrimLeft(line, " \t"))] + rest + "\n"
			}
		}
	}
	return strings.Join(lines, ""), places
}
