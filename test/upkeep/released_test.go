package upkeep

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"temper/internal/task"
	"temper/test/rig"
)

// testdata/released.tar.gz is a home folder, /home/user, that the Temper of commit ae06849 has worked in. It has the
// state folder, a backup, what `list --all` printed, a repository with a submodule, a copy of that repository, and a
// folder outside git. These are its tasks. Each was to add the file that it is named after.
const (
	waiting     = "268d8dfb" // Completed on top of an untracked file, which has been deleted since.
	unfinished  = "c656a532" // Stopped after two iterations. A third would do.
	amended     = "3e0edc47" // Discarded, with a commit of a person's on its branch.
	inSubmodule = "b19eb178" // Adds lib/more, and needs review.
	inCopy      = "fdc73dc1" // Started in the copy, which had the original's id.
	inPlace     = "e79108eb" // Adds here, and has changed the ignored .env.
	generated   = "1852efaa" // Has written the Dockerfile.
	outsideGit  = "93d556ab"
)

// released returns a user with that home folder.
func released(t *testing.T) user {
	t.Helper()
	u := newUser(t)
	archive, err := filepath.Abs("testdata/released.tar.gz")
	u.check(err)
	u.Sh(`tar --no-same-owner -xzf ` + archive + ` -C "$HOME"`)
	u.Dir = u.InHome("project")
	return u
}

func (u user) in(dir string) user {
	there := *u.Repo
	there.Dir = u.InHome(dir)
	return user{&there, u.t}
}

// unmove makes the state folder what it would be if the home folder had always been here.
func (u user) unmove() {
	u.t.Helper()
	db := u.database()
	defer db.Close()
	_, err := db.Exec(`UPDATE tasks SET body = replace(body, '/home/user', $1)`, u.Home)
	u.check(err)
	repository := func(home string) string {
		return u.state(fmt.Sprintf("repositories/%.8x", sha256.Sum256([]byte(home+"/plain"))))
	}
	u.check(os.Rename(repository("/home/user"), repository(u.Home)))
}

// listsAsBefore wants every field that the first release listed to be the same now.
func (u user) listsAsBefore() {
	u.t.Helper()
	var before, now []map[string]json.RawMessage
	u.check(json.Unmarshal([]byte(strings.ReplaceAll(u.Sh("cat ~/list.json"), "/home/user", u.Home)), &before))
	u.check(json.Unmarshal([]byte(strings.ReplaceAll(u.ok("list", "--all", "--format=json"), "/home/user", u.Home)),
		&now))
	if len(now) != len(before) {
		u.t.Fatalf("%d tasks are listed, of %d", len(now), len(before))
	}
	for i, receipt := range before {
		for field, value := range receipt {
			if string(now[i][field]) != string(value) {
				u.t.Errorf("task %s: %s was %s, and is %s", receipt["task_id"], field, value, now[i][field])
			}
		}
	}
}

// goesOn takes each task of the repository further, once git has dropped all that the repository does not need.
func (u user) goesOn() {
	u.t.Helper()
	u.holds(u.ok("history", "verify"), "intact")
	u.countsAsItLists()
	u.holds(u.Sh("git for-each-ref; git -C lib for-each-ref"), "!refs/temper")
	u.Sh("for dir in . lib; do git -C $dir reflog expire --expire=now --all; git -C $dir gc -q --prune=now; done")
	u.holds(u.Sh("git cat-file --batch-all-objects --batch | tr -cd ' a-z'"), "!private notes")
	u.ok("prune")
	u.holds(u.ok("diff", waiting), "+waiting")

	u.ok("rollback", generated)
	u.ok("rollback", "--force", inPlace)
	u.holds(u.Sh("ls; cat .env"), "!Dockerfile", "!here", "mine")
	u.Ends("completed", "resume", unfinished, "--from-iteration", "1", "--max-iterations", "3")
	for _, id := range []string{waiting, unfinished, amended, inSubmodule} {
		u.ok("merge", "--yes", id)
	}
	u.holds(u.Sh("cat waiting unfinished amended person lib/more"), "waiting\nunfinished\namended\nperson\nmore")
	if left := u.Sh("git fsck --no-dangling; git -C lib fsck --no-dangling; git status --short"); left != "" {
		u.t.Error(left)
	}
	// The chain now has entries with a way in and files, after those without.
	u.holds(u.ok("history", "audit"), "on the command line")
	u.holds(u.ok("history", "verify"), "intact")
}

// countsAsItLists wants the sums, which an upgrade makes anew, to be those of the receipts.
func (u user) countsAsItLists() {
	u.t.Helper()
	verified, spent := int64(0), 0.0
	for _, r := range gjson.Parse(u.Sh("cat ~/list.json")).Array() {
		spent += r.Get("cost_usd").Float()
		if r.Get("verified").Bool() && r.Get("fate").Str != "discarded" {
			verified++
		}
	}
	costs := gjson.Parse(u.ok("cost", "--format=json"))
	if costs.Get("verified_tasks").Int()+costs.Get("unpriced_verified_tasks").Int() != verified ||
		costs.Get("on_tasks_usd").Float() != task.RoundUSD(spent) {
		u.t.Errorf("want %d verified and $%v of %s", verified, spent, costs.Raw)
	}
}

func TestTheFirstReleasesStateOpensWhole(t *testing.T) {
	u := released(t)
	u.unmove()
	// The copy is met first, and must not take the original's place.
	copied := u.in("copy")
	copied.holds(copied.ok("list"), "!"+waiting)
	u.listsAsBefore()
	u.goesOn()
	copied.ok("merge", inCopy)
	copied.holds(copied.Sh("git for-each-ref; ls"), "!refs/temper/", "copied")
	plain := u.in("plain")
	plain.ok("discard", "--yes", outsideGit)
	plain.holds(plain.Sh("ls"), "!plain")
}

func TestTheFirstReleasesBackupOpensWhole(t *testing.T) {
	u := released(t)
	u.Sh(`rm -r "$TEMPER_HOME"`)
	// A command before the restore knows none of the tasks, and must leave their snapshots alone.
	u.ok("list")
	u.ok("restore", "--yes", u.InHome("backup.zip"))
	u.listsAsBefore()
	u.goesOn()
}

func TestABackupHasTheSnapshots(t *testing.T) {
	u := newUser(t)
	u.Sh("echo draft >draft; git clone -q . ../clone")
	onBranch := u.add("first")
	entangled, _ := u.Receipt("run", "go on", "--check", "true", "--agent-command", u.Agent("echo more >>draft"))
	u.ok("backup", u.InHome("backup.zip"))
	u.Sh(`cp .git/temper-project ../clone/.git; cp draft ../clone; rm -rf "$TEMPER_HOME" .git`)

	u.Dir = filepath.Join(u.Dir, "..", "clone")
	u.ok("restore", u.InHome("backup.zip"))
	u.ok("merge", onBranch.TaskID)
	u.ok("merge", entangled.TaskID)
	u.holds(u.Sh("git fsck --no-dangling; git log --format=%s; cat first draft"), "add first\nbase\nfirst\ndraft\nmore")
}

func TestTheSnapshotsOfARepositoryThatIsGoneArePruned(t *testing.T) {
	u := newUser(t)
	u.Write(rig.Files{"private": "private notes\n"})
	done, undecided := u.add("done"), u.add("undecided")
	u.ok("discard", done.TaskID)
	u.Sh("rm -rf .git")
	u.age()
	u.holds(u.ok("prune", "--all"), done.TaskID, "!"+undecided.TaskID)
	u.holds(u.Sh(`git --git-dir="$(echo "$TEMPER_HOME"/snapshots/*)" show refs/temper/`+
		undecided.TaskID+`/work:undecided`), "undecided")
}
