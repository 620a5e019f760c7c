// Package flow plays seeded days of work: tasks, follow-ups, the user's commits, updates, merges and kills.
package flow

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"temper/internal/app/record"
	"temper/internal/task"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

var days = flag.Int("days", 3, "how many seeds to play") //nolint:gochecknoglobals // A test's flag is parsed first.

// sum tells one state of the files from another.
const sum = `find . -name .git -prune -o -type f ! -name draft -exec cksum {} + | sort | cksum`

// Each wish names the library, which the user keeps renaming. The check notes all files on which it has passed.
const check = `for wish in wish-*; do test ! -e $wish || test -e "$(cat $wish)" || exit 1; done
` + sum + ` >>"$HOME/passed"`

// The agent grants each wish in its prompt, and lists it in a file that all others add to as well.
const agent = `for wish in $(grep -o 'grant wish-[0-9]*' "$PROMPT" | cut -c7-); do
	touch $wish; grep -qx $wish list || echo $wish >>list
done
for wish in wish-*; do echo lib-* >$wish; done
grep -v '^[<=>|]' list >kept; mv kept list
printf '<commit>\nGrant wishes\n</commit>\n'`

type day struct {
	*rig.Repo
	t      *testing.T
	random *rand.Rand
	count  int
	// owed are the files and mine the commits that main must have in the end.
	owed, mine []string
	diary      []string
}

func TestOnlyJudgedTreesLandAndNoWorkIsLost(t *testing.T) {
	for seed := range uint64(*days) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			d := &day{t: t, random: rand.New(rand.NewPCG(seed, 19))}
			d.Repo = rig.NewRepo(t, rig.Files{"test.sh": check, "lib-0": "library\n", "list": "first\n"})
			d.Write(rig.Files{".git/info/exclude": "draft\n", "draft": "mine\n"})
			defer func() {
				if t.Failed() {
					t.Log(strings.Join(d.diary, "\n"))
				}
			}()
			for range 30 {
				d.step()
			}
			d.finish()
		})
	}
}

func (d *day) step() {
	d.count++
	wish, open := fmt.Sprint("wish-", d.count), d.open()
	if len(open) == 0 || len(open) < 3 && d.random.IntN(3) == 0 {
		if d.temper("run", "grant "+wish, "--check", "sh test.sh", "--agent-command", d.Agent(agent)) == 0 {
			d.owed = append(d.owed, wish)
		}
		return
	}
	one := open[d.random.IntN(len(open))]
	switch d.random.IntN(8) {
	case 0, 1:
		if d.temper("tell", one.TaskID, "grant "+wish) == 0 {
			d.owed = append(d.owed, wish)
		}
	case 2:
		d.commit(fmt.Sprintf(`git mv lib-* lib-%[1]d
			for wish in $(git ls-files 'wish-*'); do echo lib-%[1]d >$wish; done`,
			d.count))
	case 3:
		d.commit(fmt.Sprintf("echo mine-%d >>list", d.count))
	case 4:
		d.temper("update", one.TaskID)
	case 5:
		if one.Branch != "" {
			d.Sh("git switch -q " + one.Branch)
			d.commit("echo lib-* >" + wish + "; git add " + wish)
			d.Sh("git switch -q main")
			d.owed = append(d.owed, wish)
		}
	default:
		d.temper("merge", one.TaskID)
	}
}

func (d *day) commit(script string) {
	d.diary = append(d.diary, script)
	d.mine = append(d.mine, d.Sh(script+"; git commit -qam mine; git rev-parse HEAD"))
}

// open returns the tasks that are not merged. Listing them also finishes any write that a kill has cut short.
func (d *day) open() (open []record.Receipt) {
	var all []record.Receipt
	if listed := d.Temper("list", "-n", "100", "-f", "json"); json.Unmarshal([]byte(listed.Stdout), &all) != nil {
		d.t.Fatal(listed)
	}
	for _, r := range all {
		if r.Disposition == "" {
			open = append(open, r)
		}
	}
	return open
}

// temper runs a command, and kills one in four.
func (d *day) temper(args ...string) int {
	if d.random.IntN(4) > 0 {
		return d.watching(args, func() int { return d.Temper(args...).Exit })
	}
	moment := time.Duration(d.random.IntN(400)) * time.Millisecond
	return d.watching(append(args, "(killed after "+moment.String()+")"), func() int {
		cmd := d.Command(args...)
		if err := cmd.Start(); err != nil {
			d.t.Fatal(err)
		}
		defer time.AfterFunc(moment, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait()
		d.open()
		return cmd.ProcessState.ExitCode()
	})
}

// watching fails the test if a command leaves files on main that no check has passed on.
func (d *day) watching(args []string, command func() int) int {
	before := d.Sh("git rev-parse main")
	exit := command()
	d.diary = append(d.diary, fmt.Sprint(exit, " ", args[:2], args[len(args)-1]))
	if dirty := d.Sh("git status --short"); dirty != "" {
		d.t.Fatalf("the checkout is not main:\n%s", dirty)
	}
	if d.Sh("git rev-parse main") != before && d.Sh(`grep -c "$(`+sum+`)" "$HOME/passed" || true`) == "0" {
		d.t.Fatal("main has a tree that was not judged")
	}
	return exit
}

// finish lands every task, with Temper's commands alone.
func (d *day) finish() {
	for _, r := range d.open() {
		for _, name := range []string{"update", "merge"} {
			args := []string{name, r.TaskID}
			d.watching(args, func() int {
				if now, _ := d.Receipt("show", r.TaskID); now.Disposition == task.Merged {
					return 0
				}
				outcome := d.Temper(args...)
				if outcome.Exit != 0 {
					d.t.Fatalf("%s: %s", args, outcome)
				}
				return 0
			})
		}
		d.owed = append(d.owed, strings.TrimPrefix(r.Prompt, "grant "))
	}
	d.Sh("sh test.sh; grep -qx mine draft; ! grep '^[<=>]' list; ls " + strings.Join(d.owed, " "))
	for _, commit := range d.mine {
		d.Sh("git merge-base --is-ancestor " + commit + " main")
	}
}
