package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/bot/clone"
	"temper/internal/bot/command"
	"temper/internal/bot/issuetree"
	"temper/internal/bot/marker"
	"temper/internal/forge"
	"temper/internal/queue"
	"temper/internal/task"
)

// maxFailures is how often a job is put back for a temporary error before it is stuck. That takes about a day.
const maxFailures = 150

// progress is all that is stored of a job. Each part is filled in once, before anything is done with it.
type progress struct {
	command.Command
	Status postedComment `json:"status,omitzero"`
	// IssueTree is what a solve is to do, and Feedback what a revise or a fixCI is to act on.
	IssueTree *issuetree.Tree `json:"assignment,omitempty"`
	Feedback  *feedback       `json:"feedback,omitempty"`
	// Settings and Start are the commits that the job works from, and Base the branch that the work is meant for.
	Settings string `json:"settings,omitempty"`
	Start    string `json:"start,omitempty"`
	Base     string `json:"base,omitempty"`
	// Onto is the base of the task that goes on with a pull request from Start. If Start lacks it, the two are merged.
	Onto string `json:"onto,omitempty"`
	// Task is the one that may change code, once it is about to start. It goes on with the conversation of From,
	// or it is an earlier job's, which Resumes describes.
	Task    string         `json:"task,omitempty"`
	From    string         `json:"from,omitempty"`
	Resumes *marker.Legacy `json:"resumes,omitempty"`
	// Pushes has, by the task whose work it holds, each commit that is to be pushed.
	Pushes map[string]clone.Push `json:"pushes,omitempty"`
	Check  *forge.CheckResult    `json:"check,omitempty"`
	// RanAgain is true once the job of CI that has failed is started again.
	RanAgain bool     `json:"ran_again,omitempty"`
	Outcome  *Outcome `json:"outcome,omitempty"`
}

// An Outcome is how a job ended.
type Outcome struct {
	Result Result `json:"result"`
	// Summary is plain text, and URL the pull request or the review that it is about.
	Summary string `json:"summary"`
	URL     string `json:"url,omitempty"`
	// Error and Try are for a job that an error has stopped.
	Error string `json:"error,omitempty"`
	Try   string `json:"try,omitempty"`
	// Details is Markdown for the status comment.
	Details string          `json:"details,omitempty"`
	Task    *record.Receipt `json:"task,omitempty"`
	// Facts go into the status comment's marker.
	Facts []string `json:"facts,omitempty"`
}

// A Result is an Outcome in a word.
type Result string

// The results.
const (
	Done      Result = "done"
	Nothing   Result = "nothing_to_do"
	Stuck     Result = "stuck"
	Cancelled Result = "cancelled"
)

// A commandJob is one attempt, in this process, to carry out a Command.
type commandJob struct {
	*Bot
	progress
	id string
	// held is nil for a job that was started from the command line.
	held *queue.Job
	repo forge.Repo

	clone    clone.Clone
	revision scope.Revision
	// watch is told what the job's tasks do.
	watch func(task.Event)
	// writers caches who has write access.
	writers map[string]bool
	// pushed has, by task, the branch that this attempt has seen its work on.
	pushed map[string]string

	// mu guards what the tasks' events add to the status comment: the latest step, what the agent is doing
	// within it, and the notices.
	mu            sync.Mutex
	latest, doing string
	notices       []string
}

// handle returns a handler that takes a stored job through one stage.
func (b *Bot) handle(stage func(context.Context, *commandJob) error) func(context.Context, *queue.Job) error {
	return func(ctx context.Context, held *queue.Job) error {
		j := &commandJob{Bot: b, id: held.ID, held: held}
		j.watch = func(event task.Event) {
			b.log.Debug(task.Headline(event.Text, 200), "on", j.Subject(), "event", event.Kind)
		}
		err := json.Unmarshal(held.Body, &j.progress)
		if err == nil {
			err = b.signIn(ctx)
		}
		if err == nil && j.Verb != command.Install {
			j.repo, err = b.account.Repo(j.Installation, j.Repo)
		}
		if err == nil {
			err = stage(ctx, j)
		}
		if err == nil || j.mayRetry(ctx, err) {
			return err
		}
		b.log.Error("gave up", "job", j.Verb, "on", j.Subject(), "error", b.user.Mask(err.Error()))
		return nil
	}
}

// mayRetry reports whether the job is to be done again later, rather than end with the error.
func (j *commandJob) mayRetry(ctx context.Context, err error) bool {
	if j.held == nil {
		return false
	}
	ending, _ := errors.AsType[task.Ending](context.Cause(ctx))
	if ctx.Err() != nil && ending.Status != task.Cancelled {
		return true
	}
	temporary := errors.Is(err, forge.ErrTemporary) || errors.As(err, new(clone.Outage)) ||
		task.Explain(err).Kind == task.Conflict
	return temporary && j.held.Failures < maxFailures
}

func (j *commandJob) save() error {
	if j.held == nil {
		return nil
	}
	body, err := json.Marshal(j.progress)
	if err != nil {
		return fmt.Errorf("encode the job: %w", err)
	}
	return j.held.Save(body)
}

// runWork is the work job. It finds the command's outcome, unless an earlier attempt has, and posts it.
func runWork(ctx context.Context, j *commandJob) error {
	if j.Outcome == nil {
		j.log.Log(ctx, j.logLevel(), "started", "job", j.Verb, "on", j.Subject(), "for", j.Sender)
		outcome, err := j.attempt(ctx)
		switch {
		case err == nil:
		case j.mayRetry(ctx, err):
			return err
		case ctx.Err() != nil, errors.Is(err, errCancelled):
			outcome = Outcome{Result: Cancelled, Summary: "No more will be pushed or posted."}
		default:
			problem := task.Explain(err)
			outcome = Outcome{Result: Stuck, Summary: "It could not go on.", Task: outcome.Task}
			outcome.Error, outcome.Try = j.user.Mask(problem.Cause), problem.Try
			if r := outcome.Task; r != nil {
				outcome.Summary, outcome.Details = outcome.Summary+j.workLocation(*r), r.Markdown()
			}
		}
		// Feedback that has not been dealt with is still there for the next revise.
		if j.Verb == command.Revise && (outcome.Result == Stuck || outcome.Result == Cancelled) {
			j.Feedback = nil
		}
		j.Outcome = &outcome
		if err := j.save(); err != nil {
			return err
		}
	}
	summary := strings.TrimSpace(j.Outcome.Summary + " " + j.Outcome.Error + j.Outcome.URL)
	j.log.Log(ctx, j.logLevel(), string(j.Outcome.Result),
		"job", j.Verb, "on", j.Subject(), "summary", j.user.Mask(summary))
	// A rate limit must not keep a server from stopping. The job is then put back, with only this left to do.
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 20*time.Second)
	defer stop()
	if err := j.postQuestions(ctx); err != nil {
		return err
	}
	return j.postOutcome(ctx)
}

// logLevel keeps out of the log the jobs that nobody has asked for, and that have done nothing.
func (j *commandJob) logLevel() slog.Level {
	if j.Unasked && (j.Outcome == nil || j.Outcome.Result == Nothing && j.Task == "") {
		return slog.LevelDebug
	}
	return slog.LevelInfo
}

func (j *commandJob) attempt(ctx context.Context) (Outcome, error) {
	if err := context.Cause(ctx); err != nil {
		return Outcome{}, err
	}
	// Nothing is posted until it is known that there is something to fix.
	collect := map[command.Verb]func(context.Context) (Outcome, error){
		command.FixCI: j.collectFailure, command.Update: j.collectMisfit,
	}[j.Verb]
	switch {
	case j.Verb.IsAnswered():
		return j.answer(ctx)
	case j.Verb == command.Verify && j.Unasked:
		return j.verify(ctx)
	case collect != nil && j.Feedback == nil:
		if outcome, err := collect(ctx); err != nil || j.Feedback == nil {
			return outcome, err
		}
	}
	if j.Status.ID == 0 {
		if err := j.acknowledge(ctx); err != nil {
			return Outcome{}, err
		}
	}
	defer j.showProgress(ctx)()
	switch j.Verb {
	case command.Solve:
		return j.solve(ctx)
	case command.Review:
		return (&reviewer{job: j}).review(ctx)
	case command.Revise:
		return j.revise(ctx)
	case command.Verify:
		return j.verify(ctx)
	case command.FixCI:
		return j.mend(ctx)
	}
	return j.pushFix(ctx)
}

// errCancelled is for a task that someone has stopped from outside its job.
var errCancelled = errors.New("the task was cancelled")

// runTask has an agent work from the job's start, or resumes the task of an earlier attempt.
func (j *commandJob) runTask(ctx context.Context, purpose string, r coding.Request) (record.Receipt, error) {
	at, err := j.projectForTask(ctx)
	if err != nil {
		return record.Receipt{}, err
	}
	var receipt record.Receipt
	// Work that is on another machine, and was never pushed, is done again out of the same budget.
	for r.ID, err = j.id, coding.ErrElsewhere; errors.Is(err, coding.ErrElsewhere); r.SpentUSD += receipt.CostUSD {
		r.ID = deriveID(r.ID, purpose)
		if !r.ReadOnly {
			j.Task = r.ID
			if err := j.save(); err != nil {
				return receipt, err
			}
		}
		receipt, err = coding.RunOrResume(ctx, at, r)
	}
	return receipt, endOfTask(ctx, receipt, err)
}

// resumeTask has the task of an earlier job go on with a text.
func (j *commandJob) resumeTask(ctx context.Context, text string) (record.Receipt, error) {
	at, err := j.projectForTask(ctx)
	if err != nil {
		return record.Receipt{}, err
	}
	attached, err := j.attachedSince(ctx)
	if err != nil {
		return record.Receipt{}, err
	}
	j.Task = j.Resumes.Task
	if err := j.save(); err != nil {
		return record.Receipt{}, err
	}
	budget := cmp.Or(j.work.BudgetUSD, at.Settings.Limits().BudgetUSD)
	receipt, err := tasks.TellOnce(ctx, at.User, cmp.Or(j.Step, j.Task), j.guidance(text+attached), budget)
	return receipt, endOfTask(ctx, receipt, err)
}

// projectForTask returns the scope at the base of the job's task, once all of its files are there.
func (j *commandJob) projectForTask(ctx context.Context) (*scope.Project, error) {
	base := cmp.Or(j.Onto, j.Start)
	if err := j.complete(ctx, base, j.Start); err != nil {
		return nil, err
	}
	return j.projectAt(ctx, base)
}

// endOfTask returns the error, if any, with which a task ends its job.
func endOfTask(ctx context.Context, r record.Receipt, err error) error {
	err = task.CauseOr(ctx, err)
	if err == nil && r.Status == task.Cancelled {
		return errCancelled
	}
	return err
}

// stuck is the outcome of a task that did not finish.
func (j *commandJob) stuck(r record.Receipt) Outcome {
	// A server posts the question as a comment of its own.
	if j.account != nil && r.Status == task.Blocked && r.RunReceipt == nil {
		return Outcome{Result: Stuck, Summary: "The agent has a question.", Task: &r}
	}
	summary := "The task ended as `" + string(r.Status) + "`."
	return Outcome{Result: Stuck, Summary: summary, Details: r.Markdown(), Task: &r}
}

// unchanged is the outcome of a task that finished, and has no work.
func unchanged(r record.Receipt) Outcome {
	return Outcome{Result: Nothing, Summary: "The agent changed nothing.", Details: r.Markdown(), Task: &r}
}
