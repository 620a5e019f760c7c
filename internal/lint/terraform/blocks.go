package terraform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A layout says what a kind of block holds.
type layout struct {
	labels int
	// attributes end in ! if they are required. With *, a provider or a module decides the rest.
	attributes []string
	// blocks are name=kind where the two differ. With *, a provider decides the rest.
	blocks []string
	// reserved are the attributes and blocks that * leaves out.
	reserved []string
	check    func(checker, *hclsyntax.Block)
}

func layoutOf(kind string) layout {
	conditions := []string{"precondition=condition", "postcondition=condition"}
	switch kind {
	case "file":
		return layout{
			blocks: []string{
				"terraform", "provider", "variable", "locals", "output", "module", "resource", "data", "ephemeral",
				"moved", "import", "removed", "check", "action", "language=open",
			},
		}
	case "terraform":
		return layout{
			attributes: []string{"required_version", "experiments", "language"}, check: checker.checkSettings,
			blocks: []string{
				"required_providers", "backend=named", "cloud=open", "provider_meta=named", "encryption=open",
				"state_store=named",
			},
		}
	case "required_providers":
		return layout{attributes: []string{"*"}, check: checker.checkRequirements}
	case "provider":
		return layout{
			labels: 1, attributes: []string{"*"}, blocks: []string{"*"}, reserved: []string{
				"count", "depends_on", "source", "lifecycle", "locals",
			}, check: checker.checkProvider,
		}
	case "variable":
		return layout{
			labels: 1,
			attributes: []string{
				"type", "default", "description", "sensitive", "nullable", "ephemeral", "deprecated", "const",
			}, blocks: []string{"validation=condition"}, check: checker.checkVariable,
		}
	case "locals":
		return layout{attributes: []string{"*"}}
	case "output":
		return layout{
			labels:     1,
			attributes: []string{"value!", "type", "description", "sensitive", "ephemeral", "deprecated", "depends_on"},
			blocks:     []string{"precondition=condition"}, check: checker.checkOutput,
		}
	case "module":
		return layout{
			labels: 1, attributes: []string{"source!", "*"}, blocks: []string{"lifecycle=switch", "_=open"},
			check: checker.checkCall,
		}
	case "resource":
		return layout{
			labels: 2, attributes: []string{"*"}, blocks: []string{"lifecycle", "provisioner", "connection=open", "*"},
			reserved: []string{"locals", "lifecycle"}, check: checker.checkResource,
		}
	case "ephemeral":
		return layout{
			labels: 2, attributes: []string{"*"}, blocks: []string{"lifecycle=conditions", "*"},
			reserved: []string{"locals", "lifecycle", "provisioner", "connection"}, check: checker.checkResource,
		}
	case "data":
		return layout{
			labels: 2, attributes: []string{"*"}, blocks: []string{"lifecycle=conditions", "*"},
			reserved: []string{"locals", "lifecycle"}, check: checker.checkResource,
		}
	case "action":
		return layout{
			labels: 2, attributes: []string{"count", "for_each", "provider"}, blocks: []string{"config=open"},
			check: checker.checkResource,
		}
	case "lifecycle":
		return layout{
			attributes: []string{
				"create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by",
				"enabled", "destroy",
			}, blocks: append(conditions, "action_trigger=open"), check: checker.checkLifecycle,
		}
	case "conditions":
		return layout{attributes: []string{"enabled"}, blocks: conditions}
	case "switch":
		return layout{attributes: []string{"enabled"}}
	case "condition":
		return layout{attributes: []string{"condition!", "error_message!"}, check: checker.checkCondition}
	case "provisioner":
		return layout{
			labels: 1, attributes: []string{"*"}, blocks: []string{"*"}, reserved: []string{"lifecycle"},
			check: checker.checkProvisioner,
		}
	case "moved":
		return layout{attributes: []string{"from!", "to!"}, check: checker.checkAddresses}
	case "removed":
		return layout{
			attributes: []string{"from!"}, blocks: []string{"lifecycle=open", "provisioner", "connection=open"},
			check: checker.checkRemoved}
	case "import":
		return layout{attributes: []string{"to!", "id", "identity", "provider", "for_each"}, check: checker.checkImport}
	case "check":
		return layout{labels: 1, blocks: []string{"data", "assert=condition"}, check: checker.checkCheck}
	case "dynamic":
		return layout{
			labels: 1, attributes: []string{"for_each!", "iterator", "labels"}, blocks: []string{"content=open"},
			check: func(c checker, b *hclsyntax.Block) {
				c.needBlock(b, "content")
			},
		}
	case "named":
		return layout{labels: 1, attributes: []string{"*"}, blocks: []string{"*"}}
	default:
		return layout{attributes: []string{"*"}, blocks: []string{"*"}}
	}
}

func (c checker) checkBody(body *hclsyntax.Body, kind string, line int) {
	want := layoutOf(kind)
	var attributes []string
	for _, name := range want.attributes {
		attributes = append(attributes, strings.TrimSuffix(name, "!"))
	}
	kinds := map[string]string{}
	var blocks []string
	for _, entry := range want.blocks {
		name, inner, differs := strings.Cut(entry, "=")
		blocks = append(blocks, name)
		if !differs {
			inner = name
		}
		kinds[name] = inner
	}
	for name, attribute := range body.Attributes {
		if !slices.Contains(attributes, name) && !slices.Contains(attributes, "*") ||
			slices.Contains(want.reserved, name) {
			c.Error(attribute.NameRange.Start.Line, "unknown-field",
				fmt.Sprintf("the argument %q is not allowed here", name),
				c.Suggest(name, slices.Values(attributes), "remove it, or move it into the block that it belongs to"))
		}
	}
	for _, name := range want.attributes {
		if name, required := strings.CutSuffix(name, "!"); required && body.Attributes[name] == nil && !c.override {
			c.Error(line, "missing-field", "the block needs the argument "+name, "add "+name)
		}
	}
	givenOnce := []string{"lifecycle", "connection", "backend", "content", "required_providers", "_"}
	seen := map[string]bool{}
	for _, block := range body.Blocks {
		line, inner := block.TypeRange.Start.Line, kinds[block.Type]
		if inner == "" && kinds["*"] != "" && !slices.Contains(want.reserved, block.Type) {
			inner = "*"
			if block.Type == "dynamic" {
				inner = "dynamic"
			}
		}
		single := strings.Replace(block.Type, "cloud", "backend", 1)
		switch layout := layoutOf(inner); {
		case inner == "":
			c.Error(line, "unknown-field", fmt.Sprintf("a %q block is not allowed here", block.Type),
				c.Suggest(block.Type, slices.Values(blocks), "remove it, or write it as an argument with ="))
		case len(block.Labels) != layout.labels && inner != "*":
			c.Error(line, "syntax", fmt.Sprintf("a %s block takes %d labels, not %d", block.Type, layout.labels,
				len(block.Labels)), `write it like resource "type" "name" {`)
		case seen[single] &&
			inner != "*" && slices.Contains(givenOnce, single):
			c.Error(line, "duplicate", "there is already a "+single+" block", "merge the two")
		default:
			c.checkBody(block.Body, inner, line)
			if layout.check != nil {
				c.checkLabels(block)
				layout.check(c, block)
			}
		}
		seen[single] = true
	}
}

func (c checker) checkLabels(block *hclsyntax.Block) {
	for _, label := range block.Labels {
		if !hclsyntax.ValidIdentifier(label) {
			c.Error(block.TypeRange.Start.Line, "invalid-value", fmt.Sprintf("%q is not a valid name", label),
				"start with a letter, and use letters, digits, underscores and dashes")
		}
	}
}

func blockOf(parent *hclsyntax.Block, name string) *hclsyntax.Block {
	for _, block := range parent.Body.Blocks {
		if block.Type == name {
			return block
		}
	}
	return nil
}

func (c checker) needBlock(parent *hclsyntax.Block, name string) {
	if blockOf(parent, name) == nil {
		c.Error(parent.TypeRange.Start.Line, "missing-field",
			fmt.Sprintf("a %s block needs a %s block", parent.Type, name), "add one")
	}
}
