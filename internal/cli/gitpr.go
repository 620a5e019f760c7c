package cli

import (
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"temper/internal/app/admin"
	"temper/internal/gitflow"
	"temper/internal/task"
)

func (c *cli) gitPR() *cobra.Command {
	var proposal gitflow.Proposal
	create := &cobra.Command{
		Use: "create", Short: "Push the current branch, and open a pull request for it", Args: cobra.NoArgs,
		Long: "Push the current branch, and open a pull request for it. For a task's work, see temper run --auto-pr.",
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := c.peekProject(cmd.Context())
			if err != nil {
				return err
			}
			return shown(c, pullDocument)(admin.OpenPullRequest(cmd.Context(), p, proposal))
		},
	}
	flags := create.Flags()
	flags.StringVarP(&proposal.Title, "title", "t", "", "its title, as `text` (default the last commit's)")
	flags.StringVarP(&proposal.Body, "body", "b", "", "its description, as `text`")
	flags.StringVar(&proposal.Base, "base", "", "the `branch` to merge into (default the repository's)")
	flags.BoolVar(&proposal.Draft, "draft", false, "open it as a draft")
	flags.StringSliceVar(&proposal.Labels, "labels", nil, "its labels' `names`, with commas between them")

	state, limit := "", 30
	list := inCheckout(c, "list", "List pull requests", func(ctx context.Context, checkout gitflow.Checkout, _ string) ([]gitflow.PullRequest, error) {
		return checkout.PullRequests(ctx, state, limit)
	}, func(all []gitflow.PullRequest) document {
		d := document{table: [][]string{{"NUMBER", "STATE", "BRANCH", "AUTHOR", "TITLE"}}}
		for _, p := range all {
			d.table = append(d.table, []string{strconv.Itoa(p.Number), pullState(p), p.Head, p.Author, task.Headline(p.Title, 70)})
		}
		return d.orElse("No pull requests.")
	})
	list.Flags().StringVar(&state, "state", "open", "only those in this `state`: open, closed, merged or all")
	list.Flags().FuncP("limit", "n", "list at most this `number` (default 30)", countInto(&limit))

	var squash, force bool
	merge := inCheckout(c, "merge NUMBER", "Merge a pull request, and delete its branch", func(ctx context.Context, checkout gitflow.Checkout, ref string) (gitflow.PullRequest, error) {
		return checkout.Merge(ctx, ref, squash, force)
	}, pullDocument)
	merge.Flags().BoolVar(&squash, "squash", false, "merge it as one commit")
	merge.Flags().BoolVarP(&force, "force", "f", false, "delete your branch even if it has commits that the pull request lacks")

	return group("pr", "Open, list, merge and close pull requests, through gh", create, list, merge,
		inCheckout(c, "view NUMBER", "Show a pull request", func(ctx context.Context, checkout gitflow.Checkout, ref string) (gitflow.PullRequest, error) {
			return checkout.PullRequest(ctx, ref)
		}, func(p gitflow.PullRequest) document {
			d := pullDocument(p)
			d.quote("Description", "markdown", p.Body)
			return d
		}),
		inCheckout(c, "close NUMBER", "Close a pull request, and keep its branch", func(ctx context.Context, checkout gitflow.Checkout, ref string) (gitflow.PullRequest, error) {
			return checkout.Close(ctx, ref)
		}, pullDocument))
}

func pullDocument(p gitflow.PullRequest) document {
	d := document{title: p.Title, colour: bold}
	if p.Number > 0 {
		d.title = fmt.Sprintf("#%d %s", p.Number, p.Title)
	}
	d.add("State", pullState(p))
	d.add("Branch", p.Head)
	d.add("Into", p.Base)
	d.add("Author", p.Author)
	d.add("Address", p.URL)
	d.add("Note", p.Note)
	return d
}

func pullState(p gitflow.PullRequest) string {
	if p.Draft && p.State == "open" {
		return "draft"
	}
	return p.State
}
