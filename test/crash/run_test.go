package crash

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"temper/test/rig"
)

// stepAgent notes that it was called, insists on the files of the steps that it needs, and leaves its own.
const stepAgent = `set -- $(sed -n 's/^make //p' "$PROMPT")
echo $1 >>"$HOME/calls"
own=$1; shift
for need; do test -e $need; done
touch $own`

// newWorkflow returns a repository, and the arguments that run a random graph of the steps s0, s1 and so on in it.
func newWorkflow(t *testing.T, random *rand.Rand, steps int) (*rig.Repo, []string) {
	t.Helper()
	var text strings.Builder
	text.WriteString("name: random\nsteps:\n")
	for i := range steps {
		var needs []string
		for j := range i {
			if random.IntN(3) == 0 {
				needs = append(needs, fmt.Sprint("s", j))
			}
		}
		fmt.Fprintf(&text, "- {name: s%d, prompt: make s%[1]d %s, depends_on: [%s]}\n", i, strings.Join(needs, " "),
			strings.Join(needs, ", "))
	}
	r := rig.NewRepo(t, rig.Files{"notes": "committed\n"})
	file := filepath.Join(r.Home, "workflow.yaml")
	r.Write(rig.Files{file: text.String()})
	return r, []string{"workflow", "run", file, "--agent-command", r.Agent(stepAgent), "--check", "test -e notes"}
}

func TestKilledWorkflowRepeatsNoFinishedStep(t *testing.T) {
	const steps, kills = 5, 16
	r, run := newWorkflow(t, rand.New(rand.NewPCG(0, 0)), steps)
	start := time.Now()
	want, outcome := r.Receipt(run...)
	whole := time.Since(start)
	if !want.Verified {
		t.Fatal(outcome)
	}
	for seed := range uint64(kills) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 1))
			r, run := newWorkflow(t, random, steps)
			before, moment := r.State(), time.Duration(random.Float64()*float64(whole))
			var finished []string
			if killAfter(t, r, run, moment) {
				killed, _ := r.Receipt("show")
				for _, step := range killed.Steps {
					if step.Iterations > 0 {
						finished = append(finished, step.Name)
					}
				}
				run = []string{"workflow", "resume", "last"}
			}
			r.Sh(`: >"$HOME/calls"`)
			got, outcome := r.Receipt(run...)
			calls := strings.Fields(r.Sh(`cat "$HOME/calls"`))
			if !got.Verified || r.Sh("git rev-parse "+got.Branch+"^{tree}") != want.Tree || r.State() != before {
				t.Errorf("killed after %s:\n%s", moment, outcome)
			}
			if len(calls)+len(finished) != steps ||
				slices.ContainsFunc(calls, func(name string) bool { return slices.Contains(finished, name) }) {
				t.Errorf("killed after %s with %v finished, it went on with %v", moment, finished, calls)
			}
		})
	}
}

func TestThirtyTwoTasksAtOnce(t *testing.T) {
	const tasks = 32
	r := rig.NewRepo(t, rig.Files{"notes": "committed\n"})
	// No agent ends before all have begun.
	agent := r.Agent(stepAgent + fmt.Sprintf("\nuntil test -e \"$HOME/prompt.%d\"; do sleep 0.2; done", tasks))
	args := []string{"parallel", "--workers", fmt.Sprint(tasks), "--agent-command", agent, "--check", "test -e notes"}
	for i := range tasks {
		args = append(args, "--task", fmt.Sprint("make s", i))
	}
	got, outcome := r.Receipt(args...)
	if !got.Verified || len(got.Files) != tasks ||
		got.Iterations != tasks || r.Sh("git branch | wc -l | xargs") != fmt.Sprint(tasks+2) {
		t.Error(outcome)
	}
	r.Sh("git fsck --no-dangling")
}
