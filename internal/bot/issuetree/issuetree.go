// Package issuetree makes the steps of a run from an issue's sub-issues, and tells which issues the run closes.
package issuetree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/app/record"
	"temper/internal/source"
	"temper/internal/task"
)

// A Tree is an issue and its open sub-issues, as they stood when a solve was asked for.
// The issue itself comes first.
type Tree struct {
	Issues []Issue `json:"issues"`
}

// An Issue is one of a Tree, with the goal for its task.
type Issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Goal   string `json:"goal"`
	// Children are its open sub-issues here. HasForeign is true if it has others too: in other repositories,
	// or with a pull request of their own.
	Children   []int `json:"children,omitempty"`
	HasForeign bool  `json:"abroad,omitempty"`
	// Blockers are the issues that it, or an issue that it is part of, is blocked by.
	Blockers []int `json:"blockers,omitempty"`
}

// leaves returns the issues under one that have no sub-issues themselves. They are where the work is.
func (tree *Tree) leaves(number int) (leaves []Issue) {
	at := slices.IndexFunc(tree.Issues, func(i Issue) bool { return i.Number == number })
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

func (i Issue) name() string { return fmt.Sprintf("#%d %s", i.Number, task.Headline(i.Title, 50)) }

// Steps returns the graph of an issue that has sub-issues, and nothing for one that has none.
func (tree *Tree) Steps() (steps []source.Item) {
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

// Completed returns the issues that are wholly done, given the leaves that are.
func (tree *Tree) Completed(done map[int]bool) (numbers []int) {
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

// IssueOf returns the number of the sub-issue that a step is for.
func IssueOf(step record.Receipt) int {
	first, _, _ := strings.Cut(step.Name, " ")
	number, _ := strconv.Atoi(strings.TrimPrefix(first, "#")) // The bot has named it.
	return number
}
