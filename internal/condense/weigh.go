package condense

import "strings"

// weigh tells how sure it is that a line starts the account of a failure.
func weigh(line string) int {
	trimmed := strings.TrimLeft(line, " \t")
	switch {
	case startsWith(line, "E   ", ">   ", "panic: ", "fatal error: ", "error[E"),
		startsWith(trimmed, "--- FAIL", "not ok ", "FAILED ", "FAIL: ", "AssertionError", "✖ "),
		strings.HasPrefix(line, "____") && strings.HasSuffix(line, "___"),
		holds(line, "panicked at ", "AssertionError", "SyntaxError", ": error TS"),
		isGoDiagnostic(line):
		return verdict
	case strings.HasPrefix(line, "Traceback (most recent"), strings.Contains(line, ": error: "),
		strings.HasPrefix(line, "error: ") && !holds(line, "rerun pass", "target failed", "targets failed"):
		return failure
	case holds(strings.ToLower(line), "error", "fail", "fatal", "exception", "expected", "assert", "not found",
		"no such file", "denied"):
		return hint
	default:
		return noise
	}
}

// isGoDiagnostic recognises "file.go:12:3: message".
func isGoDiagnostic(line string) bool {
	file, rest, found := strings.Cut(line, ".go:")
	position, _, _ := strings.Cut(rest, " ")
	return found && !strings.ContainsAny(file, " \t") && strings.Count(position, ":") == 2
}

// fromLibrary recognises stack frames and runners' chatter that say nothing about the project.
func fromLibrary(line string) bool {
	trimmed := strings.TrimLeft(line, " \t")
	return startsWith(trimmed, "duration_ms:", "failureType:", "note: run with `RUST_BACKTRACE", "at new Promise",
		"at org.junit.", "at java.base/") ||
		strings.Contains(line, "node:internal/") || strings.Contains(line, "node:async_hooks") ||
		strings.HasPrefix(trimmed, "at ") && strings.Contains(line, "/node_modules/")
}

func startsWith(line string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	return false
}

func holds(line string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(line, phrase) {
			return true
		}
	}
	return false
}
