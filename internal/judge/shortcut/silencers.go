package shortcut

import (
	"fmt"
	"regexp"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
)

var comment = lazy.Regexp(`^(?:/[/*]|#[^\[!])`)

// Unsilenced returns a file without the silencers that an edit has put on old code, and says where those are.
// One on a new line is the author's own judgement of their own code, and stays.
func Unsilenced(syntax stack.Syntax, edit code.Edit) (text string, places []string) {
	all := strings.Join(append(syntax.FileSilencers, syntax.Silencers...), "|")
	if all == "" || edit.Before.Text == "" {
		return edit.After.Text, nil
	}
	silencer, forFile := regexp.MustCompile(all), regexp.MustCompile(strings.Join(syntax.FileSilencers, "|"))
	bare := func(line string) string {
		if at := silencer.FindStringIndex(line); at != nil && comment().MatchString(line[at[0]:]) {
			line = line[:at[0]]
		}
		return strings.TrimSpace(silencer.ReplaceAllString(line, "${before}${after}"))
	}
	// A line is known again by its code. No comment, attribute or cast makes it new, nor the brackets around a cast.
	unbracketed := strings.NewReplacer("(", "", ")", "")
	key := func(line string) string { return unbracketed.Replace(bare(line)) }
	silencedBy := func(lines []string, i int) string {
		for _, line := range lines[i:] {
			if bare(line) != "" {
				return key(line)
			}
		}
		return ""
	}
	// earlier has, for each old line of code, the line with the silencer that it had already, or "".
	had, earlier := map[string]int{}, map[string]string{}
	old, lines := strings.SplitAfter(edit.Before.Text, "\n"), strings.SplitAfter(edit.After.Text, "\n")
	for i, line := range old {
		had[strings.TrimSpace(line)]++
		earlier[key(line)] += ""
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
		isForFile := len(syntax.FileSilencers) > 0 && forFile.MatchString(line)
		if isForFile && strings.Contains(edit.After.Text, before) {
			before = ""
		}
		if isOld || isForFile {
			places = append(places, fmt.Sprintf("`%s` at %s:%d", strings.TrimSpace(found), edit.Path(), i+1))
			lines[i] = before
			if rest := bare(line); rest != bare(before) {
				lines[i] = line[:len(line)-len(strings.TrimLeft(line, " \t"))] + rest + "\n"
			}
		}
	}
	return strings.Join(lines, ""), places
}
