package impact

import (
	"fmt"
	"strings"

	"temper/internal/lazy"
	"temper/internal/secret"
	"temper/internal/task"
)

var (
	// formerValue is what keeps a line of a plan from looking like the config that it is from.
	formerValue = lazy.Regexp(`"(?:[^"\\\n]|\\.)*" -> `)
	// nestedValue matches the value in a line of indented YAML, or all of a line that has no key.
	nestedValue = lazy.Regexp(`(?m)^([-+ ] +(?:[\w./-]+: +)?)(?:[^\s:]+|\S.*[^:\n])$`)
)

// Digest returns about so many bytes for a model to read, the riskiest changes first, with their secrets masked.
func (i Impact) Digest(limit int, masker *secret.Masker) string {
	if len(i.Changes) == 0 && i.Format != terraformJSON {
		return maskedPrefix(i.text, limit, func(text string) string { return maskDiff(text, masker) })
	}
	var text strings.Builder
	share := max(limit/max(len(i.Changes), 1), limit/16)
	for n, c := range i.Changes {
		if text.Len() > limit {
			fmt.Fprintf(&text, "Left out: %s with no more risk than these.\n", task.Count(len(i.Changes)-n, "change"))
			break
		}
		if c.private {
			c.detail = "It is state or a key, and is not shown."
		}
		detail := maskedPrefix(c.detail, share, func(text string) string {
			// A hunk may not reach the line that says that its object is a Secret.
			if c.kind == "Secret" || c.kind == "" && strings.Contains(strings.ToLower(c.Resource), "secret") {
				text = nestedValue().ReplaceAllString(text, "${1}"+secret.Hidden)
			}
			return maskDiff(text, masker)
		})
		fmt.Fprintf(&text, "%s: %s\n%s\n\n", c.Action, c.Resource, detail)
	}
	return text.String()
}

// maskedPrefix returns at most so many bytes from the start of a text, masked. Masking looks some way past
// those, for the end of a secret or what marks it as one, and no further: its time grows faster than its text.
func maskedPrefix(text string, limit int, hide func(string) string) string {
	const lookAhead = 16 << 10
	seen := hide(text[:min(len(text), limit+lookAhead)])
	if len(text) > limit+lookAhead {
		seen = seen[:max(len(seen)-lookAhead, 0)]
	} else if len(seen) <= limit {
		return seen
	}
	return strings.ToValidUTF8(seen[:min(len(seen), limit)], "") + "\n… and more"
}

// maskDiff masks each side of a diff as the config file that it is part of, and then the whole.
func maskDiff(diff string, masker *secret.Masker) string {
	configMasker, lines := masker.ConfigMasker(), strings.Split(diff, "\n")
	configMasker.Learn(formerValue().ReplaceAllString(diff, ""))
	covered := append([]string{}, lines...)
	for _, signs := range []string{"- ", "+ "} {
		var places []int
		var side []string
		for n, line := range lines {
			if line != "" && strings.Contains(signs, line[:1]) {
				places, side = append(places, n), append(side, line[1:])
			}
		}
		text := strings.Join(side, "\n")
		// A private key becomes one line, and is then found in the whole.
		configMasker.Learn(text)
		if len(places) > 0 {
			side = strings.Split(secret.Masked(configMasker.Cover(text)), "\n")
			if len(side) == len(places) {
				for at, n := range places {
					if side[at] != lines[n][1:] {
						covered[n] = lines[n][:1] + side[at]
					}
				}
			}
		}
	}
	return secret.Masked(configMasker.Cover(strings.Join(covered, "\n")))
}
