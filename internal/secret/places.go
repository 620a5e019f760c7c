package secret

import (
	"slices"
	"strings"
	"unicode/utf8"

	"temper/internal/lazy"
)

// Names matches, in either case, the end of a name under which nothing but a secret is kept.
const Names = `(?i:passw(?:or)?d|passphrase|_pwd|secret|token|credentials|` +
	`(?:api|app|access|secret|private|master|auth|license|encryption|signing)[_.-]?key(?:_base)?)`

const (
	nameKeywords = "passw|passphrase|_pwd|secret|token|credentials|key"
	// wideNames also matches the names that mean a secret in a config file, and something else in code or a log.
	wideNames = `(?:` + Names + `|pass(?:wd|wrd)?|pwd|secret_string|credential|` +
		`[_.-](?:auth|cookie|salt)|(?-i:[A-Z]_KEY))`
	wideKeywords = "pass|pwd|secret|token|credential|auth|cookie|salt|key"

	// plain is a value that could be a generated secret.
	plain  = `["']?([\w+/=.~!@#%^&*$-]{10,})(?:["'\s,;}]|\\["n]|$)`
	quoted = `"((?:[^"\\\n]|\\.)+)"|'([^'\n]+)'`
	// word is a value up to a space, and phrase a plain one of YAML's, up to a comment or the end of its line or flow.
	word   = `(?:` + quoted + `|([^\s"'#\[{|>&*][^\s"',\]}]*))`
	phrase = `(?:[&!]\S+[ \t]+)*(?:` + quoted + `|([^\s"'#\[{|>&*](?:[^\s"\]},]|,\S|[ \t]+[^\s"#\]}])*))`
	// sensitive marks a Terraform block's value as secret.
	sensitive = `(?:sensitive\s*=\s*true|type\s*=\s*"SecureString")`
)

// The ways to give a value to a name. NAME stands for the name, and WORD or PHRASE for the value, as the syntax
// lets that hold spaces or not.
const (
	// A Dockerfile, Apache and csh need no sign between the two.
	envForm = `^\s*(?:ONBUILD\s+)?(?:set)?ENV\s+\w*NAME[ \t]+WORD`
	// Kubernetes, ECS and others give a variable as a name and a value, in either order.
	pairForm = `NAME["']?,?(?:[ \t]+#.*\n)?\s*["']?value["']?\s*[:=][ \t]*PHRASE|` +
		`value:[ \t]+PHRASE\s*name:[ \t]+["']?[\w.-]*NAME["']?[ \t\r]*$`
	signForm = `NAME\\?["']?[ \t]*(?:=>|[:?]?=|:)[ \t]*\\?WORD`
	// In a config file, a colon without a space is part of a value, such as an image's tag.
	yamlForm   = `NAME(?:["']?:[ \t]+|["']:)PHRASE`
	equalsForm = `NAME["']?[ \t]*(?:=>|[:?]?=)[ \t]*WORD`
	listForm   = `^[ \t]*-[ \t]+\w*NAME=PHRASE`
)

// placeRules returns the rules for secrets that have no shape, and are known by where they stand.
func placeRules() []*rule {
	var all []*rule
	add := func(id string, least, most Level, keywords string, r reach, source string) *rule {
		added := &rule{
			id: id, keywords: strings.Split(keywords, "|"), reach: r,
			least: least, most: most, loose: true, isFalsePositive: isReference,
		}
		if source != "" {
			added.pattern = newPattern(source)
		}
		all = append(all, added)
		return added
	}
	const assigned = "assigned-secret"
	long, line, block := reach{0, longSecret}, reach{0, farAway}, reach{40, farAway}

	// Any password in an address is masked. It is reported where the host is no local one.
	stands := matches(`^(\$[A-Za-z_]+|[$#]?\{[^@]*\}|%[sv]|<[^@]*>|\d+\?\w+=[^@]*)$`)
	public := add("password-in-address", innocent, Likely, "://", long,
		`://[^\s/:@"']*:([^\s/"'@]{6,})@[\w-]+\.[\w.-]`)
	public.loose, public.isFalsePositive, public.prefilter = false, stands, hasLogin
	local := add("password-in-address", suspect, suspect, "://", long, `://[^\s/:@"']*:([^\s/"]+)@`)
	local.isFalsePositive, local.prefilter = stands, hasLogin
	add("password-in-address", placed, Likely, "@tcp(|@unix(", reach{}, `\w:([^\s:@]+)@(?:tcp|unix)\(`)

	// In any text, a value that looks random is a secret. In a config file, any value is.
	anyText := strings.NewReplacer("NAME", Names, "WORD", plain, "PHRASE", plain).Replace
	add(assigned, innocent, Likely, nameKeywords, long, "(?im)"+anyText(signForm)).prefilter = givesRandom
	add(assigned, innocent, Likely, "value", reach{lines: 1}, "(?im)"+anyText(pairForm)).prefilter = givesRandom
	add(assigned, innocent, Likely, "env ", reach{}, "(?im)"+anyText(envForm))
	config := strings.NewReplacer("NAME", wideNames, "WORD", word, "PHRASE", phrase).Replace
	for _, form := range []string{yamlForm, equalsForm, listForm, envForm} {
		add(assigned, placed, placed, wideKeywords, line, "(?im)"+config(form))
	}
	add(assigned, placed, placed, "value", reach{1, farAway}, "(?im)"+config(pairForm))
	add(assigned, suspect, suspect, "password=|secret=|token=|_key=", reach{},
		`(?:PASSWORD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_KEY)=`+
			`["']?([\w.~+/=!@#%^*-]{8,})[(\[]?`).isFalsePositive = isCode
	add(assigned, placed, placed, wideKeywords, line,
		`(?i)`+wideNames+`(?:["']?[:=][ \t]*["']?\$\{\w+)?:?-([^\s}]+)\}`)
	add(assigned, placed, placed, wideKeywords, wholeText(), "").locate = blockValues
	add(KubernetesSecret, placed, Likely, "secret", wholeText(), "").locate = secretValues
	add(KubernetesSecret, placed, Likely, "secretgenerator", wholeText(), "").locate = generatedValues

	add("terraform-secret", placed, placed, "variable", block, `(?i)`+wideNames+`"?\s*\{[^{}]*?default\s*=\s*`+word)
	given := `\b(?:default|value)\s*=\s*(?:` + quoted + `)`
	add("terraform-secret", placed, placed, "sensitive|securestring", block,
		sensitive+`[^{}]*?`+given+`|`+given+`[^{}]*?`+sensitive)

	command := func(keywords, source string) {
		add("password-in-command", placed, Likely, keywords, long, source)
	}
	command("--pass|--requirepass|sshpass|redis-cli",
		`(?:--(?:require)?pass(?:word)?|\bredis-cli\b.*?[ "']-a|\bsshpass +-p)["',]*[ \t]+`+word)
	command("mysql|mariadb", `\b(?:mysql|mariadb)\w*\b.*?[ "']-p`+word)
	command("curl", `\bcurl\b.*?[ "'](?:-u|--user)["', ]+[^\s:]+:([^\s"']+)`)
	command("chpasswd", `\becho +["']?[\w.-]+:([^\s"']+)["']? *\| *chpasswd`)
	return all
}

// hasLogin reports whether an address, from after its scheme, has an @ before its path.
func hasLogin(rest string) bool {
	end := strings.IndexAny(rest, "@/ \n")
	return end < 0 || rest[end] == '@'
}

// givesRandom reports whether the rest of a name is followed by a sign, and by a long word with a digit in it.
func givesRandom(rest string) bool {
	sign := strings.TrimLeft(strings.TrimLeftFunc(rest, isNameRune), "\\\"' \t?")
	if sign == "" || sign[0] != ':' && sign[0] != '=' {
		return false
	}
	value := strings.TrimLeft(sign, ":=>\\\"'` \t")
	if end := strings.IndexAny(value, "\"' \n("); end >= 0 {
		value = value[:end]
	}
	return len(value) >= minRandom && strings.ContainsAny(value, digits)
}

func isNameRune(r rune) bool { return r == '.' || r == '-' || r < utf8.RuneSelf && isWordByte(byte(r)) }

var (
	// blockStart matches a key whose value is the lines that are indented below it.
	blockStart   = lazy.Regexp(`(?i)^([ \t-]*)[\w.-]*` + wideNames + `:[ \t]+(?:&\S+[ \t]+)?[|>][-+]?\s*$`)
	secretObject = lazy.Regexp(`^kind:\s*["']?Secret\b`)
	secretData   = lazy.Regexp(`(?m)^(?:data|stringData):.*\n((?:[ \t]+.*\n?|\r?\n)*)`)
	generator    = lazy.Regexp(`(?m)^secretGenerator:.*\n(?:[ \t#-].*\n?|\r?\n)*`)
	literals     = lazy.Regexp(`literals:.*(?:\n[ \t]*(?:#|-[ \t]+["']?[\w.-]+=).*)*`)
	literal      = lazy.Regexp(`(?m)^[ \t]*-[ \t]+["']?[\w.-]+=(.*?[^\s"'])["']?\s*$|` +
		`[\[,][ \t]*["']?[\w.-]+=([^,\]"'\n]+)`)
	dataValue = lazy.Regexp(`(?m)^[ \t]+(?:[\w.-]+:(?:[ \t]+|\r?$))?(?:[|>][-+]?\r?$|(\S.*?))?[ \t\r]*$`)
)

// blockValues finds the lines of YAML's block scalars under a secret's name.
func blockValues(text string) (hits []hit) {
	const outside = -1
	at, depth := 0, outside
	for line := range strings.Lines(text) {
		value := strings.TrimSpace(line)
		indent := strings.Index(line, value)
		switch {
		case value == "":
		case depth != outside && indent > depth:
			hits = append(hits, hitAt(span{indent, indent + len(value)}.plus(at)))
		default:
			depth = outside
			if !strings.ContainsAny(line, "|>") {
				break
			}
			if key := blockStart().FindStringSubmatch(line); key != nil {
				depth = len(key[1])
			}
		}
		at += len(line)
	}
	return hits
}

// secretValues finds the values in Kubernetes Secrets.
func secretValues(text string) (hits []hit) {
	offset := 0
	for document := range strings.SplitAfterSeq(text, "\n---") {
		if strings.Contains(document, "kind:") && isSecretObject(document) {
			for _, block := range secretData().FindAllStringSubmatchIndex(document, -1) {
				for _, value := range dataValue().FindAllStringSubmatchIndex(document[block[2]:block[3]], -1) {
					if value[2] >= 0 {
						hits = append(hits, hitAt(span{value[2], value[3]}.plus(offset+block[2])))
					}
				}
			}
		}
		offset += len(document)
	}
	return hits
}

// GeneratorIn returns the part of a kustomization's text that says what Secrets it makes, or "".
func GeneratorIn(text string) string { return generator().FindString(text) }

// generatedValues finds the literals that a kustomization makes a Secret of.
func generatedValues(text string) (hits []hit) {
	for _, block := range generator().FindAllStringIndex(text, -1) {
		for _, list := range literals().FindAllStringIndex(text[block[0]:block[1]], -1) {
			from := block[0] + list[0]
			for _, value := range literal().FindAllStringSubmatchIndex(text[from:block[0]+list[1]], -1) {
				hits = append(hits, hitAt(span{max(value[2], value[4]), max(value[3], value[5])}.plus(from)))
			}
		}
	}
	return hits
}

func isSecretObject(document string) bool {
	return slices.ContainsFunc(slices.Collect(strings.Lines(document)), func(line string) bool {
		return strings.HasPrefix(line, "kind:") && secretObject().MatchString(line)
	})
}
