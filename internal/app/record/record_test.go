package record_test

import (
	"slices"
	"strings"
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/app/record"
	"temper/internal/task"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestATaskIsFoundByItsIDAPrefixOrLast(t *testing.T) {
	w := at.New(t)
	first, second := w.Run(at.Claim), w.Run(at.Solve)
	at.Same(t, first.TaskID, w.Find(first.TaskID[:6]).ID)
	at.Same(t, second.TaskID, w.Find("last").ID)
	if _, err := record.Find(t.Context(), w.User(), "ffffffffff"); !record.IsUnknownTask(err) {
		t.Errorf("an unknown id gave %v", err)
	}
	resumable := at.Must(record.List(t.Context(), w.User(), record.Listing{Resumable: true}))
	if len(resumable) != 1 || resumable[0].TaskID != first.TaskID {
		t.Errorf("resumable are %+v", resumable)
	}
	at.Holds(t, at.Must(record.DiffOf(t.Context(), w.User(), "last", false)).Patch, "-wrong", "+right")
}

func TestATaskThatNobodyHoldsIsNotShownAsRunning(t *testing.T) {
	w := at.New(t)
	found := w.Find(w.Run(at.Claim).TaskID)
	lease := at.Must(found.Take(t.Context()))
	found.Ending = task.Ending{Status: task.Running}
	if err := lease.Save(found.Task, found.Event()); err != nil {
		t.Fatal(err)
	}
	at.Same(t, task.Running, w.Find("last").Status)
	lease.Release()
	at.Same(t, task.Interrupted, w.Find("last").Status)
}

func TestAReceiptMasksWhatHasSinceBecomeASecret(t *testing.T) {
	w := at.New(t)
	w.Run("echo the word is open-sesame-4410; " + at.Solve)
	w.Env["DOOR_PASSWORD"] = "open-sesame-4410"
	at.Holds(t, at.Must(record.Show(t.Context(), w.User(), "last")).Output, "the word is", "!open-sesame")
}

func TestALongLogComesWholeAndInOrder(t *testing.T) {
	w := at.New(t)
	w.Run("seq 450; " + at.Solve)
	var said []string
	at.Same(t, nil, record.Logs(t.Context(), w.User(), "last", false, func(e task.Event) error {
		said = append(said, e.Text)
		return nil
	}))
	at.Holds(t, strings.Join(slices.DeleteFunc(said, func(text string) bool {
		return strings.Trim(text, "0123456789") != "" || text == ""
	}), "\n"), w.Sh("seq 450"))
}
