package generate

import (
	"testing"

	"github.com/tidwall/gjson"

	"temper/test/rig"
)

func TestEachProjectHasItsOwnCosts(t *testing.T) {
	u := newUser(t, nil, "Hello.", "Hello.")
	other := rig.NewRepo(t, nil)
	other.Env = u.Env
	u.says(0, args("chat", "-m", "hello"))
	other.Sh("temper chat -m hello")
	costs := func(flags ...string) gjson.Result {
		return gjson.Parse(u.says(0, append(args("cost", "--format", "json"), flags...)).Stdout)
	}
	one := costs("--project", ".").Get("total_usd").Float()
	if got := costs().Get("by_project.#.project").Raw; one == 0 || got != `["`+other.Dir+`","`+u.Dir+`"]` {
		t.Fatalf("a first chat cost %v, and the projects are %s", one, got)
	}

	u.says(3, args("cost", "--reset", "--project", "."), "the sums of "+u.Dir, "--reset --yes --project .")
	u.says(2, args("cost", "--reset", "--task-id", "last", "--yes"))
	u.says(2, args("cost", "--reset", "--project", "missing", "--yes"))
	u.says(2, args("cost", "--reset", "--project", "", "--yes"))
	u.says(0, args("cost", "--reset", "--project", ".", "--yes"))
	left := costs()
	if left.Get("total_usd").Float() != one || left.Get("month_usd").Float() != one ||
		left.Get("by_project.#.project").Raw != `["`+other.Dir+`"]` {
		t.Errorf("the other project's %v should be left of %s", one, left.Raw)
	}
}
