// Package tryout opens a task's result for a person to try: set up, with its services, in its sandbox.
//
// It takes no lease while they do, and changes nothing of the task unless they keep their edits. Edits that are not
// kept are saved as a patch, also those that a killed process has left.
package tryout

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/attach"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A Request says what to run in a task's result.
type Request struct {
	// Command is a program and its arguments. Without one, it is the user's shell.
	Command []string
	// Keep makes the edits part of the task, without a question.
	Keep    bool
	Sandbox coding.SandboxOptions
	Streams attach.Streams
	// Begin is called when the set-up is done, and the command is about to get the streams.
	Begin func()
	// Say is given each notice from then on. The terminal may be raw at that time.
	Say func(string)
}

// Shell runs a command in the result of a task, and returns its exit code.
func Shell(ctx context.Context, u *scope.User, ref string, r Request) (int, error) {
	f, err := find(ctx, u, ref)
	if err != nil {
		return 0, err
	}
	if err := refuseKeeping(ctx, f); err != nil && r.Keep {
		return 0, err
	}
	p, err := f.Scope.Project(ctx, scope.Source{})
	if err != nil {
		return 0, err
	}
	var begun atomic.Bool
	say := func(text string) { r.Say(p.Mask(text)) }
	config, err := coding.FolderOf(ctx, p, f.Task, r.Sandbox, func(event task.Event) {
		if begun.Load() {
			say(event.Text)
			return
		}
		event.Text = p.Mask(event.Text)
		p.Event(event)
	})
	if err != nil {
		return 0, err
	}
	p.Notice(saveAbandoned(ctx, f)...)
	v, err := newVisit(ctx, f)
	if err != nil {
		return 0, err
	}
	defer v.close()
	folder, err := open(ctx, v, config)
	if err != nil {
		return 0, errors.Join(err, v.forget())
	}
	defer folder.Close()

	r.Begin()
	begun.Store(true)
	if box := config.Sandbox; len(r.Command) == 0 {
		say(fmt.Sprintf("this is the result of task %s, until you exit; %s",
			f.ID, coding.DescribeSandbox(box.SandboxSpec)))
	}
	exit, runErr := attach.Run(ctx, folder, attach.Command{
		Argv: r.Command, Dir: folder.Dir(), Env: p.Env.Only("TERM", "COLORTERM", "NO_COLOR", "EDITOR", "VISUAL"),
		Streams: r.Streams, Notice: say,
	})
	mayAsk := ctx.Err() == nil
	ctx = context.WithoutCancel(ctx)
	edited, err := folder.Snapshot(ctx)
	if err != nil {
		return 0, errors.Join(runErr, fmt.Errorf("save your edits in %s: %w", folder.Root(), err))
	}
	return exit, errors.Join(runErr, v.end(ctx, edited, say, func(files string) bool {
		return r.Keep || mayAsk && refuseKeeping(ctx, f) == nil &&
			p.Confirm("you have changed "+files, "Keep that as part of task "+f.ID+"?", "") == nil
	}))
}

// find returns a task that has a result to open.
func find(ctx context.Context, u *scope.User, ref string) (record.Found, error) {
	f, err := record.Find(ctx, u, ref)
	switch {
	case err != nil:
		return f, err
	case f.Spec.Config != nil:
		return f, task.Invalid("task "+f.ID+" proposes config files, and has no folder to open", "temper diff "+f.ID)
	case f.Status.Held():
		return f, &task.Problem{
			Kind: task.Conflict, Cause: "task " + f.ID + " is still running",
			Try: "wait for it, or stop it with temper cancel " + f.ID,
		}
	}
	if err := f.RefuseCopy(u); err != nil {
		return f, err
	}
	return f, f.NeedCheckout()
}

// open returns a folder that has the visit's files and their dependencies, and whose services run.
func open(ctx context.Context, v *visit, config workspace.Config) (*workspace.Worktree, error) {
	folder, err := v.task.Scope.Checkout.ForPerson(ctx, v.chain(), config)
	if err != nil {
		return nil, err
	}
	err = folder.Restore(ctx, v.start)
	if err == nil {
		// Services start with the first command.
		_, err = folder.Exec(ctx, proc.Command{Argv: proc.Script(":"), Stdout: io.Discard})
	}
	if err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}
