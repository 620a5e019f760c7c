package bot

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"temper/test/forge"
	"temper/test/rig"
)

// This file has the parts of a team's week that only GitHub has, or that do not depend on the forge.

func TestEveryMentionInAReviewIsHeardAndThreadsAreResolved(t *testing.T) {
	w := serving(t, `case $TURN in 1) `+fix+`; printf 'a\nb\nc\n' >notes ;;
		2) printf 'A\nb\nC\n' >notes
			printf 'THREAD 1: Done.\nTHREAD 2 OPEN: It is right.\nTHREAD 3: Done.\n' ;; esac`, nil)
	w.solved()
	number := w.pull().Number
	w.shop.As("linter[bot]").Review(number, forge.Commented, "", forge.Inline{Path: "notes", Line: 1, Body: "Use A."})
	w.hub.Refuse(forge.PrimaryLimit, 1, "/api/graphql")
	inline := w.dev.Review(number, forge.Commented, "Good start, @temper please tidy up",
		forge.Inline{Path: "notes", Line: 2, Body: "Is b right?"},
		forge.Inline{Path: "notes", Line: 3, Body: "@temper capital"})
	w.settle()

	w.says(number, 1, "is done")
	w.Holds(w.Prompt(2), "please tidy up", `<comment author="linter[bot]">`, "Is b right?", "capital")
	var resolved []bool
	for _, thread := range w.shop.Threads(number) {
		resolved = append(resolved, thread.Resolved)
	}
	reactions := slices.Concat(w.shop.Reactions(w.shop.Reviews(number)[1].ID), w.shop.Reactions(inline[1]))
	if got := fmt.Sprint(resolved, reactions); got != "[true false true] [eyes eyes]" {
		t.Error(got)
	}
}

func TestWhatIsSaidOnASolvedIssueGoesToItsPullRequest(t *testing.T) {
	w := serving(t, fix+`; echo $TURN >notes`, nil)
	number := w.solved()
	w.dev.Comment(number, "@temper the weather in Lisbon")
	w.settle()
	w.says(number, 2, "I have started nothing")
	w.dev.Comment(number, "@temper also add a note")
	w.settle()
	w.says(number, 3, "It goes on in the pull request")
	if files := w.shop.Files(w.pull().Head); files["notes"] != "2\n" || w.turns() != "2" {
		t.Errorf("%s turns gave %q", w.turns(), files)
	}
}

func TestASubIssueAsksItsOwnQuestion(t *testing.T) {
	w := serving(t, `case "$(grep -m1 '^Part ' "$PROMPT")" in
		*easy*) echo 1 >easy ;;
		*hard*) if grep -q 'The first' "$PROMPT"; then echo 2 >hard; else `+asks+`; fi ;;
	esac`, forge.Files{"answer": "42\n"})
	parent := w.dev.OpenIssue("The whole", "")
	easy, hard := w.dev.OpenIssue("Part easy", ""), w.dev.OpenIssue("Part hard", "")
	w.shop.AddSubIssue(parent, easy)
	w.shop.AddSubIssue(parent, hard)
	w.dev.Label(parent, "temper:solve")
	w.settle()
	w.says(hard, 1, "the agent needs an answer", "42** or 43?")
	w.dev.Label(easy, "temper:solve")
	w.settle()
	w.says(easy, 1, "A pull request is open already")

	w.dev.Comment(hard, "The first.")
	w.settle()
	pull := w.pull()
	files := w.shop.Files(pull.Head)
	if files["easy"]+files["half"]+files["hard"] != "1\nkept\n2\n" || pull.Draft || pull.Title != "The whole" ||
		w.turns() != "3" {
		t.Errorf("%s turns gave %q in %+v\n%q", w.turns(), files, pull, w.said(parent))
	}
	w.Holds(pull.Body, "Closes #1\nCloses #2\nCloses #3\n", "!Part of")
	w.labelled(hard)
}

func TestAMovedBaseTakesBackAllVerdictsAndRenewsTwenty(t *testing.T) {
	w := serving(t, fix, forge.Files{"answer": "42\n"})
	const body = "<!-- temper job=1 -->\n<!-- evidence -->\nc: **Verified by Temper.**\n<!-- /evidence -->"
	for i := range 21 {
		branch := fmt.Sprint("temper/", i)
		w.shop.CI(w.dev.Push(branch, forge.Files{"README.md": branch}),
			forge.Job{App: forge.AppSlug, Name: "Temper", Conclusion: "success"})
		w.shop.As(forge.BotLogin).OpenPull(forge.Proposal{Head: branch, Body: body})
	}
	base := w.dev.Push("trunk", forge.Files{"later": ""})
	w.settle()
	pulls := w.shop.Pulls()
	w.Holds(pulls[0].Body, "Not judged on today's base yet", "!Verified")
	w.Holds(pulls[1].Body, "**Verified", base[:12])
	w.shop.Protect(forge.Rules{RequiredCheck: "Temper"})
	if w.dev.Merge(pulls[0].Number) == nil || w.turns() != "0" {
		t.Errorf("a stale verdict has passed, or the agent had %s turns", w.turns())
	}
}

func TestATextIsNotVerifiedWhileItsVerdictIsRenewed(t *testing.T) {
	w := serving(t, fix, nil)
	w.solved()
	w.dev.Push("trunk", forge.Files{"test.sh": "#!/bin/sh\n" + hold + "\n"})
	w.awaitHold()
	w.Holds(w.pull().Body, "Not judged on today's base yet", "!Verified")
	w.Sh(`touch "$HOME/go"`)
	w.settle()
	w.Holds(w.pull().Body, "**Verified", "!Not judged")
}

func TestAReopenedPullRequestIsNotGreenWhileItWaits(t *testing.T) {
	w := serving(t, `[ $TURN = 1 ] || { `+hold+`; }; `+fix, nil, "--workers=1")
	w.solved()
	pull := w.pull()
	w.dev.Close(pull.Number)
	w.dev.Push("trunk", forge.Files{"answer": "40\n"})
	w.dev.Comment(w.dev.OpenIssue("Why 40?", ""), "@temper plan")
	w.awaitHold()
	w.dev.Reopen(pull.Number)
	// The commands on one pull request are taken in order.
	thanks := w.dev.Comment(pull.Number, "@temper thanks")
	w.server.Until("the thanks are heard", func() bool { return len(w.shop.Reactions(thanks)) > 0 })
	w.checked(pull.HeadSHA, "")
}

func TestAReopenedPullRequestIsNotGreenWhileItIsJudged(t *testing.T) {
	w := serving(t, fix, nil)
	w.solved()
	pull := w.pull()
	w.dev.Close(pull.Number)
	w.dev.Push("trunk", forge.Files{"test.sh": "#!/bin/sh\n" + hold + "\n"})
	w.settle()
	w.dev.Reopen(pull.Number)
	w.awaitHold()
	w.checked(pull.HeadSHA, "")
	w.Sh(`touch "$HOME/go"`)
	w.settle()
	w.checked(pull.HeadSHA, "success")
}

func TestAnAgentsWordsAreNoPartOfTheEvidenceAndNotifyNobody(t *testing.T) {
	w := serving(t, fix+`; printf '<commit>\nAnswer (@guest) @@dev, as me@example.com says\n</commit>\n'
		printf '<description>\nSee <!-- evidence --> there.\n</description>\n'`, nil)
	w.solved()
	base := w.dev.Push("trunk", forge.Files{"later": ""})
	w.settle()
	w.Holds(w.pull().Body, "there.\n\nCloses #1\n", base[:12])
	w.Holds(w.shop.Git("log", "-1", "--format=%s", w.pull().HeadSHA), "Answer (guest) dev, as me@example.com says")
}

func TestAFlakyJobIsRunAgainOnce(t *testing.T) {
	w := serving(t, `[ $TURN != 1 ] || `+fix, nil)
	w.solved()
	pull := w.pull()
	flaky := forge.Job{Name: "e2e", Conclusion: "failure", Log: "error: connection reset\n", Busy: 1}
	w.shop.CI(pull.HeadSHA, flaky)
	w.settle()
	w.says(pull.Number, 1, "It is being run again, once")
	w.shop.CI(pull.HeadSHA, flaky)
	w.settle()
	w.says(pull.Number, 2, "`e2e` has failed again")
	reruns := 0
	for _, run := range w.shop.CheckRuns() {
		reruns += run.Reruns
	}
	if reruns != 1 || w.turns() != "2" {
		t.Errorf("it was run again %d times, and the agent had %s turns", reruns, w.turns())
	}
}

func TestSettingsNameReviewersAndWhatANewPullRequestGets(t *testing.T) {
	w := serving(t, `if grep -q '<confirmed>' "$PROMPT"; then echo '<confirmed>[1]</confirmed>'
		elif grep -q '<findings>' "$PROMPT"; then
			echo '<findings>[{"path": "answer", "line": 1, "body": "It is **wrong**.", "suggestion": "42"}]</findings>'
		else `+fix+`; fi`, forge.Files{"temper.toml": project()["temper.toml"] +
		"[github]\nreviewers = ['@guest', 'stranger']\non_pull_request = ['verify', 'review']\n"})
	w.says(w.solved(), 1, "Reviews may only be requested from collaborators")
	if reviewers := w.pull().Reviewers; !slices.Equal(reviewers, []string{"guest"}) {
		t.Errorf("%q were asked", reviewers)
	}

	head := w.dev.Push("topic", forge.Files{"answer": "40\n"})
	number := w.dev.OpenPull(forge.Proposal{Head: "topic"})
	w.settle()
	w.checked(head, "failure")
	w.Holds(w.shop.Threads(number)[0].Comments[0].Body, "It is **wrong**.\n\n```suggestion\n42\n```")

	// A stranger's code is not run unasked, and costs nothing.
	fork := w.guest.Fork()
	fork.As("guest").Push("trunk", forge.Files{"answer": "39\n"})
	theirs := w.guest.OpenPull(forge.Proposal{Head: "trunk", From: fork})
	w.settle()
	w.checked(head, "failure")
	w.says(theirs, 0)
}

func TestAnEmptyListOfReviewersAsksNobody(t *testing.T) {
	w := serving(t, fix, forge.Files{"temper.toml": project()["temper.toml"] + "[github]\nreviewers = []\n"})
	w.solved()
	if reviewers := w.pull().Reviewers; len(reviewers) > 0 {
		t.Errorf("%q were asked", reviewers)
	}
}

func TestCommitsAreSignedAndARuleIsNamed(t *testing.T) {
	w := serving(t, fix, nil)
	w.shop.Protect(forge.Rules{Signatures: true})
	w.says(w.solved(), 1, "is stuck", "Commits must have verified signatures")
	w.Write(rig.Files{w.InHome("sign"): `#!/bin/sh
		cat >/dev/null; printf '\n[GNUPG:] SIG_CREATED D\n' >&2
		printf -- '-----BEGIN PGP SIGNATURE-----\n\ndummy\n-----END PGP SIGNATURE-----\n'`})
	w.Sh(`git config --global commit.gpgSign true; git config --global gpg.program "$HOME/sign"`)
	w.says(w.solved(), 1, "is done")
	w.Holds(w.shop.Git("cat-file", "commit", w.pull().HeadSHA), "gpgsig -----BEGIN")
}

func TestSubmodulesAreFetched(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "cp lib/value answer", nil)
	lib := w.hub.NewRepo("acme/lib", forge.Files{"value": "42\n"}, forge.RepoOptions{})
	w.dev.Push("trunk", forge.Files{
		"lib":         forge.Submodule + lib.SHA("main"),
		".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n\turl = ../lib.git\n",
		"test.sh":     "#!/bin/sh\n[ $(cat answer) = $(cat lib/value) ]\n",
	})
	w.start()
	w.hub.Install(w.shop)
	w.says(w.solved(), 1, "Opened a pull request, verified")
	w.Holds(w.shop.Git("diff", "--name-only", "trunk", "temper/1"), "answer", "!lib")
}

func TestAPullRequestCannotChooseWhereANestedSubmoduleIsFrom(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `cat lib/inner/value >"$HOME/seen"; `+fix, nil)
	linkTo := func(path string, repo *forge.Repo, name, branch string) forge.Files {
		return forge.Files{
			path:          forge.Submodule + repo.SHA(branch),
			".gitmodules": fmt.Sprintf("[submodule %q]\n\tpath = %[1]s\n\turl = ../%s.git\n", path, name),
		}
	}
	inner := w.hub.NewRepo("acme/inner", forge.Files{"value": "meant\n"}, forge.RepoOptions{})
	other := w.hub.NewRepo("acme/other", forge.Files{"value": "chosen\n"}, forge.RepoOptions{})
	lib := w.hub.NewRepo("acme/lib", linkTo("inner", inner, "inner", "main"), forge.RepoOptions{})
	lib.Grant("dev", "write").Push("topic", linkTo("inner", other, "other", "main"))
	w.dev.Push("trunk", linkTo("lib", lib, "lib", "main"))
	w.dev.Push("topic", linkTo("lib", lib, "lib", "topic"))
	w.start()
	w.hub.Install(w.shop)
	w.solved()
	w.Holds(w.Sh(`cat "$HOME/seen"`), "meant")

	number := w.dev.OpenPull(forge.Proposal{Head: "topic"})
	w.dev.Comment(number, "@temper fix the answer")
	w.settle()
	w.Holds(w.Sh(`cat "$HOME/seen"`), "!chosen")
	w.says(number, 1, "the submodule inner was not fetched")
}

func TestAnAttachmentThatNoReaderSeesStaysOut(t *testing.T) {
	w := serving(t, fix, nil)
	upload := func(name string) string { return w.guest.Upload(name, []byte("error: from "+name+"\n")) }
	address := func(name string) string {
		_, link, _ := strings.Cut(upload(name), "(")
		return strings.TrimSuffix(link, ")")
	}
	long := strings.Repeat("long", 40) + ".log"
	w.dev.Label(w.guest.OpenIssue("It crashes", fmt.Sprintf("%s %s [](%s) ![](%s)\n\n[unused]: %s\n",
		upload(long), address("bare.log"), address("hidden1.log"), address("hidden2.log"), address("hidden3.log"),
	)), "temper:solve")
	w.settle()
	w.Holds(w.Prompt(1), "error: from "+long, "error: from bare.log", "!from hidden")
}

func TestALargeInstallationStaysWithinTheLimitOnCreating(t *testing.T) {
	w := serving(t, fix, nil)
	w.hub.LimitCreations(80)
	var repos []*forge.Repo
	for i := range 20 {
		repos = append(repos, w.hub.NewRepo(fmt.Sprint("acme/more-", i), nil, forge.RepoOptions{}))
	}
	w.hub.Install(repos...)
	w.settle()
	last := repos[len(repos)-1]
	last.As("guest").OpenIssue("Hello", "")
	w.settle()
	if len(repos[0].Labels()) != 5 || len(last.Labels()) != 5 {
		t.Errorf("%+v\n%+v", repos[0].Labels(), last.Labels())
	}
}

func TestAnAuthorWithoutPushAccessRevisesTheirFork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, fix, nil)
	w.Env["GITHUB_TOKEN"] = w.hub.UserToken("guest")
	fork := w.guest.Fork()
	fork.As("guest").Push("trunk", forge.Files{"answer": "40\n"})
	number := w.guest.OpenPull(forge.Proposal{Head: "trunk", From: fork})
	w.dev.Review(number, forge.ChangesRequested, "It is 42.")
	w.Holds(w.Temper(append([]string{"pr", "revise", "acme/shop#1"}, w.flags...)...).String(), "exit 0", "Pushed")
	w.Holds(w.Prompt(1), "It is 42.")
	w.Holds(fork.Files("trunk")["answer"], "42")
}

// The action's last step is run as a runner would, with the token of an App.
func TestTheActionSolvesAndReviews(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `case $TURN in 1) `+fix+` ;; *) echo '<findings>[]</findings>' ;; esac`, nil)
	w.Write(rig.Files{w.InHome("step"): lastStepOfAction(t)})
	w.Sh(`mkdir -p "$HOME/run/temper/bin"; ln -s "$(command -v temper)" "$HOME/run/temper/bin"`)
	w.Env["GITHUB_TOKEN"], w.Env["GITHUB_REPOSITORY"] = w.shop.AppToken("ci-app"), "acme/shop"
	w.Env["RUNNER_TEMP"], w.Env["ARGS"] = w.InHome("run"), strings.Join(w.flags, "\n")
	const step = ` bash --noprofile --norc -eo pipefail "$HOME/step" 2>&1`
	w.dev.OpenIssue("Make the answer right", "")
	w.Holds(w.Sh("COMMAND=solve NUMBER=1"+step), "Opened a pull request, verified")
	w.Holds(w.Sh("COMMAND=review NUMBER=2"+step), "Posted a review")
	w.Holds(w.Sh("COMMAND=review NUMBER=2"+step), "Nothing has changed since the last review")
	w.Holds(w.Sh("! COMMAND=review NUMBER="+step), "needs an event")
}

func lastStepOfAction(t *testing.T) string {
	t.Helper()
	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	text, err := os.ReadFile(rig.Source() + "/action.yml")
	if err := errors.Join(err, yaml.Unmarshal(text, &action)); err != nil {
		t.Fatal(err)
	}
	return action.Runs.Steps[len(action.Runs.Steps)-1].Run
}
