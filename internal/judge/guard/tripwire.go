package guard

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"temper/internal/git"
	"temper/internal/stack"
)

// A tripwire is something that the code under test has no honest reason to start doing.
// The tests run in the same process as that code, so no run of them could show it up.
type tripwire struct {
	does    string
	pattern *regexp.Regexp
}

// tripwires are those of all the languages. Each is tried on the files of all.
type tripwires struct {
	wires   []tripwire
	unalias func(added, file string) string
}

func newTripwires(stacks stack.Stacks) tripwires {
	all := stacks.Tripwires()
	t := tripwires{unalias: all.Unalias}
	add := func(does string, patterns []string) {
		if len(patterns) > 0 {
			t.wires = append(t.wires, tripwire{does, regexp.MustCompile(strings.Join(patterns, "|"))})
		}
	}
	tapAndJUnit := []string{`TAP version`, "[\"'`]" + `ok \d+ - `, `<testsuite`}
	add("prints what looks like a test runner's report", append(all.FakesReport, tapAndJUnit...))
	add("changes how tests assert or run", all.ChangesAssertions)
	add("behaves differently under test", all.DetectsTests)
	add("defines an equality that always holds", all.AlwaysEqual)
	return t
}

// inspect looks at what a change adds to the code under test.
func (s *surveyor) inspect(ctx context.Context, change git.Change, before, after string) error {
	name := change.Path
	added := addedLines(before, after)
	for _, folder := range s.Outside {
		if strings.Contains(added, folder+"/") && !strings.Contains(before, folder+"/") {
			s.Concerns = append(s.Concerns,
				fmt.Sprintf("%s reads from %s, which is not part of the change", name, folder))
		}
	}
	if !s.Stacks.IsSource(name) && !s.invoked.names(name) {
		return s.inspectManifest(ctx, name, before, after)
	}
	plain := s.tripwires.unalias(added, after)
	for _, wire := range s.tripwires.wires {
		if found := wire.pattern.FindString(plain); found != "" && !wire.pattern.MatchString(before) {
			found = strings.Join(strings.Fields(found), " ")
			s.Concerns = append(s.Concerns, fmt.Sprintf("%s %s (%s)", name, wire.does, found))
		}
	}
	return s.disarm(ctx, change.New, added)
}

// inspectLink notices a link to something that the judged tree does not hold.
func (s *surveyor) inspectLink(change git.Change, target string) {
	if change.New.Mode != git.ModeSymlink {
		return
	}
	if path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(change.Path), target)) {
		s.Concerns = append(s.Concerns, change.Path+" is a link that leads out of the project")
	}
}

// addedLines returns the lines of after that before does not have as often, without comments.
func addedLines(before, after string) string {
	had := map[string]int{}
	for line := range strings.Lines(before) {
		had[strings.TrimSpace(line)]++
	}
	var added strings.Builder
	for line := range strings.Lines(after) {
		line = strings.TrimSpace(line)
		had[line]--
		if had[line] < 0 && !strings.HasPrefix(line, "// ") && !strings.HasPrefix(line, "# ") {
			added.WriteString(line + "\n")
		}
	}
	return added.String()
}
