package condense

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A mark is what a CI runner says of a step.
type mark int

const (
	unmarked mark = iota
	stepStarts
	stepFails
)

// Plain returns a line without its colours, and without the time, job and step that a runner has put before it.
func Plain(line string) string {
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	const shape, latest = "T00:00:00", 200
	for at := 0; at+len(shape) < min(len(line), latest); at++ {
		if line[at] != 'T' || line[at+3] != ':' || line[at+6] != ':' {
			continue
		}
		before := strings.TrimSuffix(strings.TrimRight(line[:at], "0123456789-"), "\ufeff")
		if rest, stamped := strings.CutPrefix(strings.TrimLeft(line[at+1:], "0123456789:."), "Z"); stamped &&
			(before == "" || before == "[" || strings.HasSuffix(before, "\t")) {
			line = strings.TrimPrefix(strings.TrimPrefix(rest, "]"), " ")
		}
		break
	}
	// GitLab numbers its streams, as in "01E ", and BuildKit its steps, as in "#12 3.456 ".
	if len(line) >= 4 && line[0] == '0' && (line[2] == 'O' || line[2] == 'E') && (line[3] == ' ' || line[3] == '+') {
		return line[4:]
	} else if rest, found := strings.CutPrefix(line, "#"); found && len(rest) > 0 && '0' <= rest[0] && rest[0] <= '9' {
		return strings.TrimPrefix(strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(rest, "0123456789"), " "),
			"0123456789."), " ")
	}
	return line
}

// weighInJob is weigh for a line of any step of a CI job, and not only of its tests.
func weighInJob(line string) (int, mark) {
	trimmed := strings.TrimLeft(line, " \t│")
	switch {
	case startsWith(line, "##[group]Run ", "##[section]Starting"):
		return noise, stepStarts
	case startsWith(line, "##[error]Process completed", "ERROR: Job failed", "ERROR: script returned exit code",
		"Exited with code", "##[error]Bash exited", "Error: Process completed"):
		return noise, stepFails
	case strings.HasPrefix(line, "##[error]"):
		return verdict, unmarked
	case startsWith(trimmed, "npm ERR! ", "npm error ", "● ", "FAIL ", "ERROR: failed to ", "FAILURE: ", "[ERROR] /",
		"[ERROR] Failed to execute", "[ERROR] Failures", "fatal: [", "Failure/Error"),
		strings.HasPrefix(line, "│ Error"), holds(line, ": error: ", ": fatal error: ", ": error CS", " - error TS"):
		return verdict, unmarked
	}
	weight, lower := weigh(line), strings.ToLower(trimmed)
	switch first, _, _ := strings.Cut(lower, " "); {
	case weight > hint:
		return weight, unmarked
	case startsWith(first, "error", "[error]", "fatal", "[fatal]"), first == "e:", strings.HasSuffix(first, "error:"),
		strings.HasSuffix(first, "exception:"), strings.HasPrefix(lower, "exception in"),
		holds(lower, ": *** ", "command not found", "no space left", "out of memory", "segmentation fault",
			"undefined reference", "permission denied"), strings.HasSuffix(lower, "killed"):
		return failure, unmarked
	case holds(lower, "warn", "deprecat", " 0 error", " 0 fail", "compiling ", "download", "-werror", "error-",
		"-error", "pass", "✓"):
		return noise, unmarked
	case holds(lower, "timed out", "refused", "unable to", "cannot ", "could not", "unauthorized"):
		return hint, unmarked
	}
	return weight, unmarked
}
