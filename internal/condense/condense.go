// Package condense boils a log of any size down to the lines that explain its failure,
// in one pass and bounded memory.
package condense

import (
	"slices"
	"strings"

	"temper/internal/task"
)

const (
	maxLine     = 240
	blockLines  = 14
	maxBlocks   = 24
	tailLines   = 15
	linesBefore = 4
	// weighedBytes is how much of a line decides whether it matters.
	weighedBytes = 300
)

// The weights of a line, which decide what is kept when not everything fits.
const (
	noise = iota
	hint
	// failure is an error, which the code under test may well log on purpose.
	failure
	// verdict is a runner's or a compiler's own account of what went wrong.
	verdict
)

// An Excerpt collects the telling parts of a log.
type Excerpt struct {
	mask   func(string) string
	blocks [verdict + 1][][]string
	// open is the weight of the block that following lines are added to.
	open   int
	shapes map[string]int
	// tail is a ring of the last lines, of which seen have been added in all.
	tail [tailLines]string
	seen int
}

// New returns an empty Excerpt. Lines pass through mask before they are shortened.
func New(mask func(string) string) *Excerpt {
	return &Excerpt{mask: mask, shapes: map[string]int{}}
}

// Add takes the log's next line.
func (e *Excerpt) Add(line string) {
	if strings.TrimSpace(line) == "" || fromLibrary(line) {
		return
	}
	switch weight := weigh(line[:min(len(line), weighedBytes)]); {
	case weight > e.open:
		e.start(weight, line)
	case e.open != noise:
		e.extend(line)
	}
	e.tail[e.seen%tailLines] = line
	e.seen++
}

// Pin adds lines that are known to explain a failure.
func (e *Excerpt) Pin(lines []string) {
	if len(e.blocks[verdict]) == maxBlocks {
		return
	}
	var block []string
	for _, line := range lines {
		if strings.TrimSpace(line) != "" && !fromLibrary(line) && len(block) < blockLines {
			block = append(block, e.tidy(line))
		}
	}
	e.blocks[verdict], e.open = append(e.blocks[verdict], block), noise
}

func (e *Excerpt) start(weight int, line string) {
	if len(e.blocks[weight]) == maxBlocks || e.repeats(line) {
		return
	}
	var block []string
	for _, before := range e.last(linesBefore) {
		if e.shapes[Shape(before)] == 0 {
			block = append(block, e.tidy(before))
		}
	}
	e.blocks[weight], e.open = append(e.blocks[weight], append(block, e.tidy(line))), weight
}

func (e *Excerpt) extend(line string) {
	block := &e.blocks[e.open][len(e.blocks[e.open])-1]
	if !e.repeats(line) {
		*block = append(*block, e.tidy(line))
	} else if e.shapes[Shape(line)] > 100 {
		e.open = noise // The failure has given way to a flood.
	}
	if len(*block) >= blockLines {
		e.open = noise
	}
}

// repeats reports whether lines like this one have been kept often enough.
func (e *Excerpt) repeats(line string) bool {
	shape := Shape(line)
	e.shapes[shape]++
	return e.shapes[shape] > 3
}

// Shape returns what is the same in the lines that one loop prints.
func Shape(line string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, line[:min(len(line), weighedBytes)])
}

func (e *Excerpt) last(n int) []string {
	var lines []string
	for i := max(e.seen-n, 0); i < e.seen; i++ {
		lines = append(lines, e.tail[i%tailLines])
	}
	return lines
}

func (e *Excerpt) tidy(line string) string {
	return task.Clip(task.Printable(strings.TrimRight(e.mask(line), " \t")), maxLine)
}

// Text returns at most limit bytes: the first verdicts, or else the first signs of failure with the log's end.
func (e *Excerpt) Text(limit int) string {
	if len(e.blocks[verdict]) > 0 {
		return fit(slices.Concat(e.blocks[verdict], e.blocks[failure][:min(len(e.blocks[failure]), 2)]), limit)
	}
	var end []string
	for _, line := range e.last(tailLines) {
		end = append(end, e.tidy(line))
	}
	if e.seen <= tailLines {
		return task.Clip(strings.Join(end, "\n"), limit)
	}
	tail := task.Clip(strings.Join(end, "\n"), limit/2)
	return strings.TrimLeft(fit(slices.Concat(e.blocks[failure], e.blocks[hint]), limit-len(tail)-len("\n…\n"))+
		"\n…\n"+tail, "\n")
}

func fit(blocks [][]string, limit int) string {
	var text strings.Builder
	for _, line := range slices.Concat(blocks...) {
		if text.Len()+len(line) >= limit {
			break
		}
		text.WriteString(line + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}
