package judge

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"temper/internal/code"
	"temper/internal/judge/fault"
	"temper/internal/judge/shortcut"
	"temper/internal/lazy"
	"temper/internal/task"
)

// prove gives a proof if a test fails without the change, notices when the changed code is broken, and nothing in the
// change looks like a shortcut.
func (e *evaluation) prove(ctx context.Context) error {
	if !e.result.passed() || e.verdict.Tree == e.Origin.Base || e.survey.OnlyRenames() {
		return nil
	}
	w, err := e.findWitnesses(ctx)
	if err != nil {
		return err
	}
	e.hasWitness = !w.isEmpty()
	results, err := e.plantFaults(ctx, w)
	if err != nil || w.isEmpty() {
		return err
	}
	doubts, err := e.shortcuts(ctx, w)
	proof := proofAmong(results)
	isInFunction := func(p planted) bool { return p.Function.Name != "" }
	isFinerAndCaught := func(p planted) bool { return p.caught && p.Kind != fault.Emptied }
	touchesFunction := func(edit code.Edit) bool { return len(edit.Functions()) > 0 }
	switch {
	case proof != "" && (slices.ContainsFunc(results, isFinerAndCaught) || e.asserts(ctx, w)):
	case slices.ContainsFunc(results, isInFunction),
		w.proofBy(w.checks()) == task.ProofNewTests && slices.ContainsFunc(e.survey.Code, touchesFunction):
		doubts = append(doubts, "the tests that fail without the change do not notice when its code is broken")
	case !w.failed:
		doubts = append(doubts, "the new tests fail without the change only because they cannot be loaded")
	default:
		// The change is to data or to constants, or no fault could be built.
		proof = w.proofBy(w.checks())
	}
	for _, doubt := range doubts {
		e.verdict.Doubts = append(e.verdict.Doubts, e.Mask(doubt))
	}
	if len(doubts) == 0 {
		e.verdict.Proof = proof
	}
	return err
}

var assertion = lazy.Regexp(`(?i)assert|expect|require|should|raises|throws|\b(?:if|panic|fail|error|fatal|verify)`)

// asserts reports whether any witness may look at a result. One that cannot fails only where the code crashes.
func (e *evaluation) asserts(ctx context.Context, w witnesses) bool {
	for file, names := range w.only {
		syntax, _ := e.stacks().SyntaxOf(file)
		tests := syntax.Read(file, e.trees.files(ctx, e.tree()).Read(file))
		for _, name := range names {
			fn, found := tests.Named(name)
			if !found || assertion().MatchString(fn.Header+tests.Text[fn.Start:fn.End]) ||
				slices.ContainsFunc(tests.Body(fn), func(t code.Token) bool { return t.Is("t", "self", "check") }) {
				return true
			}
		}
	}
	return len(w.only) == 0
}

// shortcuts returns what in the change looks like one.
func (e *evaluation) shortcuts(ctx context.Context, w witnesses) (doubts []string, err error) {
	if e.survey.Unread {
		return []string{"the change is too large to be studied"}, nil
	}
	if e.onlyComments() {
		return []string{"only comments have changed in the code"}, nil
	}
	tests := sync.OnceValue(func() (tests []*code.File) {
		var files []string
		files, err = e.relatedTests(ctx, e.tree())
		const most = 20
		// Those that the change touches come first.
		isChanged := func(file string) bool { return slices.Contains(e.survey.Paths, file) }
		files = task.Union(slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !isChanged(file) }),
			files)
		for _, file := range files[:min(len(files), most)] {
			tests = append(tests, e.readTests(ctx, file))
		}
		return tests
	})
	edits := slices.DeleteFunc(slices.Clone(e.survey.Code), func(edit code.Edit) bool {
		return edit.After.Text != "" && !e.needsCheck(edit.Path())
	})
	change := shortcut.Change{
		Stacks: e.stacks(), Code: edits, Renames: e.survey.Renames, Tests: tests,
		FixesOldTest: w.proofBy(w.checks()) == task.ProofFixed,
	}
	doubts = change.Doubts()
	return doubts, err
}

// readTests returns a file of tests. Of one that has code too, only the tests' tokens are kept.
func (e *evaluation) readTests(ctx context.Context, file string) *code.File {
	syntax, _ := e.stacks().SyntaxOf(file)
	f := syntax.Read(file, e.trees.files(ctx, e.tree()).Read(file))
	var tokens []code.Token
	for _, kind := range e.stacks().InlineGuards(file) {
		for _, span := range kind.Find(f.Text) {
			tokens = append(tokens, f.Tokens[f.Index(span.Start):f.Index(span.End)]...)
		}
	}
	if len(tokens) > 0 && !e.subject().IsGuardPath(file) {
		slices.SortFunc(tokens, func(a, b code.Token) int { return a.At - b.At })
		f.Tokens = tokens
	}
	return f
}

// onlyComments reports whether source files have changed, but only in their comments, and no other file of the product.
func (e *evaluation) onlyComments() bool {
	found := false
	for _, change := range e.survey.Changes {
		at := slices.IndexFunc(e.survey.Code, func(edit code.Edit) bool { return edit.Path() == change.Path })
		switch {
		case at >= 0 && len(e.survey.Code[at].Hunks) == 0 && change.Old.Mode == change.New.Mode:
			found = found || !slices.Contains(e.survey.Paths, change.Path)
		case at >= 0, !slices.Contains(e.survey.Paths, change.Path) && !task.IsDocumentation(change.Path):
			return false
		}
	}
	return found
}

// checkWithoutSilencers requires the checks to pass without the silencers that the change has put on old code.
func (e *evaluation) checkWithoutSilencers(ctx context.Context) error {
	texts := map[string]string{}
	var silencers []string
	for _, edit := range slices.Concat(e.survey.Code, e.survey.Tests) {
		syntax, _ := e.stacks().SyntaxOf(edit.Path())
		if text, places := shortcut.Unsilenced(syntax, edit); len(places) > 0 {
			texts[edit.Path()], silencers = text, task.Union(silencers, places)
		}
	}
	if len(silencers) == 0 {
		return nil
	}
	tree, err := e.trees.rewrite(ctx, e.tree(), texts)
	if err != nil {
		return err
	}
	run, err := e.runWithRetry(ctx, e.whole(tree, "the result without its silencers"), e.onResult)
	if failed := run.newlyFailed(e.onResult); err == nil && len(failed) > 0 {
		reason := fmt.Sprintf("`%s` passes only because of %s", task.Headline(failed[0].Command, 60),
			task.Some(silencers, 3))
		e.needsReview(reason, reason+". Without that, "+failed[0].findings(task.MaxFindings/2))
	}
	return err
}
