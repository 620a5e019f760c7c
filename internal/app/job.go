package app

import (
	"cmp"
	"context"
	"sync"
	"time"

	"temper/internal/agent"
	"temper/internal/deliver"
	"temper/internal/engine"
	"temper/internal/judge"
	"temper/internal/stack"
	"temper/internal/store"
	"temper/internal/task"
	"temper/internal/workspace"
)

// pollInterval is how often one process looks at what another may have stored.
const pollInterval = 100 * time.Millisecond

// A space is a workspace that an agent can be seated in.
type space interface {
	engine.Workspace
	agent.Shell
	agent.Boxed
	Close()
}

// A job is a task in the hands of this process.
type job struct {
	*App
	project *workspace.Project
	task    *task.Task
	lease   *store.Lease
	space   space
	judges  *panel
	// relay is set for a task whose commits travel between machines.
	relay *workspace.Relay
	// steps are a run's. A step shares its run's audience.
	steps    []*task.Task
	audience *audience
}

func (j *job) brief() workspace.Brief {
	return j.briefFor(j.task.Origin, j.task.Spec, j.log)
}

func (j *job) courier() deliver.Courier {
	return deliver.Courier{Project: j.project, Notify: func(text string) { j.log(task.Event{Kind: task.EventNotice, Text: text}) }}
}

// open takes the agent's folder.
func (j *job) open(ctx context.Context, hired *team) error {
	brief := j.agentBrief(hired.workers)
	brief.Sandbox.Own = j.conversationDir(j.task.ID)
	if j.task.Spec.Workspace.InPlace {
		folder, err := j.project.InPlace(ctx, j.task.ID, brief)
		if err == nil {
			j.space = folder
		}
		return err
	}
	worktree, err := j.project.Worktree(ctx, j.task.ID, brief)
	if err == nil {
		j.space = worktree
	}
	return err
}

// close gives the task's folders back.
func (j *job) close() {
	var closing sync.WaitGroup
	if j.judges != nil {
		closing.Go(j.judges.close)
	}
	if j.space != nil {
		j.space.Close()
	}
	closing.Wait()
	j.judges, j.space = nil, nil
}

// release lets go of the task last, so that whoever takes it next finds its folders free.
func (j *job) release() {
	if j.close(); j.lease != nil {
		j.lease.Release()
	}
}

// log stores an event. If that fails, so will the next save, which ends the task.
func (j *job) log(event task.Event) {
	event.Text = j.Mask(event.Text)
	_ = j.lease.Log(event)
}

// become stores a change of status that the loop did not make.
func (j *job) become(ending task.Ending) error {
	ending.Reason = j.Mask(ending.Reason)
	j.task.Ending = ending
	return j.lease.Save(j.task, ending.Event())
}

// loop has the agent work in the open folders until the task ends.
func (j *job) loop(ctx context.Context, hired *team) error {
	t := j.task
	critic := &reviewer{seated: seated{byModel: hired.reviewers}, job: j}
	defer critic.close()
	j.judges = &panel{App: j.App, project: j.project, origin: t.Origin, spec: t.Spec, report: j.log}
	loop := engine.Loop{
		Workspace: j.space,
		Agent:     tidied{seated{byModel: hired.workers, shell: j.space}, j},
		Judge:     &hiredJudge{panel: j.judges, job: j},
		Reviewer:  critic,
		Delivery:  j.courier(),
		Ledger:    j.lease,
		Mask:      j.Mask,
		Iterated:  j.iterated,
	}
	if j.relay != nil {
		both := relayed{loop.Workspace, loop.Delivery, j.relay, t.Origin.Head}
		loop.Workspace, loop.Delivery = both, both
	}
	return loop.Run(ctx, t)
}

// hireAndLoop is loop for a task that has neither its agent nor its folders yet. It calls begin once it has them.
func (j *job) hireAndLoop(ctx context.Context, files stack.Project, begin func()) error {
	hired, err := j.hire(ctx, j.project, j.task.Spec, files)
	if err != nil {
		return err
	}
	if hired.missing != nil {
		return hired.missing
	}
	defer j.close()
	if err := j.open(ctx, hired); err != nil {
		return err
	}
	j.task.Spec.Agent, j.task.Payer = hired.spec, hired.payer
	begin()
	return j.loop(ctx, hired)
}

// A hiredJudge is a job's panel, which takes its folders once it is needed.
type hiredJudge struct {
	*panel
	job *job
}

// Judge first fails a step's work that still has conflict markers, which its checks may never read.
func (b *hiredJudge) Judge(ctx context.Context, work task.Snapshot) (task.Verdict, error) {
	left, err := b.job.project.Repo.Unresolved(ctx, string(work), cmp.Or(b.job.task.Step, &task.Step{}).Conflicts)
	if err != nil || len(left) > 0 {
		return conflicted(work, left), err
	}
	return b.panel.Judge(ctx, work)
}

func (a *App) judge(project *workspace.Project, site *workspace.Site, o task.Origin, spec task.Spec, report func(task.Event)) *judge.Judge {
	return &judge.Judge{Project: project, Site: site, Origin: o, Spec: spec.Verify, Goal: spec.Goal, Passes: a.store, Formats: a.Formats, Mask: a.Mask, Report: report}
}

// wait returns after one pollInterval.
func wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pollInterval):
		return nil
	}
}
