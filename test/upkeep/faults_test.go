//go:build tools

package upkeep

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"temper/test/postgres"
	"temper/test/rig"
)

// onSmallDisk returns a user who has what a fault is about on a disk of its own, ~/disk.
func onSmallDisk(t *testing.T, f fault) user {
	t.Helper()
	u := newUser(t)
	holder := exec.Command("unshare", "--mount", "sh", "-ec",
		`mkdir "$0"; mount -t tmpfs -o size=8m tmpfs "$0"; echo ready; exec sleep 600`, u.Home+"/disk")
	daemon := rig.Start(t, holder)
	daemon.Until("there is a disk", func() bool { return daemon.Log() == "ready\n" })
	dir := u.Dir
	if f.state {
		u.Env["TEMPER_HOME"] = u.Home + "/disk/temper"
	}
	enter := func() {
		u.Within = []string{"nsenter", "--mount", "--target", fmt.Sprint(holder.Process.Pid), "env", "-C", dir}
	}
	enter()
	if f.project {
		dir = u.Sh("cp -a . ~/disk/project; echo ~/disk/project")
		enter()
	}
	return u
}

const fill = `cat /dev/zero >"$HOME/disk/filler" 2>/dev/null || true`

// A fault is a script that brings it about, one that ends it, and what the user is to be told.
type fault struct {
	begin, end, remedy string
	state, project     bool
}

func faults() map[string]fault {
	// A disk that has files open for writing cannot be made read-only, but a folder on it can.
	const readOnly = `mount --bind "$TEMPER_HOME" "$TEMPER_HOME"; mount -o remount,bind,ro "$TEMPER_HOME"`
	return map[string]fault{
		"full state":   {fill, "rm ~/disk/filler", "free some space", true, false},
		"full project": {fill, "rm ~/disk/filler", "free some space", false, true},
		"both full":    {fill, "rm ~/disk/filler", "free some space", true, true},
		"read-only":    {readOnly, `umount "$TEMPER_HOME"`, "make that folder writable", true, false},
	}
}

func TestAFaultBeforeATask(t *testing.T) {
	for name, f := range faults() {
		t.Run(name, func(t *testing.T) {
			u := onSmallDisk(t, f)
			first := u.add("first")
			before := u.ok("show", first.TaskID) + u.ok("logs", first.TaskID)
			u.Sh(f.begin)
			outcome := u.Temper(adding("second")...)
			t.Log(outcome)
			u.fails(outcome, f.remedy)
			u.Sh(f.end)
			u.holds(u.ok("show", first.TaskID)+u.ok("logs", first.TaskID), before)
			u.add("second")
			u.ok("history", "verify")
		})
	}
}

// interrupt has a fault begin once the agent has written a file, and returns how the command then ends.
func (u user) interrupt(begin string) rig.Outcome {
	u.t.Helper()
	agent := u.Agent(
		`if [ $TURN = 1 ]; then echo precious >second; touch ~/written; until [ -e ~/begun ]; do sleep 0.05; done; fi`)
	running := rig.Start(u.t,
		u.Command("run", "add second", "--check", "grep precious second", "--agent-command", agent))
	running.Until("the agent has written", func() bool { return exists(u.Home + "/written") })
	u.Sh(begin + "; touch ~/begun")
	// Signal 0 only waits.
	return rig.Outcome{Exit: running.Stop(syscall.Signal(0)), Stdout: running.Log()}
}

func TestAFaultInTheMiddleOfATask(t *testing.T) {
	for name, f := range faults() {
		t.Run(name, func(t *testing.T) {
			u := onSmallDisk(t, f)
			first := u.add("first")
			outcome := u.interrupt(f.begin)
			t.Log(outcome)
			u.fails(outcome, f.remedy)
			u.Sh(f.end)
			// The agent does not write its file again.
			if r, outcome := u.Receipt("resume", "last"); !r.Verified {
				t.Error(outcome)
			}
			u.holds(u.ok("show", first.TaskID), "verified")
			u.ok("history", "verify")
		})
	}
}

func TestPruningMakesRoomOnAFullDisk(t *testing.T) {
	u := onSmallDisk(t, faults()["full state"])
	u.Sh("yes | head -c 1000000 >large; git add large; git commit -qm large")
	u.add("first")
	u.Sh(fill)
	u.fails(u.Temper("list"), "no space left on device", "temper prune --all")
	u.holds(u.ok("prune", "--all"), "Worktrees")
	u.ok("merge", "last")
}

func TestADatabaseDamagedInTheMiddleOfATask(t *testing.T) {
	u := newUser(t)
	first := u.add("first")
	u.ok("backup", u.Home+"/backup.zip")
	// The other process's write has the task read the pages again.
	outcome := u.interrupt(`temper tell last hello; for f in temper.db temper.db-wal; do
		yes | dd of=$TEMPER_HOME/$f bs=4096 seek=1 count=400 iflag=fullblock conv=notrunc 2>/dev/null; done; ` +
		`dd if=/dev/zero of=$TEMPER_HOME/temper.db-shm bs=136 count=1 conv=notrunc 2>/dev/null`)
	t.Log(outcome)
	u.fails(outcome, "the database is damaged")
	u.ok("restore", "--yes", u.Home+"/backup.zip")
	u.holds(u.ok("show", first.TaskID), "verified")
	u.holds(u.Sh("git grep precious $(git for-each-ref --format='%(refname)')"), "second:precious")
}

func TestAStateFolderWithoutPermission(t *testing.T) {
	u := newUser(t)
	u.add("first")
	before := u.records()
	u.Sh(`chmod -R a-w "$TEMPER_HOME"`)
	// Root may write anywhere, but not as nobody in a user namespace.
	u.Within = []string{"unshare", "--map-user=65534", "--map-group=65534"}
	u.fails(u.Temper(adding("second")...), "writable", u.state(""))
	u.Sh(`chmod -R u+w "$TEMPER_HOME"`)
	u.holds(u.records(), before)
}

func TestABackupMovesAStoreToPostgreSQLAndBack(t *testing.T) {
	u := newUser(t)
	server, err := postgres.Start("")
	u.check(err)
	defer server.Close()
	u.add("first")
	before := u.records()
	u.ok("backup", u.Home+"/sqlite.zip")

	shared := u.elsewhere()
	shared.Env["TEMPER_DATABASE_URL"], err = server.NewDatabase()
	u.check(err)
	worker := rig.Start(t, shared.Command("worker", "--no-sandbox"))
	worker.Until("the worker works", func() bool { return strings.Contains(worker.Log(), "msg=working") })
	u.fails(shared.Temper("restore", u.Home+"/sqlite.zip"), "another Temper has the store open")
	worker.Stop(syscall.SIGTERM)
	shared.ok("restore", u.Home+"/sqlite.zip")
	u.holds(shared.records(), before)
	u.fails(shared.Temper("restore", "--yes", u.Home+"/sqlite.zip"), "is not empty")
	shared.add("second")
	u.holds(shared.ok("prune", "--all", "--older-than=1ms"), "2 tasks")
	before = shared.records()
	u.holds(before, "has been pruned")
	shared.ok("backup", u.Home+"/postgres.zip")

	back := u.elsewhere()
	back.ok("restore", u.Home+"/postgres.zip")
	u.holds(back.records(), before)
}
