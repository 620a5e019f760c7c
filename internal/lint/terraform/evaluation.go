package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"temper/internal/lint"
	"temper/internal/lint/shape"
)

// arities lists functions by the number of arguments that they take. Those that take a varying number are left out.
func arities() [][]string {
	return [][]string{
		1: {
			"abs", "abspath", "alltrue", "anytrue", "base64decode", "base64encode", "base64gzip", "base64sha256",
			"base64sha512", "basename", "ceil", "chomp", "cidrnetmask", "compact", "csvdecode", "dirname", "distinct",
			"file", "filebase64", "fileexists", "filemd5", "filesha256", "flatten", "floor", "jsondecode", "jsonencode",
			"keys", "length", "lower", "md5", "one", "pathexpand", "reverse", "sha1", "sha256", "sha512", "signum",
			"sort", "strrev", "sum", "title", "tobool", "tolist", "tomap", "tonumber", "toset", "tostring", "transpose",
			"trimspace", "upper", "urlencode", "values", "yamldecode", "yamlencode",
		},
		2: {
			"chunklist", "cidrhost", "contains", "element", "endswith", "fileset", "formatdate", "indent", "index",
			"log", "parseint", "pow", "regex", "regexall", "split", "startswith", "strcontains", "templatefile",
			"timeadd", "timecmp", "trim", "trimprefix", "trimsuffix", "zipmap",
		},
		3: {"cidrsubnet", "matchkeys", "replace", "slice", "substr"},
	}
}

// checkArities checks the calls that are sure to be made. One in try, a loop or a branch may fail unnoticed.
func (c checker) checkArities(expression hclsyntax.Expression) {
	var inner []hclsyntax.Expression
	switch e := expression.(type) {
	case *hclsyntax.FunctionCallExpr:
		if !slices.Contains([]string{"try", "can"}, e.Name) {
			inner = e.Args
		}
		if want := slices.IndexFunc(arities(),
			func(names []string) bool { return slices.Contains(names, e.Name) }); want > 0 &&
			want != len(e.Args) && !e.ExpandFinal {
			c.Error(e.NameRange.Start.Line, "arguments", fmt.Sprintf("the number of arguments to %s must be %d, not %d",
				e.Name, want, len(e.Args)), "see the language's list of functions")
		}
	case *hclsyntax.TupleConsExpr:
		inner = e.Exprs
	case *hclsyntax.TemplateExpr:
		inner = e.Parts
	case *hclsyntax.TemplateWrapExpr:
		inner = append(inner, e.Wrapped)
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			inner = append(inner, item.ValueExpr)
		}
	}
	for _, part := range inner {
		c.checkArities(part)
	}
}

// checkInstance reports an attribute that is read from a resource with count as though there were one of it.
func (c checker) checkInstance(reference hcl.Traversal) {
	length := 2
	if reference.RootName() == "data" {
		length = 3
	}
	if len(reference) <= length {
		return
	}
	address := strings.Join(namesOf(reference[:length]), ".")
	if attribute, ok := reference[length].(hcl.TraverseAttr); ok && c.module.counted[address] {
		c.Error(attribute.SrcRange.Start.Line, "missing-field", address+" has count, so it needs an index",
			fmt.Sprintf("write %s[0].%s, or [*] for all", address, attribute.Name))
	}
}

// checkLocals reports locals that are worked out from each other, in the file of the first.
func (c checker) checkLocals() {
	cycle := lint.Shared(c.File, "locals "+c.module.dir, func() []string {
		return shape.Cycle(slices.Sorted(maps.Keys(c.module.locals)), func(name string) (used []string) {
			if local := c.module.locals[name]; local != nil {
				for _, reference := range local.Variables() {
					if names := namesOf(reference); len(names) > 1 && names[0] == "local" {
						used = append(used, "local."+names[1])
					}
				}
			}
			return used
		})
	})
	if len(cycle) > 0 && c.module.declared[cycle[0]].Filename == c.Path {
		c.Error(c.module.declared[cycle[0]].Start.Line, "cycle",
			"locals depend on each other: "+strings.Join(cycle, " -> "), "work one of them out from something else")
	}
}
