package bot

import (
	"context"
	"fmt"
	"strings"
	"time"

	"temper/internal/app/record"
	"temper/internal/bot/marker"
	"temper/internal/task"
)

// legacy returns what the job leaves with an outcome. It has no State unless an agent has been at work.
func (j *commandJob) legacy(o Outcome) marker.Legacy {
	if j.Task == "" {
		return marker.Legacy{}
	}
	l := marker.Legacy{State: marker.Done, Task: j.Task, Start: j.Start, Onto: j.Onto}
	if o.Result == Cancelled || o.Result == Stuck && (o.Task == nil || !o.Task.Status.HasResult()) {
		l.State = marker.Stuck
	}
	if earlier := j.Resumes; earlier != nil {
		l.Branch, l.Commit, l.Tree = earlier.Branch, earlier.Commit, earlier.Tree
	}
	for _, key := range []string{j.Task, newBranchKey(j.Task)} {
		if p, pushed := j.Pushes[key]; pushed && o.Task != nil {
			l.Branch, l.Commit, l.Tree = p.Branch, p.Commit, o.Task.Tree
		}
	}
	return l
}

// lastLegacy returns what the last job that has ended here has left. It may be nothing.
func (j *commandJob) lastLegacy(ctx context.Context) (marker.Legacy, error) {
	last := marker.LegacyIn(j.markerFacts(j.Author, j.Body))
	comments, err := j.repo.Comments(ctx, j.Number)
	for _, c := range comments {
		if left := marker.LegacyIn(j.markerFacts(c.Author, c.Body)); left.State != "" {
			last, last.Posted = left, c.Created
		}
	}
	return last, err
}

// earlierFacts returns the facts of all other jobs' comments.
func (j *commandJob) earlierFacts(ctx context.Context) (facts []string, _ error) {
	comments, err := j.repo.Comments(ctx, j.Number)
	for _, c := range comments {
		if login := c.Author; !j.isOwnPost(login, c.Body) {
			facts = append(facts, j.markerFacts(login, c.Body)...)
		}
	}
	return facts, err
}

// findTask returns an earlier job's task, or nil unless it has ended and its work is still in this clone.
func (j *commandJob) findTask(ctx context.Context, id string) *task.Task {
	at, err := j.openAt(ctx, j.Settings)
	if err != nil || id == "" {
		return nil
	}
	f, err := record.FindOwn(ctx, at, id)
	if err != nil || f.Gone || f.Status.Held() || f.Disposition != "" {
		return nil
	}
	if tree, _ := at.Checkout.Repo.Resolve(ctx, string(f.Work)+"^{tree}"); tree == "" {
		return nil
	}
	return f.Task
}

// resume has the job go on with an earlier one's task, if the command says something and that task is unfinished.
func (j *commandJob) resume(ctx context.Context, earlier marker.Legacy) (resumes bool) {
	if j.Text == "" || !earlier.IsUnfinished() || earlier.Parent != "" {
		return false
	}
	if t := j.findTask(ctx, earlier.Task); t == nil || t.Status.HasResult() {
		return false
	}
	j.Resumes, j.Start, j.Onto = &earlier, earlier.Start, earlier.Onto
	return true
}

// guidance returns a text as the task is told it. No other command gives the same.
func (j *commandJob) guidance(text string) string {
	const most = 60 << 10
	who := strings.TrimPrefix(j.Sender+", at ", ", ")
	return task.Clip(fmt.Sprintf("(%s%s)\n%s", who, j.At.UTC().Format(time.RFC3339), text), most)
}
