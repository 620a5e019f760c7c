//go:build tools

package cluster

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"
)

//nolint:gochecknoglobals // Flags are parsed before tests run.
var count = flag.Int("tasks", 24, "how many tasks the workers do while faults happen")

func TestFaultsLoseAndDoubleNothing(t *testing.T) { newCluster(t).survivesFaults(t) }

func TestFaultsLoseAndDoubleNothingThroughPgBouncer(t *testing.T) {
	c := newCluster(t)
	c.demandTLS()
	c.poolMode = "transaction"
	c.startPooler(c.machine)
	c.survivesFaults(t)
}

func (c *cluster) survivesFaults(t *testing.T) {
	t.Helper()
	for i := range *count {
		// Each try writes something else, so a second delivery would show.
		args := append([]string{"run", fmt.Sprint("task ", i)},
			queued(`sleep 1; date +%N >work`, "test -e work", "--detach")...)
		if outcome := c.Temper(args...); outcome.Exit != 0 {
			t.Fatal(outcome)
		}
	}
	began, machines := time.Now(), []*machine{c.join().work(), c.join().work(), c.join().work()}
	random := rand.New(rand.NewPCG(1, 2))
	pause := func() { time.Sleep(time.Duration(300+random.IntN(1200)) * time.Millisecond) }

	// One stays cut off until its leases have run out, and then comes back with what it had under way.
	pause()
	cut := machines[2]
	c.Sh("/usr/sbin/ip link set dev " + cut.link + " nomaster")
	cutAt, kills, crashes := time.Now(), 0, 0
	for round := 0; round < 3 || c.unfinished() > max(*count/5, 30); round++ {
		pause()
		victim := machines[random.IntN(2)]
		victim.worker.Stop(syscall.SIGKILL)
		victim.work()
		kills++
		if round%5 == 1 {
			pause()
			c.database.Crash()
			pause()
			crashes++
			if c.database.Resume() != nil {
				t.Fatal("PostgreSQL did not start again")
			}
		}
		if round >= 2 {
			time.Sleep(min(time.Duration(*count)*10*time.Millisecond, 5*time.Second))
		}
		if time.Since(cutAt) > 40*time.Second {
			c.Sh("/usr/sbin/ip link set dev " + cut.link + " master hub")
		}
	}
	time.Sleep(time.Until(cutAt.Add(33 * time.Second)))
	c.Sh("/usr/sbin/ip link set dev " + cut.link + " master hub")
	machines[0].worker.Until("all tasks have ended", func() bool {
		time.Sleep(500 * time.Millisecond)
		return c.unfinished() == 0 && len(c.remoteRefs("refs/heads")) >= *count
	})
	for _, m := range machines {
		if exit := m.worker.Stop(syscall.SIGTERM); exit != 0 {
			t.Errorf("exit %d\n%s", exit, m.worker.Log())
		}
	}

	tasks := c.tasks()
	for _, r := range tasks {
		pushes := c.Sh("git -C ~/remote.git reflog show --format=%H refs/heads/" + r.Branch + " || true")
		if !r.Verified || pushes != r.Commit || c.Sh("git -C ~/remote.git rev-parse "+r.Commit+"^{tree}") != r.Tree {
			t.Errorf("task %s is %s, and its branch has had %q:\n%s", r.TaskID, r.Words(), pushes,
				c.Temper("logs", r.TaskID))
		}
	}
	if branches := c.remoteRefs("refs/heads"); len(tasks) != *count || len(branches) != *count {
		t.Errorf("%d tasks and %d branches", len(tasks), len(branches))
	}
	for _, m := range append(machines, c.machine) {
		c.Holds(m.Temper("history", "verify", "--format=json").Stdout, `"valid":true`)
	}
	again := 0
	for _, r := range tasks {
		again += strings.Count(c.Temper("logs", r.TaskID).Stdout, "a worker on") - 1
	}
	t.Logf("%d tasks in %s, with %d kills and %d crashes of PostgreSQL; a task was taken over %d times", len(tasks),
		time.Since(began).Round(time.Second), kills, crashes, again)
	if again == 0 {
		t.Error("no fault hit a task")
	}
}
