package generate

import (
	"testing"

	"temper/test/rig"
	"temper/test/scripted"
)

const (
	twoTasks = `{"tasks": [{"id": "ci", "tool": "github-actions", "description": "Build the image in CI", ` +
		`"dependsOn": ["image"]},
		{"id": "image", "tool": "dockerfile", "description": "Write the Dockerfile", "dependsOn": []}]}`
	image = "FROM node:22\nUSER node\n"
	ci    = "on: push\njobs:\n  b:\n    runs-on: ubuntu-latest\n    steps:\n      - run: docker build .\n"
)

func TestAPlanIsGeneratedOnceAndAppliedLater(t *testing.T) {
	u := newUser(t, rig.Files{"notes": "a\n"}, twoTasks, image, ci, "It builds an image.")
	plan := u.receipt(0, "plan", "Set up CI/CD for a Node.js app")
	if plan.Risk != "MEDIUM" ||
		len(plan.Tasks) != 2 || plan.Pins["provider"] != "anthropic" || !u.lastRequest().Mentions("FROM node:22") {
		t.Errorf("%+v\n%+v", plan, plan.Change)
	}
	u.says(0, args("explain", "last"), "It builds an image.")
	u.says(0, args("validate"), "can be applied")
	u.Sh("echo b >>notes")
	u.says(0, args("apply", "--dry-run"), "+USER node", "uncommitted changes")
	u.says(3, args("apply"))
	u.says(2, args("apply", "--yes", "--module", "nginx"), "was made by")
	u.has("Dockerfile", "")

	u.says(0, args("apply", "--yes"), "verified, applied")
	u.has(".github/workflows/ci.yml", ci)
	u.says(0, args("history", "list"), "applied")
	u.says(0, args("history", "show", plan.TaskID), "image")

	u.says(3, args("clean"))
	u.says(0, args("clean", "--yes"))
	u.Sh("test ! -e Dockerfile; test ! -e .github")

	u.replies(image, ci)
	u.says(2, args("apply", "--replay", "--model", "another"), "no replay")
	u.says(0, args("apply", "--replay", "--yes"), "the same contents")
	u.has("Dockerfile", image)
}

func TestAFailedPlanGoesOn(t *testing.T) {
	u := newUser(t, nil)
	u.model.Play(scripted.Say(`{"tasks": [{"id": "a", "tool": "dockerfile", "description": "A", "dependsOn": ["a"]}]}`),
		scripted.Say(twoTasks), scripted.Say(image), scripted.Fail(scripted.BadKey))
	u.says(1, args("plan", "--execute", "--yes", "Create CI for Node app"))
	u.has("Dockerfile", "")
	u.says(2, args("apply", "--yes"), "--resume")
	u.replies(ci)
	u.says(0, args("apply", "--resume", "--yes"))
	u.has("Dockerfile", image)
	u.has(".github/workflows/ci.yml", ci)
}

func TestTasksThatChangeOneFileBothLand(t *testing.T) {
	both := `{"tasks": [{"id": "a", "tool": "makefile", "description": "A", "dependsOn": []}, ` +
		`{"id": "b", "tool": "makefile", "description": "B", "dependsOn": []}]}`
	more := edit("Makefile", "", "# more\n")
	u := newUser(t, rig.Files{"Makefile": "all:\n"}, both, more, more, more)
	u.says(0, args("--module=makefile", "plan", "Two things", "--execute", "--yes"))
	u.has("Makefile", "all:\n# more\n# more\n")
}

func TestAPlansFileNeedsNoStoreAndNoKey(t *testing.T) {
	role := "resource \"aws_iam_role\" \"r\" {\n  assume_role_policy = \"{}\"\n}\n"
	u := newUser(t, rig.Files{"main.tf": "locals {}\n"},
		`{"tasks": [{"id": "a", "tool": "terraform", "description": "Add it", "dependsOn": []}]}`,
		edit("main.tf", "", role))
	plan := u.receipt(0, "plan", "Let the app in", "-o", "../plan.json")
	u.Sh(
		"ls -l ../plan.json | grep -q '^-rw-------'; sed s/aws_iam_role/aws_iam_user/ ../plan.json >../edited.json; " +
			"sed s/HIGH/LOW/ ../plan.json >../low.json")
	delete(u.Env, "ANTHROPIC_API_KEY")
	u.Env["TEMPER_HOME"] += "-elsewhere"
	u.says(2, args("apply", "../edited.json", "--approve", plan.Digest), "has been changed")
	u.says(3, args("apply", "../low.json", "--yes"), "HIGH", "aws_iam_role", "terraform plan")
	u.says(0, args("apply", "../plan.json", "--approve", plan.Digest), "verified")
	u.has("main.tf", "locals {}\n"+role)
	u.says(0, args("rollback", plan.TaskID))
	u.has("main.tf", "locals {}\n")
}
