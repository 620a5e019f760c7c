package code

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// A Line is one that has code.
type Line struct {
	Number int
	Tokens []Token
	// Text is the tokens joined, so neither comments nor layout are in it.
	Text string
}

// Lines returns those that have code.
func (f *File) Lines() (lines []Line) {
	for i := 0; i < len(f.Tokens); {
		tokens := f.OnLine(f.Tokens[i].Line)
		lines = append(lines, Line{Number: tokens[0].Line, Tokens: tokens, Text: Join(tokens)})
		i += len(tokens)
	}
	return lines
}

// A Hunk is lines that took the place of others. At is where, as an offset in the later file.
type Hunk struct {
	Removed, Added []Line
	At             int
}

// An Edit is what a change did to one file. Either version may be empty.
type Edit struct {
	Before, After *File
	Hunks         []Hunk
}

// Compare returns the edit between two versions. Indentation counts, since it does in some languages.
func Compare(before, after *File) Edit {
	texts := func(f *File, lines []Line) []string {
		all := make([]string, len(lines))
		for i, line := range lines {
			all[i] = f.Indent(line.Tokens[0]) + line.Text
		}
		return all
	}
	e, old, now := Edit{Before: before, After: after}, before.Lines(), after.Lines()
	for _, d := range lcs.DiffLines(texts(before, old), texts(after, now)) {
		hunk := Hunk{Removed: old[d.Start:d.End], Added: now[d.ReplStart:d.ReplEnd]}
		if d.ReplStart > 0 {
			above := now[d.ReplStart-1].Tokens
			hunk.At = above[len(above)-1].At
		}
		e.Hunks = append(e.Hunks, hunk)
	}
	return e
}

// Path returns the file's.
func (e Edit) Path() string { return e.After.Name }

// Added returns the lines that are new. One that only moved or was indented is not.
func (e Edit) Added() []Line {
	return beyond(e.Hunks, func(h Hunk) (_, _ []Line) { return h.Added, h.Removed })
}

// Removed returns the lines that are gone.
func (e Edit) Removed() []Line {
	return beyond(e.Hunks, func(h Hunk) (_, _ []Line) { return h.Removed, h.Added })
}

// beyond returns the lines of one side of the hunks that the other does not have as often.
func beyond(hunks []Hunk, sides func(Hunk) (one, other []Line)) (lines []Line) {
	had := map[string]int{}
	for _, hunk := range hunks {
		one, other := sides(hunk)
		lines = append(lines, one...)
		for _, line := range other {
			had[line.Text]++
		}
	}
	return slices.DeleteFunc(lines, func(line Line) bool {
		had[line.Text]--
		return had[line.Text] >= 0
	})
}

// Functions returns those of the later version that the edit touches, in order.
func (e Edit) Functions() (touched []Function) {
	seen := map[int]bool{}
	add := func(offset int) {
		if fn, found := e.After.FunctionAt(offset); found && !seen[fn.At] {
			touched, seen[fn.At] = append(touched, fn), true
		}
	}
	for _, hunk := range e.Hunks {
		for _, line := range hunk.Added {
			for i, t := range line.Tokens {
				if t.Is("(") || i == len(line.Tokens)-1 {
					add(t.At)
				}
			}
		}
		if len(hunk.Added) > 0 {
			continue
		}
		// Lines that are gone leave a mark only on a function that had them, and is still there.
		old, _ := e.Before.FunctionAt(hunk.Removed[0].Tokens[0].At)
		if here, found := e.After.FunctionAt(hunk.At); found && here.Name == old.Name {
			add(hunk.At)
		}
	}
	return touched
}

// Named returns the first function with a name.
func (f *File) Named(name string) (Function, bool) {
	if i := slices.IndexFunc(f.Functions, func(fn Function) bool { return fn.Name == name }); i >= 0 {
		return f.Functions[i], true
	}
	return Function{}, false
}

// Without returns the edit as if the lines at some offsets of the later version had not been added.
func (e Edit) Without(leftOut func(offset int) bool) Edit {
	var kept []Hunk
	for _, hunk := range e.Hunks {
		added := slices.DeleteFunc(slices.Clone(hunk.Added), func(line Line) bool { return leftOut(line.Tokens[0].At) })
		if len(added) > 0 || len(hunk.Added) == 0 && !leftOut(hunk.At) {
			kept = append(kept, Hunk{Removed: hunk.Removed, Added: added, At: hunk.At})
		}
	}
	e.Hunks = kept
	return e
}

// Source returns a line of the file as it is written, without its indent.
func (f *File) Source(t Token) string {
	line, _, _ := strings.Cut(f.Text[strings.LastIndexByte(f.Text[:t.At], '\n')+1:], "\n")
	return strings.TrimSpace(line)
}
