package secret

import (
	"strings"

	"temper/internal/lazy"
)

// The ids of the rules whose secrets can be told only from lines that may be far away.
const (
	PrivateKey       = "private-key"
	KubernetesSecret = "kubernetes-secret"
)

// boundary matches before a token. A log often has an escape there, which ends in a letter or a digit.
const boundary = `(?:\b|\\[nrt]|%[0-9A-Fa-f]{2}|\[[\d;]*m)`

// tokenRules returns Temper's own rules for secrets that have a shape. Where gitleaks knows the same kind, these
// are wider, so that they also hold for a token that was cut short or has grown since.
func tokenRules() []*rule {
	var all []*rule
	add := func(id string, most Level, keywords, source string) *rule {
		r := &rule{id: id, keywords: strings.Split(keywords, "|"), pattern: newPattern(source)}
		r.least, r.most = suspect, most
		all = append(all, r)
		return r
	}
	token := func(id, keywords string, shapes ...string) {
		add(id, Definite, keywords, boundary+"("+strings.Join(shapes, "|")+")")
	}

	// A header that no key follows is code that reads keys. In a log, other text may come between the two.
	const header, rest = `-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`, `(?s:.*?)(?:-----END [A-Z0-9 ]*-----|\z)`
	add(PrivateKey, Definite, "private key",
		"("+header+`(?:\s|\\+[nr]?|["',+]|[\w-]+: .*\n)*(?P<value>[A-Za-z0-9+/]{40,})`+rest+")").reach = wholeText()
	add(PrivateKey, suspect, "private key",
		header+`(?:(?:\s|\\n)+[A-Za-z0-9+/]{8}|(?s:.{0,200}?)[A-Za-z0-9+/]{40})`+rest).reach = wholeText()
	token("aws-access-key", "akia|asia", `(?:AKIA|ASIA)[A-Z0-9]{16}\b`)
	add("aws-secret-key", Definite, "secret",
		`(?i)(?:aws.{0,12}secret|secret.?access.?key)\w*["']?\s*[:=]\s*["']?([A-Za-z0-9/+]{40})(?:[^\w/+=]|$)`)
	add("aws-secret-key", Likely, "secret",
		`(?i)secret.?key\w*["']?\s*[:=]\s*["']?([A-Za-z0-9/+]{40})(?:[^\w/+=]|$)`).least = innocent
	add("azure-key", Definite, "accountkey=|sharedaccesskey=", `(?:Account|SharedAccess)Key=([A-Za-z0-9+/]{43,}={1,2})`)
	token("github-token", "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
		`ghs_\w+_eyJ[\w.-]{20,}`, `gh[pousr]_[A-Za-z0-9]{36,}`, `github_pat_\w{60,}`)
	token("gitlab-token", "glpat-|glrt-|gldt-|glptt-", `gl(?:pat|rt|dt|ptt)-[\w-]{20,}`)
	token("stripe-key", "k_live_", `[sr]k_live_[A-Za-z0-9]{16,}`)
	token("model-key", "sk-", `sk-(?:ant|proj|svcacct|admin|or-v1)-[\w-]{32,}`, `sk-[A-Za-z0-9]{32,}`)
	token("registry-token", "npm_|pypi-|rubygems_|dckr_pat_|dckr_oat_",
		`npm_[A-Za-z0-9]{36}`, `pypi-Ag[\w-]{50,}`, `rubygems_[0-9a-f]{48}`, `dckr_[po]at_[\w-]{27,}`)
	token("cloud-token", "o_v1_|p_v1_|hvs.|.atlasv1.|bedrock-api-key-",
		`do[op]_v1_[0-9a-f]{64}`, `hvs\.[\w-]{24,}`, `\w{14}\.atlasv1\.[\w-]{60,}`, `bedrock-api-key-[\w+/=]{50,}`)
	token("age-key", "age-secret-key-1", `AGE-SECRET-KEY-1[A-Z0-9]{58}`)
	token("slack-token", "xox|xapp-", `(?:xox[abeprs]|xapp)-\d[\w-]{16,}`)
	token("google-key", "aiza|gocspx-", `AIza[\w-]{35}`, `GOCSPX-[\w-]{28}`)
	token("service-token", "sg.|hf_|shpat_|shpss_|glsa_|sntry|lin_api_|whsec_|atatt3",
		`SG\.[\w-]{22}\.[\w-]{43}`, `hf_[A-Za-z0-9]{34}`, `shp(?:at|ss)_[0-9a-f]{32}`, `glsa_\w{41}`,
		`sntry[su]_[\w+/=]{50,}`, `lin_api_\w{40}`, `whsec_\w{32,}`, `ATATT3[\w=-]{100,}`)
	token("temper-key", "temper_", `temper_[A-Z2-7]{26}\b`)
	add("chat-webhook", Definite, "hooks.slack.com|/api/webhooks/",
		`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/((?:T\w+/B\w+|\d+)/(?P<value>[\w-]{20,}))`)
	// Tests are full of signed tokens that open nothing.
	add("jwt", Likely, ".eyj", `(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})`).reach = reach{0, farAway}

	// What only starts like a token.
	add("token-prefix", suspect, "sk-|k_live_|k_test_|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|xox|pypi-|hf_",
		boundary+`(sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|(?:gh[pousr]|github_pat)_\w{20,}|xox[abeprs]-[\w-]{10,}|`+
			`pypi-[\w-]{50,}|hf_[A-Za-z0-9]{30,})`).isFalsePositive = matches(`^sk(-[a-z]{1,15})+(-\d)?$`)
	add("chat-webhook", suspect, "hooks.slack.com|/api/webhooks/",
		`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})`)
	add("bearer-token", suspect, "bearer ", `\bBearer ([\w.~+/=-]{16,})`)
	return all
}

// matches returns a rule's excuse for the secrets that an expression matches.
func matches(expression string) func(string, hit) bool {
	compiled := lazy.Regexp(expression)
	return func(text string, h hit) bool { return compiled().MatchString(h.secret.of(text)) }
}
