// Package makefile lints GNU Makefiles by reading them. Even make -n would run their $(shell) calls.
package makefile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
)

var (
	assignment = lazy.Regexp(`^(?:(?:export|override|private)\s+)*([^\s:#=]+?)\s*(=|:{1,3}=|[+?!]=)`)
	definition = lazy.Regexp(`^(?:(?:export|override|private)\s+)*define(\s|$)`)
	comparison = lazy.Regexp(`^(\(.*,.*\)|("[^"]*"|'[^']*')\s*("[^"]*"|'[^']*'))`)
	// foreign matches the directives of BSD make and NMAKE, and a change to what starts a recipe.
	foreign   = lazy.Regexp(`(?mi)^(\.\s*(if|include|for)\b|!\s*(if|include)|\.RECIPEPREFIX)`)
	reference = lazy.Regexp(`\$[({](\w+)[)}:]`)
	// deferred matches what may keep a reference from being expanded.
	deferred      = lazy.Regexp(`\$\$|\$[({](eval|if|or|and)\s`)
	shellVariable = lazy.Regexp(`\$[A-Za-z]\w+`)
	message       = lazy.Regexp(`^\$[({](info|warning|error)\s`)
)

// Format returns the format of Makefiles.
func Format() lint.Format {
	return lint.Format{
		Name: "makefile",
		Named: func(name string) bool {
			return slices.Contains(fileNames(), path.Base(name)) || strings.HasSuffix(name, ".mk")
		},
		Check: check,
	}
}

// A reader follows make's own way through a file.
type reader struct {
	*lint.File
	line int
	// conditionals holds the line of each that is open, and sawElse whether its last branch has begun.
	conditionals []int
	sawElse      map[int]bool
	defines      []int
	// targets are those of the rule that is open to a recipe. inRule is also true after a line that may expand to one.
	targets []string
	inRule  bool
	colons  map[string]string
	recipes map[string]int
	uses    map[string]int
	// cycles holds the line of each variable that refers to itself, until it is assigned anew.
	cycles map[string]int
	goals  Goals
}

func check(f *lint.File) { checkPrerequisites(f, readFile(f).needs) }

func readFile(f *lint.File) Goals {
	if f.TooDeep(1, f.Text) || foreign().MatchString(f.Text) {
		return Goals{open: true}
	}
	r := &reader{
		File: f, sawElse: map[int]bool{}, colons: map[string]string{}, recipes: map[string]int{},
		uses: map[string]int{}, cycles: map[string]int{},
	}
	for _, found := range reference().FindAllStringSubmatch(f.Text, -1) {
		r.uses[found[1]]++
	}
	var joined strings.Builder
	number := 0
	for line := range strings.SplitSeq(f.Text+"\n", "\n") {
		number++
		if joined.Len() == 0 {
			r.line = number
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			joined.WriteString(line[:len(line)-1] + " ")
			continue
		}
		r.read(joined.String() + line)
		if len(r.conditionals)+len(r.defines) > lint.MaxDepth {
			f.RefuseDepth(r.line)
			return Goals{open: true}
		}
		joined.Reset()
	}
	for closer, open := range map[string][]int{"endif": r.conditionals, "endef": r.defines} {
		if len(open) > 0 {
			f.Error(open[len(open)-1], "syntax", "this has no "+closer, "add "+closer)
		}
	}
	for name, line := range r.cycles {
		f.Error(line, "cycle", name+" refers to itself", "use += or :=")
	}
	return r.goals
}

// fail reports an error. Within a conditional make may never read the line, but it would fail if it did.
func (r *reader) fail(message, hint string) { r.Error(r.line, "syntax", message, hint) }

func (r *reader) read(line string) {
	indented := strings.HasPrefix(line, "\t")
	outline, text, closed := outlineOf(line, !indented || !r.inRule)
	word, rest := firstWord(text)
	directives := []string{
		"include", "-include", "sinclude", "export", "unexport", "override", "undefine", "vpath", "load", "-load",
	}
	switch {
	case len(r.defines) > 0:
		if word == "endef" && !indented {
			r.defines = r.defines[:len(r.defines)-1]
		} else if word == "define" && !indented {
			r.defines = append(r.defines, r.line)
		}
	case indented && r.inRule:
		r.recipe(closed)
		if found := shellVariable().FindString(strings.ReplaceAll(line, "$$", "")); found != "" &&
			!strings.HasPrefix(text, "#") {
			r.WarnBroken(r.line, "syntax", "make reads only the first letter of "+found,
				"write $"+found+" for the shell's")
		}
	case text == "":
	case assignment().MatchString(outline):
		r.assign(outline, text, closed)
	case definition().MatchString(outline):
		r.defines, r.inRule = append(r.defines, r.line), false
	case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef", "else", "endif"}, word):
		r.conditional(word, rest)
	case slices.Contains(directives, word):
		r.inRule = false
		if strings.HasSuffix(word, "include") {
			r.goals.includes = append(r.goals.includes, strings.Fields(rest)...)
		}
	case indented && len(r.conditionals) > 0 && strings.HasPrefix(text, "$"):
		// Make passes over the line unless it takes the branch, where $(error) is meant to stop it anyway.
		if !strings.HasPrefix(text[1:], "(error") && !strings.HasPrefix(text[1:], "{error") {
			r.WarnBroken(r.line, "syntax", "make stops at this tab if it takes the branch", "indent it with spaces")
		}
	case indented:
		r.fail("a recipe starts before any target", "put it under a rule, or indent it with spaces")
	case !closed:
		r.unclosed()
	case strings.Contains(outline, ":"):
		r.rule(outline)
	case strings.Contains(text, "$") && (strings.HasPrefix(text, "$") || !strings.HasPrefix(line, " ") || !r.inRule):
		// It may expand to nothing, or to a rule.
		r.inRule, r.targets = true, nil
		r.goals.open = r.goals.open || !message().MatchString(text)
	case strings.HasPrefix(line, " ") && r.inRule:
		r.fail("missing separator: this recipe is indented with spaces", "start the line with a tab")
	default:
		r.fail("missing separator: this is no rule, assignment or directive",
			"end a target with a colon, and start a recipe with a tab")
	}
}

func firstWord(text string) (word, rest string) {
	if i := strings.IndexAny(text, " \t"); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// outlineOf returns a line with each reference cut down to $, the line itself, both less any comment, and whether its
// references are closed.
func outlineOf(line string, comments bool) (outline, text string, closed bool) {
	var out strings.Builder
	closed = true
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '#' && comments:
			line = line[:i]
		case c == '\\' && i+1 < len(line) && strings.IndexByte("#:", line[i+1]) >= 0:
			out.WriteByte('_')
			i++
		case c == '$' && i+1 < len(line):
			out.WriteByte('$')
			i++
			opener, closer := line[i], map[byte]byte{'(': ')', '{': '}'}[line[i]]
			for depth := 1; closer != 0 && depth > 0; {
				i++
				if i == len(line) {
					closed = false
					break
				}
				switch line[i] {
				case opener:
					depth++
				case closer:
					depth--
				}
			}
		default:
			out.WriteByte(c)
		}
	}
	return strings.TrimSpace(out.String()), strings.TrimSpace(line), closed
}

func (r *reader) unclosed() {
	r.fail("a $( or ${ is not closed", "close it, or write $$ for the shell's dollar sign")
}

func (r *reader) recipe(closed bool) {
	if !closed {
		r.unclosed()
	}
	for _, target := range r.targets {
		if first := r.recipes[target]; first != 0 {
			r.WarnBroken(r.line, "duplicate",
				fmt.Sprintf("this recipe for %s replaces the one at line %d", target, first),
				"merge the two")
		}
		r.recipes[target] = r.line
	}
	r.targets = nil
}

func (r *reader) assign(outline, text string, closed bool) {
	r.inRule = false
	found := assignment().FindStringSubmatch(outline)
	name, operator := found[1], found[2]
	// Make expands what = assigns only when it is used.
	own := strings.Count(text, "$("+name+")") + strings.Count(text, "${"+name+"}")
	switch used := r.uses[name] > own; {
	case !closed && (used || strings.HasPrefix(operator, ":")):
		r.unclosed()
	case operator == "=" && own > 0 && used && !deferred().MatchString(text):
		r.cycles[name] = r.line
	case own == 0 && operator != "+=" && operator != "?=":
		delete(r.cycles, name)
	}
}

func (r *reader) conditional(word, rest string) {
	last := len(r.conditionals) - 1
	switch {
	case strings.HasPrefix(word, "if"):
		r.conditionals = append(r.conditionals, r.line)
	case last < 0:
		r.fail(word+" has no if before it", "remove it")
	case word == "endif":
		r.conditionals = r.conditionals[:last]
	case r.sawElse[r.conditionals[last]]:
		r.fail("the conditional already has an else", "remove one")
	default:
		r.sawElse[r.conditionals[last]] = rest == ""
		word, rest = firstWord(rest)
	}
	if strings.HasSuffix(word, "eq") && !comparison().MatchString(rest) {
		r.fail(word+" needs two things to compare", "write it like "+word+" ($(NAME),value)")
	}
}

func (r *reader) rule(outline string) {
	left, right, _ := strings.Cut(outline, ":")
	right, double := strings.CutPrefix(right, ":")
	right, _, _ = strings.Cut(right, ";")
	r.inRule, r.targets = true, nil
	r.goals.names = append(r.goals.names, strings.Fields(left)...)
	if strings.Contains(right, "=") || strings.ContainsAny(left, "$") {
		return
	}
	for name := range strings.FieldsSeq(right) {
		if !strings.ContainsAny(name, "$%./*|:\\") && !strings.HasPrefix(left, ".") {
			r.goals.needs = append(r.goals.needs, need{name, r.line})
		}
	}
	if pattern, _, static := strings.Cut(right, ":"); static && !strings.ContainsAny(pattern, "%$") {
		r.fail("a rule's second colon needs a pattern with % before it",
			"start a recipe with a tab, or escape the colon")
	}
	if len(r.conditionals) > 0 || strings.Contains(left, "%") {
		return
	}
	colons := ":"
	if double {
		colons = "::"
	}
	for target := range strings.FieldsSeq(left) {
		if earlier := r.colons[target]; earlier != "" && earlier != colons {
			r.fail(target+" has both : and :: rules", "use one kind")
		}
		r.colons[target] = colons
		if !double {
			r.targets = append(r.targets, target)
		}
	}
}
