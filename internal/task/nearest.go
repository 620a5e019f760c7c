package task

import (
	"iter"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that a mistyped one most likely means, or "" if none is known.
func Nearest(typed string, known iter.Seq[string]) string {
	const longest = 100
	typed = strings.ToLower(Headline(typed, longest))
	nearest, least := "", 0
	for name := range known {
		distance := levenshtein.ComputeDistance(typed, strings.ToLower(Headline(name, longest)))
		if nearest == "" || distance < least || distance == least && name < nearest {
			nearest, least = name, distance
		}
	}
	return nearest
}

// IsSlip reports whether a name that was typed is so near a known one that it was surely meant.
func IsSlip(typed, known string) bool {
	return len(typed) <= 2*len(known) &&
		levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(known)) <= min(len(known)/3, 2)
}
