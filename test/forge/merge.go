package forge

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Rules protect a repository.
type Rules struct {
	RequiredCheck string // Its name.
	Signatures    bool   // Each commit that is pushed over HTTP needs one, by any key.
}

// Protect replaces the repository's rules.
func (r *Repo) Protect(rules Rules) {
	defer r.hub.lock()()
	r.rules = rules
}

// Passes reports whether a run satisfies a rule that requires it. As on GitHub, one that is neutral or skipped does.
func (run CheckRun) Passes() bool {
	return slices.Contains([]string{"success", "neutral", "skipped"}, run.Conclusion)
}

func (r *Repo) satisfies(commit, name string) bool {
	runs := filter(r.checkRuns, func(run *CheckRun) bool { return run.HeadSHA == commit && run.Name == name })
	return len(runs) > 0 && runs[len(runs)-1].Passes()
}

// Merge merges a pull request with a merge commit, and closes the issues that its text names for that.
// The error says why GitHub would refuse.
func (p Person) Merge(number int) error {
	r := p.repo
	r.pushing.Lock()
	defer r.pushing.Unlock()
	defer r.hub.act()()
	pull := r.existing(number)
	tree, conflict := r.hub.git(r.Dir, "", "merge-tree", "--write-tree", pull.BaseSHA, pull.HeadSHA)
	switch name := r.rules.RequiredCheck; {
	case pull.Closed || pull.Draft:
		return errors.New("the pull request is closed, or still a draft")
	case conflict != nil:
		return errors.New("the pull request has conflicts")
	case name != "" && !r.satisfies(pull.HeadSHA, name):
		return fmt.Errorf("the required check %q has not passed", name)
	}
	push := Push{By: p.Login, Ref: "refs/heads/" + pull.Base, Before: pull.BaseSHA}
	push.After = r.Git("-c", "user.name="+p.Login, "-c", "user.email="+p.Login+"@example.com", "commit-tree",
		"-m", fmt.Sprint("Merge pull request #", number), "-p", pull.BaseSHA, "-p", pull.HeadSHA,
		strings.TrimSpace(tree))
	r.Git("update-ref", push.Ref, push.After)
	pull.Merged = true
	pull.close(p.Login)
	r.pushed(push)
	closing := regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)`)
	for _, match := range closing.FindAllStringSubmatch(pull.Body, -1) {
		if issue := r.numbered(must(strconv.Atoi(match[1]))); issue != nil && pull.Base == r.DefaultBranch {
			issue.close(p.Login)
		}
	}
	return nil
}

func (i *Issue) mergedAt() *string {
	if !i.Merged {
		return nil
	}
	return stamp(i.closed)
}
