package bot

import (
	"context"
	"time"

	"temper/internal/markdown"
	"temper/internal/task"
)

// A saying is what someone wrote, as a person saw it.
type saying struct{ Who, Text string }

const (
	// mostSayings and longestSaying bound what a conversation adds to a prompt. The newest are kept.
	mostSayings   = 40
	longestSaying = 8 << 10
)

// admit returns something that was written, if it may reach the agent. That is so for people with write access,
// and for what the author had last edited before the order was given.
func (j *job) admit(ctx context.Context, login, body, author string, edited time.Time) ([]saying, error) {
	admitted := login == author && !edited.After(j.At) && !j.is(login)
	if !admitted {
		if may, err := j.mayWrite(ctx, login); err != nil || !may {
			return nil, err
		}
	}
	if text := markdown.Visible(body); text != "" && j.facts(login, body) == nil {
		return []saying{{login, task.Clip(text, longestSaying)}}, nil
	}
	return nil, nil
}

// conversation returns what may reach the agent of the comments up to the order, but for commands.
func (j *job) conversation(ctx context.Context, number int, author string) (sayings []saying, _ error) {
	comments, err := j.repo.Comments(ctx, number)
	for _, c := range comments {
		if c.Created.After(j.At) || j.facts(c.Author, c.Body) != nil {
			continue
		}
		said, err := j.admit(ctx, c.Author, c.Body, author, c.Updated)
		if err != nil {
			return nil, err
		}
		if said == nil {
			continue
		} else if verb, _ := j.command(c.Body, j.Order); verb == "" {
			sayings = append(sayings, said...)
		}
	}
	return sayings[max(len(sayings)-mostSayings, 0):], err
}
