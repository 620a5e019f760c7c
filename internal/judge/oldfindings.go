package judge

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"temper/internal/lazy"
	"temper/internal/proc"
)

var (
	// finding matches a line in which a linter or a compiler names a file, a line, an error or a warning.
	finding = lazy.Regexp(`(?i)\b(?:error|warning)\b|^\s*\d+:|[\w)\]]\.[a-z]\w{0,5}(?:[:(]\d|\s*$)`)
	// position matches a line that names a line of a file.
	position = lazy.Regexp(`^\s*\d+:|[\w)\]]\.[a-z]\w{0,5}[:(]\d`)
	// quotation matches a line of source code that is shown beside a finding.
	quotation = lazy.Regexp(`^\s*(?:>?\s*\d*\s*[|│]|[-+ ]{0,2}\d+ [-+ ]|@@ )`)
	// progress matches a line that only says how far a tool has come, or sums up. Which of those a build prints depends
	// on the order in which its parts end.
	progress = lazy.Regexp(`^\s*(?:(?:Compiling|Checking|Download\w*|> Task|make\S*:|\d+ actionable) |$)|` +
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
	list, inDiff := &findingList{}, false
	list.Lines = proc.Lines{Max: longest, Each: func(raw []byte) {
		line := strings.ReplaceAll(ansi.Strip(string(raw)), root+"/", "")
		inDiff = strings.HasPrefix(line, "@@ ") || inDiff && strings.IndexAny(line+" ", " +-") == 0
		isNoise := quotation().MatchString(line) || progress().MatchString(line) ||
			inDiff && strings.HasPrefix(line, " ") || strings.HasPrefix(line, "[INFO]") && !position().MatchString(line)
		if len(list.found) < mostLines && !isNoise {
			list.found = append(list.found, line)
		}
	}}
	return list
}

// newFindings returns the lines that the base does not have as often. A finding is known by its words, as its line
// moves. Where the base names places, only lines that look like findings count. Of another form, any line may be one.
// What another check found there is old too: this one may have stopped before it got that far.
func (e *evaluation) newFindings(r, base execution) []string {
	old := map[string]int{}
	for _, check := range e.base {
		if check.Command != base.Command && (check.passed() || e.isTests(check.Command)) {
			continue
		}
		counts := map[string]int{}
		for _, line := range check.Output {
			words := volatile().ReplaceAllString(line, "")
			counts[words]++
			old[words] = max(old[words], counts[words])
		}
	}
	isKnownForm := slices.ContainsFunc(base.Output, position().MatchString)
	return slices.DeleteFunc(slices.Clone(r.Output), func(line string) bool {
		words := volatile().ReplaceAllString(line, "")
		old[words]--
		return old[words] >= 0 || isKnownForm && !finding().MatchString(line)
	})
}

// failsBlindly reports whether a check that failed on the base would fail alike whatever the change did: it said
// nothing, or it neither named a file of the tree nor opened one that has changed. A linter that crashes does so.
func (e *evaluation) failsBlindly(ctx context.Context, base execution) bool {
	if len(base.Output) > 0 && slices.ContainsFunc(e.changedPaths(), base.opens) {
		return false
	}
	endsName := func(r rune) bool { return strings.ContainsRune(" \t:,()[]", r) }
	words := map[string]bool{}
	for _, line := range base.Output {
		if strings.HasPrefix(line, "> ") || strings.HasPrefix(line, "$ ") {
			continue // A package manager shows the command that it runs.
		}
		for word := range strings.FieldsFuncSeq(line, endsName) {
			words[path.Clean(word)] = true
		}
	}
	return !slices.ContainsFunc(e.Project.Repo.AllFiles(ctx, string(e.Origin.Base)).Paths(), func(file string) bool {
		// A check names files from the folder that it runs in.
		for rest, more := file, true; more; _, rest, more = strings.Cut(rest, "/") {
			if words[rest] && path.Ext(file) != "" {
				return true
			}
		}
		return false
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
	fresh := e.newFindings(*r, base)
	r.Excused = len(fresh) == 0 || e.wereOutOfReach(fresh, base)
	if !r.Excused {
		r.Excerpt = e.Mask("It failed on the base too. These findings are new:\n" + strings.Join(fresh, "\n"))
	}
}

// fileOfFinding matches a file's name before a line's number.
var fileOfFinding = lazy.Regexp(`([\w./-]+\.\w+)[:(]\d`)

// wereOutOfReach reports whether findings are all in untouched files that the base's build broke off before.
// Mending the first error of such a build brings out old ones.
func (e *evaluation) wereOutOfReach(findings []string, base execution) bool {
	places := fileOfFinding().FindAllStringSubmatch(strings.Join(findings, "\n"), -1)
	known := slices.Concat(base.Opened, e.changedPaths())
	return len(base.Report.Broken()) > 0 && len(base.Opened) > 0 && len(places) > 0 &&
		!slices.ContainsFunc(places, func(found []string) bool {
			// A check names files from the folder that it runs in.
			name := "/" + path.Clean(found[1])
			return slices.ContainsFunc(known, func(file string) bool { return strings.HasSuffix("/"+file, name) })
		})
}
