package helm

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"text/template/parse"

	"temper/internal/lint"
	"temper/internal/lint/gotemplate"
	"temper/internal/lint/kubernetes"
	"temper/internal/lint/yml"
)

// functions are Helm's own and Sprig's.
var functions = sync.OnceValue(func() gotemplate.Functions {
	return gotemplate.With(
		`include tpl required lookup toYaml mustToYaml toYamlPretty fromYaml fromYamlArray toToml mustToToml ` +
			`fromToml toJson mustToJson
		fromJson fromJsonArray mustFromJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson hello ago date ` +
			`date_in_zone date_modify dateInZone
		dateModify duration durationRound htmlDate htmlDateInZone must_date_modify mustDateModify mustToDate now ` +
			`toDate unixEpoch abbrev abbrevboth
		trunc trim upper lower title untitle substr repeat trimall trimAll trimSuffix trimPrefix nospace initials ` +
			`randAlphaNum randAlpha randAscii
		randNumeric swapcase shuffle snakecase camelcase kebabcase wrap wrapWith contains hasPrefix hasSuffix quote ` +
			`squote cat indent nindent replace
		plural sha1sum sha256sum sha512sum adler32sum toString atoi int64 int float64 seq toDecimal split splitList ` +
			`splitn toStrings until untilStep
		add1 add sub div mod mul randInt add1f addf subf divf mulf biggest max min maxf minf ceil floor round join ` +
			`sortAlpha default empty coalesce
		all any compact mustCompact ternary deepCopy mustDeepCopy typeOf typeIs typeIsLike kindOf kindIs deepEqual ` +
			`getHostByName base dir clean ext
		isAbs osBase osClean osDir osExt osIsAbs b64enc b64dec b32enc b32dec tuple list dict get set unset hasKey ` +
			`pluck keys pick omit merge
		mergeOverwrite mustMerge mustMergeOverwrite values append push mustAppend mustPush prepend mustPrepend first ` +
			`mustFirst rest mustRest last
		mustLast initial mustInitial reverse mustReverse uniq mustUniq without mustWithout has mustHas mustSlice ` +
			`concat dig chunk mustChunk bcrypt
		htpasswd genPrivateKey derivePassword buildCustomCert genCA genCAWithKey genSelfSignedCert ` +
			`genSelfSignedCertWithKey genSignedCert
		genSignedCertWithKey encryptAES decryptAES randBytes uuidv4 semver semverCompare fail regexMatch ` +
			`mustRegexMatch regexFindAll mustRegexFindAll
		regexFind mustRegexFind regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral ` +
			`mustRegexReplaceAllLiteral regexSplit mustRegexSplit
		regexQuoteMeta urlParse urlJoin`)
})

// A chart is what its templates can refer to.
type chart struct {
	values  *yml.Node
	defined map[string]*parse.Tree
	// whole is false if a parent, a dependency or a template that does not parse may add to these.
	whole bool
}

func chartAt(f *lint.File, dir string) chart {
	return lint.Shared(f, "chart "+dir, func() chart { return loadChart(f, dir) })
}

func loadChart(f *lint.File, dir string) chart {
	c := chart{values: yml.Neighbour(f, path.Join(dir, "values.yaml")), defined: map[string]*parse.Tree{}}
	metadata := yml.Neighbour(f, path.Join(dir, "Chart.yaml"))
	subcharts, _ := fs.ReadDir(f.FS(), path.Join(dir, "charts"))
	c.whole = dir != "" &&
		len(metadata.List("dependencies")) == 0 && len(subcharts) == 0 && metadata.Text("type") != "library" &&
		!f.Exists(path.Join(dir, "requirements.yaml")) && !f.Exists(path.Join(dir, "..", "..", "Chart.yaml")) &&
		(c.values != nil || !f.Exists(path.Join(dir, "values.yaml")))
	_ = fs.WalkDir(f.FS(), path.Join(dir, "templates"), func(name string, _ fs.DirEntry, _ error) error {
		if other := f.Neighbour(name); other != nil {
			defined := map[string]*parse.Tree{}
			// Values may also be set while rendering.
			if gotemplate.Parse(other, 1, other.Text, functions(), defined) == nil ||
				strings.Contains(other.Text, "set .Values") || strings.Contains(other.Text, "erge .Values") {
				c.whole = false
			}
			maps.Copy(c.defined, defined)
		}
		return nil
	})
	return c
}

func checkTemplate(f *lint.File, dir string) {
	if lint.HasSuffix(f.Path, yml.Extensions()...) &&
		!strings.Contains(f.Text, "{{") && !strings.HasPrefix(path.Base(f.Path), "_") {
		kubernetes.CheckObjects(f)
		return
	}
	tree := gotemplate.Parse(f, 1, f.Text, functions(), map[string]*parse.Tree{})
	if tree != nil && dir != "" && outermost(f, dir) == dir {
		checkSet(f, dir)
	}
	if c := chartAt(f, dir); tree != nil && c.whole {
		(&walk{chart: c, file: f, included: map[string]bool{}}).list(tree.Root)
	}
}

// A walk follows the parts of a template that are sure to run with the chart's own values.
type walk struct {
	chart
	file     *lint.File
	included map[string]bool
	// call is the outermost include that the walk is within.
	call parse.Node
}

func (w *walk) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			w.pipe(node.Pipe)
		case *parse.TemplateNode:
			w.include(node, node.Name, node.Pipe != nil && node.Pipe.String() == ".")
		case *parse.WithNode:
			w.pipe(node.Pipe)
		case *parse.RangeNode:
			w.pipe(node.Pipe)
		case *parse.IfNode:
			w.pipe(node.Pipe)
			condition, negated := strings.CutPrefix(node.Pipe.String(), "not ")
			if keys, ok := strings.CutPrefix(condition, ".Values."); ok && !strings.Contains(keys, " ") {
				if isTrue(w.values.Get(strings.Split(keys, ".")...)) != negated {
					w.list(node.List)
				} else {
					w.list(node.ElseList)
				}
			}
		}
	}
}

func isTrue(n *yml.Node) bool {
	if n.Is(yml.Bool) || n.IsOldBool() {
		return n.True()
	}
	return len(n.Entries())+len(n.List()) > 0 || n.Has() && n.IsScalar() && (n.Is(yml.String) || n.Value != "0")
}

func (w *walk) pipe(pipe *parse.PipeNode) {
	for _, command := range pipe.Cmds {
		args := command.Args
		if function, ok := args[0].(*parse.IdentifierNode); ok && len(args) > 2 {
			if name, ok := args[1].(*parse.StringNode); ok && function.Ident == "include" {
				w.include(name, name.Text, args[2].Type() == parse.NodeDot)
			} else if function.Ident == "and" || function.Ident == "or" {
				args = args[:2]
			}
		}
		for _, arg := range args {
			switch arg := arg.(type) {
			case *parse.PipeNode:
				w.pipe(arg)
			case *parse.FieldNode:
				w.field(arg)
			}
		}
	}
}

func (w *walk) include(at parse.Node, name string, withRoot bool) {
	tree := w.defined[name]
	if tree == nil && !strings.Contains(name, "/") {
		w.report(at, fmt.Sprintf("the chart defines no template %q", name),
			w.file.Suggest(name, maps.Keys(w.defined), "define it in templates/_helpers.tpl"))
	} else if tree != nil && withRoot && !w.included[name] {
		w.included[name] = true
		inner := *w
		if inner.call == nil {
			inner.call = at
		}
		inner.list(tree.Root)
	}
}

func (w *walk) field(field *parse.FieldNode) {
	keys := field.Ident
	if keys[0] != "Values" {
		if objects := []string{
			"Values", "Release", "Chart", "Files", "Capabilities", "Template", "Subcharts",
		}; len(keys) > 1 &&
			!slices.Contains(objects, keys[0]) {
			w.report(field, field.String()+" is in none of Helm's objects",
				w.file.Suggest(keys[0], slices.Values(objects), "start it with .Values"))
		}
		return
	}
	for end := 2; end < len(keys); end++ {
		if !w.values.Has(keys[1:end]...) && keys[1] != "global" {
			missing := strings.Join(keys[1:end], ".")
			w.report(field, fmt.Sprintf("%s cannot be read, since values.yaml has no %s", field, missing),
				w.file.Suggest(keys[end-1], w.values.Get(keys[1:end-1]...).Keys(), "add "+missing+" to values.yaml"))
			return
		}
	}
}

func (w *walk) report(at parse.Node, message, hint string) {
	if w.call != nil {
		at = w.call
	}
	w.file.Error(1+strings.Count(w.file.Text[:at.Position()], "\n"), "undefined", message, hint)
}
