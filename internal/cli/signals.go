package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"temper/internal/cli/exit"
	"temper/internal/task"
)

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
				os.Exit(exit.Stopped)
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
