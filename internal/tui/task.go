package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/app/record"
	"temper/internal/lazy"
	"temper/internal/task"
)

// A pane is one way to look at a task.
type pane int

const (
	receiptPane pane = iota
	livePane
	logPane
	diffPane
	panes
)

func (p pane) grows() bool { return p == livePane || p == logPane }

// A taskView is a task that is open.
type taskView struct {
	receipt record.Receipt
	pane    pane
	filter  filter
	page    pager

	events []task.Event
	seen   int64
	// patch is the change up to the tree in patchOf.
	patch, patchOf string

	// lines are the pane's, as laid out for a layout, from so many events.
	lines  []string
	layout layout
	laid   int
}

type layout struct {
	pane    pane
	filter  filter
	width   int
	patchOf string
}

func (v *taskView) take(r reading) {
	if v.receipt, v.events = r.receipt, append(v.events, r.events...); len(r.events) > 0 {
		v.seen = r.events[len(r.events)-1].Seq
	}
	if r.patch != nil {
		v.patch, v.patchOf = *r.patch, r.receipt.Tree
	}
}

func (v *taskView) view(width, height int, describe func(record.Receipt) string) []string {
	mark, word, tint := standing(v.receipt)
	top := []string{
		paint(bold, line(v.receipt.TaskID)) + "  " + paint(tint, mark+" "+word) + "  " + title(v.receipt),
		choices(int(v.pane), "Receipt", "Live", "Log", "Diff"),
	}
	switch v.pane {
	case livePane:
		top = append(top, v.monitor(width, height/3)...)
	case logPane:
		top[1] = spread(top[1], choices(int(v.filter), "ALL", "INFO", "ERROR", "AGENT", "TOOL"), width)
	}
	lines := v.text(width, describe)
	body := v.page.show(lines, height-len(top)-1)
	place := v.page.place
	if v.page.following {
		place = strings.TrimPrefix(place+" · following", " · ")
	}
	return slices.Concat(top, []string{rule(width, place)}, body)
}

// text returns all of the pane's lines. Of a log or a diff, it lays out only what is new.
func (v *taskView) text(width int, describe func(record.Receipt) string) []string {
	if v.pane == receiptPane {
		return receiptLines(describe(v.receipt), width)
	}
	if now := (layout{v.pane, v.filter, width, v.patchOf}); now != v.layout {
		if v.layout, v.lines, v.laid = now, nil, 0; v.pane == diffPane {
			v.lines = diffLines(v.patch, width)
		}
	}
	for ; v.pane.grows() && v.laid < len(v.events); v.laid++ {
		if event := v.events[v.laid]; v.pane == livePane {
			v.lines = append(v.lines, liveLines(event, width)...)
		} else {
			v.lines = append(v.lines, logLines(event, v.filter, width)...)
		}
	}
	switch {
	case len(v.lines) > 0:
		return v.lines
	case v.pane == diffPane && v.patchOf != "":
		return []string{paint(faint, "Nothing has changed.")}
	case v.pane == diffPane || len(v.events) == 0:
		return nil
	}
	return []string{paint(faint, "Nothing of this kind so far.")}
}

// label matches a field's name with the space after it, or else a line's indent.
var label = lazy.Regexp(`^  [A-Z][a-z]+( [a-z]+)?  +|^ *`)

// receiptLines wraps a receipt's fields under their values.
func receiptLines(receipt string, width int) (lines []string) {
	// Its first line says what the view's own does.
	_, receipt, _ = strings.Cut(strings.TrimRight(receipt, "\n"), "\n")
	for text := range strings.SplitSeq(strings.ReplaceAll(receipt, "\t", "    "), "\n") {
		hang := len(label().FindString(ansi.Strip(text)))
		if hang > width/3 {
			hang = 0
		}
		head := ansi.Truncate(text, hang, "")
		for _, part := range wrap(plain, ansi.TruncateLeft(text, hang, ""), width-hang) {
			lines, head = append(lines, head+part), strings.Repeat(" ", hang)
		}
	}
	return lines
}

// diffLines breaks long lines, so that no part of a change is out of sight.
func diffLines(patch string, width int) (lines []string) {
	const most = 50_000
	inHunk := false
	for text := range strings.Lines(patch) {
		if len(lines) >= most {
			return append(lines, paint(yellow, fmt.Sprintf("The first %d lines are shown. temper diff has all.", most)))
		}
		tint := map[byte]style{'+': green, '-': red, '@': cyan, ' ': plain, '\\': faint}[text[0]]
		if inHunk = text[0] == '@' || inHunk && tint != ""; !inHunk {
			tint = bold
		}
		for part := range strings.SplitSeq(ansi.Hardwrap(clean(strings.TrimSuffix(text, "\n")), max(width, 2), true), "\n") {
			lines = append(lines, paint(tint, part))
		}
	}
	return lines
}
