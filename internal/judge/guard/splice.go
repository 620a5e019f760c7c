package guard

import (
	"maps"
	"slices"
	"strings"

	"temper/internal/git"
	"temper/internal/stack"
)

// A splicer returns one version of a file, the host, with the guards of another, the donor, and whether all of those
// found a place. Where the guards are the same, it returns the host as it is.
type splicer func(host, donor string) (string, bool)

// splicerFor returns the splicer of any file. One that has no guards in it stays as it is.
func (s *surveyor) splicerFor(name string) splicer {
	if keys := s.Stacks.Manifest(name).Keys; len(keys) > 0 {
		return manifestSplicer(name, keys)
	}
	return func(host, donor string) (string, bool) {
		whole := true
		for _, find := range s.finders(name) {
			var placed bool
			host, placed = swapSpans(host, donor, func(text string) []stack.Span {
				return slices.DeleteFunc(find(text), func(found stack.Span) bool { return s.moved[found.In(text)] })
			})
			whole = whole && placed
		}
		return host, whole
	}
}

// findMoves notes the tests within files that went to another file word for word, and test the
// same there: either their place does not matter, or the code around them went too.
func (s *surveyor) findMoves(changes []git.Change) {
	left, arrived := map[string]bool{}, map[string]bool{}
	for _, change := range changes {
		before, after := s.blobs[change.Old.ID], s.blobs[change.New.ID]
		for _, find := range s.finders(change.Path) {
			for _, found := range find(before) {
				text := found.In(before)
				if (found.Portable || !change.New.Exists()) && !strings.Contains(after, text) {
					left[text] = true
				}
			}
			for _, found := range find(after) {
				if text := found.In(after); !strings.Contains(before, text) {
					arrived[text] = true
				}
			}
		}
	}
	maps.DeleteFunc(left, func(text string, _ bool) bool { return !arrived[text] })
	s.moved = left
}

// holdsTests reports whether a file that is part guard has tests or runs them, rather than only settings.
func (s *surveyor) holdsTests(name, text string) bool {
	if runsTests := s.Stacks.Manifest(name).RunsTests; runsTests != nil {
		return runsTests(text)
	}
	holds := func(kind stack.InlineGuard) bool { return len(kind.Find(text)) > 0 }
	return s.Stacks.IsSource(name) && slices.ContainsFunc(s.Stacks.InlineGuards(name), holds)
}
