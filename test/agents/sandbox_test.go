//go:build tools

package agents

import (
	"fmt"
	"testing"

	"temper/internal/task"
	"temper/test/scripted"
)

func TestOthersWorkInTheSandboxWithoutTheirKey(t *testing.T) {
	forOthers(t, func(u *user, o other) {
		u.model.Play(scripted.Say("All is well already.\n"+task.ClaimComplete.Marker()),
			o.shell("cat /proc/*/environ | grep -ac 'dummy-[k]ey' >found; touch /tmp/any && "+fix), done())
		r := u.verifies(2, o.run(goal, "--sandbox=native", "--network=none")...)

		u.heard(goal, "All is well already.", finding)
		u.paid(r, 3*o.reply)
		u.Holds(fmt.Sprint(u.lastRequest().Header), key)
		if found := u.Sh("git show " + r.Branch + ":found"); found != "0" {
			u.t.Errorf("the key was found %s times", found)
		}
	})
}

// Its file tools work outside the sandbox, so not even --yolo opens the rest of the machine to them.
func TestTheBuiltInAgentKeepsToTheSandbox(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.Env["ANTHROPIC_API_KEY"], u.Env["ANTHROPIC_BASE_URL"] = key, u.model.URL
	u.Sh("echo top-secret >~/private")
	u.model.Play(scripted.Use("read", "path", u.InHome("private")),
		scripted.Use("shell", "command", "ln -s ~/private link; cat link; "+fix),
		scripted.Use("read", "path", "link"), scripted.Use("shell", "command", "rm link"), done())
	if r := u.verifies(1, "run", goal, "--agent=builtin", "--yolo", "--sandbox=native",
		"--network=none"); len(r.Denied) != 2 || u.lastRequest().Mentions("top-secret") {
		t.Error(r)
	}
}
