// Package mutate feeds a parser seeded mutations of good inputs, and fails a test on a panic or a hang.
package mutate

import (
	"cmp"
	"fmt"
	"go/scanner"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
)

// patience is far more than any parser needs for an input of this size, even on a busy machine.
const patience = 30 * time.Second

// Run gives parse 200 mutations of the seeds, or TEMPER_FUZZ_ROUNDS of them. TEMPER_FUZZ_SEED chooses others.
func Run(t *testing.T, seeds []string, parse func(text string)) {
	t.Helper()
	if len(seeds) == 0 {
		t.Fatal("there are no seeds")
	}
	rounds, _ := strconv.Atoi(os.Getenv("TEMPER_FUZZ_ROUNDS"))
	seed, _ := strconv.ParseUint(os.Getenv("TEMPER_FUZZ_SEED"), 10, 64)
	m := mutator{rand.New(rand.NewPCG(seed, 1)), seeds}
	for round := range cmp.Or(rounds, 200) {
		text := pick(m, seeds)
		for range 1 + m.IntN(4) {
			text = m.mutate(text)
		}
		fault := make(chan string, 1)
		go func() {
			defer close(fault)
			defer func() {
				if cause := recover(); cause != nil {
					fault <- fmt.Sprintf("%v\n%s", cause, debug.Stack())
				}
			}()
			parse(text)
		}()
		select {
		case cause, failed := <-fault:
			if failed {
				t.Fatalf("round %d of seed %d: %s\non %.6000q", round, seed, cause, text)
			}
		case <-time.After(patience):
			t.Fatalf("round %d of seed %d hangs on %.6000q", round, seed, text)
		}
	}
}

type mutator struct {
	*rand.Rand
	seeds []string
}

func pick(m mutator, from []string) string { return from[m.IntN(len(from))] }

// awkward are values of the wrong kind or size, and marks that open what is never closed.
func awkward() []string {
	return append([]string{
		"null", "~", "[]", "{}", "[null]", "{a:}", "true", "-1", "0", "1e999", "NaN", "99999999999999999999", "\"\"",
		"''", "&a", "*a", "<<:", "!!binary", "---", "...", "../..", "/", ".", "*", "\"", "'", "\\", "(", ")", "[", "]",
		"{", "}", "<", ">", ",", ":", ";", "=", "#", "$", "${", "${{", "}}", "{{", "{%", "$(", "\"\"\"", "'''", "/*",
		"<<EOF", "<!--", "@", "@@", "%", "|", "-", "?", "é", "İ", "😀",
	},
		"", " ", "\t", "\n", "\r\n", "\r", "\x00", "\xff", "\xef\xbb\xbf", "\x1b[", "\\\n", "`", "```", "\n- ",
		"&a [*a]", "\u2028")
}

func (m mutator) mutate(text string) string {
	// stretch returns a random part, which reaches as far as the characters that stop it.
	stretch := func(text string, stops func(rune) bool) (before, part, after string) {
		at := m.IntN(len(text) + 1)
		from, to := strings.LastIndexFunc(text[:at], stops)+1, len(text)
		if n := strings.IndexFunc(text[at:], stops); n >= 0 {
			to = at + n
		}
		return text[:from], text[from:to], text[to:]
	}
	among := func(marks string) func(rune) bool { return func(r rune) bool { return strings.ContainsRune(marks, r) } }
	stops := []func(rune) bool{among("\n"), among("\n:=,"), unicode.IsSpace, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}}[m.IntN(4)]
	before, part, after := stretch(text, stops)
	switch at := m.IntN(len(text) + 1); m.IntN(9) {
	case 0:
		return text[:at]
	case 1:
		return text[:at] + pick(m, awkward()) + text[at:]
	case 2:
		return before + after
	case 3:
		return before + part + after[:min(len(after), 1)] + part + after
	case 4:
		return text[:at] + strings.Repeat(pick(m, awkward()), 1<<m.IntN(9)) + text[at:]
	case 5, 6:
		_, other, _ := stretch(pick(m, m.seeds), stops)
		return before + other + after
	}
	return before + pick(m, []string{"", " "}) + pick(m, awkward()) + after
}

// Files returns the contents of the files that match a pattern.
func Files(t *testing.T, pattern string) (texts []string) {
	t.Helper()
	names, _ := filepath.Glob(pattern)
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(text))
	}
	return texts
}

// Literals returns the strings in Go files that match a pattern, such as a parser's own tests, which
// have a text in them.
func Literals(t *testing.T, pattern, having string) (texts []string) {
	t.Helper()
	for _, source := range Files(t, pattern) {
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(source)), []byte(source), nil, 0)
		for _, kind, literal := s.Scan(); kind != token.EOF; _, kind, literal = s.Scan() {
			if text, err := strconv.Unquote(literal); err == nil && len(text) > 12 && strings.Contains(text, having) {
				texts = append(texts, text)
			}
		}
	}
	return slices.Compact(texts)
}
