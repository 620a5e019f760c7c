// Package exit has the exit codes, and says which one each outcome gets.
package exit

import (
	"os"
	"os/signal"
	"syscall"

	"temper/internal/app/check"
	"temper/internal/app/record"
	"temper/internal/scan"
	"temper/internal/task"
)

// The exit codes.
const (
	OK       = 0
	Error    = 1
	Invalid  = 2
	Approval = 3
	Conflict = 4
	Nothing  = 5
	High     = 6
	Critical = 7
	NotDone  = 8
	Stopped  = 130
)

// OfSeverity returns the exit code for a severity or a risk, where that is at the least level or above it.
func OfSeverity(level, least string) int {
	if least == "never" || check.SeverityRank(level) < check.SeverityRank(least) {
		return OK
	}
	if level == "critical" {
		return Critical
	}
	return High
}

// OfProblem returns the exit code for an error of this kind.
func OfProblem(kind task.ProblemKind) int {
	return map[task.ProblemKind]int{
		task.Failure: Error, task.BadInput: Invalid, task.ApprovalNeeded: Approval,
		task.Conflict: Conflict, task.NothingRecorded: Nothing,
	}[kind]
}

// OfReceipt is OfStatus, except that config files which never became valid count as a failed validation.
func OfReceipt(r record.Receipt) int {
	if r.Change != nil && (r.Status == task.MaxIterations || r.Status == task.Stalled) {
		return Invalid
	}
	if r.Error != "" {
		return Error
	}
	return OfStatus(r.Status)
}

// OfStatus returns the exit code for a task that has ended so.
func OfStatus(status task.Status) int {
	switch status {
	case task.Completed, task.Unchanged:
		return OK
	case task.NeedsReview, task.AwaitingApproval:
		return Approval
	case task.Cancelled, task.Interrupted:
		return Stopped
	case task.Errored:
		return Error
	default:
		return NotDone
	}
}

// IgnoreBrokenPipe keeps a task going when whatever reads its progress goes away.
func IgnoreBrokenPipe() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// OfScan returns the exit code for a scan's gravest finding, or for one that did not finish.
func OfScan(r check.ScanReport) int {
	if !r.Policy.Passed && r.Policy.Worst == "" {
		return Error
	}
	return map[scan.Severity]int{scan.High: High, scan.Critical: Critical}[r.Policy.Worst]
}
