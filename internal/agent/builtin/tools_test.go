package builtin

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"temper/internal/proc"
	"temper/internal/task"
)

func TestRead(t *testing.T) {
	w := newWorld(t, task.AgentSpec{})
	w.sh(
		`seq 100000 >long; printf 'a\0b' >binary; printf 'caf\351\n' >latin; mkfifo pipe; : >empty; ` +
			`seq 100000 | tr -d '\n' >wide`)
	for path, want := range map[string]string{
		"answer": "41", "alias": "41", w.Root() + "/sub/../answer": "41", "long": "there is more, from line 5",
		"binary": "not UTF-8 text", "latin": "caf\uFFFD",
		"pipe": "not a file", "sub": "not a file", ".": "not a file", "empty": "(nothing)", "wide": "more bytes",
		"none": "none: no such file", "loop": "error", "": "path is missing",
	} {
		w.shows(calls("read", "path", path), want)
	}
	w.shows(raw("read", `{"path":"long","line":7,"count":2}`), "7\n8\n(there is more, from line 9)")
	w.shows(raw("read", `{"path":"answer","line":7}`), "ends at line 1")
}

func TestSearch(t *testing.T) {
	w := newWorld(t, task.AgentSpec{})
	w.sh(
		`rmdir .git; echo built >.gitignore; mkdir built; echo 41 >built/a; printf 'x\r\n41\r\n' >sub/deep/b.go; ` +
			`: >sub/empty.go; seq 100000 >long`)
	for _, c := range [][]string{
		{"answer:1:41\nlong:41:41\nsub/deep/b.go:2:41\n", "pattern", "^41$"},
		{"sub/deep/b.go\nsub/empty.go\n", "glob", "*.go"},
		{"sub/deep/b.go\n", "glob", "sub/*/*.go", "path", "sub"},
		{"answer:1:41\n", "pattern", "4", "path", "answer"},
		{"(nothing)", "pattern", "private"},
		{".gitignore:1:built\nsub/deep/b.go:1:x\n", "pattern", `(?i)^(BUIL+T|X|it's)(absent)?$`},
		{".gitignore:1:built\nsub/deep/b.go:1:x\n", "pattern", `built|[w-z]`},
	} {
		if got, _ := w.try(calls("search", c[1:]...)); got != c[0] {
			t.Errorf("%q: %q", c, got)
		}
	}
	w.shows(calls("search", "pattern", "."), "narrow the search")
	w.shows(calls("search", "pattern", "("), "missing closing )")
}

func TestEditAndWrite(t *testing.T) {
	w := newWorld(t, task.AgentSpec{})
	w.sh(`printf 'a\r\nb\r\nb\351\r\n' >dos; chmod +x dos`)
	w.shows(calls("edit", "path", "dos", "old", "b", "new", "c"), "2 times")
	w.shows(calls("edit", "path", "dos", "old", "z", "new", "c"), "not in dos")
	w.shows(calls("edit", "path", "dos", "old", "a"), "missing")
	w.shows(calls("write", "path", "dos"), "missing")
	w.shows(calls("edit", "path", "dos", "old", "a\nb\n", "new", "a\nx\nb\n"), "edited")
	w.shows(raw("edit", `{"path":"dos","old":"b","new":"","all":true}`), "edited")
	w.shows(calls("write", "path", "new/run.sh", "content", "#!/bin/sh\necho ran"), "written")
	w.shows(calls("write", "path", "alias", "content", "42"), "written")
	if got := w.sh("test -x dos; cat dos answer; new/run.sh"); got != "a\r\nx\r\n\r\n\xe9\r\n42ran\n" {
		t.Errorf("%q", got)
	}
}

func TestShellOutputIsBounded(t *testing.T) {
	w := newWorld(t, task.AgentSpec{Yolo: true})
	w.shows(calls("shell", "command", `printf '\033[31mred\033[0m'; exit 3`), "red\nexit code 3")
	for _, want := range []string{"1\n2\n", "bytes left out", "200000\nexit code 0"} {
		w.shows(calls("shell", "command", "seq 200000"), want)
	}
}

// stuck is a shell whose commands never end.
type stuck struct{ *world }

func (stuck) Exec(ctx context.Context, cmd proc.Command) (int, error) {
	fmt.Fprint(cmd.Stdout, "listening")
	<-ctx.Done()
	return 0, context.Cause(ctx)
}

func TestACommandIsStoppedInTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, task.AgentSpec{})
		w.shell = stuck{w}
		w.shows(calls("shell", "command", "make check"), "stopped after 10 minutes\nlistening")
	})
}

func TestSecretsAreNeitherShownNorOverwritten(t *testing.T) {
	w := newWorld(t, task.AgentSpec{Yolo: true})
	w.shows(calls("write", "path", "note", "content", "prints [masked]"), "written")
	body := strings.Repeat("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC", 2)
	settings := "user=me\npass=" + password + "\n-----BEGIN PRIVATE KEY-----\n" + body + "\n-----END PRIVATE KEY-----\n"
	w.sh("printf '" + settings + "' >settings; printf '%01990d" + password + "' 0 >wide")
	w.shows(calls("read", "path", "settings"), "pass=[masked]")
	w.shows(calls("read", "path", "wide"), "[masked]")
	w.shows(raw("read", `{"path":"settings","line":3}`), "[masked]")
	w.shows(calls("search", "pattern", "horse|MIIE"), "(nothing)")
	w.shows(calls("shell", "command", "cat settings wide"), "pass=[masked]")
	w.shows(calls("write", "path", "settings", "content", "user=you\npass=[masked]\n"), "must not be written")
	w.shows(calls("write", "path", "copy", "content", "pass=[masked]\n"), "must not be written")
	w.shows(calls("edit", "path", "settings", "old", "me\npass=[masked]", "new", "you\npass=[masked]"),
		"must not be written")
	w.shows(calls("edit", "path", "settings", "old", "me", "new", "[masked]"), "must not be written")
	w.shows(calls("shell", "command", "echo pass=[masked] >settings"), "must not be written")
	w.shows(calls("edit", "path", "settings", "old", "user=me", "new", "user=you"), "edited")
	w.shows(calls("edit", "path", "note", "old", "prints [masked]", "new", "shows [masked]"), "edited")
	sent, _ := json.Marshal(w.requests[len(w.requests)-1].Messages)
	if got := w.sh("cat settings"); got != strings.Replace(settings, "me", "you", 1) ||
		strings.Contains(string(sent), "correct") || strings.Contains(string(sent), "MIIEv") {
		t.Errorf("%s\n%s", got, sent)
	}
}
