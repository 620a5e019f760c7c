package secret

import (
	"regexp"
	"regexp/syntax"
	"sync"

	"temper/internal/lazy"
)

// A pattern is a regular expression that is compiled only once some text may match it.
//
// Its first group that takes part in a match is the secret, and without one the whole match is.
// A group named value picks the part to judge out of a longer secret.
type pattern struct {
	source   string
	compiled func() *regexp.Regexp
	// needs is a run that every match has. Looking for that is much quicker than matching.
	needs func() *run
}

func newPattern(source string) *pattern {
	return &pattern{source: source, compiled: lazy.Regexp(source), needs: sync.OnceValue(func() *run {
		tree, err := syntax.Parse(source, syntax.Perl)
		if err != nil {
			panic(err) // The table is part of the program, and a test tries every row.
		}
		return new(longestRun(tree))
	})}
}

func (p *pattern) find(text string) []hit {
	needs := p.needs()
	if !needs.isIn(text) {
		return nil
	}
	var hits []hit
	compiled := p.compiled()
	for _, groups := range compiled.FindAllStringSubmatchIndex(text, -1) {
		group := func(i int) span { return span{groups[2*i], groups[2*i+1]} }
		h := hitAt(group(0))
		for i := compiled.NumSubexp(); i > 0; i-- {
			// Some of gitleaks' groups only bracket a piece of the secret.
			if g := group(i); g.end-g.start >= max(needs.length, 1) {
				h.secret, h.value = unquoted(text, g), unquoted(text, g)
			}
		}
		if i := compiled.SubexpIndex("value"); i > 0 && group(i).start >= 0 {
			h.value = group(i)
		}
		hits = append(hits, h)
	}
	return hits
}

func unquoted(text string, s span) span {
	if quote := text[s.start]; s.end-s.start > 2 && (quote == '"' || quote == '\'') && text[s.end-1] == quote {
		return span{s.start + 1, s.end - 1}
	}
	return s
}

// A run is a stretch of at least length bytes from an alphabet.
type run struct {
	alphabet [256]bool
	length   int
}

// longestRun returns the longest run that an expression cannot match without.
func longestRun(expression *syntax.Regexp) (longest run) {
	switch expression.Op {
	case syntax.OpRepeat:
		if class := expression.Sub[0]; class.Op == syntax.OpCharClass {
			longest.length = expression.Min
			for i := 0; i < len(class.Rune); i += 2 {
				for c := class.Rune[i]; c <= min(class.Rune[i+1], 0xff); c++ {
					longest.alphabet[c] = true
				}
			}
		}
	case syntax.OpCapture, syntax.OpConcat:
		for _, part := range expression.Sub {
			if next := longestRun(part); next.length > longest.length {
				longest = next
			}
		}
	case syntax.OpAlternate:
		longest.length = anywhere
		for _, choice := range expression.Sub {
			next := longestRun(choice)
			longest.length = min(longest.length, next.length)
			for c, allowed := range next.alphabet {
				longest.alphabet[c] = longest.alphabet[c] || allowed
			}
		}
	}
	return longest
}

func (r *run) isIn(text string) bool {
	// A byte from outside the alphabet rules out every run across it, so each try starts from its far end.
	for end, from := r.length, 0; end <= len(text); {
		at := end
		for at > from && r.alphabet[text[at-1]] {
			at--
		}
		if at == from {
			return true
		}
		from, end = end, at+r.length
	}
	return false
}
