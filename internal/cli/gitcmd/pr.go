package gitcmd

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/cli/cmdflag"
	"temper/internal/cli/console"
	"temper/internal/cli/layout"
	"temper/internal/cli/session"
	"temper/internal/gitflow"
	"temper/internal/style"
	"temper/internal/task"
)

func gitPR(con *console.Console, sess *session.Session) *cobra.Command {
	var proposal gitflow.Proposal
	create := &cobra.Command{
		Use: "create", Short: "Push the current branch, and open a pull request for it", Args: cobra.NoArgs,
		Long: "Push the current branch, and open a pull request for it. For a task's work, see temper run --auto-pr.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := sess.PeekProject(cmd.Context())
			if err != nil {
				return err
			}
			return console.Show(con, pullDocument)(admin.OpenPullRequest(cmd.Context(), p, proposal))
		},
	}
	flags := create.Flags()
	flags.StringVarP(&proposal.Title, "title", "t", "", "its title, as `text` (default the last commit's)")
	flags.StringVarP(&proposal.Body, "body", "b", "", "its description, as `text`")
	flags.StringVar(&proposal.Base, "base", "", "the `branch` to merge into (default the repository's)")
	flags.BoolVar(&proposal.Draft, "draft", false, "open it as a draft")
	flags.StringSliceVar(&proposal.Labels, "labels", nil, "its labels' `names`, with commas between them")

	state, limit := "", 30
	list := inCheckout(con, sess, "list", "List pull requests",
		func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.PullRequest, error) {
			return checkout.PullRequests(ctx, state, limit)
		}, func(all []gitflow.PullRequest) layout.Document {
			d := layout.Table("NUMBER", "STATE", "BRANCH", "AUTHOR", "TITLE")
			for _, p := range all {
				d.AddRow(strconv.Itoa(p.Number), pullState(p), p.Head, p.Author, task.Headline(p.Title, 70))
			}
			return d.OrElse("No pull requests.")
		})
	list.Flags().StringVar(&state, "state", "open", "only those in this `state`: open, closed, merged or all")
	list.Flags().FuncP("limit", "n", "list at most this `number` (default 30)", cmdflag.CountInto(&limit))

	var squash, force bool
	merge := inCheckout(con, sess, "merge NUMBER", "Merge a pull request, and delete its branch",
		func(ctx context.Context, checkout gitflow.Checkout, ref string) (gitflow.PullRequest, error) {
			return checkout.Merge(ctx, ref, squash, force)
		}, pullDocument)
	merge.Flags().BoolVar(&squash, "squash", false, "merge it as one commit")
	merge.Flags().BoolVarP(&force, "force", "f", false,
		"delete your branch even if it has commits that the pull request lacks")

	return cmdflag.Group("pr", "Open, list, merge and close pull requests, through gh", create, list, merge,
		inCheckout(con, sess, "view NUMBER", "Show a pull request",
			func(ctx context.Context, checkout gitflow.Checkout, ref string) (gitflow.PullRequest, error) {
				return checkout.PullRequest(ctx, ref)
			}, func(p gitflow.PullRequest) layout.Document {
				d := pullDocument(p)
				d.Quote("Description", "markdown", p.Body)
				return d
			}),
		inCheckout(con, sess, "close NUMBER", "Close a pull request, and keep its branch",
			func(ctx context.Context, checkout gitflow.Checkout, ref string) (gitflow.PullRequest, error) {
				return checkout.Close(ctx, ref)
			}, pullDocument))
}

func pullDocument(p gitflow.PullRequest) layout.Document {
	d := layout.Document{Title: p.Title, Style: style.Bold}
	if p.Number > 0 {
		d.Title = fmt.Sprintf("#%d %s", p.Number, p.Title)
	}
	d.Add("State", pullState(p))
	d.Add("Branch", p.Head)
	d.Add("Into", p.Base)
	d.Add("Author", p.Author)
	d.Add("Address", p.URL)
	d.Add("Note", p.Note)
	return d
}

func pullState(p gitflow.PullRequest) string {
	if p.Draft && p.State == "open" {
		return "draft"
	}
	return p.State
}
