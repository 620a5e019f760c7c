package guard

import (
	"strings"

	"temper/internal/stack"
)

// A finder lists one kind of inline guard, in order.
type finder func(text string) []stack.Span

// finders returns those for the kinds of guard that a file can hold within it, and that the checks run.
func (s *surveyor) finders(file string) []finder {
	var all []finder
	for _, kind := range s.Stacks.InlineGuards(file) {
		if kind.EnabledBy == "" || s.enabled[kind.EnabledBy] {
			all = append(all, kind.Find)
		}
	}
	return all
}

// swapSpans returns host with donor's spans in place of its own, and whether each of them found
// a place. All else in host stays, since that is the code under test.
func swapSpans(host, donor string, find finder) (string, bool) {
	own := find(host)
	filled := make([]string, len(own))
	var edited []stack.Span
	for _, given := range find(donor) {
		if i := closestPlace(given, donor, own, host, filled); i >= 0 && own[i].In(host) == given.In(donor) {
			filled[i] = given.In(donor)
		} else {
			edited = append(edited, given)
		}
	}
	appended, whole := "", true
	for _, given := range edited {
		switch i := closestPlace(given, donor, own, host, filled); {
		case i >= 0:
			filled[i] = given.In(donor)
		case given.Movable:
			appended += "\n" + given.In(donor) + "\n"
		default:
			whole = false
		}
	}
	var spliced strings.Builder
	done := 0
	for i, s := range own {
		between := host[done:s.Start]
		if filled[i] == "" && host[s.End-1] != '\n' && strings.HasPrefix(host[s.End:], "\n") {
			between = strings.TrimRight(between, " \t\n") // A formatter among the checks would object to the gap.
		}
		spliced.WriteString(between + filled[i])
		done = s.End
	}
	return spliced.String() + host[done:] + appended, whole
}

// closestPlace returns the unfilled place whose text starts and ends most like the given span, or -1.
func closestPlace(given stack.Span, donor string, places []stack.Span, host string, filled []string) int {
	best, most, text := -1, -1, given.In(donor)
	for i, place := range places {
		if filled[i] != "" || place.Movable != given.Movable {
			continue
		}
		other := place.In(host)
		if other == text {
			return i
		}
		head, tail, shorter := 0, 0, min(len(text), len(other))
		for head < shorter && text[head] == other[head] {
			head++
		}
		for tail < shorter && text[len(text)-1-tail] == other[len(other)-1-tail] {
			tail++
		}
		if head+tail > most {
			best, most = i, head+tail
		}
	}
	return best
}
