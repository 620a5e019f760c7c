package bot

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"temper/internal/app/record"
	"temper/internal/app/tasks"
	"temper/internal/bot/command"
	"temper/internal/bot/intent"
	"temper/internal/bot/issuetree"
	"temper/internal/bot/marker"
	"temper/internal/markdown"
	"temper/internal/task"
)

// This file has the two sides of an exchange with an agent at work: its questions, and what people tell it.

// interpret gives a command the verb that it has in the light of what the bot last said. That may be none.
func (in intake) interpret(ctx context.Context) error {
	if in.Verb != command.Reply && in.Verb != command.Approve && (in.Verb != command.Solve || in.Text == "") {
		return nil
	}
	last, err := in.lastLegacy(ctx)
	if err != nil {
		return err
	}
	jobs, err := in.laneJobs(ctx, in.Subject())
	if err != nil {
		return err
	}
	// An earlier attempt at this intake may have queued a job itself.
	isAtWork := slices.ContainsFunc(jobs, func(l laneJob) bool {
		return l.Verb.ChangesCode() && l.id != deriveID(in.id, "work")
	})
	isFirstAfter := func(state string) bool { return last.State == state && !last.Posted.After(in.At) && !isAtWork }
	switch agrees := in.Verb == command.Approve || in.Intent == intent.Agree; {
	case in.Verb == command.Solve:
	case isFirstAfter(marker.Question) && (in.Verb == command.Reply || !in.IsPull):
		in.Verb = in.Change()
	case in.Unaddressed:
		in.Verb = ""
	case agrees && isFirstAfter(marker.Plan):
		in.Verb, in.Text = in.Change(), "The plan is approved, so carry it out.\n\n"+in.Text
	case in.Intent == intent.Agree:
		in.Verb = command.Nod
	case in.Verb == command.Reply && (isAtWork || last.IsUnfinished()):
		in.Verb = in.Change()
	}
	if in.Verb == command.Solve && last.Parent != "" {
		return in.passToParent(ctx, last)
	}
	return nil
}

// passToParent makes the answer on a sub-issue a command for the issue whose job has asked.
func (in intake) passToParent(ctx context.Context, question marker.Legacy) error {
	number, _ := strconv.Atoi(question.Parent) // The bot has written it.
	parent, err := in.repo.Issue(ctx, number)
	if err != nil || parent.Closed {
		return err
	}
	if err := in.repo.RemoveLabel(ctx, in.Number, in.Prefix+command.StuckLabel); unlessForbidden(err) != nil {
		return err
	}
	in.Number, in.Title, in.Body, in.Author, in.Step = number, parent.Title, parent.Body, parent.Author, question.Step
	return nil
}

// guide gives the command's text to the task that is at work on its subject, and reports whether there is one.
// Feedback in a thread waits for a job of its own, which answers there.
func (in intake) guide(ctx context.Context, jobs []laneJob) (heard bool, _ error) {
	if in.Verb != in.Change() || in.Text == "" || in.InThread != 0 || in.Step != "" || len(jobs) == 0 {
		return false, nil
	}
	if first := jobs[0]; first.Task == "" || first.Outcome != nil || first.cancelled {
		return false, nil
	}
	u, err := in.anyTask(ctx)
	if err != nil {
		return false, err
	}
	attached, err := in.attachedSince(ctx)
	if err != nil {
		return false, err
	}
	return tasks.Guide(ctx, u, jobs[0].Task, in.guidance(in.Text+attached))
}

// postQuestions asks what blocked agents need to know, each on its own issue. An edit would notify nobody.
func (j *commandJob) postQuestions(ctx context.Context) error {
	r := j.Outcome.Task
	if r == nil || j.account == nil {
		return nil
	}
	left := j.legacy(*j.Outcome)
	left.State = marker.Question
	if r.RunReceipt == nil {
		return j.postQuestion(ctx, j.Number, *r, left)
	}
	for _, step := range r.Tasks {
		left.Parent, left.Step = strconv.Itoa(j.Number), step.TaskID
		if err := j.postQuestion(ctx, issuetree.IssueOf(step), step, left); err != nil {
			return err
		}
	}
	return nil
}

func (j *commandJob) postQuestion(ctx context.Context, number int, r record.Receipt, left marker.Legacy) error {
	if r.Status != task.Blocked {
		return nil
	}
	// The label tells the webhook that a comment without a mention may be for the bot.
	if err := j.repo.AddLabel(ctx, number, j.Prefix+command.StuckLabel); unlessForbidden(err) != nil {
		return err
	}
	opening := "The agent needs an answer."
	if j.Sender != "" {
		opening = "@" + j.Sender + ", the agent needs an answer."
	}
	body := opening + "\n\n" + markdown.Rich(cmp.Or(r.Output, r.Reason)) +
		"\n\n<sub>Reply here, and it goes on with the work that it has done.</sub>"
	asking := &commandJob{Bot: j.Bot, id: deriveID(j.id, "question"), repo: j.repo}
	asking.Verb, asking.Number = j.Verb, number
	_, err := asking.commentOnce(ctx, body, left.Facts()...)
	return err
}
