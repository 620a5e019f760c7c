package rig

import (
	"path/filepath"
	"strings"

	"temper/internal/app/record"
	"temper/internal/task"
)

// A Result is how a task ended, with all that Temper printed.
type Result struct {
	record.Receipt
	Outcome
}

// Ends runs Temper, and stops the test unless the task ends with the status.
func (r *Repo) Ends(status task.Status, args ...string) Result {
	r.t.Helper()
	receipt, outcome := r.Receipt(args...)
	if receipt.Status != status {
		r.t.Fatalf("want %s:\n%s", status, outcome)
	}
	return Result{receipt, outcome}
}

// Holds fails the test unless the text has each of the others. One that starts with ! it must not have.
func (r *Repo) Holds(text string, wanted ...string) {
	r.t.Helper()
	for _, want := range wanted {
		if rest, negated := strings.CutPrefix(want, "!"); negated == strings.Contains(text, rest) {
			r.t.Errorf("want %q of:\n%s", want, text)
		}
	}
}

// InHome returns a path in the user's home folder.
func (r *Repo) InHome(path ...string) string { return filepath.Join(r.Home, filepath.Join(path...)) }
