package providers

import (
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	goal    = "make the answer right"
	finding = "FAIL test_answer: want 42"
)

func done() scripted.Step { return scripted.Say("Done.\n" + task.ClaimComplete.Marker()) }

func theFix() scripted.Call {
	return scripted.Call{Name: "edit", Input: `{"path":"answer","old":"41","new":"42"}`}
}

func fix() scripted.Step { return scripted.Step{Calls: []scripted.Call{theFix()}} }

// A user has a project with one failing test, a model that follows a script, and nothing set up.
type user struct {
	*rig.Repo
	t     *testing.T
	model *scripted.Server
}

func newUser(t *testing.T, script ...scripted.Step) *user {
	t.Helper()
	return &user{t: t, model: scripted.Start(t, script...), Repo: rig.NewRepo(t, rig.Files{
		"answer":      "41\n",
		"test.sh":     "#!/bin/sh\n" + `[ "$(cat answer)" = 42 ] || { echo "` + finding + `"; exit 1; }`,
		"temper.toml": "[verify]\nchecks = ['./test.sh']\n",
	})}
}

// with gives the user a provider's variables, for the scripted server.
func (u *user) with(name string) *user {
	u.Env[service(name).AddressVariable] = u.model.URL
	for _, variable := range service(name).Keys {
		u.Env[variable] = key
	}
	return u
}

// verifies runs Temper, and stops the test unless the task ends verified after so many iterations.
func (u *user) verifies(iterations int, args ...string) rig.Result {
	u.t.Helper()
	r := u.Ends(task.Completed, args...)
	if !r.Verified || r.Iterations != iterations {
		u.t.Fatalf("want verified after %d iterations:\n%s", iterations, r)
	}
	return r
}

// says runs Temper, and fails the test unless it exits so and prints each text. Runs of spaces count as one.
func (u *user) says(exit int, command string, texts ...string) {
	u.t.Helper()
	outcome := u.Temper(strings.Fields(command)...)
	printed := strings.Join(strings.Fields(outcome.Stdout+outcome.Stderr), " ")
	for _, text := range texts {
		if outcome.Exit != exit || !strings.Contains(printed, text) || strings.Contains(printed, key) {
			u.t.Errorf("temper %s: want exit %d and %q, and no key:\n%s", command, exit, text, outcome)
		}
	}
}

func (u *user) last() scripted.Request {
	u.t.Helper()
	requests := u.model.Requests()
	if len(requests) == 0 {
		u.t.Fatal("the model was not asked")
	}
	return requests[len(requests)-1]
}
