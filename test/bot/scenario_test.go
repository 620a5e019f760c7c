package bot

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"temper/test/forge"
)

// runScenarios plays what a team does with the bot. They are the same on every forge.
func runScenarios(s stage) {
	s.t.Parallel()
	for name, scenario := range map[string]func(stage){
		"issue to merged pull request":  issueToMergedPull,
		"a question and its answer":     questionAndAnswer,
		"a plan, and guidance mid-run":  planAndGuidance,
		"a follow-up from a review":     followUpFromAReview,
		"a conflict":                    conflict,
		"a base that breaks the work":   breakingBase,
		"failed CI":                     failedCI,
		"a person's push":               personsPush,
		"unverified work, and stopping": unverifiedWork,
		"a kill at each step":           killAtEachStep,
	} {
		s.t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(stage{t, s.open})
		})
	}
}

const (
	// asks has the agent leave some work, and stop at a question.
	asks = `echo kept >half; echo 'Is it **42** or 43?'; echo '<promise>BLOCKED</promise>'; exit`
	// png is as much of an image as tells its type.
	png = "\x89PNG\r\n\x1a\n"
)

func issueToMergedPull(s stage) {
	m := s.atWork(fix+`; cat .temper-attached/*/*.png >"$HOME/image"; env >"$HOME/env"
		printf '<commit>\nAnswer with 42\n\nIt was one short.\n</commit>\n'
		printf '<description>\n## Why\n\nIt was **one** short, @all.\n</description>\n'`,
		forge.Files{".github/pull_request_template.md": "## Why\n\n## Risks\n"})
	m.Protect()
	number := m.OpenIssue("The answer is wrong!!", "It should be 42.")
	m.Attach(number, forge.Files{"crash.log": "error: the answer is 41\n", "screen.png": png + "pixels"})
	m.Label(number, "temper:solve")
	m.hears(number, 1, "is done", "Opened a pull request, verified")

	pull := m.pull()
	if pull.Draft || pull.Title != "Answer with 42" || strings.Join(pull.Reviewers, ",") != "dev" {
		s.t.Errorf("%+v", pull)
	}
	m.Holds(m.Prompt(1), "## Risks", "error: the answer is 41", "The whole image is in the file")
	m.Holds(m.Sh(`cat "$HOME/image"`), "pixels")
	m.Holds(m.Sh(`cat "$HOME/env"`), "!GITEA_TOKEN", "!"+secret)
	m.Holds(pull.Body, "-->\n## Why\n\nIt was **one** short, `@all`.\n\nCloses #1\n", "**Verified by Temper.**")
	m.Holds(m.Sh("git log -1 --stat --format=%B "+pull.HeadSHA), "Answer with 42\n\nIt was one short.", "!attached")
	m.awaitReaction(m.Comment(pull.Number, "@temper thanks!"), "+1")
	if err := m.Merge(pull.Number); err != nil {
		s.t.Fatal(err)
	}
	m.settle("the issue is closed", func() bool { return m.Issue(number).Closed })
	if m.file("trunk", "answer") != "42" || !m.pull().Merged || len(m.Issue(number).Labels) > 0 {
		s.t.Errorf("%+v\n%+v", m.pull(), m.Issue(number))
	}
	m.wantTurns(1)
}

func questionAndAnswer(s stage) {
	m := s.atWork(`case $TURN in 1) `+asks+` ;; 2) `+fix+` ;; 3) echo 'Because **you** said so.' ;; esac`, nil)
	number := m.OpenIssue("Make the answer right", "")
	m.Comment(number, "It is off by one, @temper please fix")
	m.hears(number, 2, "@dev, the agent needs an answer", "Is it **42** or 43?")
	m.Comment(number, "The first of those.")
	m.hears(number, 3, "is done")
	pull := m.pull()
	m.Holds(m.Prompt(2), "The first of those.", "42** or 43?")
	if m.file(pull.Head, "half") != "kept" || pull.Head != "temper/1" || len(m.Issue(number).Labels) > 0 {
		s.t.Errorf("the task did not go on: %+v", pull)
	}

	m.Comment(pull.Number, "@temper why 42?")
	m.hears(pull.Number, 1, "Because **you** said so.", "Nothing was changed")
	if m.pull().HeadSHA != pull.HeadSHA {
		s.t.Error("a question has led to a commit")
	}
	m.wantTurns(3)
}

func planAndGuidance(s stage) {
	m := s.atWork(`case $TURN in 1) echo '1. Count up by one.' ;; 2) `+hold+`; `+fix+` ;;
		3) echo told >notes ;; esac`, nil)
	number := m.OpenIssue("Make the answer right", "")
	m.Comment(number, "@temper plan")
	m.hears(number, 1, "1. Count up by one.", "`@temper approve`")
	m.Comment(number, "@temper approve")
	m.awaitHold()
	m.Comment(number, "@temper also add notes")
	// The commands on one issue are taken in order.
	m.awaitReaction(m.Comment(number, "@temper thanks"), "+1")
	m.letGo()
	m.hears(number, 2, "is done")
	m.Holds(m.Prompt(2), "Count up by one.", "The plan is approved")
	m.Holds(m.Prompt(3), "also add notes")
	m.Holds(m.file(m.pull().Head, "notes"), "told")
	m.wantTurns(3)
}

func followUpFromAReview(s stage) {
	m := s.atWork(`case $TURN in 1) `+fix+`; echo a >notes ;;
		2) echo b >notes; printf '<commit>\nSay b in the notes\n</commit>\nTHREAD 1: Now it says b.\n' ;;
		3) echo 'It is the first letter but one.' ;; esac`, nil)
	first := m.solved()
	m.Comment(first.Number, "We write notes in lower case.")
	m.Review(first.Number, forge.Commented, "Nearly there.",
		forge.Inline{Path: "notes", Line: 1, Body: "@temper make this b"})
	m.hears(first.Number, 1, "is done", "as a whole: Verified")
	m.Holds(m.Prompt(2), "Thread 1, at notes:1", "make this b", "We write notes in lower case.")
	m.Holds(strings.Join(m.Remarks(first.Number), "\n"), "Now it says b.")
	pull := m.pull()
	m.Holds(m.Sh("git log -1 --format='%P %s' "+pull.HeadSHA), first.HeadSHA+" Say b in the notes")
	m.Holds(pull.Body, pull.HeadSHA+": **Verified", "!"+first.HeadSHA)

	m.Review(pull.Number, forge.Commented, "", forge.Inline{Path: "notes", Line: 1, Body: "@temper why b?"})
	m.settle("the thread has the answer", func() bool {
		return strings.Contains(strings.Join(m.Remarks(pull.Number), "\n"), "the first letter but one")
	})
	m.wantTurns(3)
}

// wantMerge fails the test unless the pull request now has a real merge of its earlier commit and of trunk.
func (m *team) wantMerge(earlier forge.Issue) {
	m.t.Helper()
	m.Holds(m.Sh("git log -1 --format='%P %s' "+m.pull().HeadSHA),
		earlier.HeadSHA+" "+m.Sh("git rev-parse origin/trunk")+" Merge trunk into temper/1")
}

func conflict(s stage) {
	m := s.atWork(`case $TURN in 1) `+fix+`; echo ours >notes ;;
		2) cp notes "$HOME/seen"; `+hold+`; echo both >notes ;; esac`, nil)
	first := m.solved()
	m.push("trunk", forge.Files{"notes": "theirs\n"})
	m.awaitHold()
	if title, isGreen := m.Verdict(first.HeadSHA); isGreen || !strings.Contains(title, "conflict in notes") {
		s.t.Errorf("the verdict is %q", title)
	}
	m.Holds(m.pull().Body, "!Verified")
	m.letGo()
	m.hears(first.Number, 1, "**Updating** is done")
	m.Holds(m.Sh(`cat "$HOME/seen"`), "<<<<<<<", "ours", "theirs")
	m.wantMerge(first)
	if !m.judged("Verified") || m.Merge(first.Number) != nil || m.file("trunk", "notes") != "both" {
		s.t.Error("it was not merged with the conflict resolved")
	}
}

func breakingBase(s stage) {
	m := s.atWork(`case $TURN in 1) `+fix+`; echo a >notes ;; 2) `+hold+`; echo b >notes ;; esac`, nil)
	m.Protect()
	first := m.solved()
	m.push("trunk", forge.Files{"harmless": "\n"})
	base := m.Sh("git rev-parse --short=12 origin/trunk")
	m.settle("the verdict is for the new base", func() bool { return strings.Contains(m.pull().Body, base) })
	if !m.judged("Verified") || m.pull().HeadSHA != first.HeadSHA || len(m.said(first.Number)) > 0 {
		s.t.Error("a harmless change of the base has made work, or noise")
	}

	m.push("trunk", forge.Files{
		"test.sh": project()["test.sh"] + `! grep -sx a notes || { echo 'FAIL test_notes: not a'; exit 1; }` + "\n",
	})
	m.awaitHold()
	if m.Merge(first.Number) == nil {
		s.t.Fatal("work that fails on its base was merged")
	}
	m.letGo()
	m.hears(first.Number, 1, "**Updating** is done", "as a whole: Verified")
	m.Holds(m.Prompt(2), "FAIL test_notes")
	m.wantMerge(first)
	m.wantTurns(2)
}

func failedCI(s stage) {
	m := s.atWork(`case $TURN in 1) `+fix+` ;; 2) echo 'That is the network.' ;; 3) echo tidy >style ;; esac`, nil)
	first := m.solved()
	m.FailCI(first.HeadSHA, "e2e", "error: connection reset")
	m.hears(first.Number, 1, "no cause in the change for `e2e`")
	m.FailCI(first.HeadSHA, "lint", "error: style is missing")
	m.hears(first.Number, 2, "**Mending CI** is done")
	m.Holds(m.Prompt(3), "## lint", "style is missing")
	if m.file(first.Head, "style") != "tidy" || !m.judged("Verified") {
		s.t.Error("a flaky job has hidden another")
	}
}

func personsPush(s stage) {
	m := s.atWork(fix, nil)
	first := m.solved()
	m.push(first.Head, forge.Files{"answer": "43\n"})
	if m.judged("Failed") {
		s.t.Error("it is green")
	}
	m.Holds(m.pull().Body, finding, "!Verified")
	m.push(first.Head, forge.Files{"answer": "42\n", "README.md": "By hand.\n"})
	if !m.judged("Verified") {
		s.t.Error("it is not green")
	}
	m.wantTurns(1)
}

func unverifiedWork(s stage) {
	m := s.atWork(`if [ $TURN = 1 ]; then `+fix+`; else `+hold+`; fi`, forge.Files{"temper.toml": ""})
	m.Protect()
	pull := m.solved()
	if m.judged("Not verified") || !pull.Draft {
		s.t.Errorf("it is green, or no draft: %+v", pull)
	}
	m.Comment(pull.Number, "@temper rewrite it all")
	m.awaitHold()
	m.Comment(pull.Number, "oops, @temper stop")
	m.hears(pull.Number, 1, "was cancelled")
	m.Comment(pull.Number, "@temper approve")
	m.hears(pull.Number, 2, "Approved by `dev`")
	if !m.judged("Approved") || m.Merge(pull.Number) != nil {
		s.t.Error("it cannot be merged")
	}
}

// killAtEachStep kills the server each time that the forge has done something new for it, before it hears of that.
func killAtEachStep(s stage) {
	m := s.atWork(`if grep -qs '<<<<' notes; then echo both >notes
		elif grep -q 'make this b' "$PROMPT"; then echo b >notes; echo 'THREAD 1: Now it says b.'
		elif grep -q 'The first' "$PROMPT"; then `+fix+`; echo a >notes
		else `+asks+`; fi`, nil)
	number := m.OpenIssue("Make the answer right", "")
	m.settle("the labels have been made", func() bool { return m.passed.Load() > 0 })
	var seen sync.Map
	var killed atomic.Int32
	m.afterWrite.Store(new(func(moment forge.Moment) bool {
		// What the progress says depends on when it is read.
		if strings.HasSuffix(moment.Path, "access_tokens") || strings.Contains(moment.Body, "under way") {
			return false
		}
		_, isOld := seen.LoadOrStore(moment, true)
		if !isOld && m.kill() {
			killed.Add(1)
		}
		return !isOld
	}))
	m.Label(number, "temper:solve")
	m.hears(number, 2, "the agent needs an answer")
	m.Comment(number, "The first.")
	m.hears(number, 3, "is done")
	pull := m.pull()
	m.Review(pull.Number, forge.ChangesRequested, "Nearly.", forge.Inline{Path: "notes", Line: 1, Body: "make this b"})
	m.hears(pull.Number, 1, "is done")
	m.push("trunk", forge.Files{"notes": "theirs\n"})
	m.hears(pull.Number, 2, "**Updating** is done")

	kills := killed.Load()
	s.t.Logf("the server was killed %d times", kills)
	if !m.judged("Verified") || len(ownOf(m.Remarks(pull.Number))) != 1 || kills < 15 {
		s.t.Errorf("%d kills, and %q", kills, m.Remarks(pull.Number))
	}
	m.Holds(m.Sh("git branch -r; echo commits=$(git rev-list --count origin/trunk..origin/temper/1)"),
		"commits=4", "!temper/1-2", "!temper/2")
	m.wantTurns(4)
}
