package admin

import (
	"context"
	"path/filepath"
	"strings"

	"temper/internal/app/record"
	"temper/internal/app/scope"
	"temper/internal/forge"
	"temper/internal/gitflow"
	"temper/internal/task"
)

// GitCheckout returns the user's repository, for the commands that only pass something on to git or gh.
func GitCheckout(p *scope.Project) (gitflow.Checkout, error) {
	if !p.Checkout.InGit {
		return gitflow.Checkout{}, task.Invalid("this folder is not in a git repository", "temper git init")
	}
	return p.Git(), nil
}

// A GitStatus is how the user's repository stands, and what Temper does with it.
type GitStatus struct {
	Root string `json:"root"`
	// Created is true where the repository has just been made.
	Created bool `json:"created,omitempty"`
	gitflow.Status
	Worktrees []gitflow.Worktree `json:"worktrees"`
	// Undecided are the branches of tasks that have been neither merged nor discarded.
	Undecided []string `json:"undecided"`
	InPlace   bool     `json:"in_place"`
	Prefix    string   `json:"branch_prefix"`
	AutoPR    bool     `json:"auto_pr"`
	AutoMerge bool     `json:"auto_merge"`
	// NoPullRequests says what keeps pull requests from being opened.
	NoPullRequests string `json:"no_pull_requests,omitempty"`
}

// GitInit makes the folder a repository, unless it is in one. Temper itself needs nothing there.
func GitInit(ctx context.Context, p *scope.Project) (GitStatus, error) {
	if p.Checkout.InGit {
		return DescribeGit(ctx, p)
	}
	if err := p.Git().Init(ctx); err != nil {
		return GitStatus{}, err
	}
	checkout, err := p.FindCheckout(ctx, p.Dir)
	if err != nil {
		return GitStatus{}, err
	}
	status, err := DescribeGit(ctx, p.With(p.In(checkout)))
	status.Created = true
	return status, err
}

// DescribeGit describes the user's repository.
func DescribeGit(ctx context.Context, p *scope.Project) (GitStatus, error) {
	checkout, err := GitCheckout(p)
	if err != nil {
		return GitStatus{}, err
	}
	p.Notice(p.Settings.Notices...)
	settings := p.Settings.Git
	s := GitStatus{
		Root: p.Checkout.Root, Undecided: []string{}, InPlace: p.Settings.InPlace(), Prefix: settings.BranchPrefix,
		AutoPR: settings.AutoPR, AutoMerge: settings.AutoMerge,
	}
	s.Status, err = checkout.Status(ctx)
	if err != nil {
		return s, err
	}
	if err := checkout.CanPropose(ctx, s.Branch); err != nil {
		s.NoPullRequests = err.Error()
	}
	s.Worktrees, err = checkout.Worktrees(ctx)
	if err != nil || p.Store == nil {
		return s, err
	}
	tasks, err := record.List(ctx, p.User, record.Listing{})
	for _, r := range tasks {
		if r.Branch != "" && r.Disposition == "" && r.RunID == "" {
			s.Undecided = append(s.Undecided, r.Branch)
		}
	}
	return s, err
}

// AddWorktree makes a worktree for the user's own work. It is kept in Temper's state, out of the project's way.
func AddWorktree(ctx context.Context, p *scope.Project, prefix, name string) (gitflow.Worktree, error) {
	checkout, err := GitCheckout(p)
	if err == nil {
		err = p.Paths.CreateState()
	}
	if err != nil {
		return gitflow.Worktree{}, err
	}
	return checkout.AddWorktree(ctx, filepath.Join(p.Paths.State, "checkouts", filepath.Base(p.Checkout.SlotsDir())),
		prefix, name)
}

// OpenPullRequest pushes the user's branch and opens a pull request for it.
// Without a title, it takes the last commit's text.
func OpenPullRequest(ctx context.Context, p *scope.Project, proposal gitflow.Proposal) (gitflow.PullRequest, error) {
	checkout, err := GitCheckout(p)
	if err == nil {
		proposal.Head, err = checkout.Repo.CurrentBranch(ctx)
	}
	if err != nil {
		return gitflow.PullRequest{}, err
	}
	usual, _ := checkout.Repo.Run(ctx, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
	// The push comes first, and must not land on the branch that the pull request is meant to guard.
	if proposal.Head == "" || proposal.Head == proposal.Base || proposal.Base == "" &&
		(usual == "origin/"+proposal.Head || usual == "" && (proposal.Head == "main" || proposal.Head == "master")) {
		return gitflow.PullRequest{}, task.Invalid("a pull request needs a branch of its own, and you are not on one",
			"temper git branch task NAME --checkout")
	}
	if strings.TrimSpace(proposal.Title) == "" {
		last, err := checkout.Repo.Run(ctx, "log", "-1", "--no-show-signature", "--format=%s%n%b")
		if err != nil {
			return gitflow.PullRequest{}, err
		}
		title, body, _ := strings.Cut(last, "\n")
		proposal.Title = title
		if proposal.Body == "" {
			proposal.Body = body
		}
	}
	proposal.Title, proposal.Body = p.Mask(proposal.Title), p.Mask(proposal.Body)
	address, err := checkout.Propose(ctx, proposal)
	if err != nil {
		return gitflow.PullRequest{}, err
	}
	opened, err := checkout.PullRequest(ctx, address)
	if err != nil {
		// It is open all the same.
		opened.Pull = forge.Pull{
			Title: proposal.Title, State: "open", Draft: proposal.Draft, URL: address, Head: proposal.Head,
			Base: proposal.Base,
		}
	}
	return opened, nil
}
