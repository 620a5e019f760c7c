package misconfig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"temper/internal/lint"
	"temper/internal/lint/yml"
	"temper/internal/scan"
)

const (
	ruleAdmin = "admin-grant"
	leastHint = "grant only what is needed"
)

func (r resource) admin(line int) {
	r.flag(line, scan.High, ruleAdmin, "grants full administrator rights", leastHint)
}

func isAny(n *yml.Node) bool { return n.Text() == "*" || n.Text() == "*:*" }

func isAdminPolicy(arn string) bool { return strings.HasSuffix(arn, ":policy/AdministratorAccess") }

// allowsAll reports whether a statement of Amazon's allows every action on every resource.
func allowsAll(statement *yml.Node) bool {
	return statement.Text("Effect") == "Allow" && !statement.Has("Condition") &&
		slices.ContainsFunc(statement.OneOrMore("Action"), isAny) &&
		slices.ContainsFunc(statement.OneOrMore("Resource"), isAny)
}

// grants reports the statements and managed policies, anywhere in a resource's properties, that allow everything.
func (r resource) grants(properties *yml.Node) {
	for _, property := range properties.Entries() {
		// A boundary only limits what other policies grant.
		if property.Key == "PermissionsBoundary" {
			continue
		}
		property.Value.Walk(func(n *yml.Node) {
			if allowsAll(n) {
				r.admin(n.At("Action"))
			} else if isAdminPolicy(n.Text()) {
				r.admin(n.Line)
			}
		})
	}
}

func (b block) judgeGrants(kind string) {
	switch {
	case kind == "aws_iam_policy_document":
		for _, statement := range b.within("statement") {
			if (statement.Attributes["effect"] == nil || statement.having([]string{"effect"}, "allow") > 0) &&
				statement.having([]string{"resources"}, "*") > 0 && len(statement.within("condition")) == 0 &&
				len(statement.within("principals")) == 0 {
				b.admin(statement.having([]string{"actions"}, "*", "*:*"))
			}
		}
	case strings.HasPrefix(kind, "aws_iam_"), strings.HasPrefix(kind, "aws_ssoadmin_"):
		for _, part := range append(b.within("inline_policy"), b) {
			part.judgePolicies()
		}
	case strings.HasPrefix(kind, "google_") && lint.HasSuffix(kind, "_iam_member", "_iam_binding"):
		b.admin(b.having([]string{"role"}, "roles/owner"))
	case kind == "azurerm_role_assignment":
		b.admin(b.having([]string{"role_definition_name"}, "owner"))
	case strings.HasPrefix(kind, "kubernetes_cluster_role_binding"):
		for _, role := range b.within("role_ref") {
			b.admin(role.having([]string{"name"}, "cluster-admin"))
		}
	}
}

// judgePolicies looks at the policies that a block attaches, or spells out.
func (b block) judgePolicies() {
	for _, name := range []string{"policy_arn", "policy_arns", "managed_policy_arn", "managed_policy_arns"} {
		if attribute := b.Attributes[name]; attribute != nil && (slices.ContainsFunc(b.texts(name), isAdminPolicy) ||
			strings.Contains(b.source(attribute.Expr), `:policy/AdministratorAccess"`)) {
			b.admin(attribute.SrcRange.Start.Line)
		}
	}
	if policy := cmp.Or(b.Attributes["policy"], b.Attributes["inline_policy"]); policy != nil &&
		slices.ContainsFunc(b.policyOf(policy.Expr).OneOrMore("Statement"), allowsAll) {
		b.admin(policy.SrcRange.Start.Line)
	}
}

func (b block) source(expression hclsyntax.Expression) string {
	return b.file.Text[expression.Range().Start.Byte:expression.Range().End.Byte]
}

// policyOf returns a policy that is given as JSON or through jsonencode, as far as it is known.
func (b block) policyOf(expression hclsyntax.Expression) *yml.Node {
	if call, ok := expression.(*hclsyntax.FunctionCallExpr); ok && call.Name == "jsonencode" && len(call.Args) == 1 {
		return nodeOf(valueOf(call.Args[0], b.values))
	}
	text := nodeOf(valueOf(expression, b.values)).Text()
	if template, ok := expression.(*hclsyntax.TemplateExpr); ok && text == "" {
		var known strings.Builder
		for _, part := range template.Parts {
			known.WriteString(cmp.Or(nodeOf(valueOf(part, b.values)).Text(), "unknown"))
		}
		text = known.String()
	}
	if all, _ := yml.Parse(&lint.File{Text: strings.TrimSpace(text)}, lint.Warning); len(all) > 0 {
		return all[0]
	}
	return nil
}

// nodeOf returns a value in the form that CloudFormation's have. What is not known is there, with no text.
func nodeOf(value cty.Value) *yml.Node {
	n := &yml.Node{Kind: yml.Map}
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String:
		n.Kind, n.Value = yml.String, value.AsString()
	case value.CanIterateElements():
		for key, item := range value.Elements() {
			if value.Type().IsObjectType() || value.Type().IsMapType() {
				n.Pairs = append(n.Pairs, yml.Pair{Key: key.AsString(), Value: nodeOf(item)})
			} else {
				n.Kind, n.Items = yml.List, append(n.Items, nodeOf(item))
			}
		}
	}
	return n
}

// rbac reports a Kubernetes role that allows everything, and a binding to the built-in one that does.
func rbac(f *lint.File, object *yml.Node) {
	kind := object.Text("kind")
	if !lint.HasSuffix(kind, "Role", "RoleBinding") {
		return
	}
	who := strings.TrimSpace(kind + " " + object.Text("metadata", "name"))
	severity := scan.Medium
	if strings.HasPrefix(kind, "Cluster") {
		severity = scan.High
	}
	for _, rule := range object.List("rules") {
		if slices.ContainsFunc(rule.List("verbs"), isAny) && slices.ContainsFunc(rule.List("resources"), isAny) &&
			slices.ContainsFunc(rule.List("apiGroups"), func(n *yml.Node) bool { return isAny(n) || n.Text() == "" }) {
			report(f, severity, rule.At("verbs"), ruleAdmin, who+" allows every verb on every resource", leastHint)
		}
	}
	if object.Text("roleRef", "name") != "cluster-admin" {
		return
	}
	everyone := []string{"system:unauthenticated", "system:anonymous", "system:authenticated", "system:serviceaccounts"}
	var names []string
	for _, subject := range object.List("subjects") {
		names = append(names, subject.Text("name"))
		if slices.Contains(everyone, subject.Text("name")) {
			severity = scan.Critical
		}
	}
	report(f, severity, object.At("roleRef", "name"), ruleAdmin,
		fmt.Sprintf("%s grants cluster-admin to %s", who, cmp.Or(strings.Join(names, ", "), "its subjects")), leastHint)
}
