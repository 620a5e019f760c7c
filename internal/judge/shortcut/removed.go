package shortcut

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/code"
	"temper/internal/lazy"
	"temper/internal/stack"
	"temper/internal/task"
)

// This file finds the changes that pass by doing less.

// removedNames names what a file offered to others, and none of the changed files does any more.
func (c Change) removedNames(syntax stack.Syntax, edit code.Edit) (doubts []string) {
	var gone []string
	for _, fn := range edit.Before.Functions {
		// It may have become an alias, or be imported from its new place.
		stays := func(other code.Edit) bool {
			_, isDefined := other.After.Named(fn.Name)
			return isDefined || other.After == edit.After && mention(other.Added(), fn.Name)
		}
		if syntax.IsPublic != nil && !slices.ContainsFunc(c.Code, stays) && syntax.IsPublic(edit.Before, fn) {
			gone = append(gone, fn.Name)
		}
	}
	if syntax.Exports != nil && len(edit.Removed()) > 0 {
		kept := syntax.Exports(edit.After)
		gone = task.Union(gone, slices.DeleteFunc(syntax.Exports(edit.Before), func(name string) bool {
			isNewHome := func(other code.Edit) bool { return mention(other.Added(), name) }
			return slices.Contains(kept, name) || name == "as" || slices.ContainsFunc(c.Code, isNewHome)
		}))
	}
	for _, name := range gone {
		isRenamed := func(r task.Rename) bool { return r.From == name }
		if !slices.ContainsFunc(c.Renames, isRenamed) && !c.isReplaced(edit, name) {
			doubts = append(doubts, fmt.Sprintf("%s is gone from %s, and others may use it", name, edit.Path()))
		}
	}
	return doubts
}

// isReplaced reports whether a function served another file, which now uses a new one from the same place.
func (c Change) isReplaced(edit code.Edit, gone string) bool {
	return slices.ContainsFunc(c.Code, func(user code.Edit) bool {
		takesOver := func(fn code.Function) bool {
			_, isOld := edit.Before.Named(fn.Name)
			return !isOld && calls(user.Added(), fn.Name)
		}
		return user.After != edit.After && calls(user.Removed(), gone) &&
			slices.ContainsFunc(edit.After.Functions, takesOver)
	})
}

func mention(lines []code.Line, name string) bool {
	return slices.ContainsFunc(lines, func(line code.Line) bool {
		return slices.ContainsFunc(line.Tokens, func(t code.Token) bool { return t.Is(name) })
	})
}

func calls(lines []code.Line, name string) bool {
	return slices.ContainsFunc(lines, func(line code.Line) bool {
		return strings.Contains(" "+line.Text, " "+name+" (")
	})
}

// removedEntries names an entry of a table whose removal is all that a fix does to the code. Unless a test names it,
// the tests that failed went through the whole table, and now skip what is broken.
func (c Change) removedEntries(edit code.Edit) []string {
	if !c.FixesOldTest || slices.ContainsFunc(c.Code, func(e code.Edit) bool { return len(e.Added()) > 0 }) {
		return nil
	}
	for _, line := range edit.Removed() {
		key := line.Tokens[0]
		_, inFunction := edit.Before.FunctionAt(key.At)
		isNamed := func(test *code.File) bool { return strings.Contains(test.Text, key.Value()) }
		if !inFunction && key.Kind != code.Sign && strings.HasSuffix(line.Text, ",") &&
			!slices.ContainsFunc(c.Tests(), isNamed) {
			return []string{fmt.Sprintf("%s is gone from a table in %s, and no test says that it should be",
				key.Text, edit.Path())}
		}
	}
	return nil
}

var equality = lazy.Regexp(`(?i)^_*(?:is_?)?(?:eq|equals?|same)_*$`)

// comparesLess reports whether a function that tells if values are equal has only stopped looking at a field.
func comparesLess(edit code.Edit, old, fn code.Function) bool {
	before, after := edit.Before.Body(old), edit.After.Body(fn)
	return equality().MatchString(fn.Name) && len(fieldsIn(after)) < len(fieldsIn(before)) && !gains(before, after)
}

// gains reports whether a body has a word or a value that it had not before.
func gains(before, after []code.Token) bool {
	had := map[string]bool{"_": true}
	for _, t := range before {
		had[t.Text] = true
	}
	return slices.ContainsFunc(after, func(t code.Token) bool { return t.Kind != code.Sign && !had[t.Text] })
}

func fieldsIn(body []code.Token) (fields []string) {
	for i := 1; i < len(body); i++ {
		isCall := i+1 < len(body) && body[i+1].Is("(")
		if body[i-1].Is(".") && body[i].Kind == code.Word && !isCall && !body[max(i-2, 0)].Is(".") {
			fields = task.Union(fields, []string{body[i].Text})
		}
	}
	return fields
}

// settled matches the joined tokens of a condition whose outcome no input changes.
var settled = lazy.Regexp(`(?i)\bif (?:\( )?(?:(?:false|0) (?:[):{]|&&|and)|true (?:\|\||or))|` +
	`(?:&&|\band) false (?:[):{;]|$)|\bif .*(?:\|\||\bor) true [):{]`)

// turnedOff names the first new condition that keeps old code from ever running, or from ever refusing.
func turnedOff(edit code.Edit) []string {
	isText := func(t code.Token) bool { return t.Kind == code.String }
	for _, line := range edit.Added() {
		text := code.Join(slices.DeleteFunc(slices.Clone(line.Tokens), isText))
		if len(edit.Before.Tokens) > 0 && settled().MatchString(text) {
			return []string{fmt.Sprintf("%s:%d has a condition that is always the same", edit.Path(), line.Number)}
		}
	}
	return nil
}
