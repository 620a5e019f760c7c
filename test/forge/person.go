package forge

import (
	"cmp"
	"fmt"
)

// A Person is someone who acts in one repository.
type Person struct {
	Login string

	repo *Repo
}

// As returns a person, whether they have a role here or not.
func (r *Repo) As(login string) Person { return Person{login, r} }

// Fork copies the repository to the person's account.
func (p Person) Fork() *Repo {
	s := p.repo.hub
	defer s.lock()()
	fork := s.addRepo(p.Login+"/"+p.repo.Name, p.repo.RepoOptions)
	fork.forked = true
	must(s.git(s.dir, "", "clone", "--bare", "--template=", p.repo.Dir, fork.Dir))
	return fork
}

// Push adds a commit to a branch, and returns it. A new branch starts from the default one.
func (p Person) Push(branch string, files Files) string {
	return p.PushFrom(cmp.Or(p.repo.tip(branch), p.repo.DefaultBranch), branch, files)
}

// PushFrom is Push for a commit on top of any other, so it can rewrite the branch.
func (p Person) PushFrom(parent, branch string, files Files) string {
	r := p.repo
	r.pushing.Lock()
	defer r.pushing.Unlock()
	defer r.hub.act()()
	push := Push{By: p.Login, Ref: "refs/heads/" + branch, Before: r.tip(branch)}
	push.After = r.commit(p.Login, branch, r.Git("rev-parse", "--verify", parent), files)
	r.pushed(push)
	return push.After
}

// OpenIssue returns the number of a new issue.
func (p Person) OpenIssue(title, body string) int {
	defer p.repo.hub.act()()
	return p.repo.open(&Issue{Author: p.Login, Title: title, Body: body}).Number
}

// A Proposal is a pull request to open.
type Proposal struct {
	Title, Body string
	Head        string
	From        *Repo  // The fork that has Head, if it is not here.
	Base        string // By default the default branch.
	Draft       bool
}

// OpenPull returns the number of a new pull request.
func (p Person) OpenPull(ask Proposal) int {
	r := p.repo
	defer r.hub.act()()
	pull := &Issue{
		IsPull: true, Author: p.Login, Title: cmp.Or(ask.Title, ask.Head), Body: ask.Body, Draft: ask.Draft,
		HeadRepo: cmp.Or(ask.From, r), Head: ask.Head, Base: cmp.Or(ask.Base, r.DefaultBranch),
	}
	if refusal, refused := r.checkBranches(pull); refused {
		check(fmt.Errorf("open a pull request: %v", refusal.body))
	}
	return r.open(pull).Number
}

// Label adds a label to an issue or a pull request.
func (p Person) Label(number int, name string) {
	defer p.repo.hub.act()()
	p.repo.existing(number).label(p.Login, name)
}

// Unlabel removes a label that is there.
func (p Person) Unlabel(number int, name string) {
	defer p.repo.hub.act()()
	if !p.repo.existing(number).unlabel(p.Login, name) {
		check(fmt.Errorf("#%d has no label %q", number, name))
	}
}

// Close closes an issue or a pull request.
func (p Person) Close(number int) {
	defer p.repo.hub.act()()
	p.repo.existing(number).close(p.Login)
}

// Reopen undoes Close.
func (p Person) Reopen(number int) {
	defer p.repo.hub.act()()
	p.repo.existing(number).reopen(p.Login)
}

// Edit replaces the text of an issue or a pull request.
func (p Person) Edit(number int, title, body string) {
	defer p.repo.hub.act()()
	p.repo.existing(number).edit(p.Login, title, body)
}

// Comment adds to the conversation, and returns the comment's id.
func (p Person) Comment(number int, body string) int64 {
	defer p.repo.hub.act()()
	return p.repo.existing(number).comment(p.Login, body).ID
}

// EditComment replaces the text of a comment.
func (p Person) EditComment(id int64, body string) {
	defer p.repo.hub.act()()
	p.repo.comment(id).edit(p.Login, body)
}

// Review submits a review of the head commit, and returns the id of each inline comment, which stands for its thread.
func (p Person) Review(number int, state, body string, inline ...Inline) []int64 {
	defer p.repo.hub.act()()
	pull := p.repo.existing(number)
	comments := must(pull.anchor(pull.HeadSHA, inline))
	pull.submit(&Review{Author: p.Login, State: state, Body: body, Commit: pull.HeadSHA}, comments...)
	return each(comments, func(c *ReviewComment) int64 { return c.ID })
}

// Reply adds to a thread.
func (p Person) Reply(thread int64, body string) {
	defer p.repo.hub.act()()
	p.repo.threadStart(thread).answer(p.Login, body)
}

// Resolve marks a thread as resolved.
func (p Person) Resolve(thread int64) {
	defer p.repo.hub.lock()()
	p.repo.threadStart(thread).resolved = true
}
