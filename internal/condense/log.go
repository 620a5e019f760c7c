package condense

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"temper/internal/secret"
	"temper/internal/task"
)

const (
	// maxKept is how much of a line is held: enough that a secret in the part that is shown can be masked whole.
	maxKept = 4096
	// leadUp is how many lines are kept before the runner gives up, and at the log's end.
	leadUp = 32
	// Of each weight, so many of the first blocks are kept, and so many of the latest.
	firstBlocks, lastBlocks = 8, 3
)

// ErrNotText is the error for an archive or a program.
var ErrNotText = errors.New("this is not text")

// A numbered line has its place among the lines that were kept, and its number in the log.
type numbered struct {
	place, number int
	text          string
}

// A passage is lines that follow each other.
type passage struct{ lines []numbered }

// A stretch has the telling passages of a part of a log, by weight.
type stretch struct{ first, last [verdict + 1][]*passage }

func (s *stretch) add(weight int, p *passage) {
	if len(s.first[weight]) < firstBlocks {
		s.first[weight] = append(s.first[weight], p)
	} else {
		s.last[weight] = append(s.last[weight][max(len(s.last[weight])+1-lastBlocks, 0):], p)
	}
}

// A Log is the telling parts of a whole CI job's output. Unlike an Excerpt's, that has the runner's
// own marks, and steps that passed before and after the one that failed.
type Log struct {
	// Lines and Bytes are the size of all of it.
	Lines int
	Bytes int64

	// step is the latest step, or the first that failed, and whole is the entire log.
	step, whole stretch
	// gaveUp leads up to the runner's first word that something has failed.
	gaveUp []numbered
	// open is the passage that so many more lines are added to.
	open             *passage
	openWeight, left int
	recent           [leadUp]struct {
		number int
		text   []byte
	}
	kept      int
	prefilter prefilter
}

// Read reads a log to its end, in memory that does not grow with it.
func Read(from io.Reader) (*Log, error) {
	l, reader := &Log{prefilter: newPrefilter()}, bufio.NewReaderSize(transform.NewReader(from,
		unicode.BOMOverride(transform.Nop)), 64<<10)
	if start, _ := reader.Peek(512); bytes.IndexByte(start, 0) >= 0 {
		return nil, ErrNotText
	}
	for continued := false; ; {
		piece, err := reader.ReadSlice('\n')
		l.Bytes += int64(len(piece))
		if !continued && len(piece) > 0 {
			l.Lines++
		}
		// A progress bar is drawn again after each carriage return.
		for line := range bytes.SplitSeq(piece, []byte{'\r'}) {
			if !continued {
				l.add(line)
			}
			continued = false
		}
		continued = errors.Is(err, bufio.ErrBufferFull)
		if errors.Is(err, io.EOF) {
			return l, nil
		} else if err != nil && !continued {
			return nil, err
		}
	}
}

func (l *Log) add(line []byte) {
	line = bytes.TrimRight(line[:min(len(line), maxKept)], " \t\n")
	if len(line) == 0 {
		return
	}
	slot := &l.recent[l.kept%leadUp]
	slot.number, slot.text = l.Lines, append(slot.text[:0], line...)
	l.kept++
	weight, mark := l.prefilter.weigh(line)
	switch {
	case l.gaveUp != nil:
	case mark == stepStarts:
		l.step, l.left = stretch{}, 0
	case mark == stepFails:
		l.gaveUp = l.last(leadUp)
	}
	switch {
	case weight > noise && (l.left == 0 || weight > l.openWeight || weight > hint && l.left < linesBefore):
		l.open, l.openWeight, l.left = &passage{l.last(linesBefore)}, weight, [...]int{
			hint: 2, failure: blockLines - linesBefore, verdict: blockLines,
		}[weight]
		l.whole.add(weight, l.open)
		if l.gaveUp == nil {
			l.step.add(weight, l.open)
		}
	case l.left > 0:
		if text := string(line); !fromLibrary(text) {
			l.open.lines, l.left = append(l.open.lines, numbered{l.kept - 1, l.Lines, text}), l.left-1
		}
	}
}

func (l *Log) last(n int) []numbered {
	lines := make([]numbered, 0, n)
	for i := max(l.kept-n, 0); i < l.kept; i++ {
		lines = append(lines, numbered{i, l.recent[i%leadUp].number, string(l.recent[i%leadUp].text)})
	}
	return lines
}

// ranked returns the passages, the most telling first.
func (l *Log) ranked() (all [][]numbered) {
	take := func(passages []*passage, most int) {
		for _, p := range passages[:min(len(passages), most)] {
			all = append(all, p.lines)
		}
	}
	// Where only part of a lead-up fits, its end matters more.
	backward := func(lines []numbered, most int) {
		lines = slices.Clone(lines[max(len(lines)-most, 0):])
		slices.Reverse(lines)
		all = append(all, lines)
	}
	failed, end := l.step, l.last(leadUp)
	if l.gaveUp == nil {
		failed = l.whole
	}
	for round, most := range []int{1, firstBlocks} {
		for _, weight := range []int{verdict, failure} {
			take(failed.first[weight], most)
			take(failed.last[weight], lastBlocks)
		}
		backward(l.gaveUp, leadUp/(2-round))
		backward(end, leadUp/(2-round)/(1+min(len(l.gaveUp), 1)))
		take(l.whole.first[verdict], most)
		take(slices.Concat(failed.last[hint], failed.first[hint]), lastBlocks+most)
	}
	for weight := verdict; weight > noise; weight-- {
		take(slices.Concat(l.whole.first[weight], l.whole.last[weight]), firstBlocks+lastBlocks)
	}
	return append(all, end)
}

// Text returns at most limit bytes: the most telling lines in their order, each after its number,
// with … where others are left out.
// Lines pass through mask before they are shortened.
func (l *Log) Text(limit int, mask func(string) string) string {
	const longest, gap = 400, "…\n"
	var chosen []numbered
	taken := map[int]bool{}
	ranked, above := l.ranked(), map[int]string{}
	for _, line := range slices.Concat(ranked...) {
		above[line.place+1] = Plain(line.text)
	}
	for _, lines := range ranked {
		for _, line := range lines {
			if taken[line.place] {
				continue
			}
			text := secret.MaskUnder(above[line.place], Plain(strings.ToValidUTF8(line.text, "?")))
			text = task.Printable(mask(text))
			if isEncoded(strings.TrimSpace(text)) {
				text = "[encoded data]"
			} else if len(text) > longest {
				text = strings.ToValidUTF8(text[:longest], "") + "…"
			}
			line.text = fmt.Sprintf("%d: %s\n", line.number, text)
			if len(line.text)+2*len(gap) > limit {
				break
			}
			chosen, taken[line.place], limit = append(chosen, line), true, limit-len(line.text)-len(gap)
		}
	}
	slices.SortFunc(chosen, func(a, b numbered) int { return cmp.Compare(a.place, b.place) })
	var text strings.Builder
	for _, line := range chosen {
		if line.place > 0 && !taken[line.place-1] {
			text.WriteString(gap)
		}
		text.WriteString(line.text)
	}
	return text.String()
}

// isEncoded recognises a line of a private key, which cannot be masked once it is parted from its header.
func isEncoded(line string) bool {
	line = line[strings.LastIndexByte(line, ' ')+1:]
	return len(line) >= 60 &&
		strings.Trim(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=") == "" &&
		strings.ToLower(line) != line && strings.ToUpper(line) != line && strings.Count(line, "/") < len(line)/12
}
