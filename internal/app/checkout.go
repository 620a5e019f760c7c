package app

import (
	"context"
	"path/filepath"
	"strings"

	"temper/internal/forge"
	"temper/internal/gitflow"
	"temper/internal/task"
	"temper/internal/workspace"
)

func (a *App) checkoutOf(project *workspace.Project) gitflow.Checkout {
	repo := project.User
	repo.Env = a.Env // It has the stored secrets, such as GH_TOKEN.
	return gitflow.Checkout{Repo: repo, Unattended: a.Ask == nil, Secrets: a.secrets(), Forge: a.Forge}
}

// Checkout returns the user's repository, for the commands that only pass something on to git or gh.
func (a *App) Checkout(ctx context.Context) (gitflow.Checkout, error) {
	if err := a.consult(ctx); err != nil {
		return gitflow.Checkout{}, err
	}
	if !a.project.InGit {
		return gitflow.Checkout{}, task.Invalid("this folder is not in a git repository", "temper git init")
	}
	return a.checkoutOf(a.project), nil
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
func (a *App) GitInit(ctx context.Context) (GitStatus, error) {
	err := a.consult(ctx)
	created := err == nil && !a.project.InGit
	if created {
		if err = a.checkoutOf(a.project).Init(ctx); err == nil {
			a.project, err = workspace.Find(ctx, a.Env, a.Dir, a.paths.State)
		}
	}
	if err != nil {
		return GitStatus{}, err
	}
	status, err := a.GitStatus(ctx)
	status.Created = created
	return status, err
}

// GitStatus describes the user's repository.
func (a *App) GitStatus(ctx context.Context) (GitStatus, error) {
	checkout, err := a.Checkout(ctx)
	if err != nil {
		return GitStatus{}, err
	}
	a.notifyAll(a.loaded.Notices)
	settings := a.loaded.Git
	s := GitStatus{Root: a.project.Root, Undecided: []string{}, InPlace: a.loaded.InPlace(), Prefix: settings.BranchPrefix, AutoPR: settings.AutoPR, AutoMerge: settings.AutoMerge}
	if s.Status, err = checkout.Status(ctx); err != nil {
		return s, err
	}
	if err := checkout.CanPropose(ctx, s.Branch); err != nil {
		s.NoPullRequests = err.Error()
	}
	if s.Worktrees, err = checkout.Worktrees(ctx); err != nil || a.store == nil {
		return s, err
	}
	tasks, err := a.List(ctx, Listing{})
	for _, r := range tasks {
		if r.Branch != "" && r.Fate == "" && r.RunID == "" {
			s.Undecided = append(s.Undecided, r.Branch)
		}
	}
	return s, err
}

// AddWorktree makes a worktree for the user's own work. It is kept in Temper's state, out of the project's way.
func (a *App) AddWorktree(ctx context.Context, prefix, name string) (gitflow.Worktree, error) {
	checkout, err := a.Checkout(ctx)
	if err == nil {
		err = a.paths.CreateState()
	}
	if err != nil {
		return gitflow.Worktree{}, err
	}
	return checkout.AddWorktree(ctx, filepath.Join(a.paths.State, "checkouts", filepath.Base(a.project.SlotsDir())), prefix, name)
}

// OpenPullRequest pushes the user's branch and opens a pull request for it. Without a title, it takes the last commit's text.
func (a *App) OpenPullRequest(ctx context.Context, p gitflow.Proposal) (gitflow.PullRequest, error) {
	checkout, err := a.Checkout(ctx)
	if err == nil {
		p.Head, err = checkout.CurrentBranch(ctx)
	}
	if err != nil {
		return gitflow.PullRequest{}, err
	}
	usual, _ := checkout.Repo.Run(ctx, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
	// The push comes first, and must not land on the branch that the pull request is meant to guard.
	if p.Head == "" || p.Head == p.Base || p.Base == "" && (usual == "origin/"+p.Head || usual == "" && (p.Head == "main" || p.Head == "master")) {
		return gitflow.PullRequest{}, task.Invalid("a pull request needs a branch of its own, and you are not on one", "temper git branch task NAME --checkout")
	}
	if strings.TrimSpace(p.Title) == "" {
		last, err := checkout.Repo.Run(ctx, "log", "-1", "--no-show-signature", "--format=%s%n%b")
		if err != nil {
			return gitflow.PullRequest{}, err
		}
		title, body, _ := strings.Cut(last, "\n")
		if p.Title = title; p.Body == "" {
			p.Body = body
		}
	}
	p.Title, p.Body = a.Mask(p.Title), a.Mask(p.Body)
	address, err := checkout.Propose(ctx, p)
	if err != nil {
		return gitflow.PullRequest{}, err
	}
	opened, err := checkout.PullRequest(ctx, address)
	if err != nil {
		// It is open all the same.
		opened.Pull = forge.Pull{Title: p.Title, State: "open", Draft: p.Draft, URL: address, Head: p.Head, Base: p.Base}
	}
	return opened, nil
}
