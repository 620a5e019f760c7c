// Package gotemplate parses the Go templates that some formats hold, and never runs them.
package gotemplate

import (
	"strconv"
	"strings"
	"text/template/parse"

	"temper/internal/lazy"
	"temper/internal/lint"
)

// Functions is a set of function names, in the form that the parser takes.
type Functions map[string]any

// With returns Go's own functions and those in a list that spaces separate.
func With(names string) Functions {
	all := Functions{}
	for name := range strings.FieldsSeq(
		"and or not call html index slice js len print printf println urlquery eq ne lt le gt ge " + names) {
		all[name] = true
	}
	return all
}

var (
	blockEdge  = lazy.Regexp(`\{\{-?\s*(if|range|with|define|block|else\s+(?:if|with)|end)\b`)
	parseError = lazy.Regexp(`(?s)^template: [^:]*:(\d+): (.*)`)
)

// Parse returns the tree of a text that starts at a line, and adds what it defines to defined.
// If it cannot, it reports why and returns nil.
func Parse(f *lint.File, line int, text string, functions Functions, defined map[string]*parse.Tree) *parse.Tree {
	if f.TooDeep(line, text) || tooDeep(f, line, text) {
		return nil
	}
	tree, err := parse.New("").Parse(text, "", "", defined, functions)
	if err == nil {
		return tree
	}
	message := err.Error()
	if found := parseError().FindStringSubmatch(message); found != nil {
		offset, _ := strconv.Atoi(found[1])
		line, message = line+offset-1, found[2]
	}
	f.Error(line, "template", "the template does not parse: "+message,
		"check its function names, and that each {{ and each if has its end")
	return nil
}

func tooDeep(f *lint.File, line int, text string) bool {
	// Each open block holds one level, and one more for each else-if.
	var open []int
	depth := 0
	for _, edge := range blockEdge().FindAllStringSubmatchIndex(text, -1) {
		switch word, last := text[edge[2]:edge[3]], len(open)-1; {
		case word == "end" && last >= 0:
			depth, open = open[last], open[:last]
		case strings.HasPrefix(word, "else"):
			depth++
		case word != "end":
			depth, open = depth+1, append(open, depth)
		}
		if depth > lint.MaxDepth {
			f.RefuseDepth(line + strings.Count(text[:edge[0]], "\n"))
			return true
		}
	}
	return false
}
