package bot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"temper/internal/bot/command"
	"temper/internal/bot/marker"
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

// withMarker returns a body that is masked and within the forge's limit, and starts with the job's marker.
func (j *commandJob) withMarker(body string, facts ...string) string {
	words := append([]string{"job=" + j.id, j.Verb.Fact()}, facts...)
	return task.Clip(marker.Of(words)+j.user.Mask(body), forge.MaxBody)
}

// markerFacts returns the facts in the marker of a post of the bot's, and nil for anyone else's post.
func (b *Bot) markerFacts(author, body string) []string {
	if !b.isBot(author) {
		return nil
	}
	return marker.Facts(body)
}

// isOwnPost reports whether it was this job that posted a text.
func (j *commandJob) isOwnPost(author, body string) bool {
	return slices.Contains(j.markerFacts(author, body), "job="+j.id)
}

// commentOnce posts the job's comment, unless it is there.
func (j *commandJob) commentOnce(ctx context.Context, body string, facts ...string) (postedComment, error) {
	comments, err := j.repo.Comments(ctx, j.Number)
	if err != nil {
		return postedComment{}, err
	}
	at := slices.IndexFunc(comments, func(c forge.Comment) bool { return j.isOwnPost(c.Author, c.Body) })
	if at < 0 {
		comment, err := j.repo.AddComment(ctx, j.Number, j.withMarker(body, facts...))
		return postedComment{comment.ID, comment.URL}, err
	}
	return postedComment{comments[at].ID, comments[at].URL}, nil
}

// acknowledge posts the status comment, and sets the labels.
func (j *commandJob) acknowledge(ctx context.Context) error {
	var labelling errgroup.Group
	labelling.Go(func() error { return j.labelStarted(ctx) })
	said, err := j.commentOnce(ctx, j.Verb.Heading("is queued"), j.Feedback.facts()...)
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

// observe keeps those of a task's events that the status comment shows.
func (j *commandJob) observe(event task.Event) {
	const maxNotices = 5
	j.watch(event)
	j.mu.Lock()
	defer j.mu.Unlock()
	switch event.Kind {
	case task.EventIteration, task.EventVerdict, task.EventSetup, task.EventMerge:
		j.latest, j.doing = strings.TrimPrefix(event.Step+": "+task.Headline(event.Text, 200), ": "), ""
	case task.EventSaid, task.EventTool, task.EventCheck:
		j.doing = task.Headline(event.Text, 200)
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

// notice adds a line to the notices of the status comment.
func (j *commandJob) notice(text string) {
	j.observe(task.Event{Kind: task.EventNotice, Text: j.user.Mask(text)})
}

// progressText returns the status comment of a job that is under way.
func (j *commandJob) progressText() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	text := j.Verb.Heading("is under way") + " " + markdown.Line(j.latest)
	if j.doing != "" {
		text += "\n\n> " + markdown.Line(j.doing)
	}
	return text
}

// showProgress keeps the status comment up to date until stop is called. An edit that fails is tried again.
func (j *commandJob) showProgress(ctx context.Context) (stop func()) {
	// Edits count against a forge's limit on what may be created in an hour, so they become rarer.
	const step, longest = 10 * time.Second, time.Minute
	comment, facts := j.Status.ID, j.Feedback.facts()
	var shown string
	update := func() {
		body := j.progressText()
		if body != shown && j.repo.EditComment(ctx, comment, j.withMarker(body, facts...)) == nil {
			shown = body
		}
	}
	// Stopping waits for an edit that is under way, which could otherwise arrive after the outcome.
	polling, cancel := context.WithCancel(ctx)
	var updating sync.WaitGroup
	updating.Go(func() {
		update()
		for wait := step; poll.Sleep(polling, wait) == nil; wait = min(wait+step, longest) {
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
	if j.Status.ID == 0 && (o.Result != Stuck || j.Verb == command.Verify) {
		return nil
	}
	state := map[Result]string{
		Done: "is done", Nothing: "had nothing to do", Stuck: "is stuck", Cancelled: "was cancelled",
	}[o.Result]
	parts := []string{strings.TrimSpace(j.Verb.Heading(state) + " " + markdown.Line(o.Summary) + " " + o.URL),
		o.Details}
	if o.Error != "" {
		problem := strings.TrimSuffix(o.Error+"\nTry: "+o.Try, "\nTry: ")
		parts = append(parts, markdown.Fence("", task.Clip(problem, 4000)))
	}
	if len(j.notices) > 0 {
		parts = append(parts, markdown.Folded("Notices", markdown.Fence("", strings.Join(j.notices, "\n"))))
	}
	body := strings.TrimSpace(strings.Join(parts, "\n\n"))
	facts := slices.Concat(j.Feedback.facts(), o.Facts, j.legacy(*o).Facts())
	var err error
	if j.Status.ID != 0 {
		err = j.repo.EditComment(ctx, j.Status.ID, j.withMarker(body, facts...))
	}
	// Someone may have deleted the comment.
	if j.Status.ID == 0 || errors.Is(err, forge.ErrNotFound) {
		_, err = j.commentOnce(ctx, body, facts...)
	}
	if j.Verb.IsAnswered() {
		return err
	}
	// The labels must not go on saying "working" because the comment has failed.
	return errors.Join(err, unlessForbidden(j.labelEnded(ctx)))
}
