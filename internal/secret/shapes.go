package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A shape is a kind of secret. Its pattern runs only on text that holds one of its hints,
// and its first group is the secret.
type shape struct {
	hints   []string
	pattern func() *regexp.Regexp
	// innocent, if set, matches a whole match that is ordinary code or prose after all.
	innocent func() *regexp.Regexp
}

func shapes() []shape {
	var all []shape
	lazy := func(pattern string) func() *regexp.Regexp {
		return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	}
	add := func(pattern string, hints ...string) { all = append(all, shape{hints: hints, pattern: lazy(pattern)}) }
	unless := func(pattern string) { all[len(all)-1].innocent = lazy(pattern) }

	// A header that no key follows is code that reads keys.
	add(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:(?:\s|\\n)+[A-Za-z0-9+/]{8}|.{0,200}?[A-Za-z0-9+/]{40}).*?(?:-----END [A-Z ]*-----|\z))`, "PRIVATE KEY")
	add(`\b(sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,})`, "sk-", "k_live_", "k_test_")
	unless(`^sk(-[a-z]{1,15})+(-\d)?$`)
	add(`\b(gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,})`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-")
	add(`\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35})`, "AKIA", "ASIA", "AIza")
	add(`\b(xox[abeprs]-[\w-]{10,}|npm_[A-Za-z0-9]{36}|pypi-[\w-]{50,}|hf_[A-Za-z0-9]{30,})`, "xox", "npm_", "pypi-", "hf_")
	add(`\b(temper_[A-Z2-7]{26})\b`, "temper_")
	add(`\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`, ".eyJ")
	add(`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})`, "hooks.slack.com", "/api/webhooks/")
	add(`://[^\s/:@"']*:([^\s/"]+)@`, "://")
	unless(`:(\$[A-Za-z_]+|[$#]?\{[^@]*\}|%[sv]|<[^@]*>|\d+\?\w+=[^@]*)@$`)
	add(`\bBearer ([\w.~+/=-]{16,})`, "Bearer ")
	add(`(?:PASSWORD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_KEY)=["']?([\w.~+/=!@#%^*-]{8,})[(\[]?`, "PASSWORD=", "SECRET=", "TOKEN=", "_KEY=")
	unless(`^\w+=([\w.]+[(\[]|(process\.env|self|settings|config)\.[A-Za-z_.]+)$`)
	return all
}

func (s shape) find(text string) []span {
	if !slices.ContainsFunc(s.hints, func(hint string) bool { return strings.Contains(text, hint) }) {
		return nil
	}
	var found []span
	for _, match := range s.pattern().FindAllStringSubmatchIndex(text, -1) {
		if s.innocent == nil || !s.innocent().MatchString(text[match[0]:match[1]]) {
			found = append(found, span{match[2], match[3]})
		}
	}
	return found
}
