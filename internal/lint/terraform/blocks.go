package terraform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"temper/internal/lint"
)

// A layout says what a kind of block holds.
type layout struct {
	labels int
	// attributes end in ! if they are required. With *, a provider or a module decides the rest.
	attributes string
	// blocks are name=kind where the two differ. With *, a provider decides the rest.
	blocks string
	// reserved are the attributes and blocks that * leaves out.
	reserved string
	check    func(checker, *hclsyntax.Block)
}

func layoutOf(kind string) layout {
	const conditions = "precondition=condition postcondition=condition"
	switch kind {
	case "file":
		return layout{
			blocks: "terraform provider variable locals output module resource data ephemeral moved import removed " +
				"check action language=open",
		}
	case "terraform":
		return layout{
			attributes: "required_version experiments language", check: checker.checkSettings,
			blocks: "required_providers backend=named cloud=open provider_meta=named encryption=open state_store=named",
		}
	case "required_providers":
		return layout{attributes: "*", check: checker.checkRequirements}
	case "provider":
		return layout{1, "*", "*", "count depends_on source lifecycle locals", checker.checkProvider}
	case "variable":
		return layout{
			1, "type default description sensitive nullable ephemeral deprecated const", "validation=condition", "",
			checker.checkVariable,
		}
	case "locals":
		return layout{attributes: "*"}
	case "output":
		return layout{
			1, "value! type description sensitive ephemeral deprecated depends_on", "precondition=condition", "",
			checker.checkOutput,
		}
	case "module":
		return layout{1, "source! *", "lifecycle=switch _=open", "", checker.checkCall}
	case "resource":
		return layout{2, "*", "lifecycle provisioner connection=open *", "locals lifecycle", checker.checkResource}
	case "ephemeral":
		return layout{
			2, "*", "lifecycle=conditions *", "locals lifecycle provisioner connection", checker.checkResource,
		}
	case "data":
		return layout{2, "*", "lifecycle=conditions *", "locals lifecycle", checker.checkResource}
	case "action":
		return layout{2, "count for_each provider", "config=open", "", checker.checkResource}
	case "lifecycle":
		return layout{
			0, "create_before_destroy prevent_destroy ignore_changes replace_triggered_by enabled destroy",
			conditions + " action_trigger=open", "", checker.checkLifecycle,
		}
	case "conditions":
		return layout{attributes: "enabled", blocks: conditions}
	case "switch":
		return layout{attributes: "enabled"}
	case "condition":
		return layout{attributes: "condition! error_message!", check: checker.checkCondition}
	case "provisioner":
		return layout{1, "*", "*", "lifecycle", checker.checkProvisioner}
	case "moved":
		return layout{attributes: "from! to!", check: checker.checkAddresses}
	case "removed":
		return layout{
			attributes: "from!", blocks: "lifecycle=open provisioner connection=open", check: checker.checkRemoved,
		}
	case "import":
		return layout{attributes: "to! id identity provider for_each", check: checker.checkImport}
	case "check":
		return layout{1, "", "data assert=condition", "", checker.checkCheck}
	case "dynamic":
		return layout{1, "for_each! iterator labels", "content=open", "", func(c checker, b *hclsyntax.Block) {
			c.needBlock(b, "content")
		}}
	case "named":
		return layout{labels: 1, attributes: "*", blocks: "*"}
	default:
		return layout{attributes: "*", blocks: "*"}
	}
}

func (c checker) checkBody(body *hclsyntax.Body, kind string, line int) {
	want := layoutOf(kind)
	attributes := strings.Fields(strings.ReplaceAll(want.attributes, "!", ""))
	kinds := map[string]string{}
	var blocks []string
	for entry := range strings.FieldsSeq(want.blocks) {
		name, inner, differs := strings.Cut(entry, "=")
		blocks = append(blocks, name)
		if !differs {
			inner = name
		}
		kinds[name] = inner
	}
	for name, attribute := range body.Attributes {
		if !slices.Contains(attributes, name) && !slices.Contains(attributes, "*") || lint.Among(name, want.reserved) {
			c.Error(attribute.NameRange.Start.Line, "unknown-field",
				fmt.Sprintf("the argument %q is not allowed here", name),
				c.Suggest(name, slices.Values(attributes), "remove it, or move it into the block that it belongs to"))
		}
	}
	for name := range strings.FieldsSeq(want.attributes) {
		if name, required := strings.CutSuffix(name, "!"); required && body.Attributes[name] == nil && !c.override {
			c.Error(line, "missing-field", "the block needs the argument "+name, "add "+name)
		}
	}
	seen := map[string]bool{}
	for _, block := range body.Blocks {
		line, inner := block.TypeRange.Start.Line, kinds[block.Type]
		if inner == "" && kinds["*"] != "" && !lint.Among(block.Type, want.reserved) {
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
			inner != "*" && lint.Among(single, "lifecycle connection backend content required_providers _"):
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
