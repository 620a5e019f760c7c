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

// mostThreads is how many one revise takes on. The rest are left for the next.
const mostThreads = 50

// feedback is what a pull request is to be changed for, frozen.
type feedback struct {
	Goal string `json:"goal"`
	// Threads has the remarks that each thread had, in the goal's order.
	Threads [][]int64 `json:"threads,omitempty"`
	// Facts go into the status comment's marker, where later jobs see what this one has dealt with.
	Facts []string `json:"facts,omitempty"`
}

func (f *feedback) facts() []string { return cmp.Or(f, &feedback{}).Facts }

// A thread is an open one, as the agent is told of it.
type thread struct {
	Number      int
	Where, Hunk string
	Sayings     []saying
}

// revise has the agent address a pull request's unresolved threads and requested changes, and answers each thread.
func (j *job) revise(ctx context.Context) (Outcome, error) {
	if j.Feedback == nil {
		found, err := j.listen(ctx)
		if err != nil || found == nil {
			return Outcome{Result: Nothing, Summary: "No thread or requested change is waiting for an answer."}, err
		}
		j.Feedback = found
	}
	outcome, err := j.amend(ctx)
	if err != nil || outcome.Task == nil || outcome.Result == Stuck {
		return outcome, err
	}
	return outcome, j.answer(ctx, outcome)
}

// listen gathers the feedback. It is nil if there is none.
func (j *job) listen(ctx context.Context) (_ *feedback, err error) {
	f, t := &feedback{}, text{Order: j.Order}
	t.Title, t.Body = markdown.Shown(t.Title), markdown.Visible(t.Body)
	if t.Sayings, f.Facts, err = j.requestedChanges(ctx); err != nil {
		return nil, err
	}
	threads, err := j.repo.Threads(ctx, j.Number)
	for _, one := range threads {
		if one.Resolved || len(t.Threads) == mostThreads {
			continue
		}
		sayings, err := j.unanswered(ctx, one)
		if err != nil {
			return nil, err
		} else if sayings == nil {
			continue
		}
		hunk := strings.Split(one.Hunk, "\n")
		ids := make([]int64, len(one.Comments))
		for i, remark := range one.Comments {
			ids[i] = remark.ID
		}
		f.Threads = append(f.Threads, ids)
		t.Threads = append(t.Threads, thread{
			Number: len(f.Threads), Where: task.Position(one.Path, one.Line),
			Hunk: markdown.Fence("diff", task.Clip(strings.Join(hunk[max(len(hunk)-8, 0):], "\n"), 2000)), Sayings: sayings,
		})
	}
	if err != nil || len(t.Threads)+len(t.Sayings) == 0 && j.Text == "" {
		return nil, err
	}
	f.Goal = render("revise", t)
	return f, nil
}

// saw is the fact by which a reply names a remark that the agent had read. One that came while it worked is not answered by that reply.
func saw(remark int64) string { return fmt.Sprint("saw=", remark) }

// unanswered returns what may reach the agent of a thread, unless the bot has answered all of that.
func (j *job) unanswered(ctx context.Context, one forge.Thread) (sayings []saying, _ error) {
	var waiting, answered []string
	for _, remark := range one.Comments {
		login := remark.Author
		facts, said := j.facts(login, remark.Body), []saying{{"Temper", ""}}
		if facts != nil {
			answered, said[0].Text = append(answered, facts...), markdown.Visible(remark.Body)
		} else {
			var err error
			if said, err = j.admit(ctx, login, remark.Body, j.Author, remark.Updated); err != nil {
				return nil, err
			}
		}
		if sayings = append(sayings, said...); said != nil && !slices.Contains(facts, "verb="+string(Revise)) {
			waiting = append(waiting, saw(remark.ID))
		}
	}
	if !slices.ContainsFunc(waiting, func(fact string) bool { return !slices.Contains(answered, fact) }) {
		return nil, nil
	}
	return sayings[max(len(sayings)-10, 0):], nil
}

// requestedChanges returns the reviews that still ask for changes and that no revise has dealt with, and the facts that name them.
func (j *job) requestedChanges(ctx context.Context) (sayings []saying, facts []string, _ error) {
	history, err := j.history(ctx)
	if err != nil {
		return nil, nil, err
	}
	reviews, err := j.repo.Reviews(ctx, j.Number)
	for i, review := range reviews {
		login, fact := review.Author, fmt.Sprint("review=", review.ID)
		takenBack := slices.ContainsFunc(reviews[i:], func(later forge.Review) bool {
			return later.Author == login && later.Approves
		})
		if !review.RequestsChanges || takenBack || slices.Contains(history, fact) {
			continue
		}
		said, err := j.admit(ctx, login, review.Body, "", review.Submitted)
		if err != nil {
			return nil, nil, err
		} else if said != nil {
			sayings, facts = append(sayings, said...), append(facts, fact)
		}
	}
	return sayings[max(len(sayings)-mostSayings, 0):], facts, err
}

// history returns the facts of all other jobs' status comments.
func (j *job) history(ctx context.Context) (facts []string, _ error) {
	comments, err := j.repo.Comments(ctx, j.Number)
	for _, c := range comments {
		if login := c.Author; !j.wrote(login, c.Body) {
			facts = append(facts, j.facts(login, c.Body)...)
		}
	}
	return facts, err
}

var threadAnswer = lazy.Regexp(`(?im)^[-*\s]*THREAD\s+(\d+)\**\s*:\**\s*(.+)$`)

// answer replies in each thread with what the agent says of it, and what became of the work.
func (j *job) answer(ctx context.Context, o Outcome) error {
	said := map[string]string{}
	for _, line := range threadAnswer().FindAllStringSubmatch(o.Task.Output, -1) {
		said[line[1]] = line[2]
	}
	threads, err := j.repo.Threads(ctx, j.Number)
	for _, one := range threads {
		at := slices.IndexFunc(j.Feedback.Threads, func(ids []int64) bool { return slices.Contains(ids, one.Comments[0].ID) })
		if at < 0 || slices.ContainsFunc(one.Comments, func(r forge.Comment) bool { return j.wrote(r.Author, r.Body) }) {
			continue
		}
		body := markdown.Line(cmp.Or(said[strconv.Itoa(at+1)], "The agent said nothing of this thread.")) + "\n\n<sub>" + markdown.Line(o.Summary) + " " + j.Status.URL + " </sub>"
		var facts []string
		for _, id := range j.Feedback.Threads[at] {
			facts = append(facts, saw(id))
		}
		if err := j.repo.Reply(ctx, j.Number, one, j.marked(body, facts...)); err != nil {
			return err
		}
	}
	return err
}
