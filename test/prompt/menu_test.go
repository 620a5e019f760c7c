package prompt

import (
	"testing"

	"temper/test/rig"
	"temper/test/terminal"
)

func startRun(t *testing.T, flags ...string) (*user, *rig.Repo) {
	t.Helper()
	t.Parallel()
	r := rig.NewRepo(t, rig.Files{})
	r.Env["SHELL"] = "/bin/sh"
	agent := r.Agent(`echo first >made; if grep -q "one more" "$PROMPT"; then touch more; fi`)
	args := append([]string{"run", "add a file", "--agent-command", agent, "--check", "test -e made"}, flags...)
	screen, err := terminal.Start(r.Command(args...), 200, 150)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Quit() })
	return &user{Terminal: screen, t: t}, r
}

func TestAFinishedRunOffersWhatToDoNext(t *testing.T) {
	u, r := startRun(t)
	u.answer("d\r")
	u.answer("make it shorter\r")
	u.answer("f\r")
	u.answer("one more\r")
	u.answer("t\r")
	u.Shows("until you exit")
	u.Type("echo has-$(ls more); exit\r")
	u.answer("m\r")
	u.endsWith(0, "+first", `"make it shorter" is none of the choices`, "has-more", "into main")
	r.Sh("test -e made; test -e more")
}

func TestAFinishedRunCanBeLeft(t *testing.T) {
	u, r := startRun(t)
	u.answer("\r")
	u.endsWith(0, "temper merge")
	r.Sh("test ! -e made")
}

func TestARunAsksNothingOfAScript(t *testing.T) {
	for _, flag := range []string{"--non-interactive", "--yes", "--quiet", "--format=json"} {
		t.Run(flag, func(t *testing.T) {
			u, _ := startRun(t, flag)
			u.endsWith(0, "completed")
		})
	}
}
