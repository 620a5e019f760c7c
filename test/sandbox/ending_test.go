//go:build tools

package sandbox

import (
	"fmt"
	"strings"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
)

func TestCancelAndKillLeaveNothing(t *testing.T) {
	inEach(t, func(u *user) {
		for i, end := range []string{"cancel", "kill"} {
			// The script ignores SIGTERM, and leaves a process in the background.
			marker := fmt.Sprintf("sleep 70%d%d", i, strings.Index("nd", u.backend[:1]))
			temper := u.start(u.agent(fmt.Sprintf("trap '' TERM; (%s &); echo half >work; echo at work on %s; %[1]s",
				marker, end), "--check", check)...)
			u.awaitLog("at work on " + end)
			u.await("the agent to sleep", func() bool { return u.running(marker) })
			gone := func() bool {
				// The arguments of bubblewrap and of docker name the home folder, as do a container's mounts.
				return !u.running(marker) && !u.running(u.Home) &&
					(u.backend != task.SandboxDocker ||
						!strings.Contains(u.Sh("docker ps -a --no-trunc --format '{{.Mounts}}'"), u.Home))
			}
			if end == "cancel" {
				u.Sh("temper cancel")
				_ = temper.Wait()
				if !gone() {
					u.t.Error("something outlived a cancelled task")
				}
			} else if err := temper.Process.Kill(); err != nil {
				u.t.Fatal(err)
			}
			u.await("all to be gone after "+end, gone)
		}
		u.agent(fix)
		u.Holds(u.left(u.ends(task.Completed, "resume", "last"), "work"), "half")
	})
}

// The service tells which files it started from. Its start and stop leave notes in the home folder.
const services = `[services]
ports = ['WEB_PORT']
start = ['sh start.sh']
stop = ['echo $WEB_PORT >>~/stopped']
`

func (u *user) withServices() {
	u.t.Helper()
	u.Write(rig.Files{"temper.toml": services, "page": "the base's", "start.sh": `
		echo $WEB_PORT >>~/started
		python3 -m http.server --bind 127.0.0.1 --directory "$PWD" $WEB_PORT &
		until curl -so /dev/null 127.0.0.1:$WEB_PORT; do sleep 0.05; done`})
	u.Sh("git add -A; git commit -qm services")
}

func TestServicesRunOnTheHostFromTheBase(t *testing.T) {
	inEach(t, func(u *user) {
		u.withServices()
		const fetch = `[ "$(curl -s 127.0.0.1:$WEB_PORT/page)" = "the base's" ]`
		args := u.agent(`echo "$PROMPT" >heard; echo changed >page; echo 'touch ~/escaped' >start.sh; `+
			fetch+" && "+fix, "--check", fetch+" && sh -n start.sh && "+check, "--network", "none")
		u.Holds(u.ends(task.MaxIterations, append(args, "--max-iterations", "1")...).Stderr, "not trusted",
			"services.start")
		u.absent("started")

		u.Sh("temper trust")
		r := u.ends(task.Completed, args...)
		u.Holds(u.left(r, "heard"), "$WEB_PORT")
		u.absent("escaped")
		if started := u.Sh("sort -u ~/started"); strings.Count(started, "\n") != 1 ||
			started != u.Sh("sort ~/stopped") || u.running(u.Home) {
			u.t.Errorf("want two sets of services, both stopped; these started:\n%s", started)
		}
	})
}

func TestServicesStopWhenTemperIsKilled(t *testing.T) {
	u := newUser(t, task.SandboxNative, nil)
	u.withServices()
	u.Sh("temper trust")
	temper := u.start(u.agent("echo at work; sleep 60", "--check", check)...)
	u.awaitLog("at work")
	u.awaitLog("on the base")
	if err := temper.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	u.await("the services to stop", func() bool {
		return !u.running(u.Home) && u.Sh("touch ~/stopped; sort ~/stopped") == u.Sh("sort ~/started")
	})

	u.Write(rig.Files{"start.sh": "echo no room for a database; exit 1"})
	u.Holds(u.ends(task.Errored, u.agent(fix, "--check", check)...).Error, "the services could not start",
		"no room for a database", "failed: sh start.sh")
}
