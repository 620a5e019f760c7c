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

// mostIssues bounds an issue's open sub-issues, of all levels.
const mostIssues = 100

// An assignment is an issue and its open sub-issues, frozen. The issue itself comes first.
type assignment struct {
	Issues []issue `json:"issues"`
}

type issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Goal   string `json:"goal"`
	// Children are its open sub-issues here. Abroad is true if it has others, in other repositories.
	Children []int `json:"children,omitempty"`
	Abroad   bool  `json:"abroad,omitempty"`
	// Blockers are the issues that it, or an issue that it is part of, is blocked by.
	Blockers []int `json:"blockers,omitempty"`
}

// assign gathers what a solve is to do.
func (j *job) assign(ctx context.Context) (*assignment, error) {
	a := &assignment{}
	return a, j.gather(ctx, a, text{Order: j.Order}, nil)
}

func (j *job) gather(ctx context.Context, a *assignment, t text, blockers []int) (err error) {
	if len(a.Issues) > mostIssues {
		return task.Invalid(fmt.Sprintf("The issue has more than %d open sub-issues. Have some of them solved first.", mostIssues), "")
	}
	t.Title, t.Body = markdown.Shown(t.Title), markdown.Visible(t.Body)
	var children []forge.Issue
	var listing errgroup.Group
	listing.Go(func() (err error) {
		children, err = j.repo.SubIssues(ctx, t.Number)
		return err
	})
	listing.Go(func() (err error) {
		t.Sayings, err = j.conversation(ctx, t.Number, t.Author)
		return err
	})
	if err := listing.Wait(); err != nil {
		return err
	}
	at := len(a.Issues)
	a.Issues = append(a.Issues, issue{Number: t.Number, Title: t.Title, Goal: render("solve", t), Blockers: blockers})
	for _, child := range children {
		if child.Closed {
			continue
		} else if !j.owns(child) {
			a.Issues[at].Abroad = true
			continue
		}
		a.Issues[at].Children = append(a.Issues[at].Children, child.Number)
		if err := j.gatherChild(ctx, a, t, child, blockers); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) gatherChild(ctx context.Context, a *assignment, parent text, child forge.Issue, inherited []int) error {
	t := text{Order: j.Order, Parent: &parent}
	t.Number, t.Title, t.Body, t.Author = child.Number, child.Title, child.Body, child.Author
	if child.Updated.After(j.At) {
		if may, err := j.mayWrite(ctx, t.Author); err != nil {
			return err
		} else if !may {
			return task.Invalid(fmt.Sprintf("Sub-issue #%d has changed since this was asked for. Read it, and ask again.", t.Number), "")
		}
	}
	blockers, err := j.repo.Blockers(ctx, t.Number)
	if err != nil {
		return err
	}
	for _, blocker := range blockers {
		if j.owns(blocker) {
			inherited = append(slices.Clip(inherited), blocker.Number)
		}
	}
	return j.gather(ctx, a, t, inherited)
}

// owns reports whether an issue is in the job's repository.
func (j *job) owns(i forge.Issue) bool { return j.Repo.Is(i.Repo.String()) }

// leaves returns the issues under one that have no sub-issues themselves. They are where the work is.
func (a *assignment) leaves(number int) (leaves []issue) {
	at := slices.IndexFunc(a.Issues, func(i issue) bool { return i.Number == number })
	if at < 0 {
		return nil
	} else if len(a.Issues[at].Children) == 0 {
		return a.Issues[at : at+1]
	}
	for _, child := range a.Issues[at].Children {
		leaves = append(leaves, a.leaves(child)...)
	}
	return leaves
}

func (i issue) name() string { return fmt.Sprintf("#%d %s", i.Number, task.Headline(i.Title, 50)) }

// steps returns the graph of an issue that has sub-issues, and nothing for one that has none.
func (a *assignment) steps() (jobs []source.Job) {
	if len(a.Issues) == 1 {
		return nil
	}
	for _, leaf := range a.leaves(a.Issues[0].Number) {
		job := source.Job{Place: task.Place{Name: leaf.name()}, Goal: leaf.Goal}
		for _, blocker := range leaf.Blockers {
			for _, need := range a.leaves(blocker) {
				if !slices.Contains(job.Needs, need.name()) {
					job.Needs = append(job.Needs, need.name())
				}
			}
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// closed returns the issues of which all is done, given the leaves that are.
func (a *assignment) closed(done map[int]bool) (numbers []int) {
	whole := map[int]bool{}
	for _, i := range slices.Backward(a.Issues) {
		unfinished := slices.ContainsFunc(i.Children, func(child int) bool { return !whole[child] })
		if whole[i.Number] = !i.Abroad && !unfinished && (len(i.Children) > 0 || done[i.Number]); whole[i.Number] {
			numbers = slices.Insert(numbers, 0, i.Number)
		}
	}
	return numbers
}
