// Package workcmd has the commands that start, steer and verify work on code, and those for specs and templates.
package workcmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"temper/internal/app/coding"
	"temper/internal/app/runner"
	"temper/internal/app/scope"
	"temper/internal/app/tasks"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/menu"
	"temper/internal/cli/prompt"
	"temper/internal/cli/session"
	"temper/internal/style"
	"temper/internal/task"
)

// Run returns the command temper run.
func Run(con *console.Console, sess *session.Session, ask *prompt.Prompter) *cobra.Command {
	var request launch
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
  temper run "how does caching work here?" --readonly
  temper run --from last "do what you have planned"`,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Goal = strings.Join(args, " ")
			if request.Goal == "-" {
				goal, err := io.ReadAll(io.LimitReader(con.In, task.MaxGoal+1))
				request.Goal = string(goal)
				if err != nil {
					return err
				}
			}
			if dashboard && !request.dryRun {
				return runWatched(cmd.Context(), con, sess, request.Request)
			}
			return start(cmd.Context(), con, sess, ask, request)
		},
	}
	flags := cmd.Flags()
	request.addFlags(flags, &sess.Caller)
	addRunOptions(flags, &request.RunOptions)
	addDetach(flags, &request.detach)
	flags.BoolVar(&dashboard, "dashboard", false, "watch it in the dashboard; it goes on if you leave")
	flags.StringVarP(&request.Spec, "spec", "s", "",
		"take the goal, or a checklist of tasks, from this Markdown `file`")
	flags.StringVarP(&request.Template, "template", "t", "", "take the goal from the template with this `name`")
	addVars(flags, &request.Request)
	flags.StringVar(&request.From, "from", "", "start from the work and conversation of the task with this `id`")
	flags.Func("best-of",
		"have this `number` of candidates try side by side, and take the first that is verified with a proof",
		cmdflag.CountInto(&request.BestOf))
	flags.BoolVar(&request.InPlace, "in-place", false, "work in your own files, without a branch")
	flags.BoolVar(&request.InPlace, "no-git", false, "the same as --in-place")
	cmdflag.Needs(flags, []string{"workers", "fail-fast"}, "spec", "best-of")
	cmdflag.Exclusive(flags, "dashboard", "detach")
	return cmd
}

// A launch is a request for work, and how the flags say to start it.
type launch struct {
	coding.Request
	dryRun, detach bool
}

func (l *launch) addFlags(flags *pflag.FlagSet, caller *scope.Caller) {
	cmdflag.AddWork(flags, caller, &l.Request)
	addDryRun(flags, &l.dryRun)
}

// start carries a request out, here or in the background, or only shows it.
func start(
	ctx context.Context, con *console.Console, sess *session.Session, ask *prompt.Prompter, request launch,
) error {
	if request.dryRun {
		p, err := sess.PeekProject(ctx)
		if err != nil {
			return err
		}
		return console.Show(con, previewDocument)(coding.PreviewRun(ctx, p, request.Request))
	}
	if request.detach {
		u, err := sess.Open(ctx)
		if err != nil {
			return err
		}
		r, err := tasks.Detach(ctx, u, request.Request)
		if err != nil {
			return err
		}
		return reportDetached(con, r)
	}
	exit.IgnoreBrokenPipe()
	p, err := sess.ProjectOfferingTrust(ctx)
	if err != nil {
		return err
	}
	r, err := coding.Run(ctx, p, request.Request, runner.Options{})
	if err != nil {
		return err
	}
	return menu.Conclude(ctx, con, sess, ask, r)
}

func previewDocument(p coding.Preview) layout.Document {
	d := layout.Document{Title: "Dry run: nothing was spent or changed", Style: style.Bold}
	d.Add("Agent", strings.TrimSpace(p.Agent+" "+p.Model))
	d.Add("Paid by", p.PaidBy)
	if p.InPlace {
		d.Add("Works in", "your own files")
	} else {
		d.Add("Works in", "a worktree of its own")
	}
	d.Add("Setup", p.Setup...)
	d.Add("Copy", strings.Join(p.Copy, ", "))
	d.Add("Env", strings.Join(p.Env, ", "))
	d.Add("Checks", p.CheckLines()...)
	if len(p.Checks) == 0 {
		d.Add("Checks", "none")
	} else if p.Dir != "." {
		d.Add("Checks", "(in "+p.Dir+")")
	}
	d.Add("Not run", p.NotRunLines()...)
	budget := "no budget"
	if p.BudgetUSD != nil {
		budget = task.Dollars(*p.BudgetUSD)
	}
	d.Add("Limits", fmt.Sprintf("%s, %s, %s; %d without progress, %s of silence",
		task.Count(p.MaxIterations, "iteration"), budget, p.Timeout, p.IdleIterations, p.SilenceTimeout))
	d.Add("Hidden", p.HiddenChecks...)
	d.Add("Services", p.Services...)
	d.Add("Sandbox", p.Sandbox)
	d.Add("Permissions", p.Permissions...)
	d.Add("Hooks", p.Hooks...)
	d.Add("Notifies", p.Notifies...)
	d.Add("Afterwards", p.Afterwards...)
	if p.Exam {
		d.Add("Exam", "passing work takes hidden tests that a fresh model writes from the goal")
	}
	if p.Review {
		d.Add("Review", "a fresh model compares passing work with the goal")
	}
	d.Quote("Prompt", "", p.Prompt)
	if p.Plan != nil {
		addOutline(&d, *p.Plan)
	}
	return d
}

func addDryRun(flags *pflag.FlagSet, dryRun *bool) {
	flags.BoolVar(dryRun, "dry-run", false,
		"show the prompt or plan, the checks, limits and permissions, and do nothing")
}
