package secret

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"temper/internal/lazy"
)

// minLength keeps values such as "1" and "true" from being hidden wherever they occur.
const minLength = 6

// A knownSecret secret is a variable's value, or a line of it.
type knownSecret struct {
	name, value string
	// sure is true where the variable can hold nothing but a secret. KEY_PREFIX and AUTH_BACKEND are only masked.
	sure bool
}

// secretsOf returns a variable's secret, if it has one. It goes line by line, so that a value is also hidden in text
// that is handled that way.
func secretsOf(name, value string) (all []knownSecret) {
	sure := name == "" || namesSecret(name[strings.LastIndexByte(name, '_')+1:]) && !strings.Contains(name, "PUBLI")
	if name != "" && !namesSecret(name) {
		address, err := url.Parse(value)
		if err != nil {
			return nil
		}
		value, sure = address.User.Password()
	}
	sure = sure && !strings.Contains(strings.TrimSpace(value), "\n")
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= minLength && !isCommonWord(line) {
			all = append(all, knownSecret{name, line, sure})
		}
	}
	return all
}

// spellings returns the ways in which the secret may turn up in text.
func (k knownSecret) spellings() []string {
	quoted := strconv.Quote(k.value)
	all := []string{k.value, quoted[1 : len(quoted)-1], url.QueryEscape(k.value)}
	if k.sure {
		// As a Kubernetes Secret has it.
		all = append(all, base64.StdEncoding.EncodeToString([]byte(k.value)))
	}
	return slices.Compact(all)
}

// isAt reports whether the secret's spelling at some place of a text is the secret, and is not there by chance.
func (k knownSecret) isAt(text string, at span) bool {
	const long, mixed = 16, 8
	switch {
	case standIn().MatchString(k.value), localValue().MatchString(k.value):
		return false
	case !k.sure:
		return len(k.value) >= long && slices.ContainsFunc(strings.Split(k.value, "/"), isGenerated) &&
			!strings.Contains(k.name, "PUBLI")
	case len(k.value) >= long:
		return true
	case at.start > 0 && isWordByte(text[at.start-1]), at.end < len(text) && isWordByte(text[at.end]):
		return false
	}
	named := k.name != "" && strings.Contains(lineBefore(text, at.start), k.name)
	return named || len(k.value) >= mixed && !plainWords().MatchString(k.value)
}

func isGenerated(part string) bool { return isRandom(strings.Trim(part, `",`)) }

var (
	// localValue matches a file's path, an address with nothing secret in it,
	// and words that say that they guard nothing.
	localValue = lazy.Regexp(`^[~.]?(/[a-z.][\w.-]*){2,}$|^https?://[\w.:-]+(/[a-z]+\d?)*/?$|` +
		`(?i:^([a-z]+[_-])*(dev|development|test|testing|local|fake|insecure)([_-][a-z]+)*[_-]?\d{0,4}$)`)
	plainWords = lazy.Regexp(`^([A-Za-z_. -]+|\d+)$`)
)

// isCommonWord reports whether a value is a word that stands in for a secret in development.
// Hiding it would protect nothing, and would garble goals and findings that use the word.
func isCommonWord(value string) bool {
	return slices.Contains([]string{
		"password", "secret", "changeme", "example", "testing", "development", "default", "enabled", "disabled",
		"postgres", "mariadb", "rabbitmq", "docker",
	}, strings.ToLower(value))
}

func namesSecret(name string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	last := words[len(words)-1]
	switch {
	case strings.HasPrefix(name, "GIT_CONFIG_"), name == "PWD":
		return false
	case slices.Contains([]string{
		"FILE", "PATH", "DIR", "SOCK", "TYPE", "NAME", "HELPER", "MODE", "METHOD", "PROVIDER", "HOST", "DOMAIN", "USER",
		"USERNAME", "TTL", "TIMEOUT",
	}, last):
		return false
	case last == "URL" && slices.Contains([]string{"AUTH", "TOKEN"}, words[max(len(words)-2, 0)]):
		// Where one signs in.
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"KEY", "PASS", "PWD", "PAT", "DSN", "AUTH", "WEBHOOK", "COOKIE"}, word) ||
			slices.ContainsFunc([]string{
				"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIAL", "CREDENTIALS",
			},
				func(ending string) bool { return strings.HasSuffix(word, ending) })
	})
}
