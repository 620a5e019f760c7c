package bot

import (
	"testing"

	"temper/test/forge"
	"temper/test/rig"
)

func TestALaptopDoesTheSameWithAToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `case $TURN in 1) `+fix+`; printf 'a\nb\n' >calc ;; 2|3) `+reviewer+` ;; 4) echo c >calc; echo 'THREAD 1: Mended.' ;; esac`, nil)
	agent := "--agent-command=" + w.flags[2]
	w.Sh("git remote add origin git@github.example:Acme/shop.git; echo mine >draft")
	number := w.guest.OpenIssue("Make the answer right", "")
	w.Holds(w.Temper("solve", "1", agent).Stderr, "there is no token")
	w.Env["GITHUB_TOKEN"] = w.hub.UserToken("dev")
	w.Holds(w.Temper("solve", "9", agent).Stderr, "acme/shop#9 does not exist")
	w.Holds(w.Temper("pr", "review", "1", agent).Stderr, "is an issue", "temper solve")

	before := w.State()
	w.Holds(w.Temper("solve", "#1", "keep it short", agent).String(), "exit 0", "Opened a pull request, verified", "/pull/2")
	w.Holds(w.Prompt(1), "keep it short")
	w.says(number, 1, "is done")
	w.Holds(w.Temper("pr", "review", w.hub.URL+"/acme/shop/pull/2/files", agent).String(), "exit 0", "2 findings")
	w.Holds(w.Temper("pr", "revise", "acme/shop#2", agent, "--format=json").String(), "exit 0", `"result":"done"`)
	if files := w.shop.Files(w.pull().Head); files["calc"] != "c\n" || files["draft"] != "" || w.State() != before {
		t.Errorf("pushed %q, or changed the checkout", files)
	}
	w.Holds(w.shop.Threads(2)[0].Comments[1].Body, "Mended.")
	w.Holds(w.Temper("show", "last").Stdout, "Address review feedback")
}

func TestAWorkflowTakesTheTextOfItsEvent(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	w.Env["GITHUB_TOKEN"], w.Env["GITHUB_REPOSITORY"], w.Env["GITHUB_EVENT_PATH"] = w.shop.ActionsToken(nil), "acme/shop", w.InHome("event.json")
	number := w.guest.OpenIssue("Make the answer right", "edited-later")
	event := func(sender string) {
		w.Write(rig.Files{w.InHome("event.json"): `{"repository": {"full_name": "acme/shop"}, "sender": {"login": "` + sender + `"},
			"issue": {"number": 1, "title": "Make the answer right", "body": "As it was seen.", "updated_at": "2020-01-01T00:00:00Z"}}`})
	}
	event("guest")
	w.Holds(w.Temper("solve", "1", "--agent-command", w.flags[2]).String(), "exit 3", "no write access")
	event("dev")
	w.Holds(w.Temper("solve", "1", "--agent-command", w.flags[2]).String(), "exit 2", "--no-sandbox")
	w.Holds(w.Temper(append([]string{"solve", "1"}, w.flags...)...).String(), "exit 0")
	w.Holds(w.Prompt(1), "As it was seen.", "!edited-later")
	if w.onlyOnce(number); w.pull().Author != forge.ActionsLogin {
		t.Errorf("%+v", w.pull())
	}
}

func TestAForksCodeNeedsASandboxAndGetsNoIgnoredFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `ls -a >"$HOME/seen"; `+fix, forge.Files{"temper.toml": "workspace.copy = ['.env']"})
	w.Sh("git remote add origin https://github.example/acme/shop; echo A=1 >.env; echo .env >.gitignore")
	w.Env["GITHUB_TOKEN"] = w.hub.UserToken("dev")
	fork := w.guest.Fork()
	fork.As("guest").Push("trunk", forge.Files{"answer": "40\n"})
	w.guest.OpenPull(forge.Proposal{Title: "Change the answer", Head: "trunk", From: fork})
	w.Holds(w.Temper("pr", "revise", "1", "make it 42", "--agent-command", w.flags[2]).String(), "exit 2", "--no-sandbox")
	w.Holds(w.Temper(append([]string{"pr", "revise", "1", "make it 42"}, w.flags...)...).String(), "exit 0", "The patch is in")
	w.Holds(w.Sh(`cat "$HOME/seen"`), "answer", "!.env")
}
