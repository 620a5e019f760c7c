package terraform

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"temper/internal/lazy"
)

func metaArguments() []string {
	return []string{"source", "version", "providers", "count", "for_each", "depends_on"}
}

var (
	constraint   = lazy.Regexp(`^(\s*(=|!=|>=?|<=?|~>)?\s*v?\d+(\.\d+)*(-?[\w.~-]+)?(\+[\w.-]+)?\s*(,|$))*$`)
	providerName = lazy.Regexp(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	providerPath = lazy.Regexp(`^([\w.:-]+/)?([a-zA-Z0-9-]+/)?[a-zA-Z0-9-]+$`)
)

// literal returns an argument's text, or "" if it is absent or anything but plain text.
func literal(attribute *hclsyntax.Attribute) string {
	if attribute == nil {
		return ""
	}
	return text(attribute.Expr)
}

func text(expression hcl.Expression) string {
	if template, ok := expression.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		value, _ := template.Value(nil)
		return value.AsString()
	}
	return ""
}

// constant works out an expression that refers to nothing.
// One with a loop stays unknown, since nested loops can take any time.
func constant(expression hcl.Expression) (cty.Value, hcl.Diagnostics) {
	loops := false
	_ = hclsyntax.VisitAll(expression.(hclsyntax.Expression), func(node hclsyntax.Node) hcl.Diagnostics {
		_, isLoop := node.(*hclsyntax.ForExpr)
		loops = loops || isLoop
		return nil
	})
	if loops {
		return cty.DynamicVal, nil
	}
	return expression.Value(nil)
}

func (c checker) invalid(at hcl.Expression, message, hint string) {
	c.Error(at.Range().Start.Line, "invalid-value", message, hint)
}

// constants checks the arguments, which spaces separate, that must be known before anything is worked out.
func (c checker) constants(block *hclsyntax.Block, names string, want cty.Type) {
	for name := range strings.FieldsSeq(names) {
		attribute := block.Body.Attributes[name]
		// OpenTofu lets variables decide these.
		if attribute == nil ||
			slices.Contains([]string{"prevent_destroy", "source", "version"}, name) &&
				len(attribute.Expr.Variables()) > 0 {
			continue
		}
		value, problems := constant(attribute.Expr)
		if _, err := convert.Convert(value, want); problems.HasErrors() || err != nil {
			c.invalid(attribute.Expr, fmt.Sprintf("%s must be a literal %s", name, want.FriendlyName()),
				"write the value out, with no variable or function")
		}
	}
}

func (c checker) checkConstraint(expression hcl.Expression) {
	if written := text(expression); !constraint().MatchString(written) {
		c.invalid(expression, fmt.Sprintf("%q is not a version constraint", written),
			`write it like ">= 1.5, < 2.0" or "~> 5.0"`)
	}
}

func (c checker) checkSettings(block *hclsyntax.Block) {
	c.constants(block, "required_version", cty.String)
	if version := block.Body.Attributes["required_version"]; version != nil {
		c.checkConstraint(version.Expr)
	}
}

func (c checker) checkProviderName(line int, name string) {
	if !providerName().MatchString(name) {
		c.Error(line, "invalid-value", fmt.Sprintf("%q is not a provider's name", name),
			"use lower-case letters, digits and dashes")
	}
}

func (c checker) checkRequirements(block *hclsyntax.Block) {
	for name, attribute := range block.Body.Attributes {
		c.checkProviderName(attribute.NameRange.Start.Line, name)
		pairs, problems := hcl.ExprMap(attribute.Expr)
		if problems.HasErrors() {
			c.constants(block, name, cty.String)
			c.checkConstraint(attribute.Expr)
		}
		for _, pair := range pairs {
			switch key := hcl.ExprAsKeyword(pair.Key) + text(hcl.UnwrapExpression(pair.Key)); {
			case key == "configuration_aliases", key == "":
			case key != "source" && key != "version":
				c.invalid(pair.Key, fmt.Sprintf("a provider's requirement has no %q", key),
					"use source, version and configuration_aliases; settings go in a provider block")
			case text(pair.Value) == "":
				c.invalid(pair.Value, key+" must be literal text", "write the value out, with no variable or function")
			case key == "version":
				c.checkConstraint(pair.Value)
			case !providerPath().MatchString(text(pair.Value)):
				c.invalid(pair.Value, fmt.Sprintf("%q is not a provider's source", text(pair.Value)),
					"write it like hashicorp/aws")
			}
		}
	}
}

func (c checker) checkProvider(block *hclsyntax.Block) {
	c.checkProviderName(block.TypeRange.Start.Line, block.Labels[0])
	c.constants(block, "alias", cty.String)
	if alias := block.Body.Attributes["alias"]; literal(alias) != "" && !hclsyntax.ValidIdentifier(literal(alias)) {
		c.invalid(alias.Expr, "the alias is not a valid name",
			"start with a letter, and use letters, digits, underscores and dashes")
	} else if each := block.Body.Attributes["for_each"]; each != nil && alias == nil {
		c.invalid(each.Expr, "a provider with for_each needs an alias", "add alias")
	}
	if version := block.Body.Attributes["version"]; version != nil {
		c.constants(block, "version", cty.String)
		c.checkConstraint(version.Expr)
		if len(version.Expr.Variables()) > 0 {
			c.invalid(version.Expr, "version must be literal text", "move it to required_providers")
		}
	}
}

func (c checker) checkOutput(block *hclsyntax.Block) {
	c.constants(block, "description deprecated", cty.String)
	c.constants(block, "sensitive nullable ephemeral", cty.Bool)
	c.checkDependsOn(block)
	if deprecated := block.Body.Attributes["deprecated"]; deprecated != nil &&
		strings.TrimSpace(literal(deprecated)) == "" {
		if value, _ := constant(deprecated.Expr); value.IsKnown() &&
			!value.IsNull() && value.Type() == cty.String && strings.TrimSpace(value.AsString()) == "" {
			c.invalid(deprecated.Expr, "deprecated is empty", "say what to use instead")
		}
	}
}

func (c checker) checkVariable(block *hclsyntax.Block) {
	c.checkOutput(block)
	name, attributes := block.Labels[0], block.Body.Attributes
	if slices.Contains(append(metaArguments(), "lifecycle", "locals", "_"), name) {
		c.Error(block.TypeRange.Start.Line, "invalid-value", fmt.Sprintf("the name %q is reserved", name),
			"rename the variable")
	}
	if _, _, problems := typeOf(block); problems.HasErrors() {
		report(c.File, "invalid-value", problems)
		return
	}
	if fallback := attributes["default"]; fallback != nil {
		value, problems := constant(fallback.Expr)
		report(c.File, "invalid-value", problems)
		if value, err := typed(value, block); err != nil {
			c.invalid(fallback.Expr, "the default is not of the variable's type: "+err.Error(),
				"change the default or the type")
		} else if nullable := attributes["nullable"]; nullable != nil &&
			value.IsNull() && hcl.ExprAsKeyword(nullable.Expr) == "false" {
			c.invalid(fallback.Expr, "the default is null, but nullable is false", "remove one of them")
		} else {
			checkValidations(c.File, fallback.SrcRange, value, block)
		}
	}
	for _, validation := range block.Body.Blocks {
		if condition := validation.Body.Attributes["condition"]; condition != nil &&
			!mentions(condition.Expr, "var."+name) {
			c.invalid(condition.Expr, "the condition does not use var."+name, "test the variable's own value")
		}
	}
}

func mentions(expression hcl.Expression, address string) bool {
	for _, reference := range expression.Variables() {
		if names := namesOf(reference); len(names) > 1 && names[0]+"."+names[1] == address {
			return true
		}
	}
	return false
}

func (c checker) checkCondition(block *hclsyntax.Block) {
	if condition := block.Body.Attributes["condition"]; condition != nil && len(condition.Expr.Variables()) == 0 {
		c.invalid(condition.Expr, "the condition refers to nothing, so it checks nothing",
			"test a variable, a resource or self")
	}
}

func (c checker) checkCheck(block *hclsyntax.Block) { c.needBlock(block, "assert") }

func (c checker) checkResource(block *hclsyntax.Block) {
	attributes := block.Body.Attributes
	repeaters := []*hclsyntax.Attribute{attributes["count"], attributes["for_each"]}
	if lifecycle := blockOf(block, "lifecycle"); lifecycle != nil {
		repeaters = append(repeaters, lifecycle.Body.Attributes["enabled"])
	}
	first := ""
	for _, repeater := range repeaters {
		if repeater != nil && first != "" {
			c.Error(repeater.NameRange.Start.Line, "conflict", first+" and "+repeater.Name+" cannot be used together",
				"keep one of them")
		} else if repeater != nil {
			first = repeater.Name
		}
	}
	if each := attributes["for_each"]; each != nil {
		if _, isList := each.Expr.(*hclsyntax.TupleConsExpr); isList {
			c.invalid(each.Expr, "for_each takes a map or a set, not a list", "wrap the list in toset()")
		}
	}
	if provider := attributes["provider"]; provider != nil && block.Type != "module" && literal(provider) == "" {
		if names := staticNames(provider.Expr); len(names) == 0 || len(names) > 2 {
			c.invalid(provider.Expr, "provider must name a provider", "write it like aws.west")
		} else {
			c.checkProviderName(provider.NameRange.Start.Line, names[0])
		}
	}
	c.checkDependsOn(block)
}

func (c checker) checkDependsOn(block *hclsyntax.Block) {
	c.eachItem(block.Body.Attributes["depends_on"], func(item hcl.Expression) {
		if _, problems := hcl.AbsTraversalForExpr(item); problems.HasErrors() && text(item) == "" {
			c.invalid(item, "depends_on takes only references", "name a whole resource or module")
		}
	})
}

func (c checker) eachItem(attribute *hclsyntax.Attribute, visit func(hcl.Expression)) {
	if attribute != nil {
		items, problems := hcl.ExprList(attribute.Expr)
		report(c.File, "wrong-type", problems)
		for _, item := range items {
			visit(item)
		}
	}
}

func (c checker) checkLifecycle(block *hclsyntax.Block) {
	c.constants(block, "create_before_destroy prevent_destroy", cty.Bool)
	if ignored := block.Body.Attributes["ignore_changes"]; ignored != nil && hcl.ExprAsKeyword(ignored.Expr) != "all" {
		c.eachItem(ignored, func(item hcl.Expression) {
			if _, problems := hcl.RelTraversalForExpr(item); problems.HasErrors() &&
				(text(item) == "" || text(item) == "*") {
				c.invalid(item, "ignore_changes takes the names of attributes",
					"list them without quotes, or write ignore_changes = all")
			}
		})
	}
	c.eachItem(block.Body.Attributes["replace_triggered_by"], func(item hcl.Expression) {
		for _, reference := range item.Variables() {
			names := namesOf(reference)
			if len(names) < 2 ||
				slices.Contains([]string{"var", "local", "data", "module", "path", "terraform", "self"}, names[0]) ||
				names[0] == "each" && names[1] != "key" {
				c.invalid(item, "replace_triggered_by takes only resources, count.index and each.key",
					"put other values in a terraform_data resource")
			}
		}
		if len(item.Variables()) == 0 {
			c.invalid(item, "replace_triggered_by takes only resources", "name a resource, without quotes")
		}
	})
}

func (c checker) checkProvisioner(block *hclsyntax.Block) {
	for name, keywords := range map[string][]string{"when": {"create", "destroy"}, "on_failure": {"continue", "fail"}} {
		if attribute := block.Body.Attributes[name]; attribute != nil &&
			!slices.Contains(keywords, hcl.ExprAsKeyword(attribute.Expr)+literal(attribute)) {
			c.invalid(attribute.Expr, name+" must be "+strings.Join(keywords, " or "), "use one of those")
		}
	}
}

func (c checker) checkAddresses(block *hclsyntax.Block) {
	for _, name := range []string{"from", "to"} {
		if attribute := block.Body.Attributes[name]; attribute != nil && len(staticNames(attribute.Expr)) < 2 {
			c.invalid(attribute.Expr, name+" must be the address of a resource or a module",
				"write it like aws_instance.web, without quotes")
		}
	}
}

func (c checker) checkRemoved(block *hclsyntax.Block) {
	c.checkAddresses(block)
	if from := block.Body.Attributes["from"]; from != nil {
		address, _ := hcl.AbsTraversalForExpr(from.Expr)
		if names := namesOf(address); len(names) != len(address) ||
			len(names) > 0 && slices.Contains([]string{"data", "ephemeral"}, names[0]) {
			c.invalid(from.Expr, "only a whole managed resource or module can be removed", "name it without an index")
		}
	}
}

func (c checker) checkImport(block *hclsyntax.Block) {
	c.checkAddresses(block)
	if attributes := block.Body.Attributes; (attributes["id"] == nil) == (attributes["identity"] == nil) {
		c.Error(block.TypeRange.Start.Line, "missing-field", "an import needs either id or identity",
			"give one of them")
	} else if to := attributes["to"]; to != nil {
		if names := staticNames(to.Expr); len(names) > 0 && slices.Contains([]string{"data", "ephemeral"}, names[0]) {
			c.invalid(to.Expr, "only a managed resource can be imported", "name a resource")
		}
	}
}

func (c checker) checkCall(block *hclsyntax.Block) {
	c.checkResource(block)
	c.constants(block, "source version", cty.String)
	attributes := block.Body.Attributes
	if version := attributes["version"]; version != nil {
		c.checkConstraint(version.Expr)
		if isLocal(literal(attributes["source"])) {
			c.invalid(version.Expr, "a local module has no version", "remove version")
		}
	}
	called := c.called(block.Labels[0])
	if called == nil {
		return
	}
	for name, attribute := range attributes {
		if _, known := called.variables[name]; !known && !slices.Contains(metaArguments(), name) {
			c.Error(attribute.NameRange.Start.Line, "unknown-field", fmt.Sprintf("the module has no variable %q", name),
				c.Suggest(name, maps.Keys(called.variables), "declare it in the module"))
		} else if known && !called.overridden {
			checkArgument(c.File, attribute, called.inputs[name])
		}
	}
	for name, required := range called.variables {
		if required && attributes[name] == nil && !c.override && blockOf(block, "_") == nil {
			c.Error(block.TypeRange.Start.Line, "missing-field", fmt.Sprintf("the module needs its variable %q", name),
				"add "+name)
		}
	}
}

func isLocal(source string) bool {
	return strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")
}

// called returns the module of a call, if all of it is at hand.
func (c checker) called(name string) *module {
	if source := c.module.sources[name]; isLocal(source) {
		if called := loadModule(c.File, path.Join(path.Dir(c.Path), source)); called.whole {
			return called
		}
	}
	return nil
}
