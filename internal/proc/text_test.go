package proc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"temper/internal/proc"
)

func TestLinesDoNotDependOnChunks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching(`[a-z가 ]{1,20}`), 1, 10).Draw(t, "lines")
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		var got []string
		lines := proc.Lines{Max: 100, Each: func(line []byte) { got = append(got, string(line)) }}
		for rest := strings.Join(want, ending); rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "chunk")
			_, _ = lines.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		lines.Flush()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestALineIsCutOnlyPastItsLimit(t *testing.T) {
	var got []int
	lines := proc.Lines{Max: 200 << 10, Each: func(line []byte) { got = append(got, len(line)) }}
	_, _ = lines.Write([]byte(strings.Repeat("a", 200<<10) + "\n" + strings.Repeat("a", 300<<10) + "\nend\n"))
	if diff := cmp.Diff([]int{200 << 10, 200 << 10, 3}, got); diff != "" {
		t.Error(diff)
	}
}

func TestTailKeepsWholeLines(t *testing.T) {
	for text, want := range map[string]string{
		"short\n":                              "short",
		"a long first line\nend\n":             "end",
		"x\n0123456789":                        "0123456789",
		strings.Repeat("abc\n", 100) + "end\n": "abc\nend",
	} {
		tail := proc.Tail{Max: 10}
		for _, b := range []byte(text) {
			_, _ = tail.Write([]byte{b})
		}
		if got := tail.String(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestOnlyHarmlessAndNamedVariablesPass(t *testing.T) {
	env := proc.ParseEnv([]string{
		"PATH=/bin", "LC_ALL=C", "GOFLAGS=-mod=mod", "APP_A=1", "APP_B=", "APPLE=3", "broken", "ANTHROPIC_API_KEY=x",
		"AWS_SECRET_ACCESS_KEY=x", "GITHUB_TOKEN=x", "SSH_AUTH_SOCK=x", "GIT_DIR=x", "LD_PRELOAD=x", "DATABASE_URL=x",
	})
	got := env.Harmless([]string{"GOFLAGS"}).With(env.Only("APP_*", "UNSET")).List()
	if diff := cmp.Diff([]string{"APP_A=1", "APP_B=", "GOFLAGS=-mod=mod", "LC_ALL=C", "PATH=/bin"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestLookPathTakesOnlyProgramsInAbsoluteFolders(t *testing.T) {
	here, plain, right := t.TempDir(), t.TempDir(), t.TempDir()
	for dir, mode := range map[string]os.FileMode{here: 0o755, plain: 0o644, right: 0o755} {
		if err := os.WriteFile(filepath.Join(dir, "tool"), nil, mode); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(here)
	if got, _ := (proc.Env{"PATH": ".::" + plain + ":" + right}).LookPath("tool"); got != filepath.Join(right, "tool") {
		t.Errorf("found %q", got)
	}
}

func TestCalls(t *testing.T) {
	// Calls are set apart by " ; " and words by "|". A call whose output is consumed starts with "<".
	for script, want := range map[string]string{
		"CI=1 go test ./... && npm t # done":   "go|test|./... ; npm|t",
		`sh 'a b' "c d" e\ f \; "\"\d" "$x/y"`: `sh|a b|c d|e f|;|"\d|/y`,
		"if a; then b; else (c) || { d; }; fi": "a ; b ; c ; d",
		"a \\\n  b":                            "a|b",
		`test "$(a)" = 1; b`:                   "test||=|1 ; <a ; b",
		"a | grep x; b | tee log; c |& wc":     "<a ; grep|x ; b ; tee|log ; <c ; wc",
		"a >out; b 1>out; c 2>log":             "<a ; <b ; c",
		`a >"/dev/null"; b >/dev/stderr`:       "a ; b",
		"diff <(a) want":                       "diff||want ; <a",
		"x=1":                                  "",
	} {
		calls, err := proc.Calls(script)
		var got []string
		for _, call := range calls {
			text := strings.Join(call.Words, "|")
			if call.Consumed {
				text = "<" + text
			}
			got = append(got, text)
		}
		if got := strings.Join(got, " ; "); got != want || err != nil {
			t.Errorf("%s: got %s, error %v, want %s", script, got, err, want)
		}
	}
	if _, err := proc.Calls("echo 'open"); err == nil {
		t.Error("an open quote was accepted")
	}
}

func TestAQuotedWordStaysOneWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		word := rapid.StringMatching("[a-z가 '\"\\\\$`;&|*\n]{0,12}").Draw(t, "word")
		calls, err := proc.Calls("echo " + proc.Quote(word))
		if err != nil || len(calls) != 1 || !cmp.Equal(calls[0].Words, []string{"echo", word}) {
			t.Fatalf("got %+v, error %v", calls, err)
		}
	})
}
