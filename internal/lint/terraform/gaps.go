package terraform

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"temper/internal/lint"
)

// markGaps marks the blocks that only a provider, or a module from elsewhere, can judge.
func (c checker) markGaps(body *hclsyntax.Body) {
	for _, block := range body.Blocks {
		isProviders := slices.Contains([]string{"resource", "data", "ephemeral", "provider", "action"}, block.Type)
		isRemote := block.Type == "module" && !isLocal(literal(block.Body.Attributes["source"]))
		if isProviders || readsProviders(block) || isRemote || block.Type == "terraform" && len(block.Body.Blocks) > 0 {
			c.MarkGap(block.Range().Start.Line, sourceOf(c.File, block.Range()), "")
		} else if (block.Type == "variable" || block.Type == "locals") && len(c.module.counted) > 0 {
			c.markInputs(block)
		}
	}
}

// markInputs marks what a provider may be given. Of a constant, it could refuse only the type.
func (c checker) markInputs(block *hclsyntax.Block) {
	for name, attribute := range block.Body.Attributes {
		if block.Type == "variable" && name != "type" && (name != "default" || block.Body.Attributes["type"] != nil) {
			continue
		}
		part := sourceOf(c.File, attribute.SrcRange)
		if value, problems := constant(attribute.Expr); !problems.HasErrors() {
			part = name + value.Type().FriendlyName()
		}
		c.MarkGap(attribute.SrcRange.Start.Line, addressOf(block)+part, "")
	}
}

func sourceOf(f *lint.File, at hcl.Range) string {
	return strings.Join(strings.Fields(f.Text[at.Start.Byte:at.End.Byte]), " ")
}

// readsProviders reports whether a block reads an attribute of a resource, whose type has its provider's name in it.
func readsProviders(block *hclsyntax.Block) (reads bool) {
	_ = hclsyntax.VisitAll(block, func(node hclsyntax.Node) hcl.Diagnostics {
		if reference, is := node.(*hclsyntax.ScopeTraversalExpr); is && len(reference.Traversal) > 1 {
			root := reference.Traversal.RootName()
			reads = reads || root == "data" || strings.Contains(root, "_")
		}
		return nil
	})
	return reads
}
