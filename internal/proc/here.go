package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// ExecHere is Shell.Exec for a process that is itself a supervisor, such as the first one in a sandbox.
// It must have no other children. If ctx ends first, the command is ended and its exit code says so.
func ExecHere(ctx context.Context, cmd Command) (int, error) {
	streams, err := connect(cmd)
	if err != nil {
		return 0, fmt.Errorf("make the pipes for a command: %w", err)
	}
	defer streams.drain(drainTime)
	exits := make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	defer signal.Stop(exits)

	c := child{request: request{Argv: cmd.Argv, Dir: cmd.Dir, Env: cmd.Env}, handedOver: streams.handedOver}
	for _, file := range streams.theirs {
		c.stdio = append(c.stdio, file.Fd())
	}
	reply := run(c, exits, ctx.Done())
	if reply.Error != "" {
		return 0, errors.New(reply.Error)
	}
	return reply.Exit, nil
}
