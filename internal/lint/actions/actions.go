// Package actions lints GitHub Actions workflows with actionlint, and sorts what GitHub refuses from what is only
// advice. It adds the syntax that is newer than actionlint, what steps refer to, and actions' own metadata.
package actions

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"

	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

// longestExpression is GitHub's own limit.
const longestExpression = 21000

// Format returns the format of workflows.
func Format() lint.Format {
	return lint.Format{
		Name: "github-actions",
		Named: func(name string) bool {
			return lint.HasSuffix(name, yml.Extensions()...) &&
				strings.HasSuffix("/"+path.Dir(name), "/.github/workflows")
		},
		Extensions: yml.Extensions(),
		Recognises: func(f *lint.File) bool {
			// Gitea and Forgejo have a syntax of their own.
			isGitHubs := !lint.HasSuffix(path.Dir(f.Path), ".gitea/workflows", ".forgejo/workflows")
			return isGitHubs && yml.HasKey(f.Text, "jobs") &&
				yml.HasKey(f.Text, "on") && strings.Contains(f.Text, "runs-on:") && !yml.IsTemplate(f.Text)
		},
		Check: check,
	}
}

func check(f *lint.File) {
	documents, ok := yml.Parse(f, lint.Error)
	if !ok || slices.ContainsFunc(documents, func(root *yml.Node) bool { return !withinLimits(f, root) }) {
		return
	}
	newer := newerSyntax{file: f, lines: strings.Split(f.Text, "\n"), known: map[int][]string{}}
	for _, root := range documents {
		newer.check(root)
		checkVersions(f, root)
	}
	workflow, faults := actionlint.Parse([]byte(strings.Join(newer.lines, "\n")))
	if workflow != nil {
		// Without a project, these caches read nothing from disk.
		actions, workflows := actionlint.NewLocalActionsCache(nil,
			nil), actionlint.NewLocalReusableWorkflowCache(nil, "", nil)
		rules := []actionlint.Rule{
			actionlint.NewRuleMatrix(), actionlint.NewRuleCredentials(), actionlint.NewRuleShellName(),
			actionlint.NewRuleRunnerLabel(),
			actionlint.NewRuleEvents(), actionlint.NewRuleJobNeeds(), actionlint.NewRuleAction(actions),
			actionlint.NewRuleEnvVar(),
			actionlint.NewRuleID(), actionlint.NewRuleGlob(), actionlint.NewRulePermissions(),
			actionlint.NewRuleWorkflowCall(f.Path, workflows),
			actionlint.NewRuleExpression(actions, workflows), actionlint.NewRuleDeprecatedCommands(),
			actionlint.NewRuleIfCond(),
		}
		visitor := actionlint.NewVisitor()
		for _, rule := range rules {
			visitor.AddPass(rule)
		}
		if err := visitor.Visit(workflow); err != nil {
			f.Fail(err)
		}
		for _, rule := range rules {
			faults = append(faults, rule.Errs()...)
		}
		if slices.ContainsFunc(faults, func(fault *actionlint.Error) bool { return fault.Kind == "expression" }) {
			for _, fault := range hiddenFaults(workflow, actionlint.NewRuleExpression(actions, workflows)) {
				if breaksExpression(fault) {
					faults = append(faults, fault)
				}
			}
		}
	}
	for _, fault := range faults {
		if !newer.explains(fault) && !reportDangling(f, fault, newer.lines) {
			report(f, fault)
		}
	}
	for _, root := range documents {
		checkCalls(f, root)
		checkJobs(f, root)
		checkDefaults(f, root)
	}
}

func withinLimits(f *lint.File, root *yml.Node) bool {
	within := true
	root.Walk(func(n *yml.Node) {
		expressions := strings.Split(n.Value, "${{")[1:]
		if n.Has("if") {
			expressions = append(expressions, n.Text("if"))
		}
		for _, expression := range expressions {
			expression, _, _ = strings.Cut(expression, "}}")
			if f.TooDeep(n.Line, expression) {
				within = false
			} else if len(expression) > longestExpression {
				within = false
				f.Refuse(n.Line, fmt.Sprintf("an expression is longer than the limit of %d characters",
					longestExpression))
			}
		}
	})
	return within
}

func mentions(fault *actionlint.Error, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(fault.Message, phrase) })
}

// breaksExpression reports a fault that GitHub refuses. It parses expressions and knows its contexts and functions.
// The rest it works out as an empty value.
func breaksExpression(fault *actionlint.Error) bool {
	return mentions(fault, "unexpected ", "parser did not reach", "undefined variable", "undefined function",
		"is not allowed here", "number of arguments")
}

func report(f *lint.File, fault *actionlint.Error) {
	says := func(phrases ...string) bool { return mentions(fault, phrases...) }
	// Inputs are checked with those of local actions.
	if fault.Kind == "action" && says("is not defined in action", "which is required by action") {
		return
	}
	rule, fatal := fault.Kind, false
	switch fault.Kind {
	case "syntax-check":
		if says(" is duplicated in ") && says("previously defined") {
			return
		}
		rule, fatal = "syntax", !says("anchor \"", "string should not be empty",
			`"needs" section should not be empty`) || says("not defined")
	case "events":
		fatal = !says("too frequently", "is also required", "is duplicated in options")
	case "runner-label":
		fatal = says(`label "" `)
	case "job-needs":
		fatal = !says("duplicates in")
	case "id", "permissions", "workflow-call", "shell-name":
		fatal = true
	case "glob":
		fatal = !says("invalid for branch and tag names", "leading and trailing spaces", "are not allowed in glob path")
	case "action":
		fatal = says("invalid format", "URI for Docker", "tag of Docker")
	case "expression":
		fatal = breaksExpression(fault)
		if says("potentially untrusted") {
			rule = "injection"
		}
	}
	severity := lint.Warning
	if fatal {
		severity = lint.Error
	}
	message, hint, _ := strings.Cut(fault.Message, ". ")
	if fault.Kind == "runner-label" {
		hint = "use a label such as ubuntu-latest, unless this is one of your own runners"
	}
	f.Report(severity, fault.Line, rule, message, cmp.Or(hint,
		"see the workflow syntax at https://docs.github.com/actions/reference/workflows-and-actions/workflow-syntax"))
}

// checkCalls checks the jobs that call another workflow.
func checkCalls(f *lint.File, root *yml.Node) {
	for _, job := range root.Entries("jobs") {
		uses := job.Value.Get("uses")
		if file, _, _ := strings.Cut(uses.Text(), "@"); file != "" && !lint.HasSuffix(file, yml.Extensions()...) {
			shape.Invalid(f, uses, "a workflow", "name a .yml or .yaml file in .github/workflows")
		}
	}
}

func checkDefaults(f *lint.File, root *yml.Node) {
	for _, input := range root.Entries("on", "workflow_dispatch", "inputs") {
		value, want := input.Value.Get("default"), map[string]yml.Kind{
			"boolean": yml.Bool, "string": yml.String,
		}[input.Value.Text("type")]
		if want != "" && value.IsScalar() && !value.Is(want) {
			f.Warn(value.Line, "events", fmt.Sprintf("the default of %s is not of its type", input.Key),
				"give it "+string(want))
		}
	}
}
