package cmdflag

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"temper/internal/app/check"
	"temper/internal/app/coding"
	"temper/internal/app/scope"
	"temper/internal/config"
	"temper/internal/task"
)

// AddFailOn adds the flag that says from which level up a command fails.
func AddFailOn(flags *pflag.FlagSet, least *string, usage string) {
	flags.Func("fail-on", usage, func(level string) error {
		*least = strings.ToLower(level)
		if check.SeverityRank(*least) < check.SeverityRank("high") && *least != "never" {
			return errors.New("it must be high, critical or never")
		}
		return nil
	})
}

// AddBudget adds --budget.
func AddBudget(flags *pflag.FlagSet, budget *float64) {
	flags.FuncP("budget", "b", "spend at most this many `dollars` (default 20, and no limit on a subscription)",
		DollarsInto(budget))
}

// AddCaps adds the flags for a task's limits.
func AddCaps(flags *pflag.FlagSet, caps *task.Caps) {
	AddBudget(flags, &caps.BudgetUSD)
	flags.Func("max-iterations", "give the agent at most this `number` of turns (default 50)",
		CountInto(&caps.MaxIterations))
	flags.Func("timeout", "stop after this much `time`, such as 30m (default 2h)",
		(*config.Duration)(&caps.Timeout).Set)
}

// AddChecks adds the flags that say how work is checked, and in which sandbox.
func AddChecks(flags *pflag.FlagSet, checking *coding.CheckOptions) {
	flags.StringArrayVar(&checking.Checks, "check", nil,
		"a `command` that must pass; repeat for more (default from the settings, else detected)")
	flags.StringArrayVar(&checking.Hidden, "hidden-check", nil,
		"a `command` that must pass too, and of which the agent learns only that it failed")
	AddSandbox(flags, &checking.SandboxOptions)
	flags.BoolVar(&checking.AllowTestChanges, "allow-test-changes", false,
		"accept changes to existing tests without a review, though not as verified")
	flags.StringSliceVar(&checking.Env, "env", nil, "pass on the environment variable with this `name`")
}

// AddProvider adds the flags that choose a provider. Where a command has an agent, --model is that one's.
func AddProvider(flags *pflag.FlagSet, choice *config.Provider) {
	flags.StringVar(&choice.Name, "provider", "",
		"the provider's `name`: openai, anthropic, gemini, deepseek, ollama, github-copilot, claude-code, "+
			"bedrock, vertex, foundry, azure or gemini-vertex")
	flags.Func("effort", "how hard the model thinks, as a `level`: low, medium, high, xhigh or max", choice.Effort.Set)
	flags.Func("temperature", "the model's temperature, a `number` from 0 to 2", func(text string) (err error) {
		choice.Temperature, err = config.ParseTemperature(text)
		return err
	})
	if flags.Lookup("model") == nil {
		flags.StringVarP(&choice.Model, "model", "m", "", "the provider's `model`")
	}
}

// ProviderFlags returns the names of the flags that AddProvider adds.
func ProviderFlags() []string { return []string{"provider", "model", "temperature", "effort"} }

// AddWork adds the flags of every command that has agents work, but for those that the command has no use for.
func AddWork(flags *pflag.FlagSet, caller *scope.Caller, request *coding.Request, without ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	addAllWork(all, caller, request)
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(without, flag.Name) {
			flags.AddFlag(flag)
		}
	})
}

func addAllWork(flags *pflag.FlagSet, caller *scope.Caller, request *coding.Request) {
	flags.StringVarP(&request.Model, "model", "m", "",
		"haiku, sonnet, opus or a `model`'s id; with several, as in haiku,sonnet, "+
			"the next takes over when one is stuck")
	AddCaps(flags, &request.Caps)
	AddChecks(flags, &request.CheckOptions)
	flags.BoolFunc("review",
		"have a fresh model compare passing work with the goal (default where requirements are listed)",
		choiceInto(&request.Review))
	flags.BoolFunc("exam",
		"have passing work take hidden tests that a fresh model writes from the goal (default under auto_merge)",
		choiceInto(&request.Exam))
	flags.StringVar(&request.Agent, "agent", "",
		"the agent's `name`: claude, builtin, codex, gemini, opencode, acp or command "+
			"(default the first that you have)")
	flags.StringVar(&request.Specialist, "specialist", "",
		"have the specialist with this `name` guide the agent, or auto for the one that fits")
	flags.StringVar(&request.Command, "agent-command", "",
		"the shell `command` that is the agent: prompt on stdin, final message on stdout; "+
			"with --agent acp, it speaks the Agent Client Protocol")
	AddProvider(flags, &caller.Provider)
	flags.BoolVar(&request.ReadOnly, "readonly", false, "forbid writing, and deliver the agent's answer")
	flags.BoolVar(&request.Yolo, "yolo", false, "let the agent run any command")
	flags.StringArrayVar(&request.Allow, "allow", nil,
		"let the agent use these `tools` too, such as 'Bash(docker *),WebFetch,mcp__SERVER'")
	flags.StringVar(&request.Instructions, "instructions", "",
		"give the agent this `file` instead of CLAUDE.md, AGENTS.md and doodoori.md")
	flags.BoolVar(&request.NoInstructions, "no-instructions", false, "give the agent none of those files")
	flags.BoolFunc("auto-pr", "push finished work, and open a pull request with its receipt",
		choiceInto(&request.AutoPR))
	flags.BoolVar(&request.NoAutoMerge, "no-auto-merge", false,
		"merge nothing, whatever auto_merge in the settings says")
	AddNotify(flags, &caller.Notify)
	Excludes(flags, "readonly", "allow-test-changes", "in-place", "no-git", "branch-prefix")
}

// choiceInto returns the parser of a flag that is nil until it is turned on or off.
func choiceInto(choice **bool) func(string) error {
	return func(text string) error {
		on, err := strconv.ParseBool(text)
		*choice = &on
		return err
	}
}

// AddSpecialist adds the flag under both of its names, for a command that has no coding agent.
func AddSpecialist(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "specialist", "",
		"be guided by the specialist with this `name`, or with auto by the one that fits")
	flags.StringVar(name, "agent", "", "another `name` for --specialist")
	Exclusive(flags, "specialist", "agent")
}

// AddSandbox adds the flags that choose a sandbox and its network.
func AddSandbox(flags *pflag.FlagSet, confining *coding.SandboxOptions) {
	flags.StringVar(&confining.Sandbox, "sandbox", "",
		"insist on a sandbox, or on one `kind`: native or docker; off does without (default native where it works)")
	flags.Lookup("sandbox").NoOptDefVal = task.SandboxAny
	flags.StringVar(&confining.Image, "image", "", "work in a Docker container of this `image`")
	flags.StringVar(&confining.Network, "network", "",
		"the sandbox's `network`: private, host, bridge, or none but for the model (default private)")
	flags.StringSliceVar(&confining.AllowHosts, "allow-host", nil,
		"open this `host` and close all others; registries is the package registries; localhost:PORT closes nothing")
}

// AddNotify adds the flags of every command whose task has hooks and notifications.
func AddNotify(flags *pflag.FlagSet, chosen *scope.NotifyFlags) {
	flags.BoolVar(&chosen.NoHooks, "no-hooks", false, "run no hook")
	flags.BoolFunc("notify", "notify the addresses in the settings, or with a URL after it, that one instead",
		func(text string) error {
			on, notBoolean := strconv.ParseBool(text)
			if notBoolean != nil {
				chosen.NotifyURL = text
			}
			chosen.Notify, chosen.NoNotify = on || notBoolean != nil, chosen.NoNotify || !on && notBoolean == nil
			return nil
		})
	flags.BoolVar(&chosen.NoNotify, "no-notify", false, "notify nobody")
	Exclusive(flags, "no-notify", "notify")
}
