package command

import (
	"slices"
	"strings"

	"temper/internal/bot/intent"
	"temper/internal/bot/marker"
	"temper/internal/config"
	"temper/internal/forge"
)

// An Identity is who the bot is, with the reader for comments to it.
type Identity struct {
	forge.Identity
	intent.Reader
}

// Is reports whether a login is the bot's.
func (me *Identity) Is(login string) bool { return strings.EqualFold(login, me.Login) }

// A Router finds the commands for one bot.
type Router struct {
	config.Bot
	// Me is nil until the forge has said who the bot is. Until then, each event is kept to be routed later.
	Me *Identity
}

// For returns the commands in an event.
func (r Router) For(event forge.Event) []Command {
	c := About(event)
	if event.Kind == forge.Installed {
		c.Repos = slices.DeleteFunc(slices.Clone(event.Repos), func(name forge.RepoName) bool {
			return !IsListed(r.Accounts, name)
		})
		if len(c.Repos) > 0 {
			c.Verb = Install
		}
		return Given(c)
	}
	label, ours := strings.CutPrefix(strings.ToLower(event.Label), strings.ToLower(r.Prefix))
	switch kind := event.Kind; {
	case kind == "" || !IsListed(r.Accounts, c.Repo):
	case r.Me == nil:
		c.Verb, c.Event = Route, &event
	// What the bot's own push sets off names the bot as its sender.
	case kind == forge.BranchMoved:
		c.Verb, c.Branch = Recheck, event.Branch
	case kind == forge.CheckFailed && !r.Me.Is(event.Check.Author):
		c.Verb, c.Run = FixCI, &event.Check
	case r.Me.Is(c.Sender):
	case event.Vague || kind == forge.Reviewed:
		c.Verb, c.Event = Route, &event
	case kind == forge.Closed, kind == forge.Unlabeled && ours && label == InProgressLabel:
		c.Verb = Withdraw
	case kind == forge.Commented && event.InThread:
		c = r.InThread(event.Comment, c)
	case kind == forge.Commented:
		c = r.In(event.Comment, c, slices.Contains(event.Issue.Labels, r.Prefix+StuckLabel))
	case event.Issue.Closed:
	case kind == forge.Labeled && ours && c.Allows(Verb(label)):
		c.Verb = Verb(label)
	case kind == forge.ReviewRequested && r.Me.Is(event.Reviewer):
		c.Verb = Review
	case kind == forge.Pushed:
		c.Verb, c.Unasked = Verify, true
	case kind == forge.Opened:
		asked := r.In(event.Comment, c, false)
		if asked.Verb == Solve {
			asked.Text = "" // That is the issue's own text.
		}
		if c.IsPull {
			c.Verb, c.Unasked, c.IsNew = Verify, true, true
		}
		return Given(asked, c)
	}
	return Given(c)
}

// Given returns those of the commands that have a verb.
func Given(commands ...Command) []Command {
	return slices.DeleteFunc(commands, func(c Command) bool { return c.Verb == "" })
}

// In returns c with what a comment asks for. Where the bot may be waiting for an answer, it needs no mention.
func (r Router) In(comment forge.Comment, c Command, mayBeWaiting bool) Command {
	if strings.HasPrefix(comment.Body, marker.Start) {
		return c
	}
	reading := r.Me.Read(comment.Body)
	c.Verb = verbFor(reading, c)
	if c.Verb == "" && mayBeWaiting {
		reading = r.Me.ReadReply(comment.Body)
		if slices.Contains([]intent.Intent{intent.Agree, intent.Unclear, intent.Work}, reading.Intent) {
			c.Verb, c.Unaddressed = Reply, true
		}
	}
	c.Text, c.Intent, c.Refs = reading.Text, reading.Intent, []string{comment.Ref}
	return c
}

// InThread is In for a comment in a thread, which says what a bare mention or a remark is about.
func (r Router) InThread(comment forge.Comment, c Command) Command {
	c = r.In(comment, c, false)
	c.InThread = comment.ID
	if c.Intent == intent.Work || c.Intent == intent.Unclear {
		c.Verb, c.Text = Revise, ""
	}
	return c
}

// verbFor returns the verb for what a comment on c's subject asks. A command that does not suit that gets help.
func verbFor(r intent.Reading, c Command) Verb {
	switch named := Verb(r.Command); {
	case named != "" && named != Plan && !c.Allows(named), r.Intent == intent.Verify && !c.IsPull:
		return Help
	case c.IsPull && (r.Intent == intent.Review || r.Intent == intent.Work && r.Text+r.Command == ""):
		return Review
	case r.Intent == intent.Work, r.Intent == intent.Review:
		return c.Change()
	}
	return map[intent.Intent]Verb{
		intent.Nothing: Nod, intent.Agree: Reply, intent.Unclear: Reply, intent.Question: Answer, intent.Plan: Plan,
		intent.Status: Status, intent.Help: Help, intent.Verify: Verify, intent.Approve: Approve, intent.Stop: Cancel,
	}[r.Intent]
}

// IsListed reports whether a list of accounts and repositories has this repository, or its owner.
func IsListed(list []string, name forge.RepoName) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		return strings.EqualFold(entry, name.Owner) || name.Is(entry)
	})
}
