package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

// A post is a comment of the bot's.
type post struct {
	ID  int64  `json:"id"`
	URL string `json:"url"`
}

const markerStart = "<!-- temper "

// marked returns a body that starts with what tells whose it is, and is within GitHub's limit.
func (j *job) marked(body string, facts ...string) string {
	words := append([]string{"job=" + j.id, "verb=" + string(j.Verb)}, facts...)
	return task.Clip(markerStart+strings.Join(words, " ")+" -->\n"+j.app.Mask(body), forge.MaxBody)
}

// facts returns what the marker says of something that the bot has posted, and nothing for what anyone else has.
func (b *Bot) facts(author, body string) []string {
	marker, _, closed := strings.Cut(body, " -->")
	if words, opened := strings.CutPrefix(marker, markerStart); opened && closed && b.is(author) {
		return strings.Fields(words)
	}
	return nil
}

// wrote reports whether this very job has posted something.
func (j *job) wrote(author, body string) bool {
	return slices.Contains(j.facts(author, body), "job="+j.id)
}

// sayOnce posts the job's comment, unless it is there.
func (j *job) sayOnce(ctx context.Context, body string) (post, error) {
	comments, err := j.repo.Comments(ctx, j.Number)
	if err != nil {
		return post{}, err
	}
	at := slices.IndexFunc(comments, func(c forge.Comment) bool { return j.wrote(c.Author, c.Body) })
	if at < 0 {
		comment, err := j.repo.AddComment(ctx, j.Number, j.marked(body, j.Feedback.facts()...))
		return post{comment.ID, comment.URL}, err
	}
	return post{comments[at].ID, comments[at].URL}, nil
}

// acknowledge posts the status comment, and sets the labels.
func (j *job) acknowledge(ctx context.Context) error {
	var telling errgroup.Group
	telling.Go(func() error { return j.labelBegun(ctx) })
	said, err := j.sayOnce(ctx, j.heading("is queued"))
	labelErr := telling.Wait()
	if err != nil {
		return err
	}
	if labelErr != nil {
		return labelErr
	}
	j.Status = said
	return j.save()
}

func (j *job) heading(state string) string {
	return fmt.Sprintf("**%s** %s.", map[Verb]string{Solve: "Solving", Review: "Reviewing", Revise: "Revising", mend: "Mending CI"}[j.Verb], state)
}

// observe keeps, of what a task does, what the status comment shows.
func (j *job) observe(event task.Event) {
	const mostNotices = 5
	j.watch(event)
	j.mu.Lock()
	defer j.mu.Unlock()
	switch event.Kind {
	case task.EventIteration, task.EventVerdict, task.EventSetup, task.EventMerge:
		j.news = strings.TrimPrefix(event.Step+": "+task.Headline(event.Text, 200), ": ")
	case task.EventStatus:
		if strings.HasPrefix(event.Text, string(task.Waiting)) {
			j.news = event.Text
		}
	case task.EventNotice:
		if notice := task.Headline(event.Text, 400); len(j.notices) < mostNotices && !slices.Contains(j.notices, notice) {
			j.notices = append(j.notices, notice)
		}
	}
}

// report keeps the status comment up to date until the function that it returns is called. A failed edit is made up for by the next.
func (j *job) report(ctx context.Context) func() {
	const interval = 10 * time.Second
	over, comment, facts := make(chan struct{}), j.Status.ID, j.Feedback.facts()
	var reporting sync.WaitGroup
	reporting.Go(func() {
		for shown := ""; ; {
			j.mu.Lock()
			body := j.heading("is under way") + " " + markdown.Line(j.news)
			j.mu.Unlock()
			if body != shown && j.repo.EditComment(ctx, comment, j.marked(body, facts...)) == nil {
				shown = body
			}
			select {
			case <-over:
				return
			case <-time.After(interval):
			}
		}
	})
	return func() {
		close(over)
		reporting.Wait()
	}
}

// conclude puts the outcome into the status comment and the labels.
func (j *job) conclude(ctx context.Context) error {
	o := j.Outcome
	if j.Status.ID == 0 && o.Result != Stuck {
		return nil
	}
	state := map[Result]string{Done: "is done", Nothing: "had nothing to do", Stuck: "is stuck", Cancelled: "was cancelled"}[o.Result]
	parts := []string{strings.TrimSpace(j.heading(state) + " " + markdown.Line(o.Summary) + " " + o.URL), o.Details}
	if o.Error != "" {
		parts = append(parts, markdown.Fence("", task.Clip(strings.TrimSuffix(o.Error+"\nTry: "+o.Try, "\nTry: "), 4000)))
	}
	if len(j.notices) > 0 {
		parts = append(parts, markdown.Folded("Notices", markdown.Fence("", strings.Join(j.notices, "\n"))))
	}
	body := strings.TrimSpace(strings.Join(parts, "\n\n"))
	var err error
	if j.Status.ID != 0 {
		err = j.repo.EditComment(ctx, j.Status.ID, j.marked(body, j.Feedback.facts()...))
	}
	// Someone may have deleted the comment.
	if j.Status.ID == 0 || errors.Is(err, forge.ErrNotFound) {
		_, err = j.sayOnce(ctx, body)
	}
	// The labels must not go on saying "working" because the comment has failed.
	return errors.Join(err, unlessForbidden(j.labelEnded(ctx)))
}
