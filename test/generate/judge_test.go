package generate

import (
	"fmt"
	"runtime"
	"testing"

	"temper/test/rig"
	"temper/test/scripted"
)

func TestWhatWillNotWorkGoesBackOnceAndThenTakesAPersonsWord(t *testing.T) {
	const before = "FROM node:22\nCOPY package.json .\n"
	u := newUser(t, rig.Files{"Dockerfile": before, "package.json": "{}"},
		edit("Dockerfile", "COPY package.json .\n", "COPY package.json yarn.lock ./\n"), "KEEP")
	r := u.receipt(3, "generate", "copy the lock file", "--file", "Dockerfile", "--yes")
	if r.Verified || len(r.Warnings) != 1 || len(u.model.Requests()) != 2 || !u.lastRequest().Mentions("no yarn.lock") {
		t.Errorf("%+v\n%s", r, u.lastRequest().Body)
	}
	u.says(3, args("apply", "--yes"), "not verified: Dockerfile:2", "--approve")
	u.has("Dockerfile", before)
	u.says(0, args("apply", "--yes", "--force"), "not verified", "there is no yarn.lock")
}

func TestWhatNothingCanCheckTakesOneCallAndIsNotVerified(t *testing.T) {
	const database = "resource \"aws_db_instance\" \"main\" {\n  port = 1\n}\n"
	u := newUser(t, rig.Files{"main.tf": database}, edit("main.tf", "  port = 1\n", "  invented = 2\n"))
	u.Sh("mkdir $HOME/few && for p in git sh grep; do ln -s $(command -v $p) $HOME/few; done")
	u.Env["PATH"] = u.Env["HOME"] + "/few"
	r := u.receipt(0, "generate", "change the port", "--file", "main.tf", "--yes")
	if r.Verified || len(r.Unchecked) != 1 || r.Unchecked[0].Install != "terraform" || len(u.model.Requests()) != 1 {
		t.Errorf("%+v", r)
	}

	// A check of the project's own knows more.
	u.Write(rig.Files{"main.tf": database, "temper.toml": "[verify]\nchecks = ['! grep invented main.tf']\n"})
	u.replies(edit("main.tf", "  port = 1\n", "  invented = 2\n"), edit("main.tf", "  invented = 2\n", "  port = 2\n"))
	r = u.receipt(0, "generate", "change the port", "--file", "main.tf", "--yes")
	if r.Verified != (runtime.GOOS == "linux") || !u.lastRequest().Mentions("! grep invented") {
		t.Errorf("%+v", r)
	}
}

func TestTheModelFindsItsFilesInALargeProject(t *testing.T) {
	files := rig.Files{
		"envs/shared/terraform.tfvars": "db_password = \"hunter2-x9\"\nregion = \"north\"\n", ".env": "A=b",
	}
	for i := range 40 {
		files[fmt.Sprintf("envs/team%d/main.tf", i)] = fmt.Sprintf("locals {\n  workers = %d\n}\n", i)
	}
	u := newUser(t, files, edit("envs/team31/main.tf", "  workers = 31\n", "  workers = 2\n"))
	u.says(0, args("generate", "terraform: give team31 two workers", "--yes"), "verified")
	if request := u.lastRequest(); len(u.model.Requests()) != 1 || request.Mentions("workers = 30") {
		t.Errorf("%s", request.Body)
	}

	// What it reads it may edit, and it sees no secret either way.
	u.model.Play(
		scripted.Use("search", "pattern", "region|hunter"), scripted.Use("read", "path", ".env"),
		scripted.Use("read", "path", "envs/shared/terraform.tfvars"),
		scripted.Say(edit("envs/shared/terraform.tfvars", "region = \"north\"\n", "region = \"south\"\n")))
	u.says(0, args("generate", "terraform: move team7 south", "--yes"))
	u.has("envs/shared/terraform.tfvars", "db_password = \"hunter2-x9\"\nregion = \"south\"\n")
	if request := u.lastRequest(); request.Mentions("hunter2") || request.Mentions("A=b") ||
		!request.Mentions("terraform.tfvars:2:region") {
		t.Errorf("%s", request.Body)
	}
}

func TestARequestThatNamesNoFormatIsRoutedByTheProjectsFiles(t *testing.T) {
	u := newUser(t, rig.Files{"billing/docker-compose.yml": compose}, `{"module": "docker-compose"}`,
		edit("billing/docker-compose.yml", "    image: postgres:16\n", "    image: postgres:17\n"))
	u.says(0, args("generate", "move billing to postgres 17", "--yes"), "verified")
	u.replies(`{"module": "none"}`)
	u.says(2, args("generate", "billing rounds sums wrongly"), "temper run")
}

func TestANewManifestIsKnownByWhatItHoldsAndNoSecretOfAKustomizationIsSent(t *testing.T) {
	const quota = "apiVersion: v1\nkind: ResourceQuota\nmetadata:\n  name: shop\n"
	u := newUser(t, rig.Files{
		"shop/kustomization.yaml": "secretGenerator:\n- name: a\n  literals:\n  - DSN=zebra-1\n" +
			"  envs: [db.properties]\n- name: b\n  literals: [A=zebra-2, B=zebra-3]\n",
		"shop/db.properties": "A=zebra-4\n", ".pgpass": "zebra-5\n", "secrets/db.txt": "zebra-6\n",
		"till/Kustomization": "secretGenerator:\n- name: c\n  envs: [db.properties]\n",
		"till/db.properties": "A=zebra-7\n",
		"settings.yaml":      "colour: red\n",
	})
	u.model.Play(scripted.Use("search", "pattern", "zebra|colour"),
		scripted.Say(edit("settings.yaml", "colour: red\n", quota)),
		scripted.Say(file("shop/limit.yaml", quota)+edit("shop/kustomization.yaml", "", "resources: [limit.yaml]\n")))
	u.says(0, args("generate", "kubernetes: give shop a quota", "--yes"), "not a DevOps file", "and verified")
	u.has("shop/limit.yaml", quota)
	for _, request := range u.model.Requests() {
		if request.Mentions("zebra-") {
			t.Errorf("%s", request.Body)
		}
	}
}

func TestAnotherKindOfFileIsNotGivenToTheModuleThatItMentions(t *testing.T) {
	u := newUser(t, nil, `{"module": "none"}`)
	u.says(2, args("generate", "write a cloud-init file that installs nginx"), "temper run")
}
