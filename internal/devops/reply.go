package devops

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"temper/internal/lazy"
	"temper/internal/task"
)

// A proposal is what a reply has for one file: edits, or else all of its text.
type proposal struct {
	path  string
	edits []edit
	whole string
	// rendered is true for a text that is made from data, for which there can be no edits.
	rendered bool
}

type edit struct{ search, replace string }

var (
	fileLine  = lazy.Regexp(`(?m)^(?:--- |#+ |\*\*)?FILE: *\x60?([^\n\x60*]+?)\x60?(?: ---|\*\*)?[ \t]*$`)
	editBlock = lazy.Regexp(`(?ms)^<{5,9} SEARCH[ \t]*\n(.*?)^={5,9}[ \t]*\n(.*?)^>{5,9} REPLACE`)
	fence     = lazy.Regexp(`^(\x60{3,})[ \t]*([^\s\x60]*)`)
	// sentence matches a line of prose, which no config format has at its margin.
	sentence = lazy.Regexp(
		`(?m)^(?:(?:[A-Z][a-z']+|I(?:'\w+)?)(?:[,!]? [^\n=]*)?[.?!]|(?:[A-Z][a-z']+|I(?:'\w+)?)[,!]? [^\n=]*:)[ \t]*$`)
	// lineKey matches what a line is about: its indentation, and its key or first word.
	lineKey = lazy.Regexp(`^[\s-]*[^\s:=]*`)
)

// parseReply reads the files in a reply. One that names none is about the usual path.
func parseReply(reply, usual string) (proposals []proposal, err error) {
	reply = strings.ReplaceAll(reply, "\r\n", "\n")
	var listed struct{ Files map[string]string }
	if text, _ := unfence(reply); json.Unmarshal([]byte(text), &listed) == nil && len(listed.Files) > 0 {
		for _, name := range slices.Sorted(maps.Keys(listed.Files)) {
			proposals = append(proposals, proposal{path: name, whole: listed.Files[name]})
		}
		return proposals, nil
	}
	names, bodies := fileLine().FindAllStringSubmatch(reply, -1), fileLine().Split(reply, -1)[1:]
	if names == nil {
		names, bodies = [][]string{{"", usual}}, []string{reply}
	}
	for i, body := range bodies {
		p := proposal{path: names[i][1]}
		for _, block := range editBlock().FindAllStringSubmatch(body, -1) {
			p.edits = append(p.edits, edit{block[1], block[2]})
		}
		if strings.Count(body, "<<<<< SEARCH") != len(p.edits) {
			err = errors.New("an edit lacks its ======= or its >>>>>>> REPLACE")
		} else if p.edits == nil {
			p.whole, err = unfence(body)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.path, err)
		}
		proposals = append(proposals, p)
	}
	return proposals, nil
}

// unfence returns the one file in a text: its code block, or all of it if it has neither a block nor prose.
// Further blocks may only be commands for the user.
func unfence(text string) (string, error) {
	var blocks, languages []string
	open := ""
	for line := range strings.Lines(text) {
		switch found := fence().FindStringSubmatch(line); {
		case open == "" && found != nil:
			open, blocks, languages = found[1], append(blocks, ""), append(languages, found[2])
		case found != nil && len(found[1]) >= len(open) && found[2] != "":
			return "", errors.New("its code block has another within it; use more backticks for the outer one")
		case found != nil && len(found[1]) >= len(open):
			open = ""
		case open != "":
			blocks[len(blocks)-1] += line
		}
	}
	switch prose := sentence().FindString(text); {
	case open != "":
		return "", errors.New("its code block is not closed")
	case blocks == nil && prose != "":
		return "", fmt.Errorf(
			"%q is no part of a file; nobody can answer a question, "+
				"so choose what is usual and give the file in a code block", task.Clip(prose, 200))
	case blocks == nil:
		return strings.Trim(text, "\n"), nil
	case slices.ContainsFunc(languages[1:], func(language string) bool {
		return !slices.Contains([]string{"bash", "sh", "shell", "console"}, language)
	}):
		return "", errors.New("it has several code blocks; give one for each file, after its FILE: line")
	}
	return blocks[0], nil
}

// applyTo returns a file's text after the proposal. Both have Unix line ends, and one at the end.
func (p proposal) applyTo(text string) (string, error) {
	if p.edits == nil {
		whole := strings.TrimRight(p.whole, "\n") + "\n"
		if strings.TrimSpace(whole) == "" {
			return "", errors.New("the reply has nothing for it")
		}
		return whole, p.keepsEnough(text, whole)
	}
	for _, e := range p.edits {
		// A search is for whole lines. An empty one adds to the end.
		at := strings.Index("\n"+text, "\n"+e.search)
		switch {
		case e.search == "":
			text += e.replace
		case at < 0:
			return "", fmt.Errorf("it does not have these lines, exactly and with their indentation:\n%s",
				task.Clip(e.search, 600))
		case strings.Contains(text[at:], "\n"+e.search):
			return "", fmt.Errorf("it has these lines more than once, so give more of those around them:\n%s",
				task.Clip(e.search, 600))
		default:
			text = text[:at] + e.replace + text[at+len(e.search):]
		}
	}
	return text, nil
}

// keepsEnough fails for a whole text that is no small change to the file: that is how lines, comments
// and order get lost.
// A line may change, but only an edit can remove one.
func (p proposal) keepsEnough(before, after string) error {
	const advice = "; reply with edits to it, and not with all of it"
	changed := 0
	for _, e := range udiff.Lines(before, after) {
		keys := map[string]int{}
		for line := range strings.Lines(e.New) {
			keys[lineKey().FindString(line)]++
		}
		for line := range strings.Lines(before[e.Start:e.End]) {
			_, remark, commented := strings.Cut(" "+line, " #")
			changed++
			if commented && !strings.Contains(e.New, "#"+remark) ||
				strings.HasPrefix(strings.TrimSpace(line), "//") && !strings.Contains(e.New, line) {
				return fmt.Errorf("your text leaves out or moves the comment in %q"+advice, strings.TrimSpace(line))
			}
			key := lineKey().FindString(line)
			keys[key]--
			if keys[key] < 0 && !p.rendered {
				return fmt.Errorf("your text leaves out or moves the line %q"+advice, strings.TrimSpace(line))
			}
		}
	}
	if changed > max(5, strings.Count(before, "\n")/5) {
		return fmt.Errorf("your text changes %d of its lines"+advice, changed)
	}
	return nil
}

const byteOrderMark = "\ufeff"

// plain returns a file's text as the model sees it.
func plain(text string) string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, byteOrderMark), "\r\n", "\n")
	if text != "" && !strings.HasSuffix(text, "\n") {
		return text + "\n"
	}
	return text
}

// restoreEncoding returns plain text in the manner of the file that it replaces.
// Each line that stays has its own ending, and a new one the usual.
func restoreEncoding(original, text string) string {
	body, marked := strings.CutPrefix(original, byteOrderMark)
	usual, unended := "\n", body != "" && !strings.HasSuffix(body, "\n")
	if 2*strings.Count(body, "\r\n") > strings.Count(body, "\n") {
		usual = "\r\n"
	}
	if unended {
		body += usual
	}
	var out strings.Builder
	if marked {
		out.WriteString(byteOrderMark)
	}
	before, lines, done := plain(original), slices.Collect(strings.Lines(body)), 0
	for _, e := range udiff.Lines(before, text) {
		kept, removed := strings.Count(before[done:e.Start], "\n"), strings.Count(before[e.Start:e.End], "\n")
		out.WriteString(strings.Join(lines[:kept], "") + strings.ReplaceAll(e.New, "\n", usual))
		lines, done = lines[kept+removed:], e.End
	}
	out.WriteString(strings.Join(lines, ""))
	if unended {
		return strings.TrimSuffix(strings.TrimSuffix(out.String(), "\n"), "\r")
	}
	return out.String()
}
