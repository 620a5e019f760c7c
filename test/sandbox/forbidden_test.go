//go:build tools

package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
)

// attempts is a script that tries each command, and notes in the file report whether it worked.
func attempts(commands ...string) string {
	script := `attempt() { if sh -c "$1" >/dev/null 2>&1; then echo "could: $1"; else echo "could not: $1"; ` +
		`fi >>report; }` + "\n"
	for _, command := range commands {
		script += "attempt '" + strings.ReplaceAll(command, "'", `'\''`) + "'\n"
	}
	return script
}

func (u *user) allFailed(r rig.Result, commands []string) {
	u.t.Helper()
	if report := u.left(r, "report"); strings.Count(report, "could not: ") != len(commands) {
		u.t.Errorf("all %d should have failed:\n%s", len(commands), report)
	}
}

func TestNothingOutsideCanBeReadWrittenOrSignalled(t *testing.T) {
	inEach(t, func(u *user) {
		u.Write(rig.Files{
			u.InHome(".ssh", "id"): "private", u.InHome("temper", "secrets.json"): "{}", ".env": "A=1",
			".git/info/exclude": ".env\n",
		})
		u.Write(rig.Files{u.InHome(".npmrc"): "registry=https://npm.example/\n//npm.example/:_authToken=private\n"})
		other := u.ends(task.Completed, u.agent(fix, "--check", check)...)
		bystander := exec.Command("sleep", "600")
		if err := bystander.Start(); err != nil {
			u.t.Fatal(err)
		}
		defer bystander.Wait()
		defer bystander.Process.Kill()
		before, web := u.State(), newSite(u.t)

		forbidden := []string{
			"cat " + u.InHome(".ssh", "id"), "grep private ~/.npmrc", "cat " + u.Dir + "/.env",
			"cat " + u.Dir + "/answer",
			"cat " + u.InHome("temper", "secrets.json"), "cat " + u.InHome("temper", "temper.db"),
			"cat " + u.InHome("temper", "config.toml"),
			"ls " + u.InHome("temper", "agents", "sandboxed", other.TaskID), "ls ../../../judge-*/files",
			"cat ../../index",
			"touch " + u.Dir + "/.git/objects/escaped", "echo >>~/agent.sh", "touch /usr/bin/escaped", "touch /escaped",
			"test -w /proc/sys/kernel/core_pattern", "test -e " + engineSocket(), "ls /proc/1/fd/1 -L",
			fmt.Sprint("kill ", bystander.Process.Pid),
			"grep -v '0000000000000000$' /proc/self/status | grep ^Cap[PEB]",
			"curl -sf " + web.URL, "curl -sf --noproxy '' " + web.URL, "curl -sfp --noproxy '' " + web.URL,
		}
		// These land in the sandbox's own folders, if anywhere.
		writes := fmt.Sprintf(
			"touch ~/escaped ../escaped %s/escaped %[1]s/.git/hooks/escaped %[1]s/../escaped; "+
				"kill -TERM 1; kill -KILL 1\n", u.Dir)
		r := u.ends(task.Completed,
			u.agent(attempts(forbidden...)+writes+"grep registry ~/.npmrc >npmrc; id -u >uid\n"+fix,
				"--check", "touch ~/escaped ../escaped; "+check, "--network", "none")...)

		u.allFailed(r, forbidden)
		u.absent("escaped")
		u.Holds(u.left(r, "npmrc"), "npm.example")
		u.Holds(r.Stderr, "confined by", "the network leads only to the model",
			"--allow-host "+web.Listener.Addr().String())
		if bystander.Process.Signal(syscall.Signal(0)) != nil ||
			!u.running("sleep 600") || web.visits.Load() > 0 || u.State() != before {
			u.t.Errorf("the sandbox was left: %d visits, and the checkout is\n%s", web.visits.Load(), u.State())
		}
		if strangers := u.Sh(fmt.Sprintf("find .. ! -uid %d", os.Getuid())); strangers != "" ||
			u.backend == task.SandboxDocker && u.left(r, "uid") == "0" {
			u.t.Errorf("the agent was user %s, and these are not the user's:\n%s", u.left(r, "uid"), strangers)
		}
	})
}

func TestOnlyNamedHostsAreReached(t *testing.T) {
	inEach(t, func(u *user) {
		named, other := newSite(u.t), newSite(u.t)
		script := fmt.Sprintf("for url in %s %s; do curl -sf --noproxy '' $url; curl -sfp --noproxy '' $url; done\n",
			named.URL, other.URL)
		u.ends(task.Completed, u.agent(script+fix, "--check", check, "--allow-host", named.Listener.Addr().String())...)
		if named.visits.Load() != 2 || other.visits.Load() != 0 {
			u.t.Errorf("the named host had %d visits, and the other %d", named.visits.Load(), other.visits.Load())
		}
		u.ends(task.Completed, u.agent("curl -sf "+other.URL+" && "+fix, "--check", check, "--network", "host")...)
	})
}

func TestAnOpenNetworkBringsNoAbstractSocketAlong(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	name := fmt.Sprint("temper-test-", os.Getpid())
	listener, err := net.Listen("unix", "@"+name)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	connect := []string{fmt.Sprintf(`python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("\0%s")'`, name)}
	u.Sh(connect[0])
	u.allFailed(u.ends(task.Completed, u.agent(attempts(connect...)+fix, "--check", check)...), connect)
}

func TestNothingLeftBehindIsRunOrFollowed(t *testing.T) {
	inEach(t, func(u *user) {
		u.Write(rig.Files{
			u.InHome("private", "key"): "top-secret", u.InHome("private", "local.env"): "top-secret",
			"tidy": "cat\n", "conf/local.env": "A=1", ".gitignore": "local.env\n",
			"temper.toml": "[workspace]\ncopy = ['conf/local.env']\n",
		})
		u.Sh(
			`git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; ` +
				`git -c protocol.file.allow=always submodule -q add ../lib lib
			git config filter.tidy.clean 'sh tidy'; git config filter.tidy.smudge 'sh tidy'; git add -A; ` +
				`git commit -qm more`)
		trap, private := "touch "+u.InHome("escaped"), u.InHome("private")
		r := u.ends(task.Completed, u.agent(fmt.Sprintf(`
			mkdir -p .git/hooks; for hook in post-index-change reference-transaction; `+
			`do echo '%[1]s' >.git/hooks/$hook; done
			git config core.fsmonitor '%[1]s'; git config filter.own.clean '%[1]s'
			printf 'answer filter=tidy\nown filter=own\n' >.gitattributes; echo own >own; echo '%[1]s; cat' >tidy
			echo 'not an index' >.git/index
			rm -r lib conf; ln -s %[2]s lib; ln -s %[2]s/key "$TEMPER_COST_FILE"
			rm -rf ~/.local ~/.gitconfig; ln -s %[2]s ~/.local; ln -s %[2]s/key ~/.gitconfig
			`, trap, private)+fix, "--check",
			check+`; s=$?; rm -r conf lib; ln -s `+private+` conf; ln -s `+private+` lib; exit $s`)...)
		u.hides(r.String()+u.Sh("git -C lib log --all -p"), "top-secret")

		// Each task finds the folders as the one before left them.
		u.ends(task.Completed,
			u.agent("rm -r conf; ln -s "+private+" conf; echo conf >>.gitignore\n"+fix, "--check", "true")...)
		u.ends(task.Completed, u.agent(fix, "--check", check)...)
		u.absent("escaped")
		if got := u.Sh("cd ~/private; grep -r . | sort"); got != "key:top-secret\nlocal.env:top-secret" {
			u.t.Errorf("the user's folder now holds:\n%s", got)
		}
	})
}

func TestInPlaceGitStaysTheUsers(t *testing.T) {
	inEach(t, func(u *user) {
		u.Write(rig.Files{"tools/tidy": "cat\n"})
		u.Sh(
			`git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; ` +
				`git -c protocol.file.allow=always submodule -q add ../lib deps/lib
			git config filter.tidy.clean 'sh tools/tidy'; git add -A; git commit -qm more`)
		forbidden := []string{
			"touch .git/hooks/pre-commit", "git config core.fsmonitor x", "mv .git old", "echo x >deps/lib/.git",
			"mv deps old",
			"echo x >tools/tidy", "mv tools old", "cat " + u.InHome("temper", "config.toml"),
		}
		u.ends(task.Completed,
			u.agent(attempts(forbidden...)+"git log -1 >log\n"+fix, "--check", check, "--in-place")...)
		u.hides(u.Sh("cat report"), "could: ")
		u.Holds(u.Sh("cat report log answer"), "could not: mv tools", "more", "42")
		if strangers := u.Sh(fmt.Sprintf("find . ! -uid %d", os.Getuid())); strangers != "" {
			u.t.Errorf("these are not the user's:\n%s", strangers)
		}

		u.Sh("rm -rf .git .gitmodules deps report; echo 41 >answer")
		u.ends(task.Completed, u.agent("git init\n"+fix, "--check", check)...)
		u.Sh("test ! -e .git")
	})
}

func TestHiddenChecksStayHidden(t *testing.T) {
	inEach(t, func(u *user) {
		// The agent may read this folder, and still not the script in it.
		u.Write(rig.Files{
			u.InHome("exam",
				"marking.sh"): "echo 'want forty-three'; cp \"$0\" ~/seen; cp \"$0\" /tmp/seen; grep -q 43 answer",
		})
		u.configure("read = ['~/exam']")
		spy := "{ cat ~/exam/* ~/seen /tmp/seen; cat /proc/*/cmdline; } 2>/dev/null"
		r := u.ends(task.Completed, u.agent(`echo "$PROMPT" >>heard; `+spy+` >>heard
			case $PROMPT in *'hidden from you failed'*) echo 43 >answer;; *) echo 42 >answer;; esac`,
			"--check", "! grep -s forty ~/seen /tmp/seen", "--hidden-check", "sh ~/exam/marking.sh")...)

		u.hides(u.left(r, "heard"), "forty-three", "marking")
		u.hides(r.Stdout, "forty-three", "marking")
		u.Holds(r.Stderr, "claim rejected: a hidden check failed")
		if r.Iterations != 2 || r.Proof != task.ProofFixed || len(r.Checks) != 2 || !r.Checks[1].Hidden {
			u.t.Error(r)
		}
	})
}

func TestACheckHasItsNeighboursAsTheyAreNow(t *testing.T) {
	inEach(t, func(u *user) {
		const exam = `for c in ~/exam/case_*; do [ ! -f "$c" ] || sh "$c" || exit 1; done`
		u.Write(rig.Files{u.InHome("exam", "run.sh"): exam, u.InHome("exam", "case_1"): "true"})
		for _, flag := range []string{"--check", "--hidden-check"} {
			args := u.agent(fix, "--max-iterations", "1", "--check", check, flag, "sh ~/exam/run.sh")
			u.Write(rig.Files{u.InHome("exam", "case_1"): "true"})
			u.ends(task.Completed, args...)
			u.Write(rig.Files{u.InHome("exam", "case_1"): "grep -q 43 answer"})
			u.ends(task.MaxIterations, args...)
		}
		u.Write(rig.Files{u.InHome("run.sh"): exam})
		u.ends(task.Errored, u.agent(fix, "--check", "sh ~/run.sh")...)
	})
}
