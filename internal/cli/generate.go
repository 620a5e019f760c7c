package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

func addWriting(flags *pflag.FlagSet, w *configs.ApplyOptions) {
	flags.StringVar(&w.Module, "module", "", "take files only from the module with this `name`")
	flags.BoolVar(&w.DryRun, "dry-run", false, "show the change, and write nothing")
	flags.BoolVar(&w.SkipVerify, "skip-verify", false, "do not hold the files to the linters")
	flags.BoolVar(&w.AnyPath, "allow-all-paths", false, "let files be written that are not DevOps files")
	flags.BoolVar(&w.Backup, "backup", false, "leave a .bak copy of each file that is changed")
	flags.BoolVar(&w.Force, "force", false, "with --yes, write also at HIGH risk; pass over uncommitted changes and a replay's drift")
}

// addSpecialist adds the flag under both of its names, for a command that has no coding agent.
func addSpecialist(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "specialist", "", "be guided by the specialist with this `name`, or with auto by the one that fits")
	flags.StringVar(name, "agent", "", "another `name` for --specialist")
	exclusive(flags, "specialist", "agent")
}

func (c *cli) addGeneration(flags *pflag.FlagSet, g *configs.Generation) {
	addWriting(flags, &g.ApplyOptions)
	addProvider(flags, &c.caller.Provider)
	addBudget(flags, &g.BudgetUSD)
	addSpecialist(flags, &g.Specialist)
	c.addTelling(flags)
	flags.BoolVar(&g.Docs, "context7", false, "give the model current documentation from Context7")
}

func (c *cli) generate() *cobra.Command {
	var g configs.Generation
	cmd := &cobra.Command{
		Use:   "generate PROMPT",
		Short: "Write or edit a config file, which the linters must pass and you approve",
		Long: `Write or edit a config file, which the linters must pass and you approve.

Without a terminal or --yes it shows the change and exits 3; temper apply then writes exactly that.
The word generate may be left out before a prompt in quotes.`,
		Example: "  temper \"add a Redis service to docker-compose\"\n  temper generate \"raise the replicas to 5\" --file k8s/api.yaml --yes",
		RunE: func(cmd *cobra.Command, args []string) error {
			g.Prompt = strings.Join(args, " ")
			p, err := c.projectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			return c.written(g.DryRun)(configs.Generate(cmd.Context(), p, g))
		},
	}
	c.addGeneration(cmd.Flags(), &g)
	cmd.Flags().StringArrayVar(&g.Files, "file", nil, "change this `file`, and no other; repeat for more")
	cmd.Flags().StringArrayVar(&g.Vars, "var", nil, "give a module's input, as `name=value`")
	return cmd
}

// takeBarePrompt has the root take several words for generate. One word is a mistyped command.
func (c *cli) takeBarePrompt(root *cobra.Command) {
	generate := c.generate()
	c.output.addFlags(generate)
	generate.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	root.Flags().AddFlagSet(generate.Flags())
	root.Args = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 || len(strings.Fields(args[0])) > 1 {
			return nil
		}
		root.SuggestionsMinimumDistance = 2
		near := append(root.SuggestionsFor(args[0]), "--help")
		return task.Invalid(fmt.Sprintf("there is no command %q, and a prompt has several words in quotes", args[0]), "temper "+strings.Join(near, ", temper "))
	}
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return generate.RunE(cmd, args)
	}
}

// written reports a change. Where it was only to be shown, waiting for approval is success.
func (c *cli) written(onlyShown bool) func(record.Receipt, error) error {
	return func(r record.Receipt, err error) error {
		if err = c.conclude(r, err); onlyShown && r.Status == task.AwaitingApproval {
			c.exit = exitOK
		}
		return err
	}
}

func (c *cli) planCommand() *cobra.Command {
	var g configs.Generation
	var execute bool
	cmd := &cobra.Command{
		Use:   "plan GOAL",
		Short: "Split a goal into config tasks, and generate their files for temper apply",
		Long: `Split a goal into config tasks, and generate their files for temper apply.

With -o, the plan is also written to a file that temper apply takes on any machine, with no model.`,
		Example: "  temper plan \"set up CI and a container for this app\"\n  temper plan \"add a staging bucket\" -o plan.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			file := c.output.file
			g.Prompt, c.output.file = strings.Join(args, " "), ""
			p, err := c.projectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			r, err := configs.Plan(cmd.Context(), p, g, execute)
			if err == nil && file != "" && (r.Status == task.AwaitingApproval || r.Status.Done()) {
				err = configs.ExportPlan(r, file)
				r.Notes = append(r.Notes, "the plan is in "+file+", with the files' exact contents and any secret in them")
			}
			return c.written(!execute || g.DryRun)(r, err)
		},
	}
	c.addGeneration(cmd.Flags(), &g)
	cmd.Flags().BoolVar(&execute, "execute", false, "go on to apply it")
	needs(cmd.Flags(), []string{"backup", "force"}, "execute")
	return cmd
}

func (c *cli) apply() *cobra.Command {
	var w configs.ApplyOptions
	cmd := &cobra.Command{
		Use: "apply [ID|FILE]", Short: "Write a plan's files, exactly as they were generated", Args: cobra.MaximumNArgs(1),
		Example: "  temper apply --dry-run\n  temper apply plan.json --approve 3f9a61c07be2",
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := c.project(cmd.Context())
			if err != nil {
				return err
			}
			return c.written(w.DryRun)(configs.Apply(cmd.Context(), p, taskArgument(args), w))
		},
	}
	flags := cmd.Flags()
	addWriting(flags, &w)
	c.addTelling(flags)
	addProvider(flags, &c.caller.Provider)
	flags.StringVar(&w.Digest, "approve", "", "approve the change with this `digest`, whatever its risk")
	flags.BoolVar(&w.Resume, "resume", false, "first go on with the tasks that failed or were cut short")
	flags.BoolVar(&w.Retry, "retry", false, "as --resume, but start those tasks afresh")
	flags.BoolVar(&w.Replay, "replay", false, "generate it again at temperature 0, with the same provider, model, modules and policy")
	needs(flags, providerFlags(), "replay")
	excludes(flags, "replay", "resume", "retry", "module", "temperature")
	return cmd
}

func (c *cli) validate() *cobra.Command {
	return &cobra.Command{
		Use: "validate [ID|FILE]", Short: "Hold a plan to the linters, the policy and your files as they are now", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := c.project(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(r record.Receipt) document {
				d := changeDocument(r)
				d.title, d.colour, d.blocks = r.TaskID+" can be applied", green, nil
				return d
			})(configs.Apply(cmd.Context(), p, taskArgument(args), configs.ApplyOptions{DryRun: true}))
		},
	}
}

func (c *cli) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain [ID|FILE]", Short: "Have the model put a plan into plain words", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := c.project(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, func(e configs.Explanation) document { return document{raw: block{body: e.Text}} })(configs.ExplainPlan(cmd.Context(), p, taskArgument(args)))
		},
	}
	addProvider(cmd.Flags(), &c.caller.Provider)
	return cmd
}

func (c *cli) rollback() *cobra.Command {
	return c.undoing("rollback", "Give the files that a change wrote their earlier bytes again", "is rolled back", func(ctx context.Context, ref string, force bool) (record.Receipt, error) {
		return within(ctx, c.open, func(s *scope.User) (record.Receipt, error) { return tasks.Rollback(ctx, s, ref, force) })
	})
}

func (c *cli) clean() *cobra.Command {
	return c.undoing("clean", "Delete the files that a change created", "is cleaned up", func(ctx context.Context, ref string, force bool) (record.Receipt, error) {
		return within(ctx, c.project, func(s *scope.Project) (record.Receipt, error) { return configs.Clean(ctx, s, ref, force) })
	})
}

func (c *cli) undoing(name, short, outcome string, undo func(context.Context, string, bool) (record.Receipt, error)) *cobra.Command {
	var force bool
	cmd := c.decision(name, short, func(ctx context.Context, ref string) (record.Receipt, error) { return undo(ctx, ref, force) }, func(record.Receipt) string { return outcome })
	cmd.Flags().BoolVar(&force, "force", false, "also over edits that were made since")
	return cmd
}

func changeDocument(r record.Receipt) document {
	d := document{title: r.TaskID + " " + r.Words(), colour: yellow}
	switch {
	case r.Verified:
		d.colour = green
	case r.Status == task.AwaitingApproval:
		d.title, r.Reason = strings.TrimSuffix(r.TaskID+" awaits approval, and nothing is written; "+string(r.Disposition), "; "), ""
	case !r.Status.Done():
		d.title, d.colour = d.title+", and nothing is written", red
	}
	d.add("Goal", task.Headline(r.Prompt, 200))
	d.add("Why", r.Reason)
	d.add("Files", r.Files...)
	d.add("Removes", r.Removes...)
	for _, check := range r.Checks {
		d.add("Check", check.Command+": "+map[bool]string{true: "passed", false: "failed"}[check.Passed])
	}
	if r.Changed {
		d.add("Risk", append([]string{r.Risk}, r.RiskReasons...)...)
		d.add("Digest", r.Digest)
	}
	d.add("Model", fmt.Sprintf("%s (%s), %s in %s", r.Provider, r.Model, task.Count(r.Iterations, "round"), task.Lasting(r.DurationMS)))
	d.add("Cost", costWords(r))
	d.add("Note", r.Notes...)
	switch id := r.TaskID; {
	case r.Disposition == task.Applied:
		d.add("Undo", "temper rollback "+id)
	case r.Status == task.AwaitingApproval && r.Risk == "HIGH":
		d.add("Next", "temper apply "+id+" --approve "+short(r.Digest))
	case r.Status == task.AwaitingApproval:
		d.add("Next", "temper apply "+id+" --yes")
	case r.Status == task.Errored && r.Try != "":
		d.add("Next", r.Try)
	case !r.Status.Done():
		d.add("Next", "temper apply --resume "+id)
	}
	if r.RunReceipt != nil {
		addSteps(&d, r.Tasks)
	}
	d.quote("Findings", "", r.Findings)
	d.quote("The change", "diff", r.Diff)
	return d
}
