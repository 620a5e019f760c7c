package cli

import (
	"slices"

	"github.com/spf13/cobra"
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

func (c *cli) sections() []section {
	return []section{
		{"Get work done:", []entry{
			{"run", c.run}, {"parallel", c.parallel}, {"workflow", c.workflow}, {"watch", c.watch},
			{"resume", func() *cobra.Command { return c.resume("") }}, {"worker", c.worker}, {"verify", c.verify}, {"mcp", c.mcp},
			{"demo", c.demo},
		}},
		{"Work on GitHub:", []entry{
			{"solve", c.solve}, {"pr", c.pr}, {"serve", c.serve}, {"app", c.githubApp}, {"host", c.host},
		}},
		{"Say what is to be done:", []entry{
			{"spec", c.spec}, {"template", c.template}, {"schema", c.schema},
		}},
		{"Write DevOps configs:", []entry{
			{"generate", c.generate}, {"plan", c.planCommand}, {"validate", c.validate}, {"explain", c.explain}, {"apply", c.apply},
			{"rollback", c.rollback}, {"clean", c.clean}, {"modules", c.modules},
		}},
		{"Check a project:", []entry{
			{"lint", c.lint}, {"scan", c.scan}, {"check", c.check}, {"review", c.reviewConfigs},
		}},
		{"Ask a model:", []entry{
			{"chat", c.chat}, {"debug", c.debugCommand}, {"analyze", c.analyze}, {"agents", c.agents},
		}},
		{"Look at it:", []entry{
			{"dashboard", c.dashboard}, {"list", c.list}, {"show", c.show}, {"diff", c.diff}, {"logs", c.logs}, {"history", c.history},
			{"cost", c.cost}, {"price", c.price},
		}},
		{"Decide:", []entry{
			{"tell", c.tell}, {"merge", c.merge}, {"approve", c.approve}, {"discard", c.discard}, {"cancel", c.cancel}, {"git", c.git},
		}},
		{"Set up, and keep house:", []entry{
			{"init", c.initialise}, {"doctor", c.doctor}, {"inspect", c.inspect}, {"config", c.config}, {"provider", c.provider},
			{"auth", c.auth}, {"secret", c.secret}, {"toolchain", c.toolchain}, {"trust", c.trust}, {"sandbox", c.sandbox},
			{"prune", c.prune}, {"backup", c.backup}, {"restore", c.restore}, {"upgrade", c.upgrade},
		}},
	}
}

// addCommands gives the root its commands. Building all of them takes a tenth of a start, so arguments that begin with one get only that.
func (c *cli) addCommands(root *cobra.Command, args []string) {
	if slices.Equal(args, []string{"--version"}) {
		return
	}
	add := func(e entry, group string) {
		cmd := e.build()
		cmd.GroupID = group
		c.output.addFlags(cmd)
		root.AddCommand(cmd)
	}
	sections := c.sections()
	for _, s := range sections {
		if at := slices.IndexFunc(s.entries, func(e entry) bool { return len(args) > 0 && e.name == args[0] }); at >= 0 {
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
	root.AddCommand(c.detached())
	c.takeBarePrompt(root)
}

// Tree returns the commands, for a program that describes them.
func Tree() *cobra.Command { return (&cli{}).root() }
