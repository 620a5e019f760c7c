package source

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/task"
)

// Limits of a checklist: its tasks, and all their goals together.
const (
	maxOpenBoxes = 1000
	maxGoalsMB   = 32
)

// A checklist is a document whose boxes are what is to be done.
type checklist struct {
	file  string
	lines []string
	parts []part
	// boxes lacks those of sections that say how all of the work is judged.
	boxes []box
	// partOf has the index of each box's part.
	partOf []int
}

// A part is a section's place in a checklist. The first is what precedes all headings, and holds the others.
type part struct {
	first, end int
	parent     int
	// hasBoxes counts those of its subsections too.
	hasBoxes bool
}

func newChecklist(file, text string, all []section, boxes []box) *checklist {
	c := &checklist{file: file, lines: slices.Collect(strings.Lines(text)), parts: make([]part, len(all))}
	general := make([]bool, len(all))
	for i, sec := range all {
		p := &c.parts[i]
		p.first, p.end, p.parent = sec.line-1, len(c.lines), i-1
		if i+1 < len(all) {
			p.end = all[i+1].line - 1
		}
		for p.parent > 0 && all[p.parent].level >= sec.level {
			p.parent = c.parts[p.parent].parent
		}
		general[i] = i > 0 && general[p.parent] ||
			sec.level > 1 && slices.Contains([]string{constraints, criteria, checks}, field(sec.title))
		for ; len(boxes) > 0 && boxes[0].first < p.end; boxes = boxes[1:] {
			if general[i] {
				continue
			}
			c.boxes, c.partOf = append(c.boxes, boxes[0]), append(c.partOf, i)
			for up := i; up >= 0; up = c.parts[up].parent {
				c.parts[up].hasBoxes = true
			}
		}
	}
	return c
}

// readChecklist makes an item of each open box, if the spec has any boxes. Each builds on the one before it.
// The boxes within an open one are its requirements.
func (s *Spec) readChecklist(file, text string, all []section) error {
	boxes, near := findBoxes(text)
	for _, line := range near[:min(len(near), 5)] {
		s.Warnings = append(s.Warnings,
			position{file, line + 1}.String()+`: this is no checkbox, so it is no task; one starts with "- [ ] "`)
	}
	c := newChecklist(file, text, all, boxes)
	if len(c.boxes) == 0 {
		return nil
	}
	s.HasTasks, s.Missing, s.Items, s.BudgetUSD = true, nil, nil, s.Whole.BudgetUSD
	size, named, taken := 0, names{}, 0
	for i, b := range c.boxes {
		if b.ticked || b.first < taken {
			continue
		}
		taken = b.end
		item := s.Whole
		item.Place = task.Place{Name: named.of(b.text), Where: position{file, b.first + 1}.String()}
		item.Goal, item.BudgetUSD, item.Box = c.goal(i), 0, &task.Box{File: file, Keys: []string{b.key}}
		for _, inner := range c.boxes[i+1:] {
			if !b.holds(inner) {
				break
			}
			if !inner.ticked {
				item.Requirements = append(item.Requirements, inner.text)
				item.Box.Keys = append(item.Box.Keys, inner.key)
			}
		}
		if len(s.Items) > 0 {
			item.Needs = []string{s.Items[len(s.Items)-1].Name}
		}
		s.Items, size = append(s.Items, item), size+len(item.Goal)
		if len(s.Items) > maxOpenBoxes || size > maxGoalsMB<<20 {
			return task.Invalid(fmt.Sprintf("%s is past a checklist's limit of %d tasks, or of %d MB for their goals",
				file, maxOpenBoxes, maxGoalsMB), "split it into several files")
		}
	}
	return nil
}

// goal returns what the task of a box is told: the box with all that is nested in it, and the text around it.
func (c *checklist) goal(index int) string {
	b := c.boxes[index]
	return paragraphs(b.text, dedent(strings.Join(c.lines[b.details:b.end], "")), LargerJob,
		"Your task is one item of a checklist. The other items have tasks of their own, and are left out below. "+
			"Do only yours, and tick no box: that is done for you once the work has been checked.",
		c.around(index))
}

// around returns the document as it concerns one box. It has the sections that the box is in, those beside and
// within them that have no boxes, and no other box's item.
func (c *checklist) around(index int) string {
	shown := make([]bool, len(c.parts))
	for up := c.partOf[index]; up >= 0; up = c.parts[up].parent {
		shown[up] = true
	}
	var text strings.Builder
	own, next := c.boxes[index], 0
	for i, p := range c.parts {
		shown[i] = shown[i] || !p.hasBoxes && shown[p.parent]
		for line := p.first; shown[i] && line < p.end; {
			for next < len(c.boxes) && c.boxes[next].first < line {
				next++
			}
			switch {
			case next == len(c.boxes) || c.boxes[next].first > line || next != index && c.boxes[next].holds(own):
				text.WriteString(c.lines[line])
				line++
			case next == index:
				text.WriteString(strings.Join(c.lines[line:own.details], "") + c.gapAfter(own))
				line = own.end
			default:
				if !strings.HasSuffix(text.String(), "\n\n") {
					text.WriteString(c.gapAfter(c.boxes[next]))
				}
				line = c.boxes[next].end
			}
		}
	}
	return trimLines(text.String())
}

// gapAfter returns the blank line that ends a box's item, if one does.
func (c *checklist) gapAfter(b box) string {
	if strings.TrimSpace(c.lines[b.end-1]) == "" {
		return "\n"
	}
	return ""
}
