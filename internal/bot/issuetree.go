package bot

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"temper/internal/bot/issuetree"
	"temper/internal/bot/prompt"
	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/task"
)

// maxIssues bounds an issue's open sub-issues, of all levels.
const maxIssues = 100

// A treeReader builds the tree of one solve.
type treeReader struct {
	issuetree.Tree
	// proposed has the issues whose work is in another open pull request.
	proposed []int
}

// readIssueTree reads what a solve is to do.
func readIssueTree(ctx context.Context, j *commandJob) (*issuetree.Tree, error) {
	tree := &treeReader{}
	return &tree.Tree, tree.addIssue(ctx, j, prompt.Data{Command: j.Command}, nil)
}

// addIssue adds the issue that t describes, and all below it.
func (tree *treeReader) addIssue(ctx context.Context, j *commandJob, t prompt.Data, blockers []int) error {
	if len(tree.Issues) > maxIssues {
		const tooMany = "The issue has more than %d open sub-issues. Have some of them solved first."
		return task.Invalid(fmt.Sprintf(tooMany, maxIssues), "")
	}
	t.Title, t.Body = markdown.StripInvisible(t.Title), markdown.Visible(t.Body)
	var children []forge.Issue
	var listing errgroup.Group
	listing.Go(func() (err error) {
		children, err = j.repo.SubIssues(ctx, t.Number)
		return err
	})
	listing.Go(func() (err error) {
		t.Quotes, err = j.conversation(ctx, t.Number, t.Author)
		return err
	})
	if err := listing.Wait(); err != nil {
		return err
	}
	if len(tree.Issues) == 0 && len(children) > 0 {
		if err := tree.readProposed(ctx, j); err != nil {
			return err
		}
	}
	at := len(tree.Issues)
	tree.Issues = append(tree.Issues,
		issuetree.Issue{Number: t.Number, Title: t.Title, Goal: prompt.Render("solve", t), Blockers: blockers})
	hasProposed := false
	for _, child := range children {
		if child.Closed {
			continue
		}
		if isHere := j.Repo.Is(child.Repo.String()); !isHere || slices.Contains(tree.proposed, child.Number) {
			tree.Issues[at].HasForeign = true
			hasProposed = hasProposed || isHere
			continue
		}
		tree.Issues[at].Children = append(tree.Issues[at].Children, child.Number)
		if err := tree.addSubIssue(ctx, j, t, child, blockers); err != nil {
			return err
		}
	}
	if own := tree.Issues[at]; hasProposed && len(own.Children) == 0 {
		return task.Invalid(fmt.Sprintf("All open sub-issues of #%d are in pull requests already.", own.Number), "")
	}
	return nil
}

func (tree *treeReader) readProposed(ctx context.Context, j *commandJob) error {
	pulls, err := j.repo.OpenPulls(ctx, "")
	for _, pull := range pulls {
		if !j.isFor(pull, j.Number) {
			tree.proposed = append(tree.proposed, j.closedBy(pull)...)
		}
	}
	return err
}

func (tree *treeReader) addSubIssue(
	ctx context.Context, j *commandJob, parent prompt.Data, child forge.Issue, inherited []int,
) error {
	t := prompt.Data{Command: j.Command, Parent: &parent}
	t.Number, t.Title, t.Body, t.Author = child.Number, child.Title, child.Body, child.Author
	if child.Updated.After(j.At) {
		if may, err := j.mayWrite(ctx, t.Author); err != nil {
			return err
		} else if !may {
			const changed = "Sub-issue #%d has changed since this was asked for. Read it, and ask again."
			return task.Invalid(fmt.Sprintf(changed, t.Number), "")
		}
	}
	blockers, err := j.repo.Blockers(ctx, t.Number)
	if err != nil {
		return err
	}
	for _, blocker := range blockers {
		if j.Repo.Is(blocker.Repo.String()) {
			inherited = append(slices.Clip(inherited), blocker.Number)
		}
	}
	return tree.addIssue(ctx, j, t, inherited)
}
