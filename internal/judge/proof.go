package judge

import (
	"context"
	"slices"

	"temper/internal/code"
	"temper/internal/judge/fault"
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
	doubts, err := e.doubts(ctx, w, results)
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
