package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"temper/internal/bot/command"
	"temper/internal/bot/prompt"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

// An intake is the first job for a command. It does not wait for the work on the same issue or pull request.
type intake struct{ *commandJob }

// receive does at once what is quick, and queues a work job for what is not.
func receive(ctx context.Context, j *commandJob) error {
	in := intake{j}
	switch j.Verb {
	case command.Route:
		return in.route(ctx)
	case command.Install:
		return in.createLabels(ctx)
	case command.Withdraw:
		_, err := in.cancel(ctx)
		return err
	case command.FixCI:
		return in.queueMend(ctx)
	case command.Recheck:
		return in.recheck(ctx)
	}
	may, err := j.mayWrite(ctx, j.Sender)
	if err != nil {
		return err
	}
	if j.Unasked {
		return in.renew(ctx, may && !j.IsNew)
	}
	if !may {
		j.log.Info("ignored someone without write access", "job", j.Verb, "on", j.Subject(), "for", j.Sender)
		return nil
	}
	j.Text = markdown.Visible(j.Text)
	if err := in.interpret(ctx); err != nil || j.Verb == "" {
		return err
	}
	if err := in.react(ctx); err != nil {
		return err
	}
	var said string
	switch j.Verb {
	case command.Nod:
	case command.Reply:
		said = prompt.Render("unclear", j.promptData())
	case command.Cancel:
		said, err = in.cancel(ctx)
	case command.Status:
		said, err = in.status(ctx)
	case command.Help:
		said = prompt.Render("help", j.promptData())
	case command.Approve:
		said, err = in.approve(ctx)
	default:
		said, err = in.accept(ctx)
	}
	if err == nil && said != "" {
		_, err = j.commentOnce(ctx, said)
	}
	return err
}

// react shows that the command's comments have been read. Only an outage is worth failing for.
func (in intake) react(ctx context.Context) error {
	reaction := forge.Eyes
	if in.Verb == command.Nod || in.Verb == command.Cancel {
		reaction = forge.ThumbsUp
	}
	for _, ref := range in.Refs {
		if err := in.repo.React(ctx, ref, reaction); errors.Is(err, forge.ErrTemporary) {
			return err
		}
	}
	return nil
}

// accept reads what the work job is to do, says that it will be done, and queues it. It returns a reply, if any.
func (in intake) accept(ctx context.Context) (string, error) {
	id := deriveID(in.id, "work")
	if known, err := in.queue.Knows(ctx, id); err != nil || known {
		return "", err
	}
	if in.Verb.IsAnswered() {
		return "", in.enqueue(ctx, workKind, id, in.Lane(), in.progress)
	}
	queued, err := in.laneJobs(ctx, in.Lane())
	if err != nil {
		return "", err
	}
	if heard, err := in.guide(ctx, queued); err != nil || heard {
		return "", err
	}
	if at := slices.IndexFunc(queued, func(other laneJob) bool { return other.covers(in.Command) }); at >= 0 {
		err := in.repo.RemoveLabel(ctx, in.Number, in.Prefix+string(in.Verb))
		return "That is under way: " + queued[at].Status.URL, err
	}
	work := &commandJob{Bot: in.Bot, progress: in.progress, id: id, repo: in.repo, writers: in.writers}
	if in.Verb == command.Solve {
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
	return "", in.enqueue(ctx, workKind, id, in.Lane(), work.progress)
}

// A laneJob is an unfinished work job, as the queue has it.
type laneJob struct {
	progress
	id                string
	active, cancelled bool
}

// covers reports whether the job will do all that a command asks for. One that has begun does not see later feedback.
func (l laneJob) covers(c command.Command) bool {
	if l.Verb != c.Verb || l.cancelled || l.Outcome != nil || c.Text != "" || l.Unasked {
		return false
	}
	return c.Verb == command.Solve || !l.active && l.Start == "" && l.Head == c.Head
}

// allJobs returns the unfinished work jobs of the same issue or pull request.
func (in intake) allJobs(ctx context.Context) ([]laneJob, error) {
	jobs, err := in.laneJobs(ctx, in.Subject())
	if err != nil {
		return nil, err
	}
	answers, err := in.laneJobs(ctx, command.Command{Verb: command.Answer, Repo: in.Repo, Number: in.Number}.Lane())
	return append(jobs, answers...), err
}

// laneJobs returns the unfinished work jobs of a lane, in their order.
func (j *commandJob) laneJobs(ctx context.Context, name string) ([]laneJob, error) {
	if j.queue == nil {
		return nil, nil
	}
	lane, err := j.queue.Lane(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("list the jobs of %s: %w", name, err)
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
	jobs, err := in.allJobs(ctx)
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
	jobs, err := in.allJobs(ctx)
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
