package coding

import (
	"context"
	"fmt"

	"temper/internal/app/exam"
	"temper/internal/app/scope"
	"temper/internal/source"
	"temper/internal/stack"
	"temper/internal/task"
	"temper/internal/workspace"
)

// An ExamRequest asks for an exam of a change that no task made. What it leaves empty comes from the settings.
type ExamRequest struct {
	Goal                  string
	Agent, Command, Model string
	BudgetUSD             float64
}

// examiner returns the task's, which works with the task's own agents, each time in a new conversation.
func (s *session) examiner() *exam.Examiner {
	j := &judges{scope: s.scope, origin: s.task.Origin, spec: s.task.Spec, report: s.log}
	return &exam.Examiner{
		Scope: s.scope, Agents: s.agents.workers, Folder: s.configFor(s.agents.workers),
		Judge:    *j.newJudge(nil, j.spec),
		Checkout: func() (workspace.Config, error) { return j.checkoutConfig(j.spec) },
	}
}

// session returns one with agents, and with no folder or stored task. judged is how the change is judged.
func (r ExamRequest) session(
	ctx context.Context, p *scope.Project, o task.Origin, judged task.Spec, files stack.Project,
) (*session, error) {
	work, err := withProvider(p.Provider, Request{
		Agent: r.Agent, Command: r.Command, Model: r.Model, Caps: task.Caps{BudgetUSD: r.BudgetUSD}, Review: new(false),
	})
	if err != nil {
		return nil, err
	}
	if err := refuseUntrustedAgent(p, work); err != nil {
		return nil, err
	}
	spec, err := work.spec(p.Settings.Settings)
	if err != nil {
		return nil, err
	}
	spec.Verify, spec.Workspace, spec.Sandbox = judged.Verify, judged.Workspace, judged.Sandbox
	spec.Agent.Env = judged.Agent.Env
	spec, err = specOf(p, work, spec, source.Item{Goal: r.Goal})
	if err != nil {
		return nil, err
	}
	agents, err := newAgentSet(ctx, p, spec, files)
	if err != nil {
		return nil, err
	}
	spec.Agent = agents.spec
	return &session{
		scope: p, agents: agents, task: &task.Task{Spec: spec, Origin: o, Payer: agents.payer},
	}, agents.missing
}

// examineAlone has a change take the exam, if its checks pass. One that fails it needs review.
func (s *session) examineAlone(ctx context.Context, v *task.Verdict) error {
	t := s.task
	if v.Tree == t.Origin.Base || v.Outcome != task.Pass && !t.Spec.Verify.Excuses(v) {
		v.Notes = append(v.Notes, "no exam was written, as that is for a change whose checks pass")
		return nil
	}
	s.log(task.Event{Kind: task.EventStart, Text: fmt.Sprintf("the examiner is %s, paid by %s; %s",
		DescribeAgent(t.Spec.Agent), t.Payer.Label, t.BudgetWords())})
	if err := s.examiner().Alone(ctx, t, v); err != nil {
		return err
	}
	if t.Spend.Reported {
		v.Notes = append(v.Notes, "the exam cost "+task.Dollars(t.Spend.USD))
	}
	if v.Exam.Failed() {
		v.Outcome, v.Reason = task.Review, "the checks pass, but "+v.Exam.String()
	}
	return nil
}

// regrade gives the verdict on another tree, or against another base, the result of the task's exam there.
func regrade(
	ctx context.Context, p *scope.Project, t task.Task, o task.Origin, v *task.Verdict, report func(task.Event),
) error {
	if t.Exam == nil || t.Verdict() == nil || t.Verdict().Exam == nil {
		return nil
	}
	t.Origin = o
	s := &session{scope: p, task: &t, agents: &agentSet{}, report: report}
	result, err := s.examiner().Grade(ctx, *t.Exam, v)
	v.Exam = &result
	return err
}
