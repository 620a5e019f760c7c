package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"

	"temper/internal/lazy"
)

// A gitleaksRule is a rule as gitleaks' settings have it. Its own reader would compile every pattern at once.
type gitleaksRule struct {
	ID, Regex, Path string
	Entropy         float64
	Keywords        []string
	Allowlists      []allowlist
}

// An allowlist says what is no secret, though a rule matches it.
type allowlist struct {
	RegexTarget               string
	Regexes, StopWords, Paths []string
}

// Gitleaks puts these around the patterns that its generator writes.
const (
	// anyName precedes a secret's name. It changes no result, and makes matching many times slower.
	anyName = `[\w.-]{0,50}?`
	// anyEnd follows a secret, and would miss one before a comma, a bracket or an ampersand.
	anyEnd = `(?:[\x60'"\s;]|\\[nr]|$)`
)

// withGitleaks returns Temper's own rules, with gitleaks' after them.
func withGitleaks(own []*rule) []*rule {
	var settings struct {
		Allowlist allowlist
		Rules     []gitleaksRule
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &settings); err != nil {
		panic(err) // They are part of the program.
	}
	generated := anyOf(settings.Allowlist.Paths)
	all := own
	for _, g := range settings.Rules {
		switch g.ID {
		case "private-key", "kubernetes-secret-yaml":
			// Temper's own rules find more of these, and leave alone the code that handles them.
			continue
		case "sourcegraph-access-token":
			// It would take any commit's hash near the company's name for a token.
			g.Keywords = []string{"sgp_"}
		case "jwt":
			// Its own keyword is all over any base64.
			g.Keywords = []string{".ey"}
		}
		if g.Regex == "" {
			continue
		}
		r := g.rule(generated)
		if g.ID == "generic-api-key" {
			narrow(r)
		}
		all = append(all, r)
	}
	return all
}

// secretName matches what comes before a value, if it is a name that speaks of a secret and a sign.
var secretName = lazy.Regexp(`(?i)(?:(?:secret|passw(?:or)?d|token|creds|credential)[\w-]*|auth|[a-z][_-]key)` +
	`["']?\s*[:=][=>\s"']*$`)

// notSecretName matches the names of that kind under which hashes and ids are kept.
var notSecretName = lazy.Regexp(`(?i)cache|gpg|host|idempotency|publi|` +
	`(?:id|sha\d*|hash|digest|version|commit|ref)["']?\s*[:=]`)

// narrow keeps gitleaks' rule for any key to names that speak of a secret. As it comes, it takes the hashes
// in go.sum for secrets, and any id after the word api.
func narrow(r *rule) {
	theirs := r.isFalsePositive
	r.keywords, r.prefilter = []string{"secret", "passw", "token", "cred", "auth", "_key", "-key"}, givesRandom
	r.isFalsePositive = func(text string, h hit) bool {
		name := text[startOfName(text, h.match.start):h.secret.start]
		return !secretName().MatchString(name) || notSecretName().MatchString(name) || theirs(text, h)
	}
}

// rule makes a row of the table. A scan does not apply the loose ones to generated files, such as lock files.
func (g gitleaksRule) rule(generated func() *regexp.Regexp) *rule {
	r := &rule{id: g.ID, keywords: g.Keywords, least: suspect, most: Definite}
	source := strings.ReplaceAll(g.Regex, anyName, "")
	// Code and base64 can have these shapes by chance.
	ambiguous := slices.Contains([]string{"vault-service-token", "square-access-token", "twilio-api-key"}, g.ID)
	switch {
	case strings.HasPrefix(g.ID, "curl-"):
		r.reach.lines = 5
		fallthrough
	case source != g.Regex || g.Path != "" || ambiguous:
		r.least, r.most, r.loose = innocent, Likely, true
		only := lazy.Regexp(g.Path)
		r.inFile = func(path string) bool { return only().MatchString(path) && !generated().MatchString(path) }
	case strings.HasPrefix(g.ID, "jwt"):
		r.most = Likely
	default:
		source = strings.Replace(source, anyEnd, `(?:\W|$)`, 1)
		flags, rest, bounded := strings.Cut(source, `\b`)
		if bounded && (flags == "" || flags == "(?i)") {
			if !strings.HasPrefix(rest, "(") {
				rest = "(" + rest + ")"
			}
			source = flags + boundary + rest
		}
	}
	r.pattern = newPattern(source)
	var allowed []func(string, hit) bool
	for _, list := range g.Allowlists {
		// Masking knows of no file.
		if len(list.Paths) == 0 {
			allowed = append(allowed, list.allows())
		}
	}
	r.isFalsePositive = func(text string, h hit) bool {
		return entropy(h.secret.of(text)) <= g.Entropy ||
			slices.ContainsFunc(allowed, func(allows func(string, hit) bool) bool { return allows(text, h) })
	}
	return r
}

func (a allowlist) allows() func(text string, h hit) bool {
	expressions := anyOf(a.Regexes)
	return func(text string, h hit) bool {
		lower := strings.ToLower(h.secret.of(text))
		if slices.ContainsFunc(a.StopWords, func(word string) bool { return strings.Contains(lower, word) }) {
			return true
		}
		target := h.secret
		switch a.RegexTarget {
		case "match":
			// With the start of the name, which the pattern no longer has.
			target = span{startOfName(text, h.match.start), h.match.end}
		case "line":
			target = span{h.match.start - len(lineBefore(text, h.match.start)), h.match.end}
		}
		return len(a.Regexes) > 0 && expressions().MatchString(target.of(text))
	}
}

func startOfName(text string, at int) int {
	const longest = 50
	start := at
	for start > max(at-longest, 0) && isNameRune(rune(text[start-1])) {
		start--
	}
	return start
}

func anyOf(expressions []string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("(?:" + strings.Join(expressions, ")|(?:") + ")")
	})
}
