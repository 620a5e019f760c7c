package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/notify"
	"temper/internal/sandbox/gateway"
	"temper/internal/task"
)

// withholdUntrusted returns to the user's values those settings by which a project would loosen
// something, and names them.
// A hook is named with the fingerprint of its script, so that a changed script has to be trusted again.
func withholdUntrusted(user Settings, s *Settings, fingerprint func(command string) string) []string {
	var held []string
	hold := func(key, value string, loosens bool, restore func()) {
		if loosens {
			held = append(held, key+" = "+value)
			restore()
		}
	}
	text := func(key string, value *string, users string, loosens bool) {
		hold(key, fmt.Sprintf("%q", *value), loosens && *value != users, func() { *value = users })
	}
	// The path of a webhook is what lets anyone post to it. Its digest still makes another one need trusting again.
	webhook := func(key string, value *string, users string) {
		hold(key, fmt.Sprintf("%s/… (%.6x)", notify.Target{Address: *value}.Host(), sha256.Sum256([]byte(*value))),
			*value != users, func() { *value = users })
	}
	list := func(key string, value *[]string, users []string) {
		adds := slices.ContainsFunc(*value, func(item string) bool { return !slices.Contains(users, item) })
		hold(key, fmt.Sprintf("%q", *value), adds, func() { *value = users })
	}
	flag := func(key string, value *bool, users, loose bool) {
		hold(key, fmt.Sprint(*value), *value == loose && users != loose, func() { *value = users })
	}
	count := func(key string, value *int, users int) {
		hold(key, fmt.Sprint(*value), *value > users, func() { *value = users })
	}
	span := func(key string, value *Duration, users Duration) {
		hold(key, value.String(), users > 0 && *value > users, func() { *value = users })
	}

	flag("toolchain.auto_install", &s.Toolchain.AutoInstall, user.Toolchain.AutoInstall, true)
	text("policy.approval", &s.Policy.Approval, user.Policy.Approval,
		s.Policy.Approval != "deny" && (s.Policy.Approval == "auto" || user.Policy.Approval == "deny"))
	list("policy.allow_paths", &s.Policy.Allow, user.Policy.Allow)
	list("policy.env", &s.Policy.Env, user.Policy.Env)
	count("policy.max_file_bytes", &s.Policy.MaxBytes, user.Policy.MaxBytes)
	span("policy.timeout", &s.Policy.Timeout, user.Policy.Timeout)
	hold("policy.deny_paths", fmt.Sprintf("%q", s.Policy.Deny), slices.ContainsFunc(user.Policy.Deny,
		func(pattern string) bool { return !slices.Contains(s.Policy.Deny, pattern) }),
		func() { s.Policy.Deny = slices.Concat(user.Policy.Deny, s.Policy.Deny) })
	flag("yolo_mode", &s.Yolo, user.Yolo, true)
	flag("sandbox_mode", &s.Sandbox, user.Sandbox, false)
	box, users := &s.Confinement, user.Confinement
	text("sandbox.backend", &box.Backend, users.Backend,
		users.Backend != task.SandboxAuto || box.Backend != task.SandboxNative && box.Backend != task.SandboxAny)
	text("sandbox.network", &box.Network, users.Network, box.Network != task.NetworkNone &&
		(box.Network != task.NetworkPrivate || users.Network == task.NetworkNone || gateway.ClosesNetwork(users.Hosts)))
	list("sandbox.allow_hosts", &box.Hosts, users.Hosts)
	if gateway.ClosesNetwork(users.Hosts) && box.Network == "" {
		// The user's hosts close the network, which an empty list must not open again.
		box.Network = task.NetworkNone
	}
	list("sandbox.read", &box.Read, users.Read)
	list("sandbox.write", &box.Write, users.Write)
	text("sandbox.image", &box.Image, users.Image, true)
	text("sandbox.volume", &box.Volume, users.Volume, true)
	text("sandbox.memory", &box.Memory, users.Memory, true)
	count("sandbox.processes", &box.Processes, users.Processes)
	list("services.start", &s.Services.Start, user.Services.Start)
	list("services.stop", &s.Services.Stop, user.Services.Stop)
	list("services.ports", &s.Services.Ports, user.Services.Ports)
	flag("git.enabled", &s.Git.Enabled, user.Git.Enabled, false)
	flag("git.auto_branch", &s.Git.AutoBranch, user.Git.AutoBranch, false)
	flag("git.auto_commit", &s.Git.AutoCommit, user.Git.AutoCommit, true)
	flag("git.auto_pr", &s.Git.AutoPR, user.Git.AutoPR, true)
	flag("git.auto_merge", &s.Git.AutoMerge, user.Git.AutoMerge, true)
	isOff := func(choice *bool) bool { return choice != nil && !*choice }
	hold("verify.exam", "false", isOff(s.Verify.Exam) && !isOff(user.Verify.Exam),
		func() { s.Verify.Exam = user.Verify.Exam })
	text("logging.file", &s.Logging.File, user.Logging.File, true)
	// Turning the user's own hooks off loosens too, since pre_run may be a guard.
	hooks, usersHooks := s.Hooks.byPoint(), user.Hooks.byPoint()
	flag("hooks.enabled", &s.Hooks.Enabled, user.Hooks.Enabled, len(user.Hooks.Commands()) == 0)
	for _, point := range slices.Sorted(maps.Keys(hooks)) {
		if command := hooks[point]; *command != *usersHooks[point] {
			value := strings.TrimSuffix(fmt.Sprintf("%q (script %s)", *command, fingerprint(*command)), " (script )")
			hold("hooks."+string(point), value, true, func() { *command = *usersHooks[point] })
		}
	}
	list("hooks.env", &s.Hooks.Env, user.Hooks.Env)
	span("hooks.timeout_secs", &s.Hooks.Timeout, user.Hooks.Timeout)
	told, usersTold := &s.Notifications, user.Notifications
	// So does silencing the user's own addresses.
	listening := usersTold.Enabled && len(usersTold.Targets()) > 0
	flag("notifications.enabled", &told.Enabled, usersTold.Enabled, !listening)
	hold("notifications.events", fmt.Sprintf("%q", told.Events),
		listening && !slices.Equal(told.Events, usersTold.Events), func() { told.Events = usersTold.Events })
	webhook("notifications.slack_webhook", &told.Slack, usersTold.Slack)
	webhook("notifications.discord_webhook", &told.Discord, usersTold.Discord)
	webhook("notifications.webhook_url", &told.Webhook, usersTold.Webhook)
	text("agent.name", &s.Agent.Name, user.Agent.Name, s.Agent.Name != "claude" || user.Agent.Name != "")
	text("agent.command", &s.Agent.Command, user.Agent.Command, true)
	text("agent.auth", &s.Agent.Auth, user.Agent.Auth, true)
	list("agent.allow", &s.Agent.Allow, user.Agent.Allow)
	list("agent.env", &s.Agent.Env, user.Agent.Env)
	hold("provider.name", fmt.Sprintf("%q", s.Provider.Name), s.Provider.Name != user.Provider.Name, func() {
		s.Provider.Name, s.Provider.Model = user.Provider.Name, user.Provider.Model
	})
	hold("addresses", fmt.Sprintf("%q", s.Addresses), !maps.Equal(s.Addresses, user.Addresses), func() {
		s.Addresses = user.Addresses
	})
	monthly := s.Limits().MonthlyUSD
	hold("monthly_budget", task.Dollars(monthly), user.MonthlyBudget != nil && monthly > *user.MonthlyBudget, func() {
		s.MonthlyBudget = user.MonthlyBudget
	})
	daily := s.Limits().DailyUSD
	hold("daily_budget", task.Dollars(daily), daily > cmp.Or(user.Limits().DailyUSD, ServerDailyBudget), func() {
		s.DailyBudget = user.DailyBudget
	})
	text("price_file", &s.PriceFile, user.PriceFile, true)
	text("instructions_file", &s.InstructionsFile, user.InstructionsFile,
		s.InstructionsFile != "" && !filepath.IsLocal(s.InstructionsFile))
	budget := s.Limits().BudgetUSD
	hold("budget_limit", task.Dollars(budget), budget > user.Limits().BudgetUSD, func() { s.Budget = user.Budget })
	count("max_iterations", &s.MaxIterations, user.MaxIterations)
	count("agent.idle_iterations", &s.Agent.IdleIterations, user.Agent.IdleIterations)
	span("timeout", &s.Timeout, user.Timeout)
	span("agent.silence_timeout", &s.Agent.SilenceTimeout, user.Agent.SilenceTimeout)
	span("agent.iteration_timeout", &s.Agent.IterationTimeout, user.Agent.IterationTimeout)
	return held
}

// TrustDigest identifies what the project asks to loosen. Any change to that needs trusting again.
func (l *Loaded) TrustDigest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", l.Loosening)))
}

// WantsOtherAgent reports whether the agent that the project names is among what is held back.
func (l *Loaded) WantsOtherAgent() bool {
	return len(l.Loosening) > 0 && (l.wanted.Agent.Name != l.Agent.Name || l.wanted.Agent.Command != l.Agent.Command)
}
