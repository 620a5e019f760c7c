package specialist

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"temper/internal/task"
)

// A keyword is worth so many related words.
const keywordPoints = 3

// A Routing is the choice of a specialist for a prompt. Its names in JSON are DojOps'.
type Routing struct {
	Name   string `json:"name"`
	Domain string `json:"domain"`
	// Confidence, from 0 to 1, grows with the evidence and with the lead over the runner-up. It is no probability.
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason"`
}

// Route returns the specialist whose words a prompt has most of. A custom one wins a tie with a built-in one.
// With too little to go on, or any other tie, it is the Generalist at a confidence of 0.
func (r Library) Route(prompt string) Routing {
	type match struct {
		Specialist
		points int
		hits   []string
	}
	said := " " + strings.Join(words(task.Clip(prompt, 8000)), " ") + " "
	matches := []match{{}, {}}
	for _, s := range slices.Backward(r.Sorted()) {
		m, counted := match{Specialist: s}, map[string]bool{}
		for i, keyword := range slices.Concat(s.Keywords, s.Related) {
			phrase := " " + strings.Join(words(keyword), " ") + " "
			if counted[phrase] || !strings.Contains(said, phrase) {
				continue
			}
			counted[phrase], m.hits, m.points = true, append(m.hits, keyword), m.points+1
			if i < len(s.Keywords) {
				m.points += keywordPoints - 1
			}
		}
		matches = append(matches, m)
	}
	slices.SortStableFunc(matches, func(a, b match) int { return b.points - a.points })
	best, second := matches[0], matches[1]
	general := Routing{Name: Generalist, Domain: r.ByName[Generalist].Domain}
	switch {
	case best.points < 2:
		general.Reason = "no specialist's keywords are in the prompt"
	case best.points == second.points && best.Type == second.Type:
		general.Reason = "the prompt is as much for " + second.Name + " as for " + best.Name
	default:
		confidence := float64(best.points) / float64(best.points+second.points+1)
		return Routing{
			best.Name, best.Domain, math.Round(confidence*100) / 100, "the prompt has " + task.Some(best.hits, 5),
		}
	}
	return general
}

// words returns a text's words in lower case, and without the endings that English adds.
// In a script that has no spaces, each character is one.
func words(text string) []string {
	var spaced strings.Builder
	for _, r := range strings.ToLower(text) {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai):
			spaced.WriteString(" " + string(r) + " ")
		case unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '+' || r == '#':
			spaced.WriteRune(r)
		default:
			spaced.WriteByte(' ')
		}
	}
	all := strings.Fields(spaced.String())
	for i, word := range all {
		if stem, cut := strings.CutSuffix(word, "ies"); cut && len(stem) > 2 {
			all[i] = stem + "y"
		} else if stem, cut := strings.CutSuffix(word, "ed"); cut && len(stem) > 3 {
			all[i] = stem
		} else if stem, cut := strings.CutSuffix(word, "s"); cut && len(stem) > 2 && !strings.HasSuffix(stem, "s") {
			all[i] = stem
		}
	}
	return all
}
