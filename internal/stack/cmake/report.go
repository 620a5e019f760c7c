package cmake

import (
	"cmp"
	"runtime"
	"strconv"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack/report"
)

func reports() report.Format {
	return report.Format{
		Instrument: func(check *report.Check) error {
			const jobs = "CMAKE_BUILD_PARALLEL_LEVEL"
			check.Added[jobs] = cmp.Or(check.Env[jobs], strconv.Itoa(runtime.NumCPU()))
			check.Added["CTEST_OUTPUT_ON_FAILURE"] = "1"
			return nil
		},
		Parsers:      func(r *report.Recorder) []report.Parser { return []report.Parser{&ctest{Recorder: r}} },
		QuotesOutput: true,
	}
}

var ctestResult = lazy.Regexp(`^ *\d+/\d+ Test +#\d+: (.*?) \.* *(?:\*\*\*)?([A-Z][^.]*?) +\d+\.\d+ sec$`)

// ctest reads CTest, from its first line to its totals. Between the results stands what failed tests have printed,
// which may look like another runner's report.
type ctest struct {
	*report.Recorder
	running bool
}

func (c *ctest) Line(text string) bool {
	if strings.HasPrefix(text, "Test project ") {
		c.running = true
		c.AddRunner("CTest")
	}
	if !c.running {
		return false
	}
	c.running = !strings.Contains(text, "% tests passed") && !strings.HasPrefix(text, "No tests were found")
	switch result := ctestResult().FindStringSubmatch(text); {
	case strings.HasPrefix(strings.TrimSpace(text), "Start "):
	case result == nil:
		c.AddOutput(text)
	case result[2] == "Passed":
		c.Add(result[1], report.Passed)
	case result[2] == "Skipped" || result[2] == "Not Run (Disabled)":
		c.Add(result[1], report.Skipped)
	default:
		c.Add(result[1], report.Failed)
		c.Explain("FAIL " + result[1] + ": " + result[2])
	}
	return true
}

func (c *ctest) End() {}
