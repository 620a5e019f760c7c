package actions

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rhysd/actionlint"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
	"temper/internal/lint/yml"
)

// The runner passes over unknown keys at the top and in an input, and refuses them under runs.
const metadataShape = `Action = { runs!: any  inputs: { *: { *: any } }  outputs: { *: { *: any } }  *: any }
composite = { using: any  steps!: [Step] }
Step = { id: text  name: text  if: text  run: text  shell: text  working-directory: text  uses: text
  with: { *: text } | string  env: { *: text } | string  continue-on-error: bool | string }
node = { using: any  main!: string  pre: string  pre-if: text  post: string  post-if: text }
docker = { using: any  image!: string  entrypoint: string  args: [text]  env: { *: text }
  pre-entrypoint: string  pre-if: text  post-entrypoint: string  post-if: text }
`

var (
	metadataSchema = sync.OnceValue(func() *shape.Schema {
		return shape.New(shape.Dialect{NullIsAbsent: true, Rules: map[string]shape.Rule{"Step": checkStep}},
			metadataShape)
	})
	runtimeName = lazy.Regexp(`^(?:(composite|docker)|(node)\d\d)$`)
	actionName  = lazy.Regexp(`^([.$]/|docker://.|[^/@\s]+/[^@\s]+@\S)`)
)

// MetadataFormat returns the format of action.yml.
func MetadataFormat() lint.Format {
	return lint.Format{
		Name: "action-metadata", Extensions: []string{"action.yml", "action.yaml"},
		Recognises: func(f *lint.File) bool {
			return strings.HasPrefix(path.Base(f.Path), "action.") && !yml.IsTemplate(f.Text) &&
				(yml.HasKey(f.Text, "runs") || strings.Contains("/"+f.Path, "/.github/actions/"))
		},
		Check: checkMetadata,
	}
}

func checkMetadata(f *lint.File) {
	documents, _ := yml.Parse(f, lint.Error)
	for _, root := range documents {
		if !withinLimits(f, root) {
			return
		}
		metadataSchema().Check(f, root, "Action", "an action")
		runs := root.Get("runs")
		runtime := runtimeName().FindStringSubmatch(strings.ToLower(runs.Text("using")))
		if runtime == nil {
			if runs != nil {
				f.Error(runs.At("using"), "invalid-value", "runs needs a known value of using",
					"use composite, docker or node24")
			}
			continue
		}
		metadataSchema().Check(f, runs, runtime[1]+runtime[2], "runs")
		// Its commands run in the workspace of whoever uses it, so only its inputs to other actions are known.
		r := repositoryOf(f)
		for _, step := range runs.List("steps") {
			if local := r.local(step.Text("uses")); local != "" {
				r.checkLocalAction(step, local, step.Text("uses")[0] != '$')
			} else if step.Has("uses") {
				r.checkKnownAction(step)
			}
		}
		checkExpressions(f, root)
	}
}

func checkStep(f *lint.File, step *yml.Node) {
	shape.ExactlyOne(f, step, "a step", "run uses")
	if step.Has("run") {
		shape.Require(f, step, "a step that has run", "shell")
	}
	shape.Matching(actionName, "an action", "write it like owner/name@v1, or ./folder")(f, step.Get("uses"))
}

// checkExpressions checks those under runs and outputs.
func checkExpressions(f *lint.File, root *yml.Node) {
	defined := map[string]bool{}
	for name := range root.Get("inputs").Keys() {
		defined["inputs."+strings.ToLower(name)] = true
	}
	for _, step := range root.List("runs", "steps") {
		defined["steps."+strings.ToLower(step.Text("id"))] = true
		if condition := step.Text("if"); condition != "" && !strings.Contains(condition, "${{") {
			step.Get("if").Value = "${{" + condition + "}}"
		}
	}
	visit := func(n *yml.Node) {
		for _, rest, found := strings.Cut(n.Value, "${{"); found; _, rest, found = strings.Cut(rest, "${{") {
			lexer := actionlint.NewExprLexer(rest)
			parsed, err := actionlint.NewExprParser().Parse(lexer)
			if err != nil {
				f.Error(n.Line, "expression", err.Message, "mend the expression")
				return
			}
			rest = rest[lexer.Offset():]
			actionlint.VisitExprNode(parsed, func(node, _ actionlint.ExprNode, entering bool) {
				if entering {
					checkName(f, n.Line, node, defined)
				}
			})
		}
	}
	root.Get("runs").Walk(visit)
	for _, output := range root.Entries("outputs") {
		output.Value.Get("value").Walk(visit)
	}
}

func checkName(f *lint.File, line int, node actionlint.ExprNode, defined map[string]bool) {
	contexts := []string{"github", "inputs", "steps", "env", "job", "runner", "strategy", "matrix"}
	switch node := node.(type) {
	case *actionlint.VariableNode:
		if !slices.Contains(contexts, node.Name) {
			f.Error(line, "expression", fmt.Sprintf("an action has no context %q", node.Name),
				f.Suggest(node.Name, slices.Values(contexts), "pass the value in as an input"))
		}
	case *actionlint.FuncCallNode:
		if actionlint.BuiltinFuncSignatures[strings.ToLower(node.Callee)] == nil {
			f.Error(line, "expression", fmt.Sprintf("there is no function %q", node.Callee), "mend the name")
		}
	case *actionlint.ObjectDerefNode:
		if context, ok := node.Receiver.(*actionlint.VariableNode); ok &&
			(context.Name == "inputs" || context.Name == "steps") && !defined[context.Name+"."+node.Property] {
			reportEmpty(f, line, context.Name+"."+node.Property)
		}
	}
}
