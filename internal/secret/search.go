package secret

import (
	"slices"
	"strings"
	"sync"
)

// A table is all rules, with an index of their keywords.
type table struct {
	// rules has those that say most about a secret first.
	rules []*rule
	// starts has, for the hash of three bytes, the place in keywords of those that may start so. Place 0 has none.
	starts   [1 << 15]uint16
	keywords [][]keyword
}

type keyword struct {
	text string
	rule int
}

// ruleTable is built when the first text is searched.
var ruleTable = sync.OnceValue(func() *table {
	t := &table{rules: slices.Concat(tokenRules(), placeRules()), keywords: [][]keyword{nil}}
	t.rules = withGitleaks(t.rules)
	for i, r := range t.rules {
		for _, text := range r.keywords {
			t.index(keyword{text, i})
		}
	}
	return t
})

// rollHash adds a byte to the hash of the last three. It is the same for both cases of a letter.
func rollHash(hash uint16, next byte) uint16 { return (hash<<5 | uint16(next&31)) & (1<<15 - 1) }

func (t *table) index(k keyword) {
	for third := range byte(32) {
		// A keyword of two bytes may be followed by anything.
		if len(k.text) > 2 && third != k.text[2]&31 {
			continue
		}
		hash := rollHash(rollHash(rollHash(0, k.text[0]), k.text[1]), third)
		if t.starts[hash] == 0 {
			t.starts[hash], t.keywords = uint16(len(t.keywords)), append(t.keywords, nil)
		}
		t.keywords[t.starts[hash]] = append(t.keywords[t.starts[hash]], k)
	}
}

// A detection is a hit that is a secret at some level.
type detection struct {
	hit
	// rule is the place in the table of the rule that has found it.
	rule  int
	level Level
}

// search returns the secrets in a text that are at the level or above, in no order. They may overlap.
//
// One pass finds the keywords. Each rule is then tried once on each stretch near its own, so the time grows
// with the text alone.
func (t *table) search(text string, level Level) (found []detection) {
	near := map[int]span{}
	var hash uint16
	for i := range len(text) {
		hash = rollHash(hash, text[i])
		if t.starts[hash] == 0 || i < 2 {
			continue
		}
		at := i - 2
		for _, k := range t.keywords[t.starts[hash]] {
			r := t.rules[k.rule]
			if r.most < level || !strings.EqualFold(text[at:min(at+len(k.text), len(text))], k.text) {
				continue
			}
			if r.prefilter != nil && !r.prefilter(text[at+len(k.text):min(at+nearby, len(text))]) {
				continue
			}
			last, begun := near[k.rule]
			next := r.reach.around(text, at, len(k.text), last)
			if begun && next.start > last.end {
				found = t.try(found, k.rule, text, last, level)
			} else if begun {
				next.start = last.start
			}
			near[k.rule] = next
		}
	}
	for rule, within := range near {
		found = t.try(found, rule, text, within, level)
	}
	return found
}

// around returns the stretch within reach of a keyword. It looks no further back than the end of the last such stretch.
func (r reach) around(text string, at, length int, last span) span {
	// Shorter keywords are all over any base64.
	const telling = 4
	before, after := max(r.bytes, nearby), max(r.bytes, nearby)
	if length >= telling {
		after = max(after, longSecret)
	}
	s := span{min(max(at-before, last.end), at), min(at+after, len(text))}
	for from, lines := at, r.lines; lines >= 0 && from >= s.start; lines-- {
		from = s.start + strings.LastIndexByte(text[s.start:from], '\n')
		if lines == 0 {
			s.start = from + 1
		}
	}
	if last.end >= s.end {
		return span{s.start, last.end}
	}
	for to, lines := at, r.lines; ; lines-- {
		rest := strings.IndexByte(text[to:s.end], '\n')
		if rest < 0 {
			return s
		}
		if lines == 0 {
			return span{s.start, max(to+rest, last.end)}
		}
		to += rest + 1
	}
}

// try adds what one rule finds in a stretch of the text.
func (t *table) try(found []detection, rule int, text string, within span, level Level) []detection {
	r, done := t.rules[rule], 0
	for _, h := range r.hits(text, within) {
		if h.secret.end <= done {
			continue
		}
		if sure := r.level(text, h); sure >= level {
			if !r.loose {
				h.secret.end = endOfToken(text, h.secret.end)
			}
			found, done = append(found, detection{h, rule, sure}), h.secret.end
		}
	}
	return found
}

// endOfToken returns where a token really ends. Makers lengthen their tokens, and add parts after a dot.
func endOfToken(text string, end int) int {
	for ; end < len(text); end++ {
		joins := text[end] == '-' || text[end] == '.'
		if !isWordByte(text[end]) && (!joins || end+1 == len(text) || !isWordByte(text[end+1])) {
			break
		}
	}
	return end
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}
