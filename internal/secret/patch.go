package secret

import (
	"slices"
	"strings"
)

// RealValue is the line that follows one which a patch adds with a secret in it. Like git's own remarks, it starts
// with a backslash. Without it, the mask could be taken for a placeholder that is in the file.
const RealValue = `\ A real value is behind the mask: the file itself has the secret` + "\n"

// MaskPatch hides the secrets in a unified diff. It keeps every line in its place, and puts RealValue after
// each run of added lines in which it has hidden something.
func (m *Masker) MaskPatch(patch string) string {
	return maskPatch(patch, func(text string) []span { return m.spans(text, suspect) })
}

// MaskedPatch is Masked for a patch between covered texts, which it marks as MaskPatch does.
func MaskedPatch(covered string) string { return maskPatch(covered, placeholders) }

func maskPatch(patch string, find func(text string) []span) string {
	var out strings.Builder
	var hunk []string
	inHunk := false
	for line := range strings.Lines(patch) {
		if inHunk && strings.IndexByte(" +-\\", line[0]) >= 0 {
			hunk = append(hunk, line)
			continue
		}
		out.WriteString(maskHunk(hunk, find) + replace(line, find(line), hide))
		hunk, inHunk = nil, strings.HasPrefix(line, "@@ ")
	}
	return out.String() + maskHunk(hunk, find)
}

func maskHunk(lines []string, find func(string) []span) string {
	// Each side is searched as the text that it is, since a secret or its name may stand on several lines.
	secrets := make([][]span, len(lines))
	spansOfSide(lines, '-', find, secrets)
	spansOfSide(lines, '+', find, secrets)
	var out strings.Builder
	unmarked := false
	for i, line := range lines {
		masked := line[:1] + replace(line[1:], secrets[i], hide)
		hides := line[0] == '+' && masked != line
		if unmarked && !hides && line[0] != '\\' {
			out.WriteString(RealValue)
			unmarked = false
		}
		out.WriteString(masked)
		unmarked = unmarked || hides
	}
	if unmarked {
		out.WriteString(RealValue)
	}
	return out.String()
}

// spansOfSide adds to each line's secrets those that it has on the side of the sign. They count from after its sign.
func spansOfSide(lines []string, sign byte, find func(string) []span, secrets [][]span) {
	var side strings.Builder
	var places, starts []int
	for i, line := range lines {
		if line[0] == ' ' || line[0] == sign {
			places, starts = append(places, i), append(starts, side.Len())
			side.WriteString(line[1:])
		}
	}
	for _, s := range find(side.String()) {
		next, _ := slices.BinarySearch(starts, s.start+1)
		for n := next - 1; n < len(starts) && starts[n] < s.end; n++ {
			length := len(strings.TrimRight(lines[places[n]][1:], "\r\n"))
			if part := (span{max(s.start-starts[n], 0), min(s.end-starts[n], length)}); part.start < part.end {
				secrets[places[n]] = append(secrets[places[n]], part)
			}
		}
	}
}
