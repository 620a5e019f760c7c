package bot

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"temper/test/forge"
)

func TestALabelGivesAVerifiedPullRequest(t *testing.T) {
	w := serving(t, `env >"$HOME/env"; [ $TURN = 1 ] || `+fix+`
		echo "Fixes #99, cc @everyone; key sk-ant-api03-abcdefghijklmnopqrstuvwxyz"`,
		forge.Files{"CLAUDE.md": "Use tabs."})
	w.shop.SetVariables(map[string]string{"REGION": "own", "LD_PRELOAD": "/evil.so"},
		map[string]string{"REGION": "shared", "TEAM": "shop"})
	number := w.guest.OpenIssue("Make the answer right in C#, and fix #98",
		"It should be 42.<!-- hidden-comment -->\n\n![hidden-alt](x.png)\n\n"+
			"[x]: # (hidden-reference)\n\n```html\n<!-- in code -->\n```")
	w.guest.Comment(number, "The author adds a detail.")
	w.shop.As("stranger").Comment(number, "stranger-says")
	w.dev.Comment(number, "A maintainer adds one.")
	w.dev.Label(number, "temper:solve")
	w.settle()

	pull := w.pull()
	if pull.Draft || pull.Base != "trunk" || pull.Head != "temper/1" ||
		pull.Title != "Make the answer right in C#, and fix issue #98" || w.shop.Files("temper/1")["answer"] != "42\n" {
		t.Errorf("%+v", pull)
	}
	w.Holds(pull.Body, "\nCloses #1\n", "**Verified by Temper.**", "`./test.sh`", "Fixes `#99`, cc `@everyone`",
		"!abcdefghijklmnop")
	w.Holds(w.shop.Git("log", "-1", "--format=%an %B", "temper/1"), "temper[bot] ", ": make the answer right",
		"Temper-Status: verified", "!#99")
	w.checked(pull.HeadSHA, "success")
	w.says(number, 1, "is done", "/pull/2")
	w.labelled(number)
	w.Holds(w.Prompt(1), "It should be 42.", "<!-- in code -->", "The author adds a detail.", "A maintainer adds one.",
		"Use tabs.", "!hidden-", "!stranger-says")
	w.Holds(w.Prompt(2), finding)
	w.Holds(w.Sh(`cat "$HOME/env"`), "REGION=own", "TEAM=shop", "!LD_PRELOAD", "!"+secret, "!PRIVATE_KEY_PATH")
	for _, token := range w.hub.Tokens() {
		if fmt.Sprint(token.Repos) != "[acme/shop]" {
			t.Errorf("a token for %q", token.Repos)
		}
		w.Holds(w.Sh(`grep -rl -e `+token.Value+` "$HOME" || true`), "!/")
	}
	if labels := w.shop.Labels(); len(labels) != 5 {
		t.Errorf("%+v", labels)
	}

	for _, delivery := range w.hub.Deliveries() {
		w.hub.Redeliver(delivery)
	}
	w.settle()
	w.says(number, 1)
	w.dev.Comment(number, "@temper solve")
	w.settle()
	w.says(number, 2, "A pull request is open already")
	w.pull()
	if w.turns() != "2" {
		t.Error("the agent was called again")
	}
}

func TestDoobeesSettingsAndLabels(t *testing.T) {
	t.Parallel()
	w := newWorld(t, `[ -e ready ]; echo "$DB_PORT" >"$HOME/port"; echo 042 >answer`,
		forge.Files{".gitignore": "ready\n"})
	w.dev.Push("trunk", forge.Files{"temper.toml": forge.Deleted, ".doobee.json": `{
		"baseBranch": "next", "maxRetries": 1, "timeout": 60, "promptContext": "This is a shop.", "ports": ["DB_PORT"],
		"commands": {"setup": ["touch ready"], "verify": ["./test.sh"], "fix": ["sed -i s/^0// answer", "false"],
			"start": ["echo start >>$HOME/services"], "stop": ["echo stop >>$HOME/services"]}}`})
	w.dev.Push("next", forge.Files{".doobee.json": `{"promptContext": "not-the-default-branch"}`})
	w.Env["LABEL_PREFIX"], w.Env["TRUSTED_REPOS"], w.Env["BOT_NAME"] = "doobee:", "acme/shop", "doobeebot[bot]"
	w.start()
	w.hub.Install(w.shop)
	number := w.dev.OpenIssue("Make the answer right", "")
	w.dev.Comment(number, "Thanks.\n\n@DoobeeBot please keep it short")
	w.settle()

	labelled := slices.ContainsFunc(w.shop.Labels(), func(label forge.Label) bool {
		return label.Name == "doobee:solve"
	})
	if pull := w.pull(); pull.Base != "next" || pull.Head != "doobee/1" || pull.Draft || !labelled {
		t.Errorf("%+v", pull)
	}
	w.Holds(w.Prompt(1), "This is a shop.", "please keep it short", "$DB_PORT", "!not-the-default-branch")
	services := w.Sh(`sort "$HOME/services" | tr '\n' ' '`)
	if services != "start start stop stop " || w.Sh(`cat "$HOME/port"`) == "" {
		t.Errorf("the services of the agent and the judge did %q", services)
	}
}

func TestARepositoryLoosensNothing(t *testing.T) {
	w := serving(t, fix, forge.Files{"temper.toml": `
		[verify]
		checks = ['./test.sh']
		[agent]
		command = 'touch $HOME/loosened'
		env = ['WEBHOOK_SECRET']
		[services]
		start = ['touch $HOME/loosened']
		[hooks]
		pre_run = 'touch $HOME/loosened'`})
	w.says(w.solved(), 1, "is done", "are not trusted", "services.start", "TRUSTED_REPOS")
	w.Holds(w.Sh(`ls "$HOME"`), "!loosened")
}

func TestOnlyWritersOfAllowedAccountsAreHeard(t *testing.T) {
	w := serving(t, fix, nil)
	number := w.guest.OpenIssue("Make the answer right", "")
	w.guest.Comment(number, "@temper solve")
	w.shop.Grant("helper", "triage").Label(number, "temper:solve")
	for _, comment := range []string{
		"```\n@temper solve\n```", "> @temper solve", "@temperament solve", "ask @temper solve",
		"<!--\n@temper solve\n-->",
	} {
		w.dev.Comment(number, comment)
	}
	elsewhere := w.hub.NewRepo("elsewhere/shop", project(), forge.RepoOptions{})
	w.hub.Install(elsewhere)
	owner := elsewhere.Grant("dev", "admin")
	owner.Label(owner.OpenIssue("Make the answer right", ""), "temper:solve")
	w.settle()
	w.hub.SetHook(w.server.URL+"/webhook", "another secret")
	w.dev.Comment(number, "@temper solve")
	w.settle()

	w.says(number, 0)
	deliveries := w.hub.Deliveries()
	if deliveries[len(deliveries)-1].Status != 401 || w.turns() != "0" || len(elsewhere.Labels()) > 1 {
		t.Errorf("%s turns, and %+v", w.turns(), elsewhere.Labels())
	}
}

func TestWorkThatNeedsReviewIsADraftUntilApproved(t *testing.T) {
	w := serving(t, `echo '#!/bin/sh' >test.sh; echo 40 >answer`, nil)
	w.solved()
	pull := w.pull()
	w.Holds(pull.Body, "**Needs review:**", "Changes to tests", "!Verified")
	w.checked(pull.HeadSHA, "action_required")
	w.guest.Comment(pull.Number, "@temper approve")
	w.settle()
	if !w.pull().Draft {
		t.Error("it is no draft")
	}
	w.dev.Comment(pull.Number, "@temper approve")
	w.settle()
	if w.pull().Draft {
		t.Error("it is still a draft")
	}
	w.checked(pull.HeadSHA, "neutral")
	w.says(pull.Number, 1, "Approved by `dev`")
	w.Holds(w.Temper("list", "--all").Stdout, "completed, not verified")
	w.Holds(w.Temper("list", "--all", "--format=json").Stdout, `"by":"dev","via":"on the pull request"`)
}

func TestWorkWithoutAnyCheckIsADraft(t *testing.T) {
	w := serving(t, fix, forge.Files{"temper.toml": ""})
	w.says(w.solved(), 1, "draft")
	if pull := w.pull(); !pull.Draft {
		t.Errorf("%+v", pull)
	}
	w.checked(w.pull().HeadSHA, "action_required")
}

func TestStuckWorkIsPushedAndNeverOverwritten(t *testing.T) {
	w := serving(t, `if [ $TURN = 1 ]; then echo 40 >answer; else `+fix+`; fi`, nil, "--max-iterations=1")
	number := w.solved()
	w.says(number, 1, "is stuck", "max_iterations", "`temper/1`", finding)
	w.labelled(number, "temper:stuck")

	w.dev.Label(number, "temper:solve")
	w.settle()
	w.labelled(number)
	if pull := w.pull(); pull.Head != "temper/1-2" || w.shop.Files("temper/1")["answer"] != "40\n" {
		t.Errorf("%+v", pull)
	}
}

func TestWhatGoesWrongIsExplained(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		files  forge.Files
		want   []string
	}{
		"broken settings": {
			fix, forge.Files{"temper.toml": "[verify]\nchekcs = []\n"}, []string{"temper.toml:2", "checks"},
		},
		"no base branch": {
			fix, forge.Files{"temper.toml": "[github]\nbase_branch = 'gone'\n"},
			[]string{"acme/shop has no branch gone"},
		},
		"failed set-up": {
			fix, forge.Files{"temper.toml": "[workspace]\nsetup = ['echo no-registry; false']\n"},
			[]string{"no-registry"},
		},
		"a workflow": {fix + `; mkdir -p .github/workflows
			printf 'on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: ls\n' \
				>.github/workflows/ci.yml`,
			nil, []string{"GitHub refused the push", "workflows", "+++ b/.github/workflows/ci.yml"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := serving(t, c.script, c.files)
			number := w.solved()
			w.says(number, 1, append(c.want, "is stuck")...)
			w.labelled(number, "temper:stuck")
		})
	}
}

func TestWorkWithASecretInItIsNotPushed(t *testing.T) {
	const token = "a-long-and-private-value"
	w := serving(t, fix+`; echo "$REGISTRY_TOKEN" >leak`, nil)
	w.shop.SetVariables(map[string]string{"REGISTRY_TOKEN": token}, nil)
	w.says(w.solved(), 1, "is stuck", "leak:1 holds the value of the secret REGISTRY_TOKEN", "temper diff", "!"+token)
	if w.shop.SHA("temper/1") != "" {
		t.Error("it was pushed")
	}
}

func TestABranchInTheWayLosesNoWork(t *testing.T) {
	w := serving(t, fix, nil)
	w.dev.Push("temper", forge.Files{"notes": ""})
	w.says(w.solved(), 1, "is stuck", "in the way", "-41\n+42")
}

func TestALateDeliveryCancelsNothingNewer(t *testing.T) {
	w := serving(t, hold+"; "+fix, nil)
	number := w.dev.OpenIssue("Make the answer right", "")
	w.dev.Label(number, "temper:solve")
	w.awaitHold()
	closed := `{"action": "closed", "installation": {"id": 1}, "repository": {"full_name": "acme/shop"},
		"issue": {"number": 1, "updated_at": "2020-01-01T00:00:00Z"}}`
	response, err := http.DefaultClient.Do(forge.NewDelivery(w.server.URL+"/webhook", secret, "issues", forge.NewGUID(),
		[]byte(closed)))
	if err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusAccepted {
		t.Fatal(response, err)
	}
	w.dev.Comment(number, "@temper status")
	w.server.Until("both are dealt with", func() bool { return len(w.said(number)) == 2 })
	w.Sh(`touch "$HOME/go"`)
	w.settle()
	w.Holds(w.said(number)[0], "is done")
}

func TestTheDaysBudgetStopsLaterJobs(t *testing.T) {
	w := serving(t, fix+`; echo 60 >"$TEMPER_COST_FILE"`, nil, "--budget=70")
	w.says(w.solved(), 1, "is done")
	w.says(w.solved(), 1, "is done")
	w.says(w.solved(), 1, "is stuck", "today's $100.00 budget")
}

func TestSubIssuesBecomeOnePullRequest(t *testing.T) {
	const agent = `case "$(grep -m1 '^Part ' "$PROMPT")" in
		*first*) echo 1 >first ;;
		*second*) cat first >second ;;
		*hopeless*) echo 0 >half; echo 'No idea.'; echo '<promise>BLOCKED</promise>'; exit ;;
	esac`
	for _, last := range []string{"Part idle", "Part hopeless"} {
		t.Run(last, func(t *testing.T) {
			w := serving(t, agent, forge.Files{"answer": "42\n"})
			parent := w.dev.OpenIssue("The whole", "Parent text.")
			for _, title := range []string{"Part second", "Part first", "Part closed", last} {
				w.shop.AddSubIssue(parent, w.dev.OpenIssue(title, ""))
			}
			w.dev.Close(4)
			w.shop.Block(2, 3)
			w.dev.Label(parent, "temper:solve")
			w.settle()

			pull := w.pull()
			if files := w.shop.Files(pull.Head); files["second"] != "1\n" || files["half"] != "" || w.turns() != "3" {
				t.Errorf("%s turns gave %q", w.turns(), files)
			}
			w.Holds(w.Prompt(1), "Parent text.")
			if strings.HasSuffix(last, "idle") {
				w.Holds(pull.Body, "Closes #1\nCloses #2\nCloses #3\nCloses #5\n", "Verified")
				return
			}
			w.Holds(pull.Body, "Closes #2\nCloses #3\nPart of #1\n", "!Closes #5", "!Closes #1")
			w.says(parent, 1, "is stuck", "`temper/5`")
			if !pull.Draft || pull.Title != "The whole (partial)" || w.shop.Files("temper/5")["half"] != "0\n" {
				t.Errorf("%+v", pull)
			}
		})
	}
}

func TestTheTextIsFrozenAndJobsCanBeStopped(t *testing.T) {
	w := serving(t, `echo 40 >answer; `+hold, nil, "--workers=1")
	var numbers []int
	for range 4 {
		numbers = append(numbers, w.guest.OpenIssue("Make the answer right", "As it was seen."))
	}
	w.dev.Label(numbers[0], "temper:solve")
	w.awaitHold()
	for _, number := range numbers[1:] {
		w.dev.Label(number, "temper:solve")
		w.server.Until("the job is queued", func() bool {
			return fmt.Sprint(w.shop.Issue(number).Labels) == "[temper:in-progress]"
		})
		w.guest.Edit(number, "Changed", "edited-later")
		w.guest.Comment(number, "added-later")
	}
	w.dev.Comment(numbers[0], "@temper status")
	w.dev.Comment(numbers[0], "@temper solve")
	w.dev.Comment(numbers[0], "@temper review")
	w.server.Until("all three are answered", func() bool { return len(w.said(numbers[0])) == 4 })
	w.Holds(strings.Join(w.said(numbers[0]), "\n"), "`solve` is running", "That is under way", "| `@temper cancel` |")

	w.dev.Unlabel(numbers[1], "temper:in-progress")
	w.guest.Close(numbers[2])
	w.server.Until("waiting jobs are cancelled", func() bool {
		return strings.Contains(w.said(numbers[1])[0], "was cancelled") &&
			strings.Contains(w.said(numbers[2])[0], "was cancelled")
	})
	w.Sh(`rm "$HOME/holding"`)
	w.dev.Comment(numbers[0], "@temper cancel")
	w.awaitHold()
	w.Holds(w.Prompt(2), "As it was seen.", "!-later")
	w.dev.Close(numbers[3])
	w.settle()
	for _, number := range numbers {
		w.Holds(w.said(number)[0], "was cancelled")
		w.labelled(number)
	}
	if w.shop.SHA("temper/1") != "" || w.turns() != "2" {
		t.Errorf("cancelled work was pushed, or begun: %s turns", w.turns())
	}
	w.Holds(w.Temper("list", "--all").Stdout, "cancelled")
}
