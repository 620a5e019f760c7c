// Package gitlab lints GitLab CI pipelines: their keywords, and the stages and jobs that they refer to.
package gitlab

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

//go:embed gitlab.shape
var keywords string

var (
	schema = sync.OnceValue(func() *shape.Schema {
		return shape.New(shape.Dialect{
			NullIsAbsent: true, OldBools: true, Opaque: isOpaque, Rules: map[string]shape.Rule{
				"Coverage": shape.Matching(slashed, "a regular expression", "put it between slashes"),
				"Rule":     checkRule,
			},
		}, keywords)
	})
	slashed = lazy.Regexp(`(?s)^\s*/.*/\s*$`)
	// condition matches the tokens of an if, and so finds a bare word or a single =.
	condition = lazy.Regexp(
		`^(\s+|\$\{?\w+\}?|"[^"]*"|'[^']*'|/(\\.|[^/])*/[a-z]*|null|true|false|==|!=|=~|!~|&&|\|\||[()!])*$`)
)

const formatName = "gitlab-ci"

// Format returns the format of pipelines.
func Format() lint.Format {
	return lint.Format{
		Name:  formatName,
		Named: func(name string) bool { return lint.HasSuffix(name, ".gitlab-ci.yml", ".gitlab-ci.yaml") },
		Check: check,
	}
}

func isOpaque(n *yml.Node) bool {
	return n.Tag == "!reference" ||
		strings.HasPrefix(n.Value, "$") && !strings.Contains(n.Value, " ") || strings.Contains(n.Value, "$[[")
}

func checkRule(f *lint.File, n *yml.Node) {
	if text := n.Text("if"); !strings.Contains(text, "$[[") && !strings.Contains(text, "~") {
		shape.Matching(condition, "a valid condition", `write it like $CI_COMMIT_BRANCH == "main"`)(f, n.Get("if"))
	}
	if n.Text("when") == "delayed" {
		shape.Require(f, n, "when: delayed", "start_in")
	}
}

// A pipeline is one file's jobs.
type pipeline struct {
	file   *lint.File
	root   *yml.Node
	stages map[string]int
	// inherited caches each job's keywords with those that it extends.
	inherited map[string]*yml.Node
}

func check(f *lint.File) {
	documents, ok := yml.Parse(f, lint.Warning)
	if len(documents) > 1 && documents[0].Get("spec") != nil {
		documents = documents[1:]
	}
	isTop := slices.Contains([]string{".gitlab-ci.yml", ".gitlab-ci.yaml"}, path.Base(f.Path))
	if len(documents) == 0 {
		if ok && isTop {
			shape.Missing(f, nil, "a pipeline", "a job")
		}
		return
	}
	root := documents[0]
	schema().Check(f, root, "Pipeline", "the pipeline")
	p := newPipeline(f, root)
	globals := []string{
		"stages", "variables", "include", "default", "workflow", "image", "services", "cache", "before_script",
		"after_script",
	}
	var jobs []string
	for _, pair := range root.Pairs {
		if !strings.HasPrefix(pair.Key, ".") &&
			!slices.Contains(globals, pair.Key) {
			jobs = append(jobs, pair.Key)
			p.checkJob(pair.Key, pair.Value)
		}
	}
	checkNames(f, root, jobs, isTop)
	for field, all := range map[string][]string{"needs": jobs, "extends": slices.Collect(root.Keys())} {
		if cycle := shape.Cycle(all, func(name string) (next []string) {
			for _, other := range root.OneOrMore(name, field) {
				next = append(next, localJob(other))
			}
			return next
		}); cycle != nil {
			f.Error(root.At(cycle[0], field), "cycle", field+" goes round in a circle: "+strings.Join(cycle, " -> "),
				"remove one of the links")
		}
	}
}

func newPipeline(f *lint.File, root *yml.Node) pipeline {
	p := pipeline{f, root, map[string]int{".pre": -1, ".post": 1 << 30}, map[string]*yml.Node{}}
	stages := []string{"build", "test", "deploy"}
	if root.Has("stages") {
		stages = nil
		root.Get("stages").Walk(func(n *yml.Node) { stages = append(stages, n.Value) })
	}
	for i, stage := range stages {
		p.stages[stage] = i
	}
	return p
}

// checkNames checks what the jobs refer to. Where a file from elsewhere may supply what is missing, that is a gap.
func checkNames(f *lint.File, root *yml.Node, jobs []string, isTop bool) {
	merged, whole := root, false
	if isTop && !strings.Contains(f.Text, "$[[") {
		merged, whole = withIncludes(f, root)
	}
	p := newPipeline(f, merged)
	if !whole {
		p.file = f.Scratch(formatName, f.Path, f.Text)
	}
	f.Doubt(func() {
		if len(jobs) == 0 && whole && !root.Has("include") {
			shape.Missing(f, root, "a pipeline", "a job")
		}
		for _, name := range jobs {
			p.checkJobNames(name, root.Get(name))
		}
		// GitLab merges the parts of a job that several files have.
	}, func(lint.Finding) bool { return root.Has("include") })
	if !whole {
		for _, open := range p.file.Findings() {
			f.MarkGap(open.Line, open.Message, "GitLab's own lint, since here "+open.Message)
		}
	}
}

// localJob returns the job of this pipeline that an item of needs, dependencies or extends names, or "".
func localJob(n *yml.Node) string {
	if n.Has("project") || n.Has("pipeline") {
		return ""
	}
	return n.Text() + n.Text("job")
}

// job returns a job's keywords, followed by those that it extends.
func (p pipeline) job(name string, depth int) *yml.Node {
	const deepest = 11 // GitLab's own limit.
	if p.inherited[name] == nil {
		job := &yml.Node{Kind: yml.Map, Line: p.root.At(name), Pairs: slices.Clone(p.root.Entries(name))}
		p.inherited[name] = job
		for _, parent := range slices.Backward(p.root.OneOrMore(name, "extends")) {
			if depth > deepest {
				break
			}
			for _, pair := range p.job(parent.Value, depth+1).Pairs {
				if job.Get(pair.Key) == nil {
					job.Pairs = append(job.Pairs, pair)
				}
			}
		}
	}
	return p.inherited[name]
}

func (p pipeline) checkJob(name string, own *yml.Node) {
	f, job := p.file, p.job(name, 0)
	if !own.Is(yml.Map) {
		job = own
	}
	schema().Check(f, job, "Job", "the job "+name)
	if !own.Is(yml.Map) && !own.Is(yml.Null) {
		return
	}
	shape.AtMostOne(f, job, "rules only")
	shape.AtMostOne(f, job, "rules except")
	shape.AtMostOne(f, job, "script trigger run")
	shape.Between(f, job, "parallel", 1, 200)
	checkRule(f, job)
}

func (p pipeline) checkJobNames(name string, own *yml.Node) {
	f, job := p.file, p.job(name, 0)
	if !own.Is(yml.Map) && !own.Is(yml.Null) {
		return
	}
	if len(job.Given("script trigger run")) == 0 {
		shape.Missing(f, own, "the job "+name, "script or trigger")
	}
	stage := cmp.Or(job.Text("stage"), "test")
	if _, known := p.stages[stage]; !known && (job.Get("stage") == nil || !isOpaque(job.Get("stage"))) {
		f.Error(job.At("stage"), "undefined", fmt.Sprintf("the stage %q is not among the stages", stage),
			f.Suggest(stage, maps.Keys(p.stages), "add it to stages"))
	}
	for _, field := range []string{"extends", "needs", "dependencies"} {
		if job.Get(field) != nil && !isOpaque(job.Get(field)) {
			p.checkLinks(job, stage, field)
		}
	}
}

func (p pipeline) checkLinks(job *yml.Node, stage, field string) {
	for _, link := range job.OneOrMore(field) {
		// One of a job's parallel runs is named "job 1/3" or "job: [a, b]".
		switch other := localJob(link); {
		case other == "", link.True("optional"), p.root.Get(other) == nil && strings.ContainsAny(other, "[/"):
		case p.root.Get(other) == nil, field != "extends" && strings.HasPrefix(other, "."):
			p.file.Error(link.Line, "undefined", fmt.Sprintf("%s names %q, which is no job", field, other),
				p.file.Suggest(other, p.root.Keys(), "define the job"))
		case field != "extends" && p.stages[cmp.Or(p.job(other, 0).Text("stage"), "test")] > p.stages[stage]:
			p.file.Error(link.Line, "order", fmt.Sprintf("%s names %q, which is in a later stage", field, other),
				"reorder the stages")
		}
	}
}
