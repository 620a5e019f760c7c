// Package command has what can be asked of the bot, and tells which commands an event on a forge gives.
// It asks the forge nothing.
package command

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"temper/internal/bot/intent"
	"temper/internal/forge"
)

// A Verb is what can be asked of the bot. Jobs are stored with these values, and markers hold them.
type Verb string

// These are work jobs.
const (
	Solve  Verb = "solve"
	Review Verb = "review"
	Revise Verb = "revise"
	FixCI  Verb = "mend"
	// Verify renews a pull request's verdict, and Update merges its base into it.
	Verify Verb = "verify"
	Update Verb = "update"
	Answer Verb = "answer"
	Plan   Verb = "plan"
)

// These are done by the intake.
const (
	Approve Verb = "approve"
	Cancel  Verb = "cancel"
	Status  Verb = "status"
	Help    Verb = "help"
	Install Verb = "install"
	// Withdraw is a cancel that is asked for by closing, or by taking the label off.
	// The forge has already checked the right to do that.
	Withdraw Verb = "withdraw"
	// Nod is for a mention that asks for nothing, and Reply for one whose meaning depends on what came before it.
	Nod   Verb = "nod"
	Reply Verb = "reply"
	// Route is for an event whose commands cannot be told without asking the forge.
	Route Verb = "route"
	// Recheck is for a branch that has moved under its pull requests.
	Recheck Verb = "recheck"
)

// The labels that the bot sets, without their prefix. The others are verbs.
const (
	InProgressLabel = "in-progress"
	StuckLabel      = "stuck"
)

// IsAnswered reports whether the job's result is a comment. Such a job need not wait for those that change something.
func (v Verb) IsAnswered() bool { return v == Answer || v == Plan }

// ChangesCode reports whether the job has an agent that may write.
func (v Verb) ChangesCode() bool { return v == Solve || v == Revise || v == FixCI || v == Update }

// Heading returns the first sentence of a status comment.
func (v Verb) Heading(state string) string {
	activity := map[Verb]string{
		Solve: "Solving", Review: "Reviewing", Revise: "Revising", FixCI: "Mending CI", Verify: "Verifying",
		Update: "Updating", Answer: "Answering", Plan: "Planning",
	}[v]
	return fmt.Sprintf("**%s** %s.", activity, state)
}

// Fact returns the fact that each post of a job with this verb has.
func (v Verb) Fact() string { return "verb=" + string(v) }

// A Command is something that was asked for, with the text as it stood in that moment.
type Command struct {
	Verb         Verb           `json:"verb"`
	Installation int64          `json:"installation,omitempty"`
	Repo         forge.RepoName `json:"repo"`
	// Repos are those that an installation has gained.
	Repos  []forge.RepoName `json:"repos,omitempty"`
	Number int              `json:"number,omitempty"`
	IsPull bool             `json:"is_pull,omitempty"`

	Sender string    `json:"sender,omitempty"`
	At     time.Time `json:"at"`
	// Text is what the sender wrote with the command.
	Text string `json:"text,omitempty"`

	Title  string `json:"title,omitempty"`
	Body   string `json:"body,omitempty"`
	Author string `json:"author,omitempty"`
	// Head is the pull request's commit, where the delivery names it.
	Head string `json:"head,omitempty"`

	// Refs are those of the comments that the command is from.
	Refs []string `json:"refs,omitempty"`
	// Intent is a reply's, and Unaddressed is true of one that does not mention the bot.
	Intent      intent.Intent `json:"intent,omitempty"`
	Unaddressed bool          `json:"unaddressed,omitempty"`
	// InThread is the id of a comment in a thread that the command is from.
	InThread int64 `json:"in_thread,omitempty"`
	// Step is the task of a sub-issue whose question the text answers.
	Step string `json:"step,omitempty"`
	// Unasked is true where no person is waiting. Such a job posts nothing unless an agent has something to do.
	Unasked bool `json:"unasked,omitempty"`
	// IsNew is true for a pull request that has just been opened.
	IsNew bool `json:"is_new,omitempty"`
	// Event is what is to be routed, Branch what has moved, and Run the job of CI that has failed.
	Event  *forge.Event    `json:"event,omitempty"`
	Branch string          `json:"branch,omitempty"`
	Run    *forge.CheckRun `json:"run,omitempty"`
}

// Subject names the issue or pull request.
func (c Command) Subject() string {
	return strings.ToLower(c.Repo.String()) + "#" + strconv.Itoa(c.Number)
}

// Lane returns that of the command's work job.
func (c Command) Lane() string {
	if c.Verb.IsAnswered() {
		return "answer " + c.Subject()
	}
	return c.Subject()
}

// On returns the command for a pull request, with nothing of the one that it was given on but its sender and time.
func (c Command) On(pull forge.Pull, verb Verb) Command {
	return Command{
		Verb: verb, Installation: c.Installation, Repo: c.Repo, Number: pull.Number, IsPull: true,
		Sender: c.Sender, At: c.At, Title: pull.Title, Body: pull.Body, Author: pull.Author, Head: pull.Commit,
	}
}

// Unprompted is On for a job that the bot starts by itself.
func (c Command) Unprompted(pull forge.Pull, verb Verb) Command {
	c = c.On(pull, verb)
	c.Sender, c.At, c.Unasked = "", time.Now().Truncate(time.Second), true
	return c
}

// About returns what an event is about, as a command without a verb.
func About(event forge.Event) Command {
	issue := event.Issue
	return Command{
		Installation: event.Installation, Repo: event.Repo, Number: issue.Number, IsPull: issue.IsPull,
		Sender: event.Sender, At: event.At, Head: event.Head,
		Title: issue.Title, Body: issue.Body, Author: issue.Author,
	}
}

// Allows reports whether the verb is one that a label can give, and suits the command's subject.
func (c Command) Allows(verb Verb) bool {
	return verb == Solve && !c.IsPull || (verb == Review || verb == Revise) && c.IsPull
}

// Change returns the verb for a change to the command's subject.
func (c Command) Change() Verb {
	if c.IsPull {
		return Revise
	}
	return Solve
}
