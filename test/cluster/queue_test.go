//go:build tools

package cluster

import (
	"strings"
	"syscall"
	"testing"

	"temper/internal/task"
	"temper/test/rig"
)

func TestATaskGoesToAWorkerAndComesBack(t *testing.T) {
	c := newCluster(t)
	m := c.join().work()
	c.Sh("echo private >uncommitted")
	r, outcome := c.Receipt(append([]string{"run", "add a file"},
		queued(`ls >seen; touch ~/was-here; echo 1 >"$TEMPER_COST_FILE"
			if [ -e first ]; then touch second; fi; touch first`, "test -e second")...)...)
	if !r.Verified || r.Iterations != 2 || r.CostUSD != 2 || !m.has("was-here") || c.has("was-here") {
		t.Fatal(outcome, m.worker.Log())
	}
	c.Holds(outcome.Stderr, "without your uncommitted edits", "a worker on", "claim rejected")
	remote := c.Sh("git -C ~/remote.git rev-parse " + r.Branch)
	if remote != r.Commit || c.Sh("git rev-parse "+r.Branch) != r.Commit || len(c.remoteRefs("refs/temper-relay")) > 0 {
		t.Errorf("the remote has %s, and %q", remote, c.remoteRefs("refs"))
	}
	if seen := c.Sh("git show " + r.Branch + ":seen"); strings.Contains(seen, "uncommitted") {
		t.Error("uncommitted edits left the machine")
	}
	c.Holds(m.Temper("logs", r.TaskID).Stdout, "claim rejected")
	c.Holds(c.Temper("merge", "last").String(), "exit 0")
	c.Sh("test -e second")
}

func TestAWorkerPushesNoBranchWithASecret(t *testing.T) {
	c := newCluster(t)
	m := c.join().work()
	const script = `printf 'ghp_%s' a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8 >token`
	r, outcome := c.Receipt(append([]string{"run", "add a token"}, queued(script, "true")...)...)
	if len(r.Secrets) != 1 || len(c.remoteRefs("refs/heads/temper"))+len(c.remoteRefs("refs/temper-relay")) > 0 {
		t.Fatal(outcome, c.remoteRefs("refs"), m.worker.Log())
	}
	c.Holds(c.Sh("git show "+r.Branch+":token"), "ghp_")
}

func TestAGraphIsSharedOutUnderOneBudget(t *testing.T) {
	c := newCluster(t)
	one, other := c.join().work("--workers=1"), c.join().work("--workers=1")
	c.Write(rig.Files{c.Home + "/flow.yaml": `name: flow
steps:
- {name: a, prompt: write-a}
- {name: b, prompt: write-b}
- {name: c, prompt: write-c, depends_on: [a, b]}
`})
	const agent = `touch ~/was-here; sleep 1; echo 1 >"$TEMPER_COST_FILE"
		case "$prompt" in *write-c*) cat a b >c ;; *write-a*) echo a >a ;; *) echo b >b ;; esac`
	r, outcome := c.Receipt(append([]string{"workflow", "run", c.Home + "/flow.yaml"},
		queued(agent, "true", "--budget=2")...)...)
	if r.Status != task.BudgetExceeded || r.CostUSD != 2 || !one.has("was-here") || !other.has("was-here") {
		t.Fatal(outcome)
	}
	r, outcome = c.Receipt("resume", r.TaskID, "--budget=5")
	if !r.Verified || c.Sh("git show "+r.Branch+":c") != "a\nb" || len(c.remoteRefs("refs")) > 0 {
		t.Fatal(outcome, c.remoteRefs("refs"))
	}
}

func TestATaskMovesOnAndIsCancelledFromAnywhere(t *testing.T) {
	c := newCluster(t)
	hang := queued(`ls >~/seen; touch half ~/holding; sleep 600`, "true", "--detach")
	waiting, _ := c.Receipt(append([]string{"run", "never begun"}, hang...)...)
	first := c.join()
	c.Holds(c.Temper("cancel", waiting.TaskID).String(), "exit 0", "cancelled")

	r, _ := c.Receipt(append([]string{"run", "hang"}, hang...)...)
	first.work().worker.Until("the agent works", func() bool { return first.has("holding") })
	if exit := first.worker.Stop(syscall.SIGTERM); exit != 0 {
		t.Errorf("exit %d\n%s", exit, first.worker.Log())
	}
	c.Holds(c.Temper("show", r.TaskID).Stdout, "queued", "its worker was stopped")
	c.Holds(c.Temper("merge", r.TaskID).String(), "exit 4")
	second := c.join().work()
	second.worker.Until("the agent works again", func() bool { return second.has("holding") })
	c.Holds(second.Sh("cat ~/seen"), "half")

	c.Holds(first.Temper("cancel", r.TaskID).String(), "exit 0", "cancelled")
	c.Holds(c.Temper("diff", r.TaskID).Stdout, "b/half")
	if events := c.Temper("logs", waiting.TaskID).Stdout; strings.Contains(events, "a worker on") {
		t.Errorf("a cancelled task was begun:\n%s", events)
	}
}

func TestWhatCannotBeQueuedIsRefused(t *testing.T) {
	t.Parallel()
	r := rig.NewRepo(t, nil)
	for _, c := range []struct{ script, want string }{
		{"true", "it has none"},
		{"git remote add origin ../nowhere.git", "does not appear to be a git repository"},
	} {
		r.Sh(c.script)
		outcome := r.Temper(append([]string{"run", "anything"}, queued("true", "true")...)...)
		if !strings.Contains(outcome.Stderr, c.want) || outcome.Exit == 0 {
			t.Error(outcome)
		}
	}
	if list := r.Temper("list").Stdout; list != "No tasks.\n" {
		t.Error(list)
	}
}
