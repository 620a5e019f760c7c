package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"temper/internal/markdown"
	"temper/internal/queue"
	"temper/internal/task"
)

// receive does at once what is quick, and puts what is not in its subject's lane.
func (j *job) receive(ctx context.Context) error {
	switch j.Verb {
	case install:
		return j.createLabels(ctx)
	case withdraw:
		_, err := j.cancel(ctx)
		return err
	case mend:
		return j.enqueue(ctx, workKind, derive(j.id, "work"), j.subject(), j.progress)
	}
	if may, err := j.mayWrite(ctx, j.Sender); err != nil {
		return err
	} else if !may {
		j.log.Info("ignored someone without write access", "job", j.Verb, "on", j.subject(), "for", j.Sender)
		return nil
	}
	j.Text = markdown.Visible(j.Text)
	answer, err := map[Verb]func(context.Context) (string, error){
		cancel: j.cancel, status: j.status, help: j.help, approve: j.approve, Solve: j.accept, Review: j.accept, Revise: j.accept,
	}[j.Verb](ctx)
	if err == nil && answer != "" {
		_, err = j.sayOnce(ctx, answer)
	}
	return err
}

func (j *job) mayWrite(ctx context.Context, login string) (_ bool, err error) {
	if j.writers == nil {
		j.writers = map[string]bool{}
	}
	if _, known := j.writers[login]; !known && login != "" {
		j.writers[login], err = j.repo.MayWrite(ctx, login)
	}
	return j.writers[login], err
}

// accept freezes what a job is to do, says that it will be done, and hands it on.
func (j *job) accept(ctx context.Context) (string, error) {
	id := derive(j.id, "work")
	if known, err := j.queue.Knows(ctx, id); err != nil || known {
		return "", err
	}
	ahead, err := j.ahead(ctx)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(ahead, func(other *job) bool { return other.covers(j.Order) }); at >= 0 {
		return "That is under way: " + ahead[at].Status.URL, j.repo.RemoveLabel(ctx, j.Number, j.Prefix+string(j.Verb))
	}
	work := &job{Bot: j.Bot, progress: j.progress, id: id, repo: j.repo, writers: j.writers}
	if j.Verb == Solve {
		if work.Assignment, err = j.assign(ctx); err != nil && task.Explain(err).Kind == task.BadInput {
			work.Outcome = &Outcome{Result: Stuck, Summary: err.Error()}
		} else if err != nil {
			return "", err
		}
	}
	if err := work.acknowledge(ctx); err != nil {
		return "", err
	}
	return "", j.enqueue(ctx, workKind, id, j.subject(), work.progress)
}

// covers reports whether the job will do all that an order asks for. One that has begun does not see later feedback.
func (j *job) covers(o Order) bool {
	return j.Verb == o.Verb && !j.held.Cancelled && j.Outcome == nil && o.Text == "" && (o.Verb == Solve || !j.held.Active && j.Start == "" && j.Head == o.Head)
}

// ahead returns the subject's unfinished jobs.
func (j *job) ahead(ctx context.Context) ([]*job, error) {
	if j.queue == nil {
		return nil, nil
	}
	lane, err := j.queue.Lane(ctx, j.subject())
	jobs := make([]*job, len(lane))
	for i, stored := range lane {
		jobs[i] = &job{id: stored.ID, held: &queue.Job{Job: stored}}
		if err := json.Unmarshal(stored.Body, &jobs[i].progress); err != nil {
			return nil, err
		}
	}
	return jobs, err
}

const idle = "Nothing is running or waiting here."

// cancel stops what was asked for before, each job of which says so in its own comment. The delivery may be days late.
func (j *job) cancel(ctx context.Context) (string, error) {
	jobs, err := j.ahead(ctx)
	if err != nil {
		return "", err
	}
	if len(jobs) == 0 {
		return idle, nil
	}
	var earlier []string
	for _, other := range jobs {
		if !other.At.After(j.At) {
			earlier = append(earlier, other.id)
		}
	}
	return "", j.queue.Cancel(ctx, earlier...)
}

func (j *job) status(ctx context.Context) (string, error) {
	jobs, err := j.ahead(ctx)
	var lines []string
	for _, other := range jobs {
		lines = append(lines, fmt.Sprintf("- `%s` is %s. %s", other.Verb, map[bool]string{true: "running", false: "waiting"}[other.held.Active], other.Status.URL))
	}
	return cmp.Or(strings.Join(lines, "\n"), idle), err
}

func (j *job) help(context.Context) (string, error) {
	return render("help", text{Order: j.Order, Name: strings.TrimSuffix(j.Login, "[bot]"), Prefix: j.Prefix}), nil
}
