package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/forge"
	"temper/internal/proc"
	"temper/internal/task"
)

// gh implements forge.Pulls with the GitHub CLI, which knows the user's login and which of the checkout's remotes
// pull requests go to.
type gh struct{ checkout forge.Checkout }

// Pulls needs gh on the user's PATH.
func (Forge) Pulls(checkout forge.Checkout, _ string) forge.Pulls { return gh{checkout} }

func (g gh) Available() error {
	if !g.checkout.Has("gh") {
		return &task.Problem{Cause: "gh is not on PATH", Try: "install the GitHub CLI, and run gh auth login"}
	}
	return nil
}

// pr runs a subcommand of `gh pr`.
func (g gh) pr(ctx context.Context, input string, args ...string) (string, error) {
	return g.run(ctx, input, append([]string{"pr"}, args...)...)
}

// said reports whether an error has these words.
func said(err error, words string) bool { return err != nil && strings.Contains(err.Error(), words) }

// run runs gh. Its error names the command, and has what gh said.
func (g gh) run(ctx context.Context, input string, args ...string) (string, error) {
	if err := g.Available(); err != nil {
		return "", err
	}
	env := proc.Env{"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "GH_FORCE_TTY": ""}
	return g.checkout.Run(ctx, env, input, "gh", args...)
}

// pullFields are those that read takes from gh's JSON, but for the body.
const pullFields = "--json=number,title,state,isDraft,url,headRefName,baseRefName,headRefOid,author"

// read returns the pull requests that a subcommand lists or shows.
func (g gh) read(ctx context.Context, args ...string) ([]forge.Pull, error) {
	out, err := g.pr(ctx, "", args...)
	if err != nil {
		return nil, err
	}
	if !json.Valid([]byte(out)) {
		return nil, errors.New("gh did not answer in JSON: " + task.Headline(out, 200))
	}
	var pulls []forge.Pull
	for _, p := range gjson.Parse(out).Array() {
		pulls = append(pulls, forge.Pull{
			Number: int(p.Get("number").Int()),
			Title:  p.Get("title").Str,
			State:  strings.ToLower(p.Get("state").Str),
			Draft:  p.Get("isDraft").Bool(),
			URL:    p.Get("url").Str,
			Head:   p.Get("headRefName").Str,
			Base:   p.Get("baseRefName").Str,
			Commit: p.Get("headRefOid").Str,
			Author: p.Get("author.login").Str,
			Body:   p.Get("body").Str,
		})
	}
	return pulls, nil
}

func (g gh) List(ctx context.Context, state string, limit int) ([]forge.Pull, error) {
	return g.read(ctx, "list", "--state="+state, "--limit="+strconv.Itoa(limit), pullFields)
}

func (g gh) Get(ctx context.Context, ref string) (forge.Pull, error) {
	pulls, err := g.read(ctx, "view", pullFields+",body", "--", ref)
	if len(pulls) == 0 {
		return forge.Pull{}, err
	}
	return pulls[0], nil
}

func (g gh) Open(ctx context.Context, p forge.Proposal, labels []string) (string, error) {
	if p.HeadOwner != "" {
		p.Head = p.HeadOwner + ":" + p.Head
	}
	args := []string{"create", "--head=" + p.Head, "--title=" + p.Title, "--body-file=-"}
	if p.Base != "" {
		args = append(args, "--base="+p.Base)
	}
	if p.Draft {
		args = append(args, "--draft")
	}
	for _, label := range labels {
		args = append(args, "--label="+label)
	}
	out, err := g.pr(ctx, p.Body, args...)
	lastLine := out[strings.LastIndexByte(out, '\n')+1:]
	return lastLine, err
}

func (g gh) SetBody(ctx context.Context, ref, body string) error {
	_, err := g.pr(ctx, body, "edit", "--body-file=-", "--", ref)
	if !said(err, "Projects (classic)") {
		return err
	}
	// Before 2.82.1, gh asks for a kind of project that GitHub no longer has.
	pull, err := g.Get(ctx, ref)
	if err != nil {
		return err
	}
	address, _, _ := strings.Cut(pull.URL, "/pull/")
	at, _ := forge.ParseLocation(address) // If it is none, gh says so.
	path := fmt.Sprintf("repos/%s/pulls/%d", at.Name, pull.Number)
	_, err = g.run(ctx, body, "api", "--hostname="+at.Host, "--method=PATCH", "--field=body=@-", path)
	return err
}

func (g gh) SetDraft(ctx context.Context, ref string, draft bool) error {
	args := []string{"ready"}
	if draft {
		args = append(args, "--undo")
	}
	_, err := g.pr(ctx, "", append(args, "--", ref)...)
	return err
}

func (g gh) Close(ctx context.Context, ref string) error {
	_, err := g.pr(ctx, "", "close", "--", ref)
	return err
}

func (g gh) AwaitChecks(ctx context.Context, ref string) error {
	_, err := g.pr(ctx, "", "checks", "--watch", "--fail-fast", "--", ref)
	if said(err, "unknown flag: --fail-fast") { // As Debian 12's says.
		_, err = g.pr(ctx, "", "checks", "--watch", "--", ref)
	}
	if said(err, "no checks reported") {
		return forge.WithKind(forge.ErrNoChecks, err)
	}
	return err
}

func (g gh) Merge(ctx context.Context, ref string, how forge.Merge) error {
	methods := []string{"--merge", "--squash", "--rebase"}
	if how.Squash {
		methods = []string{"--squash", "--merge", "--rebase"}
	}
	var err error
	for _, method := range methods {
		args := []string{"merge", method, "--match-head-commit=" + how.Commit}
		if how.DeleteBranch {
			args = append(args, "--delete-branch")
		}
		_, err = g.pr(ctx, "", append(args, "--", ref)...)
		if how.DeleteBranch && said(err, "merge queue") {
			how.DeleteBranch = false // The queue needs the branch.
			return g.Merge(ctx, ref, how)
		}
		if !how.AnyWay || !said(err, "not allowed") {
			break
		}
	}
	return err
}
