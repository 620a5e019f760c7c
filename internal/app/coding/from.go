package coding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/task"
)

// findEarlier returns the task that a request starts from, or nil.
// Where the request is for its work, and names no agent, model or check, it gets that task's.
func findEarlier(ctx context.Context, p *scope.Project, r *Request) (*task.Task, error) {
	if r.From == "" {
		return nil, nil
	}
	f, err := record.FindOwn(ctx, p.User, r.From)
	switch {
	case err != nil:
		return nil, err
	case f.Status.Held():
		return nil, &task.Problem{
			Kind: task.Conflict, Cause: "task " + f.ID + " is still running", Try: "temper logs -f " + f.ID,
		}
	case f.Spec.Config != nil:
		return nil, task.Invalid("task "+f.ID+" proposed config files, and has no work to start from", "")
	}
	if r.Commit != "" {
		return f.Task, nil
	}
	if agent := f.Spec.Agent; r.Agent == "" && r.Command == "" {
		r.Agent, r.Command, r.Model = agent.Name, agent.Command, cmp.Or(r.Model, agent.Model)
	}
	if len(r.Checks) == 0 && len(f.Spec.Verify.Detected) == 0 && !r.ReadOnly {
		r.Checks = f.Spec.Verify.Checks
	}
	if !r.ReadOnly {
		r.Hidden = task.Union(f.Spec.Verify.Hidden, r.Hidden)
	}
	return f.Task, nil
}

// hasWork reports whether a task has a change that the user's files lack, for a request that starts from it.
func hasWork(t *task.Task, r Request) bool {
	return t.Changed() && (t.Disposition != task.Merged || t.Behind && r.Update) && !t.Spec.Workspace.InPlace
}

// takeWork gives a new task the earlier one's base and work. Its commit will go on top of that one's.
func (d *draft) takeWork(ctx context.Context, p *scope.Project, r Request) error {
	t, earlier := d.Task, d.earlier
	if earlier != nil {
		t.Earlier = &task.Summary{Name: earlier.Spec.Goal, Text: cmp.Or(earlier.Last(), &task.Iteration{}).Message}
	}
	if r.Commit != "" {
		return takeCommit(ctx, p, t, r.Commit)
	}
	if earlier == nil || !hasWork(earlier, r) {
		return nil
	}
	t.Origin, t.Work, t.Conflicts = earlier.Origin, earlier.Work, earlier.Conflicts
	if t.Spec.WantsAnswer() {
		t.Origin.Base, t.Origin.Dirty = t.Work, true
		return nil
	}
	t.Onto, t.Amended, t.FollowedUp = earlier.Delivered.Commit, earlier.Amended, t.Work
	t.News, t.BuiltOn = earlier.News, map[string]task.Snapshot{earlier.ID: earlier.Work}
	maps.Copy(t.BuiltOn, earlier.BuiltOn)
	if earlier.Reword {
		t.Onto = ""
	}
	if !r.Update {
		return nil
	}
	t.Spec.Workspace.Target = earlier.Spec.Workspace.Target
	return moveOntoToday(ctx, p, t)
}

// takeCommit gives a new task, as its work, all that a commit has changed since it forked from the task's base.
func takeCommit(ctx context.Context, p *scope.Project, t *task.Task, commit string) error {
	base := t.Origin
	if commit == base.Head {
		return nil
	}
	fork, err := p.Checkout.Repo.Run(ctx, "merge-base", base.Head, commit)
	if err != nil {
		return fmt.Errorf("find where the work has forked: %w", err)
	}
	trees, err := p.Checkout.Repo.TreesOf(ctx, fork, commit)
	if err != nil {
		return err
	}
	t.Origin.Head, t.Origin.Base, t.Work = fork, task.Snapshot(trees[0]), task.Snapshot(trees[1])
	t.Onto, t.FollowedUp = commit, t.Work
	return moveOnto(ctx, p, t, base)
}

// takeConversation has a new task go on with the earlier one's, if it has the same agent and runs in the same place.
func (d *draft) takeConversation() {
	t, earlier := d.Task, d.earlier
	if earlier == nil || earlier.Spec.Agent.Name != t.Spec.Agent.Name ||
		earlier.Spec.Sandbox.Backend != t.Spec.Sandbox.Backend {
		return
	}
	t.Conversation = earlier.Conversation
	err := os.CopyFS(ConversationDir(d.Scope.User, t.ID), os.DirFS(ConversationDir(d.Scope.User, earlier.ID)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.Notices = append(d.Notices,
			fmt.Sprintf("it starts a new conversation, as the earlier one is unreadable: %v", err))
		t.Conversation = ""
	}
}
