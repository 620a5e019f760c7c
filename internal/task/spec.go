package task

import (
	"strings"
	"time"
)

// A Spec is all that was asked of a task. It is fixed when the task starts.
type Spec struct {
	Goal string `json:"goal"`
	// Requirements are those that the goal lists, for a review to take one by one.
	Requirements []string `json:"requirements,omitempty"`
	Review       bool     `json:"review,omitempty"`
	Exam         bool     `json:"exam,omitempty"`
	// Subjects are those of the repository's latest commits, whose style the agent's is to follow.
	Subjects []string `json:"subjects,omitempty"`
	// Promise is a word that the agent may claim completion with, besides COMPLETE.
	Promise      Claim         `json:"promise,omitempty"`
	Config       *ConfigSpec   `json:"config,omitempty"`
	Instructions []Instruction `json:"instructions,omitempty"`
	Agent        AgentSpec     `json:"agent"`
	Verify       VerifySpec    `json:"verify"`
	Workspace    WorkspaceSpec `json:"workspace"`
	Sandbox      SandboxSpec   `json:"sandbox,omitzero"`
	Limits       Limits        `json:"limits"`
}

// WantsAnswer reports whether the result is the agent's reply rather than a change.
func (s Spec) WantsAnswer() bool { return s.Agent.ReadOnly }

// An Instruction is a file of standing guidance for the agent.
type Instruction struct {
	Source string `json:"source"`
	Text   string `json:"text"`
}

// AgentSpec says which agent works, and what it may do.
type AgentSpec struct {
	Name    string `json:"name"`
	Command string `json:"command,omitempty"`
	// Model may be several, weakest first, with commas between them.
	Model  string `json:"model,omitempty"`
	Effort Effort `json:"effort,omitempty"`
	// Temperature is for the built-in agent. So is Provider, which for an ACP agent says whose key it is lent.
	Provider    string   `json:"provider,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	Auth        string   `json:"auth,omitempty"`
	ReadOnly    bool     `json:"read_only,omitempty"`
	Yolo        bool     `json:"yolo,omitempty"`
	Allow       []string `json:"allow,omitempty"`
	// Env names variables to pass on. Their values are never stored.
	Env []string `json:"env,omitempty"`
}

// Models returns the models that the task may go through. An empty name leaves the choice to the agent.
func (s AgentSpec) Models() []string { return strings.Split(s.Model, ",") }

// IsModelAlias reports whether the name stands for a provider's cheap, usual or strong model.
func IsModelAlias(name string) bool { return name == "haiku" || name == "sonnet" || name == "opus" }

// ModelName tidies what a person wrote for one model or several.
// It forgives the letter case of an alias, and leaves an id as it is.
func ModelName(written string) string {
	var models []string
	for model := range strings.SplitSeq(written, ",") {
		model = strings.TrimSuffix(strings.TrimSpace(model), ".")
		if alias := strings.ToLower(model); IsModelAlias(alias) || strings.HasPrefix(alias, "claude-") {
			model = alias
		}
		if model != "" {
			models = append(models, model)
		}
	}
	return strings.Join(models, ",")
}

// VerifySpec says how work is judged.
type VerifySpec struct {
	Checks []string `json:"checks,omitempty"`
	Detection
	// Fix are commands, such as a formatter, that are run on the work before it is judged.
	Fix []string `json:"fix,omitempty"`
	// Hidden are checks of which the agent learns only that one failed.
	Hidden            []string      `json:"hidden,omitempty"`
	Timeout           time.Duration `json:"timeout"`
	AllowTestChanges  bool          `json:"allow_test_changes,omitempty"`
	IgnoreFailingBase bool          `json:"ignore_failing_base,omitempty"`
}

// Excuses reports whether the user has accepted in advance all that the verdict objects to.
func (s VerifySpec) Excuses(v *Verdict) bool {
	if v.Outcome == OldFailures {
		return s.IgnoreFailingBase && (!v.Doubtful || s.AllowTestChanges)
	}
	return v.Outcome == Review && s.AllowTestChanges && len(v.Secrets) == 0
}

// WorkspaceSpec says where work happens and how it is handed back.
type WorkspaceSpec struct {
	// Setup is nil when set-up commands are to be detected; an empty list runs none.
	Setup        []string `json:"setup"`
	Copy         []string `json:"copy,omitempty"`
	InPlace      bool     `json:"in_place,omitempty"`
	Commit       bool     `json:"commit,omitempty"`
	BranchPrefix string   `json:"branch_prefix,omitempty"`
	// Remote, for work that workers do, is the git address through which its commits travel.
	Remote string `json:"remote,omitempty"`
	// ForGitHub is true where a job hands the work on, and people deal with it there.
	ForGitHub bool `json:"for_github,omitempty"`
	// BareBranch leaves the task's id out of its branch's name.
	BareBranch bool        `json:"bare_branch,omitempty"`
	Services   ServiceSpec `json:"services,omitzero"`
	// WriteBack has completed work written into the user's files, and no branch made.
	WriteBack bool `json:"write_back,omitempty"`
	// Written is true once that has been done. The work then counts as in place, and has nothing of the user's in it.
	Written bool `json:"written,omitempty"`
	// Target is the branch that the user was on. AutoPR and AutoMerge take finished work on to it.
	AutoPR    bool   `json:"auto_pr,omitempty"`
	AutoMerge bool   `json:"auto_merge,omitempty"`
	Target    string `json:"target,omitempty"`
}

// The names of the agent that Temper has itself, and of the two that are a command of the user's.
const (
	BuiltInAgent = "builtin"
	CommandAgent = "command"
	ACPAgent     = "acp"
)

// RunsCommand reports whether the agent with this name is a command of the user's.
func RunsCommand(agent string) bool { return agent == CommandAgent || agent == ACPAgent }

// AgentFor returns the name of the agent that runs a command, or "" for no command.
func AgentFor(command string) string {
	if command == "" {
		return ""
	}
	return CommandAgent
}

// MaxGoal bounds a goal.
const MaxGoal = 1 << 20

// Limits bound a task.
type Limits struct {
	Iterations int     `json:"iterations"`
	BudgetUSD  float64 `json:"budget_usd"`
	// BudgetSet is true when a person chose BudgetUSD.
	BudgetSet bool `json:"budget_set,omitempty"`
	// RunBudgetUSD is shared with the other steps of a run, and MonthlyUSD and DailyUSD with all billed work.
	// Zero is no limit.
	RunBudgetUSD float64       `json:"run_budget_usd,omitempty"`
	DailyUSD     float64       `json:"daily_usd,omitempty"`
	MonthlyUSD   float64       `json:"monthly_usd,omitempty"`
	Timeout      time.Duration `json:"timeout"`
	// Idle is the number of iterations in a row that may make no progress.
	Idle int `json:"idle"`
	// Silence is how long the agent may show no sign of life.
	Silence time.Duration `json:"silence"`
	// Turn bounds one iteration. Zero leaves that to Timeout.
	Turn time.Duration `json:"turn,omitempty"`
}

// DefaultLimits returns the limits of a task for which nobody chose any.
func DefaultLimits() Limits {
	return Limits{Iterations: 50, BudgetUSD: 20, Timeout: 2 * time.Hour, Idle: 3, Silence: 15 * time.Minute}
}

// A Payer is the account that an agent spends from.
type Payer struct {
	// Account is shared by all tasks that one usage limit would stop. It holds no secret.
	Account      string `json:"account"`
	Label        string `json:"label"`
	Subscription bool   `json:"subscription,omitempty"`
}
