package secret

import (
	"math/rand/v2"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"
)

// sample makes up a text that an expression is likely to match.
func sample(random *rand.Rand, expression *syntax.Regexp) string {
	repeat := func(least, most int) (text string) {
		for range least + random.IntN(most-least+1) {
			text += sample(random, expression.Sub[0])
		}
		return text
	}
	switch expression.Op {
	case syntax.OpLiteral:
		if expression.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(expression.Rune))
		}
		return string(expression.Rune)
	case syntax.OpCharClass:
		var printable []rune
		for limits := range slices.Chunk(expression.Rune, 2) {
			for c := max(limits[0], ' '); c <= min(limits[1], '~'); c++ {
				printable = append(printable, c)
			}
		}
		if len(printable) == 0 {
			return "\n"
		}
		return string(printable[random.IntN(len(printable))])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return string(rune('0' + random.IntN(43)))
	case syntax.OpQuest, syntax.OpStar:
		return repeat(0, 1)
	case syntax.OpPlus:
		return repeat(1, 20)
	case syntax.OpRepeat:
		if expression.Max < 0 {
			return repeat(expression.Min, expression.Min+20)
		}
		return repeat(expression.Min, min(expression.Max, expression.Min+20))
	case syntax.OpAlternate:
		return sample(random, expression.Sub[random.IntN(len(expression.Sub))])
	}
	var text strings.Builder
	for _, part := range expression.Sub {
		text.WriteString(sample(random, part))
	}
	return text.String()
}

// Every row has to find something, so that a new version of gitleaks cannot leave one dead unnoticed.
func TestWhateverARuleFindsIsMaskedWhole(t *testing.T) {
	const wanted, tries = 5, 2000
	random, masker, table := rand.New(rand.NewPCG(1, 2)), New(), ruleTable()
	if len(table.rules) < 250 {
		t.Errorf("the table has only %d rules", len(table.rules))
	}
	for place, r := range table.rules {
		if r.pattern == nil {
			continue
		}
		expression, err := syntax.Parse(r.pattern.source, syntax.Perl)
		if err != nil {
			t.Fatalf("%s: %v", r.id, err)
		}
		found := 0
		for try := 0; try < tries && found < wanted; try++ {
			text := sample(random, expression)
			if !strings.Contains(strings.ToLower(text), r.keywords[0]) && try%2 == 1 {
				text += " " + r.keywords[0]
			}
			text = "before\n" + text + "\n"
			if !slices.ContainsFunc(table.search(text, r.most), func(s detection) bool { return s.rule == place }) {
				continue
			}
			found++
			masked := masker.Mask(text)
			for _, match := range Find("main.tf", text) {
				secret := text[match.Start:match.End]
				for at := 0; at+8 <= len(secret); at++ {
					if piece := secret[at : at+8]; strings.Count(masked, piece) >= strings.Count(text, piece) {
						t.Fatalf("%s: %q is masked as %q", r.id, text, masked)
					}
				}
			}
		}
		if found == 0 {
			t.Errorf("%s finds nothing: %s", r.id, r.pattern.source)
		}
	}
}
