package gitflow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"temper/internal/git"
	"temper/internal/proc"
)

func TestAMergeWaitsForChecksThatHaveYetToShowUp(t *testing.T) {
	const none = `echo "no checks reported on the 'b' branch" >&2; exit 1`
	for _, c := range []struct {
		later  string
		grace  time.Duration
		merged bool
	}{{"exit 0", 2 * time.Second, true}, {"echo build fail; exit 1", 2 * time.Second, false}, {none, 50 * time.Millisecond, true}} {
		dir := t.TempDir()
		script := "#!/bin/sh\necho \"$*\" >>log\ntest $2 = checks || exit 0\nif test -e asked; then " + c.later + "; fi\n: >asked\n" + none
		if err := os.WriteFile(filepath.Join(dir, "gh"), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		err := Checkout{Repo: git.Repo{WorkTree: dir, Env: proc.Env{"PATH": dir}}}.MergeWhenGreen(t.Context(), "7", "abc", c.grace)
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		if merged := strings.Contains(string(log), "pr merge"); merged != c.merged || merged != (err == nil) {
			t.Errorf("with %q: %v, after\n%s", c.later, err, log)
		}
	}
}
