package secret

// A Level says how sure it is that some text is a secret. What is done at one level is also done at those above it.
type Level int

// The levels.
const (
	innocent Level = iota
	// placed text stands where a config file has a secret, whatever it looks like. A ConfigMasker covers it.
	placed
	// suspect text may be a secret, or a stand-in for one. It is masked.
	suspect
	// Likely text looks random, and stands beside a name such as password. A scan reports it.
	Likely
	// Definite text has a shape that only a secret has, or is a known value. A change that brings it in needs review.
	Definite
)

// A rule is a row of the table: one way to tell a secret.
type rule struct {
	id string
	// keywords are in lower case. The rule is tried only within its reach of one.
	keywords []string
	reach    reach
	// prefilter, if set, is shown what follows a keyword, and quickly rules most of them out.
	prefilter func(rest string) bool
	// pattern finds the matches, unless locate does.
	pattern *pattern
	locate  func(text string) []hit
	// A match is at the level most if it looks real, and else at the level least.
	least, most Level
	// loose is true where a secret has no shape of its own, and only its place gives it away.
	loose bool
	// isFalsePositive, if set, reports whether a match is something else after all.
	isFalsePositive func(text string, h hit) bool
	// inFile, if set, reports whether a scan applies the rule to a file. Masking applies it to any text.
	inFile func(path string) bool
}

// A reach is how far a match may extend on either side of a keyword: so many further lines, within so many bytes.
// The zero value is the keyword's own line, from nearby before it to a long secret's length after it.
type reach struct{ lines, bytes int }

// The usual distances.
const (
	nearby     = 300
	longSecret = 8 << 10
	farAway    = 64 << 10
	anywhere   = 1 << 30
)

func wholeText() reach { return reach{anywhere, anywhere} }

// A span is the bytes from start up to end.
type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

func (s span) plus(offset int) span { return span{s.start + offset, s.end + offset} }

// A hit is one match of a rule.
type hit struct {
	// match is all that the rule matched, secret the part to hide, and value the part of that which is judged.
	match, secret, value span
}

// hitAt returns a hit that is a secret and nothing more.
func hitAt(s span) hit { return hit{s, s, s} }

// hits returns the rule's matches in a part of a text.
func (r *rule) hits(text string, within span) []hit {
	var hits []hit
	if r.locate != nil {
		hits = r.locate(within.of(text))
	} else {
		hits = r.pattern.find(within.of(text))
	}
	for i, h := range hits {
		hits[i] = hit{h.match.plus(within.start), h.secret.plus(within.start), h.value.plus(within.start)}
	}
	return hits
}

// level says how sure it is that a hit is a secret.
func (r *rule) level(text string, h hit) Level {
	value := h.value.of(text)
	switch {
	case r.isFalsePositive != nil && r.isFalsePositive(text, h):
		return innocent
	case r.least == r.most, r.loose && isRandom(value), !r.loose && isToken(value):
		return r.most
	}
	return r.least
}
