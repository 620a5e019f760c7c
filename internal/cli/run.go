package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/app/coding"
	"temper/internal/app/record"
	"temper/internal/app/runner"
	"temper/internal/app/tasks"
	"temper/internal/task"
)

func (c *cli) run() *cobra.Command {
	var request coding.Request
	var dashboard bool
	cmd := &cobra.Command{
		Use:   "run GOAL",
		Short: "Loop an agent until a goal is met and the project's checks pass",
		Long: `Loop an agent until a goal is met and the project's checks pass.

The agent works in a worktree of its own, and the result is a branch. Your files
stay as they are until temper merge. With - as the goal, it is read from standard input.`,
		Example: `  temper run "fix the failing date tests"
  temper run "add a --json flag" --check "make test" --budget 2
  temper run "port the parser" --model haiku,sonnet,opus
  temper run --spec api.md
  temper run -t add-tests --var file=src/date.go
  temper run "how does caching work here?" --readonly`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if request.Goal = strings.Join(args, " "); request.Goal == "-" {
				goal, err := io.ReadAll(io.LimitReader(c.In, task.MaxGoal+1))
				if request.Goal = string(goal); err != nil {
					return err
				}
			}
			if dashboard && !c.dryRun {
				return c.runWatched(cmd.Context(), request)
			}
			return c.work(cmd.Context(), request)
		},
	}
	flags := cmd.Flags()
	c.addWork(flags, &request)
	addRunning(flags, &request.RunOptions)
	c.addDetach(flags)
	flags.BoolVar(&dashboard, "dashboard", false, "watch it in the dashboard; it goes on if you leave")
	flags.StringVarP(&request.Spec, "spec", "s", "", "take the goal from this Markdown `file`")
	flags.StringVarP(&request.Template, "template", "t", "", "take the goal from the template with this `name`")
	addVars(flags, &request)
	flags.Func("best-of", "have this `number` of candidates try side by side, and take the first that is verified with a proof", countInto(&request.BestOf))
	flags.BoolVar(&request.InPlace, "in-place", false, "work in your own files, without a branch")
	flags.BoolVar(&request.InPlace, "no-git", false, "the same as --in-place")
	needs(flags, []string{"workers", "fail-fast"}, "spec", "best-of")
	exclusive(flags, "dashboard", "detach")
	return cmd
}

// work carries a request out, or only shows it.
func (c *cli) work(ctx context.Context, request coding.Request) error {
	if c.dryRun {
		p, err := c.peekProject(ctx)
		if err != nil {
			return err
		}
		return shown(c, previewDocument)(coding.PreviewRun(ctx, p, request))
	}
	if c.detach {
		u, err := c.open(ctx)
		if err != nil {
			return err
		}
		return c.dispatched(tasks.Detach(ctx, u, request))
	}
	outliveReaders()
	p, err := c.projectOfferingTrust(ctx)
	if err != nil {
		return err
	}
	return c.conclude(coding.Run(ctx, p, request, runner.Options{}))
}

// conclude reports a task that this process has seen to its end.
func (c *cli) conclude(r record.Receipt, err error) error {
	if err != nil {
		return err
	}
	c.exit = receiptExit(r)
	doc := receiptDocument(r)
	if r.ReadOnly && r.RunReceipt == nil && r.Status == task.Completed && c.output.format == "text" {
		// The answer is the result, and its receipt goes beside it.
		doc.blocks = nil
		if c.progress.close(); c.progress.detail != silent {
			fmt.Fprint(c.Err, doc.text(c.styled(c.Err), false))
		}
		doc.raw = block{body: r.Output}
	}
	err = reportAs(c, r, doc)
	if r.Status == task.Errored && (c.output != output{format: "text"} || !isTerminal(c.Out)) {
		c.complain(r.Error, r.Try)
	}
	return err
}

func previewDocument(p coding.Preview) document {
	d := document{title: "Dry run: nothing was spent or changed", colour: bold}
	d.add("Agent", strings.TrimSpace(p.Agent+" "+p.Model))
	d.add("Paid by", p.PaidBy)
	if p.InPlace {
		d.add("Works in", "your own files")
	} else {
		d.add("Works in", "a worktree of its own")
	}
	d.add("Setup", p.Setup...)
	d.add("Copy", strings.Join(p.Copy, ", "))
	d.add("Env", strings.Join(p.Env, ", "))
	if d.add("Checks", p.CheckLines()...); len(p.Checks) == 0 {
		d.add("Checks", "none")
	} else if p.Dir != "." {
		d.add("Checks", "(in "+p.Dir+")")
	}
	d.add("Not run", p.NotRunLines()...)
	budget := "no budget"
	if p.BudgetUSD != nil {
		budget = task.Dollars(*p.BudgetUSD)
	}
	d.add("Limits", fmt.Sprintf("%s, %s, %s; %d without progress, %s of silence",
		task.Count(p.MaxIterations, "iteration"), budget, p.Timeout, p.IdleIterations, p.SilenceTimeout))
	d.add("Hidden", p.HiddenChecks...)
	d.add("Services", p.Services...)
	d.add("Sandbox", p.Sandbox)
	d.add("Permissions", p.Permissions...)
	d.add("Hooks", p.Hooks...)
	d.add("Notifies", p.Notifies...)
	d.add("Afterwards", p.Afterwards...)
	if p.Review {
		d.add("Review", "a fresh model compares passing work with the goal")
	}
	if d.quote("Prompt", "", p.Prompt); p.Plan != nil {
		addOutline(&d, *p.Plan)
	}
	return d
}
