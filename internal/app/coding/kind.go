// Package coding has the tasks whose work is a git tree: it turns a request into one, gives it its agent, its folders,
// its sandbox and its judge, and takes finished work to a branch, a pull request, a worker or the user's files.
package coding

import (
	"context"
	"log/slog"
	"sync"

	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/detect"
	"temper/internal/queue"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A kind is the runner.Kind of one task for code, or of one run of them.
type kind struct {
	scope *scope.Project
	// top is the task, or the run.
	top *task.Task
	// sandbox is what flags change of a resumed task's sandbox.
	sandbox SandboxOptions
	// files is the top's base.
	files stack.Project
	// agents has one set for each way in which the tasks want their agents.
	agents []*agentSet
	// opened, if set, is the top's folder, from Prepare until Work.
	opened *session
	// relay is set once the top's commits are known to reach the workers.
	relay *workspace.Relay
	queue func() (*queue.Queue, error)
}

// KindWith returns the way to the kind of a stored task or run, whose sandbox is to change by the given flags.
func KindWith(sandbox SandboxOptions) runner.KindOf {
	return func(p *scope.Project, top *task.Task) runner.Kind { return newKind(p, top, sandbox) }
}

func newKind(p *scope.Project, top *task.Task, sandbox SandboxOptions) *kind {
	return &kind{scope: p, top: top, sandbox: sandbox, queue: sync.OnceValues(func() (*queue.Queue, error) {
		return queue.Open(context.Background(), p.Store, slog.New(slog.DiscardHandler))
	})}
}

// Reopen gives the top its sandbox anew, a task that needs it today's base, and one that ended with an error
// what the remedy for that has changed.
func (k *kind) Reopen(ctx context.Context, t *task.Task, r runner.Resumption) (_ runner.Resumption, err error) {
	w := &t.Spec.Workspace
	if t.Delegated() && t.Onto != "" {
		k.scope.Notice("the workers lack the commits that were added to its branch, so it goes on here")
		w.Remote = ""
	}
	// A delegated task's sandbox is its last worker's, which this machine need not have.
	if t == k.top && (!t.Delegated() || k.sandbox.choosesSandbox()) {
		t.Spec.Sandbox, err = reconfine(ctx, k.scope, t.Spec, k.sandbox)
		if err != nil {
			return r, err
		}
	}
	if err := k.catchUp(ctx, t, r); err != nil {
		return r, err
	}
	w.Written = false // If it is in the user's files, an agent now works there.
	if t.Status != task.Errored {
		return r, nil
	}
	// An error, such as a full disk, may have kept its last turn from being snapshotted.
	if t.MidTurn && !w.InPlace && !t.Delegated() {
		t.Work, err = k.scope.Checkout.Recover(ctx, t)
	}
	if s := k.scope.Settings; !t.Spec.WantsAnswer() {
		w.Setup, w.Copy, t.Spec.Agent.Auth = s.Workspace.Setup, s.Workspace.Copy, s.Agent.Auth
		if tree := w.Services.Tree; tree != "" {
			w.Services = servicesIn(s.Settings)
			w.Services.Tree = tree
		}
	}
	return r, err
}

// Prepare finds the tasks' agents, and takes the folder of a task that is alone.
func (k *kind) Prepare(ctx context.Context, tasks ...*task.Task) ([]string, error) {
	k.files = locate(ctx, k.scope, &k.top.Origin)
	if err := k.resolveAgents(ctx, tasks...); err != nil {
		return nil, err
	}
	return unmet(k.scope, k.top), k.open(ctx)
}

// open fails unless every agent can start. A task that is alone also gets its folder, which another may be using.
func (k *kind) open(ctx context.Context) (err error) {
	if err := k.missingAgent(); err != nil || k.top.Run != nil || k.top.Delegated() {
		return err
	}
	k.opened, err = openSession(ctx, k.scope, k.top, k.agents[0])
	return err
}

// Close gives back a folder that no work was done in.
func (k *kind) Close() {
	if k.opened != nil {
		k.opened.close()
		k.opened = nil
	}
}

// Work has an agent work on the task, here or with the workers.
func (k *kind) Work(ctx context.Context, h *runner.Held) (err error) {
	t := h.Task
	if t.Step == nil && t.Delegated() {
		return k.delegate(ctx, h)
	}
	if t.Step == nil {
		defer k.Close()
		return k.opened.loop(ctx, h)
	}
	files := locate(ctx, k.scope, &t.Origin)
	if k.top.Run.Detects && len(t.Iterations) == 0 && !t.Spec.WantsAnswer() {
		t.Spec.Verify = t.Spec.Verify.With(detect.Checks(k.scope.Stacks, files))
	}
	if t.Delegated() {
		return k.delegate(ctx, h)
	}
	s, err := openWithAgents(ctx, k.scope, t, files)
	if err != nil {
		return err
	}
	defer s.close()
	return s.loop(ctx, h)
}
