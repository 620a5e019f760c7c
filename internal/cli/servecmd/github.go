package servecmd

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"temper/internal/bot"
	"temper/internal/bot/command"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/exit"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/cli/view"
	"temper/internal/style"
	"temper/internal/task"
)

// Solve returns the command temper solve.
func Solve(con *console.Console, sess *session.Session) *cobra.Command {
	return forgeCommand(con, sess, command.Solve, &cobra.Command{
		Use:   "solve ISSUE [INSTRUCTIONS]",
		Short: "Turn an issue into a pull request that Temper has checked",
		Long: `Turn an issue on GitHub, Gitea or Forgejo into a pull request that Temper has checked.

This is what the GitHub App does, with no server: the token is GITHUB_TOKEN, or else gh's.
For GitHub Enterprise Server, set GH_HOST and GH_ENTERPRISE_TOKEN, or sign in to it with gh.
For Gitea and Forgejo, set GITEA_TOKEN.
The work starts from the default branch on the forge, and your files stay as they are.`,
		Example: `  temper solve 12
  temper solve https://github.com/OWNER/REPO/issues/12 "keep the old flag working"`,
	})
}

// PR returns the command temper pr.
func PR(con *console.Console, sess *session.Session) *cobra.Command {
	return cmdflag.Group("pr", "Review or revise a pull request on GitHub, Gitea or Forgejo",
		forgeCommand(con, sess, command.Review, &cobra.Command{
			Use:   "review NUMBER [INSTRUCTIONS]",
			Short: "Post what is wrong with a pull request, each finding confirmed by a second look",
			Long: `Post what is wrong with a pull request, each finding confirmed by a second look.

It never approves. To review config files here, see temper review.`,
		}, "check", "hidden-check", "allow-test-changes", "env", "review", "exam", "yolo", "allow", "specialist"),
		forgeCommand(con, sess, command.Revise, &cobra.Command{
			Use:   "revise NUMBER [INSTRUCTIONS]",
			Short: "Address a pull request's unresolved threads and requested changes, and answer each",
		}))
}

// forgeCommand makes a command do one of the GitHub App's jobs.
func forgeCommand(
	con *console.Console, sess *session.Session, verb command.Verb, cmd *cobra.Command, without ...string,
) *cobra.Command {
	request := bot.Request{Verb: verb}
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request.Subject, request.Text = args[0], strings.Join(args[1:], " ")
		exit.IgnoreBrokenPipe()
		u, err := sess.Open(cmd.Context())
		if err != nil {
			return err
		}
		outcome, err := bot.Do(cmd.Context(), u, request)
		if outcome.Result == "" {
			return err
		}
		con.Exit = outcomeExit(outcome)
		return errors.Join(err, con.Report(outcome, outcomeDocument(outcome)))
	}
	cmd.Flags().StringVarP(&request.Repo, "repo", "R", "",
		"the repository, as `[HOST/]OWNER/REPO` (default this clone's origin)")
	cmd.Flags().BoolVar(&request.Unconfined, "no-sandbox", false,
		"go without a sandbox, also for a fork and in a workflow, which otherwise need one")
	cmdflag.AddWork(cmd.Flags(), &sess.Caller, &request.Work,
		append(without, "readonly", "auto-pr", "no-auto-merge")...)
	return cmd
}

func outcomeExit(o bot.Outcome) int {
	switch {
	case o.Result == bot.Cancelled:
		return exit.Stopped
	case o.Result == bot.Stuck && (o.Task == nil || o.Task.Status == task.Errored):
		return exit.Error
	case o.Result == bot.Stuck:
		return exit.NotDone
	case o.Task != nil:
		return exit.OfStatus(o.Task.Status)
	}
	return exit.OK
}

func outcomeDocument(o bot.Outcome) layout.Document {
	d := layout.Document{Style: map[bot.Result]style.Style{bot.Done: style.Good, bot.Stuck: style.Bad}[o.Result]}
	if o.Task != nil {
		d = view.Receipt(*o.Task)
		// The work is on GitHub, so there is nothing to merge here.
		d.Fields = slices.DeleteFunc(d.Fields, func(f layout.Field) bool {
			return f.Name == "Next" || f.Name == "Branch"
		})
		d.Fields = slices.Insert(d.Fields, 0, layout.Field{Name: "Task", Value: d.Title})
	}
	d.Title = strings.TrimSpace(o.Summary + " " + o.URL)
	d.Add("Why", o.Error)
	d.Add("Try", o.Try)
	return d
}
