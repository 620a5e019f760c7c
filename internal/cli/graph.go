package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/task"
)

func (c *cli) parallel() *cobra.Command {
	var request coding.Request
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
			if len(args) > 0 && len(request.SpecPatterns) == 0 || len(request.Tasks)+len(request.Specs)+len(request.SpecPatterns) == 0 {
				return task.Invalid("name each task with --task, --spec or --specs", `temper parallel --task "one goal" --task "another"`)
			}
			request.SpecPatterns = append(request.SpecPatterns, args...)
			return c.work(cmd.Context(), request)
		},
	}
	flags := cmd.Flags()
	c.addWork(flags, &request)
	addRunning(flags, &request.RunOptions)
	c.addDetach(flags)
	flags.StringArrayVarP(&request.Tasks, "task", "t", nil, "a `goal`, which may end in a colon and a model; repeat for more")
	flags.StringArrayVar(&request.Specs, "spec", nil, "a spec's `file`; one with several tasks is run as their graph")
	flags.StringArrayVar(&request.SpecPatterns, "specs", nil, "all specs that match this `pattern`, or are in this folder")
	for name, what := range map[string]string{"isolate": "a folder", "git-worktree": "a worktree", "auto-commit": "a commit on a branch"} {
		flags.BoolFunc(name, "give each task "+what+" of its own, which is always so", func(text string) error {
			if on, _ := strconv.ParseBool(text); !on {
				return errors.New("it cannot be turned off")
			}
			return nil
		})
	}
	return cmd
}

func (c *cli) workflow() *cobra.Command {
	var request coding.Request
	run := &cobra.Command{
		Use:     "run FILE",
		Short:   "Run a workflow's steps, and merge them into one verified branch",
		Example: "  temper workflow run release.yaml --dry-run\n  temper workflow run release.yaml --budget 20",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Workflow = cmp.Or(args[0], ".")
			return c.work(cmd.Context(), request)
		},
	}
	c.addWork(run.Flags(), &request)
	addRunning(run.Flags(), &request.RunOptions)
	c.addDetach(run.Flags())
	reading := func(name, short string, render func(coding.Outline) document) *cobra.Command {
		return &cobra.Command{
			Use: name + " FILE", Short: short, Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return shown(c, render)(coding.OutlineWorkflow(c.caller, args[0]))
			},
		}
	}
	return group("workflow", "Run a graph of steps from a YAML file", run, c.resume(task.Workflow),
		reading("validate", "Check a workflow's file", func(o coding.Outline) document {
			d := document{title: fmt.Sprintf("%s is valid: %s in %s", o.Name, task.Count(len(o.Steps), "step"), task.Count(o.Stages, "stage")), colour: green}
			d.add("Warning", o.Warnings...)
			return d
		}),
		reading("info", "Draw a workflow's graph", func(o coding.Outline) document {
			d := document{title: o.Name, colour: bold}
			addOutline(&d, o)
			return d
		}),
	)
}

// addOutline draws a graph stage by stage, with an arrow from each step to those that it needs.
func addOutline(d *document, o coding.Outline) {
	if o.Workers > 0 {
		d.add("Workers", strconv.Itoa(o.Workers))
	}
	if o.BudgetUSD > 0 {
		d.add("Budget", task.Dollars(o.BudgetUSD)+" for all steps together")
	}
	d.add("Warning", o.Warnings...)
	steps := slices.SortedStableFunc(slices.Values(o.Steps), func(a, b coding.StepOutline) int { return a.Stage - b.Stage })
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
		if drawing.WriteString("\n"); i+1 < len(steps) && steps[i+1].Stage != step.Stage {
			drawing.WriteString("▼\n")
		}
	}
	d.quote(task.Count(len(steps), "step"), "", drawing.String())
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
