package workcmd

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/coding"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/style"
	"temper/internal/task"
)

// addRunOptions adds the flags of every command that runs tasks side by side.
func addRunOptions(flags *pflag.FlagSet, running *coding.RunOptions) {
	flags.FuncP("workers", "w", "run at most this `number` of tasks at once", cmdflag.CountInto(&running.Workers))
	flags.BoolVar(&running.Queue, "queue", false,
		"hand the work to temper worker, through the git remote, and follow it")
	flags.BoolVar(&running.FailFast, "fail-fast", false, "stop all tasks when one fails")
	flags.StringVar(&running.BranchPrefix, "branch-prefix", "",
		"name each task's branch with this `prefix` and the task's name")
	cmdflag.Excludes(flags, "branch-prefix", "in-place", "no-git")
}

// Parallel returns the command temper parallel.
func Parallel(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var request launch
	cmd := &cobra.Command{
		Use:   "parallel",
		Short: "Run tasks side by side, and merge them into one verified branch",
		Long: `Run tasks side by side, and merge them into one verified branch.

Each task has a worktree and a branch of its own. When it is done it is merged with what has landed
and judged again; a conflict or a failure goes back to its agent. --budget is for all tasks together.`,
		Example: `  temper parallel --task "add a --json flag" --task "fix the typos:haiku"
  temper parallel --specs "specs/*.md" --workers 5 --budget 10`,
		RunE: func(cmd *cobra.Command, args []string) error {
			// A pattern without quotes reaches here as its files.
			if len(args) > 0 && len(request.SpecPatterns) == 0 ||
				len(request.Tasks)+len(request.Specs)+len(request.SpecPatterns) == 0 {
				return task.Invalid("name each task with --task, --spec or --specs",
					`temper parallel --task "one goal" --task "another"`)
			}
			request.SpecPatterns = append(request.SpecPatterns, args...)
			return start(cmd.Context(), con, sess, ask, request)
		},
	}
	flags := cmd.Flags()
	request.addFlags(flags, &sess.Caller)
	addRunOptions(flags, &request.RunOptions)
	addDetach(flags, &request.detach)
	flags.StringArrayVarP(&request.Tasks, "task", "t", nil,
		"a `goal`, which may end in a colon and a model; repeat for more")
	flags.StringArrayVar(&request.Specs, "spec", nil, "a spec's `file`; one with several tasks is run as their graph")
	flags.StringArrayVar(&request.SpecPatterns, "specs", nil,
		"all specs that match this `pattern`, or are in this folder")
	for name, what := range map[string]string{
		"isolate": "a folder", "git-worktree": "a worktree", "auto-commit": "a commit on a branch",
	} {
		flags.BoolFunc(name, "give each task "+what+" of its own, which is always so", func(text string) error {
			if on, _ := strconv.ParseBool(text); !on {
				return errors.New("it cannot be turned off")
			}
			return nil
		})
	}
	return cmd
}

// Workflow returns the command temper workflow.
func Workflow(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var request launch
	run := &cobra.Command{
		Use:     "run FILE",
		Short:   "Run a workflow's steps, and merge them into one verified branch",
		Example: "  temper workflow run release.yaml --dry-run\n  temper workflow run release.yaml --budget 20",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Workflow = cmp.Or(args[0], ".")
			return start(cmd.Context(), con, sess, ask, request)
		},
	}
	request.addFlags(run.Flags(), &sess.Caller)
	addRunOptions(run.Flags(), &request.RunOptions)
	addDetach(run.Flags(), &request.detach)
	reading := func(name, short string, render func(coding.Outline) layout.Document) *cobra.Command {
		return &cobra.Command{
			Use: name + " FILE", Short: short, Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return console.Show(con, render)(coding.OutlineWorkflow(sess.Caller, args[0]))
			},
		}
	}
	return cmdflag.Group("workflow", "Run a graph of steps from a YAML file", run, Resume(con, sess, task.Workflow),
		reading("validate", "Check a workflow's file", func(o coding.Outline) layout.Document {
			d := layout.Document{
				Title: fmt.Sprintf("%s is valid: %s in %s", o.Name, task.Count(len(o.Steps), "step"),
					task.Count(o.Stages, "stage")),
				Style: style.Good,
			}
			d.Add("Warning", o.Warnings...)
			return d
		}),
		reading("info", "Draw a workflow's graph", func(o coding.Outline) layout.Document {
			d := layout.Document{Title: o.Name, Style: style.Bold}
			addOutline(&d, o)
			return d
		}),
	)
}

// addOutline draws a graph stage by stage, with an arrow from each step to those that it needs.
func addOutline(d *layout.Document, o coding.Outline) {
	if o.Workers > 0 {
		d.Add("Workers", strconv.Itoa(o.Workers))
	}
	if o.BudgetUSD > 0 {
		d.Add("Budget", task.Dollars(o.BudgetUSD)+" for all steps together")
	}
	d.Add("Warning", o.Warnings...)
	steps := slices.SortedStableFunc(slices.Values(o.Steps), func(a, b coding.StepOutline) int {
		return a.Stage - b.Stage
	})
	var drawing strings.Builder
	for i, step := range steps {
		if i == 0 || steps[i-1].Stage != step.Stage {
			fmt.Fprintf(&drawing, "● stage %d\n", step.Stage)
		}
		branch := "├─"
		if i == len(steps)-1 {
			branch = "└─"
		}
		fmt.Fprintf(&drawing, "%s %s", branch, task.Headline(step.Name, 100))
		if traits := stepTraits(step); len(traits) > 0 {
			fmt.Fprintf(&drawing, " (%s)", strings.Join(traits, ", "))
		}
		if len(step.DependsOn) > 0 {
			drawing.WriteString("  ← " + task.Some(step.DependsOn, 8))
		}
		drawing.WriteString("\n")
		if i+1 < len(steps) && steps[i+1].Stage != step.Stage {
			drawing.WriteString("▼\n")
		}
	}
	d.Quote(task.Count(len(steps), "step"), "", drawing.String())
}

func stepTraits(step coding.StepOutline) []string {
	traits := strings.Fields(step.Agent + " " + step.Model)
	if step.Group != nil {
		traits = append(traits, fmt.Sprint("group ", *step.Group))
	}
	if step.BudgetUSD > 0 {
		traits = append(traits, task.Dollars(step.BudgetUSD))
	}
	if len(step.Checks) > 0 {
		traits = append(traits, "checked by "+task.Headline(task.Some(step.Checks, 2), 80))
	}
	return traits
}
