// Package cli is the command line: the root command, the list of all commands, and how a process starts and ends.
//
// The commands are in the packages whose names end in cmd. Each is built from those that it needs of a
// console.Console to report to, a session.Session to open the project with, and a prompt.Prompter to ask with.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"temper/internal/app/scope"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/proc"
	"temper/internal/task"
	"temper/internal/version"
)

// An invocation is what the commands of one process are built from.
type invocation struct {
	con  *console.Console
	sess *session.Session
	ask  *prompt.Prompter
	// parsed is true once the arguments have been accepted.
	parsed bool
}

func newInvocation(streams console.Streams, env proc.Env, parts scope.Parts) *invocation {
	sess := &session.Session{Caller: scope.Caller{Env: env, Options: scope.Options{Dir: "."}, Parts: parts}}
	con := console.New(streams, env, sess.Mask)
	return &invocation{con: con, sess: sess, ask: prompt.New(con)}
}

// Main runs Temper and returns its exit code.
func Main(args, environ []string, streams console.Streams, parts scope.Parts) int {
	in := newInvocation(streams, proc.ParseEnv(environ), parts)
	ctx, stop := untilSignalled()
	defer stop()
	root := in.root(args...)
	root.SetArgs(cmdflag.JoinNotifyAddress(cmdflag.JoinSandboxKind(args)))
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)
	cmd, err := root.ExecuteContextC(ctx)
	in.con.Progress.Close()
	err = errors.Join(err, in.sess.Close(!cmdflag.Given(cmd.Flags(), "dry-run")))
	if err == nil {
		return in.con.Exit
	}
	problem := task.Explain(err)
	if !in.parsed && problem.Kind == task.Failure {
		problem.Kind, problem.Try = task.BadInput, cmd.CommandPath()+" --help"
	}
	in.con.Complain(problem.Cause, problem.Try)
	if ctx.Err() != nil {
		return exit.Stopped
	}
	return exit.OfProblem(problem.Kind)
}

// Tree returns all commands, for a program that describes them.
func Tree() *cobra.Command { return newInvocation(console.Streams{}, nil, scope.Parts{}).root() }

// root returns the command line, with as many of its commands as the arguments may need.
func (in *invocation) root(args ...string) *cobra.Command {
	cobra.EnableCommandSorting = false // The help lists commands in the order in which they are used.
	root := &cobra.Command{
		Use:               "temper",
		Short:             "Give a job to an AI agent, and get back work that Temper has checked itself",
		Version:           version.Current(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return in.prepare(cmd) },
	}
	flags, caller := root.PersistentFlags(), &in.sess.Caller
	flags.StringVarP(&caller.ConfigFile, "config", "c", "", "read settings from this `file` instead of the project's")
	flags.StringVar(&caller.Profile, "profile", "", "use the profile with this `name`")
	flags.BoolVarP(&caller.Yes, "yes", "y", false, "answer yes to questions, except whether to trust a project")
	in.ask.AddFlags(flags)
	in.con.AddFlags(flags)
	in.addCommands(root, args)
	return root
}

// prepare runs once the arguments have been parsed, and before any command.
func (in *invocation) prepare(cmd *cobra.Command) (err error) {
	in.parsed = true
	in.con.Start()
	caller := &in.sess.Caller
	caller.Event, caller.Configured = in.con.Progress.Show, in.con.Progress.Configure
	if in.ask.Attended() {
		caller.Ask = func(question string) bool { return in.ask.Confirm(cmd.Context(), question) }
	}
	caller.Dir, err = os.Getwd()
	if err != nil {
		return fmt.Errorf("the current folder cannot be read: %w", err)
	}
	if err := cmdflag.Check(cmd.Flags()); err != nil {
		return err
	}
	if err := caller.CheckSettingsFlags(); err != nil {
		return err
	}
	return in.con.Output.Check(cmd)
}
