package bot

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"temper/internal/forge"
	"temper/internal/markdown"
)

// A Verb is what can be asked of the bot.
type Verb string

// These are jobs, which have an agent work.
const (
	Solve  Verb = "solve"
	Review Verb = "review"
	Revise Verb = "revise"
	mend   Verb = "mend"
)

// These are done at the desk.
const (
	approve Verb = "approve"
	cancel  Verb = "cancel"
	status  Verb = "status"
	help    Verb = "help"
	install Verb = "install"
	// withdraw is a cancel that GitHub has checked the right to: it is asked for by closing, or by taking the label off.
	withdraw Verb = "withdraw"
)

// An Order is something that was asked for, with the text as it stood in that moment.
type Order struct {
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
}

// subject names the issue or pull request, and is the lane of its jobs.
func (o Order) subject() string {
	return strings.ToLower(o.Repo.String()) + "#" + strconv.Itoa(o.Number)
}

// orderOf returns what an event is about, as an order without a verb.
func orderOf(event forge.Event) Order {
	issue := event.Issue
	return Order{
		Installation: event.Installation, Repo: event.Repo, Number: issue.Number, IsPull: issue.IsPull,
		Sender: event.Sender, At: event.At, Title: issue.Title, Body: issue.Body, Author: issue.Author, Head: event.Head,
	}
}

// read returns the order in an event. It has no verb where there is nothing to do.
func (b *Bot) read(event forge.Event) Order {
	o := orderOf(event)
	if event.Kind == forge.Installed {
		for _, name := range event.Repos {
			if listed(b.Accounts, name) {
				o.Verb, o.Repos = install, append(o.Repos, name)
			}
		}
		return o
	}
	// CI that the bot's own push has started names the bot as its sender.
	if !listed(b.Accounts, o.Repo) || b.is(o.Sender) && event.Kind != forge.CheckFailed {
		return Order{}
	}
	label, ours := strings.CutPrefix(strings.ToLower(event.Label), strings.ToLower(b.Prefix))
	switch kind := event.Kind; {
	case kind == forge.Closed, kind == forge.Unlabeled && ours && label == inProgress:
		o.Verb = withdraw
	case event.Issue.Closed:
	case kind == forge.Labeled && ours && o.fits(Verb(label)):
		o.Verb = Verb(label)
	case kind == forge.ReviewRequested && b.is(event.Reviewer):
		o.Verb = Review
	case kind == forge.ChangesRequested && b.is(o.Author):
		o.Verb = Revise
	case kind == forge.Commented:
		o.Verb, o.Text = b.command(event.Comment, o)
	case kind == forge.CheckFailed && !b.is(event.CheckAuthor):
		for _, pull := range event.Pulls {
			if strings.HasPrefix(pull.Head, b.BranchPrefix()) {
				o.Verb, o.Number, o.IsPull = mend, pull.Number, true
			}
		}
	}
	return o
}

// is reports whether a login is the bot's.
func (b *Bot) is(login string) bool { return strings.EqualFold(login, b.Login) }

// fits reports whether the verb is a job that can be done on the order's subject.
func (o Order) fits(verb Verb) bool {
	return verb == Solve && !o.IsPull || (verb == Review || verb == Revise) && o.IsPull
}

// command finds the first line of a comment that starts with a mention of the bot, and returns its verb with all else that the comment says.
func (b *Bot) command(comment string, o Order) (Verb, string) {
	if strings.HasPrefix(comment, markerStart) || !strings.Contains(comment, "@") {
		return "", ""
	}
	for _, line := range markdown.OwnLines(comment) {
		words := append(strings.Fields(line), "", "")
		bare := func(word string) string { return strings.ToLower(strings.TrimRightFunc(word, unicode.IsPunct)) }
		name, mentions := strings.CutPrefix(bare(strings.Replace(words[0], "[bot]", "", 1)), "@")
		if !mentions || name == "" || !b.is(name+"[bot]") && !strings.EqualFold(name, strings.TrimSuffix(b.Alias, "[bot]")) {
			continue
		}
		verb, said := Verb(bare(words[1])), words[2:]
		switch {
		case o.fits(verb), verb == cancel, verb == status, verb == help, verb == approve && o.IsPull:
		case verb == Solve, verb == Review, verb == Revise, verb == approve:
			verb = help
		case o.IsPull:
			verb, said = Review, words[1:]
		default:
			verb, said = Solve, words[1:]
		}
		return verb, strings.Replace(comment, line, strings.Join(said, " "), 1)
	}
	return "", ""
}
