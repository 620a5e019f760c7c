package source

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"temper/internal/lazy"
	"temper/internal/textfile"
)

var (
	// boxStart does not match a link whose text is x.
	boxStart = lazy.Regexp(`^\[([ xX])\](?:\s+\S|[^\s(\[])`)
	// nearBox matches a line that was meant to be an open box.
	nearBox = lazy.Regexp(`^(?:[-*+•–]\s*)?(?:\[\s*\]|☐)\s*[^\s(\[]`)
)

// A box is a list item that starts with a checkbox.
type box struct {
	// key finds the box again after edits elsewhere in its file. It gives nothing of the text away.
	key    string
	text   string
	ticked bool
	// The item has the lines from first up to end, counted from 0. Those from details on follow its text.
	first, details, end int
	// bracket counts the opening brackets that the file has before the box's.
	bracket int
}

// holds reports whether the other box is this one, or nested in it.
func (b box) holds(other box) bool { return b.first <= other.first && other.first < b.end }

// findBoxes returns a document's boxes in order, and the lines that only look like open ones.
// Code and HTML have neither.
func findBoxes(source string) (boxes []box, near []int) {
	starts := []int{0}
	for line := range strings.Lines(source) {
		starts = append(starts, starts[len(starts)-1]+len(line))
	}
	lineAt := func(offset int) int {
		next, _ := slices.BinarySearch(starts, offset+1)
		return next - 1
	}
	// left has the boxes whose items have ended. The next block says on which line.
	var left []int
	items, seen := map[ast.Node]int{}, map[string]int{}
	brackets, counted := 0, 0
	_ = ast.Walk(parseMarkdown(source), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if i, isBox := items[node]; isBox && !entering {
			left = append(left, i)
		}
		if !entering || node.Type() != ast.TypeBlock || node.Pos() < 0 {
			return ast.WalkContinue, nil
		}
		for _, i := range left {
			boxes[i].end = max(lineAt(node.Pos()), boxes[i].details)
		}
		left = nil
		if node.Kind() != ast.KindParagraph && node.Kind() != ast.KindTextBlock {
			return ast.WalkContinue, nil
		}
		segments := node.Lines().Sliced(0, node.Lines().Len())
		var words []string
		for _, segment := range segments {
			words = append(words, strings.TrimSpace(source[segment.Start:segment.Stop]))
		}
		text := strings.Join(words, " ")
		mark, own := boxStart().FindStringSubmatch(text), -1
		if mark != nil && node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil {
			start := segments[0].Start
			brackets, counted = brackets+strings.Count(source[counted:start], "["), start
			text, own = strings.TrimSpace(text[len("[ ]"):]), lineAt(start)
			seen[text]++
			items[node.Parent()] = len(boxes)
			boxes = append(boxes, box{
				key:  fmt.Sprintf("%.8x-%d", sha256.Sum256([]byte(text)), seen[text]),
				text: text, ticked: mark[1] != " ", bracket: brackets,
				first: own, details: own + len(segments), end: len(starts) - 1,
			})
		}
		for i, segment := range segments {
			if line := lineAt(segment.Start); line != own && nearBox().MatchString(words[i]) {
				near = append(near, line)
			}
		}
		return ast.WalkSkipChildren, nil
	})
	return boxes, near
}

// boxesIn is findBoxes for a file as it is stored. One that is too large for a spec has none.
func boxesIn(file []byte) []box {
	text, _ := textfile.Decode("", bytes.NewReader(file), maxSpecMB)
	boxes, _ := findBoxes(plainSpaces(text))
	return boxes
}

// Ticks returns, by key, whether each box of a file is ticked.
func Ticks(file []byte) map[string]bool {
	ticks := map[string]bool{}
	for _, b := range boxesIn(file) {
		ticks[b.key] = b.ticked
	}
	return ticks
}

// SetTicks returns the file with the boxes of those keys ticked or open. No other byte changes.
func SetTicks(file []byte, ticks map[string]bool) []byte {
	encode := func(char byte) []byte { return []byte{char} }
	if bytes.HasPrefix(file, []byte{0xff, 0xfe}) {
		encode = func(char byte) []byte { return []byte{char, 0} }
	} else if bytes.HasPrefix(file, []byte{0xfe, 0xff}) {
		encode = func(char byte) []byte { return []byte{0, char} }
	}
	opening, closing := encode('['), encode(']')
	marks := map[int][]byte{}
	for _, b := range boxesIn(file) {
		if ticked, named := ticks[b.key]; named && ticked && !b.ticked {
			marks[b.bracket] = encode('x')
		} else if named && !ticked && b.ticked {
			marks[b.bracket] = encode(' ')
		}
	}
	// Decoding moves the offsets, and leaves the brackets in their order.
	edited, brackets, inBox := make([]byte, 0, len(file)), 0, false
	for unit := range slices.Chunk(file, len(opening)) {
		inBox = inBox && !bytes.Equal(unit, closing)
		if !inBox {
			edited = append(edited, unit...)
		}
		if bytes.Equal(unit, opening) {
			edited, inBox = append(edited, marks[brackets]...), marks[brackets] != nil
			brackets++
		}
	}
	return edited
}
