package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

var functions = sync.OnceValue(func() []string {
	return []string{
		"abs", "abspath", "alltrue", "anytrue", "base64decode", "base64encode", "base64gunzip", "base64gzip",
		"base64sha256", "base64sha512", "basename", "bcrypt", "can", "ceil", "chomp", "chunklist", "cidrcontains",
		"cidrhost", "cidrnetmask", "cidrsubnet", "cidrsubnets", "coalesce", "coalescelist", "compact", "concat",
		"contains", "convert", "csvdecode", "dirname", "distinct", "element", "endswith", "ephemeralasnull", "file",
		"filebase64", "filebase64sha256", "filebase64sha512", "fileexists", "filemd5", "fileset", "filesha1",
		"filesha256", "filesha512", "flatten", "floor", "format", "formatdate", "formatlist", "indent", "index",
		"issensitive", "join", "jsondecode", "jsonencode", "keys", "length", "log", "lookup", "lower", "matchkeys",
		"max", "md5", "merge", "min", "nonsensitive", "one", "parseint", "pathexpand", "plantimestamp", "pow", "range",
		"regex", "regexall", "replace", "reverse", "rsadecrypt", "sensitive", "setintersection", "setproduct",
		"setsubtract", "setunion", "sha1", "sha256", "sha512", "signum", "slice", "sort", "split", "startswith",
		"strcontains", "strrev", "substr", "sum", "templatefile", "templatestring", "textdecodebase64",
		"textencodebase64", "timeadd", "timecmp", "timestamp", "title", "tobool", "tolist", "tomap", "tonumber",
		"toset", "tostring", "transpose", "trim", "trimprefix", "trimspace", "trimsuffix", "try", "upper", "urldecode",
		"urlencode", "uuid", "uuidv5", "values", "yamldecode", "yamlencode", "zipmap",
	}
})

// namesOf returns the names along a reference, less its indexes.
func namesOf(reference hcl.Traversal) []string {
	var names []string
	for _, step := range reference {
		switch step := step.(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
		}
	}
	return names
}

// staticNames is namesOf for an expression that is an address, whose indexes may be worked out.
func staticNames(expression hcl.Expression) []string {
	switch expression := expression.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return namesOf(expression.Traversal)
	case *hclsyntax.IndexExpr:
		return staticNames(expression.Collection)
	case *hclsyntax.RelativeTraversalExpr:
		return append(staticNames(expression.Source), namesOf(expression.Traversal)...)
	default:
		return nil
	}
}

func (c checker) checkReferences(block *hclsyntax.Block) {
	evaluated := []string{
		"provider", "variable", "locals", "output", "module", "resource", "data", "ephemeral", "check",
	}
	if !slices.Contains(evaluated, block.Type) {
		return
	}
	var scope []string
	for argument, name := range map[string]string{"count": "count", "for_each": "each"} {
		if block.Body.Attributes[argument] != nil || c.override {
			scope = append(scope, name)
		}
	}
	c.walk(block, block.Type, scope)
}

// walk checks the expressions within a block. The scope holds the names that iteration gives.
func (c checker) walk(block *hclsyntax.Block, kind string, scope []string) {
	keywords := map[string][]string{
		"resource": {"provider"}, "data": {"provider"}, "ephemeral": {"provider"}, "module": {"providers"},
		"variable": {"type", "default"}, "output": {"type"},
		"lifecycle": {"ignore_changes"}, "provisioner": {"when", "on_failure"}, "dynamic": {"iterator"},
		"action_trigger": {"events", "actions"},
	}[kind]
	if kind == "dynamic" && len(block.Labels) > 0 {
		iterator := block.Labels[0]
		if named := block.Body.Attributes["iterator"]; named != nil {
			iterator = cmp.Or(hcl.ExprAsKeyword(named.Expr), literal(named))
		}
		scope = append(slices.Clip(scope), iterator)
	}
	for name, attribute := range block.Body.Attributes {
		if slices.Contains(keywords, name) {
			continue
		}
		evaluated := c.isFinal() &&
			slices.Contains([]string{"locals", "output", "resource", "data", "module"}, kind) && name != "depends_on"
		if evaluated {
			c.checkArities(attribute.Expr)
		}
		for _, reference := range attribute.Expr.Variables() {
			if !slices.Contains(scope, reference.RootName()) {
				names := namesOf(reference)
				if name == "depends_on" && names[0] == "module" {
					// Whatever follows, it is the module that is waited for.
					names = names[:min(len(names), 2)]
				}
				c.checkReference(reference.SourceRange().Start.Line, names)
				if evaluated {
					c.checkInstance(reference)
				}
			}
		}
		_ = hclsyntax.VisitAll(attribute.Expr, func(node hclsyntax.Node) hcl.Diagnostics {
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok &&
				!strings.Contains(call.Name, "__") && !slices.Contains(functions(), call.Name) {
				c.Error(call.NameRange.Start.Line, "undefined", fmt.Sprintf("there is no function %q", call.Name),
					c.Suggest(call.Name, slices.Values(functions()), "see the language's list of functions"))
			}
			return nil
		})
	}
	for _, inner := range block.Body.Blocks {
		c.walk(inner, inner.Type, scope)
	}
}

func (c checker) checkReference(line int, names []string) {
	length := 2
	switch names[0] {
	case "self", "path", "terraform", "tofu", "action":
		return
	case "count", "each":
		c.Error(line, "undefined", strings.Join(names, ".")+" is used in a block that is not repeated",
			"add count or for_each, or remove it")
		return
	case "resource":
		names = names[1:]
	case "data", "ephemeral":
		length = 3
	}
	if len(names) < length {
		c.Error(line, "undefined", fmt.Sprintf("%q is not a whole reference", strings.Join(names, ".")),
			"put text in quotes, or write it like var.name")
		return
	}
	address := strings.Join(names[:length], ".")
	if _, declared := c.module.declared[address]; !declared && c.module.whole && c.module.bodies[c.Path] != nil {
		c.Error(line, "undefined", address+" is not declared in this module",
			c.Suggest(address, maps.Keys(c.module.declared), "declare it"))
	} else if names[0] == "module" && len(names) > 2 {
		if called := c.called(names[1]); called != nil &&
			called.declared["output."+names[2]].Empty() && !c.module.repeated[names[1]] {
			c.Error(line, "undefined", fmt.Sprintf("%s has no output %q", address, names[2]),
				"declare the output in that module")
		}
	}
}
