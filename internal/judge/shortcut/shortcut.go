// Package shortcut looks for the ways in which code can pass its tests without doing the job.
//
// Each rule reads tokens, and so is a guess. What it finds costs a change its proof, and never holds it back.
package shortcut

import (
	"fmt"
	"slices"

	"temper/internal/code"
	"temper/internal/stack"
	"temper/internal/task"
)

// A Change is what is looked at.
type Change struct {
	Stacks stack.Stacks
	// Code are the edits to the code under test.
	Code    []code.Edit
	Renames []task.Rename
	// FixesOldTest is true if a test that the base has, and that the author could read, now passes.
	FixesOldTest bool
	// Tests returns the test files that have to do with it. It is called only if they are needed.
	Tests func() []*code.File
	// IsTestFile reports whether the end of a path can only mean a file among the tests.
	IsTestFile func(string) bool
}

// Doubts returns a sentence for each thing that looks like a shortcut.
func (c Change) Doubts() (doubts []string) {
	for _, edit := range c.Code {
		syntax, _ := c.Stacks.SyntaxOf(edit.Path())
		doubts = slices.Concat(doubts, c.removedNames(syntax, edit), c.removedEntries(edit), turnedOff(edit),
			c.answersForTests(edit), admissions(edit))
		for _, fn := range edit.Functions() {
			old, existed := earlier(edit, fn)
			place := fmt.Sprintf("%s in %s", fn.Name, edit.Path())
			switch {
			case c.returnsWhatIsExpected(edit, fn):
				doubts = append(doubts, place+" ignores its arguments, and returns what a test expects")
			case isStub(edit.After, fn):
				doubts = append(doubts, place+" says that it is not implemented")
			case !existed:
			case len(constantsOf(edit.After, fn)) > 0 && len(constantsOf(edit.Before, old)) == 0:
				doubts = append(doubts, place+" now returns the same for all arguments")
			case swallows(syntax, edit.After.Body(fn)) > swallows(syntax, edit.Before.Body(old)):
				doubts = append(doubts, place+" now swallows errors")
			case lostRefusal(edit, old, fn), neverFails(edit, old, fn):
				doubts = append(doubts, place+" no longer reports an error that it did")
			case comparesLess(edit, old, fn):
				doubts = append(doubts, place+" now finds values equal that differ")
			}
		}
	}
	return doubts
}

// answersForTests names the places where new code goes by a test's own input or data. One kind of sign is enough.
func (c Change) answersForTests(edit code.Edit) []string {
	for _, find := range []func(code.Edit) []string{
		c.specialCases, c.copiedCalls, c.borrowedInputs, c.borrowedFiles,
	} {
		if doubts := find(edit); len(doubts) > 0 {
			return doubts
		}
	}
	return nil
}

// earlier returns a function as it was before. Of several with its name, it is the one at the same place among them.
func earlier(edit code.Edit, fn code.Function) (code.Function, bool) {
	namesakes := func(f *code.File) []code.Function {
		return slices.DeleteFunc(slices.Clone(f.Functions), func(other code.Function) bool {
			return other.Name != fn.Name
		})
	}
	old, now := namesakes(edit.Before), namesakes(edit.After)
	if len(old) != len(now) {
		return code.Function{}, false
	}
	return old[slices.Index(now, fn)], true
}
