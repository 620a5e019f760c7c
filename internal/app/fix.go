package app

import (
	"context"
	"fmt"
	"path/filepath"

	"temper/internal/engine"
	"temper/internal/proc"
	"temper/internal/task"
)

// A tidied agent has the project's fix commands, such as a formatter, run on what each of its turns leaves.
type tidied struct {
	engine.Agent
	job *job
}

func (t tidied) Turn(ctx context.Context, turn task.Turn) (task.Reply, error) {
	reply, err := t.Agent.Turn(ctx, turn)
	j := t.job
	for _, command := range j.task.Spec.Verify.Fix {
		if err != nil {
			break
		}
		turn.Observe(task.Event{Kind: task.EventCheck, Text: "fixing with " + command})
		var exit int
		output := &proc.Tail{Max: 500}
		exit, err = j.space.Exec(ctx, proc.Command{Argv: proc.Script(command), Dir: filepath.Join(j.space.Root(), j.task.Origin.Dir), Stdout: output})
		// What a fixer cannot mend is for the checks to find.
		if err == nil && exit != 0 {
			turn.Observe(task.Event{Kind: task.EventNotice, Text: fmt.Sprintf("%s ended with exit code %d\n%s", command, exit, output)})
		}
	}
	return reply, err
}
