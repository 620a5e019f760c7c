package node

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/proc"
	"temper/internal/stack/report"
)

//go:embed shim.cjs
var shim []byte

func reports() report.Format {
	return report.Format{
		Instrument: instrument,
		Parsers: func(r *report.Recorder) []report.Parser {
			return []report.Parser{&bunTest{Recorder: r}, &denoTest{Recorder: r}, &specReporter{Recorder: r}}
		},
		Stream:     taskLabel,
		Files:      []string{"jest.*", "vitest.*", "mocha.*"},
		Crawlers:   []string{"jest"},
		ReadFile:   readJest,
		IsTestFile: isTestFile,
	}
}

// instrument has every Node process load the shim, and the runners of workspaces run and show every task.
func instrument(check *report.Check) error {
	maps.Copy(check.Added, proc.Env{
		"TURBO_FORCE": "true", "TURBO_TELEMETRY_DISABLED": "1", "WIREIT_CACHE": "none",
		"NX_SKIP_NX_CACHE": "true", "NX_DAEMON": "false", "NX_NO_CLOUD": "true", "NX_DEFAULT_OUTPUT_STYLE": "stream",
	})
	file := filepath.Join(check.Dir, "shim.cjs")
	check.Added["NODE_OPTIONS"] = strings.TrimSpace(fmt.Sprintf("%s --require %q", check.Env["NODE_OPTIONS"], file))
	return os.WriteFile(file, shim, 0o600)
}

// taskStart matches the line with which Turborepo, pnpm, Nx or Lerna starts a package's script.
var taskStart = lazy.Regexp(`^(?:(\S+): cache (?:bypass|miss), |(\S+ \S+)\$ |> (?:nx run )?([^\s:]+):\S+$)`)

func taskLabel(line string) (string, bool) {
	if !strings.Contains(line, ": cache ") && !strings.Contains(line, "$ ") && !strings.HasPrefix(line, "> ") {
		return "", false
	}
	match := taskStart().FindStringSubmatch(line)
	if match == nil {
		return "", false
	}
	return strings.Join(match[1:], ""), true
}

// isTestFile recognises the name under which node:test lists a file that reports no test of its own.
func isTestFile(name string) bool {
	isSentence := strings.Contains(name, " ") && !strings.Contains(name, "/")
	return !isSentence && slices.Contains([]string{".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"}, path.Ext(name))
}

// readJest reads the JSON report that Jest and Vitest write, and that the shim writes for Mocha.
func readJest(r *report.Recorder, runner string, file io.Reader) error {
	var parsed struct {
		TestResults []struct {
			Name, Status, Message string
			AssertionResults      []struct {
				FullName, Status string
				Failing          bool
				FailureMessages  []string
			}
		}
	}
	if err := json.NewDecoder(file).Decode(&parsed); err != nil {
		return err
	}
	r.AddRunner(runner)
	for _, suite := range parsed.TestResults {
		unit := r.Clean(suite.Name)
		r.Units[unit] = report.Reported
		if len(suite.AssertionResults) == 0 && suite.Status == "failed" {
			r.Units[unit] = report.Broken
			r.ExplainFailure(unit, suite.Message)
		} else if len(suite.AssertionResults) == 0 {
			r.Units[unit] = report.Silent
		}
		for _, test := range suite.AssertionResults {
			name := unit + " > " + strings.TrimSpace(test.FullName)
			switch {
			case test.Status == "failed":
				r.Add(name, report.Failed)
				r.ExplainFailure(name, strings.Join(test.FailureMessages, "\n"))
			case test.Status == "passed" && !test.Failing:
				r.Add(name, report.Passed)
			default:
				r.Add(name, report.Skipped)
			}
		}
	}
	return nil
}

// specReporter reads the reporter that node:test uses from Node 23 on. Before that, it prints TAP to a pipe.
type specReporter struct {
	*report.Recorder
	pending []specResult
	// recapping is true while failures are being listed a second time.
	recapping bool
}

type specResult struct {
	name    string
	outcome report.Outcome
}

func (n *specReporter) Line(text string) bool {
	mark, rest, _ := strings.Cut(strings.TrimLeft(text, " "), " ")
	var outcome report.Outcome
	switch mark {
	case "ℹ":
		if strings.HasPrefix(rest, "tests ") {
			n.AddRunner("node:test")
			for _, result := range n.pending {
				if isTestFile(result.name) {
					n.AddTestFile(result.name, result.outcome)
				} else {
					n.Add(result.name, result.outcome)
				}
			}
			n.pending = nil
		}
		return true
	case "✔":
		outcome, n.recapping = report.Passed, false
	case "✖":
		outcome, n.recapping = report.Failed, n.recapping || rest == "failing tests:"
	case "﹣", "⚠":
		outcome = report.Skipped
	default:
		return false
	}
	timed := strings.LastIndex(rest, " (")
	if timed < 0 || n.recapping {
		return false
	}
	if strings.Contains(rest[timed:], ") # ") {
		outcome = report.Skipped
	}
	n.pending = append(n.pending, specResult{name: rest[:timed], outcome: outcome})
	return outcome != report.Failed
}

// End drops results that no totals followed: other runners print the same marks.
func (n *specReporter) End() {}
