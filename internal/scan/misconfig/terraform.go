package misconfig

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"temper/internal/lazy"
	"temper/internal/lint"
	language "temper/internal/lint/terraform"
)

// A block is part of a resource, with the values that its module gives by default.
type block struct {
	*hclsyntax.Body
	resource
	values *hcl.EvalContext
	// expanded counts the items of for_each that have been followed in the file.
	expanded *int
}

// maxExpanded bounds that count, which loops within loops multiply.
const maxExpanded = 100_000

func parseHCL(f *lint.File) *hclsyntax.Body {
	if f == nil || !lint.HasSuffix(f.Path, ".tf", ".tofu", ".tfvars") {
		return &hclsyntax.Body{}
	}
	return cmp.Or(language.Parse(f), &hclsyntax.Body{})
}

// isLoaded reports whether Terraform reads a file of variables without being told to.
func isLoaded(name string) bool {
	return path.Base(name) == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

// defaults returns what a module's variables are when no flag sets them, and the locals that follow from those.
func defaults(f *lint.File) *hcl.EvalContext {
	dir := path.Dir(f.Path)
	return lint.Shared(f, "terraform defaults "+dir, func() *hcl.EvalContext {
		entries, _ := fs.ReadDir(f.FS(), dir)
		var blocks []*hclsyntax.Block
		settings := []string{"terraform.tfvars"} // Of these, the last one wins.
		for _, entry := range entries {
			if isLoaded(entry.Name()) && entry.Name() != settings[0] {
				settings = append(settings, entry.Name())
			} else if lint.HasSuffix(entry.Name(), ".tf", ".tofu") {
				blocks = append(blocks, parseHCL(f.Neighbour(path.Join(dir, entry.Name()))).Blocks...)
			}
		}
		values, variables, locals := &hcl.EvalContext{Variables: map[string]cty.Value{}}, map[string]cty.Value{},
			map[string]cty.Value{}
		for _, b := range blocks {
			if b.Type == "variable" && len(b.Labels) == 1 && b.Body.Attributes["default"] != nil {
				variables[b.Labels[0]] = valueOf(b.Body.Attributes["default"].Expr, nil)
			}
		}
		for _, file := range settings {
			for name, attribute := range parseHCL(f.Neighbour(path.Join(dir, file))).Attributes {
				variables[name] = valueOf(attribute.Expr, nil)
			}
		}
		values.Variables["var"] = cty.ObjectVal(variables)
		for _, b := range blocks {
			for name, attribute := range b.Body.Attributes {
				if b.Type == "locals" {
					locals[name] = valueOf(attribute.Expr, values)
				}
			}
		}
		values.Variables["local"] = cty.ObjectVal(locals)
		return values
	})
}

// valueOf evaluates what is written out or named. A loop or a template could take any time, and counts as unknown.
func valueOf(expression hclsyntax.Expression, values *hcl.EvalContext) cty.Value {
	if call, isCall := expression.(*hclsyntax.FunctionCallExpr); isCall &&
		len(call.Args) == 1 &&
		slices.Contains([]string{"toset", "tolist", "tomap", "tonumber", "tostring"}, call.Name) {
		return valueOf(call.Args[0], values)
	}
	loops := hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		if _, isLoop := node.(*hclsyntax.ForExpr); isLoop {
			return hcl.Diagnostics{{}}
		}
		return nil
	})
	if len(loops) > 0 {
		return cty.DynamicVal
	}
	value, _ := expression.Value(values)
	return value
}

// texts returns the known values of an attribute, which may be one or a list.
func (b block) texts(name string) []string {
	if b.Attributes[name] == nil {
		return nil
	}
	value := valueOf(b.Attributes[name].Expr, b.values)
	items := []cty.Value{value}
	if value.IsKnown() && !value.IsNull() && value.CanIterateElements() {
		items = value.AsValueSlice()
	}
	var texts []string
	for _, item := range items {
		if text, err := convert.Convert(item, cty.String); err == nil && text.IsKnown() && !text.IsNull() {
			texts = append(texts, text.AsString())
		}
	}
	return texts
}

// having returns the line of the first of the attributes that has one of the values, or 0.
func (b block) having(names []string, values ...string) int {
	for _, name := range names {
		if slices.ContainsFunc(b.texts(name), func(text string) bool {
			return slices.Contains(values, strings.ToLower(text))
		}) {
			return b.Attributes[name].SrcRange.Start.Line
		}
	}
	return 0
}

func (b block) within(kind string) []block {
	var found []block
	for _, inner := range b.Blocks {
		b.Body = inner.Body
		if inner.Type == kind {
			found = append(found, b)
		} else if inner.Type == "dynamic" && slices.Equal(inner.Labels, []string{kind}) {
			iterator := kind
			if named := b.Attributes["iterator"]; named != nil {
				iterator = hcl.ExprAsKeyword(named.Expr)
			}
			for _, one := range b.each(iterator) {
				found = append(found, one.within("content")...)
			}
		}
	}
	return found
}

// each returns the block once for each item of its for_each, or just once if it has none that is known.
func (b block) each(iterator string) []block {
	loop := b.Attributes["for_each"]
	if loop == nil {
		return []block{b}
	}
	if *b.expanded > maxExpanded {
		return nil
	}
	items := valueOf(loop.Expr, b.values)
	if !items.IsKnown() || items.IsNull() || !items.CanIterateElements() {
		return []block{b}
	}
	var all []block
	for key, value := range items.Elements() {
		*b.expanded++
		if *b.expanded > maxExpanded {
			break
		}
		// A resource's list can only be a set, whose keys are its values.
		if iterator == "each" && key.Type() == cty.Number {
			key = value
		}
		one := b
		one.values = b.values.NewChild()
		one.values.Variables = map[string]cty.Value{
			iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value}),
		}
		all = append(all, one)
	}
	return all
}

// anyone matches a policy's principal that is everyone, in JSON or in jsonencode.
var anyone = lazy.Regexp(`(?i)\bPrincipal"?\s*[:=]\s*(?:\{\s*"?AWS"?\s*[:=]\s*)?\[?\s*"\*"`)

func terraform(f *lint.File) {
	var expanded int
	for _, top := range parseHCL(f).Blocks {
		if len(top.Labels) != 2 || top.Type != "resource" && top.Labels[0] != "aws_iam_policy_document" {
			continue
		}
		name := strings.Join(top.Labels, ".")
		b := block{Body: top.Body, resource: resource{f, name}, values: defaults(f), expanded: &expanded}
		for _, one := range b.each("each") {
			one.judge(top.Labels[0])
			one.judgeGrants(top.Labels[0])
		}
	}
	if expanded > maxExpanded {
		f.Refuse(1, fmt.Sprintf("for_each stands for more than the limit of %d blocks", maxExpanded))
	}
}

func (b block) judge(kind string) {
	switch kind {
	case "aws_s3_bucket", "aws_s3_bucket_acl", "aws_s3_bucket_policy":
		b.publicBucket(b.having([]string{"acl"}, "public-read", "public-read-write", "authenticated-read"))
		if b.Attributes["policy"] != nil {
			at := b.Attributes["policy"].SrcRange
			if policy := b.file.Text[at.Start.Byte:at.End.Byte]; anyone().MatchString(policy) &&
				strings.Contains(policy, `"Allow"`) && !strings.Contains(policy, "Condition") {
				b.publicBucket(at.Start.Line)
			}
		}
	case "google_storage_bucket_iam_member", "google_storage_bucket_iam_binding",
		"google_storage_bucket_access_control":
		b.publicBucket(b.having([]string{"member", "members", "entity"}, "allusers", "allauthenticatedusers"))
	case "azurerm_storage_container":
		b.publicBucket(b.having([]string{"container_access_type"}, "blob", "container"))
	case "aws_s3_bucket_public_access_block", "aws_s3_account_public_access_block":
		b.unblocked(b.having([]string{
			"block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets",
		}, "false"))
	case "aws_db_instance", "aws_rds_cluster_instance", "aws_redshift_cluster":
		b.publicDatabase(b.having([]string{"publicly_accessible"}, "true"))
	default:
		b.firewall(kind)
	}
}

func (b block) firewall(kind string) {
	sources := []string{
		"cidr_blocks", "ipv6_cidr_blocks", "cidr_ipv4", "cidr_ipv6", "source_ranges", "source_address_prefix",
		"source_address_prefixes",
	}
	everyone := []string{"0.0.0.0/0", "::/0", "*", "internet"}
	amazon := func(rule block) {
		protocol := cmp.Or(slices.Concat(rule.texts("protocol"), rule.texts("ip_protocol"))...)
		rule.ingress(rule.having(sources, everyone...), protocol, cmp.Or(rule.texts("from_port")...),
			cmp.Or(rule.texts("to_port")...))
	}
	azure := func(rule block) {
		if rule.having([]string{"direction"}, "inbound") > 0 && rule.having([]string{"access"}, "allow") > 0 {
			rule.open(rule.having(sources, everyone...),
				slices.Concat(rule.texts("destination_port_range"), rule.texts("destination_port_ranges")))
		}
	}
	switch {
	case kind == "aws_vpc_security_group_ingress_rule",
		kind == "aws_security_group_rule" && b.having([]string{"type"}, "ingress") > 0:
		amazon(b)
	case kind == "aws_security_group", kind == "aws_default_security_group":
		for _, rule := range b.within("ingress") {
			amazon(rule)
		}
	case kind == "azurerm_network_security_rule":
		azure(b)
	case kind == "azurerm_network_security_group":
		for _, rule := range b.within("security_rule") {
			azure(rule)
		}
	case kind == "google_compute_firewall":
		for _, allow := range b.within("allow") {
			if ports := allow.texts("ports"); allow.Attributes["ports"] != nil {
				b.open(b.having(sources, everyone...), ports)
			} else if allow.having([]string{"protocol"}, "icmp") == 0 {
				b.open(b.having(sources, everyone...), []string{"*"})
			}
		}
	}
}
