package bot

import (
	"context"
	"errors"
	"slices"

	"temper/internal/bot/command"
	"temper/internal/bot/intent"
	"temper/internal/bot/marker"
	"temper/internal/bot/prompt"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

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
	if errors.Is(err, forge.ErrForbidden) {
		j.log.Warn(err.Error())
		j.notice(err.Error())
	} else if err != nil {
		return false, err
	}
	if j.writers == nil {
		j.writers = map[string]bool{}
	}
	j.writers[login] = may
	return may, nil
}

// quoteIfAllowed returns a comment as one quote, or nil if it must not reach the agent. It is allowed if it is by
// someone with write access, by an App on a pull request, or by the author and last edited before the command.
func (j *commandJob) quoteIfAllowed(ctx context.Context, c forge.Comment, author string) ([]prompt.Quote, error) {
	if j.markerFacts(c.Author, c.Body) != nil {
		return nil, nil
	}
	byAuthor := c.Author == author && !c.Updated.After(j.At) && !j.isBot(c.Author)
	if !byAuthor && (!c.ByApp || !j.IsPull) {
		if may, err := j.mayWrite(ctx, c.Author); err != nil || !may {
			return nil, err
		}
	}
	return quoteOf(c.Author, c, c.ByApp), nil
}

// quoteOf returns no quote for a comment in which a reader sees nothing.
func quoteOf(who string, c forge.Comment, isAside bool) []prompt.Quote {
	if text := markdown.Visible(c.Body); text != "" {
		return []prompt.Quote{{Who: who, Text: task.Clip(text, maxQuoteBytes), ID: c.ID, IsAside: isAside}}
	}
	return nil
}

// ownName is who the bot's own posts are by, in a prompt.
const ownName = "Temper"

// conversation returns what may reach the agent of the comments up to the command. Of the bot's own, those are its
// questions, answers and plans. Comments that only steer the bot are left out.
func (j *commandJob) conversation(ctx context.Context, number int, author string) (quotes []prompt.Quote, _ error) {
	comments, err := j.repo.Comments(ctx, number)
	for _, c := range comments {
		if c.Created.After(j.At) || slices.Contains(j.Refs, c.Ref) {
			continue
		}
		facts := j.markerFacts(c.Author, c.Body)
		if state := marker.LegacyIn(facts).State; state == marker.Question || state == marker.Plan ||
			slices.Contains(facts, command.Answer.Fact()) {
			quotes = append(quotes, quoteOf(ownName, c, true)...)
			continue
		}
		said, err := j.quoteIfAllowed(ctx, c, author)
		if err != nil {
			return nil, err
		}
		if said == nil {
			continue
		}
		reading := j.me.Load().Read(c.Body)
		steering := []intent.Intent{intent.Nothing, intent.Stop, intent.Status, intent.Help, intent.Verify}
		if reading.Intent == intent.None || reading.Text != "" && !slices.Contains(steering, reading.Intent) {
			said[0].IsAside = said[0].IsAside || reading.Intent != intent.None
			quotes = append(quotes, said...)
		}
	}
	return quotes[max(len(quotes)-maxQuotes, 0):], err
}

// promptData returns the data for the job's command, with its subject's text as a reader sees it.
func (j *commandJob) promptData() prompt.Data {
	t := prompt.Data{Command: j.Command, Name: j.name(), Prefix: j.Prefix}
	t.Title, t.Body = markdown.StripInvisible(t.Title), markdown.Visible(t.Body)
	return t
}
