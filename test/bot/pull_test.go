package bot

import (
	"fmt"
	"strings"
	"testing"

	"temper/test/forge"
)

// reviewer finds three faults, and on a second look confirms two.
const reviewer = `if grep -q '<confirmed>' "$PROMPT"; then echo '<confirmed>[1, 3]</confirmed>'; else cat <<'END'
<findings>[{"path": "calc", "line": 2, "body": "Divides by zero, @dev."},
{"path": "calc", "line": 1, "body": "imagined-fault"},
{"path": "answer", "line": 1, "body": "This caller breaks."}]</findings>
END
fi`

func TestAForkIsReviewed(t *testing.T) {
	w := serving(t, `cp calc "$HOME/seen"; `+reviewer, forge.Files{"CLAUDE.md": "Ours."})
	fork := w.guest.Fork()
	head := fork.As("guest").Push("trunk", forge.Files{
		"calc": "a = 1\nb = a / 0\n", "Dockerfile": "FROM alpine:3.20\nRUNN ls\n", "logo.png": "\x00\x01",
		"go.sum": "x\n", "CLAUDE.md": "Theirs.",
	})
	number := w.guest.OpenPull(forge.Proposal{
		Title: "Add a calculation", Body: "Plain.<!-- hidden -->", Head: "trunk", From: fork,
	})
	w.dev.Label(number, "temper:review")
	w.settle()

	w.says(number, 1, "3 findings")
	reviews, threads := w.shop.Reviews(number), w.shop.Threads(number)
	if len(reviews) != 1 || reviews[0].State != forge.Commented || reviews[0].Commit != head || len(threads) != 2 {
		t.Fatalf("%+v\n%+v", reviews, threads)
	}
	w.Holds(reviews[0].Body, "`answer:1`\nThis caller breaks.", "logo.png (binary)", "go.sum (generated)",
		"did not confirm them: 1", "!imagined-fault")
	w.Holds(fmt.Sprint(threads[0].Comments[0].Inline), "calc 2", "Divides by zero, `@dev`.")
	w.Holds(fmt.Sprint(threads[1].Comments[0].Inline), "Dockerfile 2", "RUNN")
	w.Holds(w.Prompt(1), "    2 +b = a / 0", "(CLAUDE.md)\n\nOurs.", "!hidden")
	w.Holds(w.Sh(`cat "$HOME/seen"`), "a / 0")

	w.dev.Label(number, "temper:review")
	w.settle()
	w.says(number, 2, "Nothing has changed since the last review")
	fork.As("guest").Push("trunk", forge.Files{"later": "new-line\n"})
	w.dev.Comment(number, "@temper review")
	w.settle()
	w.Holds(w.Prompt(3), "+new-line", "!a / 0")
	w.Holds(w.shop.Reviews(number)[1].Body, "what is new since "+head)
}

func TestAnAnswerThatCannotBeReadIsNoCleanReview(t *testing.T) {
	w := serving(t, "echo Looks good to me.", nil)
	w.dev.Push("topic", forge.Files{"calc": "a\n"})
	number := w.dev.OpenPull(forge.Proposal{Title: "Add", Head: "topic"})
	w.dev.Label(number, "temper:review")
	w.settle()
	w.says(number, 1, "is stuck", "could not be read")
	if reviews := w.shop.Reviews(number); len(reviews) > 0 {
		t.Errorf("%+v", reviews)
	}
}

func TestFeedbackIsAddressedOnceAndAnswered(t *testing.T) {
	w := serving(t, `case $TURN in 1) `+fix+`; echo a >notes ;;
		2) `+hold+`; echo b >notes; echo 'THREAD 1: Now it says b.' ;;
		3) echo c >more ;; esac`, nil)
	w.solved()
	pull := w.pull()
	w.dev.Resolve(w.dev.Review(pull.Number, forge.Commented, "",
		forge.Inline{Path: "notes", Line: 1, Body: "resolved-already"})[0])
	w.guest.Review(pull.Number, forge.ChangesRequested, "outsider-review",
		forge.Inline{Path: "notes", Line: 1, Body: "outsider-remark"})
	thread := w.dev.Review(pull.Number, forge.ChangesRequested, "Nearly there.",
		forge.Inline{Path: "notes", Line: 1, Body: "Say b."})
	w.awaitHold()
	w.dev.Push(pull.Head, forge.Files{"theirs": "pushed meanwhile\n"})
	w.dev.Review(pull.Number, forge.ChangesRequested, "", forge.Inline{Path: "answer", Line: 1, Body: "And add more."})
	w.dev.Reply(thread[0], "Said meanwhile.")
	w.Sh(`touch "$HOME/go"`)
	w.settle()

	w.Holds(w.Prompt(2), "Nearly there.", "Thread 1, at notes:1", "Say b.", "!resolved-already", "!outsider-")
	goal, before, _ := strings.Cut(w.Prompt(3), "# The task before")
	w.Holds(goal, "And add more.", "Said meanwhile.", "!Nearly there.")
	w.Holds(before, "Now it says b.")
	if files := w.shop.Files(pull.Head); files["notes"] != "b\n" || files["more"] != "c\n" || files["theirs"] == "" {
		t.Errorf("%q", files)
	}
	threads := w.shop.Threads(pull.Number)
	if len(threads[0].Comments)+len(threads[1].Comments) != 2 || len(threads[2].Comments) != 4 ||
		len(threads[3].Comments) != 2 {
		t.Fatalf("%+v", threads)
	}
	w.Holds(threads[2].Comments[2].Body, "Now it says b.", "Pushed")
	w.says(pull.Number, 2, "is done", "as a whole: Verified")
	w.checked(w.pull().HeadSHA, "success")
	w.labelled(pull.Number)

	w.dev.Label(pull.Number, "temper:revise")
	w.settle()
	w.says(pull.Number, 3, "had nothing to do")
}

func TestFeedbackOutlastsARevisionThatFails(t *testing.T) {
	w := serving(t, fix, forge.Files{"temper.toml": "broken"})
	w.dev.Push("topic", forge.Files{"notes": "a\n"})
	number := w.dev.OpenPull(forge.Proposal{Title: "Add notes", Head: "topic"})
	w.dev.Review(number, forge.ChangesRequested, "Mend the answer too.")
	w.dev.Label(number, "temper:revise")
	w.settle()
	w.says(number, 1, "is stuck")
	w.dev.Push("trunk", project())
	w.dev.Label(number, "temper:revise")
	w.settle()
	w.says(number, 2, "is done")
	w.Holds(w.Prompt(1), "Mend the answer too.")
}

func TestARevisionDoesNotVerifyAnEarlierWeakening(t *testing.T) {
	w := serving(t, "echo b >notes", nil)
	w.dev.Push("topic", forge.Files{"test.sh": "#!/bin/sh\n"})
	number := w.dev.OpenPull(forge.Proposal{Title: "Drop the test", Head: "topic"})
	w.dev.Comment(number, "@temper revise add notes")
	w.settle()
	w.says(number, 1, "as a whole: Needs review")
	w.checked(w.pull().HeadSHA, "action_required")
}

func TestAPullRequestSaysHowItStandsNow(t *testing.T) {
	w := serving(t, `if [ $TURN = 1 ]; then `+fix+`; else echo '#!/bin/sh' >test.sh; echo 40 >answer; fi`, nil)
	w.solved()
	w.dev.Comment(w.pull().Number, "@temper revise drop the test")
	w.settle()
	if !w.pull().Draft {
		t.Error("it is no draft")
	}
	w.Holds(w.pull().Body, "Closes #1", w.pull().HeadSHA+": **Needs review", "!Verified")
}

func TestWhatAReviewHadNoRoomForIsNotTakenForRead(t *testing.T) {
	w := serving(t, "echo '<findings>[]</findings>'", nil)
	w.dev.Push("topic", forge.Files{"calc": "a\n", "large": strings.Repeat("a line\n", 40_000)})
	number := w.dev.OpenPull(forge.Proposal{Title: "Add", Head: "topic"})
	for round := range 2 {
		w.dev.Label(number, "temper:review")
		w.settle()
		w.Holds(w.shop.Reviews(number)[round].Body, "large (past the 200 KB")
	}
}

func TestARevisionThatConflictsIsSetAside(t *testing.T) {
	w := serving(t, hold+"; echo ours >notes", forge.Files{"answer": "42\n"})
	w.dev.Push("topic", forge.Files{"notes": "a\n"})
	number := w.dev.OpenPull(forge.Proposal{Title: "Add notes", Head: "topic"})
	w.dev.Comment(number, "@temper revise reword the notes")
	w.awaitHold()
	theirs := w.dev.Push("topic", forge.Files{"notes": "theirs\n"})
	w.Sh(`touch "$HOME/go"`)
	w.settle()
	w.says(number, 1, "is stuck", "conflict in notes", "`temper/1`")
	if w.shop.SHA("topic") != theirs || w.shop.Files("temper/1")["notes"] != "ours\n" {
		t.Error("work was lost")
	}
}

func TestAForkGetsAPatch(t *testing.T) {
	w := serving(t, fix, nil)
	fork := w.guest.Fork()
	fork.As("guest").Push("trunk", forge.Files{"answer": "40\n"})
	number := w.guest.OpenPull(forge.Proposal{Title: "Change the answer", Head: "trunk", From: fork})
	w.dev.Review(number, forge.ChangesRequested, "", forge.Inline{Path: "answer", Line: 1, Body: "It is 42."})
	w.dev.Label(number, "temper:revise")
	w.settle()
	w.says(number, 1, "in a fork", "-40\n+42\n")
	for _, push := range append(w.shop.Pushes(), fork.Pushes()...) {
		if push.By == forge.BotLogin {
			t.Errorf("%+v", push)
		}
	}
}

func TestFailedCIIsMendedThreeTimesAtMost(t *testing.T) {
	w := serving(t, fix+"; echo $TURN >round", nil)
	w.solved()
	number := w.pull().Number
	log := strings.Repeat("2027-01-01T00:00:00.0000000Z compiling a package\n", 20_000) +
		"2027-01-01T00:00:01.0000000Z main.go:7:2: error: undefined: total\n"
	for round := 1; round <= 5; round++ {
		head := w.pull().HeadSHA
		w.shop.CI(head, forge.Job{Name: "build", Conclusion: "failure", Log: log})
		w.shop.CI(head, forge.Job{Name: "docs", Conclusion: "timed_out", App: "other-ci", Summary: "too slow"})
		w.shop.CI(head, forge.Job{Name: "lint", Conclusion: "success"})
		w.settle()
		w.says(number, min(round, 4))
	}
	if prompt := w.Prompt(2); w.turns() != "4" || len(prompt) > 16<<10 {
		t.Errorf("%s turns, and a prompt of %d bytes", w.turns(), len(prompt))
	}
	w.Holds(w.Prompt(2), "main.go:7:2: error: undefined: total")
	w.says(number, 4, "CI still fails after 3 rounds")
	w.labelled(number, "temper:stuck")

	w.dev.Push("temper/by-hand", forge.Files{"notes": "a\n"})
	theirs := w.dev.OpenPull(forge.Proposal{Title: "By hand", Head: "temper/by-hand"})
	w.shop.CI("temper/by-hand", forge.Job{Name: "build", Conclusion: "failure"})
	w.settle()
	w.says(theirs, 0)
}
