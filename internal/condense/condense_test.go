package condense

import (
	"fmt"
	"strings"
	"testing"
)

func flood(format string) string {
	var lines strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&lines, format+"\n", i)
	}
	return lines.String()
}

func TestExcerpt(t *testing.T) {
	const limit = 1500
	for name, test := range map[string]struct {
		log         string
		keeps, cuts []string
	}{
		"a short log stays whole": {log: "one\ntwo\n", keeps: []string{"one\ntwo"}},
		"an assertion amid noise": {
			log: flood("step %d") + "E   assert 1 == 2\n" + flood("step %d"), keeps: []string{"assert 1 == 2"},
			cuts: []string{"step 2500"},
		},
		"an assertion after logged errors": {
			log:   flood("error: retry %x") + "thread 'sums' panicked at src/lib.rs:11:9:\n  left: -1\n",
			keeps: []string{"src/lib.rs:11:9", "left: -1"},
		},
		"a compiler's diagnostic": {
			log: "./calc.go:3:37: undefined: c\n" + flood("step %d"), keeps: []string{"calc.go:3:37: undefined: c"},
		},
		"a hint, and the log's end": {
			log: "Permission denied\n" + flood("step %d") + "bye\n", keeps: []string{"Permission denied", "bye"},
		},
		"the end of a deep traceback": {
			log:   "Traceback (most recent call last):\n" + flood("  File \"f%x.py\", line 1") + "KeyError: 'port'\n",
			keeps: []string{"Traceback", "KeyError: 'port'"},
		},
		"a library's frames": {
			log:   "AssertionError: no\n    at sum (calc.js:1:1)\n    at run (node:internal/main:1:1)\n",
			keeps: []string{"calc.js:1:1"}, cuts: []string{"node:internal"},
		},
		"a secret in a line that is cut": {
			log: "E   " + strings.Repeat("hunter2", 100) + "\n", keeps: []string{"***"}, cuts: []string{"hunt", "ter2"},
		},
		"control characters": {log: "panic: \a\u202eboom\n", keeps: []string{"panic: boom"}},
	} {
		t.Run(name, func(t *testing.T) {
			excerpt := New(strings.NewReplacer("hunter2", "***").Replace)
			for line := range strings.SplitSeq(test.log, "\n") {
				excerpt.Add(line)
			}
			text := excerpt.Text(limit)
			if len(text) > limit {
				t.Errorf("%d bytes, over the limit of %d", len(text), limit)
			}
			for _, part := range test.keeps {
				if !strings.Contains(text, part) {
					t.Errorf("lacks %q:\n%s", part, text)
				}
			}
			for _, part := range test.cuts {
				if strings.Contains(text, part) {
					t.Errorf("has %q:\n%s", part, text)
				}
			}
		})
	}
}
