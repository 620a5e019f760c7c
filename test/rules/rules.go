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
