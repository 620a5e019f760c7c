package writes

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"temper/internal/safewrite"
	"temper/test/rig"
	"temper/test/scripted"
)

//nolint:gochecknoglobals // It is a flag.
var seeds = flag.Uint64("seeds", 2, "how many random checkouts each command is tried on")

// A command writes into a checkout. prepare returns its arguments.
type command struct {
	name    string
	prepare func(c *checkout) []string
}

func commands() []command {
	task := func(c *checkout, more ...string) []string {
		return append([]string{
			"change things", "--check", "test -f made", "--agent-command", c.Agent(strings.Join(c.agent, "\n")),
		}, more...)
	}
	run := func(c *checkout, more ...string) {
		c.edit(1)
		c.Ends("completed", append([]string{"run"}, task(c, more...)...)...)
	}
	generate := func(c *checkout) string {
		model := scripted.Start(c.t)
		c.Env["ANTHROPIC_API_KEY"], c.Env["ANTHROPIC_BASE_URL"] = "dummy-key", model.URL
		c.Write(rig.Files{"Dockerfile": "FROM node:20\n# " + c.line() + "\n"})
		c.edit(1)
		model.Play(
			scripted.Say(
				`{"tasks": [{"id": "image", "tool": "dockerfile", "description": "Update the image", "dependsOn": []},
				{"id": "ci", "tool": "github-actions", "description": "Build it in CI", "dependsOn": ["image"]}]}`),
			scripted.Say("FILE: Dockerfile\n<<<<<<< SEARCH\nFROM node:20\n=======\nFROM node:22\n>>>>>>> REPLACE\n"),
			scripted.Say(
				"on: push\njobs:\n  b:\n    runs-on: ubuntu-latest\n    steps:\n      - run: docker build .\n"))
		c.shared = []string{"Dockerfile"}
		return c.Ends("awaiting_approval", "plan", "Set up CI").TaskID
	}
	return []command{
		{"merge", func(c *checkout) []string {
			run(c)
			c.edit(4)
			return []string{"merge"}
		}},
		{"watch", func(c *checkout) []string {
			c.edit(1)
			return append([]string{"watch"}, task(c, "--run-initial", "-p", "nothing")...)
		}},
		{"discard", func(c *checkout) []string {
			c.maybe("echo agent >>src/ignored1.local")
			c.maybe("echo src/untracked1 >.gitignore")
			run(c, "--in-place")
			c.Sh("echo " + c.line() + " >later")
			return []string{"discard", "--yes"}
		}},
		{"apply", func(c *checkout) []string { return []string{"apply", "--yes", generate(c)} }},
		{"rollback", func(c *checkout) []string {
			id := generate(c)
			c.Ends("completed", "apply", "--yes", id)
			return []string{"rollback", id}
		}},
	}
}

// The faults.
const (
	none = "none"
	// fullDisk fails all that needs space from some call on, and badDisk fails that one call.
	fullDisk = "a full disk"
	badDisk  = "an I/O error"
	// kill ends Temper, and crash its watchdog too.
	kill  = "kill -9"
	crash = "a crash"
	// save is the user saving a file that is being written.
	save = "a save"
)

const savedLine = "saved meanwhile"

func TestEveryWriteIsWholeOrNotAtAll(t *testing.T) {
	for seed := range *seeds {
		for i, command := range commands() {
			t.Run(fmt.Sprint(command.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				c := newCheckout(t, seed*10+uint64(i))
				tryFaults(c, command.prepare(c))
			})
		}
	}
}

func tryFaults(c *checkout, args []string) {
	t := c.t
	start := t.TempDir() + "/start"
	c.Sh(`cp -a .. ` + start)
	before := c.state(true)
	calls, outcome := c.runWith(args, none, 0)
	after := c.state(true)
	if outcome.Exit != 0 || maps.Equal(before, after) {
		t.Fatalf("nothing was written: %s", outcome)
	}
	c.keepsAll(before, after)
	for _, fault := range []string{fullDisk, badDisk, kill, crash, save} {
		c.Sh(`top=$(dirname "$PWD"); cd /; rm -rf "$top"; cp -a ` + start + ` "$top"`)
		at := c.choose(calls)
		_, outcome := c.runWith(args, fault, at)
		story := fmt.Sprintf("%s at call %d of %d (%s): %s", fault, at, len(calls), calls[at].path, outcome)
		if fault == save {
			c.keepsSave(outcome, story)
			continue
		}
		same := maps.Equal[state, state]
		if fault == badDisk {
			// That one call may have been the removal of an empty folder.
			same = func(a, b state) bool { return maps.Equal(a.withoutFolders(), b.withoutFolders()) }
		}
		whole := func(when string, now state) {
			if !same(now, before) && !same(now, after) {
				t.Fatalf("%s\n%s it is half written. Against before:\n%s\nAgainst after:\n%s",
					story, when, now.differences(before), now.differences(after))
			}
		}
		if fault == fullDisk || fault == kill {
			whole("at once", c.state(false))
		}
		c.Temper("list")
		now := c.state(true)
		whole("after the next command", now)
		if outcome.Exit == 0 && args[0] != "watch" && !same(now, after) {
			t.Fatalf("%s\nit has reported success, and written nothing", story)
		}
		if same(now, before) {
			_, outcome = c.runWith(args, none, 0)
			now = c.state(true)
		}
		if !same(now, after) {
			t.Fatalf("%s\ntrying again gave %s\n%s", story, outcome, now.differences(after))
		}
		c.keepsAll(before, now)
	}
}

// choose returns one of the calls. Most often it is among the renames of the user's files, and those just after.
func (c *checkout) choose(calls []call) int {
	first := slices.IndexFunc(calls, func(one call) bool {
		return !one.needsSpace && strings.Contains(one.path, safewrite.StagePrefix) ||
			!one.needsSpace && strings.HasPrefix(one.path, c.Dir+"/")
	})
	if first < 0 || c.random.IntN(3) == 0 {
		first = 0
	}
	return first + c.random.IntN(len(calls)-first)
}

func (c *checkout) kept() state {
	return readAll(c.t, safewrite.Replaced(c.Env["TEMPER_HOME"], ""))
}

// keepsAll wants each line of the user's to be in place, and each file that is not as it was to be kept.
func (c *checkout) keepsAll(before, now state) {
	c.t.Helper()
	for _, line := range c.users {
		wasStaged := strings.Contains(before[gitsPart], line)
		if !now.has(line) || wasStaged != strings.Contains(now[gitsPart], line) {
			c.t.Errorf("%s is lost, or has changed between staged and not:\n%s", line, now.differences(before))
		}
	}
	kept := slices.Collect(maps.Values(c.kept()))
	for name, was := range before {
		if name != gitsPart && now[name] != was && !strings.HasPrefix(was, "d") && !slices.Contains(kept, was) {
			c.t.Errorf("what %s held is not kept: %q", name, was)
		}
	}
}

// keepsSave wants the save in place, or kept where Temper says. Nothing else of the user's may have moved.
func (c *checkout) keepsSave(outcome rig.Outcome, story string) {
	c.t.Helper()
	now, named := c.state(true), strings.Contains(outcome.Stderr, "is kept in")
	for _, line := range append(c.users, savedLine) {
		if !now.has(line) && (!named || !c.kept().has(line)) {
			c.t.Errorf("%s\n%q is lost", story, line)
		}
	}
}

// runWith runs a command with a fault at one of its calls, and returns the calls.
// A watch is stopped after its first task.
func (c *checkout) runWith(args []string, fault string, at int) (calls []call, _ rig.Outcome) {
	c.t.Helper()
	cmd := c.Command(args...)
	stdout, stderr := &output{}, &output{}
	if args[0] == "watch" {
		stop := func() { _ = cmd.Process.Signal(syscall.SIGINT) }
		stdout.on, stdout.do, stderr.on, stderr.do = "\n", stop, "notice", stop
	}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	journals, saved := filepath.Join(c.Env["TEMPER_HOME"], "writes"), false
	// SIGQUIT has Temper print where it hangs.
	hung := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	err := trace(cmd, func(one call) syscall.Errno {
		// A watch's task is no part of its write.
		if _, err := os.Stat(journals); err != nil && args[0] == "watch" {
			return 0
		}
		calls = append(calls, one)
		switch here := len(calls) - 1; {
		case fault == fullDisk && here >= at && one.needsSpace:
			return syscall.ENOSPC
		case here != at:
		case fault == badDisk:
			return syscall.EIO
		case fault == crash || fault == kill:
			killTemper(cmd, fault == crash)
		case fault == save:
			c.save()
			saved = true
		}
		return 0
	})
	if err != nil {
		c.t.Fatal(err)
	}
	if !hung.Stop() {
		c.t.Fatalf("it hangs after %s at call %d:\n%s\n%s", fault, at, stdout, stderr)
	}
	if fault == save && !saved {
		c.save()
	}
	return calls, rig.Outcome{Exit: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// save adds a line to a shared file, in place or through a new file, as editors do either.
func (c *checkout) save() {
	file := filepath.Join(c.Dir, c.shared[c.random.IntN(len(c.shared))])
	text, _ := os.ReadFile(file) // It may be out of its place for a moment.
	target := file
	if c.random.IntN(2) == 0 {
		target = c.InHome("editor's draft")
	}
	err := os.WriteFile(target,
		[]byte(strings.Replace("\n"+string(text), "\n7\n", "\n7\n"+savedLine+"\n", 1)[1:]), 0o644)
	if !strings.Contains(string(text), "\n7\n") {
		err = os.WriteFile(target, append(text, "# "+savedLine+"\n"...), 0o644)
	}
	if err == nil {
		err = os.Rename(target, file)
	}
	if err != nil {
		c.t.Error(err)
	}
}

func killTemper(cmd *exec.Cmd, withWatchdog bool) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", cmd.Process.Pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			name, _ := os.ReadFile("/proc/" + child + "/cmdline")
			if pid, _ := strconv.Atoi(child); withWatchdog && strings.Contains(string(name), "watchdog") {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
	_ = cmd.Process.Kill()
}

// An output keeps what a program prints, and calls do once that has the text on.
type output struct {
	strings.Builder
	on   string
	do   func()
	once sync.Once
}

func (o *output) Write(text []byte) (int, error) {
	o.Builder.Write(text)
	if o.do != nil && strings.Contains(o.String(), o.on) {
		o.once.Do(o.do)
	}
	return len(text), nil
}
