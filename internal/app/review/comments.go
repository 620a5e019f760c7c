package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

// Comments returns those on a task that have not been sent, oldest first.
func Comments(ctx context.Context, f record.Found) ([]task.Comment, error) {
	return f.Scope.Store.Comments.List(ctx, f.ID)
}

// Comment keeps a comment until the next SendBack. With the ID of an earlier one, it replaces that.
func Comment(ctx context.Context, u *scope.User, ref string, c task.Comment) error {
	const longestQuote, longestName = 300, 1000
	f, err := record.Find(ctx, u, ref)
	if err != nil {
		return err
	}
	mask := f.Scope.Mask
	c.ID, c.Author = cmp.Or(c.ID, task.NewID()), u.Actor().Name
	c.Quote, c.Text = mask(task.Headline(c.Quote, longestQuote)), mask(strings.TrimSpace(c.Text))
	switch {
	case !record.ReceiptOf(u, f.Task).TakesGuidance():
		return task.Invalid("task "+f.ID+" takes no more comments", "")
	case c.Text == "":
		return task.Invalid("the comment is empty", "")
	case len(c.Text) > tasks.MaxGuidance/4:
		return task.Invalid(fmt.Sprintf("the comment is longer than the limit of %d KB", tasks.MaxGuidance/4>>10), "")
	case c.Path == "" || c.Line < 1 || len(c.Path)+len(c.ID) > longestName:
		return task.Invalid("the comment names no line of a file", "")
	}
	return u.Store.Comments.Put(ctx, f.ID, c)
}

// Uncomment takes back a comment that has not been sent.
func Uncomment(ctx context.Context, u *scope.User, ref, id string) error {
	f, err := record.Find(ctx, u, ref)
	if err != nil {
		return err
	}
	return u.Store.Comments.Remove(ctx, f.ID, id)
}

// SendBack tells a task some text and all of its comments, as one follow-up. If that fails, the comments stay.
func SendBack(ctx context.Context, u *scope.User, ref, text string) (record.Receipt, error) {
	f, err := record.Find(ctx, u, ref)
	if err != nil {
		return record.Receipt{}, err
	}
	comments, err := Comments(ctx, f)
	if err != nil {
		return record.Receipt{}, err
	}
	r, err := tasks.Tell(ctx, u, f.ID, guidanceOf(text, comments))
	if err != nil {
		return r, err
	}
	for _, c := range comments {
		if err := u.Store.Comments.Remove(context.WithoutCancel(ctx), f.ID, c.ID); err != nil {
			return r, fmt.Errorf("the comments were sent, but are still listed: %w", err)
		}
	}
	return r, nil
}

func guidanceOf(text string, comments []task.Comment) string {
	parts := []string{strings.TrimSpace(text)}
	if len(comments) > 0 {
		parts = append(parts, "Act on each of these comments on your change:")
	}
	for _, c := range comments {
		parts = append(parts, c.Place()+"\n> "+c.Quote+"\n"+c.Text)
	}
	return strings.TrimSpace(strings.Join(parts, "\n\n"))
}
