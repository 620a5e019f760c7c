package bot

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"temper/internal/github"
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
	Verb         Verb        `json:"verb"`
	Installation int64       `json:"installation,omitempty"`
	Repo         github.Name `json:"repo"`
	// Repos are those that an installation has gained.
	Repos  []github.Name `json:"repos,omitempty"`
	Number int           `json:"number,omitempty"`
	IsPull bool          `json:"is_pull,omitempty"`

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

// A payload is the little that the bot reads of a delivery.
type payload struct {
	Action       string
	Sender       account
	Installation struct{ ID int64 }
	Repository   repository
	Label        struct{ Name string }
	Issue        item
	Pull         item `json:"pull_request"`
	Comment      struct {
		Body    string
		Created time.Time `json:"created_at"`
	}
	Review   struct{ State string }
	Reviewer account `json:"requested_reviewer"`
	Check    struct {
		Conclusion string
		Head       string `json:"head_sha"`
		App        struct{ Slug string }
		Pulls      []item `json:"pull_requests"`
	} `json:"check_run"`
	Repositories []repository
	Added        []repository `json:"repositories_added"`
}

type account struct{ Login string }

type repository struct {
	Name string `json:"full_name"`
}

// An item is an issue or a pull request.
type item struct {
	Number             int
	Title, Body, State string
	User               account
	Updated            time.Time `json:"updated_at"`
	Pull               *struct{} `json:"pull_request"`
	Head               struct{ Ref, SHA string }
}

// heeded reports whether a delivery of this kind can hold an order.
func heeded(event, action string) bool {
	return slices.Contains(map[string][]string{
		"issues":                    {"labeled", "unlabeled", "closed"},
		"pull_request":              {"labeled", "unlabeled", "closed", "review_requested"},
		"pull_request_review":       {"submitted"},
		"issue_comment":             {"created"},
		"check_run":                 {"completed"},
		"installation":              {"created"},
		"installation_repositories": {"added"},
	}[event], action)
}

// order returns the payload's subject, as an order without a verb.
func (p payload) order() Order {
	it := p.Issue
	if p.Pull.Number != 0 {
		it = p.Pull
	}
	name, _ := github.ParseName(p.Repository.Name)
	return Order{
		Installation: p.Installation.ID, Repo: name, Number: it.Number, IsPull: it.Pull != nil || p.Pull.Number != 0,
		Sender: p.Sender.Login, At: cmp.Or(p.Comment.Created, it.Updated), Title: it.Title, Body: it.Body, Author: it.User.Login, Head: it.Head.SHA,
	}
}

// read returns the order in a delivery. It has no verb where there is nothing to do.
func (b *Bot) read(event string, body []byte) (Order, error) {
	var p payload
	if !slices.Contains(github.Events(), event) && !strings.HasPrefix(event, "installation") {
		return Order{}, nil
	} else if err := json.Unmarshal(body, &p); err != nil || !heeded(event, p.Action) || p.Installation.ID == 0 {
		return Order{}, err
	}
	o := p.order()
	for _, repo := range append(p.Repositories, p.Added...) {
		if name, ok := github.ParseName(repo.Name); ok && listed(b.Accounts, name) {
			o.Verb, o.Repos = install, append(o.Repos, name)
		}
	}
	if o.Verb == install {
		return o, nil
	}
	// CI that the bot's own push has started names the bot as its sender.
	if !listed(b.Accounts, o.Repo) || b.is(o.Sender) && event != "check_run" {
		return Order{}, nil
	}
	label, ours := strings.CutPrefix(strings.ToLower(p.Label.Name), strings.ToLower(b.Prefix))
	switch {
	case p.Action == "closed", p.Action == "unlabeled" && ours && label == inProgress:
		o.Verb = withdraw
	case p.Issue.State == "closed" || p.Pull.State == "closed":
	case p.Action == "labeled" && ours && o.fits(Verb(label)):
		o.Verb = Verb(label)
	case p.Action == "review_requested" && b.is(p.Reviewer.Login):
		o.Verb = Review
	case p.Action == "submitted" && strings.EqualFold(p.Review.State, "changes_requested") && b.is(o.Author):
		o.Verb = Revise
	case event == "issue_comment":
		o.Verb, o.Text = b.command(p.Comment.Body, o)
	case event == "check_run" && failed(p.Check.Conclusion) && !b.is(p.Check.App.Slug+"[bot]"):
		for _, pull := range p.Check.Pulls {
			if strings.HasPrefix(pull.Head.Ref, b.BranchPrefix()) {
				o.Verb, o.Number, o.IsPull, o.Head = mend, pull.Number, true, p.Check.Head
			}
		}
	}
	return o, nil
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
