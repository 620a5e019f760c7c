package bot

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"temper/internal/forge"
	"temper/internal/markdown"
	"temper/internal/source"
	"temper/internal/task"
)

// maxIssues bounds an issue's open sub-issues, of all levels.
const maxIssues = 100

// An issueTree is an issue and its open sub-issues, as they stood when a solve was asked for.
// The issue itself comes first.
type issueTree struct {
	Issues []issue `json:"issues"`
}

type issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Goal   string `json:"goal"`
	// Children are its open sub-issues here. HasForeign is true if it has others, in other repositories.
	Children   []int `json:"children,omitempty"`
	HasForeign bool  `json:"abroad,omitempty"`
	// Blockers are the issues that it, or an issue that it is part of, is blocked by.
	Blockers []int `json:"blockers,omitempty"`
}

// readIssueTree reads what a solve is to do.
func readIssueTree(ctx context.Context, j *commandJob) (*issueTree, error) {
	tree := &issueTree{}
	return tree, tree.addIssue(ctx, j, promptData{Command: j.Command}, nil)
}

// addIssue adds the issue that t describes, and all below it.
func (tree *issueTree) addIssue(ctx context.Context, j *commandJob, t promptData, blockers []int) error {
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
	at := len(tree.Issues)
	tree.Issues = append(tree.Issues,
		issue{Number: t.Number, Title: t.Title, Goal: render("solve", t), Blockers: blockers})
	for _, child := range children {
		if child.Closed {
			continue
		}
		if !j.Repo.Is(child.Repo.String()) {
			tree.Issues[at].HasForeign = true
			continue
		}
		tree.Issues[at].Children = append(tree.Issues[at].Children, child.Number)
		if err := tree.addSubIssue(ctx, j, t, child, blockers); err != nil {
			return err
		}
	}
	return nil
}

func (tree *issueTree) addSubIssue(
	ctx context.Context, j *commandJob, parent promptData, child forge.Issue, inherited []int,
) error {
	t := promptData{Command: j.Command, Parent: &parent}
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

// leaves returns the issues under one that have no sub-issues themselves. They are where the work is.
func (tree *issueTree) leaves(number int) (leaves []issue) {
	at := slices.IndexFunc(tree.Issues, func(i issue) bool { return i.Number == number })
	if at < 0 {
		return nil
	}
	if len(tree.Issues[at].Children) == 0 {
		return tree.Issues[at : at+1]
	}
	for _, child := range tree.Issues[at].Children {
		leaves = append(leaves, tree.leaves(child)...)
	}
	return leaves
}

func (i issue) name() string { return fmt.Sprintf("#%d %s", i.Number, task.Headline(i.Title, 50)) }

// steps returns the graph of an issue that has sub-issues, and nothing for one that has none.
func (tree *issueTree) steps() (steps []source.Item) {
	if len(tree.Issues) == 1 {
		return nil
	}
	for _, leaf := range tree.leaves(tree.Issues[0].Number) {
		step := source.Item{Place: task.Place{Name: leaf.name()}, Goal: leaf.Goal}
		for _, blocker := range leaf.Blockers {
			for _, need := range tree.leaves(blocker) {
				if !slices.Contains(step.Needs, need.name()) {
					step.Needs = append(step.Needs, need.name())
				}
			}
		}
		steps = append(steps, step)
	}
	return steps
}

// completed returns the issues that are wholly done, given the leaves that are.
func (tree *issueTree) completed(done map[int]bool) (numbers []int) {
	whole := map[int]bool{}
	for _, i := range slices.Backward(tree.Issues) {
		unfinished := slices.ContainsFunc(i.Children, func(child int) bool { return !whole[child] })
		whole[i.Number] = !i.HasForeign && !unfinished && (len(i.Children) > 0 || done[i.Number])
		if whole[i.Number] {
			numbers = slices.Insert(numbers, 0, i.Number)
		}
	}
	return numbers
}
