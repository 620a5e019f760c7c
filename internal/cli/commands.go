package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/cli/askcmd"
	"temper/internal/cli/checkcmd"
	"temper/internal/cli/configcmd"
	"temper/internal/cli/gitcmd"
	"temper/internal/cli/servecmd"
	"temper/internal/cli/setupcmd"
	"temper/internal/cli/taskcmd"
	"temper/internal/cli/workcmd"
	"temper/internal/task"
)

// A section is the commands for one kind of job, as the help lists them.
type section struct {
	title   string
	entries []entry
}

// An entry is a command that has not been built yet.
type entry struct {
	name  string
	build func() *cobra.Command
}

func (in *invocation) sections() []section {
	con, sess, ask := in.con, in.sess, in.ask
	return []section{
		{"Start here:", []entry{
			{"demo", func() *cobra.Command { return workcmd.Demo(con, sess) }},
			{"doctor", func() *cobra.Command { return setupcmd.Doctor(con, sess) }},
			{"run", func() *cobra.Command { return workcmd.Run(con, sess, ask) }},
			{"show", func() *cobra.Command { return taskcmd.Show(con, sess) }},
			{"diff", func() *cobra.Command { return taskcmd.Diff(con, sess) }},
			{"merge", func() *cobra.Command { return taskcmd.Merge(con, sess) }},
			{"solve", func() *cobra.Command { return servecmd.Solve(con, sess) }},
			{"generate", func() *cobra.Command { return configcmd.Generate(con, sess) }},
		}},
		{"Get more work done:", []entry{
			{"parallel", func() *cobra.Command { return workcmd.Parallel(con, sess, ask) }},
			{"workflow", func() *cobra.Command { return workcmd.Workflow(con, sess, ask) }},
			{"watch", func() *cobra.Command { return workcmd.Watch(con, sess) }},
			{"resume", func() *cobra.Command { return workcmd.Resume(con, sess, "") }},
			{"verify", func() *cobra.Command { return workcmd.Verify(con, sess) }},
			{"spec", func() *cobra.Command { return workcmd.Spec(con, sess, ask) }},
			{"template", func() *cobra.Command { return workcmd.Template(con, sess, ask) }},
			{"schema", func() *cobra.Command { return workcmd.Schema(con) }},
		}},
		{"Look at it:", []entry{
			{"dashboard", func() *cobra.Command { return workcmd.Dashboard(con, sess) }},
			{"shell", func() *cobra.Command { return taskcmd.Shell(con, sess) }},
			{"list", func() *cobra.Command { return taskcmd.List(con, sess) }},
			{"logs", func() *cobra.Command { return taskcmd.Logs(con, sess) }},
			{"history", func() *cobra.Command { return taskcmd.History(con, sess) }},
			{"cost", func() *cobra.Command { return taskcmd.Cost(con, sess) }},
			{"price", func() *cobra.Command { return setupcmd.Price(con, sess) }},
		}},
		{"Decide:", []entry{
			{"tell", func() *cobra.Command { return workcmd.Tell(con, sess, ask) }},
			{"update", func() *cobra.Command { return workcmd.Update(con, sess, ask) }},
			{"approve", func() *cobra.Command { return taskcmd.Approve(con, sess) }},
			{"discard", func() *cobra.Command { return taskcmd.Discard(con, sess) }},
			{"cancel", func() *cobra.Command { return taskcmd.Cancel(con, sess) }},
			{"git", func() *cobra.Command { return gitcmd.Git(con, sess) }},
		}},
		{"Work on GitHub, and run servers:", []entry{
			{"pr", func() *cobra.Command { return servecmd.PR(con, sess) }},
			{"serve", func() *cobra.Command { return servecmd.Serve(con, sess) }},
			{"worker", func() *cobra.Command { return servecmd.Worker(con, sess) }},
			{"app", func() *cobra.Command { return servecmd.App(con, sess) }},
			{"host", func() *cobra.Command { return servecmd.Host(con, sess) }},
			{"mcp", func() *cobra.Command { return servecmd.MCP(con, sess) }},
		}},
		{"Plan and write DevOps configs:", []entry{
			{"plan", func() *cobra.Command { return configcmd.Plan(con, sess) }},
			{"validate", func() *cobra.Command { return configcmd.Validate(con, sess) }},
			{"explain", func() *cobra.Command { return configcmd.Explain(con, sess) }},
			{"apply", func() *cobra.Command { return configcmd.Apply(con, sess) }},
			{"rollback", func() *cobra.Command { return taskcmd.Rollback(con, sess) }},
			{"clean", func() *cobra.Command { return taskcmd.Clean(con, sess) }},
			{"modules", func() *cobra.Command { return configcmd.Modules(con, sess) }},
		}},
		{"Check a project:", []entry{
			{"lint", func() *cobra.Command { return checkcmd.Lint(con, sess) }},
			{"scan", func() *cobra.Command { return checkcmd.Scan(con, sess) }},
			{"check", func() *cobra.Command { return checkcmd.Check(con, sess) }},
			{"review", func() *cobra.Command { return checkcmd.Review(con, sess) }},
		}},
		{"Ask a model:", []entry{
			{"chat", func() *cobra.Command { return askcmd.Chat(con, sess, ask) }},
			{"debug", func() *cobra.Command { return askcmd.Debug(con, sess) }},
			{"analyze", func() *cobra.Command { return askcmd.Analyze(con, sess) }},
			{"agents", func() *cobra.Command { return askcmd.Agents(con, sess, ask) }},
		}},
		{"Set up and maintain:", []entry{
			{"init", func() *cobra.Command { return setupcmd.Init(con, sess) }},
			{"inspect", func() *cobra.Command { return setupcmd.Inspect(con, sess) }},
			{"config", func() *cobra.Command { return setupcmd.Config(con, sess, ask) }},
			{"provider", func() *cobra.Command { return setupcmd.Provider(con, sess, ask) }},
			{"auth", func() *cobra.Command { return setupcmd.Auth(con, sess, ask) }},
			{"secret", func() *cobra.Command { return setupcmd.Secret(con, sess, ask) }},
			{"toolchain", func() *cobra.Command { return setupcmd.Toolchain(con, sess) }},
			{"trust", func() *cobra.Command { return setupcmd.Trust(con, sess) }},
			{"sandbox", func() *cobra.Command { return setupcmd.Sandbox(con, sess) }},
			{"prune", func() *cobra.Command { return setupcmd.Prune(con, sess) }},
			{"backup", func() *cobra.Command { return setupcmd.Backup(con, sess) }},
			{"restore", func() *cobra.Command { return setupcmd.Restore(con, sess) }},
			{"upgrade", func() *cobra.Command { return setupcmd.Upgrade(con, sess) }},
		}},
	}
}

// addCommands gives the root its commands.
// Building all of them takes a tenth of a start, so arguments that begin with one get only that.
func (in *invocation) addCommands(root *cobra.Command, args []string) {
	if slices.Equal(args, []string{"--version"}) {
		return
	}
	add := func(e entry, group string) {
		cmd := e.build()
		cmd.GroupID = group
		in.con.Output.AddFlags(cmd)
		root.AddCommand(cmd)
	}
	sections := in.sections()
	for _, s := range sections {
		if at := slices.IndexFunc(s.entries, func(e entry) bool {
			return len(args) > 0 && e.name == args[0]
		}); at >= 0 {
			add(s.entries[at], "")
			return
		}
	}
	for _, s := range sections {
		root.AddGroup(&cobra.Group{ID: s.title, Title: s.title})
		for _, e := range s.entries {
			add(e, s.title)
		}
	}
	root.AddCommand(workcmd.Detached(in.con, in.sess))
	in.takeBarePrompt(root)
}

// takeBarePrompt has the root take several words for generate. One word is a mistyped command.
func (in *invocation) takeBarePrompt(root *cobra.Command) {
	generate := configcmd.Generate(in.con, in.sess)
	in.con.Output.AddFlags(generate)
	generate.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	root.Flags().AddFlagSet(generate.Flags())
	root.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || len(strings.Fields(args[0])) > 1 {
			return nil
		}
		root.SuggestionsMinimumDistance = 2
		near := append(root.SuggestionsFor(args[0]), "--help")
		return task.Invalid(fmt.Sprintf("there is no command %q, and a prompt has several words in quotes", args[0]),
			"temper "+strings.Join(near, ", temper "))
	}
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return generate.RunE(cmd, args)
	}
}
