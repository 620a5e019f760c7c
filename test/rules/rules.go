//go:build ruleguard

// Package gorules holds the project's own lint rules, which golangci-lint runs through gocritic.
package gorules

import "github.com/quasilyte/go-ruleguard/dsl"

// Go evaluates every argument of cmp.Or, so a chain of steps goes on after one has failed.
func errorsInCmpOr(m dsl.Matcher) {
	m.Match(`cmp.Or($*_)`, `cmp.Or[$_]($*_)`).
		Where(m["$$"].Type.Is("error")).
		Report("cmp.Or runs the later steps after an error too: return early, or use errors.Join where all must run")
}

// Only package app recovers from a crash when it opens a scope. The linter opens one just to read whether the
// project is trusted, and must write nothing.
func scopeOpenedWithoutRecovery(m dsl.Matcher) {
	m.Match(`scope.Open($*_)`, `scope.Peek($*_)`).
		Where(!m.File().Name.Matches(`_test\.go$`) && !m.File().PkgPath.Matches(`/app/check$`)).
		Report("use app.Open or app.Peek, which finish a write that a crash cut short")
}

// The first clause of an if or a switch only declares. A call or an assignment there hides a step in a condition.
// No pattern stands for any else, so chains of up to three conditions are spelt out.
func sideEffectInFirstClause(m dsl.Matcher) {
	m.Match(
		`if $first; $_ { $*_ }`, `if $first; $_ { $*_ } else { $*_ }`,
		`if $first; $_ { $*_ } else if $*_ { $*_ }`, `if $first; $_ { $*_ } else if $*_ { $*_ } else { $*_ }`,
		`if $first; $_ { $*_ } else if $*_ { $*_ } else if $*_ { $*_ }`,
		`if $first; $_ { $*_ } else if $*_ { $*_ } else if $*_ { $*_ } else { $*_ }`,
		`switch $first; { $*_ }`, `switch $first; $_ { $*_ }`,
		`switch $first; $_.(type) { $*_ }`, `switch $first; $_ := $_.(type) { $*_ }`,
	).
		Where(!m["first"].Text.Matches(`^[\w\s,]+:=`)).
		At(m["first"]).
		Report("the first clause of an if or a switch only declares: make this a statement of its own")
}
