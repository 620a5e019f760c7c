package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/app/record"
	"temper/internal/lazy"
	"temper/internal/style"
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

// grows reports whether the pane shows events, of which more may come.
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

	// lines are the pane's, as they were laid out for layout. They have the first laidOut events.
	lines   []string
	layout  layout
	laidOut int
}

// A layout is all that a pane's lines depend on, besides new events.
type layout struct {
	pane    pane
	filter  filter
	width   int
	patchOf string
}

func (v *taskView) take(r reading) {
	v.receipt, v.events = r.receipt, append(v.events, r.events...)
	if len(r.events) > 0 {
		v.seen = r.events[len(r.events)-1].Seq
	}
	if r.patch != nil {
		v.patch, v.patchOf = *r.patch, r.receipt.Tree
	}
}

func (v *taskView) view(width, height int, describe func(record.Receipt) string) []string {
	r := v.receipt
	top := []string{
		style.Bold.Paint(line(r.TaskID)) + "  " + tintOf(r).Paint(badge(r)) + "  " + title(r),
		choices(int(v.pane), "Receipt", "Live", "Log", "Diff"),
	}
	switch v.pane {
	case livePane:
		top = append(top, v.monitor(width, height/3)...)
	case logPane:
		top[1] = spread(top[1], choices(int(v.filter), "ALL", "INFO", "ERROR", "AGENT", "TOOL"), width)
	}
	body := v.page.show(v.text(width, describe), width, height-len(top)-1)
	return slices.Concat(top, []string{rule(width, v.page.position())}, body)
}

// text returns all of the pane's lines. Of a log or a diff, it lays out only what is new.
func (v *taskView) text(width int, describe func(record.Receipt) string) []string {
	if v.pane == receiptPane {
		return receiptLines(describe(v.receipt), width)
	}
	if now := (layout{v.pane, v.filter, width, v.patchOf}); now != v.layout {
		v.layout, v.lines, v.laidOut = now, nil, 0
		if v.pane == diffPane {
			v.lines = diffLines(v.patch, width)
		}
	}
	for ; v.pane.grows() && v.laidOut < len(v.events); v.laidOut++ {
		if event := v.events[v.laidOut]; v.pane == livePane {
			v.lines = append(v.lines, liveLines(event, width)...)
		} else {
			v.lines = append(v.lines, logLines(event, v.filter, width)...)
		}
	}
	switch {
	case len(v.lines) > 0:
		return v.lines
	case v.pane == diffPane && v.patchOf != "":
		return []string{style.Faint.Paint("Nothing has changed.")}
	case v.pane == diffPane || len(v.events) == 0:
		return nil
	}
	return []string{style.Faint.Paint("Nothing of this kind so far.")}
}

// label matches a field's name with the space after it, or else a line's indent.
var label = lazy.Regexp(`^  [A-Z][a-z]+( [a-z]+)?  +|^ *`)

// receiptLines wraps a receipt's fields under their values.
func receiptLines(receipt string, width int) (lines []string) {
	// Its first line says what the view's own does.
	_, receipt, _ = strings.Cut(strings.TrimRight(receipt, "\n"), "\n")
	for text := range strings.SplitSeq(strings.ReplaceAll(receipt, "\t", "    "), "\n") {
		indent := len(label().FindString(ansi.Strip(text)))
		if indent > width/3 {
			indent = 0
		}
		value := wrap(style.Plain, ansi.TruncateLeft(text, indent, ""), width-indent)
		lines = append(lines, hang(ansi.Truncate(text, indent, ""), value)...)
	}
	return lines
}

// diffLines breaks long lines, so that no part of a change is out of sight.
func diffLines(patch string, width int) (lines []string) {
	const most = 50_000
	inHunk := false
	for text := range strings.Lines(patch) {
		if len(lines) >= most {
			note := fmt.Sprintf("The first %d lines are shown. temper diff has all.", most)
			return append(lines, style.Yellow.Paint(note))
		}
		tint, isHunkLine := hunkStyle(text[0])
		inHunk = text[0] == '@' || inHunk && isHunkLine
		if !inHunk {
			tint = style.Bold
		}
		broken := ansi.Hardwrap(clean(strings.TrimSuffix(text, "\n")), max(width, 2), true)
		lines = append(lines, strings.Split(tint.Paint(broken), "\n")...)
	}
	return lines
}

// hunkStyle returns the style of a line that starts with this character, and whether a hunk can have such a line.
func hunkStyle(first byte) (style.Style, bool) {
	switch first {
	case '+':
		return style.Green, true
	case '-':
		return style.Red, true
	case '@':
		return style.Cyan, true
	case '\\':
		return style.Faint, true
	}
	return style.Plain, first == ' '
}
