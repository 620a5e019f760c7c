package makefile

import (
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/stack"
)

// A rule is a target of Make's, or a recipe of just's.
type rule struct{ needs, lines []string }

var (
	assignment = lazy.Regexp(`^(?:export +)?([A-Za-z_]\w*)\s*(?::=|::=|\?=|=)\s*(.*)`)
	reference  = lazy.Regexp(`\$[({](\w+)[)}]|\{\{\s*(\w+)\s*\}\}`)
)

// recipe returns the lines that make or just runs for its targets, and for all that those need.
func recipe(call stack.Call) (r stack.Recipe, known bool) {
	files := names()
	if call.Program == "just" {
		files = []string{"justfile", "Justfile", ".justfile"}
	} else if call.Program != "make" {
		return r, false
	}
	folder, named := call.Value("-C", "--directory"), call.Value("-f", "--file", "--justfile")
	call.Dir = call.Path(folder)
	if named == "" {
		named = stack.Project{Files: call.Files, Dir: call.Dir}.First(files...)
	}
	rules, first := parse(withIncludes(call, call.Files.Read(call.Path(named))))
	targets := slices.DeleteFunc(call.Operands(), func(word string) bool {
		return word == folder || word == named || stack.MatchAny(word, "*=*", "[0-9]*")
	})
	if len(targets) == 0 {
		targets = []string{first}
	}
	r.Name = strings.Join(targets, " ")
	// A target that is not found may do anything.
	known = !slices.ContainsFunc(targets, func(target string) bool { return rules[target] == nil })
	for i := 0; known && i < len(targets); i++ {
		for _, needed := range rules[targets[i]].needs {
			if rules[needed] != nil && !slices.Contains(targets, needed) {
				targets = append(targets, needed)
			}
		}
		for _, line := range rules[targets[i]].lines {
			r.Scripts = append(r.Scripts, stack.Script{Dir: call.Dir, Text: line})
		}
	}
	return r, known
}

func withIncludes(call stack.Call, text string) string {
	var whole strings.Builder
	whole.WriteString(text)
	for line := range strings.Lines(text) {
		if words := strings.Fields(line); len(words) > 1 && stack.MatchAny(words[0], "include", "-include", "import") {
			for _, file := range words[1:] {
				whole.WriteString("\n" + call.Files.Read(call.Path(strings.Trim(file, `"'`))))
			}
		}
	}
	return whole.String()
}

// parse returns the rules with their variables filled in, and the name of the first.
func parse(text string) (rules map[string]*rule, first string) {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\\\n", " ")
	values := map[string]string{"MAKE": "make"}
	for line := range strings.Lines(text) {
		if match := assignment().FindStringSubmatch(line); match != nil && values[match[1]] == "" {
			values[match[1]] = strings.Trim(match[2], `"' `)
		}
	}
	rules = map[string]*rule{}
	var current []*rule
	for line := range strings.Lines(text) {
		line = fill(line, values)
		heads, needs, isRule := strings.Cut(line, ":")
		switch {
		case strings.HasPrefix(line, "\t") || strings.HasPrefix(line, " "):
			for _, r := range current {
				r.lines = append(r.lines, strings.TrimSpace(strings.TrimLeft(line, " \t@-+")))
			}
		case isRule && !strings.HasPrefix(needs, "=") && !strings.HasPrefix(line, "#"):
			current = nil
			needs, _, _ = strings.Cut(needs, "#")
			for name := range strings.FieldsSeq(strings.TrimPrefix(heads, "@")) {
				if rules[name] == nil {
					rules[name] = &rule{}
				}
				rules[name].needs = append(rules[name].needs, strings.Fields(needs)...)
				current = append(current, rules[name])
				if first == "" && !strings.HasPrefix(name, ".") {
					first = name
				}
			}
		}
	}
	return rules, first
}

func fill(line string, values map[string]string) string {
	const deepest = 3
	for range deepest {
		line = reference().ReplaceAllStringFunc(line, func(whole string) string {
			if value, known := values[strings.Trim(whole, "$(){} ")]; known {
				return value
			}
			return whole
		})
	}
	return strings.ReplaceAll(line, "$$", "$")
}
