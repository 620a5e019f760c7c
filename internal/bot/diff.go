package bot

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"temper/internal/stack"
)

// maxDiffBytes is how much of a diff one review reads.
const maxDiffBytes = 200 << 10

// tooLarge follows the name of a file for which a review has no room.
const tooLarge = " (past the 200 KB that one review reads)"

// A diff is the change between two commits.
type diff []*gitdiff.File

func (c *clone) diff(ctx context.Context, from, to string) (diff, error) {
	// Whoever wrote the change must not be able to hide a file from it with an attribute.
	patch, err := c.Raw(ctx, "",
		"diff-tree", "-r", "--find-renames", "--patch", "--no-ext-diff", "--no-textconv", from, to)
	if err != nil {
		return nil, fmt.Errorf("compare the commits: %w", err)
	}
	files, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	return files, nil
}

func nameOf(file *gitdiff.File) string { return cmp.Or(file.NewName, file.OldName) }

// A place is a line of the new side.
type place struct {
	path string
	line int
}

// lines returns the places that the diff shows, each with whether it was added.
func (d diff) lines() map[place]bool {
	shown := map[place]bool{}
	for _, file := range d {
		eachLine(file, func(number int, line gitdiff.Line) {
			if number > 0 {
				shown[place{file.NewName, number}] = line.Op == gitdiff.OpAdd
			}
		})
	}
	return shown
}

// eachLine passes on a file's lines with their numbers on the new side, where a deleted one has 0.
func eachLine(file *gitdiff.File, each func(int, gitdiff.Line)) {
	for _, fragment := range file.TextFragments {
		number := int(fragment.NewPosition)
		for _, line := range fragment.Lines {
			if line.Op == gitdiff.OpDelete {
				each(0, line)
				continue
			}
			each(number, line)
			number++
		}
	}
}

// within returns the files that another diff has too.
func (d diff) within(other diff) diff {
	has := map[string]bool{}
	for _, file := range other {
		has[nameOf(file)] = true
	}
	return slices.DeleteFunc(slices.Clone(d), func(file *gitdiff.File) bool { return !has[nameOf(file)] })
}

// numbered returns the diff with line numbers, for a reader who must name lines, and what it leaves out and why.
func (d diff) numbered() (text string, skipped []string) {
	var out strings.Builder
	for _, file := range d {
		var one strings.Builder
		name := nameOf(file)
		var note string
		if file.IsDelete {
			note = " (deleted)"
		} else if file.IsRename {
			note = " (was " + file.OldName + ")"
		}
		fmt.Fprintf(&one, "\n## %s%s\n", name, note)
		eachLine(file, func(number int, line gitdiff.Line) {
			shown := strings.TrimPrefix(strconv.Itoa(number), "0")
			fmt.Fprintf(&one, "%5s %s%s\n", shown, line.Op, strings.TrimRight(line.Line, "\r\n"))
		})
		switch {
		case file.IsBinary:
			skipped = append(skipped, name+" (binary)")
		case stack.MatchAny(path.Base(name),
			"*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "*.min.js", "*.min.css", "*.map"):
			skipped = append(skipped, name+" (generated)")
		case out.Len()+one.Len() > maxDiffBytes:
			skipped = append(skipped, name+tooLarge)
		default:
			out.WriteString(one.String())
		}
	}
	return strings.TrimPrefix(out.String(), "\n"), skipped
}
