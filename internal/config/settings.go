// Package config reads settings: the defaults, then the user's config.toml, then the project's file.
//
// A key that is not known is an error. A project's setting that loosens anything is held back
// until the user trusts it.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/lint"
	"temper/internal/notify"
	"temper/internal/task"
)

// Settings is the contents of temper.toml. docs/configuration.md describes each key.
type Settings struct {
	Model            string      `toml:"default_model"`
	Effort           task.Effort `toml:"effort"`
	MaxIterations    int         `toml:"max_iterations"`
	Budget           *float64    `toml:"budget_limit"`
	MonthlyBudget    *float64    `toml:"monthly_budget"`
	DailyBudget      *float64    `toml:"daily_budget"`
	Timeout          Duration    `toml:"timeout"`
	Yolo             bool        `toml:"yolo_mode"`
	Sandbox          bool        `toml:"sandbox_mode"`
	PriceFile        string      `toml:"price_file"`
	InstructionsFile string      `toml:"instructions_file"`

	Agent struct {
		Name             string   `toml:"name"`
		Command          string   `toml:"command"`
		Auth             string   `toml:"auth"`
		Allow            []string `toml:"allow"`
		Env              []string `toml:"env"`
		Instructions     string   `toml:"instructions"`
		IdleIterations   int      `toml:"idle_iterations"`
		SilenceTimeout   Duration `toml:"silence_timeout"`
		IterationTimeout Duration `toml:"iteration_timeout"`
	} `toml:"agent"`

	Provider Provider `toml:"provider"`
	// Addresses has, by a provider's name, where to reach it.
	Addresses map[string]string `toml:"addresses"`

	Verify struct {
		Checks            []string `toml:"checks"`
		Fix               []string `toml:"fix"`
		Timeout           Duration `toml:"timeout"`
		AllowTestChanges  bool     `toml:"allow_test_changes"`
		IgnoreFailingBase bool     `toml:"ignore_failing_base"`
		// Review is nil where that depends on whether a task lists requirements.
		Review *bool `toml:"review"`
		// Exam is nil where that depends on whether work is merged without a person.
		Exam *bool `toml:"exam"`
	} `toml:"verify"`

	Parallel struct {
		Workers int `toml:"workers"`
	} `toml:"parallel"`

	Policy Policy `toml:"policy"`

	Lint struct {
		Definitions []string `toml:"definitions"`
		Exclude     []string `toml:"exclude"`
		Disable     []string `toml:"disable"`
	} `toml:"lint"`

	Toolchain struct {
		AutoInstall bool `toml:"auto_install"`
	} `toml:"toolchain"`

	Workspace struct {
		Setup []string `toml:"setup"`
		Copy  []string `toml:"copy"`
	} `toml:"workspace"`

	Confinement Confinement `toml:"sandbox"`
	Services    Services    `toml:"services"`

	Git struct {
		Enabled      bool   `toml:"enabled"`
		AutoBranch   bool   `toml:"auto_branch"`
		AutoCommit   bool   `toml:"auto_commit"`
		AutoPR       bool   `toml:"auto_pr"`
		AutoMerge    bool   `toml:"auto_merge"`
		BranchPrefix string `toml:"branch_prefix"`
	} `toml:"git"`

	Hooks         Hooks         `toml:"hooks"`
	Notifications Notifications `toml:"notifications"`

	GitHub struct {
		BaseBranch string   `toml:"base_branch"`
		Reviewers  []string `toml:"reviewers"`
		// OnPullRequest has "verify", "review" or both.
		OnPullRequest []string `toml:"on_pull_request"`
	} `toml:"github"`

	// Upkeep is the user's alone, and never a project's.
	Upkeep struct {
		Auto     bool     `toml:"auto"`
		Keep     Duration `toml:"keep"`
		Releases string   `toml:"releases"`
	} `toml:"upkeep"`

	Logging struct {
		Level    string `toml:"level"`
		Progress bool   `toml:"progress"`
		File     string `toml:"file"`
	} `toml:"logging"`
}

// Policy says which generated files may be written.
type Policy struct {
	// Approval is "ask", "auto" or "deny".
	Approval string   `toml:"approval"`
	Allow    []string `toml:"allow_paths"`
	Deny     []string `toml:"deny_paths"`
	MaxBytes int      `toml:"max_file_bytes"`
	// Timeout and Env are for a module's verifier.
	Timeout Duration `toml:"timeout"`
	Env     []string `toml:"env"`
}

// Provider is the choice of a model for the built-in agent and for single calls.
type Provider struct {
	Name        string   `toml:"name"`
	Model       string   `toml:"model"`
	Temperature *float64 `toml:"temperature"`
	// Effort is for every agent too, so a file has it at its top.
	Effort task.Effort `toml:"-"`
}

// Under returns the choice with all that a stronger one gives. A model belongs to the provider that it was chosen with.
func (p Provider) Under(stronger Provider) Provider {
	stronger.Name = strings.ToLower(stronger.Name)
	if stronger.Name != "" && p.Name != "" && stronger.Name != p.Name {
		p.Model = ""
	}
	return Provider{
		Name: cmp.Or(stronger.Name, p.Name), Model: cmp.Or(stronger.Model, p.Model),
		Temperature: cmp.Or(stronger.Temperature, p.Temperature), Effort: cmp.Or(stronger.Effort, p.Effort),
	}
}

// ParseTemperature reads a temperature from a flag or a variable.
func ParseTemperature(text string) (*float64, error) {
	temperature, err := strconv.ParseFloat(text, 64)
	if err != nil || !isTemperature(temperature) {
		return nil, errors.New("it must be a number from 0 to 2")
	}
	return &temperature, nil
}

func isTemperature(t float64) bool { return t >= 0 && t <= 2 }

// IsAddress reports whether the text can be where a provider is.
func IsAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Host != ""
}

// The values of [agent] auth.
const (
	AuthAuto   = "auto"
	AuthAPIKey = "api-key"
)

// ServerDailyBudget is the daily_budget of a server whose operator has chosen none.
const ServerDailyBudget = 100.0

// Defaults returns the settings where no file says otherwise.
func Defaults() Settings {
	limits := task.DefaultLimits()
	s := Settings{
		MaxIterations: limits.Iterations, Timeout: Duration(limits.Timeout), Confinement: defaultConfinement(),
	}
	s.Agent.Auth, s.Agent.IdleIterations, s.Agent.SilenceTimeout = AuthAuto, limits.Idle, Duration(limits.Silence)
	s.Verify.Timeout, s.Parallel.Workers = Duration(30*time.Minute), 3
	s.Git.Enabled, s.Git.AutoBranch, s.Git.AutoCommit, s.Git.BranchPrefix = true, true, true, "temper/"
	s.Policy = Policy{Approval: "ask", MaxBytes: 1 << 20, Timeout: Duration(30 * time.Second)}
	s.Upkeep.Auto, s.Upkeep.Keep = true, Duration(30*24*time.Hour)
	s.Logging.Level, s.Logging.Progress = "info", true
	s.Hooks = Hooks{Enabled: true, Timeout: Duration(time.Minute)}
	s.Notifications = Notifications{
		Enabled: true, Events: []string{
			notify.Completed, notify.NeedsReview, notify.Error, notify.BudgetExceeded, notify.MaxIterations,
		},
	}
	return s
}

// Limits returns the limits that the settings give a task.
func (s Settings) Limits() task.Limits {
	limits := task.Limits{
		Iterations: s.MaxIterations, BudgetUSD: task.DefaultLimits().BudgetUSD, Timeout: time.Duration(s.Timeout),
		Idle: s.Agent.IdleIterations, Silence: time.Duration(s.Agent.SilenceTimeout),
		Turn: time.Duration(s.Agent.IterationTimeout),
	}
	if s.Budget != nil {
		limits.BudgetUSD, limits.BudgetSet = *s.Budget, true
	}
	if s.DailyBudget != nil {
		limits.DailyUSD = *s.DailyBudget
	}
	if s.MonthlyBudget != nil {
		limits.MonthlyUSD = *s.MonthlyBudget
	}
	return limits
}

// InPlace reports whether tasks work in the user's own folder.
func (s Settings) InPlace() bool { return !s.Git.Enabled || !s.Git.AutoBranch }

// clone returns settings that a file can be decoded into without changing s.
func (s Settings) clone() Settings {
	for _, number := range []**float64{&s.Budget, &s.MonthlyBudget, &s.DailyBudget, &s.Provider.Temperature} {
		if *number != nil {
			*number = new(**number)
		}
	}
	s.Addresses = maps.Clone(s.Addresses)
	for _, choice := range []**bool{&s.Verify.Review, &s.Verify.Exam} {
		if *choice != nil {
			*choice = new(**choice)
		}
	}
	for _, list := range []*[]string{
		&s.Policy.Allow, &s.Policy.Deny, &s.Policy.Env, &s.Hooks.Env, &s.Notifications.Events,
		&s.Agent.Allow, &s.Agent.Env, &s.Verify.Checks, &s.Verify.Fix, &s.Workspace.Setup, &s.Workspace.Copy,
		&s.Confinement.Hosts, &s.Confinement.Read, &s.Confinement.Write, &s.Services.Start, &s.Services.Stop,
		&s.Services.Ports, &s.Lint.Exclude, &s.Lint.Disable, &s.Lint.Definitions,
		&s.GitHub.Reviewers, &s.GitHub.OnPullRequest,
	} {
		*list = slices.Clone(*list)
	}
	return s
}

// validate returns a key whose value cannot be used, and what is wrong with it. Both are empty if there is none.
func (s Settings) validate() (key, fault string) {
	blank := func(command string) bool { return strings.TrimSpace(command) == "" }
	escapes := func(pattern string) bool { return !filepath.IsLocal(pattern) || !doublestar.ValidatePattern(pattern) }
	noName := func(name string) bool { return name == "" || strings.Contains(name, "=") }
	for name, address := range s.Addresses {
		if !IsAddress(address) {
			return "addresses." + name, "must start with http:// or https://"
		}
	}
	switch {
	case s.MonthlyBudget != nil && !IsAmount(*s.MonthlyBudget):
		return "monthly_budget", "must be an amount of more than 0"
	case s.DailyBudget != nil && !IsAmount(*s.DailyBudget):
		return "daily_budget", "must be an amount of more than 0"
	case slices.ContainsFunc(s.Verify.Fix, blank):
		return "verify.fix", "cannot hold an empty command"
	case s.Effort != "" && !slices.Contains(task.Efforts(), s.Effort):
		return "effort", "must be low, medium, high, xhigh or max"
	case s.Provider.Temperature != nil && !isTemperature(*s.Provider.Temperature):
		return "provider.temperature", "must be from 0 to 2"
	case !slices.Contains([]string{"ask", "auto", "deny"}, s.Policy.Approval):
		return "policy.approval", `must be "ask", "auto" or "deny"`
	case slices.ContainsFunc(s.GitHub.OnPullRequest, func(s string) bool { return s != "verify" && s != "review" }):
		return "github.on_pull_request", `may hold only "verify" and "review"`
	case s.Policy.MaxBytes < 1:
		return "policy.max_file_bytes", "must be at least 1"
	case slices.ContainsFunc(s.Policy.Deny, escapes):
		return "policy.deny_paths", "takes patterns inside the project, such as infra/prod/**"
	case slices.ContainsFunc(s.Policy.Allow, escapes):
		return "policy.allow_paths", "takes patterns inside the project, such as config/*.toml"
	case slices.ContainsFunc(s.Lint.Exclude, escapes):
		return "lint.exclude", "takes patterns inside the project, such as examples or **/testdata"
	case slices.ContainsFunc(s.Lint.Disable, func(rule string) bool { return !lint.IsRule(rule) }):
		return "lint.disable", "takes rules as findings name them, such as github-actions/runner-label"
	case s.Upkeep.Keep < Duration(time.Minute):
		return "upkeep.keep", "must be at least a minute"
	case s.Parallel.Workers < 1:
		return "parallel.workers", "must be at least 1"
	case s.MaxIterations < 1:
		return "max_iterations", "must allow at least 1 iteration"
	case s.Agent.IdleIterations < 1:
		return "agent.idle_iterations", "must be at least 1"
	case s.Budget != nil && !IsAmount(*s.Budget):
		return "budget_limit", fmt.Sprintf("must be an amount of more than 0, not %g", *s.Budget)
	case s.Agent.Auth != AuthAuto && s.Agent.Auth != AuthAPIKey:
		return "agent.auth", fmt.Sprintf("must be %q or %q, not %q", AuthAuto, AuthAPIKey, s.Agent.Auth)
	case slices.ContainsFunc(s.Agent.Env, noName):
		return "agent.env", "takes the names of variables, without values"
	case !slices.Contains([]string{"error", "warn", "info", "debug", "trace"}, s.Logging.Level):
		return "logging.level", fmt.Sprintf("must be error, warn, info, debug or trace, not %q", s.Logging.Level)
	case slices.ContainsFunc(s.Verify.Checks, blank):
		return "verify.checks", "cannot hold an empty command"
	case slices.ContainsFunc(s.Workspace.Setup, blank):
		return "workspace.setup", "cannot hold an empty command"
	case slices.ContainsFunc(s.Workspace.Copy, escapes):
		outside := s.Workspace.Copy[slices.IndexFunc(s.Workspace.Copy, escapes)]
		return "workspace.copy", fmt.Sprintf("takes paths and patterns inside the project, which %q is not", outside)
	}
	if key, fault := s.hooksFault(); key != "" {
		return key, fault
	}
	return s.sandboxFault()
}

// IsAmount reports whether a number can be a budget.
func IsAmount(usd float64) bool { return usd > 0 && !math.IsInf(usd, 0) }

// A Duration is written as "90s", "15m" or "2h", or as a number of seconds. It is more than zero.
type Duration time.Duration

// UnmarshalText reads a duration from a file.
func (d *Duration) UnmarshalText(text []byte) error { return d.Set(string(text)) }

// UnmarshalJSON reads a duration from a JSON number or string.
func (d *Duration) UnmarshalJSON(text []byte) error { return d.Set(strings.Trim(string(text), `"`)) }

// Set reads a duration from a flag.
func (d *Duration) Set(text string) error {
	spelled := text
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		spelled += "s"
	} else if days, err := strconv.ParseFloat(strings.TrimSuffix(text, "d"), 64); err == nil {
		spelled = strconv.FormatFloat(24*days, 'f', -1, 64) + "h"
	}
	parsed, err := time.ParseDuration(spelled)
	if err != nil || parsed <= 0 {
		return fmt.Errorf("%q is not a length of time, such as 90s, 15m or 2h", text)
	}
	*d = Duration(parsed)
	return nil
}

// Type names the kind of value in a flag's help.
func (Duration) Type() string { return "duration" }

func (d Duration) String() string { return task.Span(time.Duration(d)) }
