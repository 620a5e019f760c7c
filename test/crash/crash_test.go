// Package crash kills Temper at seeded random moments, and holds it to losing nothing.
package crash

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"temper/internal/app/record"
	"temper/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const kills = 50

// The agent takes the next of three steps, going by the files alone, and each time leaves behind
// a process that has detached itself. That process can be told by its arguments, which name the home folder.
const agent = `( sh -c 'sleep 300; :' "$HOME/stray" >/dev/null 2>&1 & )
for step in one two three; do
	[ -e $step ] || { sleep 0.02; touch $step; sleep 0.02; break; }
done`

func newRepo(t *testing.T) (*rig.Repo, []string) {
	t.Helper()
	r := rig.NewRepo(t, rig.Files{"test.sh": "test -e three", "notes": "committed\n"})
	r.Sh("echo staged >>notes; git add notes; echo unstaged >>notes; echo untracked >draft")
	return r, []string{"run", "take three steps", "--agent-command", r.Agent(agent), "--check", "sh test.sh"}
}

func TestKillAndResume(t *testing.T) {
	r, run := newRepo(t)
	start := time.Now()
	want, outcome := r.Receipt(run...)
	whole := time.Since(start)
	if !want.Verified {
		t.Fatal(outcome)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for n := range kills {
		moment := time.Duration(random.Float64() * float64(whole))
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			r, run := newRepo(t)
			before := r.State()
			if killAfter(t, r, run, moment) {
				run = []string{"resume", "last"}
			}
			got, outcome := r.Receipt(run...)
			if summary(r, got) != "completed true fixed: one three two" ||
				got.Tree != want.Tree || got.Iterations > want.Iterations {
				t.Errorf("killed after %s: %s\n%s", moment, summary(r, got), outcome)
			}
			awaitNoStrays(t, r)
			if r.State() != before {
				t.Errorf("killed after %s, the checkout went from\n%s\nto\n%s", moment, before, r.State())
			}
		})
	}
}

// killAfter starts Temper and kills it, and reports whether it had got as far as storing a task.
func killAfter(t *testing.T, r *rig.Repo, args []string, moment time.Duration) bool {
	t.Helper()
	killed := r.Command(args...)
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	time.Sleep(moment)
	_, _ = killed.Process.Kill(), killed.Wait()
	awaitNoStrays(t, r)
	const nothingRecorded = 5
	return r.Temper("show").Exit != nothingRecorded
}

// summary has the verdict, and the files that the one task branch changes.
func summary(r *rig.Repo, receipt record.Receipt) string {
	files := r.Sh(`git diff --name-only main "$(git branch --list --format='%(refname)' 'temper/*')" | xargs`)
	return fmt.Sprintf("%s %t %s: %s", receipt.Status, receipt.Verified, receipt.Proof, files)
}

// commandLines returns those of all processes. A small Linux system has no ps.
func commandLines() ([]byte, error) {
	if runtime.GOOS != "linux" {
		return exec.Command("ps", "-Aww", "-o", "args").Output()
	}
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	var all []byte
	for _, file := range files {
		line, _ := os.ReadFile(file) // The process may have ended.
		all = append(all, bytes.ReplaceAll(line, []byte{0}, []byte{' '})...)
		all = append(all, '\n')
	}
	return all, err
}

func awaitNoStrays(t *testing.T, r *rig.Repo) {
	t.Helper()
	for patience := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		all, err := commandLines()
		if err == nil && !strings.Contains(string(all), r.Home) {
			return
		}
		if time.Now().After(patience) {
			t.Fatalf("a process of the task is still running (%v):\n%s", err, all)
		}
	}
}
