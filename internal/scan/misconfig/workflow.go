package misconfig

import (
	"cmp"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/actions"
	"temper/internal/lint/yml"
	"temper/internal/scan"
)

var (
	expression = lazy.Regexp(`(?s)\$\{\{(.*?)\}\}`)
	// untrustedFields matches the parts of an event that whoever opens an issue or a pull request can
	// fill with any text.
	untrustedFields = lazy.Regexp(
		`(?i)\bgithub\.(?:head_ref|event\.[\w.*\[\]]*?\b(?:title|body|message|page_name|head_branch|` +
			`display_title|head\.(?:ref|label)|(?:author|committer)\.(?:name|email)|head\.repo\.default_branch))\b`)
	// test matches what turns such text into true or false before it is used.
	test     = lazy.Regexp(`(?i)(?:contains|startsWith|endsWith)\([^()]*\)|[\w.]+\s*[!=]=\s*(?:'[^']*'|[\w.]+)`)
	variable = lazy.Regexp(`(?i)(?:^|[^\w.])env(?:\.|\[\s*')([\w-]+)`)
	pullHead = lazy.Regexp(
		`(?i)pull_request\.(?:head\.(?:sha|ref)|merge_commit_sha)|` +
			`github\.head_ref|refs/pull/|workflow_run\.head_(?:sha|branch)`)
)

func workflow(f *lint.File) {
	for _, document := range documents(f) {
		// These events run with the repository's secrets, whoever caused them.
		privileged := []string{
			"pull_request_target", "workflow_run", "issues", "issue_comment", "discussion", "discussion_comment",
		}
		trusted := false
		for _, on := range document.OneOrMore("on") {
			trusted = trusted ||
				slices.ContainsFunc(append(slices.Collect(on.Keys()), on.Text()), func(event string) bool {
					return slices.Contains(privileged, event)
				})
		}
		if document.Text("permissions") == "write-all" {
			report(f, scan.Medium, document.At("permissions"), "write-all",
				"every job may write to all of the repository", "grant each job what it needs")
		}
		everywhere := (&scope{}).with(document)
		steps(f, document.List("runs", "steps"), everywhere, trusted)
		for _, job := range document.Entries("jobs") {
			steps(f, actions.Steps(job.Value), everywhere.with(job.Value), trusted)
		}
	}
}

func steps(f *lint.File, all []*yml.Node, job *scope, trusted bool) {
	for i, step := range all {
		env := job.with(step)
		env.injections(f, step.Get("run"), trusted)
		if strings.HasPrefix(step.Text("uses"), "actions/github-script@") {
			env.injections(f, step.Get("with", "script"), trusted)
		}
		if trusted && strings.HasPrefix(step.Text("uses"), "actions/checkout@") &&
			pullHead().MatchString(step.Text("with", "ref")) && i+1 < len(all) {
			report(f, scan.Critical, step.At("with", "ref"), "untrusted-checkout",
				"a stranger's code is checked out where the repository's secrets are at hand",
				"build it on pull_request, which has none")
		}
	}
}

// A scope is the variables of a workflow, job or step, each with the stranger's text that it holds, if any.
type scope struct {
	outer *scope
	holds map[string]string
}

func (s *scope) with(n *yml.Node) *scope {
	inner := &scope{s, map[string]string{}}
	for _, entry := range n.Entries("env") {
		inner.holds[strings.ToLower(entry.Key)] = cmp.Or(s.untrustedIn(entry.Value.Text())...)
	}
	return inner
}

func (s *scope) held(name string) string {
	if source, set := s.holds[strings.ToLower(name)]; set || s.outer == nil {
		return source
	}
	return s.outer.held(name)
}

// untrustedIn names a stranger's text for each of the expressions that yields some.
func (s *scope) untrustedIn(text string) []string {
	var names []string
	for _, found := range expression().FindAllStringSubmatch(text, -1) {
		code := test().ReplaceAllString(found[1], "")
		name := untrustedFields().FindString(code)
		for _, used := range variable().FindAllStringSubmatch(code, -1) {
			if source := s.held(used[1]); name == "" && source != "" {
				name = source + ", by way of env." + used[1] + ","
			}
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}

func (s *scope) injections(f *lint.File, script *yml.Node, trusted bool) {
	severity := scan.High
	if trusted {
		severity = scan.Critical
	}
	for _, name := range s.untrustedIn(script.Text()) {
		report(f, severity, script.Line, "script-injection",
			name+" is a stranger's text, and becomes part of a script",
			`pass it in an environment variable, and read that as "$NAME"`)
	}
}
