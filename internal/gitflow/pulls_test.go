package gitflow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"temper/internal/forge"
	"temper/internal/forge/github"
	"temper/internal/git"
	"temper/internal/proc"
)

func TestAMergeWaitsForChecksThatHaveYetToShowUp(t *testing.T) {
	const none = `echo "no checks reported on the 'b' branch" >&2; exit 1`
	for _, c := range []struct {
		later  string
		grace  time.Duration
		merged bool
	}{
		{"exit 0", 2 * time.Second, true},
		{"echo build fail; exit 1", 2 * time.Second, false},
		{none, 50 * time.Millisecond, true},
	} {
		dir := t.TempDir()
		script := `#!/bin/sh
			echo "$* ${GH_FORCE_TTY-plain}" >>log
			test $2 = checks || { echo {}; exit 0; }
			if test -e asked; then ` + c.later + `; fi
			: >asked
			` + none
		if err := os.WriteFile(filepath.Join(dir, "gh"), []byte(script), 0o755); err != nil {
			t.Fatal(err)
		}
		repo := git.Repo{WorkTree: dir, Env: proc.Env{"PATH": dir, "GH_FORCE_TTY": "1"}}
		checkout := Checkout{Repo: repo, Forges: forge.Forges{github.Forge{}}}
		err := checkout.AwaitGreen(t.Context(), "7", c.grace)
		if err == nil {
			_, err = checkout.Land(t.Context(), "7", "abc")
		}
		log, _ := os.ReadFile(filepath.Join(dir, "log"))
		merged := strings.Contains(string(log), "pr merge --squash --match-head-commit=abc -- 7 plain")
		if merged != c.merged || merged != (err == nil) {
			t.Errorf("with %q: %v, after\n%s", c.later, err, log)
		}
	}
}
