package command

import (
	"testing"

	"temper/internal/bot/intent"
	"temper/internal/config"
	"temper/internal/forge"
)

func TestWhatAnEventAsksFor(t *testing.T) {
	const me = "temper[bot]"
	r := Router{Bot: config.Bot{Accounts: []string{"acme"}, Alias: "doobee", Prefix: "temper:"}}
	shop, foreign := forge.RepoName{Owner: "acme", Repo: "shop"}, forge.RepoName{Owner: "other", Repo: "shop"}
	if got := r.For(forge.Event{Kind: forge.Commented, Repo: shop}); len(got) != 1 || got[0].Verb != Route {
		t.Errorf("an event is not kept until the bot knows who it is: %+v", got)
	}
	r.Me = &Identity{forge.Identity{Login: me}, intent.NewReader(me, r.Alias)}
	pull, closed := forge.Issue{IsPull: true}, forge.Issue{Closed: true}
	waiting := forge.Issue{Labels: []string{"temper:stuck"}}
	said := func(on forge.Issue, text string) forge.Event {
		return forge.Event{Kind: forge.Commented, Issue: on, Comment: forge.Comment{Body: text}}
	}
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
		{Route, forge.Event{Kind: forge.Labeled, Vague: true}},
		{Withdraw, forge.Event{Kind: forge.Unlabeled, Label: "temper:in-progress"}},
		{Withdraw, forge.Event{Kind: forge.Closed, Issue: closed}},
		{Review, said(pull, "@doobee have a look")},
		{Review, said(pull, "@temper")},
		{Revise, said(pull, "@temper rename it")},
		{Help, said(pull, "@temper solve")},
		{Solve, said(forge.Issue{}, "@temper have a look")},
		{Nod, said(closed, "@temper thanks!")},
		{"", said(forge.Issue{}, "Postgres.")},
		{Reply, said(waiting, "Postgres.")},
		{"", said(waiting, "Thanks.")},
		{Solve, forge.Event{Kind: forge.Opened, Comment: forge.Comment{Body: "It crashes. @temper please fix"}}},
		{Verify, forge.Event{Kind: forge.Pushed, Issue: pull}},
		{"", forge.Event{Kind: forge.Pushed, Issue: pull, Sender: me}},
		{Recheck, forge.Event{Kind: forge.BranchMoved}},
		{Review, forge.Event{Kind: forge.ReviewRequested, Reviewer: me, Issue: pull}},
		{"", forge.Event{Kind: forge.ReviewRequested, Reviewer: "dev", Issue: pull}},
		{FixCI, forge.Event{Kind: forge.CheckFailed, Sender: me}},
		{"", forge.Event{Kind: forge.CheckFailed, Check: forge.CheckRun{Author: me}}},
		{Install, forge.Event{Kind: forge.Installed, Repos: []forge.RepoName{foreign, shop}}},
		{"", forge.Event{Kind: forge.Installed, Repos: []forge.RepoName{foreign}}},
		{"", forge.Event{}},
	} {
		if c.event.Repo.Owner == "" {
			c.event.Repo = shop
		}
		if got := append(r.For(c.event), Command{})[0].Verb; got != c.want {
			t.Errorf("case %d asks for %q, want %q: %+v", i, got, c.want, c.event)
		}
	}
}
