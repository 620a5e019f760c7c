// Package cli is the command line: it parses arguments, calls app and renders what comes back.
//
// Standard output carries the result alone. Progress, questions and errors go to standard error.
package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"temper/internal/app/admin"
	"temper/internal/app/scope"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/version"
)

// Streams are the process's standard streams.
type Streams struct{ In, Out, Err *os.File }

// A cli is one invocation.
type cli struct {
	Streams
	caller scope.Caller
	// user is nil until the command has opened it.
	user     *scope.User
	output   output
	progress *progress
	// input is made when a question is first asked.
	input *bufio.Reader

	verbose, debug, quiet, noColor, nonInteractive, dryRun, detach bool
	// parsed is true once the arguments have been accepted.
	parsed bool
	exit   int
}

// Main runs Temper and returns its exit code.
func Main(args, environ []string, streams Streams, parts scope.Parts) int {
	c := &cli{Streams: streams, caller: scope.Caller{Env: proc.ParseEnv(environ), Options: scope.Options{Dir: "."}, Parts: parts}}
	ctx, stop := untilSignalled()
	defer stop()
	root := c.root(args...)
	root.SetArgs(joinNotifyAddress(joinSandboxKind(args)))
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	cmd, err := root.ExecuteContextC(ctx)
	c.progress.close()
	if c.user != nil {
		if !c.dryRun {
			admin.PruneIfDue(c.user)
		}
		err = errors.Join(err, c.user.Close())
	}
	if err == nil {
		return c.exit
	}
	problem := task.Explain(err)
	if !c.parsed && problem.Kind == task.Failure {
		problem.Kind, problem.Try = task.BadInput, cmd.CommandPath()+" --help"
	}
	c.complain(problem.Cause, problem.Try)
	if ctx.Err() != nil {
		return exitStopped
	}
	return problemExit(problem.Kind)
}

func (c *cli) complain(cause, try string) {
	text := "temper: " + strings.TrimSpace(cause) + "\n"
	if try != "" {
		text += "Try: " + try + "\n"
	}
	fmt.Fprint(c.Err, task.Printable(c.mask(text)))
}

// root returns the command line, with as many of its commands as the arguments may need.
func (c *cli) root(args ...string) *cobra.Command {
	root := &cobra.Command{
		Use:   "temper",
		Short: "Give a job to an AI agent, and get back work that Temper has checked itself",
		Example: `  temper demo
  temper run "fix the failing date tests"
  temper merge last
  temper "add a Redis service to docker-compose"`,
		Version:           version.Current(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return c.prepare(cmd) },
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&c.caller.ConfigFile, "config", "c", "", "read settings from this `file` instead of the project's")
	flags.StringVar(&c.caller.Profile, "profile", "", "use the profile with this `name`")
	flags.BoolVarP(&c.caller.Yes, "yes", "y", false, "answer yes to questions, except whether to trust a project")
	flags.BoolVar(&c.nonInteractive, "non-interactive", false, "never ask a question")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "show no progress")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "also show prompts, and the agent's messages in full")
	flags.BoolVar(&c.debug, "debug", false, "show every event")
	flags.BoolVar(&c.noColor, "no-color", false, "use no colour")
	excludes(flags, "quiet", "verbose", "debug")

	c.addCommands(root, args)
	return root
}

// prepare runs once the arguments have been parsed, and before any command.
func (c *cli) prepare(cmd *cobra.Command) (err error) {
	ctx := cmd.Context()
	c.parsed = true
	c.progress = newProgress(c.Err, c.detail(), c.styled(c.Err))
	c.caller.Event, c.caller.Configured = c.progress.show, c.progress.configure
	if !c.nonInteractive && isTerminal(c.In) && isTerminal(c.Err) {
		c.caller.Ask = func(question string) bool {
			answer, _ := c.line(ctx, question+" [y/N]")
			return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
		}
	}
	if c.caller.Dir, err = os.Getwd(); err != nil {
		return fmt.Errorf("the current folder cannot be read: %w", err)
	}
	if err := checkFlags(cmd.Flags()); err != nil {
		return err
	}
	if err := c.caller.CheckSettingsFlags(); err != nil {
		return err
	}
	return c.output.check(cmd)
}

func (c *cli) detail() detail {
	switch {
	case c.debug:
		return everything
	case c.verbose:
		return verbose
	case c.quiet:
		return silent
	default:
		return unchosen
	}
}

// group returns a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// styled reports whether a stream gets colour.
func (c *cli) styled(stream *os.File) palette {
	return palette(isTerminal(stream) && !c.noColor && c.caller.Env["NO_COLOR"] == "" && c.caller.Env["TERM"] != "dumb")
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }
