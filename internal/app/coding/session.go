package coding

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"temper/internal/agent"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/engine"
	"temper/internal/proc"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/workspace"
)

// A folder is a workspace that an agent can work in.
type folder interface {
	engine.Workspace
	agent.Shell
	agent.Boxed
	Close()
}

// A session is one task's agents, in their folder.
type session struct {
	scope  *scope.Project
	task   *task.Task
	agents *agentSet
	folder folder
	// relay, if set, has a remote keep all of the work.
	relay *workspace.Relay

	// The folder may be opened before the task is stored. early keeps its events until there is a log for them.
	early  []task.Event
	report func(task.Event)
}

// openSession takes the task's folder.
func openSession(ctx context.Context, p *scope.Project, t *task.Task, agents *agentSet) (_ *session, err error) {
	s := &session{scope: p, task: t, agents: agents}
	config := s.configFor(agents.workers)
	config.Sandbox.Own = ConversationDir(p.User, t.ID)
	if t.Spec.Workspace.InPlace {
		s.folder, err = p.Checkout.InPlace(ctx, t.ID, config)
	} else {
		s.folder, err = p.Checkout.Worktree(ctx, t.ID, config)
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// openWithAgents is openSession for a task that has no agents yet.
func openWithAgents(ctx context.Context, p *scope.Project, t *task.Task, files stack.Project) (*session, error) {
	agents, err := newAgentSet(ctx, p, t.Spec, files)
	if err != nil {
		return nil, err
	}
	if agents.missing != nil {
		return nil, agents.missing
	}
	t.Spec.Agent, t.Payer = agents.spec, agents.payer
	return openSession(ctx, p, t, agents)
}

func (s *session) close() { s.folder.Close() }

func (s *session) log(event task.Event) {
	if s.report == nil {
		s.early = append(s.early, event)
		return
	}
	s.report(event)
}

// configFor returns what a folder needs to know of the task, with what the agents need in a sandbox.
func (s *session) configFor(agents map[string]agent.Agent) workspace.Config {
	config := folderConfig(s.scope, s.task.Origin, s.task.Spec, s.log)
	plan := &config.Sandbox
	if !plan.Confines() {
		return config
	}
	plan.Read = slices.Concat(plan.Read, namedIn(s.scope.User, s.task.Spec.Agent.Command))
	for _, one := range agents {
		if confinable, ok := one.(agent.Confinable); ok {
			confinable.InSandbox().AddTo(plan)
		}
	}
	return config
}

// loop has the agent work until the task ends.
func (s *session) loop(ctx context.Context, h *runner.Held) error {
	s.report = h.Log
	for _, event := range s.early {
		h.Log(event)
	}
	t := s.task
	judges := &judges{scope: s.scope, origin: t.Origin, spec: t.Spec, report: h.Log}
	judges.mustMendAll = func() bool { return engine.MustMendOldFailures(t) }
	defer judges.close()
	reviewer := &reviewer{session: s}
	defer reviewer.close()
	loop := h.Loop()
	loop.Workspace, loop.Agent, loop.Judge = s.folder, s, conflictJudge{judges, t}
	loop.Reviewer, loop.Delivery = reviewer, h.Deliverer()
	if t.Spec.Exam {
		loop.Examiner = s.examiner()
	}
	if s.relay != nil {
		both := relayed{loop.Workspace, loop.Delivery, s.relay, t.Origin.Head}
		loop.Workspace, loop.Delivery = both, both
	}
	return loop.Run(ctx, t)
}

// Turn is the agent's, followed by the project's fix commands, such as a formatter.
func (s *session) Turn(ctx context.Context, turn task.Turn) (task.Reply, error) {
	reply, err := s.agents.workers[turn.Model].Turn(ctx, s.folder, turn)
	if err != nil {
		return reply, err
	}
	dir := filepath.Join(s.folder.Root(), s.task.Origin.Dir)
	for _, command := range s.task.Spec.Verify.Fix {
		turn.Observe(task.Event{Kind: task.EventCheck, Text: "fixing with " + command})
		output := &proc.Tail{Max: 500}
		exit, err := s.folder.Exec(ctx, proc.Command{Argv: proc.Script(command), Dir: dir, Stdout: output})
		if err != nil {
			return reply, err
		}
		// What a fixer cannot mend is for the checks to find.
		if exit != 0 {
			text := fmt.Sprintf("%s ended with exit code %d\n%s", command, exit, output)
			turn.Observe(task.Event{Kind: task.EventNotice, Text: text})
		}
	}
	return reply, nil
}

// A conflictJudge first fails work that still has conflict markers, which its checks may never read.
type conflictJudge struct {
	*judges
	task *task.Task
}

func (j conflictJudge) Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error) {
	files := slices.Concat(j.task.Conflicts, cmp.Or(j.task.Step, &task.Step{}).Conflicts)
	if left, err := j.scope.Checkout.Repo.Unresolved(ctx, string(work), files); err != nil || len(left) > 0 {
		return conflicted(work, left), err
	}
	return j.judges.Judge(ctx, work)
}

// A reviewer reads the work in a folder of its own, so that nothing that it does can change it.
type reviewer struct {
	session *session
	scratch *workspace.Worktree
}

func (r *reviewer) Present(ctx context.Context, work task.Snapshot) (_ string, err error) {
	s, checkout := r.session, r.session.scope.Checkout
	if r.scratch == nil {
		r.scratch, err = checkout.Scratch(ctx, s.configFor(s.agents.reviewers))
		if err != nil {
			return "", err
		}
	}
	if err := r.scratch.Restore(ctx, work); err != nil {
		return "", err
	}
	patch, err := checkout.Repo.Patch(ctx, string(s.task.Origin.Base), string(work), false)
	return s.scope.Mask(patch), err
}

func (r *reviewer) Turn(ctx context.Context, turn task.Turn) (task.Reply, error) {
	return r.session.agents.reviewers[turn.Model].Turn(ctx, r.scratch, turn)
}

func (r *reviewer) close() {
	if r.scratch != nil {
		r.scratch.Close()
	}
}
