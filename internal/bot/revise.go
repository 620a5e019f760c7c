package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"temper/internal/bot/command"
	"temper/internal/bot/intent"
	"temper/internal/bot/prompt"
	"temper/internal/forge"
	"temper/internal/lazy"
	"temper/internal/markdown"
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

// revise has the agent address a pull request's threads, comments and requested changes, and answers each thread.
func (j *commandJob) revise(ctx context.Context) (Outcome, error) {
	if j.Feedback == nil {
		found, err := j.collectFeedback(ctx)
		if err != nil || found == nil {
			const summary = "No thread, comment or requested change is waiting for an answer."
			return Outcome{Result: Nothing, Summary: summary}, err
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
	f, t := &feedback{}, j.promptData()
	dealtWith, err := j.earlierFacts(ctx)
	if err != nil {
		return nil, err
	}
	t.Quotes, f.Facts, err = j.requestedChanges(ctx, dealtWith)
	if err != nil {
		return nil, err
	}
	t.Comments, err = j.conversation(ctx, j.Number, j.Author)
	if err != nil {
		return nil, err
	}
	// An earlier revise has read all up to the comment that it names.
	for i, comment := range slices.Backward(t.Comments) {
		if slices.Contains(dealtWith, seenFact(comment.ID)) {
			t.Comments = t.Comments[i+1:]
			break
		}
	}
	if len(t.Comments) > 0 {
		f.Facts = append(f.Facts, seenFact(t.Comments[len(t.Comments)-1].ID))
	}
	threads, err := j.repo.Threads(ctx, j.Number)
	for _, one := range threads {
		quotes, isWaiting, err := j.readThread(ctx, one)
		if err != nil {
			return nil, err
		}
		if !isWaiting || len(t.Threads) == maxThreads {
			continue
		}
		ids := make([]int64, len(one.Comments))
		for i, comment := range one.Comments {
			ids[i] = comment.ID
		}
		f.Threads = append(f.Threads, ids)
		t.Threads = append(t.Threads, prompt.ThreadOf(one, len(f.Threads), quotes))
	}
	hasComment := slices.ContainsFunc(t.Comments, func(q prompt.Quote) bool { return !q.IsAside })
	if err != nil || len(t.Threads)+len(t.Quotes) == 0 && j.Text == "" && !hasComment {
		return nil, err
	}
	f.Goal = prompt.Render("revise", t)
	return f, nil
}

// seenFact is the fact by which a reply names a comment that the agent had read.
// One that came while the agent worked is not answered by that reply.
func seenFact(comment int64) string { return fmt.Sprint("saw=", comment) }

// readThread returns what may reach the agent of a thread, and whether any of that is waiting for a change.
// In a resolved thread only a mention can be, and nowhere a mention that asks for something else.
func (j *commandJob) readThread(
	ctx context.Context, one forge.Thread,
) (quotes []prompt.Quote, isWaiting bool, _ error) {
	var waiting, answered []string
	for _, comment := range one.Comments {
		facts := j.markerFacts(comment.Author, comment.Body)
		said, err := j.quoteIfAllowed(ctx, comment, j.Author)
		if err != nil {
			return nil, false, err
		}
		asks := !one.Resolved
		if facts != nil {
			answered, said = append(answered, facts...), quoteOf(ownName, comment, true)
			asks = asks && slices.Contains(facts, command.Review.Fact())
		} else if meant := j.me.Load().Read(comment.Body).Intent; meant != intent.None {
			asks = meant == intent.Work || meant == intent.Unclear
		}
		quotes = append(quotes, said...)
		if said != nil && asks {
			waiting = append(waiting, seenFact(comment.ID))
		}
	}
	isWaiting = slices.ContainsFunc(waiting, func(fact string) bool { return !slices.Contains(answered, fact) })
	return quotes[max(len(quotes)-10, 0):], isWaiting, nil
}

// requestedChanges returns the reviews that still ask for changes and that no revise has dealt with,
// and the facts that name them.
func (j *commandJob) requestedChanges(
	ctx context.Context, dealtWith []string,
) (quotes []prompt.Quote, facts []string, _ error) {
	reviews, err := j.repo.Reviews(ctx, j.Number)
	for i, review := range reviews {
		login, fact := review.Author, fmt.Sprint("review=", review.ID)
		takenBack := slices.ContainsFunc(reviews[i:], func(later forge.Review) bool {
			return later.Author == login && later.Approves
		})
		if !review.RequestsChanges || takenBack || slices.Contains(dealtWith, fact) {
			continue
		}
		said, err := j.quoteIfAllowed(ctx, forge.Comment{Author: login, Body: review.Body}, "")
		if err != nil {
			return nil, nil, err
		}
		if said != nil {
			quotes, facts = append(quotes, said...), append(facts, fact)
		}
	}
	return quotes[max(len(quotes)-maxQuotes, 0):], facts, err
}

// threadAnswer has a thread's number, whether it stays open, and what the agent says of it.
var threadAnswer = lazy.Regexp(`(?im)^[-*\s]*THREAD\s+(\d+)(\s+OPEN)?\**\s*:\**\s*(.+)$`)

// replyToThreads replies in each thread with what the agent says of it, and what became of the work.
// It resolves those whose change has been pushed, unless someone has written there meanwhile.
func (j *commandJob) replyToThreads(ctx context.Context, o Outcome) error {
	said, isDone := map[string]string{}, map[string]bool{}
	for _, line := range threadAnswer().FindAllStringSubmatch(o.Task.Output, -1) {
		said[line[1]], isDone[line[1]] = line[3], line[2] == "" && j.pushed[o.Task.TaskID] != ""
	}
	threads, err := j.repo.Threads(ctx, j.Number)
	for _, one := range threads {
		at := slices.IndexFunc(j.Feedback.Threads, func(ids []int64) bool {
			return slices.Contains(ids, one.Comments[0].ID)
		})
		if at < 0 {
			continue
		}
		number, read := strconv.Itoa(at+1), j.Feedback.Threads[at]
		body := markdown.Rich(cmp.Or(said[number], "The agent said nothing of this thread.")) +
			"\n\n<sub>" + markdown.Line(o.Summary) + " " + j.Status.URL + " </sub>"
		var facts []string
		for _, id := range read {
			facts = append(facts, seenFact(id))
		}
		err := j.replyOnce(ctx, one, body, facts...)
		hasNews := slices.ContainsFunc(one.Comments, func(c forge.Comment) bool {
			return !slices.Contains(read, c.ID) && !j.isOwnPost(c.Author, c.Body)
		})
		if err == nil && isDone[number] && !hasNews && !one.Resolved {
			err = j.repo.Resolve(ctx, one)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// replyOnce posts the job's reply in a thread, unless it is there.
func (j *commandJob) replyOnce(ctx context.Context, one forge.Thread, body string, facts ...string) error {
	if slices.ContainsFunc(one.Comments, func(c forge.Comment) bool { return j.isOwnPost(c.Author, c.Body) }) {
		return nil
	}
	return j.repo.Reply(ctx, j.Number, one, j.withMarker(body, facts...))
}
