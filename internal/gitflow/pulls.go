package gitflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"temper/internal/task"
)

// A PullRequest is one on GitHub.
type PullRequest struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	State  string `json:"state"`
	Draft  bool   `json:"draft"`
	URL    string `json:"url"`
	Head   string `json:"head"`
	Base   string `json:"base"`
	Commit string `json:"commit"`
	Author string `json:"author"`
	Body   string `json:"body,omitempty"`
	// Note says what was left undone.
	Note string `json:"note,omitempty"`
}

const pullFields = "number,title,state,isDraft,url,headRefName,baseRefName,headRefOid,author"

// pulls returns what a command of gh's lists or shows.
func (c Checkout) pulls(ctx context.Context, args ...string) ([]PullRequest, error) {
	out, err := c.run(ctx, "", "gh", append([]string{"pr"}, args...)...)
	if err == nil && !json.Valid([]byte(out)) {
		err = errors.New("gh did not answer in JSON: " + task.Headline(out, 200))
	}
	all := []PullRequest{}
	for _, p := range gjson.Parse(out).Array() {
		all = append(all, PullRequest{
			Number: int(p.Get("number").Int()), Title: p.Get("title").Str, State: strings.ToLower(p.Get("state").Str), Draft: p.Get("isDraft").Bool(), URL: p.Get("url").Str,
			Head: p.Get("headRefName").Str, Base: p.Get("baseRefName").Str, Commit: p.Get("headRefOid").Str, Author: p.Get("author.login").Str, Body: p.Get("body").Str,
		})
	}
	return all, err
}

// PullRequests lists the newest that are open, closed, merged or all.
func (c Checkout) PullRequests(ctx context.Context, state string, limit int) ([]PullRequest, error) {
	if state = strings.ToLower(state); !slices.Contains([]string{"open", "closed", "merged", "all"}, state) {
		return nil, task.Invalid(fmt.Sprintf("--state takes open, closed, merged or all, and not %q", state), "")
	}
	return c.pulls(ctx, "list", "--state="+state, "--limit="+strconv.Itoa(limit), "--json="+pullFields)
}

// PullRequest returns the one with this number, address or branch.
func (c Checkout) PullRequest(ctx context.Context, ref string) (PullRequest, error) {
	all, err := c.pulls(ctx, "view", "--json="+pullFields+",body", "--", ref)
	return append(all, PullRequest{})[0], err
}

// CanPropose fails unless there is a way to open a pull request into base.
func (c Checkout) CanPropose(ctx context.Context, base string) error {
	_, noRemote := c.Remote(ctx, base)
	_, noProgram := c.find("gh")
	return cmp.Or(noRemote, noProgram)
}

// A Proposal asks for a pull request.
type Proposal struct {
	// Head is the branch. An empty Base is the repository's default one.
	Head, Base  string
	Title, Body string
	Draft       bool
	Labels      []string
	// Commit, if set, is pushed in place of whatever Head has now.
	Commit string
	// Replaces is the commit that an earlier proposal pushed. It alone may be overwritten.
	Replaces string
}

// Propose pushes the branch and opens a pull request for it. It returns that one's address.
func (c Checkout) Propose(ctx context.Context, p Proposal) (string, error) {
	if err := c.push(ctx, p); err != nil {
		return "", err
	}
	args := []string{"pr", "create", "--head=" + p.Head, "--title=" + p.Title, "--body-file=-"}
	if p.Base != "" {
		args = append(args, "--base="+p.Base)
	}
	if p.Draft {
		args = append(args, "--draft")
	}
	for _, label := range p.Labels {
		args = append(args, "--label="+label)
	}
	out, err := c.run(ctx, p.Body, "gh", args...)
	return out[strings.LastIndexByte(out, '\n')+1:], err
}

// Revise pushes the branch of an open pull request again, and brings its text up to date.
func (c Checkout) Revise(ctx context.Context, open PullRequest, p Proposal) error {
	if p.Draft && !open.Draft {
		if _, err := c.run(ctx, "", "gh", "pr", "ready", "--undo", "--", open.URL); err != nil {
			return err
		}
	}
	if err := c.push(ctx, p); err != nil {
		return err
	}
	_, err := c.run(ctx, p.Body, "gh", "pr", "edit", "--body-file=-", "--", open.URL)
	if err == nil && open.Draft && !p.Draft {
		_, err = c.run(ctx, "", "gh", "pr", "ready", "--", open.URL)
	}
	return err
}

func (c Checkout) push(ctx context.Context, p Proposal) error {
	remote, err := c.Remote(ctx, p.Head)
	if _, missing := c.find("gh"); cmp.Or(err, missing) != nil {
		return cmp.Or(err, missing)
	}
	ref, args := "refs/heads/"+p.Head, []string{"push", "--quiet"}
	if p.Commit == "" {
		args = append(args, "--set-upstream")
	}
	if p.Replaces != "" {
		args = append(args, "--force-with-lease="+ref+":"+p.Replaces)
	}
	return c.git(ctx, append(args, "--", remote, cmp.Or(p.Commit, ref)+":"+ref)...)
}

// Pushed reports whether the remote's branch is known to have the commit, or for no commit to be there.
func (c Checkout) Pushed(ctx context.Context, commit, branch string) bool {
	remote, _ := c.Remote(ctx, branch)
	ref := "refs/remotes/" + remote + "/" + branch
	pushed, _ := c.Repo.IsAncestor(ctx, cmp.Or(commit, ref), ref)
	return pushed
}

// Merge merges a pull request and deletes its branch, unless the local one has more commits and force is false.
func (c Checkout) Merge(ctx context.Context, ref string, squash, force bool) (PullRequest, error) {
	p, err := c.PullRequest(ctx, ref)
	if err != nil {
		return p, err
	}
	args, note := []string{"pr", "merge", map[bool]string{true: "--squash", false: "--merge"}[squash], "--match-head-commit=" + p.Commit}, ""
	local, missing := c.branch(ctx, p.Head)
	if contained, _ := c.Repo.IsAncestor(ctx, cmp.Or(local.Commit, "HEAD"), p.Commit); missing != nil || contained || force {
		args = append(args, "--delete-branch")
	} else {
		note = "the branch " + p.Head + " is kept, because yours may have commits that the pull request lacks"
	}
	if _, err := c.run(ctx, "", "gh", append(args, "--", ref)...); err != nil {
		return p, err
	}
	p, err = c.PullRequest(ctx, ref)
	p.Note = note
	return p, err
}

// Close closes a pull request, and keeps its branch.
func (c Checkout) Close(ctx context.Context, ref string) (PullRequest, error) {
	if _, err := c.run(ctx, "", "gh", "pr", "close", "--", ref); err != nil {
		return PullRequest{}, err
	}
	return c.PullRequest(ctx, ref)
}

// MergeWhenGreen waits for a pull request's checks, and merges it if they pass and its head is still the commit.
// Where no check has shown up within grace, the repository is taken to have none.
//
// gh's own --auto would merge at once wherever no check is required.
func (c Checkout) MergeWhenGreen(ctx context.Context, address, commit string, grace time.Duration) error {
	for deadline := time.Now().Add(grace); ; {
		_, err := c.run(ctx, "", "gh", "pr", "checks", "--watch", "--fail-fast", "--", address)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil && !strings.Contains(err.Error(), "no checks reported") {
			return fmt.Errorf("its CI has not passed: %w", err)
		}
		if err == nil || time.Now().After(deadline) {
			break
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(grace / 10):
		}
	}
	_, err := c.run(ctx, "", "gh", "pr", "merge", "--squash", "--match-head-commit="+commit, "--", address)
	return err
}
