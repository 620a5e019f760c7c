package condense

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// chatter is what a job prints that passes, with errors that differ in more than their numbers.
func chatter(lines int) string {
	var text strings.Builder
	for i := range lines {
		word := strings.Map(func(r rune) rune { return r - '0' + 'g' }, fmt.Sprint(i))
		fmt.Fprintf(&text, []string{
			"step %s\n", "   Compiling thiserror-%s\n", "ERROR retrying %s, as the test wants\n", "ok %s\n",
			"level=error user=%s\n",
		}[i%5], word)
	}
	return text.String()
}

func condensed(t *testing.T, log string) string {
	t.Helper()
	const limit = 6000
	read, err := Read(strings.NewReader(log))
	if err != nil {
		t.Fatal(err)
	}
	text := read.Text(limit, strings.NewReplacer("hunter2", "***").Replace)
	if len(text) > limit {
		t.Errorf("%d bytes, over the limit of %d", len(text), limit)
	}
	return text
}

func TestTheFirstRealErrorIsKept(t *testing.T) {
	noise := chatter(1500)
	for _, cause := range []string{
		"src/a.ts(3,7): error TS2322: no", "npm ERR! code ERESOLVE", "npm error code E404",
		"./calc.go:3:37: undefined: c", "--- FAIL: TestSum (0.00s)", "error[E0308]: mismatched types",
		"main.c:4:2: error: no x", "[ERROR] /src/A.java:[3,1] cannot find symbol", "│ Error: Unsupported argument",
		"  ● sum › adds", "✖ adds (1ms)", "not ok 3 - adds",
		"FAILED tests/test_a.py::test_sum", "E   assert 1 == 2", "panic: boom", "ERROR: failed to solve: no base",
		"##[error]Input required: token", "fatal: [web]: UNREACHABLE!",
	} {
		for runner, prefix := range map[string]string{
			"none": "", "GitHub": "2026-03-01T10:00:00.1234567Z ",
			"gh":      "build\tRun Tests\t2026-03-01T10:00:00.1234567Z ",
			"GitLab":  "2026-03-01T10:00:00.123456Z 01E \x1b[31;1m",
			"Jenkins": "[2026-03-01T10:00:00.123Z] ", "BuildKit": "#12 3.456 ",
		} {
			log := prefix + strings.ReplaceAll(noise+cause+"\n  its detail\n"+noise+"FAIL: a later one\n"+noise, "\n",
				"\r\n"+prefix)
			if text := condensed(t, log); !strings.Contains(text, "\n1501: "+cause+"\n1502:   its detail\n") {
				t.Errorf("%s: lacks %q", runner, cause)
			}
		}
	}
}

func TestEachPhraseGetsThroughTheSieve(t *testing.T) {
	s := newPrefilter()
	for line := range strings.SplitSeq(
		"Traceback (most recent call last):|x not found|No such file|denied|expected 1|an Exception|assert x|____ "+
			"test ____|make: *** [all] 2|"+
			"No space left|out of memory|Segmentation fault|undefined reference|Killed|timed out|refused|Unable to "+
			"x|cannot x|could not|Unauthorized|E: no|Exited with code 1|"+
			"##[group]Run x|##[section]Starting: x|thread panicked at x|FATAL x", "|") {
		if weight, mark := s.weigh([]byte(line)); weight == noise && mark == unmarked {
			t.Errorf("%q counts for nothing", line)
		}
	}
}

func TestALog(t *testing.T) {
	const gaveUp = "##[error]Process completed with exit code 1.\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("one\r\npanic: ünï\r\n")
	for name, test := range map[string]struct{ log, keeps, cuts string }{
		"a short one stays whole": {log: "one\n\ntwo", keeps: "1: one\n3: two\n"},
		"a cause in no known words": {
			log: chatter(900) + "the lockfile is stale\n" + gaveUp + chatter(900), keeps: "the lockfile is stale",
		},
		"steps that passed are put behind": {
			log: strings.ReplaceAll(chatter(900), "ok ", "panic: ") +
				"##[group]Run make\nsh: tsc: command not found\n" + flood("step %d") + gaveUp, keeps: "tsc: command",
		},
		"from PowerShell": {log: wide, keeps: "2: panic: ünï"},
		"after a long progress bar": {
			log: strings.Repeat("\r 50%", 50000) + "\rpanic: boom\n" + flood("step %d"), keeps: "1: panic: boom",
		},
		"one endless line": {
			log: "panic: " + strings.Repeat("hunter2", 50000) + "\nbye", keeps: "2: bye", cuts: "hunt",
		},
		"part of a key": {
			log: "panic: no\n" + strings.Repeat("MIIEvQ1B", 8) + "\n", keeps: "[encoded data]", cuts: "MIIE",
		},
	} {
		if text := condensed(t, test.log); !strings.Contains(text, test.keeps) ||
			test.cuts != "" && strings.Contains(text, test.cuts) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
	if _, err := Read(strings.NewReader("PK\x03\x04\x14\x00")); !errors.Is(err, ErrNotText) {
		t.Error(err)
	}
}
