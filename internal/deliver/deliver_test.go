package deliver_test

import (
	"strings"
	"testing"

	at "temper/internal/app/apptest"
	"temper/internal/deliver"
	"temper/internal/task"
)

func TestMain(m *testing.M) { at.Main(m) }

// delivered returns a task whose work is on its branch.
func delivered(w *at.World) (deliver.Deliverer, *task.Task) {
	found := w.Find(w.Run(at.Solve).TaskID)
	return found.Scope.Deliverer(), found.Task
}

func TestACommitHasNoneOfTheUsersEditsAndIsMadeOnce(t *testing.T) {
	w := at.New(t)
	w.Write("notes", "uncommitted\n")
	d, done := delivered(w)
	at.Same(t, "answer", w.Sh("git diff --name-only main "+done.Delivered.Branch))
	at.Same(t, done.Delivered, at.Must(d.Deliver(t.Context(), done)))
}

func TestABranchThatAPersonHasMovedIsNotOverwritten(t *testing.T) {
	w := at.New(t)
	d, done := delivered(w)
	branch := done.Delivered.Branch
	theirs := w.Sh("git switch -q " +
		branch + "; git commit -q --allow-empty -m mine; git rev-parse HEAD; git switch -q -")
	at.Same(t, true, at.Must(d.Amended(t.Context(), done)))
	at.Same(t, branch+"-2", at.Must(d.Deliver(t.Context(), done)).Branch)
	at.Same(t, theirs, w.Sh("git rev-parse "+branch))
}

func TestAMergeGoesAroundStagedEdits(t *testing.T) {
	w := at.New(t)
	d, done := delivered(w)
	w.Sh("echo staged >notes; git add notes")
	plan := at.Must(d.PlanMerge(t.Context(), done, done.Delivered.Commit, true))
	if err := d.Merge(t.Context(), done, plan); err != nil {
		t.Fatal(err)
	}
	at.Same(t, "right\nA  notes", w.Sh("git show HEAD:answer; git status --short"))
	at.Same(t, true, at.Must(d.IsMerged(t.Context(), done)))
}

func TestAMergeThatConflictsChangesNothing(t *testing.T) {
	w := at.New(t)
	d, done := delivered(w)
	w.Write("answer", "mine\n")
	const state = "git rev-parse HEAD; git status --short; cat answer"
	before := w.Sh(state)
	plan := at.Must(d.PlanMerge(t.Context(), done, done.Delivered.Commit, true))
	at.Refused(t, d.Merge(t.Context(), done, plan), "nothing was merged")
	at.Same(t, before, w.Sh(state))
}

func TestABranchIsNamedAfterTheFirstWordsOfItsGoal(t *testing.T) {
	for goal, want := range map[string]string{
		"Fix the date/time tests!":       "temper/fix-the-date-time-tests-1a2b",
		"Größe ändern ~^: ..":            "temper/größe-ändern-1a2b",
		"???":                            "temper/1a2b",
		strings.Repeat("abcdefghi ", 20): "temper/" + strings.Repeat("abcdefghi-", 4) + "1a2b",
	} {
		named := &task.Task{ID: "1a2b", Spec: task.Spec{Goal: goal}}
		named.Spec.Workspace.BranchPrefix = "temper/"
		at.Same(t, want, deliver.BranchName(named))
	}
}
