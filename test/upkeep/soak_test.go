//go:build tools

package upkeep

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"temper/test/rig"
)

//nolint:gochecknoglobals // A flag of the test.
var soakTasks = flag.Int("tasks", 8, "how many tasks the soak has one worker do")

// TestSoak compares a worker in the last third of its tasks with itself in the middle third, by when it has warmed up.
// With the few tasks of `make test-all`, it shows only that nothing is left behind for each.
func TestSoak(t *testing.T) {
	sender := newUser(t)
	sender.Sh("git init -q --bare ~/remote.git; git remote add origin ~/remote.git")
	sender.settings("upkeep.keep = '1m'")
	cmd := sender.Command("worker", "--no-sandbox", "--workers=3")
	worker := rig.Start(t, cmd)
	batch := min(*soakTasks/4, 50)
	figures := map[string][]int{}
	for done := 0; done < *soakTasks; done += batch {
		var script strings.Builder
		for i := range batch {
			fmt.Fprintf(&script,
				`temper run "task %[1]d" --queue --detach --check "grep %[1]d file" --agent-command "echo %[1]d `+
					`>file; echo '<promise>COMPLETE</promise>'" >/dev/null`+"\n", done+i)
		}
		sender.Sh(script.String())
		worker.Until("the batch is done", func() bool {
			return strings.Count(worker.Log(), "msg=completed") >= done+batch
		})
		// As a host would, since git slows down on a great many loose branches.
		sender.Sh("git -C ~/remote.git pack-refs --all")
		line := fmt.Sprint(done+batch, " tasks")
		for name, script := range gauges(cmd.Process.Pid) {
			var value int
			_, _ = fmt.Sscan(sender.Sh("{ "+script+"; } 2>/dev/null || true"), &value)
			figures[name] = append(figures[name], value)
		}
		var goroutines, heap int
		log := worker.Log()
		_, _ = fmt.Sscanf(log[max(strings.LastIndex(log, "goroutines="), 0):], "goroutines=%d heap=%d",
			&goroutines, &heap)
		figures["goroutines"], figures["heap kB"] = append(figures["goroutines"],
			goroutines), append(figures["heap kB"], heap>>10)
		for _, name := range slices.Sorted(maps.Keys(figures)) {
			line += fmt.Sprintf(", %s %d", name, figures[name][len(figures[name])-1])
		}
		t.Log(line)
	}
	for line := range strings.Lines(worker.Log()) {
		sender.holds(line, "!level=WARN")
	}
	sender.ok("history", "verify")
	sender.holds(sender.Sh(
		"git -C ~/remote.git for-each-ref refs/temper-relay; git -C $TEMPER_HOME/clones/_remotes/* for-each-ref"),
		"!refs/temper-relay", "!refs/temper/", "!refs/heads/")
	if locks, _ := os.ReadDir(sender.state("locks")); len(locks) > 4 {
		t.Errorf("%d lock files are left", len(locks))
	}

	// Each figure swings with the work in hand and with git's packing, by up to its slack.
	// What a task adds for good is its record.
	const recordKB = 8
	third := *soakTasks / 3
	for name, slack := range map[string]int{
		"memory kB": 16 << 10, "heap kB": 3 << 10, "goroutines": 60, "descriptors": 30, "children": 12,
		"files kB": 8 << 10, "database kB": 2<<10 + recordKB*third,
	} {
		values := figures[name]
		n := len(values) / 3
		middle, last := median(values[n:len(values)-n]), median(values[len(values)-n:])
		// Until the worker has first kept house, it has said nothing of itself.
		middle = cmp.Or(middle, last)
		if last > middle+slack {
			t.Errorf("%s grew from %d to %d", name, middle, last)
		}
	}
}

func gauges(pid int) map[string]string {
	return map[string]string{
		"memory kB":   fmt.Sprintf("awk '/^RssAnon/ { print $2 }' /proc/%d/status", pid),
		"descriptors": fmt.Sprintf("ls /proc/%d/fd | wc -l", pid),
		"children":    fmt.Sprintf("ps --no-headers --ppid %d | wc -l", pid),
		"database kB": `du -k "$TEMPER_HOME/temper.db"`,
		"files kB":    `du -sk --exclude 'temper.db*' "$TEMPER_HOME"`,
	}
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }
