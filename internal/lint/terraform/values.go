package terraform

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"temper/internal/lint"
)

const needsPlan = "a check of yours that runs terraform plan"

// checkValues holds a .tfvars file to the variables of the nearest module, since terraform validate reads no values.
// The file may be for another module, so its faults are only warnings.
func checkValues(f *lint.File) {
	// An example is copied and filled in before it is used.
	isExample := example().MatchString(path.Base(f.Path))
	if isExample {
		f.Downgrade("syntax invalid-value")
	}
	body := Parse(f)
	if body == nil {
		return
	}
	attributes, problems := body.JustAttributes()
	report(f, "syntax", problems)
	variables := variablesNear(f)
	for name, attribute := range attributes {
		value, problems := constant(attribute.Expr)
		report(f, "invalid-value", problems)
		switch line := attribute.Range.Start.Line; {
		case isExample || problems.HasErrors():
		case variables == nil:
			f.MarkGap(line, sourceOf(f, attribute.Range), needsPlan)
		case variables[name] == nil:
			f.Dangling(line, true, fmt.Sprintf("the module has no variable %q", name),
				f.Suggest(name, maps.Keys(variables), "declare it, or remove it"))
		default:
			checkValue(f, attribute.Range, value, variables[name])
		}
	}
}

// checkValue holds a value to its variable.
func checkValue(f *lint.File, at hcl.Range, value cty.Value, variable *hclsyntax.Block) {
	if typed, err := typed(value, variable); err != nil {
		// Of several faults the library names any one, so its words are no part of the message.
		f.WarnBroken(at.Start.Line, "wrong-type", variable.Labels[0]+" is not of its variable's type", err.Error())
	} else {
		checkValidations(f, at, typed, variable)
	}
}

// checkArgument holds what a module is given to its variable. Only Terraform knows the type of what is worked out.
func checkArgument(f *lint.File, argument *hclsyntax.Attribute, variable *hclsyntax.Block) {
	if value, problems := constant(argument.Expr); problems.HasErrors() || !value.IsWhollyKnown() {
		f.MarkGap(argument.SrcRange.Start.Line, sourceOf(f, argument.SrcRange), "")
	} else {
		checkValue(f, argument.SrcRange, value, variable)
	}
}

// variablesNear returns the variables of the module in the file's folder, or in one of the two above it.
func variablesNear(f *lint.File) map[string]*hclsyntax.Block {
	above := f.Above()
	for _, dir := range above[:min(len(above), 3)] {
		if m := loadModule(f, dir); m.whole && !m.overridden {
			return m.inputs
		}
	}
	return nil
}

// typeOf returns what a variable takes.
func typeOf(variable *hclsyntax.Block) (cty.Type, *typeexpr.Defaults, hcl.Diagnostics) {
	kind := variable.Body.Attributes["type"]
	if kind == nil || slices.Contains([]string{"list", "map"}, hcl.ExprAsKeyword(kind.Expr)) {
		return cty.DynamicPseudoType, nil, nil
	}
	return typeexpr.TypeConstraintWithDefaults(kind.Expr)
}

// typed returns a value as a variable takes it.
func typed(value cty.Value, variable *hclsyntax.Block) (cty.Value, error) {
	want, defaults, problems := typeOf(variable)
	if problems.HasErrors() {
		return value, nil
	}
	if defaults != nil && !value.IsNull() && value.IsWhollyKnown() {
		value = defaults.Apply(value)
	}
	return convert.Convert(value, want)
}

// checkValidations holds a value to its variable's conditions. One that cannot be worked out here leaves a gap.
func checkValidations(f *lint.File, at hcl.Range, value cty.Value, variable *hclsyntax.Block) {
	name := variable.Labels[0]
	scope := &hcl.EvalContext{
		Variables: map[string]cty.Value{"var": cty.ObjectVal(map[string]cty.Value{name: value})},
		Functions: map[string]function.Function{
			"can": tryfunc.CanFunc, "contains": stdlib.ContainsFunc, "regex": stdlib.RegexFunc,
			"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "floor": stdlib.FloorFunc,
			"length": stdlib.LengthFunc,
		},
	}
	if value.Type() == cty.String {
		scope.Functions["length"] = stdlib.StrlenFunc
	}
	for _, validation := range variable.Body.Blocks {
		condition := validation.Body.Attributes["condition"]
		if condition == nil || value.IsNull() {
			continue
		}
		holds := cty.DynamicVal
		if isWithin(condition.Expr, name, scope) {
			holds, _ = condition.Expr.Value(scope) // A failure gives a value that is not known.
		}
		if !holds.IsKnown() || holds.IsNull() || holds.Type() != cty.Bool {
			f.MarkGap(at.Start.Line, name+sourceOf(f, at), needsPlan)
		} else if holds.False() {
			f.WarnBroken(at.Start.Line, "invalid-value", name+" fails its variable's validation",
				literal(validation.Body.Attributes["error_message"]))
		}
	}
}

// isWithin reports whether an expression needs only one variable and a scope's functions. Within can, anything else
// would pass for a value that is wrong.
func isWithin(expression hclsyntax.Expression, variable string, scope *hcl.EvalContext) bool {
	within := !slices.ContainsFunc(expression.Variables(), func(reference hcl.Traversal) bool {
		names := namesOf(reference)
		return len(names) < 2 || names[0] != "var" || names[1] != variable
	})
	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		if call, is := node.(*hclsyntax.FunctionCallExpr); is {
			_, known := scope.Functions[call.Name]
			within = within && known
		}
		return nil
	})
	return within
}
