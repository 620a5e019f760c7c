package bot

import (
	"context"

	"temper/internal/bot/command"
	"temper/internal/forge"
)

// route stores the commands in the job's event.
func (in intake) route(ctx context.Context) (err error) {
	events := []forge.Event{*in.Event}
	if in.Event.Vague && !in.isBot(in.Sender) {
		events, err = in.account.Clarify(ctx, *in.Event)
	}
	if err != nil {
		return err
	}
	for _, event := range events {
		var commands []command.Command
		if event.Kind == forge.Reviewed {
			commands, err = in.commandsInReview(ctx, event)
		} else {
			commands = in.router().For(event)
		}
		if err == nil {
			err = in.store(ctx, event.ID+" routed", commands...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// commandsInReview returns one revise for all changes that a review asks for, and a command for each other mention.
func (in intake) commandsInReview(ctx context.Context, event forge.Event) (commands []command.Command, _ error) {
	review, about := event.Review, command.About(event)
	if may, err := in.mayWrite(ctx, event.Sender); err != nil || !may || in.isBot(event.Sender) {
		return nil, err
	}
	threads, err := in.repo.Threads(ctx, about.Number)
	if err != nil {
		return nil, err
	}
	revise := about
	if review.RequestsChanges && in.isBot(about.Author) && !event.Issue.Closed {
		revise.Verb = command.Revise
	}
	heard := []command.Command{in.router().In(forge.Comment{Body: review.Body, Ref: review.Ref}, about, false)}
	for _, thread := range threads {
		for _, comment := range thread.Comments {
			if comment.Review == review.ID {
				heard = append(heard, in.router().InThread(comment, about))
			}
		}
	}
	for _, c := range heard {
		if c.Verb != command.Revise {
			commands = append(commands, c)
			continue
		}
		revise.Verb, revise.Refs = command.Revise, append(revise.Refs, c.Refs...)
		revise.InThread = max(revise.InThread, c.InThread)
		// The text of a review that asks for changes reaches the agent anyway.
		if !review.RequestsChanges {
			revise.Text += c.Text
		}
	}
	return command.Given(append(commands, revise)...), nil
}
