package safewrite

import (
	"context"
	"fmt"
	"io"
	"os"

	"temper/internal/proc"
	"temper/internal/task"
)

// watchdogName is the watchdog's argv[0].
const watchdogName = "temper-write-watchdog"

// startWatchdog starts a process that recovers at once if this one is killed. Without it, the folder would stay
// half written until the next Temper command.
func (w *Writer) startWatchdog() (dismiss func(), err error) {
	return proc.Watchdog([]string{watchdogName, w.Root, w.State}, w.Env)
}

// RecoverIfAsked becomes a write's watchdog if this process was started as one, and then never returns.
// Every program that writes calls it first, test binaries too.
func RecoverIfAsked() {
	if os.Args[0] != watchdogName {
		return
	}
	say := func(text string) { fmt.Fprintln(os.Stderr, "temper:", task.Printable(text)) }
	_, _ = io.Copy(io.Discard, os.Stdin)
	folder := Folder{Root: os.Args[1], State: os.Args[2], Env: proc.ParseEnv(os.Environ()), Notify: say}
	if err := folder.Recover(context.Background()); err != nil {
		say(err.Error())
		os.Exit(1)
	}
	os.Exit(0)
}
