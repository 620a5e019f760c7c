package server

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"temper/internal/store"
	"temper/test/rig"
)

func TestARunIsStartedFollowedAndMerged(t *testing.T) {
	u := newUser(t).serve("--max-iterations", "7")
	run := u.start(`{"goal": "Fix it", "budget_usd": 3}`)
	u.has(u.finish(run),
		"status", "completed", "verified", "true", "proof", "fixed", "max_iterations", "7", "budget_usd", "3")
	all, rest := u.call(200, "GET "+run+"/events", "").Raw, u.call(200, "GET "+run+"/events", "",
		"Last-Event-ID", "2").Raw
	u.Holds(all, "id: 2\n", `"kind":"verdict"`)
	if strings.Contains(rest, "id: 2\n") || !strings.Contains(rest, "id: 3\n") {
		t.Errorf("after event 2:\n%s", rest)
	}
	u.has(u.call(200, "GET "+run+"/diff", ""), "diff", "+42")
	u.has(u.call(400, "POST "+run+"/cancel", ""), "error", "not running")
	u.has(u.call(200, "POST "+run+"/merge", ""), "fate", "merged")
	u.Holds(u.Sh("cat answer"), "42")
	u.call(404, "GET /api/runs/ffffffffff/events", "")
}

func TestRunsAreSteered(t *testing.T) {
	u := newUser(t).serve()
	held, other := u.start(`{"goal": "Hold on"}`), u.start(`{"tasks": ["Hold on"]}`)
	u.has(u.call(200, "POST "+held+"/cancel", ""), "status", "cancelled")

	// A task is in a process of its own.
	if exit := u.server.Stop(syscall.SIGTERM); exit != 0 && exit != 130 {
		t.Errorf("the server ended with %d:\n%s", exit, u.server.Log())
	}
	u.serve()
	u.has(u.call(200, "GET "+other, ""), "status", "running")
	u.Sh(`rm "$HOME/hold"`)
	u.has(u.finish(other), "verified", "true", "tasks.#", "1")
	u.call(200, "POST "+held+"/resume", "")
	u.has(u.finish(held), "verified", "true")
	u.has(u.call(200, "POST "+held+"/discard", ""), "fate", "discarded")

	blocked := u.start(`{"goal": "Ask first"}`)
	u.has(u.finish(blocked), "status", "blocked", "reason", "Which number?")
	u.call(200, "POST "+blocked+"/tell", `{"text": "It is 42"}`)
	u.has(u.finish(blocked), "verified", "true")
}

func TestAHighRiskIsApprovedByItsDigest(t *testing.T) {
	u := newUser(t).serve()
	plan := u.call(200, "POST /api/plan",
		`{"goal": "Set up CI/CD for production", "execute": true, "autoApprove": true}`)
	u.has(plan, "receipt.risk", "HIGH", "result.success", "false")
	run := "/api/runs/" + plan.Get("receipt.task_id").Str
	u.has(u.call(409, "POST "+run+"/approve", ""), "error", "digest")
	u.call(409, "POST "+run+"/approve", `{"digest": "0123456789abcdef"}`)
	u.Sh("test ! -e Dockerfile")
	u.has(u.call(200, "POST "+run+"/approve", `{"digest": "`+plan.Get("receipt.digest").Str+`"}`), "fate", "applied")
	u.Sh("test -e Dockerfile")
	u.has(u.call(200, "POST "+run+"/rollback", ""), "fate", "rolled_back")
	u.Sh("test ! -e Dockerfile")
}

func TestADiscardedChangeIsNotWrittenByALateApproval(t *testing.T) {
	u := newUser(t).serve()
	receipt := u.call(200, "POST /api/plan", `{"goal": "Set up CI"}`).Get("receipt")
	id, digest := receipt.Get("task_id").Str, receipt.Get("digest").Str
	u.call(200, "POST /api/runs/"+id+"/discard", "")
	for _, request := range [][2]string{
		{"/api/runs/ID/approve", ""}, {"/api/runs/ID/approve", `{"digest": "` + digest + `"}`},
		{"/api/runs/ID/merge", `{"yes": true}`},
		{"/tasks/ID/approve", "digest=" + digest}, {"/tasks/ID/merge", "yes=yes"},
	} {
		u.Holds(u.call(400, "POST "+strings.Replace(request[0], "ID", id, 1), request[1]).Raw, "has been discarded")
	}
	for _, command := range []string{"approve", "apply --yes --force", "apply --approve " + digest, "validate"} {
		u.Holds(u.Temper(append(strings.Fields(command), id)...).String(), "exit 2", "has been discarded")
	}
	u.Sh("test ! -e Dockerfile && temper merge --yes " + id + " && test -e Dockerfile")
}

func TestDiscardedCodeComesBackOnlyByTheCommand(t *testing.T) {
	u := newUser(t).serve()
	run := u.start(`{"goal": "Fix it"}`)
	id := u.finish(run).Get("task_id").Str
	u.call(200, "POST "+run+"/discard", "")
	u.has(u.call(400, "POST "+run+"/merge", `{"yes": true}`), "error", "has been discarded")
	u.has(u.call(400, "POST "+run+"/approve", ""), "error", "has been discarded")
	u.Sh("grep -q 41 answer && temper merge " + id + " && grep -q 42 answer")
}

func TestWorkIsRestoredUpdatedAndMergedUnjudged(t *testing.T) {
	u := newUser(t).serve()
	run := u.start(`{"goal": "Fix it"}`)
	page := "/tasks/" + u.finish(run).Get("task_id").Str
	u.has(u.call(400, "POST "+run+"/restore", ""), "error", "not discarded")
	u.Holds(u.call(409, "POST "+page+"/discard", "").Raw, "Discard this work?")
	u.Holds(u.call(409, "POST "+page+"/merge", "seen=earlier").Raw, "has changed since you saw it")
	u.call(200, "POST "+run+"/discard", "")
	u.has(u.call(200, "POST "+run+"/restore", ""), "verified", "true", "decisions.#.what", `["discarded","restored"]`)
	u.call(200, "POST "+run+"/update", "")
	u.Sh("echo 1 >README.md; git add -A; git commit -qm one")
	u.call(200, "POST "+run+"/update", "")
	u.has(u.finish(run), "verified", "true", "base", u.Sh("git rev-parse HEAD"))
	u.Sh("echo 2 >README.md; git commit -qam two")
	u.has(u.call(200, "POST "+run+"/merge", `{"no_verify": true}`), "fate", "merged", "verified", "false")
}

func TestARestoreDoesNotTakeAnotherBranchForItsOwn(t *testing.T) {
	u := newUser(t).serve()
	run := u.start(`{"goal": "Fix it"}`)
	branch := u.finish(run).Get("branch").Str
	u.call(200, "POST "+run+"/discard", "")
	u.Sh("git branch " + branch + " $(git commit-tree -p HEAD -m other 'HEAD^{tree}')")
	u.has(u.call(409, "POST "+run+"/restore", ""), "error", "another branch is now called")
	u.Sh("git branch -m " + branch + " other")
	u.call(200, "POST "+run+"/restore", "")
	u.Holds(u.Sh("git show "+branch+":answer"), "42")
}

func TestAPageVouchesOnlyForAMergedTreeThatIsOnRecord(t *testing.T) {
	u := newUser(t).serve()
	run := u.start(`{"goal": "Fix it"}`)
	id := u.finish(run).Get("task_id").Str
	u.call(200, "POST "+run+"/merge", "")
	u.Holds(u.call(200, "GET /tasks/"+id, "").Raw, "Merged into main", "the very tree")

	// So stands a task whose pull request was merged.
	s, err := store.Open(t.Context(), u.Env["TEMPER_HOME"])
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	merged, lease, err := s.Claim(t.Context(), id)
	if err != nil {
		t.Fatal(err)
	}
	merged.Landing = nil
	if err := lease.Save(merged, merged.Event()); err != nil {
		t.Fatal(err)
	}
	lease.Release()
	u.Holds(u.call(200, "GET /tasks/"+id, "").Raw, "Merged.", "!the very tree", "!into your files")
}

func TestBadRequestsAreExplained(t *testing.T) {
	u := newUser(t).serve()
	outside := filepath.Join(u.Home, "outside.md")
	u.Write(rig.Files{outside: "# Task: private\n"})
	if err := os.Symlink(outside, filepath.Join(u.Dir, "link.md")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		status            int
		route, body, want string
	}{
		{400, "POST /api/generate", `{}`, "prompt"},
		{400, "POST /api/generate", `{"prompt": "a", "temperature": 3}`, "temperature: expected number <= 2"},
		{400, "POST /api/generate", `{"prompt": `, "unexpected end"},
		{400, "POST /api/runs", `{}`, "say what is to be done"},
		{400, "POST /api/runs", `{"goal": "a", "yolo": true}`, "yolo: unexpected property"},
		{400, "POST /api/runs", `{"spec": "../home/outside.md"}`, "inside this project"},
		{400, "POST /api/runs", `{"workflow": "` + outside + `"}`, "inside this project"},
		{400, "POST /api/runs", `{"spec": "link.md"}`, "inside this project"},
		{400, "POST /api/scan", `{"target": ".."}`, "inside this project"},
		{400, "POST /api/review", `{"files": [{"path": "link.md"}]}`, "this project"},
		{400, "POST /api/v1/runs/..%2Fplan.json/approve", ``, "pattern"},
		{404, "GET /api/runs/abcdef", ``, "no task"},
		{404, "GET /api/nothing", ``, "no such endpoint"},
		{405, "GET /api/generate", ``, "takes POST"},
		{413, "POST /api/debug-ci", `{"log": "` + strings.Repeat("a", 8<<20) + `"}`, "too large"},
	} {
		u.has(u.call(c.status, c.route, c.body), "error", c.want)
	}
}

func TestTheHistoryKeepsNoSecret(t *testing.T) {
	u := newUser(t)
	u.Env["DEPLOY_TOKEN"] = "s3cr3t-value-of-ours"
	u.serve().call(200, "POST /api/debug-ci",
		`{"log": "error: s3cr3t-value-of-ours was refused\npassword=hunter2-x9-long\n`+u.key+`"}`)
	kept := u.call(200, "GET /api/history", "").Raw
	u.Holds(kept, "was refused")
	if strings.Contains(kept, "s3cr3t") || strings.Contains(kept, "hunter2") || strings.Contains(kept, u.key) {
		t.Error(kept)
	}
}

func TestABrokenChainShows(t *testing.T) {
	u := newUser(t).serve()
	u.finish(u.start(`{"goal": "Fix it"}`))
	u.Holds(u.call(200, "GET /audit", "").Raw, "The chain is intact")
	u.Sh(`echo forged >"$TEMPER_HOME/audit.head"`)
	u.has(u.call(200, "GET /api/metrics", ""),
		"audit.chainIntegrity.valid", "false", "audit.chainIntegrity.errors.0.what", "forged")
	u.Holds(u.call(200, "GET /audit", "").Raw, "not as it was written", "!intact")
}

func TestATaskThatStoppedGoesOnFromItsPage(t *testing.T) {
	u := newUser(t).serve()
	run := u.start(`{"goal": "Fix it", "checks": ["grep -q 43 answer"], "max_iterations": 1}`)
	page := "/tasks/" + u.finish(run).Get("task_id").Str
	u.Holds(u.call(200, "GET "+page, "").Raw, "max iterations", `value="2"`, "Merge unfinished")
	u.Holds(u.call(400, "POST "+page+"/resume", "iterations=many").Raw, "must be a number")
	u.Holds(u.call(409, "POST "+page+"/merge", "").Raw, "is not verified")
	u.call(303, "POST "+page+"/resume", "iterations=2")
	u.has(u.finish(run), "iterations", "2")
}
