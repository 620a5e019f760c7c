package bot

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"temper/internal/app/coding"
	"temper/internal/bot/command"
	"temper/internal/bot/diff"
	"temper/internal/bot/marker"
	"temper/internal/bot/prompt"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

// readOnly returns the request for an agent that can change nothing.
func (j *commandJob) readOnly(goal string) coding.Request {
	w := j.work
	return coding.Request{
		Sources: coding.Sources{Goal: goal}, ReadOnly: true,
		Caps: w.Caps, CheckOptions: coding.CheckOptions{SandboxOptions: w.SandboxOptions},
		Model: w.Model, Agent: w.Agent, Command: w.Command,
		Instructions: w.Instructions, NoInstructions: w.NoInstructions,
	}
}

// answer has an agent answer a question or write a plan, and posts that where it was asked for.
func (j *commandJob) answer(ctx context.Context) (Outcome, error) {
	t := j.promptData()
	if err := j.readForAnswer(ctx, &t); err != nil {
		return Outcome{}, err
	}
	request := j.readOnly(prompt.Render(string(j.Verb), t))
	last, err := j.lastLegacy(ctx)
	if err != nil {
		return Outcome{}, err
	}
	// The agent that did the work knows why.
	if j.findTask(ctx, last.Task) != nil {
		request.From, request.Commit = last.Task, j.Start
	}
	r, err := j.runAttached(ctx, string(j.Verb), request)
	if err != nil {
		return Outcome{}, err
	}
	if !r.Status.Done() && r.Status != task.Blocked {
		return j.stuck(r), nil
	}
	note := fmt.Sprintf("From reading %.12s. Nothing was changed or checked.", j.Start)
	var facts []string
	if j.Verb == command.Plan {
		note += fmt.Sprintf(" To have it carried out, reply `@%s approve`, or say what to do differently.", j.name())
		facts = marker.Legacy{State: marker.Plan, Task: r.TaskID}.Facts()
	}
	body := markdown.Rich(cmp.Or(r.Output, "The agent gave no answer.")) + "\n\n<sub>" + note + "</sub>"
	return Outcome{Result: Done, Summary: "Answered."}, j.postAnswer(ctx, body, facts)
}

// readForAnswer chooses the commit to read, and fills in what has been said and changed.
func (j *commandJob) readForAnswer(ctx context.Context, t *prompt.Data) error {
	branch, err := j.prepare(ctx)
	if err == nil {
		t.Quotes, err = j.conversation(ctx, j.Number, j.Author)
	}
	if err != nil {
		return err
	}
	if !j.IsPull {
		if j.Start == "" {
			j.Base, j.Start, err = j.fetchBase(ctx, branch)
		}
		return errors.Join(err, j.save())
	}
	pull, err := j.repo.Pull(ctx, j.Number)
	if err != nil {
		return err
	}
	changes, err := j.choosePullCommit(ctx, pull)
	if err != nil {
		return err
	}
	if text, _ := changes.Numbered(); text != "" {
		t.Diff = markdown.Fence("", task.Clip(text, diff.MaxBytes/4))
	}
	asked, found, err := j.threadAsked(ctx)
	if found {
		var quotes []prompt.Quote
		quotes, _, err = j.readThread(ctx, asked)
		t.Threads = []prompt.Thread{prompt.ThreadOf(asked, 1, quotes)}
	}
	return err
}

// threadAsked returns the thread that the command is from, if there is one.
func (j *commandJob) threadAsked(ctx context.Context) (_ forge.Thread, found bool, _ error) {
	if j.InThread == 0 {
		return forge.Thread{}, false, nil
	}
	threads, err := j.repo.Threads(ctx, j.Number)
	for _, one := range threads {
		if one.Has(j.InThread) {
			return one, true, nil
		}
	}
	return forge.Thread{}, false, err
}

// postAnswer posts in the thread of the question, or else in the conversation. A plan always goes there.
func (j *commandJob) postAnswer(ctx context.Context, body string, facts []string) error {
	asked, found, err := j.threadAsked(ctx)
	if err != nil {
		return err
	}
	if found && j.Verb == command.Answer {
		return j.replyOnce(ctx, asked, body, seenFact(j.InThread))
	}
	_, err = j.commentOnce(ctx, body, facts...)
	return err
}
