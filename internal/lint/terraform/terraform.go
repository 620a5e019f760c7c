// Package terraform lints Terraform and OpenTofu modules as far as that needs no provider: their
// syntax, the language's own blocks, and what they refer to. What either program takes is no error.
// Of Terragrunt and Packer, which are HCL too, it checks the syntax.
package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"temper/internal/lazy"
	"temper/internal/lint"
)

// Format returns the format of .tf, .tofu and .tfvars files.
func Format() lint.Format {
	return lint.Format{
		Name:  "terraform",
		Named: func(name string) bool { return lint.HasSuffix(name, ".tf", ".tofu", ".tfvars") },
		Check: check,
	}
}

// A checker checks one file of a module.
type checker struct {
	*lint.File
	module *module
	// override is true for a file whose blocks are merged into others.
	override bool
}

var example = lazy.Regexp(`(?i)(^|[._-])(example|sample|template)\.`)

func check(f *lint.File) {
	if strings.HasSuffix(f.Path, ".tfvars") {
		checkValues(f)
		return
	}
	c := checker{f, loadModule(f, path.Dir(f.Path)), isOverride(f.Path)}
	body := c.module.bodies[f.Path]
	if body == nil {
		body = Parse(f)
		if body == nil {
			return
		}
	}
	c.checkBody(body, "file", 1)
	c.markGaps(body)
	for _, block := range body.Blocks {
		if address := addressOf(block); address != "" {
			c.checkUnique(address, block.DefRange())
		}
		if block.Type == "locals" {
			for name, attribute := range block.Body.Attributes {
				c.checkUnique("local."+name, attribute.NameRange)
			}
		}
		c.checkReferences(block)
	}
	if c.isFinal() {
		c.checkLocals()
	}
}

// isFinal reports whether the file's expressions are sure to be the ones that are worked out.
func (c checker) isFinal() bool {
	return c.module.whole && !c.module.overridden && c.module.bodies[c.Path] != nil
}

func (c checker) checkUnique(address string, at hcl.Range) {
	if first, ok := c.module.declared[address]; ok && first != at && !c.override && c.module.bodies[c.Path] != nil {
		c.Error(at.Start.Line, "duplicate", fmt.Sprintf("%s is already declared at %s:%d", address,
			path.Base(first.Filename), first.Start.Line), "rename or remove one of them")
	}
}

func isOverride(name string) bool {
	return strings.HasSuffix("_"+strings.TrimSuffix(path.Base(name), path.Ext(name)), "_override")
}

// namespaced matches a call such as provider::aws::arn_parse(, which HCL 2.19 cannot read. Every later release
// has a file with the build tag "tools" that does not compile, and Temper's tests use that tag.
var namespaced = lazy.Regexp(`\b(provider|core)(::[\w-]+)+\(`)

// Parse returns a file's body, or reports why it cannot.
func Parse(f *lint.File) *hclsyntax.Body {
	// HCL's scanner keeps a hundred bytes for each token.
	const megabytes = 2
	if len(f.Text) > megabytes<<20 {
		f.Refuse(1, fmt.Sprintf("the file is larger than the limit of %d MB for Terraform", megabytes))
		return nil
	}
	if f.TooDeep(1, f.Text) || tooDeep(f) {
		return nil
	}
	text := f.Text
	if strings.Contains(text, "::") {
		text = namespaced().ReplaceAllStringFunc(text, strings.NewReplacer("::", "__").Replace)
	}
	file, problems := hclsyntax.ParseConfig([]byte(text), f.Path, hcl.InitialPos)
	if problems.HasErrors() {
		report(f, "syntax", problems[:1]) // The rest mostly follow from the first.
		return nil
	}
	return file.Body.(*hclsyntax.Body)
}

// tooDeep guards the parser, which recurses on brackets, template directives and operators.
func tooDeep(f *lint.File) bool {
	const mostOperators = 10 * lint.MaxDepth
	tokens, _ := hclsyntax.LexConfig([]byte(f.Text), f.Path, hcl.InitialPos)
	type level struct {
		operators int
		byLine    bool
	}
	levels, operators, directives := []level{{0, true}}, 0, 0
	for i, token := range tokens {
		top := levels[len(levels)-1]
		switch token.Type {
		case hclsyntax.TokenTemplateControl:
			directives = max(0,
				directives+map[string]int{"if": 1, "for": 1, "endif": -1, "endfor": -1}[string(tokens[i+1].Bytes)])
			fallthrough
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			if token.Type == hclsyntax.TokenOBrack {
				operators++ // It may be one of a chain of indexes.
			}
			levels = append(levels, level{operators, token.Type == hclsyntax.TokenOBrace && !opensFor(tokens[i+1:])})
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			levels, operators = levels[:max(len(levels)-1, 1)], top.operators
		case hclsyntax.TokenComma:
			operators = top.operators
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if top.byLine && strings.HasSuffix(string(token.Bytes), "\n") {
				operators = top.operators
			}
		case hclsyntax.TokenNumberLit:
			if _, err := strconv.ParseFloat(string(token.Bytes), 64); errors.Is(err, strconv.ErrRange) {
				f.Refuse(token.Range.Start.Line, "a number is larger than the limit of 1e308")
				return true
			}
		case hclsyntax.TokenIdent, hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenOQuote,
			hclsyntax.TokenCQuote:
		default:
			operators++
		}
		if len(levels)+directives > lint.MaxDepth {
			f.RefuseDepth(token.Range.Start.Line)
			return true
		} else if operators > mostOperators {
			f.Refuse(token.Range.Start.Line,
				fmt.Sprintf("an expression has more than the limit of %d operators", mostOperators))
			return true
		}
	}
	return false
}

func opensFor(tokens hclsyntax.Tokens) bool {
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline && token.Type != hclsyntax.TokenComment {
			return string(token.Bytes) == "for"
		}
	}
	return false
}

func report(f *lint.File, rule string, problems hcl.Diagnostics) {
	for _, problem := range problems {
		f.Error(cmp.Or(problem.Subject, &hcl.Range{}).Start.Line, rule, problem.Summary, problem.Detail)
	}
}

// A module is what the files of one folder declare.
type module struct {
	bodies   map[string]*hclsyntax.Body
	declared map[string]hcl.Range
	// variables says of each whether a caller must give it.
	variables map[string]bool
	// inputs holds their blocks.
	inputs map[string]*hclsyntax.Block
	// sources holds the source of each module that is called.
	sources map[string]string
	// repeated holds the calls with for_each, after whose names a key may come.
	repeated map[string]bool
	// counted holds the resources with count.
	counted map[string]bool
	locals  map[string]hclsyntax.Expression
	dir     string
	// overridden is true if one file may replace the expressions of another.
	overridden bool
	// whole is false if files that were not read may declare more.
	whole bool
}

func loadModule(f *lint.File, dir string) *module {
	return lint.Shared(f, "module "+dir, func() *module {
		m := &module{
			bodies: map[string]*hclsyntax.Body{}, declared: map[string]hcl.Range{}, variables: map[string]bool{},
			sources: map[string]string{}, inputs: map[string]*hclsyntax.Block{},
			repeated: map[string]bool{}, counted: map[string]bool{}, locals: map[string]hclsyntax.Expression{},
			dir: dir, whole: true,
		}
		entries, _ := fs.ReadDir(f.FS(), dir)
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			switch {
			case strings.HasPrefix(entry.Name(), "."),
				strings.HasSuffix(name, ".tf") && f.Exists(strings.TrimSuffix(name, ".tf")+".tofu"):
			case lint.HasSuffix(name, ".tf.json", ".tofu.json", "terragrunt.hcl"):
				m.whole = false
			case lint.HasSuffix(name, ".tf", ".tofu"):
				m.add(f.Neighbour(name))
			}
		}
		m.whole = m.whole && len(m.bodies) > 0
		return m
	})
}

func (m *module) add(file *lint.File) {
	var body *hclsyntax.Body
	if file != nil {
		body = Parse(file)
	}
	if body == nil {
		m.whole = false
		return
	}
	m.bodies[file.Path], m.overridden = body, m.overridden || isOverride(file.Path)
	declare := func(address string, at hcl.Range) {
		if first, ok := m.declared[address]; !ok || isOverride(first.Filename) {
			m.declared[address] = at
		}
	}
	for _, block := range body.Blocks {
		address := addressOf(block)
		declare(address, block.DefRange())
		switch {
		case block.Type == "locals":
			for name, attribute := range block.Body.Attributes {
				declare("local."+name, attribute.NameRange)
				m.locals["local."+name] = attribute.Expr
			}
		case address == "":
		case block.Type == "resource", block.Type == "data":
			m.counted[address] = block.Body.Attributes["count"] != nil
		case block.Type == "check":
			for _, inner := range block.Body.Blocks {
				declare(addressOf(inner), inner.DefRange())
			}
		case block.Type == "variable":
			m.inputs[block.Labels[0]] = block
			required, seen := m.variables[block.Labels[0]]
			m.variables[block.Labels[0]] = (required || !seen) && block.Body.Attributes["default"] == nil
		case block.Type == "module":
			m.sources[block.Labels[0]] = literal(block.Body.Attributes["source"])
			m.repeated[block.Labels[0]] = block.Body.Attributes["for_each"] != nil
		}
	}
}

// addressOf returns how others refer to a block, or "" if they cannot.
func addressOf(block *hclsyntax.Block) string {
	name := strings.Join(block.Labels, ".")
	switch {
	case name == "":
		return ""
	case block.Type == "resource":
		return name
	case block.Type == "variable":
		return "var." + name
	case block.Type == "provider":
		return strings.TrimSuffix("provider."+name+"."+literal(block.Body.Attributes["alias"]), ".")
	case slices.Contains([]string{"data", "ephemeral", "module", "output", "check", "action"}, block.Type):
		return block.Type + "." + name
	default:
		return ""
	}
}
