package bot

import (
	"strconv"
	"strings"
	"time"
	"unicode"

	"temper/internal/forge"
	"temper/internal/markdown"
)

// A Verb is what can be asked of the bot. Jobs are stored with these values, and markers hold them.
type Verb string

// These need an agent.
const (
	Solve  Verb = "solve"
	Review Verb = "review"
	Revise Verb = "revise"
	fixCI  Verb = "mend"
)

// These are done by the intake.
const (
	approve Verb = "approve"
	cancel  Verb = "cancel"
	status  Verb = "status"
	help    Verb = "help"
	install Verb = "install"
	// withdraw is a cancel that is asked for by closing, or by taking the label off.
	// The forge has already checked the right to do that.
	withdraw Verb = "withdraw"
)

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
}

// subject names the issue or pull request, and is the lane of its jobs.
func (c Command) subject() string {
	return strings.ToLower(c.Repo.String()) + "#" + strconv.Itoa(c.Number)
}

// commandAbout returns what an event is about, as a command without a verb.
func commandAbout(event forge.Event) Command {
	issue := event.Issue
	return Command{
		Installation: event.Installation, Repo: event.Repo, Number: issue.Number, IsPull: issue.IsPull,
		Sender: event.Sender, At: event.At, Head: event.Head,
		Title: issue.Title, Body: issue.Body, Author: issue.Author,
	}
}

// commandFor returns the command in an event. It has no verb where there is nothing to do.
func (b *Bot) commandFor(event forge.Event) Command {
	c := commandAbout(event)
	if event.Kind == forge.Installed {
		for _, name := range event.Repos {
			if isListed(b.Accounts, name) {
				c.Verb, c.Repos = install, append(c.Repos, name)
			}
		}
		return c
	}
	// CI that the bot's own push has started names the bot as its sender.
	if !isListed(b.Accounts, c.Repo) || b.isBot(c.Sender) && event.Kind != forge.CheckFailed {
		return Command{}
	}
	label, ours := strings.CutPrefix(strings.ToLower(event.Label), strings.ToLower(b.Prefix))
	switch kind := event.Kind; {
	case kind == forge.Closed, kind == forge.Unlabeled && ours && label == inProgress:
		c.Verb = withdraw
	case event.Issue.Closed:
	case kind == forge.Labeled && ours && c.allows(Verb(label)):
		c.Verb = Verb(label)
	case kind == forge.ReviewRequested && b.isBot(event.Reviewer):
		c.Verb = Review
	case kind == forge.ChangesRequested && b.isBot(c.Author):
		c.Verb = Revise
	case kind == forge.Commented:
		c.Verb, c.Text = b.parseMention(event.Comment, c)
	case kind == forge.CheckFailed && !b.isBot(event.CheckAuthor):
		for _, pull := range event.Pulls {
			if strings.HasPrefix(pull.Head, b.BranchPrefix()) {
				c.Verb, c.Number, c.IsPull = fixCI, pull.Number, true
			}
		}
	}
	return c
}

// isBot reports whether a login is the bot's.
func (b *Bot) isBot(login string) bool { return strings.EqualFold(login, b.Login) }

// allows reports whether the verb needs an agent, and suits the command's subject.
func (c Command) allows(verb Verb) bool {
	return verb == Solve && !c.IsPull || (verb == Review || verb == Revise) && c.IsPull
}

// parseMention finds the first line of a comment that starts with a mention of the bot.
// It returns the verb on that line, and the rest of the comment.
func (b *Bot) parseMention(comment string, c Command) (Verb, string) {
	if strings.HasPrefix(comment, markerStart) || !strings.Contains(comment, "@") {
		return "", ""
	}
	for _, line := range markdown.OwnLines(comment) {
		words := append(strings.Fields(line), "", "")
		bare := func(word string) string { return strings.ToLower(strings.TrimRightFunc(word, unicode.IsPunct)) }
		name, mentions := strings.CutPrefix(bare(strings.Replace(words[0], "[bot]", "", 1)), "@")
		isOurs := b.isBot(name+"[bot]") || strings.EqualFold(name, strings.TrimSuffix(b.Alias, "[bot]"))
		if !mentions || name == "" || !isOurs {
			continue
		}
		verb, said := Verb(bare(words[1])), words[2:]
		switch {
		case c.allows(verb), verb == cancel, verb == status, verb == help, verb == approve && c.IsPull:
		case verb == Solve, verb == Review, verb == Revise, verb == approve:
			verb = help
		case c.IsPull:
			verb, said = Review, words[1:]
		default:
			verb, said = Solve, words[1:]
		}
		return verb, strings.Replace(comment, line, strings.Join(said, " "), 1)
	}
	return "", ""
}
