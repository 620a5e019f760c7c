package forge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

type pullSize struct{ commits, files, additions, deletions int }

// Pulls returns the pull requests, closed ones too, oldest first.
func (r *Repo) Pulls() []Issue {
	defer r.hub.lock()()
	return copies(filter(r.issues, func(i *Issue) bool { return i.IsPull }))
}

// follow moves a pull request to the tips of its branches.
func (i *Issue) follow() {
	r, before, ref := i.repo, i.HeadSHA, fmt.Sprintf("refs/pull/%d/head", i.Number)
	r.Git("fetch", "--quiet", "--no-tags", i.HeadRepo.Dir, "+refs/heads/"+i.Head+":"+ref)
	i.HeadSHA, i.BaseSHA = r.SHA(ref), r.tip(i.Base)
	i.size = pullSize{commits: must(strconv.Atoi(r.Git("rev-list", "--count", i.BaseSHA+".."+i.HeadSHA)))}
	stat, _ := r.hub.git(r.Dir, "", "diff", "--numstat", i.BaseSHA+"..."+i.HeadSHA) // Unrelated histories have none.
	for line := range strings.Lines(stat) {
		var added, deleted int
		_, _ = fmt.Sscan(line, &added, &deleted) // Nor has a binary file any lines.
		i.size.files++
		i.size.additions += added
		i.size.deletions += deleted
	}
	if comments := i.reviewComments(); len(comments) > 0 {
		changes := r.hunks("--unified=0", before, i.HeadSHA)
		for _, c := range comments {
			c.carry(changes)
		}
	}
}

func (c *call) listPulls() reply {
	state, base := cmp.Or(c.query("state"), "open"), c.query("base")
	owner, head, filtered := strings.Cut(c.query("head"), ":") // GitHub ignores a head without its owner.
	pulls := filter(c.repo.issues, func(i *Issue) bool {
		return i.IsPull && (state == "all" || state == i.state()) && (base == "" || base == i.Base) &&
			(!filtered || strings.EqualFold(owner, i.HeadRepo.Owner) && head == i.Head)
	})
	if c.query("direction") != "asc" {
		slices.Reverse(pulls)
	}
	return ok(page(c, pulls, (*Issue).showListedPull))
}

func (c *call) createPull() reply {
	var ask struct {
		Title, Body, Head, Base string
		Draft                   bool
	}
	c.decode(&ask)
	from := c.repo
	if owner, branch, found := strings.Cut(ask.Head, ":"); found {
		from, ask.Head = c.repoNamed(owner, c.repo.Name), branch
	}
	pull := &Issue{
		IsPull: true, Author: c.token.Login, Title: ask.Title, Body: ask.Body, Draft: ask.Draft, HeadRepo: from,
		Head: ask.Head, Base: ask.Base,
	}
	if refusal, refused := checkText(pull.Title, pull.Body); refused {
		return refusal
	}
	if refusal, refused := c.repo.checkBranches(pull); refused {
		return refusal
	}
	return created(c.repo.open(pull).showPull())
}

func checkText(title, body string) (refusal reply, refused bool) {
	switch {
	case strings.TrimSpace(title) == "":
		return invalid("PullRequest", "title", "missing_field", ""), true
	case len([]rune(title)) > 256:
		return invalid("Issue", "title", "custom", "title is too long (maximum is 256 characters)"), true
	}
	return invalid("Issue", "body", "custom", bodyTooLong), tooLong(body)
}

func (r *Repo) checkBranches(pull *Issue) (refusal reply, refused bool) {
	if pull.HeadRepo == nil || pull.HeadRepo.tip(pull.Head) == "" {
		return invalid("PullRequest", "head", "invalid", ""), true
	}
	base := r.tip(pull.Base)
	if base == "" {
		return invalid("PullRequest", "base", "invalid", ""), true
	}
	if slices.ContainsFunc(r.issues, func(i *Issue) bool {
		return i.IsPull && !i.Closed && i.HeadRepo == pull.HeadRepo && i.Head == pull.Head && i.Base == pull.Base
	}) {
		return invalid("PullRequest", "", "custom",
			fmt.Sprintf("A pull request already exists for %s:%s.", pull.HeadRepo.Owner, pull.Head)), true
	}
	_, ahead := r.hub.git(r.Dir, "", "merge-base", "--is-ancestor", pull.HeadRepo.tip(pull.Head), base)
	return invalid("PullRequest", "", "custom", fmt.Sprintf("No commits between %s and %s", pull.Base, pull.Head)),
		ahead == nil
}

func (c *call) getPull() reply { return ok(c.issue.showPull()) }

func (c *call) editPull() reply {
	pull := c.issue
	ask := struct{ Title, Body, State, Base string }{pull.Title, pull.Body, pull.state(), pull.Base}
	c.decode(&ask)
	if refusal, refused := checkText(ask.Title, ask.Body); refused {
		return refusal
	}
	if ask.Base != pull.Base {
		if c.repo.tip(ask.Base) == "" {
			return invalid("PullRequest", "base", "invalid", "")
		}
		pull.Base = ask.Base
		pull.follow()
	}
	pull.edit(c.token.Login, ask.Title, ask.Body)
	if ask.State == "closed" {
		pull.close(c.token.Login)
	} else {
		pull.reopen(c.token.Login)
	}
	return ok(pull.showPull())
}
