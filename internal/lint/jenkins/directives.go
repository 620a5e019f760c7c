package jenkins

import (
	"fmt"
	"slices"
	"strings"

	"temper/internal/lazy"
)

var identifier = lazy.Regexp(`^[\pL_][\pL\d_]*$`)

func (c checker) checkAgent(agent statement) {
	if agent.body == nil {
		if arg := agent.named(""); arg.name != "" ||
			!arg.is(word) || !slices.Contains([]string{"any", "none"}, arg.value[0].value) {
			c.Error(agent.line, "invalid-value", "agent takes any, none or a block",
				"write agent any, or agent { label 'linux' }")
		}
		return
	}
	container := []string{
		"label", "args", "registryUrl", "registryCredentialsId", "reuseNode", "customWorkspace",
		"containerPerStageRoot", "retries",
	}
	for i, s := range c.requireStatements(agent) {
		if i > 0 {
			c.Error(s.line, "conflict", "an agent has only one type", "put settings within the type's own block")
		}
		if !c.checkCallTo(s, "agent", "label", "node", "docker", "dockerfile", "dockerContainer", "kubernetes", "ecs",
			"any", "none") {
			continue
		}
		var allowed, required []string
		switch s.name {
		case "label", "node":
			allowed, required = []string{"label", "customWorkspace", "retries"}, []string{"label"}
		case "docker":
			allowed, required = slices.Concat(container, []string{"image", "alwaysPull"}), []string{"image"}
		case "dockerfile":
			allowed = slices.Concat(container, []string{"filename", "dir", "additionalBuildArgs"})
		}
		switch {
		case allowed == nil:
		case s.body != nil:
			c.checkSections(s, allowed, required...)
		case len(s.args) == 0 && s.name != "dockerfile":
			c.Error(s.line, "missing-field", s.name+" needs a value", "give one in quotes")
		}
		for _, setting := range statements(s.body) {
			if name, _ := setting.named("").literal(); setting.name == "filename" && strings.ContainsAny(name, `/\`) {
				c.Warn(setting.line, "invalid-value", "older Jenkins takes no folder in filename",
					"put the folder in dir")
			}
		}
	}
}

func (c checker) checkEnvironment(environment statement) {
	seen := map[string]bool{}
	for _, s := range c.requireStatements(environment) {
		t := s.tokens
		if len(t) < 3 || !t[1].is(symbol, "=") || t[0].kind != word || !identifier().MatchString(t[0].value) {
			c.Error(s.line, "syntax", "environment takes only NAME = value",
				"name it with letters, digits and underscores, and move other code into a script block")
			continue
		}
		c.once(seen, s, t[0].value)
		value := t[2:]
		isVariable := !slices.ContainsFunc(value, func(t token) bool { return t.kind != word && !t.is(symbol, ".") }) &&
			!slices.Contains([]string{"true", "false", "null"}, value[0].value)
		if isVariable || hasBareDollar(value) || slices.ContainsFunc(value[1:], func(t token) bool {
			return t.kind == symbol && !slices.Contains([]string{"+", ".", "?."}, t.value)
		}) {
			c.Error(s.line, "invalid-value", "the value of "+t[0].value+" must be text or a call",
				`put it in quotes, as in "${…}"`)
		}
	}
}

func hasBareDollar(tokens []token) bool {
	return len(tokens) > 1 && tokens[0].is(word, "$") && tokens[1].is(group, "{")
}

func (c checker) checkTools(tools statement) {
	known := []string{
		"maven", "jdk", "gradle", "ant", "git", "jgit", "jgitapache", "nodejs", "go", "dockerTool", "terraform",
		"msbuild", "dotnetsdk", "groovy", "allure", "sbt", "ansible", "cmake", "jfrog", "snyk",
	}
	for _, s := range c.requireStatements(tools) {
		if s.name == "" || len(s.args) != 1 || s.body != nil {
			c.Error(s.line, "syntax", "a tool is a type and the name of its installation", "write it like maven 'M3'")
		} else if !slices.Contains(known, s.name) {
			c.Warn(s.line, "unknown-field", fmt.Sprintf("the tool %q needs a plugin", s.name),
				c.Suggest(s.name, slices.Values(known), "check that Jenkins has it"))
		}
	}
}

// checkDeclarations checks options, parameters and triggers.
func (c checker) checkDeclarations(parent statement) {
	parameters := []string{"string", "text", "booleanParam", "choice", "password"}
	triggers := []string{"cron", "pollSCM", "upstream"}
	jobOptions := []string{
		"buildDiscarder", "disableConcurrentBuilds", "disableResume", "overrideIndexTriggers",
		"parallelsAlwaysFailFast", "preserveStashes", "quietPeriod", "skipStagesAfterUnstable",
	}
	steps := []string{
		"echo", "sh", "bat", "script", "node", "stage", "parallel", "properties", "withEnv", "tool", "pipelineTriggers",
		"parameters",
	}
	misplaced := map[string][]string{
		"options": slices.Concat(parameters, triggers), "parameters": slices.Concat(jobOptions, triggers),
		"triggers": slices.Concat(jobOptions, parameters),
	}[parent.name]
	if c.inStage && parent.name == "options" {
		misplaced = append(misplaced, jobOptions...)
	}
	seen := map[string]bool{}
	for _, s := range c.requireStatements(parent) {
		switch {
		case s.name == "" || s.isBare() || s.body != nil:
			c.Error(s.line, "syntax", parent.name+" takes only calls, with no block",
				"write it like name(key: 'value')")
		case slices.Contains(misplaced, s.name), slices.Contains(steps, s.name):
			c.Error(s.line, "misplaced", s.name+" does not belong in these "+parent.name, "move it to its own section")
		default:
			c.checkCall(s, "")
			if parent.name != "parameters" && !strings.HasPrefix(s.name, "with") {
				c.once(seen, s, s.name)
			}
		}
	}
}

func (c checker) checkWhen(when statement) {
	conditions := slices.DeleteFunc(c.requireStatements(when), func(s statement) bool {
		return slices.Contains([]string{"beforeAgent", "beforeInput", "beforeOptions"}, s.name)
	})
	if len(conditions) == 0 && len(statements(when.body)) > 0 {
		c.Error(when.line, "missing-field", when.name+" has no condition", "add one, or remove it")
	} else if when.name == "not" && len(conditions) > 1 {
		c.Error(when.line, "conflict", "not takes one condition", "group them with anyOf or allOf")
	}
	for _, s := range conditions {
		switch {
		case !c.checkCallTo(s, when.name, "branch", "buildingTag", "changelog", "changeset", "changeRequest",
			"environment", "equals", "expression", "tag", "not", "allOf", "anyOf", "triggeredBy", "isRestartedRun"):
		case slices.Contains([]string{"not", "allOf", "anyOf"}, s.name):
			c.checkWhen(s)
			if len(s.args) > 0 {
				c.Error(s.line, "arguments", s.name+" takes no arguments", "put the conditions in its block")
			}
		case s.name == "expression":
			c.needBlock(s)
		case s.body != nil:
			c.Error(s.line, "syntax", s.name+" takes no block", "give it arguments")
		default:
			c.checkCall(s, "when ")
		}
	}
}

// checkSteps checks a block of steps. The parallel step is allowed only where it is the whole of a stage.
func (c checker) checkSteps(steps []statement, isStage bool) {
	for _, s := range steps {
		switch {
		case s.name == "" || s.isBare():
			c.Error(s.line, "syntax", "this is Groovy, and not a step", "put it within script { … }")
		case s.name == "script":
			c.needBlock(s)
		case slices.Contains([]string{"stage", "properties"}, s.name),
			s.name == "parallel" && (!isStage || len(steps) > 1):
			c.Error(s.line, "misplaced", s.name+" cannot be a step here",
				"use its section, or put it within script { … }")
		case s.name == "parallel":
			c.checkBranches(s)
		case s.body != nil &&
			slices.Contains([]string{"steps", "post", "when", "environment", "agent", "stages"}, s.name):
			c.Error(s.line, "misplaced", s.name+" is a section, and not a step", "move it out of steps")
		default:
			c.checkCall(s, "")
			c.checkSteps(statements(s.body), false)
		}
	}
}

func (c checker) checkBranches(parallel statement) {
	if len(parallel.args) == 0 {
		c.Error(parallel.line, "missing-field", "the parallel step has no branches",
			"for parallel stages, put parallel in the place of steps")
	}
	seen := map[string]bool{}
	for _, arg := range parallel.args {
		switch {
		case arg.name == "" || arg.name == "failFast" && arg.isBool():
		case arg.is(group) && arg.value[0].value == "{":
			c.once(seen, parallel, fmt.Sprintf("the branch %q", arg.name))
			c.checkSteps(c.requireStatements(statement{
				name: "the branch " + arg.name, line: parallel.line, body: &arg.value[0],
			}), false)
		default:
			c.Error(parallel.line, "invalid-value", fmt.Sprintf("the branch %q is not a block", arg.name),
				"write name: { … }")
		}
	}
}
