// Package upkeep tests what keeps an installation going: pruning, backups, upgrades and faults of the disk.
package upkeep

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"temper/internal/app/record"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

type user struct {
	*rig.Repo
	t *testing.T
}

func newUser(t *testing.T) user {
	t.Helper()
	t.Parallel()
	return anotherUser(t)
}

func anotherUser(t *testing.T) user {
	t.Helper()
	return user{rig.NewRepo(t, rig.Files{"README": "hello\n"}), t}
}

func (u user) state(name string) string { return filepath.Join(u.Env["TEMPER_HOME"], name) }

func (u user) settings(text string) { u.Write(rig.Files{u.state("config.toml"): text + "\n"}) }

// adding returns the arguments of a task that adds a file.
func adding(name string, more ...string) []string {
	return append([]string{
		"run", "add " + name, "--check", "test -f " + name, "--agent-command",
		"echo " + name + " >" + name + "; echo '<promise>COMPLETE</promise>'",
	}, more...)
}

func (u user) add(name string, more ...string) record.Receipt {
	u.t.Helper()
	r, outcome := u.Receipt(adding(name, more...)...)
	if !r.Verified {
		u.t.Fatal(outcome)
	}
	return r
}

// ok runs a command that must succeed, and returns what it prints.
func (u user) ok(args ...string) string {
	u.t.Helper()
	outcome := u.Temper(args...)
	if outcome.Exit != 0 {
		u.t.Fatalf("temper %s: %s", strings.Join(args, " "), outcome)
	}
	return outcome.Stdout
}

func (u user) fails(outcome rig.Outcome, wanted ...string) {
	u.t.Helper()
	if outcome.Exit == 0 {
		u.t.Errorf("want a failure: %s", outcome)
	}
	u.holds(outcome.String(), wanted...)
}

// holds checks for each text, or for its absence if it starts with "!".
func (u user) holds(text string, wanted ...string) {
	u.t.Helper()
	for _, want := range wanted {
		if part, absent := strings.CutPrefix(want, "!"); strings.Contains(text, part) == absent {
			u.t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func (u user) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u user) database() *sql.DB {
	u.t.Helper()
	db, err := sql.Open("sqlite", u.state("temper.db")+"?_pragma=busy_timeout(10000)")
	u.check(err)
	return db
}

// age makes all that there is forty days old.
func (u user) age() {
	u.t.Helper()
	db := u.database()
	defer db.Close()
	_, err := db.Exec(`UPDATE tasks SET updated = $1`, time.Now().AddDate(0, 0, -40).UnixMilli())
	u.check(err)
	u.Sh(`touch -t 200001010000 "$TEMPER_HOME"/worktrees/*/*`)
}

func (u user) until(what string, so func() bool) {
	u.t.Helper()
	for deadline := time.Now().Add(time.Minute); !so(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatal("gave up waiting until " + what)
		}
	}
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// allRefs lists the refs of the user's repository, and of each store of snapshots.
const allRefs = `git for-each-ref; for store in "$TEMPER_HOME"/snapshots/*; ` +
	`do git --git-dir="$store" for-each-ref; done`

func TestPruningKeepsUndeliveredWorkAndAllRecords(t *testing.T) {
	u := newUser(t)
	merged, discarded, undecided := u.add("merged"), u.add("discarded"), u.add("undecided")
	failed, _ := u.Receipt(adding("failed", "--check", "false", "--max-iterations=1")...)
	u.ok("merge", merged.TaskID)
	u.ok("discard", discarded.TaskID)
	u.Write(rig.Files{u.state("locks/crashed"): "", u.state("agents/sandboxed/" + merged.TaskID + "/talk"): "hello"})
	u.holds(u.ok("prune", "--dry-run"), "Worktrees", merged.Branch, "!Snapshots", "!Logs", "!Conversations")
	u.age()
	refs, cost := u.Sh(allRefs), u.ok("cost", "--format=json")
	u.holds(u.ok("prune", "--dry-run"), "Would remove", discarded.TaskID, "4 tasks", "Conversations")
	u.holds(u.Sh(allRefs), refs)
	u.holds(u.ok("logs", merged.TaskID), "iteration 1")

	u.ok("prune")
	u.holds(u.Sh(allRefs), "!"+merged.TaskID, "!"+discarded.TaskID, undecided.Branch, "refs/temper/"+undecided.TaskID,
		"refs/temper/"+failed.TaskID)
	u.holds(u.ok("logs", undecided.TaskID), "has been pruned", "completed", "!iteration 1")
	u.holds(u.Sh(`ls "$TEMPER_HOME/locks" "$TEMPER_HOME/agents/sandboxed"`), "!crashed", "!"+merged.TaskID,
		"!"+undecided.TaskID)
	u.holds(u.ok("cost", "--format=json"), cost)
	u.holds(u.ok("show", merged.TaskID), "verified")
	u.holds(u.ok("prune"), "Nothing to remove")
	u.ok("history", "verify")
	u.Sh("git gc -q --prune=now")
	u.holds(u.ok("diff", failed.TaskID), "+failed")
	u.ok("merge", undecided.TaskID)
	u.Sh("test -f undecided")
}

func TestAnyCommandPrunesOnceADay(t *testing.T) {
	u := newUser(t)
	old := u.add("old")
	u.ok("discard")
	u.age()
	stranded := u.state("worktrees/gone/work-1")
	u.Write(rig.Files{
		stranded + "/owner": "somebody", stranded + "/lock": "", stranded + "/files/project/unsaved": "work",
	})
	u.Sh(`touch -t 200001010000 "$TEMPER_HOME/temper.db.pruned" ` + stranded)
	u.settings("upkeep.auto = false")
	u.ok("prune", "--routine")
	u.holds(u.Sh(allRefs), old.TaskID)

	u.settings("upkeep.auto = true")
	u.Sh(`touch -t 200001010000 "$TEMPER_HOME/temper.db.pruned"; cd /; temper list --all`)
	// The last to close the database removes its log.
	u.until("it has pruned", func() bool {
		return u.Sh(`echo "$TEMPER_HOME"/worktrees/*/*/files`) == stranded+"/files" &&
			!exists(u.state("temper.db-wal"))
	})
	u.holds(u.Sh(allRefs), "!"+old.TaskID)
	u.Sh("test -f " + stranded + "/files/project/unsaved")
}

func TestRelayRefsGoOnlyOnceTheWorkIsElsewhere(t *testing.T) {
	u := newUser(t)
	u.Sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git")
	worker := rig.Start(t, u.Command("worker", "--no-sandbox"))
	published, lost := u.add("published", "--queue"), u.add("lost", "--queue")
	worker.Stop(syscall.SIGTERM)
	// As if both had been left behind, and someone had deleted one of the branches.
	for _, r := range []record.Receipt{published, lost} {
		u.Sh("c=$(git rev-parse " + r.Branch + "); git push -q origin $c:refs/temper-relay/" + r.TaskID + "/$c")
	}
	u.Sh("git push -q origin :" + lost.Branch)
	u.ok("prune", "--routine")
	u.holds(u.Sh("git -C ~/remote.git for-each-ref refs/temper-relay"), published.TaskID, lost.TaskID)
	u.age()
	u.ok("prune", "--routine")
	u.holds(u.Sh("git -C ~/remote.git for-each-ref refs/temper-relay"), "!"+published.TaskID, lost.TaskID)
	u.holds(u.Sh("git -C $TEMPER_HOME/clones/_remotes/* for-each-ref"), "!refs/temper/", "!task-",
		"refs/temper-remote/last")
	u.holds(u.Sh("git branch"), published.Branch, lost.Branch)
}

func TestAProjectHasNoSayInUpkeep(t *testing.T) {
	u := newUser(t)
	u.Write(rig.Files{"temper.toml": "[upkeep]\nreleases = 'http://127.0.0.1:1'\n"})
	u.fails(u.Temper("upgrade"), "has no address")
	u.fails(u.Temper(adding("a")...), "belongs in your own config.toml")
}
