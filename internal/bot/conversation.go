package bot

import (
	"context"
	"time"

	"temper/internal/markdown"
	"temper/internal/task"
)

// A quote is what someone wrote, without the parts that a reader does not see.
type quote struct{ Who, Text string }

const (
	// maxQuotes and maxQuoteBytes bound what a conversation adds to a prompt. The newest are kept.
	maxQuotes     = 40
	maxQuoteBytes = 8 << 10
)

func (j *commandJob) mayWrite(ctx context.Context, login string) (bool, error) {
	if may, known := j.writers[login]; known || login == "" {
		return may, nil
	}
	may, err := j.repo.MayWrite(ctx, login)
	if err != nil {
		return false, err
	}
	if j.writers == nil {
		j.writers = map[string]bool{}
	}
	j.writers[login] = may
	return may, nil
}

// quoteIfAllowed returns a text as one quote, or nil if it must not reach the agent. A text is allowed if it is by
// someone with write access, or if it is by the author and was last edited before the command was given.
func (j *commandJob) quoteIfAllowed(
	ctx context.Context, login, body, author string, edited time.Time,
) ([]quote, error) {
	byAuthor := login == author && !edited.After(j.At) && !j.isBot(login)
	if !byAuthor {
		if may, err := j.mayWrite(ctx, login); err != nil || !may {
			return nil, err
		}
	}
	if text := markdown.Visible(body); text != "" && j.markerFacts(login, body) == nil {
		return []quote{{login, task.Clip(text, maxQuoteBytes)}}, nil
	}
	return nil, nil
}

// conversation returns what may reach the agent of the comments up to the command, except for other commands.
func (j *commandJob) conversation(ctx context.Context, number int, author string) (quotes []quote, _ error) {
	comments, err := j.repo.Comments(ctx, number)
	for _, c := range comments {
		if c.Created.After(j.At) || j.markerFacts(c.Author, c.Body) != nil {
			continue
		}
		said, err := j.quoteIfAllowed(ctx, c.Author, c.Body, author, c.Updated)
		if err != nil {
			return nil, err
		}
		if said == nil {
			continue
		}
		if verb, _ := j.parseMention(c.Body, j.Command); verb == "" {
			quotes = append(quotes, said...)
		}
	}
	return quotes[max(len(quotes)-maxQuotes, 0):], err
}
