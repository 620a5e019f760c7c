package prometheus

import (
	"fmt"
	"strings"
	"sync"
	"text/template/parse"

	"github.com/prometheus/prometheus/promql/parser"

	"temper/internal/lint"
	"temper/internal/lint/gotemplate"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

// longestExpression bounds PromQL, whose parser takes time that grows with the square of a chain of operators.
const longestExpression = 32 << 10

var (
	promQL = sync.OnceValue(func() parser.Parser {
		return parser.NewParser(parser.Options{EnableExperimentalFunctions: true})
	})
	templateFunctions = sync.OnceValue(func() gotemplate.Functions {
		return gotemplate.With(
			`query first label value strvalue args reReplaceAll safeHtml match title toUpper toLower graphLink tableLink
			sortByLabel stripPort stripDomain humanize humanize1024 humanizeDuration humanizePercentage ` +
				`humanizeTimestamp toTime toDuration
			now pathPrefix externalURL parseDuration urlQueryEscape tmpl`)
	})
)

func checkGroups(f *lint.File, n *yml.Node) {
	shape.Unique(f, n.List("groups"), "a group", "name")
	for _, group := range n.List("groups") {
		shape.Require(f, group, "a group", "name")
		checkReserved(f, group)
		noEmpty(f, group, "rules")
	}
}

func checkReserved(f *lint.File, n *yml.Node) {
	if name := n.Get("labels", "__name__"); name != nil {
		f.Error(name.Line, "invalid-value", "a rule cannot set the label __name__", "name the series with record")
	}
}

func checkRule(f *lint.File, n *yml.Node) {
	shape.ExactlyOne(f, n, "a rule", "alert record")
	shape.Require(f, n, "a rule", "expr")
	checkReserved(f, n)
	if n.Has("expr") {
		checkExpression(f, n.Get("expr"))
	}
	if n.Has("record") {
		for _, field := range n.Given("for keep_firing_for annotations") {
			if duration(n, field, 0) != 0 || len(n.Entries(field)) > 0 {
				f.Error(n.At(field), "conflict", "a recording rule takes no "+field, "remove it, or make this an alert")
			}
		}
		if strings.ContainsAny(n.Text("record"), "{}") {
			shape.Invalid(f, n.Get("record"), "a metric's name", "put the selector in expr")
		}
		return
	}
	for _, field := range []string{"labels", "annotations"} {
		for _, pair := range n.Entries(field) {
			const variables = "{{$labels := 0}}{{$externalLabels := 0}}{{$externalURL := 0}}{{$value := 0}}"
			if text := pair.Value.Text(); strings.Contains(text, "{{") {
				gotemplate.Parse(f, pair.Value.Line, variables+text, templateFunctions(), map[string]*parse.Tree{})
			}
		}
	}
}

func checkExpression(f *lint.File, n *yml.Node) {
	if len(n.Value) > longestExpression {
		f.Refuse(n.Line, fmt.Sprintf("the expression is longer than the limit of %d KB", longestExpression>>10))
	} else if !f.TooDeep(n.Line, n.Value) {
		if _, err := promQL().ParseExpr(n.Value); err != nil {
			f.Error(n.Line, "promql", "the expression is not valid PromQL: "+err.Error(),
				"check its brackets, function names and ranges")
		}
	}
}
