package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/forge"
	"temper/internal/lazy"
	"temper/internal/markdown"
	"temper/internal/task"
)

// maxThreads is how many one revise takes on. The rest are left for the next.
const maxThreads = 50

// feedback is what a pull request is to be changed for, as it stood when the job began.
type feedback struct {
	Goal string `json:"goal"`
	// Threads has the ids of the comments that each thread had, in the goal's order.
	Threads [][]int64 `json:"threads,omitempty"`
	// Facts go into the status comment's marker, where later jobs see what this one has dealt with.
	Facts []string `json:"facts,omitempty"`
}

// facts may be called on nil.
func (f *feedback) facts() []string { return cmp.Or(f, &feedback{}).Facts }

// A thread is an open one, as the agent is told of it.
type thread struct {
	Number      int
	Where, Hunk string
	Quotes      []quote
}

// revise has the agent address a pull request's unresolved threads and requested changes, and answers each thread.
func (j *commandJob) revise(ctx context.Context) (Outcome, error) {
	if j.Feedback == nil {
		found, err := j.collectFeedback(ctx)
		if err != nil || found == nil {
			return Outcome{Result: Nothing, Summary: "No thread or requested change is waiting for an answer."}, err
		}
		j.Feedback = found
	}
	outcome, err := j.pushFix(ctx)
	if err != nil || outcome.Task == nil || outcome.Result == Stuck {
		return outcome, err
	}
	return outcome, j.replyToThreads(ctx, outcome)
}

// collectFeedback gathers the feedback. It is nil if there is none.
func (j *commandJob) collectFeedback(ctx context.Context) (_ *feedback, err error) {
	f, t := &feedback{}, promptData{Command: j.Command}
	t.Title, t.Body = markdown.StripInvisible(t.Title), markdown.Visible(t.Body)
	t.Quotes, f.Facts, err = j.requestedChanges(ctx)
	if err != nil {
		return nil, err
	}
	threads, err := j.repo.Threads(ctx, j.Number)
	for _, one := range threads {
		if one.Resolved || len(t.Threads) == maxThreads {
			continue
		}
		quotes, err := j.unanswered(ctx, one)
		if err != nil {
			return nil, err
		}
		if quotes == nil {
			continue
		}
		lines := strings.Split(one.Hunk, "\n")
		hunk := task.Clip(strings.Join(lines[max(len(lines)-8, 0):], "\n"), 2000)
		ids := make([]int64, len(one.Comments))
		for i, comment := range one.Comments {
			ids[i] = comment.ID
		}
		f.Threads = append(f.Threads, ids)
		t.Threads = append(t.Threads, thread{
			Number: len(f.Threads), Where: task.Position(one.Path, one.Line),
			Hunk: markdown.Fence("diff", hunk), Quotes: quotes,
		})
	}
	if err != nil || len(t.Threads)+len(t.Quotes) == 0 && j.Text == "" {
		return nil, err
	}
	f.Goal = render("revise", t)
	return f, nil
}

// seenFact is the fact by which a reply names a comment that the agent had read.
// One that came while the agent worked is not answered by that reply.
func seenFact(comment int64) string { return fmt.Sprint("saw=", comment) }

// unanswered returns what may reach the agent of a thread, unless the bot has answered all of that.
func (j *commandJob) unanswered(ctx context.Context, one forge.Thread) (quotes []quote, _ error) {
	var waiting, answered []string
	for _, comment := range one.Comments {
		login := comment.Author
		facts, said := j.markerFacts(login, comment.Body), []quote{{"Temper", ""}}
		if facts != nil {
			answered, said[0].Text = append(answered, facts...), markdown.Visible(comment.Body)
		} else {
			var err error
			said, err = j.quoteIfAllowed(ctx, login, comment.Body, j.Author, comment.Updated)
			if err != nil {
				return nil, err
			}
		}
		quotes = append(quotes, said...)
		if said != nil && !slices.Contains(facts, "verb="+string(Revise)) {
			waiting = append(waiting, seenFact(comment.ID))
		}
	}
	if !slices.ContainsFunc(waiting, func(fact string) bool { return !slices.Contains(answered, fact) }) {
		return nil, nil
	}
	return quotes[max(len(quotes)-10, 0):], nil
}

// requestedChanges returns the reviews that still ask for changes and that no revise has dealt with,
// and the facts that name them.
func (j *commandJob) requestedChanges(ctx context.Context) (quotes []quote, facts []string, _ error) {
	dealtWith, err := j.earlierFacts(ctx)
	if err != nil {
		return nil, nil, err
	}
	reviews, err := j.repo.Reviews(ctx, j.Number)
	for i, review := range reviews {
		login, fact := review.Author, fmt.Sprint("review=", review.ID)
		takenBack := slices.ContainsFunc(reviews[i:], func(later forge.Review) bool {
			return later.Author == login && later.Approves
		})
		if !review.RequestsChanges || takenBack || slices.Contains(dealtWith, fact) {
			continue
		}
		said, err := j.quoteIfAllowed(ctx, login, review.Body, "", review.Submitted)
		if err != nil {
			return nil, nil, err
		}
		if said != nil {
			quotes, facts = append(quotes, said...), append(facts, fact)
		}
	}
	return quotes[max(len(quotes)-maxQuotes, 0):], facts, err
}

// earlierFacts returns the facts of all other jobs' status comments.
func (j *commandJob) earlierFacts(ctx context.Context) (facts []string, _ error) {
	comments, err := j.repo.Comments(ctx, j.Number)
	for _, c := range comments {
		if login := c.Author; !j.isOwnPost(login, c.Body) {
			facts = append(facts, j.markerFacts(login, c.Body)...)
		}
	}
	return facts, err
}

var threadAnswer = lazy.Regexp(`(?im)^[-*\s]*THREAD\s+(\d+)\**\s*:\**\s*(.+)$`)

// replyToThreads replies in each thread with what the agent says of it, and what became of the work.
func (j *commandJob) replyToThreads(ctx context.Context, o Outcome) error {
	said := map[string]string{}
	for _, line := range threadAnswer().FindAllStringSubmatch(o.Task.Output, -1) {
		said[line[1]] = line[2]
	}
	threads, err := j.repo.Threads(ctx, j.Number)
	for _, one := range threads {
		at := slices.IndexFunc(j.Feedback.Threads, func(ids []int64) bool {
			return slices.Contains(ids, one.Comments[0].ID)
		})
		isOwnReply := func(c forge.Comment) bool { return j.isOwnPost(c.Author, c.Body) }
		if at < 0 || slices.ContainsFunc(one.Comments, isOwnReply) {
			continue
		}
		answer := cmp.Or(said[strconv.Itoa(at+1)], "The agent said nothing of this thread.")
		body := markdown.Line(answer) + "\n\n<sub>" + markdown.Line(o.Summary) + " " + j.Status.URL + " </sub>"
		var facts []string
		for _, id := range j.Feedback.Threads[at] {
			facts = append(facts, seenFact(id))
		}
		if err := j.repo.Reply(ctx, j.Number, one, j.withMarker(body, facts...)); err != nil {
			return err
		}
	}
	return err
}
