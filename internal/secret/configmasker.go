package secret

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/lazy"
)

// A ConfigMasker stands placeholders in for the secrets in config files, so that a model can edit around them
// and they come back intact. Besides what its Masker knows, it takes any value under a key such as
// password for one. It is for one goroutine.
type ConfigMasker struct {
	masker  Masker
	secrets []string
	numbers map[string]int
}

// ConfigMasker returns a new ConfigMasker.
func (m *Masker) ConfigMasker() *ConfigMasker {
	return &ConfigMasker{masker: *m.With(nil), numbers: map[string]int{}}
}

var placeholder = lazy.Regexp(`__SECRET_(\d+)__`)

func placeholders(text string) (found []span) {
	for _, match := range placeholder().FindAllStringIndex(text, -1) {
		found = append(found, span{match[0], match[1]})
	}
	return found
}

// assigned finds the values that are secret by where they stand.
func assigned(text string) (found []span) {
	t := ruleTable()
	for _, s := range t.search(text, placed) {
		if t.rules[s.rule].loose {
			found = append(found, s.secret)
		}
	}
	return found
}

// Learn has the ConfigMasker hide a file's secrets wherever else they turn up too.
func (v *ConfigMasker) Learn(text string) {
	for _, s := range assigned(text) {
		if value := text[s.start:s.end]; len(value) >= minLength &&
			!isCommonWord(value) && !slices.Contains(v.masker.values, value) {
			v.masker.values = append(v.masker.values, value)
		}
	}
}

// Cover returns the text with a placeholder for each secret. The same secret always has the same one.
func (v *ConfigMasker) Cover(text string) string {
	// Text that looks like a placeholder gets one too, and so comes back as it was.
	found := append(v.masker.spans(text, placed), placeholders(text)...)
	return replace(text, found, func(secret string) string {
		if v.numbers[secret] == 0 {
			v.secrets = append(v.secrets, secret)
			v.numbers[secret] = len(v.secrets)
		}
		return fmt.Sprintf("__SECRET_%d__", v.numbers[secret])
	})
}

// countMisplaced counts the placeholders that stand where nothing says that a secret does.
func countMisplaced(text string) (count int) {
	all := placeholders(text)
	if all == nil {
		return 0
	}
	found := assigned(text)
	for _, match := range all {
		if !slices.ContainsFunc(found, func(s span) bool { return s.start <= match.start && match.end <= s.end }) {
			count++
		}
	}
	return count
}

// Uncover puts the secrets back into a text that was made from a covered one. It fails on a placeholder
// or a mask that stands for none, and on a secret that is copied to where it would not be known for one.
func (v *ConfigMasker) Uncover(covered, text string) (_ string, err error) {
	if strings.Contains(text, Hidden) {
		err = errors.New(Hidden + " is no value; refer to a variable in its place")
	} else if countMisplaced(text) > countMisplaced(covered) {
		err = errors.New("a secret is copied to a place that is not meant for one; refer to a variable there")
	}
	return placeholder().ReplaceAllStringFunc(text, func(found string) string {
		if n, _ := strconv.Atoi(strings.Trim(found, "_SECRT")); n >= 1 && n <= len(v.secrets) {
			return v.secrets[n-1]
		}
		err = errors.New(found + " stands for nothing; refer to a variable in its place")
		return found
	}), err
}

// Masked returns covered text as a person is shown it.
func Masked(covered string) string { return placeholder().ReplaceAllString(covered, Hidden) }
