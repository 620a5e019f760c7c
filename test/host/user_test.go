package host

import (
	"strings"
	"testing"

	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// want fails the test unless Temper ended with the code and said all of the texts.
func want(t *testing.T, got rig.Outcome, exit int, texts ...string) {
	t.Helper()
	for _, text := range append(texts, "") {
		if got.Exit != exit || !strings.Contains(got.String(), text) {
			t.Fatalf("want exit %d and %q, got %s", exit, text, got)
		}
	}
}

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheHostIsRemembered(t *testing.T) {
	t.Parallel()
	r := rig.NewRepo(t, rig.Files{"notes.txt": "no binary"})
	want(t, r.Temper("host", "status"), 2, "no host has been named", "temper host config")
	for _, bad := range []string{"-oProxyCommand=false", "two words", ""} {
		want(t, r.Temper("host", "config", "--", bad), 2, "is not a destination")
	}
	want(t, r.Temper("host", "config", "vps_host", "ssh://root@127.0.0.1:2222"), 0)
	same(t, r.Temper("host", "config").Stdout, "ssh://root@127.0.0.1:2222\n")
	want(t, r.Temper("host", "deploy", "--binary", "notes.txt"), 2, "notes.txt is not a build of Temper")
}
