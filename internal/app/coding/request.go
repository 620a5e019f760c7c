package coding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"temper/internal/config"
	"temper/internal/proc"
	"temper/internal/source"
	"temper/internal/task"
)

// A Request asks for a task, or for a run of several. What it leaves empty comes from a spec,
// template or step, and else from the settings.
type Request struct {
	// ID is the task's, where the caller has to know it beforehand.
	ID string
	// From names a task whose work and conversation this one starts from. With Update, that work is first moved onto
	// today's base.
	From   string
	Update bool
	// Commit is work that the task goes on with, in place of From's. It is moved onto the task's base.
	Commit string
	// Attached is an untracked folder of the checkout, by its path from the top, which the agent gets a copy of.
	Attached string
	// SpentUSD has gone into the same piece of work already, and comes off the budget.
	SpentUSD float64
	Sources
	task.Caps
	CheckOptions
	RunOptions
	Model          string
	Agent, Command string
	ReadOnly, Yolo bool
	Allow          []string
	// Review and Exam are nil to leave them to the settings.
	Review, Exam   *bool
	Instructions   string
	NoInstructions bool
	// Specialist names one that is to guide the agent, or is auto.
	Specialist string
	InPlace    bool
	// AutoPR is nil to leave that to the settings.
	AutoPR      *bool
	NoAutoMerge bool

	// watching is true for a task of a watch.
	watching bool
}

// RunOptions is how the tasks of a run go together.
type RunOptions struct {
	Workers      int
	FailFast     bool
	BestOf       int
	BranchPrefix string
	// Queue hands the tasks to the workers.
	Queue bool
}

// CheckOptions is the part of a request that the judge alone also takes.
type CheckOptions struct {
	Checks []string
	// Hidden are checks that the agent never sees.
	Hidden []string
	SandboxOptions
	AllowTestChanges bool
	// Env names variables that the agent, set-up and checks may see.
	Env []string
}

// spec returns what the request and the settings ask of the judge and its checkout.
func (c CheckOptions) spec(s config.Settings) (task.Spec, error) {
	spec := task.Spec{
		Agent: task.AgentSpec{Env: slices.Concat(s.Agent.Env, c.Env)},
		Verify: task.VerifySpec{
			Checks: s.Verify.Checks, Fix: s.Verify.Fix, Hidden: c.Hidden, Timeout: time.Duration(s.Verify.Timeout),
			AllowTestChanges:  c.AllowTestChanges || s.Verify.AllowTestChanges,
			IgnoreFailingBase: s.Verify.IgnoreFailingBase,
		},
		Workspace: task.WorkspaceSpec{Setup: s.Workspace.Setup, Copy: s.Workspace.Copy, Services: servicesIn(s)},
	}
	if len(c.Checks) > 0 {
		spec.Verify.Checks = c.Checks
	}
	if err := validateChecks(slices.Concat(spec.Verify.Checks, c.Hidden)); err != nil {
		return spec, err
	}
	for _, name := range spec.Agent.Env {
		if name, _, valued := strings.Cut(name, "="); valued || name == "" {
			return spec, task.Invalid("--env takes the name of a variable, as Temper never stores a value",
				fmt.Sprintf("%[1]s=… temper run --env %[1]s", cmp.Or(name, "NAME")))
		}
	}
	return spec, nil
}

func servicesIn(s config.Settings) task.ServiceSpec {
	return task.ServiceSpec{Start: s.Services.Start, Stop: s.Services.Stop, Ports: s.Services.Ports}
}

func validateChecks(checks []string) error {
	for _, check := range checks {
		if strings.TrimSpace(check) == "" {
			return task.Invalid("a check is empty", "")
		}
		if _, err := proc.Calls(check); err != nil {
			return task.Invalid(fmt.Sprintf("the check %q is not a shell command: %v", check, err), "")
		}
	}
	return nil
}

// spec returns what the request and the settings ask of every task.
func (r Request) spec(s config.Settings) (task.Spec, error) {
	spec, err := r.CheckOptions.spec(s)
	if err != nil {
		return spec, err
	}
	if err := r.validate(); err != nil {
		return spec, err
	}
	spec.Limits = s.Limits()
	if r.watching {
		spec.Limits.Iterations, spec.Limits.BudgetUSD = min(spec.Limits.Iterations,
			watchIterations), min(spec.Limits.BudgetUSD, watchBudgetUSD)
	}
	r.ApplyTo(&spec.Limits)
	agent := &spec.Agent
	agent.Auth, agent.ReadOnly, agent.Yolo = s.Agent.Auth, r.ReadOnly, r.Yolo || s.Yolo && !r.ReadOnly

	w := &spec.Workspace
	w.InPlace, w.BranchPrefix = r.InPlace || s.InPlace(), cmp.Or(r.BranchPrefix, s.Git.BranchPrefix)
	w.Commit = !r.InPlace && s.Git.Enabled && !s.Git.AutoBranch && s.Git.AutoCommit
	if r.watching {
		w.InPlace, w.Commit, w.WriteBack = false, false, true
	}
	if r.ReadOnly {
		// An answer is worked out in a worktree that needs nothing installed, and is thrown away.
		spec.Verify.Checks, spec.Verify.Fix, spec.Workspace = nil, nil, task.WorkspaceSpec{
			Setup: []string{}, BranchPrefix: w.BranchPrefix,
		}
	}
	return spec, nil
}

// particular returns the spec with what one job says for itself.
func (r Request) particular(spec task.Spec, job source.Item, s config.Settings) (task.Spec, error) {
	switch {
	case strings.TrimSpace(job.Goal) == "":
		return spec, task.Invalid("the goal is empty", `temper run "fix the failing date tests"`)
	case len(job.Goal) > task.MaxGoal:
		return spec, task.Invalid("the goal is longer than the limit of 1 MB",
			"put the details in a file of the project, and name it in the goal")
	}
	spec.Goal, spec.Requirements, spec.Promise = strings.TrimSpace(job.Goal), job.Requirements, job.Promise
	spec.Limits.Iterations = cmp.Or(r.MaxIterations, job.MaxIterations, spec.Limits.Iterations)
	if r.BudgetUSD == 0 || spec.Limits.RunBudgetUSD > 0 {
		task.Caps{BudgetUSD: job.BudgetUSD}.ApplyTo(&spec.Limits)
	}

	spec.Limits.BudgetUSD = max(spec.Limits.BudgetUSD-r.SpentUSD, 0)

	agent := &spec.Agent
	agent.Name = cmp.Or(r.Agent, task.AgentFor(r.Command), job.Agent, task.AgentFor(job.Command), s.Agent.Name,
		task.AgentFor(s.Agent.Command))
	agent.Model, agent.Allow = task.ModelName(cmp.Or(r.Model, job.Model)), splitRules(r.Allow)
	agent.Command = ""
	if task.RunsCommand(agent.Name) {
		agent.Command = cmp.Or(r.Command, job.Command, s.Agent.Command)
	} else if !r.ReadOnly {
		agent.Allow = append(agent.Allow, s.Agent.Allow...)
	}
	if r.ReadOnly {
		return spec, nil
	}
	// A command is not known to be a model, so it reviews or examines only where someone has asked for that.
	spec.Review = *cmp.Or(r.Review, s.Verify.Review, new(len(job.Requirements) > 0 && agent.Name != task.CommandAgent))
	spec.Exam = *cmp.Or(r.Exam, s.Verify.Exam, new(spec.Workspace.AutoMerge && agent.Name != task.CommandAgent))
	spec.Verify.Checks = task.Union(spec.Verify.Checks, job.Checks)
	return spec, validateChecks(job.Checks)
}

func (r Request) validate() error {
	writes := func(rule string) bool {
		tool, _, _ := strings.Cut(rule, "(")
		return !slices.Contains([]string{"Read", "Grep", "Glob", "WebFetch", "WebSearch"}, tool)
	}
	switch {
	case r.ReadOnly && (r.Yolo || slices.ContainsFunc(splitRules(r.Allow), writes)):
		return task.Invalid("--readonly cannot go with --yolo, or with an --allow for a tool that could write",
			"leave one of them out")
	case r.ReadOnly && (len(r.Checks)+len(r.Hidden) > 0 || r.BestOf > 1 || r.Review != nil && *r.Review):
		return task.Invalid("--readonly delivers an answer, which --check, --review and --best-of cannot judge",
			"leave one of them out")
	case r.ReadOnly && r.Exam != nil && *r.Exam:
		return task.Invalid("--readonly delivers an answer, which --exam cannot test", "leave one of them out")
	case r.Command != "" && r.Agent != "" && !task.RunsCommand(r.Agent):
		return task.Invalid("--agent-command is for the command and acp agents, not "+r.Agent, "leave --agent out")
	case r.Instructions != "" && r.NoInstructions:
		return task.Invalid("--instructions and --no-instructions contradict each other", "leave one of them out")
	}
	return nil
}

// splitRules splits lists such as "Read,Bash(a, b)" at the commas outside brackets.
func splitRules(lists []string) []string {
	var rules []string
	for _, list := range lists {
		depth := 0
		rules = append(rules, strings.FieldsFunc(list, func(r rune) bool {
			depth += map[rune]int{'(': 1, ')': -1}[r]
			return depth == 0 && (r == ',' || r == ' ')
		})...)
	}
	return rules
}
