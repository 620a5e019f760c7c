package yml

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/lint"
)

// maxAliased bounds how many values a file's aliases may stand for.
const maxAliased = 1_000_000

var (
	syntaxError = lazy.Regexp(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	placeholder = lazy.Regexp(`(?m)^\s*(\{\{|\{%|<%|#@|%\{)|(^\s*-|:)\s+\{\{|^\s*\$\{\w+\}\s*$`)
)

// Extensions are those of YAML files.
func Extensions() []string { return []string{".yml", ".yaml"} }

// IsTemplate reports whether some other program has to fill a text in before it is YAML.
func IsTemplate(text string) bool {
	if !strings.ContainsAny(text, "{@") || !placeholder().MatchString(text) {
		return false
	}
	// Placeholders within scalars are the file's own business.
	var templated func(*yaml.Node) bool
	templated = func(n *yaml.Node) bool {
		return n.Kind == yaml.MappingNode && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode ||
			slices.ContainsFunc(n.Content, templated)
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return strings.Contains(text, "#@")
		} else if err != nil || templated(&document) {
			return err == nil || !strings.Contains(err.Error(), "max depth")
		}
	}
}

// HasKey reports whether a line of a text starts with one of the keys.
// It serves to recognise a file that may not parse.
func HasKey(text string, keys ...string) bool {
	for line := range strings.Lines(text) {
		if line[0] > ' ' {
			if key, _, ok := strings.Cut(line, ":"); ok && slices.Contains(keys, strings.Trim(key, `"' `)) {
				return true
			}
		}
	}
	return false
}

// Parse returns a file's documents, less the empty ones, or reports why it cannot.
// Tools differ on whether a key may be repeated, so the caller says how severe that is.
func Parse(f *lint.File, repeated lint.Severity) (documents []*Node, ok bool) {
	r := reader{file: f, repeated: repeated, anchors: map[*yaml.Node]*Node{}}
	for decoder := yaml.NewDecoder(strings.NewReader(f.Text)); !r.refused; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, true
		} else if err != nil {
			reportSyntax(f, err)
			break
		}
		if root := r.read(document.Content[0], 0); root.Kind != Null {
			documents = append(documents, root)
		}
	}
	return nil, false
}

// Neighbour returns the first document of another file, or nil.
func Neighbour(f *lint.File, path string) *Node {
	if other := f.Neighbour(path); other != nil {
		if documents, _ := Parse(other, lint.Warning); len(documents) > 0 {
			return documents[0]
		}
	}
	return nil
}

// Shared returns all documents of another file. They are read once for a run, and must not be changed.
func Shared(f *lint.File, path string) []*Node {
	return lint.Shared(f, "documents "+path, func() (documents []*Node) {
		if other := f.Neighbour(path); other != nil {
			documents, _ = Parse(other, lint.Warning)
		}
		return documents
	})
}

func reportSyntax(f *lint.File, err error) {
	found := syntaxError().FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(found[1])
	if strings.Contains(found[2], "max depth") {
		f.RefuseDepth(line)
		return
	}
	// A password that starts with * is read as an alias.
	if name, ok := strings.CutPrefix(found[2], "unknown anchor '"); ok {
		before, _, _ := strings.Cut(f.Text, "*"+strings.TrimSuffix(name, "' referenced"))
		line, found[2] = 1+strings.Count(before, "\n"), "an alias, which starts with *, names no anchor"
	}
	f.Error(line, "syntax", "this is not valid YAML: "+found[2],
		`indent with spaces, and quote text that holds ": " or starts with a symbol`)
}

type reader struct {
	file     *lint.File
	repeated lint.Severity
	anchors  map[*yaml.Node]*Node
	aliased  int
	refused  bool
}

func (r *reader) read(from *yaml.Node, level int) *Node {
	n := &Node{Kind: Null, Line: from.Line, size: 1}
	switch {
	case r.refused:
		return n
	case from.Kind == yaml.AliasNode:
		return r.alias(from, level)
	case level > lint.MaxDepth:
		r.refused = true
		r.file.RefuseDepth(from.Line)
	case from.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, item := range from.Content {
			n.Items = append(n.Items, n.holding(r.read(item, level+1)))
		}
	case from.Kind == yaml.MappingNode:
		r.mapping(n, from, level)
		markSecrets(r.file, n)
	default:
		n.Kind, n.Value, n.Plain = kindOf(from), from.Value, from.Style == 0
		n.size += len(n.Value) / 64
		if from.Tag == "!!binary" && from.Decode(&n.Value) != nil {
			r.file.Error(n.Line, "syntax", "this binary value is not base64", "encode it, or remove the tag")
		}
	}
	if strings.HasPrefix(from.Tag, "!") && !strings.HasPrefix(from.Tag, "!!") {
		n.Tag = from.Tag
	}
	if from.Anchor != "" {
		r.anchors[from] = n
	}
	return n
}

func kindOf(scalar *yaml.Node) Kind {
	switch scalar.ShortTag() {
	case "!!null":
		return Null
	case "!!int":
		return Int
	case "!!float":
		return Float
	case "!!bool":
		return Bool
	default:
		return String
	}
}

func (n *Node) holding(inner *Node) *Node {
	n.size, n.depth = n.size+inner.size, max(n.depth, inner.depth+1)
	return inner
}

func (r *reader) alias(from *yaml.Node, level int) *Node {
	target := r.anchors[from.Alias]
	if target != nil {
		r.aliased += target.size
	}
	switch {
	case target == nil:
		r.file.Error(from.Line, "syntax", "the alias *"+from.Value+" stands within its own anchor",
			"refer to another anchor")
	case level+target.depth > lint.MaxDepth:
		r.file.RefuseDepth(from.Line)
	case r.aliased > maxAliased:
		r.file.Refuse(from.Line, fmt.Sprintf("aliases stand for more than the limit of %d values", maxAliased))
	default:
		copied := *target
		return &copied
	}
	r.refused = true
	return &Node{Kind: Null}
}

func (r *reader) mapping(n *Node, from *yaml.Node, level int) {
	const worthIndexing = 32
	n.Kind = Map
	add := func(pair Pair) {
		n.Pairs = append(n.Pairs, pair)
		if n.index != nil {
			n.index[pair.Key] = pair.Value
		} else if len(n.Pairs) == worthIndexing {
			n.index = map[string]*Node{}
			for _, earlier := range n.Pairs {
				n.index[earlier.Key] = earlier.Value
			}
		}
	}
	var merged []*Node
	for pair := range slices.Chunk(from.Content, 2) {
		key, value := n.holding(r.read(pair[0], level+1)), n.holding(r.read(pair[1], level+1))
		if !value.IsScalar() {
			value.Line = pair[0].Line
		}
		switch earlier := n.child(key.Value); {
		case r.refused:
		case key.Kind == Map || key.Kind == List:
			r.file.Error(key.Line, "syntax", "a list or mapping cannot be a key", "quote a value that starts with {{")
		case pair[0].ShortTag() == "!!merge":
			merged = append(merged, value.OneOrMore()...)
		case earlier != nil:
			r.file.Report(r.repeated, pair[0].Line, "duplicate-key", fmt.Sprintf("%q is given twice", key.Value),
				"keep one, or merge the two")
			*earlier = *value
		default:
			add(Pair{key.Value, pair[0].Line, value})
		}
	}
	for _, defaults := range merged {
		for _, pair := range defaults.Pairs {
			if n.child(pair.Key) == nil {
				add(pair)
			}
		}
	}
}
