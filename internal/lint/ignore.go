package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"temper/internal/lazy"
	"temper/internal/task"
)

// Exclusions are what a project's settings leave out of a report.
type Exclusions struct {
	// Dir is the folder that the patterns start at, as the report's paths have it. Empty is the top.
	Dir string
	// Paths are patterns of files and folders, and Rules the rules that are turned off.
	Paths, Rules []string
}

// Excludes reports whether a file, or a folder that it is in, matches one of the patterns.
func (e Exclusions) Excludes(name string) bool {
	within := true
	if dir := path.Clean(e.Dir); dir != "." {
		name, within = strings.CutPrefix(name, dir+"/")
	}
	return within && slices.ContainsFunc(e.Paths, func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Join(pattern, "**"), name) ||
			doublestar.MatchUnvalidated(path.Clean(pattern), name)
	})
}

// Apply returns a report less the excluded files, and less what the rules that are turned off have found.
func (e Exclusions) Apply(r Report) Report {
	dropped := func(f Finding) bool { return e.Excludes(f.Path) || f.isOf(e.Rules) }
	return Report{
		Files:    slices.DeleteFunc(slices.Clone(r.Files), func(f Linted) bool { return e.Excludes(f.Path) }),
		Findings: slices.DeleteFunc(slices.Clone(r.Findings), dropped),
		Gaps:     slices.DeleteFunc(slices.Clone(r.Gaps), func(g Gap) bool { return e.Excludes(g.Path) }),
		Taken:    slices.DeleteFunc(slices.Clone(r.Taken), e.Excludes),
		Ignored:  slices.DeleteFunc(slices.Clone(r.Ignored), func(f Ignored) bool { return dropped(f.Finding) }),
	}
}

// isOf reports whether the finding is of one of the rules, which may leave out their format.
// That a file was not checked is of no rule, so that nothing can silence it.
func (f Finding) isOf(rules []string) bool {
	_, kind, _ := strings.Cut(f.Rule, "/")
	return !f.Unchecked() && (slices.Contains(rules, f.Rule) || slices.Contains(rules, kind))
}

// An Ignored finding is one that a comment has silenced.
type Ignored struct {
	Finding
	Reason string `json:"reason"`
}

// A comment asks that some rules' findings be ignored: temper:ignore RULE[,RULE] REASON.
type comment struct {
	rules  []string
	reason string
}

// RuleIgnore is the rule, after the format's name, of an ignore comment that lacks its rule or its reason.
const RuleIgnore = "ignore"

const commentMark = "temper:ignore"

var (
	ignoreComment = lazy.Regexp(`(?:^|\s)(?:#+|//|;|/\*|\{\{-?\s*/\*|\{#)\s*` + commentMark +
		`\b[ \t]*([\w/-]+(?:,[ \t]*[\w/-]+)*)?[\s:-]*(.*?)\s*(?:\*/.*|#\})?$`)
	ruleName    = lazy.Regexp(`^[\w-]+(/[\w-]+)?$`)
	commentLine = lazy.Regexp(`^\s*(?:#|//|;|/\*|\{\{-?\s*/\*|\{#|$)`)
)

// readComments notes the ignore comments. One is for its own line, or if it stands alone for the next that is none.
func (f *File) readComments() {
	if !strings.Contains(f.Text, commentMark) {
		return
	}
	comments := map[int][]comment{}
	var pending []comment
	for i, line := range strings.Split(f.Text, "\n") {
		if found := ignoreComment().FindStringSubmatch(line); found != nil && found[1] != "" && found[2] != "" {
			rules := strings.Fields(strings.ReplaceAll(found[1], ",", " "))
			pending = append(pending, comment{rules, task.Clip(mask(found[2], f.secretsAt(i+1)), 600)})
		} else if found != nil {
			f.Warn(i+1, RuleIgnore, "this comment ignores nothing, since it needs a rule and a reason",
				"write it like "+commentMark+" unknown-field our fork has this field")
		}
		if pending != nil && !commentLine().MatchString(line) {
			comments[i+1], pending = pending, nil
		}
	}
	f.note().comments = comments
}

// applyComments moves the findings that comments are for among the ignored ones.
func (r *Report) applyComments() {
	comments := map[string]map[int][]comment{}
	for _, file := range r.Files {
		if file.notes != nil && file.notes.comments != nil {
			comments[file.Path] = file.notes.comments
		}
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool {
		for _, c := range comments[f.Path][f.Line] {
			if f.isOf(c.rules) {
				r.Ignored = append(r.Ignored, Ignored{f, c.reason})
				return true
			}
		}
		return false
	})
}

// IsRule reports whether a text has the form of a rule's name, with or without its format.
func IsRule(text string) bool { return ruleName().MatchString(text) }
