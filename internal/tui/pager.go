package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/viewport"
)

// A pager is a viewport that can keep to the end of a text that grows. Its zero value is at the top of no text.
type pager struct {
	viewport viewport.Model
	// lines are what the viewport has. It measures each line that it is given, so it gets them only on a change.
	lines []string
	// following keeps it at the end.
	following bool
}

// show returns those of the lines that are in sight.
func (p *pager) show(lines []string, width, height int) []string {
	p.fill(lines, width, height)
	return p.visible()
}

// showRange is show, and scrolls no further than it must for the lines from first to last to be in sight.
func (p *pager) showRange(lines []string, width, height, first, last int) []string {
	p.fill(lines, width, height)
	p.viewport.SetYOffset(min(max(p.viewport.YOffset(), last+1-height), first))
	return p.visible()
}

func (p *pager) fill(lines []string, width, height int) {
	p.viewport.SetWidth(width)
	p.viewport.SetHeight(max(height, 0))
	if !slices.Equal(lines, p.lines) {
		p.lines = lines
		p.viewport.SetContentLines(lines)
	}
	if p.following || p.viewport.PastBottom() {
		p.viewport.GotoBottom()
	}
}

func (p *pager) visible() []string {
	if p.viewport.Height() == 0 {
		return nil
	}
	return strings.Split(p.viewport.View(), "\n")
}

// scroll moves down by so many lines, or up by a negative number.
func (p *pager) scroll(by int) { p.viewport.SetYOffset(p.viewport.YOffset() + by) }

// position says which lines are in sight, unless that is all of them, and whether it follows the end.
func (p *pager) position() string {
	var parts []string
	if top, height := p.viewport.YOffset(), p.viewport.Height(); len(p.lines) > height {
		parts = append(parts, fmt.Sprintf("%d-%d of %d", top+1, min(top+height, len(p.lines)), len(p.lines)))
	}
	if p.following {
		parts = append(parts, "following")
	}
	return strings.Join(parts, " · ")
}
