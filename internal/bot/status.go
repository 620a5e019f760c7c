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
	"temper/internal/poll"
	"temper/internal/task"
)

// A postedComment is a comment of the bot's.
type postedComment struct {
	ID  int64  `json:"id"`
	URL string `json:"url"`
}

const markerStart = "<!-- temper "

// withMarker returns a body that is masked and within the forge's limit. It starts with a marker: an HTML comment
// with facts of the form name=value, by which this job and later ones recognise the post.
func (j *commandJob) withMarker(body string, facts ...string) string {
	words := append([]string{"job=" + j.id, "verb=" + string(j.Verb)}, facts...)
	return task.Clip(markerStart+strings.Join(words, " ")+" -->\n"+j.user.Mask(body), forge.MaxBody)
}

// markerFacts returns the facts in the marker of a post of the bot's, and nil for anyone else's post.
func (b *Bot) markerFacts(author, body string) []string {
	marker, _, closed := strings.Cut(body, " -->")
	if words, opened := strings.CutPrefix(marker, markerStart); opened && closed && b.isBot(author) {
		return strings.Fields(words)
	}
	return nil
}

// isOwnPost reports whether it was this job that posted a text.
func (j *commandJob) isOwnPost(author, body string) bool {
	return slices.Contains(j.markerFacts(author, body), "job="+j.id)
}

// commentOnce posts the job's comment, unless it is there.
func (j *commandJob) commentOnce(ctx context.Context, body string) (postedComment, error) {
	comments, err := j.repo.Comments(ctx, j.Number)
	if err != nil {
		return postedComment{}, err
	}
	at := slices.IndexFunc(comments, func(c forge.Comment) bool { return j.isOwnPost(c.Author, c.Body) })
	if at < 0 {
		comment, err := j.repo.AddComment(ctx, j.Number, j.withMarker(body, j.Feedback.facts()...))
		return postedComment{comment.ID, comment.URL}, err
	}
	return postedComment{comments[at].ID, comments[at].URL}, nil
}

// acknowledge posts the status comment, and sets the labels.
func (j *commandJob) acknowledge(ctx context.Context) error {
	var labelling errgroup.Group
	labelling.Go(func() error { return j.labelStarted(ctx) })
	said, err := j.commentOnce(ctx, j.Verb.heading("is queued"))
	labelErr := labelling.Wait()
	if err != nil {
		return err
	}
	if labelErr != nil {
		return labelErr
	}
	j.Status = said
	return j.save()
}

// heading returns the first sentence of a status comment.
func (v Verb) heading(state string) string {
	activity := map[Verb]string{Solve: "Solving", Review: "Reviewing", Revise: "Revising", fixCI: "Mending CI"}[v]
	return fmt.Sprintf("**%s** %s.", activity, state)
}

// observe keeps those of a task's events that the status comment shows.
func (j *commandJob) observe(event task.Event) {
	const maxNotices = 5
	j.watch(event)
	j.mu.Lock()
	defer j.mu.Unlock()
	switch event.Kind {
	case task.EventIteration, task.EventVerdict, task.EventSetup, task.EventMerge:
		j.latest = strings.TrimPrefix(event.Step+": "+task.Headline(event.Text, 200), ": ")
	case task.EventStatus:
		if strings.HasPrefix(event.Text, string(task.Waiting)) {
			j.latest = event.Text
		}
	case task.EventNotice:
		notice := task.Headline(event.Text, 400)
		if len(j.notices) < maxNotices && !slices.Contains(j.notices, notice) {
			j.notices = append(j.notices, notice)
		}
	}
}

// showProgress keeps the status comment up to date until stop is called. An edit that fails is tried again.
func (j *commandJob) showProgress(ctx context.Context) (stop func()) {
	const interval = 10 * time.Second
	comment, facts := j.Status.ID, j.Feedback.facts()
	var shown string
	update := func() {
		j.mu.Lock()
		body := j.Verb.heading("is under way") + " " + markdown.Line(j.latest)
		j.mu.Unlock()
		if body != shown && j.repo.EditComment(ctx, comment, j.withMarker(body, facts...)) == nil {
			shown = body
		}
	}
	// Stopping waits for an edit that is under way, which could otherwise arrive after the outcome.
	polling, cancel := context.WithCancel(ctx)
	var updating sync.WaitGroup
	updating.Go(func() {
		update()
		for poll.Sleep(polling, interval) == nil {
			update()
		}
	})
	return func() {
		cancel()
		updating.Wait()
	}
}

// postOutcome puts the outcome into the status comment and the labels.
func (j *commandJob) postOutcome(ctx context.Context) error {
	o := j.Outcome
	if j.Status.ID == 0 && o.Result != Stuck {
		return nil
	}
	state := map[Result]string{
		Done: "is done", Nothing: "had nothing to do", Stuck: "is stuck", Cancelled: "was cancelled",
	}[o.Result]
	parts := []string{strings.TrimSpace(j.Verb.heading(state) + " " + markdown.Line(o.Summary) + " " + o.URL),
		o.Details}
	if o.Error != "" {
		problem := strings.TrimSuffix(o.Error+"\nTry: "+o.Try, "\nTry: ")
		parts = append(parts, markdown.Fence("", task.Clip(problem, 4000)))
	}
	if len(j.notices) > 0 {
		parts = append(parts, markdown.Folded("Notices", markdown.Fence("", strings.Join(j.notices, "\n"))))
	}
	body := strings.TrimSpace(strings.Join(parts, "\n\n"))
	var err error
	if j.Status.ID != 0 {
		err = j.repo.EditComment(ctx, j.Status.ID, j.withMarker(body, j.Feedback.facts()...))
	}
	// Someone may have deleted the comment.
	if j.Status.ID == 0 || errors.Is(err, forge.ErrNotFound) {
		_, err = j.commentOnce(ctx, body)
	}
	// The labels must not go on saying "working" because the comment has failed.
	return errors.Join(err, unlessForbidden(j.labelEnded(ctx)))
}
