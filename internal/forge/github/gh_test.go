package github

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"temper/internal/forge"
	"temper/internal/proc"
)

// fakeGH refuses each command line that has one of some words, with what the real gh says then.
type fakeGH struct {
	refusals map[string]string
	done     []string
}

func (*fakeGH) Env() proc.Env   { return nil }
func (*fakeGH) Has(string) bool { return true }

func (g *fakeGH) Run(_ context.Context, _ proc.Env, _, _ string, args ...string) (string, error) {
	for word, refusal := range g.refusals {
		if slices.Contains(args, word) {
			return "", errors.New(refusal)
		}
	}
	g.done = append(g.done, strings.Join(args, " "))
	return `{"number": 7, "url": "https://github.example/o/r/pull/7"}`, nil
}

func TestWhatGHRefusesIsDoneInAnotherWay(t *testing.T) {
	ctx := t.Context()
	merge := func(how forge.Merge) func(forge.Pulls) error {
		return func(p forge.Pulls) error { return p.Merge(ctx, "7", how) }
	}
	const noSquash = "GraphQL: Squash merges are not allowed on this repository. (mergePullRequest)"
	for _, c := range []struct {
		word, refusal string
		do            func(forge.Pulls) error
		want          string
	}{
		{
			"--fail-fast", "unknown flag: --fail-fast",
			func(p forge.Pulls) error { return p.AwaitChecks(ctx, "7") }, "pr checks --watch -- 7",
		},
		{
			"edit", "GraphQL: Projects (classic) is being deprecated in favor of the new Projects experience",
			func(p forge.Pulls) error { return p.SetBody(ctx, "7", "text") },
			"api --hostname=github.example --method=PATCH --field=body=@- repos/o/r/pulls/7",
		},
		{
			"--delete-branch", "Cannot use `-d` or `--delete-branch` when merge queue enabled",
			merge(forge.Merge{Commit: "c", DeleteBranch: true}), "pr merge --merge --match-head-commit=c -- 7",
		},
		{
			"--squash", noSquash,
			merge(forge.Merge{Commit: "c", Squash: true, AnyWay: true}), "pr merge --merge --match-head-commit=c -- 7",
		},
		{"--squash", noSquash, merge(forge.Merge{Commit: "c", Squash: true}), ""},
	} {
		program := &fakeGH{refusals: map[string]string{c.word: c.refusal}, done: []string{""}}
		err := c.do(Forge{}.Pulls(program, ""))
		if last := program.done[len(program.done)-1]; last != c.want || (err != nil) != (c.want == "") {
			t.Errorf("without %s: did %q with %v, want %q", c.word, last, err, c.want)
		}
	}
}
