package admin_test

import (
	"fmt"
	"testing"
	"time"

	"temper/internal/app/admin"
	at "temper/internal/app/apptest"
	"temper/internal/proc"
)

func TestMain(m *testing.M) { at.Main(m) }

func TestAStoredSecretIsShownOnlyOnRequestAndMaskedElsewhere(t *testing.T) {
	const value = "stored-and-private-6617"
	w := at.New(t)
	at.Must(admin.SetSecret(w.User(), "DEPLOY", value))
	at.Holds(t, fmt.Sprint(at.Must(admin.GetSecret(w.User(), "DEPLOY", false))), "!"+value)
	at.Holds(t, fmt.Sprint(at.Must(admin.GetSecret(w.User(), "DEPLOY", true))), value)
	at.Holds(t, w.User().Mask("use "+value), "!"+value)
}

func TestABackupBringsTheTasksToAnotherHome(t *testing.T) {
	w := at.New(t)
	id := w.Run(at.Solve).TaskID
	backup := at.Must(admin.WriteBackup(t.Context(), w.User(), ""))
	w.Env = w.Env.With(proc.Env{"TEMPER_HOME": t.TempDir()})
	at.Must(admin.Restore(t.Context(), w.Caller, backup.File))
	at.Same(t, true, w.Find(id).Verified())
}

func TestPruningTakesMergedBranchesAndLeavesUndecidedOnes(t *testing.T) {
	w := at.New(t)
	merged, undecided := w.Run(at.Solve), w.Run("touch half")
	w.Sh("git merge -q " + merged.Branch)
	const branches = "git branch --list --format='%(refname:short)' 'temper/*'"
	asked := admin.PruneOptions{OlderThan: time.Nanosecond, DryRun: true}
	at.Same(t, []string{merged.Branch}, at.Must(admin.Prune(t.Context(), w.User(), asked)).Branches)
	at.Holds(t, w.Sh(branches), merged.Branch)

	asked.DryRun = false
	at.Must(admin.Prune(t.Context(), w.User(), asked))
	at.Same(t, undecided.Branch, w.Sh(branches))
}

func TestTheServersKeyLastsUntilItIsReplaced(t *testing.T) {
	w := at.New(t)
	first := at.Must(admin.ServerKey(w.User(), false)).Key
	at.Same(t, first, at.Must(admin.ServerKey(w.User(), false)).Key)
	at.Holds(t, at.Must(admin.ServerKey(w.User(), true)).Key, "!"+first)
}
