package runner_test

import (
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/task"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestHooksRunInOrderAndTheLastOnesSeeTheEnding(t *testing.T) {
	w := at.New(t)
	w.Configure(`[hooks]
pre_run = 'echo before >>~/calls'
on_iteration = 'echo iteration >>~/calls'
on_error = 'echo error >>~/calls'
on_complete = 'echo "complete $TEMPER_VERIFIED" >>~/calls'
post_run = 'echo after >>~/calls'`)
	w.Run(at.Solve)
	at.Same(t, "before\niteration\ncomplete true\nafter", w.Sh("cat ~/calls"))
}

func TestAHookThatRefusesKeepsTheAgentFromStarting(t *testing.T) {
	w := at.New(t)
	w.Configure("hooks.pre_run = 'echo not today; false'")
	receipt := w.Run("touch ~/started; " + at.Solve)
	at.Same(t, task.Errored, receipt.Status)
	w.Sh("test ! -e ~/started")
}

func TestAResumedTaskGoesOnFromItsWork(t *testing.T) {
	w := at.New(t)
	stopped := w.Run("if [ -e half ]; then " + at.Solve + "; else touch half; fi")
	at.Same(t, task.MaxIterations, stopped.Status)
	more := runner.Resumption{Caps: task.Caps{MaxIterations: 2}}
	kind := coding.KindWith(coding.SandboxOptions{})
	resumed := at.Must(runner.Resume(t.Context(), w.Find("last"), more, runner.Options{}, kind))
	if resumed.TaskID != stopped.TaskID || !resumed.Verified || resumed.Iterations != 2 {
		t.Errorf("%+v", resumed)
	}
}

func TestAStepThatBuildsOnAFailedOneIsSkipped(t *testing.T) {
	w := at.New(t)
	w.Write("../flow.yaml", "name: flow\nsteps:\n- {name: a, prompt: one}\n- {name: b, prompt: two, depends_on: [a]}\n")
	request := at.Request("echo turn >>~/turns; touch started")
	request.Sources = coding.Sources{Workflow: w.Dir + "/../flow.yaml"}
	run := at.Must(coding.Run(t.Context(), w.Project(), request, runner.Options{}))
	at.Same(t, &record.StepCounts{TotalTasks: 2, Failed: 1, Skipped: 1}, run.StepCounts)
	at.Same(t, "turn", w.Sh("cat ~/turns"))
}
