// Package configcmd has the commands that generate and apply DevOps configs, and those for their modules.
package configcmd

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/configs"
	"temper/internal/app/record"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/style"
	"temper/internal/task"
)

func addApplyFlags(flags *pflag.FlagSet, w *configs.ApplyOptions) {
	flags.StringVar(&w.Module, "module", "", "take files only from the module with this `name`")
	flags.BoolVar(&w.DryRun, "dry-run", false, "show the change, and write nothing")
	flags.BoolVar(&w.SkipVerify, "skip-verify", false, "do not hold the files to the linters")
	flags.BoolVar(&w.AnyPath, "allow-all-paths", false, "let files be written that are not DevOps files")
	flags.BoolVar(&w.Backup, "backup", false, "leave a .bak copy of each file that is changed")
	flags.BoolVar(&w.Force, "force", false,
		"with --yes, write also at HIGH risk; pass over uncommitted changes and a replay's drift")
}

func addGeneration(flags *pflag.FlagSet, sess *session.Session, g *configs.Generation) {
	addApplyFlags(flags, &g.ApplyOptions)
	cmdflag.AddProvider(flags, &sess.Caller.Provider)
	cmdflag.AddBudget(flags, &g.BudgetUSD)
	cmdflag.AddSpecialist(flags, &g.Specialist)
	cmdflag.AddNotify(flags, &sess.Caller.Notify)
	flags.BoolVar(&g.Docs, "context7", false, "give the model current documentation from Context7")
}

// Generate returns the command temper generate.
func Generate(con *console.Console, sess *session.Session) *cobra.Command {
	var g configs.Generation
	cmd := &cobra.Command{
		Use:   "generate PROMPT",
		Short: "Write or edit a config file, which the linters must pass and you approve",
		Long: `Write or edit a config file, which the linters must pass and you approve.

Without a terminal or --yes it shows the change and exits 3; temper apply then writes exactly that.
The word generate may be left out before a prompt in quotes.`,
		Example: "  temper \"add a Redis service to docker-compose\"\n" +
			"  temper generate \"raise the replicas to 5\" --file k8s/api.yaml --yes",
		RunE: func(cmd *cobra.Command, args []string) error {
			g.Prompt = strings.Join(args, " ")
			p, err := sess.ProjectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			return reportChange(con, g.DryRun)(configs.Generate(cmd.Context(), p, g))
		},
	}
	addGeneration(cmd.Flags(), sess, &g)
	cmd.Flags().StringArrayVar(&g.Files, "file", nil, "change this `file`, and no other; repeat for more")
	cmd.Flags().StringArrayVar(&g.Vars, "var", nil, "give a module's input, as `name=value`")
	return cmd
}

// reportChange reports a change. Where it was only to be shown, waiting for approval is success.
func reportChange(con *console.Console, onlyShown bool) func(record.Receipt, error) error {
	return func(r record.Receipt, err error) error {
		if err != nil {
			return err
		}
		err = view.Conclude(con, r)
		if onlyShown && r.Status == task.AwaitingApproval {
			con.Exit = exit.OK
		}
		return err
	}
}

// Plan returns the command temper plan.
func Plan(con *console.Console, sess *session.Session) *cobra.Command {
	var g configs.Generation
	var execute bool
	cmd := &cobra.Command{
		Use:   "plan GOAL",
		Short: "Split a goal into config tasks, and generate their files for temper apply",
		Long: `Split a goal into config tasks, and generate their files for temper apply.

With -o, the plan is also written to a file that temper apply takes on any machine, with no model.`,
		Example: "  temper plan \"set up CI and a container for this app\"\n" +
			"  temper plan \"add a staging bucket\" -o plan.json",
		RunE: func(cmd *cobra.Command, args []string) error {
			file := con.Output.File
			g.Prompt, con.Output.File = strings.Join(args, " "), ""
			p, err := sess.ProjectOfferingTrust(cmd.Context())
			if err != nil {
				return err
			}
			r, err := configs.Plan(cmd.Context(), p, g, execute)
			if err == nil && file != "" && (r.Status == task.AwaitingApproval || r.Status.Done()) {
				err = configs.ExportPlan(r, file)
				r.Notes = append(r.Notes,
					"the plan is in "+file+", with the files' exact contents and any secret in them")
			}
			return reportChange(con, !execute || g.DryRun)(r, err)
		},
	}
	addGeneration(cmd.Flags(), sess, &g)
	cmd.Flags().BoolVar(&execute, "execute", false, "go on to apply it")
	cmdflag.Needs(cmd.Flags(), []string{"backup", "force"}, "execute")
	return cmd
}

// Apply returns the command temper apply.
func Apply(con *console.Console, sess *session.Session) *cobra.Command {
	var w configs.ApplyOptions
	cmd := &cobra.Command{
		Use:     "apply [ID|FILE]",
		Short:   "Write a plan's files, exactly as they were generated",
		Args:    cobra.MaximumNArgs(1),
		Example: "  temper apply --dry-run\n  temper apply plan.json --approve 3f9a61c07be2",
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return reportChange(con, w.DryRun)(configs.Apply(cmd.Context(), p, cmdflag.TaskArgument(args), w))
		},
	}
	flags := cmd.Flags()
	addApplyFlags(flags, &w)
	cmdflag.AddNotify(flags, &sess.Caller.Notify)
	cmdflag.AddProvider(flags, &sess.Caller.Provider)
	flags.StringVar(&w.Digest, "approve", "", "approve the change with this `digest`, whatever its risk")
	flags.BoolVar(&w.Resume, "resume", false, "first go on with the tasks that failed or were cut short")
	flags.BoolVar(&w.Retry, "retry", false, "as --resume, but start those tasks afresh")
	flags.BoolVar(&w.Replay, "replay", false,
		"generate it again at temperature 0, with the same provider, model, modules and policy")
	cmdflag.Needs(flags, cmdflag.ProviderFlags(), "replay")
	cmdflag.Excludes(flags, "replay", "resume", "retry", "module", "temperature")
	return cmd
}

// Validate returns the command temper validate.
func Validate(con *console.Console, sess *session.Session) *cobra.Command {
	return &cobra.Command{
		Use:   "validate [ID|FILE]",
		Short: "Hold a plan to the linters, the policy and your files as they are now",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(r record.Receipt) layout.Document {
				d := view.Change(r)
				d.Title, d.Style, d.Blocks = r.TaskID+" can be applied", style.Good, nil
				return d
			})(configs.Apply(cmd.Context(), p, cmdflag.TaskArgument(args), configs.ApplyOptions{DryRun: true}))
		},
	}
}

// Explain returns the command temper explain.
func Explain(con *console.Console, sess *session.Session) *cobra.Command {
	cmd := &cobra.Command{
		Use: "explain [ID|FILE]", Short: "Have the model put a plan into plain words", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			p, err := sess.Project(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, func(e configs.Explanation) layout.Document { return layout.Raw(e.Text) })(
				configs.ExplainPlan(cmd.Context(), p, cmdflag.TaskArgument(args)))
		},
	}
	cmdflag.AddProvider(cmd.Flags(), &sess.Caller.Provider)
	return cmd
}
