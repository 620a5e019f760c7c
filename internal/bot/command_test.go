package bot

import (
	"strings"
	"testing"

	"temper/internal/config"
	"temper/internal/forge"
	"temper/test/mutate"
)

func testBot() *Bot {
	return &Bot{Bot: config.Bot{Accounts: []string{"acme"}, Login: "temper[bot]", Alias: "doobee", Prefix: "temper:"}}
}

func TestWhatAnEventAsksFor(t *testing.T) {
	const me = "temper[bot]"
	shop, foreign := forge.RepoName{Owner: "acme", Repo: "shop"}, forge.RepoName{Owner: "other", Repo: "shop"}
	pull, ownPull := forge.Issue{IsPull: true}, forge.Issue{IsPull: true, Author: me}
	closed, ownBranch := forge.Issue{Closed: true}, []forge.Pull{{Number: 2, Head: "temper/1"}}
	for i, c := range []struct {
		want  Verb
		event forge.Event
	}{
		{Solve, forge.Event{Kind: forge.Labeled, Label: "Temper:Solve"}},
		{"", forge.Event{Kind: forge.Labeled, Label: "solve"}},
		{"", forge.Event{Kind: forge.Labeled, Label: "temper:solve", Issue: pull}},
		{"", forge.Event{Kind: forge.Labeled, Label: "temper:solve", Issue: closed}},
		{"", forge.Event{Kind: forge.Labeled, Label: "temper:solve", Sender: me}},
		{"", forge.Event{Kind: forge.Labeled, Label: "temper:solve", Repo: foreign}},
		{withdraw, forge.Event{Kind: forge.Unlabeled, Label: "temper:in-progress"}},
		{withdraw, forge.Event{Kind: forge.Closed, Issue: closed}},
		{Review, forge.Event{Kind: forge.Commented, Comment: "@doobee have a look", Issue: pull}},
		{Review, forge.Event{Kind: forge.ReviewRequested, Reviewer: me, Issue: pull}},
		{"", forge.Event{Kind: forge.ReviewRequested, Reviewer: "dev", Issue: pull}},
		{Revise, forge.Event{Kind: forge.ChangesRequested, Issue: ownPull}},
		{"", forge.Event{Kind: forge.ChangesRequested, Issue: pull}},
		{fixCI, forge.Event{Kind: forge.CheckFailed, Pulls: ownBranch, Sender: me}},
		{"", forge.Event{Kind: forge.CheckFailed, Pulls: ownBranch, CheckAuthor: me}},
		{"", forge.Event{Kind: forge.CheckFailed, Pulls: []forge.Pull{{Number: 2, Head: "feature"}}}},
		{install, forge.Event{Kind: forge.Installed, Repos: []forge.RepoName{foreign, shop}}},
		{"", forge.Event{Kind: forge.Installed, Repos: []forge.RepoName{foreign}}},
		{"", forge.Event{}},
	} {
		if c.event.Repo.Owner == "" {
			c.event.Repo = shop
		}
		if got := testBot().commandFor(c.event).Verb; got != c.want {
			t.Errorf("case %d asks for %q, want %q: %+v", i, got, c.want, c.event)
		}
	}
}

func TestMutatedComments(t *testing.T) {
	comments := []string{
		"@temper solve, please",
		"> @temper cancel\n\n@doobee[bot]: review\nand `more`",
		"```\n@temper help\n```\n<!-- a -->\n- @temper approve",
	}
	b := testBot()
	mutate.Run(t, comments, func(text string) {
		b.parseMention(text, Command{IsPull: strings.Count(text, "e")%2 == 0})
	})
}
