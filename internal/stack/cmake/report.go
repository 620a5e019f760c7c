package cmake

import (
	"cmp"
	"runtime"
	"strconv"
	"strings"

	"temper/internal/condense"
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

var ctestStart = lazy.Regexp(`^ *Start +\d+: `)

var ctestResult = lazy.Regexp(`^ *\d+/\d+ Test +#\d+: (.*?) \.* *(?:\*\*\*)?([A-Z][^.]*?) +\d+\.\d+ sec$`)

// ctest reads CTest, from its first line to its totals. Between the results stands what failed tests have printed,
// which may look like another runner's report.
type ctest struct {
	*report.Recorder
	running bool
	// heading names the failed test whose output is being read.
	heading string
	output  *condense.Excerpt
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
	result, starts := ctestResult().FindStringSubmatch(text), ctestStart().MatchString(text)
	if result != nil || starts || !c.running {
		c.End()
	}
	switch {
	case starts:
	case result == nil && c.output != nil:
		c.output.Add(text)
	case result == nil:
		c.AddOutput(text)
	case result[2] == "Passed":
		c.Add(result[1], report.Passed)
	case result[2] == "Skipped" || result[2] == "Not Run (Disabled)":
		c.Add(result[1], report.Skipped)
	default:
		c.Add(result[1], report.Failed)
		c.heading, c.output = "FAIL "+result[1]+": "+result[2], c.NewExcerpt()
	}
	return true
}

func (c *ctest) End() {
	const mostBytes = 3000
	if c.output != nil {
		c.Explain(c.heading, strings.Split(c.output.Text(mostBytes), "\n")...)
	}
	c.output = nil
}
