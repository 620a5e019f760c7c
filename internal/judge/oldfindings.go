package judge

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/lazy"
	"temper/internal/proc"
)

var (
	// finding matches a line in which a linter or a compiler names a file, a line, an error or a warning.
	finding = lazy.Regexp(`(?i)\b(?:error|warning)\b|^\s*\d+:|[\w)\]]\.[a-z]\w{0,5}(?:[:(]\d|\s*$)`)
	// quotation matches a line of source code that is shown beside a finding, a line of progress, or one that
	// sums up. Which of those a build prints depends on the order in which its parts end.
	quotation = lazy.Regexp(`^\s*(?:>?\s*\d*\s*[|│]|[-+ ]{0,2}\d+ [-+ ]|@@ |(?:Compiling|Checking|Download\w*) )|` +
		`build failed, waiting|could not compile .* due to|generated \d+ warning`)
	// volatile matches what differs between two runs that find the same.
	volatile = lazy.Regexp(`/tmp/\S+|[0-9a-f]{8,}|[\d.]+ ?m?s\b|\d+|s\b|\s+`)
)

// A findingList takes the lines of a check's output that may be findings.
type findingList struct {
	proc.Lines
	found []string
}

func newFindingList(root string) *findingList {
	const mostLines, longest = 100_000, 2000
	list := &findingList{}
	list.Lines = proc.Lines{Max: longest, Each: func(raw []byte) {
		line := strings.ReplaceAll(ansi.Strip(string(raw)), root+"/", "")
		if len(list.found) < mostLines && finding().MatchString(line) && !quotation().MatchString(line) {
			list.found = append(list.found, line)
		}
	}}
	return list
}

// newFindings returns those that the base does not have as often. A finding is known by its words, as its line moves.
func (r execution) newFindings(base execution) []string {
	old := map[string]int{}
	for _, line := range base.Findings {
		old[volatile().ReplaceAllString(line, "")]++
	}
	return slices.DeleteFunc(slices.Clone(r.Findings), func(line string) bool {
		words := volatile().ReplaceAllString(line, "")
		old[words]--
		return old[words] >= 0
	})
}

// excuse lets a secondary check that failed on the base count only for what is new, and has its findings say only that.
func (e *evaluation) excuse(r *execution) {
	base := e.onBase(r.Command)
	if r.passed() || base.passed() || r.Trouble != "" || !e.isSecondary(r.Command) {
		return
	}
	if base.Report.Ran() > 0 {
		r.Excused = r.failsOnlyAs(base)
		return
	}
	fresh := r.newFindings(base)
	r.Excused = len(fresh) == 0
	if len(fresh) > 0 {
		r.Excerpt = e.Mask("It failed on the base too. These findings are new:\n" + strings.Join(fresh, "\n"))
	}
}
