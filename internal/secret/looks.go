package secret

import (
	"math"
	"strings"

	"temper/internal/lazy"
)

const (
	// minRandom is the least length at which a value can be told to be random.
	minRandom = 10
	digits    = "0123456789"
)

var (
	// standIn matches what is written in the place of a secret.
	standIn = lazy.Regexp(`(?i)example|(change|replace)-?_?(me|this|it)|placeholder|your[-_]|dummy|redacted|` +
		`x{5}|\*{3}|\.\.\.|^[$%<{]|\$[{(]|\{\{|^pass(wor)?d?$|^secret$|^(postgres|root|admin|test|guest)$`)
	// madeUp matches what people put into the tokens that they make up for tests.
	madeUp = lazy.Regexp(`fake|Fake|FAKE|mock|Mock|MOCK|test|Test|TEST|(?i:sample|invalid|abcdefgh|12345678|0{8})`)
	// identifier matches names, paths and addresses, such as db_password_v2 or config.auth.token2.
	identifier = lazy.Regexp(`^/|^\./|://|^arn:|^([A-Za-z]+\d{0,2}[._/:-]+)+[A-Za-z]*\d{0,4}$|` +
		`^[a-z]+([A-Z][a-z]+)+\d{0,3}$|^[a-z]{3,}[\w.]*[a-z\d](Key|Token)$|^([a-z]{2,}\.){2,}[A-Z][a-z]{2}`)
	// storePath matches the path of a secret in a store: one that starts as Google's or Vault's do,
	// or is made of words and numbers.
	storePath = lazy.Regexp(`^(projects|secrets?|kv(-?v?\d)?)/|` +
		`^[a-z]{2}[a-z\d_-]*/(([a-z\d]*|[A-Z]+\d*|([A-Z]?[a-z]{2,})+\d*)([/._#@-]|$))+$`)
	// reference matches values that name a secret, or are a setting.
	reference = lazy.Regexp(`(?i)^[$%{!=]|^(?:true|false|yes|no|null|none|read|write|inherit|~)$|^\w+\(|^https?://|` +
		`^(?:var|local|data|module|each|env|aws_\w+|random_\w+|google_\w+|azurerm_\w+)\.|^/run/secrets/`)
	// resourceName matches the text before a word such as "secret:" that is only a part of an ARN or the like.
	resourceName = lazy.Regexp(`(?:\barn|\{\{resolve):[\w:/.${}*-]*$`)
	// expression matches the code that a variable is given.
	expression = lazy.Regexp(`^\w+=([\w.]+[(\[]|(process\.env|self|settings|config)\.[A-Za-z_.]+)$`)
)

// isToken reports whether a value that has a token's shape could be a real one.
func isToken(value string) bool {
	return entropy(value) >= 2.5 && !standIn().MatchString(value) && !storePath().MatchString(value)
}

// isRandom reports whether a value of no particular shape looks generated, and not like a name or a word.
func isRandom(value string) bool {
	return len(value) >= minRandom && strings.ContainsAny(value, digits) && !strings.ContainsAny(value, " \t") &&
		entropy(value) >= 3 && isToken(value) && !identifier().MatchString(value)
}

// isReference reports whether what stands in a secret's place only says where the secret is.
func isReference(text string, h hit) bool {
	before := lineBefore(text, h.match.start)
	return reference().MatchString(h.value.of(text)) || resourceName().MatchString(before)
}

// lineBefore returns what is nearby before a place, on its line.
func lineBefore(text string, at int) string {
	before := text[max(at-nearby, 0):at]
	return before[strings.LastIndexByte(before, '\n')+1:]
}

func isCode(text string, h hit) bool { return expression().MatchString(h.match.of(text)) }

// entropy is Shannon's, in bits for each byte.
func entropy(value string) (bits float64) {
	var counts [256]float64
	for i := range len(value) {
		counts[value[i]]++
	}
	for _, count := range counts {
		if share := count / float64(len(value)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
