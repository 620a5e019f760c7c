package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/bot"
	"temper/internal/task"
)

func (c *cli) solve() *cobra.Command {
	return c.errand(bot.Solve, &cobra.Command{
		Use:   "solve ISSUE [INSTRUCTIONS]",
		Short: "Turn a GitHub issue into a pull request that Temper has checked",
		Long: `Turn a GitHub issue into a pull request that Temper has checked.

This is what the GitHub App does, with no server: the token is GITHUB_TOKEN, or else gh's.
For GitHub Enterprise Server, set GH_HOST and GH_ENTERPRISE_TOKEN, or sign in to it with gh.
The work starts from the default branch on GitHub, and your files stay as they are.`,
		Example: `  temper solve 12
  temper solve https://github.com/OWNER/REPO/issues/12 "keep the old flag working"`,
	})
}

func (c *cli) pr() *cobra.Command {
	return group("pr", "Review or revise a pull request on GitHub",
		c.errand(bot.Review, &cobra.Command{
			Use:   "review NUMBER [INSTRUCTIONS]",
			Short: "Post what is wrong with a pull request, each finding confirmed by a second look",
			Long: `Post what is wrong with a pull request, each finding confirmed by a second look.

It never approves. To review config files here, see temper review.`,
		}, "check", "hidden-check", "allow-test-changes", "env", "review", "yolo", "allow", "specialist"),
		c.errand(bot.Revise, &cobra.Command{
			Use:   "revise NUMBER [INSTRUCTIONS]",
			Short: "Address a pull request's unresolved threads and requested changes, and answer each",
		}))
}

// errand makes a command do one of the GitHub App's jobs.
func (c *cli) errand(verb bot.Verb, cmd *cobra.Command, without ...string) *cobra.Command {
	errand := bot.Request{Verb: verb}
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		errand.Subject, errand.Text = args[0], strings.Join(args[1:], " ")
		outliveReaders()
		u, err := c.open(cmd.Context())
		if err != nil {
			return err
		}
		outcome, err := bot.Do(cmd.Context(), u, errand)
		if outcome.Result == "" {
			return err
		}
		c.exit = outcomeExit(outcome)
		return errors.Join(err, reportAs(c, outcome, outcomeDocument(outcome)))
	}
	cmd.Flags().StringVarP(&errand.Repo, "repo", "R", "",
		"the repository, as `[HOST/]OWNER/REPO` (default this clone's origin)")
	cmd.Flags().BoolVar(&errand.Unconfined, "no-sandbox", false, "go without a sandbox, also for a fork and in a workflow, which otherwise need one")
	c.addWorkBut(cmd.Flags(), &errand.Work, append(without, "readonly", "dry-run", "auto-pr", "no-auto-merge")...)
	return cmd
}

func outcomeExit(o bot.Outcome) int {
	switch {
	case o.Result == bot.Cancelled:
		return exitStopped
	case o.Result == bot.Stuck && (o.Task == nil || o.Task.Status == task.Errored):
		return exitError
	case o.Result == bot.Stuck:
		return exitNotDone
	case o.Task != nil:
		return statusExit(o.Task.Status)
	}
	return exitOK
}

func outcomeDocument(o bot.Outcome) document {
	d := document{colour: map[bot.Result]colour{bot.Done: green, bot.Stuck: red}[o.Result]}
	if o.Task != nil {
		d = receiptDocument(*o.Task)
		// The work is on GitHub, so there is nothing to merge here.
		d.fields = slices.DeleteFunc(d.fields, func(f field) bool { return f.name == "Next" || f.name == "Branch" })
		d.fields = slices.Insert(d.fields, 0, field{"Task", d.title})
	}
	d.title = strings.TrimSpace(o.Summary + " " + o.URL)
	d.add("Why", o.Error)
	d.add("Try", o.Try)
	return d
}
