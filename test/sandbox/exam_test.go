//go:build tools

package sandbox

import (
	"testing"

	"temper/test/rig"
)

func TestAnExaminerHasNoWayToTheChange(t *testing.T) {
	inEach(t, func(u *user) {
		u.Sh("git switch -qc feature && " +
			fix + "echo only-in-the-change >more && git add -A && git commit -qm change")
		commit := u.Sh("git rev-parse HEAD")
		u.Write(rig.Files{u.InHome("examiner.sh"): "cat >/dev/null; {\n" +
			"echo answer $(cat answer); git log --all -p; git show " + commit + "\n" +
			"git cat-file --batch-all-objects --batch\n" +
			"grep -r only-in-the " + u.Dir + " " + u.InHome("temper") + "\n" +
			"[ -e " + u.Dir + "/.git/objects ] && echo objects-are-there\n" +
			"} 2>/dev/null | grep -a -e only-in-the-change -e '^answer' -e objects-are-there | sed 's/^/MISSING: /'\n"})
		outcome := u.Temper("verify", "--check", check, "--goal", "make the answer right", "--exam",
			"--agent-command", "sh ~/examiner.sh")
		u.Holds(outcome.Stdout, "1 of 1 requirement unmet: answer", "!only-in-the-change", "!objects-are-there")
	})
}
