package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/task"
)

// The exit codes.
const (
	exitOK       = 0
	exitError    = 1
	exitInvalid  = 2
	exitApproval = 3
	exitConflict = 4
	exitNothing  = 5
	exitHigh     = 6
	exitCritical = 7
	exitNotDone  = 8
	exitStopped  = 130
)

func problemExit(kind task.ProblemKind) int {
	return map[task.ProblemKind]int{
		task.Failure: exitError, task.BadInput: exitInvalid, task.ApprovalNeeded: exitApproval,
		task.Conflict: exitConflict, task.NothingRecorded: exitNothing,
	}[kind]
}

// receiptExit is statusExit, but that config files which never became valid are a failed validation.
func receiptExit(r record.Receipt) int {
	if r.Change != nil && (r.Status == task.MaxIterations || r.Status == task.Stalled) {
		return exitInvalid
	}
	if r.Error != "" {
		return exitError
	}
	return statusExit(r.Status)
}

func statusExit(status task.Status) int {
	switch status {
	case task.Completed, task.Unchanged:
		return exitOK
	case task.NeedsReview, task.AwaitingApproval:
		return exitApproval
	case task.Cancelled, task.Interrupted:
		return exitStopped
	case task.Errored:
		return exitError
	default:
		return exitNotDone
	}
}

func standingExit(standing coding.VerifyStatus) int {
	switch standing {
	case coding.VerifyVerified, coding.VerifyAccepted:
		return exitOK
	case coding.VerifyNeedsReview:
		return exitApproval
	default:
		return exitInvalid
	}
}

// untilSignalled returns a context that the first signal cancels. A second Ctrl-C exits at once,
// which is as safe as any crash: the supervisors end the task's processes, and its work is recovered.
func untilSignalled() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // As it is under nohup.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		for received := range signals {
			switch {
			case received == syscall.SIGHUP:
				cancel(task.Ending{Status: task.Interrupted, Reason: "the terminal was closed"})
			case received == syscall.SIGINT && ctx.Err() != nil:
				os.Exit(exitStopped)
			default:
				cancel(task.Ending{Status: task.Cancelled, Reason: "stopped by a signal (" + received.String() + ")"})
			}
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel(nil)
	}
}

// outliveReaders keeps a task going when whatever reads its progress goes away.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
