package upkeep

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"temper/internal/store"
	"temper/test/rig"
)

// records returns what a user can see of the store.
func (u user) records() string {
	u.t.Helper()
	return u.ok("list", "--all", "--format=json") + u.ok("cost", "--format=json") +
		u.ok("history", "verify", "--format=json") + u.ok("logs", "last", "--format=json")
}

// elsewhere returns the user, in the same project, with a state folder that is new.
func (u user) elsewhere() user {
	moved := *u.Repo
	moved.Env = u.Env.With(map[string]string{"TEMPER_HOME": u.t.TempDir() + "/temper", "TEMPER_DATABASE_URL": ""})
	return user{&moved, u.t}
}

func TestABackupComesBackWholeAndDestroysNothing(t *testing.T) {
	u := newUser(t)
	u.add("first")
	u.settings("max_iterations = 7")
	u.Sh("echo hunter2hunter2 | temper secret set TOKEN")
	file, before := u.Home+"/backup.zip", u.records()
	u.holds(u.ok("backup", file), "1 task")
	u.holds(u.Sh("ls -l "+file), "-rw-------")
	u.fails(u.Temper("backup", file), "is there already")

	fresh := u.elsewhere()
	fresh.ok("restore", file)
	u.holds(fresh.records(), before)
	u.holds(fresh.Sh("temper secret list; cat $TEMPER_HOME/config.toml; ls -l $TEMPER_HOME/secrets.json"), "TOKEN",
		"max_iterations = 7", "-rw-------")
	fresh.add("later")
	fresh.ok("history", "verify")

	second := u.add("second")
	u.settings("max_iterations = 9")
	u.fails(u.Temper("restore", file), "already", "--yes")
	worker := rig.Start(t, u.Command("worker", "--no-sandbox"))
	worker.Until("the worker works", func() bool { return strings.Contains(worker.Log(), "msg=working") })
	u.fails(u.Temper("restore", "--yes", file), "another Temper has the store open")
	worker.Stop(syscall.SIGTERM)
	u.holds(u.ok("restore", "--yes", file), "Earlier store", "config.toml")
	u.holds(u.records(), before)
	u.holds(
		u.Sh(
			"cat $TEMPER_HOME/config.toml; export TEMPER_HOME=$(echo $TEMPER_HOME/temper.db.before-*); "+
				"temper history verify; temper list"), "max_iterations = 9", second.TaskID)
}

func TestABackupTakenWhileTasksRunIsConsistent(t *testing.T) {
	u := newUser(t)
	u.add("first")
	busy := rig.Start(t, u.Command("run", "go on", "--check", "false", "--max-iterations=1000", "--agent-command",
		"echo $$ >file; echo '<promise>COMPLETE</promise>'"))
	busy.Until("it is under way", func() bool { return strings.Contains(busy.Log(), "iteration 2") })
	for range 3 {
		file, fresh := t.TempDir()+"/backup.zip", u.elsewhere()
		u.ok("backup", file)
		fresh.ok("restore", file)
		fresh.ok("history", "verify")
		db, strays := fresh.database(), -1
		u.check(db.QueryRow(`SELECT count(*) FROM tasks t
			WHERE last_event <> (SELECT count(*) FROM events WHERE task_id = t.id)`).Scan(&strays))
		u.check(db.Close())
		if strays != 0 {
			t.Errorf("%d tasks do not agree with their events", strays)
		}
	}
}

func TestTheWorkOfAFolderOutsideGitIsInTheBackup(t *testing.T) {
	u := newUser(t)
	u.Sh("rm -rf .git")
	u.add("first")
	u.ok("backup", u.Home+"/backup.zip")
	u.Sh("rm -rf $TEMPER_HOME")
	u.ok("restore", u.Home+"/backup.zip")
	u.holds(u.ok("diff", "last"), "+first")
}

func TestEveryTableIsInABackup(t *testing.T) {
	u := newUser(t)
	u.ok("list")
	db, made := u.database(), ""
	defer db.Close()
	u.check(db.QueryRow(`SELECT group_concat(name, ' ') FROM sqlite_master WHERE type = 'table'
		AND name NOT IN ('goose_db_version', 'sqlite_sequence', 'shared', 'sessions')`).Scan(&made))
	if _, dumped := store.Schema(); !slices.Equal(slices.Sorted(strings.FieldsSeq(made)),
		slices.Sorted(slices.Values(dumped))) {
		t.Errorf("the store has %s, and a backup %s", made, dumped)
	}
}

func TestABadBackupIsRefusedUntouched(t *testing.T) {
	u := newUser(t)
	u.add("first")
	u.ok("backup", u.Home+"/good.zip")
	good, err := os.ReadFile(u.Home + "/good.zip")
	u.check(err)
	// edited returns a sound zip file, in which one text is another.
	edited := func(name, old, fresh string) []byte {
		var out bytes.Buffer
		from, err := zip.NewReader(bytes.NewReader(good), int64(len(good)))
		u.check(err)
		to := zip.NewWriter(&out)
		for _, file := range from.File {
			if file.Name != name {
				u.check(to.Copy(file))
				continue
			}
			text, err := fs.ReadFile(from, name)
			u.check(err)
			w, err := to.Create(name)
			u.check(err)
			_, err = w.Write(bytes.Replace(text, []byte(old), []byte(fresh), 1))
			u.check(err)
		}
		u.check(to.Close())
		return out.Bytes()
	}
	flipped := bytes.Clone(good)
	flipped[200] ^= 1
	fresh := u.elsewhere()
	for _, bad := range []struct {
		contents []byte
		want     string
	}{
		{nil, "is damaged"}, {good[:len(good)-30], "is damaged"}, {flipped, "is damaged"},
		{edited("tables/audit.jsonl", "\n", ""), "is damaged"},
		{edited("manifest.json", `"schema":`, `"schema":99`), "a newer Temper"},
		{edited("manifest.json", `"format":`, `"format":9`), "a newer Temper"},
	} {
		u.check(os.WriteFile(u.Home+"/bad.zip", bad.contents, 0o600))
		u.fails(fresh.Temper("restore", u.Home+"/bad.zip"), bad.want)
		if exists(fresh.state("")) {
			t.Fatal("the state folder was made")
		}
	}
	before := u.records()
	u.check(os.WriteFile(u.Home+"/bad.zip", edited("manifest.json", `"status"`, `"status) --"`), 0o600))
	u.fails(u.Temper("restore", "--yes", u.Home+"/bad.zip"), "has no column")
	u.holds(u.records(), before)
}

func TestADamagedDatabaseIsExplainedAndCanBeRestored(t *testing.T) {
	for name, damage := range map[string]string{
		"header": "dd if=/dev/zero of=$TEMPER_HOME/temper.db bs=100 count=1 conv=notrunc 2>/dev/null",
		"pages":  "yes | dd of=$TEMPER_HOME/temper.db bs=4096 seek=3 count=20 conv=notrunc 2>/dev/null",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			first, before := u.add("first"), u.records()
			u.ok("backup", u.Home+"/backup.zip")
			sum := u.Sh(damage + "; cksum <$TEMPER_HOME/temper.db")
			for _, args := range [][]string{{"list"}, adding("second"), {"backup", u.Home + "/worse.zip"}} {
				u.fails(u.Temper(args...), "Try: the database is damaged: temper restore")
			}
			u.holds(u.Sh("git branch; ls -a ~"), first.Branch, "!worse.zip")
			u.ok("restore", "--yes", u.Home+"/backup.zip")
			u.holds(u.records(), before)
			u.holds(u.Sh("cksum <$(echo $TEMPER_HOME/temper.db.before-*)/temper.db"), sum)
		})
	}
}
