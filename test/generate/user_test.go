// Package generate drives config generation through the built binary, against a scripted provider.
package generate

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper/internal/app/record"
	"temper/test/rig"
	"temper/test/scripted"
)

func TestMain(m *testing.M) { rig.Main(m) }

// A user has a repository, and a key for a model that gives the replies in order.
type user struct {
	*rig.Repo
	t     *testing.T
	model *scripted.Server
}

func newUser(t *testing.T, files rig.Files, replies ...string) *user {
	t.Helper()
	t.Parallel()
	u := &user{Repo: rig.NewRepo(t, files), t: t, model: scripted.Start(t)}
	u.Env["ANTHROPIC_API_KEY"], u.Env["ANTHROPIC_BASE_URL"] = "dummy-key", u.model.URL
	u.replies(replies...)
	return u
}

func (u *user) replies(texts ...string) {
	var script []scripted.Step
	for _, text := range texts {
		script = append(script, scripted.Say(text))
	}
	u.model.Play(script...)
}

// says runs Temper, which must exit so and say each of the texts.
func (u *user) says(exit int, args []string, texts ...string) rig.Outcome {
	u.t.Helper()
	outcome := u.Temper(args...)
	for _, text := range append(texts, "") {
		if outcome.Exit != exit || !strings.Contains(outcome.String(), text) {
			u.t.Fatalf("temper %q should exit %d and say %q:\n%s", args, exit, text, outcome)
		}
	}
	return outcome
}

func (u *user) receipt(exit int, args ...string) (r record.Receipt) {
	u.t.Helper()
	if outcome := u.says(exit, append(args, "--format", "json")); json.Unmarshal([]byte(outcome.Stdout), &r) != nil ||
		r.Change == nil {
		u.t.Fatal(outcome)
	}
	return r
}

// has wants a file to hold the text, or for no text not to be there.
func (u *user) has(name, want string) {
	u.t.Helper()
	if got, _ := os.ReadFile(filepath.Join(u.Dir, name)); string(got) != want {
		u.t.Fatalf("%s holds\n%q\nand should hold\n%q", name, got, want)
	}
}

func (u *user) lastRequest() scripted.Request { return u.model.Requests()[len(u.model.Requests())-1] }

func args(all ...string) []string { return all }

func file(name, text string) string { return "FILE: " + name + "\n```\n" + text + "```\n" }

func edit(name, search, replace string) string {
	return "FILE: " + name + "\n<<<<<<< SEARCH\n" + search + "=======\n" + replace + ">>>>>>> REPLACE\n"
}

const compose = `# Ours. Keep web first.
services:
  web:
    image: nginx:1.27   # pinned on purpose
  db:
    image: postgres:16
    environment:
      POSTGRES_PASSWORD: hunter2-x9
      URL: db://app@db/?pw=hunter2-x9
`

const redis = "  redis:\n    image: redis:7\n"
