package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"temper/internal/markdown"
	"temper/internal/task"
)

// An intake is the first job for a command. It does not wait for the work on the same issue or pull request.
type intake struct{ *commandJob }

// receive does at once what is quick, and queues a work job for what is not.
func receive(ctx context.Context, j *commandJob) error {
	in := intake{j}
	switch j.Verb {
	case install:
		return in.createLabels(ctx)
	case withdraw:
		_, err := in.cancel(ctx)
		return err
	case fixCI:
		return j.enqueue(ctx, workKind, deriveID(j.id, "work"), j.subject(), j.progress)
	}
	may, err := j.mayWrite(ctx, j.Sender)
	if err != nil {
		return err
	}
	if !may {
		j.log.Info("ignored someone without write access", "job", j.Verb, "on", j.subject(), "for", j.Sender)
		return nil
	}
	j.Text = markdown.Visible(j.Text)
	var reply string
	switch j.Verb {
	case cancel:
		reply, err = in.cancel(ctx)
	case status:
		reply, err = in.status(ctx)
	case help:
		reply = render("help",
			promptData{Command: j.Command, Name: strings.TrimSuffix(j.Login, "[bot]"), Prefix: j.Prefix})
	case approve:
		reply, err = in.approve(ctx)
	default:
		reply, err = in.accept(ctx)
	}
	if err == nil && reply != "" {
		_, err = j.commentOnce(ctx, reply)
	}
	return err
}

// accept reads what the work job is to do, says that it will be done, and queues it. It returns a reply, if any.
func (in intake) accept(ctx context.Context) (string, error) {
	id := deriveID(in.id, "work")
	if known, err := in.queue.Knows(ctx, id); err != nil || known {
		return "", err
	}
	queued, err := in.laneJobs(ctx)
	if err != nil {
		return "", err
	}
	if at := slices.IndexFunc(queued, func(other laneJob) bool { return other.covers(in.Command) }); at >= 0 {
		err := in.repo.RemoveLabel(ctx, in.Number, in.Prefix+string(in.Verb))
		return "That is under way: " + queued[at].Status.URL, err
	}
	work := &commandJob{Bot: in.Bot, progress: in.progress, id: id, repo: in.repo, writers: in.writers}
	if in.Verb == Solve {
		work.IssueTree, err = readIssueTree(ctx, in.commandJob)
		if err != nil && task.Explain(err).Kind == task.BadInput {
			work.Outcome = &Outcome{Result: Stuck, Summary: err.Error()}
		} else if err != nil {
			return "", err
		}
	}
	if err := work.acknowledge(ctx); err != nil {
		return "", err
	}
	return "", in.enqueue(ctx, workKind, id, in.subject(), work.progress)
}

// A laneJob is an unfinished work job, as the queue has it.
type laneJob struct {
	progress
	id                string
	active, cancelled bool
}

// covers reports whether the job will do all that a command asks for. One that has begun does not see later feedback.
func (l laneJob) covers(c Command) bool {
	if l.Verb != c.Verb || l.cancelled || l.Outcome != nil || c.Text != "" {
		return false
	}
	return c.Verb == Solve || !l.active && l.Start == "" && l.Head == c.Head
}

// laneJobs returns the unfinished work jobs of the same issue or pull request, in their order.
func (j *commandJob) laneJobs(ctx context.Context) ([]laneJob, error) {
	if j.queue == nil {
		return nil, nil
	}
	lane, err := j.queue.Lane(ctx, j.subject())
	if err != nil {
		return nil, fmt.Errorf("list the jobs of %s: %w", j.subject(), err)
	}
	jobs := make([]laneJob, len(lane))
	for i, stored := range lane {
		jobs[i] = laneJob{id: stored.ID, active: stored.Active, cancelled: stored.Cancelled}
		if err := json.Unmarshal(stored.Body, &jobs[i].progress); err != nil {
			return nil, fmt.Errorf("read job %s: %w", stored.ID, err)
		}
	}
	return jobs, nil
}

const nothingQueued = "Nothing is running or waiting here."

// cancel stops the jobs that were asked for before it, as its delivery may be days late.
// Each of them says so in its own comment.
func (in intake) cancel(ctx context.Context) (string, error) {
	jobs, err := in.laneJobs(ctx)
	if err != nil {
		return "", err
	}
	if len(jobs) == 0 {
		return nothingQueued, nil
	}
	var earlier []string
	for _, other := range jobs {
		if !other.At.After(in.At) {
			earlier = append(earlier, other.id)
		}
	}
	return "", in.queue.Cancel(ctx, earlier...)
}

func (in intake) status(ctx context.Context) (string, error) {
	jobs, err := in.laneJobs(ctx)
	var lines []string
	for _, other := range jobs {
		state := "waiting"
		if other.active {
			state = "running"
		}
		lines = append(lines, fmt.Sprintf("- `%s` is %s. %s", other.Verb, state, other.Status.URL))
	}
	return cmp.Or(strings.Join(lines, "\n"), nothingQueued), err
}
