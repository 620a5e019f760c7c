package configcheck

import (
	"slices"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/outside"
	"temper/internal/task"
)

// findUnchecked names the parts that the change has touched, and that nothing has vouched for.
func (r *Result) findUnchecked(change Change, before, after side) {
	old := map[string]bool{}
	for _, gap := range slices.Concat(before.report.Gaps, before.found.Gaps) {
		// A file's text may mean something else in another place, but an object's does not.
		old[gap.Part+gap.Needs+own(gap)] = true
	}
	for _, gap := range slices.Concat(after.report.Gaps, after.found.Gaps) {
		switch {
		case old[gap.Part+gap.Needs+own(gap)]:
		case gap.Needs != "":
			r.addUnchecked(gap.Path, gap.Needs, "")
		case slices.Contains(change.Paths, gap.Path):
			if needs, install := after.lacks(gap.Path); needs != "" {
				r.addUnchecked(gap.Path, needs, install)
			}
		}
	}
	// A program that judged a file, and now gives up on it, may have met a fault that looks like this machine's.
	for _, program := range after.programs {
		at := slices.IndexFunc(before.programs, func(p outside.Check) bool { return p.Format == program.Format })
		for _, name := range change.Paths {
			why := program.Missed[name]
			if why != "" && at >= 0 && before.has(name) && before.programs[at].Missed[name] == "" {
				r.addUnchecked(name, program.Tool+", but "+strings.TrimSuffix(why, "."), "")
			}
		}
	}
}

func own(gap lint.Gap) string {
	if gap.Needs == "" {
		return gap.Path
	}
	return ""
}

// lacks returns what a file needs to be vouched for by its format's own program, and the program if that is to be
// installed. Both are empty if it has been.
func (s *side) lacks(name string) (needs, install string) {
	format := s.formatOf(name)
	needs = "a check of yours, since Temper knows no validator for " + format
	for _, program := range s.programs {
		if program.Format != format || !program.Vouches {
			continue
		}
		// An old error may hide a new one.
		fails := slices.ContainsFunc(s.found.Errors(),
			func(f lint.Finding) bool { return f.Rule == format+"/"+program.Tool })
		switch why := program.Missed[name]; {
		case program.Missing != "":
			needs, install = program.Tool+", which is not installed", program.Missing
		case why != "":
			needs, install = program.Tool+", but "+strings.TrimSuffix(why, "."), ""
		case fails:
			needs, install = program.Tool+", which failed before the change too", ""
		default:
			return "", ""
		}
	}
	return needs, install
}

func (r *Result) addUnchecked(name, needs, install string) {
	if !slices.ContainsFunc(r.Unchecked, func(u task.Unchecked) bool { return u.File == name }) {
		r.Unchecked = append(r.Unchecked, task.Unchecked{File: name, Needs: needs, Config: true, Install: install})
	}
}
