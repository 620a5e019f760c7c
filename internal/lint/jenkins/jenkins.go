// Package jenkins lints Jenkinsfiles: the brackets and quotes of any, and the rules of a declarative pipeline.
// Steps and options that it does not know are taken to come from plugins.
package jenkins

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
)

var fileName = lazy.Regexp(`^Jenkinsfile([._-][\w-]+)?$|\.[jJ]enkinsfile$`)

// Format returns the format of Jenkinsfiles.
func Format() lint.Format {
	return lint.Format{
		Name: "jenkinsfile",
		Named: func(name string) bool {
			return strings.Contains(name, "enkinsfile") && fileName().MatchString(path.Base(name)) &&
				!lint.HasSuffix(name, ".md", ".txt", ".j2", ".tmpl", ".tpl", ".template", ".go", ".py", ".js", ".ts")
		},
		Check: check,
	}
}

type checker struct {
	*lint.File
	// parallel is true within a parallel or matrix block, and inStage within any stage.
	parallel, inStage bool
}

func check(f *lint.File) {
	l := lexer{file: f, rest: f.Text, line: 1}
	top := token{inner: l.tokens("")}
	if l.failed {
		return
	}
	c, seen := checker{File: f}, map[string]bool{}
	for _, s := range statements(&top) {
		switch {
		case s.name == "pipeline" && !s.isBare():
			c.once(seen, s, "pipeline")
			if c.needBlock(s) {
				c.checkSections(s, []string{
					"agent", "stages", "environment", "options", "parameters", "triggers", "tools", "libraries", "post",
				}, "agent", "stages")
			}
		case s.name != "":
			c.checkNotWithin(s)
		}
	}
}

func (c checker) checkNotWithin(outer statement) {
	for _, s := range statements(outer.body) {
		if s.name == "pipeline" &&
			slices.ContainsFunc(statements(s.body), func(section statement) bool { return section.name == "stages" }) {
			c.Error(s.line, "misplaced", "pipeline cannot stand within "+outer.name,
				"move it to the top, and put the wrapper in options")
		} else if s.name != "" {
			c.checkNotWithin(s)
		}
	}
}

func (c checker) once(seen map[string]bool, s statement, what string) {
	if seen[what] {
		c.Error(s.line, "duplicate", what+" is given twice", "merge or rename them")
	}
	seen[what] = true
}

func (c checker) needBlock(s statement) bool {
	if s.body == nil {
		c.Error(s.line, "syntax", s.name+" needs a block", "write "+s.name+" { … }")
	}
	return s.body != nil
}

// requireStatements returns the statements of a block that must have some.
func (c checker) requireStatements(s statement) []statement {
	inner := statements(s.body)
	if c.needBlock(s) && len(inner) == 0 {
		c.Error(s.line, "missing-field", s.name+" is empty", "fill it in, or remove it")
	}
	return inner
}

// checkCallTo reports a statement that is not a call to one of the names.
func (c checker) checkCallTo(s statement, parent string, names ...string) bool {
	if !slices.Contains(names, s.name) {
		c.Error(s.line, "unknown-field", fmt.Sprintf("%s cannot hold %q", parent, s.tokens[0].value),
			c.Suggest(s.tokens[0].value, slices.Values(names), "it takes "+shape.Either(names)))
	}
	return slices.Contains(names, s.name)
}

// checkSections checks a block that takes each of some sections at most once, and returns those that it has.
func (c checker) checkSections(parent statement, allowed []string, required ...string) map[string]bool {
	seen := map[string]bool{}
	for _, s := range statements(parent.body) {
		if c.checkCallTo(s, parent.name, allowed...) {
			c.once(seen, s, s.name)
			c.checkSection(s)
		}
	}
	for _, name := range required {
		if !seen[name] {
			c.Error(parent.line, "missing-field", parent.name+" needs "+name, "add "+name)
		}
	}
	return seen
}

func (c checker) checkSection(s statement) {
	switch s.name {
	case "agent":
		c.checkAgent(s)
	case "stages":
		c.checkStages(s)
	case "parallel", "matrix":
		if c.parallel {
			c.Error(s.line, "misplaced", s.name+" cannot stand within another parallel or matrix", "use stages here")
		}
		c.parallel = true
		if s.name == "parallel" {
			c.checkStages(s)
		} else {
			c.checkMatrix(s)
		}
	case "steps":
		c.checkSteps(c.requireStatements(s), true)
	case "post":
		c.checkPost(s)
	case "environment":
		c.checkEnvironment(s)
	case "options", "parameters", "triggers":
		c.checkDeclarations(s)
	case "tools":
		c.checkTools(s)
	case "libraries":
		for _, library := range c.requireStatements(s) {
			c.checkCallTo(library, s.name, "lib")
		}
	case "when":
		c.checkWhen(s)
	case "input":
		if c.needBlock(s) {
			c.checkSections(s,
				[]string{"message", "id", "ok", "cancel", "submitter", "submitterParameter", "parameters"}, "message")
		}
	case "failFast":
		if !s.named("").isBool() {
			c.Error(s.line, "invalid-value", "failFast takes true or false", "write failFast true")
		}
	}
}

func (c checker) checkStages(parent statement) {
	bodies := []string{"steps", "stages", "parallel", "matrix"}
	c.inStage = true
	names := map[string]bool{}
	for _, s := range c.requireStatements(parent) {
		if !c.checkCallTo(s, parent.name, "stage") {
			continue
		}
		if name, ok := s.named("name").literal(); ok && name != "" {
			c.once(names, s, fmt.Sprintf("the stage %q", name))
		} else {
			c.Error(s.line, "missing-field", "a stage needs a name in plain quotes", "write stage('Build')")
		}
		if !c.needBlock(s) {
			continue
		}
		has := c.checkSections(s,
			append(bodies, "agent", "environment", "options", "tools", "when", "input", "post", "failFast"))
		if given := slices.DeleteFunc(slices.Clone(bodies), func(name string) bool {
			return !has[name]
		}); len(given) != 1 {
			c.Error(s.line, "conflict", "a stage needs exactly one of "+shape.Either(bodies),
				"put its steps in steps { … }")
		}
		if (has["parallel"] || has["matrix"]) && (has["agent"] || has["tools"]) {
			c.Error(s.line, "conflict", "a stage with parallel or matrix cannot have agent or tools",
				"move them to the stages within")
		}
	}
}

func (c checker) checkPost(post statement) {
	seen := map[string]bool{}
	for _, s := range c.requireStatements(post) {
		if c.checkCallTo(s, "post", "always", "changed", "fixed", "regression", "aborted", "failure", "success",
			"unstable", "unsuccessful", "notBuilt", "cleanup") {
			c.once(seen, s, s.name)
			c.checkSteps(c.requireStatements(s), false)
		}
	}
}

func (c checker) checkMatrix(matrix statement) {
	if !c.needBlock(matrix) {
		return
	}
	c.checkSections(matrix, []string{
		"axes", "excludes", "stages", "agent", "environment", "options", "tools", "when", "input", "post",
	}, "axes", "stages")
	for _, s := range statements(matrix.body) {
		switch s.name {
		case "axes":
			c.checkAxes(s, "values")
		case "excludes":
			for _, exclude := range c.requireStatements(s) {
				if c.checkCallTo(exclude, s.name, "exclude") {
					c.checkAxes(exclude, "values", "notValues")
				}
			}
		}
	}
}

func (c checker) checkAxes(parent statement, lists ...string) {
	names := map[string]bool{}
	for _, axis := range c.requireStatements(parent) {
		if !c.checkCallTo(axis, parent.name, "axis") || !c.needBlock(axis) {
			continue
		}
		if has := c.checkSections(axis, append([]string{"name"}, lists...), "name"); has["values"] == has["notValues"] {
			c.Error(axis.line, "missing-field", "an axis needs one list of values", "add values 'a', 'b'")
		}
		for _, s := range statements(axis.body) {
			values := map[string]bool{}
			if len(s.args) == 0 {
				c.Error(s.line, "missing-field", s.name+" has no value", "give one in quotes")
			}
			for _, arg := range s.args {
				switch value, ok := arg.literal(); {
				case !ok && !arg.is(number) && !arg.isBool():
					c.Error(s.line, "invalid-value", "an axis takes only plain text", "use single quotes")
				case s.name != "name":
					c.once(values, s, fmt.Sprintf("the value %q", arg.value[0].value))
				case !identifier().MatchString(value):
					c.Error(s.line, "invalid-value", fmt.Sprintf("%q is not a variable's name", value),
						"use letters, digits and underscores")
				default:
					c.once(names, s, "the axis "+value)
				}
			}
		}
	}
}
