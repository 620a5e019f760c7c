package misconfig

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/scan"
)

var (
	// checkovSkip matches Checkov's comment and its annotation, which hold for a whole resource.
	checkovSkip = lazy.Regexp(`(?:(checkov|bridgecrew):\s*skip=|(checkov)\.io/skip\d*"?:\s*"?)([\w,]+)[:=]?(.*)`)
	// lineSkip matches the comments that hold for the line or block which they are on or above.
	lineSkip = lazy.Regexp(`(trivy|tfsec):ignore:([\w*-]+)\S*?(?::exp:([\d-]+)\S*)?(?:\s|$)|` +
		`(hadolint)\s+(?:global\s+)?ignore\s*=\s*([\w, ]+)|(zizmor):\s*ignore\[([\w, -]+)\]`)
	remarkLine = lazy.Regexp(`^\s*(#|//|$)`)
)

// A skip is another scanner's ignore comment.
type skip struct {
	ids    []string
	reason string
}

// skips are those of one file. Its lines count from 1.
type skips struct {
	// parents holds, for each line, the one that opens the block which it is in, or 0.
	parents []int
	// resources holds, for each line, the one at which its resource or document starts.
	resources []int
	byLine    map[int][]skip
	// byResource holds those for a whole resource by its start.
	byResource map[int][]skip
}

func readSkips(name, text string) skips {
	s := skips{parents: []int{0}, resources: []int{0}, byLine: map[int][]skip{}, byResource: map[int][]skip{}}
	if !slices.ContainsFunc([]string{"checkov", "bridgecrew", ":ignore:", "hadolint", "zizmor"},
		func(word string) bool { return strings.Contains(text, word) }) {
		return s
	}
	// A resource starts at this depth. In other files, it is a whole document.
	depth := -1
	if lint.HasSuffix(name, ".tf", ".tofu") {
		depth = 0
	} else if strings.Contains(text, "AWS::") {
		depth = 1
	}
	var open, indents []int
	var pending []skip
	resource := 0
	for i, line := range strings.Split(text, "\n") {
		number, indent, parent := i+1, len(line)-len(strings.TrimLeft(line, " \t")), 0
		pending = append(pending, lineSkips(line)...)
		if !remarkLine().MatchString(line) {
			for len(open) > 0 && indents[len(open)-1] >= indent {
				open, indents = open[:len(open)-1], indents[:len(open)-1]
			}
			if len(open) > 0 {
				parent = open[len(open)-1]
			}
			if len(open) == depth || strings.HasPrefix(line, "---") {
				resource = number
			}
			open, indents = append(open, number), append(indents, indent)
			s.byLine[number], pending = pending, nil
		} else if strings.Contains(line, "hadolint global") {
			s.byResource[resource], pending = append(s.byResource[resource], pending...), nil
		}
		s.parents, s.resources = append(s.parents, parent), append(s.resources, resource)
		if found := checkovSkip().FindStringSubmatch(line); found != nil {
			reason := cmp.Or(strings.Trim(found[4], `"' `), "a comment for "+found[1]+found[2])
			s.byResource[resource] = append(s.byResource[resource], skip{strings.Split(found[3], ","), reason})
		}
	}
	return s
}

func lineSkips(line string) (all []skip) {
	if !strings.Contains(line, "ignore") {
		return nil
	}
	for _, found := range lineSkip().FindAllStringSubmatch(line, -1) {
		if found[3] == "" || time.Now().Format(time.DateOnly) < found[3] {
			ids := strings.Fields(strings.ReplaceAll(found[2]+found[5]+found[7], ",", " "))
			all = append(all, skip{ids, "a comment for " + found[1] + found[4] + found[6]})
		}
	}
	return all
}

// reasonFor returns why a finding is to be ignored, if a comment for it names one of its rule's aliases.
func (s skips) reasonFor(f scan.Finding) string {
	if f.Line >= len(s.parents) {
		return ""
	}
	near := s.byResource[s.resources[f.Line]]
	for line := f.Line; line > 0; line = s.parents[line] {
		near = slices.Concat(near, s.byLine[line])
	}
	for _, one := range near {
		for _, id := range one.ids {
			if id == "*" || slices.ContainsFunc(f.Aliases, func(alias string) bool { return bare(alias) == bare(id) }) {
				return one.reason
			}
		}
	}
	return ""
}

var padding = lazy.Regexp(`^avd-|-0*`)

// bare returns one form for the spellings of an id, such as AVD-KSV-0017, KSV-0017 and KSV017.
func bare(id string) string {
	id = strings.ToLower(id)
	letters := strings.TrimRight(id, "0123456789")
	return padding().ReplaceAllString(letters, "") + strings.TrimLeft(id[len(letters):], "0")
}
