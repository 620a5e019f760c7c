package tasks_test

import (
	"sync"
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestUnfinishedWorkIsMergedOnlyWithAYes(t *testing.T) {
	w := at.New(t)
	w.Run("echo half >answer")
	if _, err := tasks.Merge(t.Context(), w.User(), "last"); err == nil {
		t.Error("it was merged unasked")
	}
	at.Same(t, "wrong", w.Sh("cat answer"))
	w.Yes = true
	at.Same(t, task.Merged, at.Must(tasks.Merge(t.Context(), w.User(), "last")).Disposition)
	at.Same(t, "half", w.Sh("cat answer"))
}

func TestDiscardedWorkCanStillBeMerged(t *testing.T) {
	w := at.New(t)
	w.Run(at.Solve)
	at.Must(tasks.Discard(t.Context(), w.User(), "last"))
	at.Same(t, "", w.Sh("git branch --list 'temper/*'"))
	w.Yes = true
	at.Must(tasks.Merge(t.Context(), w.User(), "last"))
	at.Same(t, "right", w.Sh("cat answer"))
}

func TestGuidanceSetsATaskGoingThatHadStopped(t *testing.T) {
	w := at.New(t)
	w.Run("if grep -q 'try the obvious'; then " + at.Solve + "; else touch tried; fi")
	r, resumed, err := tasks.TellAndStay(t.Context(), w.User(), "last", "try the obvious")
	if err != nil || !resumed || !r.Verified {
		t.Errorf("resumed: %t, %v, %+v", resumed, err, r)
	}
}

func TestACancelledTaskKeepsItsWork(t *testing.T) {
	w := at.New(t)
	var running sync.WaitGroup
	defer running.Wait()
	w.Sh("mkfifo ~/working")
	running.Go(func() { w.Run("echo half >answer; echo >~/working; sleep 60") })
	w.Sh("cat ~/working")
	receipt := at.Must(tasks.Cancel(t.Context(), w.User(), "last"))
	at.Same(t, task.Cancelled, receipt.Status)
	at.Same(t, "half", w.Sh("git show "+receipt.Branch+":answer"))
}
