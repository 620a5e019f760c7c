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
	silencedBy := func(lines []string, i int) string {
		for _, line := range lines[i:] {
			if code := bare(line); code != "" {
				return code
			}
		}
		return ""
	}
	// earlier has, for each old line of code, the line with the silencer that it had already, or "".
	had, earlier := map[string]int{}, map[string]string{}
	old, lines := strings.SplitAfter(edit.Before.Text, "\n"), strings.SplitAfter(edit.After.Text, "\n")
	for i, line := range old {
		had[strings.TrimSpace(line)]++
		earlier[bare(line)] += ""
		if silencer.MatchString(line) {
			earlier[silencedBy(old, i)] = line
		}
	}
	for i, line := range lines {
		had[strings.TrimSpace(line)]--
		found := silencer.FindString(line)
		if found == "" || had[strings.TrimSpace(line)] >= 0 {
			continue
		}
		before, isOld := earlier[silencedBy(lines, i)]
		if isOld || len(syntax.FileSilencers) > 0 && forFile.MatchString(line) {
			places = append(places, fmt.Sprintf("`%s` at %s:%d", strings.TrimSpace(found), edit.Path(), i+1))
			lines[i] = before
			if rest := bare(line); rest != bare(before) {
				lines[i] = line[:len(line)-len(strings.TrimLeft(line, " \t"))] + rest + "\n"
			}
		}
	}
	return strings.Join(lines, ""), places
}
