package cli

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"temper/internal/app/coding"
	"temper/internal/config"
	"temper/internal/task"
)

func addBudget(flags *pflag.FlagSet, budget *float64) {
	flags.FuncP("budget", "b", "spend at most this many `dollars` (default 20, and no limit on a subscription)", dollarsInto(budget))
}

func dollarsInto(budget *float64) func(string) error {
	return func(text string) (err error) {
		if *budget, err = strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64); err != nil || !config.IsAmount(*budget) {
			return errors.New("it must be an amount of dollars above 0")
		}
		return nil
	}
}

func addCaps(flags *pflag.FlagSet, caps *task.Caps) {
	addBudget(flags, &caps.BudgetUSD)
	flags.Func("max-iterations", "give the agent at most this `number` of turns (default 50)", countInto(&caps.MaxIterations))
	flags.Func("timeout", "stop after this much `time`, such as 30m (default 2h)", (*config.Duration)(&caps.Timeout).Set)
}

func addChecking(flags *pflag.FlagSet, checking *coding.CheckOptions) {
	flags.StringArrayVar(&checking.Checks, "check", nil, "a `command` that must pass; repeat for more (default from the settings, else detected)")
	flags.StringArrayVar(&checking.Hidden, "hidden-check", nil, "a `command` that must pass too, and of which the agent learns only that it failed")
	addConfining(flags, &checking.SandboxOptions)
	flags.BoolVar(&checking.AllowTestChanges, "allow-test-changes", false, "accept changes to existing tests without a review, though not as verified")
	flags.StringSliceVar(&checking.Env, "env", nil, "pass on the environment variable with this `name`")
}

// addProvider adds the flags that choose a provider. Where a command has an agent, --model is that one's.
func addProvider(flags *pflag.FlagSet, choice *config.Provider) {
	flags.StringVar(&choice.Name, "provider", "", "the provider's `name`: openai, anthropic, gemini, deepseek, ollama, github-copilot or claude-code")
	flags.Func("temperature", "the model's temperature, a `number` from 0 to 2", func(text string) (err error) {
		choice.Temperature, err = config.ParseTemperature(text)
		return err
	})
	if flags.Lookup("model") == nil {
		flags.StringVarP(&choice.Model, "model", "m", "", "the provider's `model`")
	}
}

// providerFlags are those that addProvider adds.
func providerFlags() []string { return []string{"provider", "model", "temperature"} }

// addWork adds the flags of every command that has agents work.
func (c *cli) addWork(flags *pflag.FlagSet, request *coding.Request) {
	flags.StringVarP(&request.Model, "model", "m", "", "haiku, sonnet, opus or a `model`'s id; with several, as in haiku,sonnet, the next takes over when one is stuck")
	addCaps(flags, &request.Caps)
	addChecking(flags, &request.CheckOptions)
	flags.BoolFunc("review", "have a fresh model compare passing work with the goal (default where requirements are listed)", func(text string) error {
		review, err := strconv.ParseBool(text)
		request.Review = &review
		return err
	})
	flags.StringVar(&request.Agent, "agent", "", "the agent's `name`: claude, builtin, codex, gemini, opencode or command (default the first that you have)")
	flags.StringVar(&request.Specialist, "specialist", "", "have the specialist with this `name` guide the agent, or auto for the one that fits")
	flags.StringVar(&request.Command, "agent-command", "", "the shell `command` that is the agent: prompt on stdin, final message on stdout")
	addProvider(flags, &c.caller.Provider)
	flags.BoolVar(&request.ReadOnly, "readonly", false, "forbid writing, and deliver the agent's answer")
	flags.BoolVar(&request.Yolo, "yolo", false, "let the agent run any command")
	flags.StringArrayVar(&request.Allow, "allow", nil, "let the agent use these `tools` too, such as 'Bash(docker *),WebFetch'")
	flags.StringVar(&request.Instructions, "instructions", "", "give the agent this `file` instead of CLAUDE.md, AGENTS.md and doodoori.md")
	flags.BoolVar(&request.NoInstructions, "no-instructions", false, "give the agent none of those files")
	flags.BoolFunc("auto-pr", "push finished work, and open a pull request with its receipt", func(text string) error {
		open, err := strconv.ParseBool(text)
		request.AutoPR = &open
		return err
	})
	flags.BoolVar(&request.NoAutoMerge, "no-auto-merge", false, "merge nothing, whatever auto_merge in the settings says")
	c.addTelling(flags)
	flags.BoolVar(&c.dryRun, "dry-run", false, "show the prompt or plan, the checks, limits and permissions, and do nothing")
	excludes(flags, "readonly", "allow-test-changes", "in-place", "no-git", "branch-prefix")
}

// addWorkBut is addWork for a command that has no use for some of its flags.
func (c *cli) addWorkBut(flags *pflag.FlagSet, request *coding.Request, without ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	c.addWork(all, request)
	all.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(without, flag.Name) {
			flags.AddFlag(flag)
		}
	})
}

// addRunning adds the flags of every command that runs tasks side by side.
func addRunning(flags *pflag.FlagSet, running *coding.RunOptions) {
	flags.FuncP("workers", "w", "run at most this `number` of tasks at once", countInto(&running.Workers))
	flags.BoolVar(&running.Queue, "queue", false, "hand the work to temper worker, through the git remote, and follow it")
	flags.BoolVar(&running.FailFast, "fail-fast", false, "stop all tasks when one fails")
	flags.StringVar(&running.BranchPrefix, "branch-prefix", "", "name each task's branch with this `prefix` and the task's name")
	excludes(flags, "branch-prefix", "in-place", "no-git")
}

func countInto(count *int) func(string) error {
	return func(text string) (err error) {
		if *count, err = strconv.Atoi(text); err != nil || *count < 1 {
			return errors.New("it must be a whole number, at least 1")
		}
		return nil
	}
}

// parseMilliseconds reads a time, of which a bare number is milliseconds.
func parseMilliseconds(text string) (time.Duration, error) {
	if _, notNumber := strconv.Atoi(text); notNumber == nil {
		text += "ms"
	}
	return time.ParseDuration(text)
}

// joinValue gives a flag whose value is optional the argument after it, if that is one of its values.
func joinValue(args []string, flag string, isValue func(string) bool) []string {
	at := slices.Index(args, flag)
	if at < 0 || at == len(args)-1 || !isValue(args[at+1]) {
		return args
	}
	return slices.Replace(slices.Clone(args), at, at+2, flag+"="+args[at+1])
}

// taskArgument returns the task that a command is about.
func taskArgument(args []string) string {
	if len(args) == 0 {
		return "last"
	}
	return args[0]
}
