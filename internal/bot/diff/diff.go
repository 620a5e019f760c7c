// Package diff reads the change between two commits, for an agent that must name its lines.
package diff

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"temper/internal/git"
	"temper/internal/stack"
)

// MaxBytes is how much of a diff one review reads.
const MaxBytes = 200 << 10

// TooLarge follows the name of a file for which a review has no room.
const TooLarge = " (past the 200 KB that one review reads)"

// A Diff is the change between two commits.
type Diff []*gitdiff.File

// Between compares two commits.
func Between(ctx context.Context, c git.Repo, from, to string) (Diff, error) {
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

// A Place is a line of the new side.
type Place struct {
	Path string
	Line int
}

// Lines returns the places that the diff shows, each with whether it was added.
func (d Diff) Lines() map[Place]bool {
	shown := map[Place]bool{}
	for _, file := range d {
		eachLine(file, func(number int, line gitdiff.Line) {
			if number > 0 {
				shown[Place{file.NewName, number}] = line.Op == gitdiff.OpAdd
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

// Within returns the files that another diff has too.
func (d Diff) Within(other Diff) Diff {
	has := map[string]bool{}
	for _, file := range other {
		has[nameOf(file)] = true
	}
	return slices.DeleteFunc(slices.Clone(d), func(file *gitdiff.File) bool { return !has[nameOf(file)] })
}

// Numbered returns the diff with line numbers, for a reader who must name lines, and what it leaves out and why.
func (d Diff) Numbered() (text string, skipped []string) {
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
		case out.Len()+one.Len() > MaxBytes:
			skipped = append(skipped, name+TooLarge)
		default:
			out.WriteString(one.String())
		}
	}
	return strings.TrimPrefix(out.String(), "\n"), skipped
}
