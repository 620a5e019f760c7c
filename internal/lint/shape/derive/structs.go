package main

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// structs turns Go types into definitions, by their tags and comments.
type structs struct {
	// tag is json or yaml, and text is the type of a Go string.
	tag, text string
	// name shortens an import path.
	name func(string) string
	// own holds the types that decode themselves, with the name that a schema written by hand gives each.
	own map[string]string
	// roots maps modules to their folders.
	roots    map[string]string
	packages map[string]*goPackage
	out      definitions
}

type goPackage struct {
	types map[string]goType
	// constants holds the quoted values of each string type.
	constants map[string][]string
}

type goType struct {
	ast.Expr
	pkg     string
	imports map[string]string
	// comments are those between the declaration and the one before it.
	comments string
}

func (s *structs) from(modules ...string) *structs {
	s.roots, s.packages, s.out = map[string]string{}, map[string]*goPackage{}, definitions{}
	for _, module := range modules {
		name, _, _ := strings.Cut(module, "@")
		s.roots[name] = download(module)
	}
	return s
}

func (s *structs) load(pkg string) *goPackage {
	if s.packages[pkg] != nil {
		return s.packages[pkg]
	}
	p := &goPackage{map[string]goType{}, map[string][]string{}}
	s.packages[pkg] = p
	for module, dir := range s.roots {
		if rest, ok := strings.CutPrefix(pkg+"/", module+"/"); ok {
			names, _ := filepath.Glob(filepath.Join(dir, rest, "*.go"))
			for _, name := range names {
				if !strings.HasSuffix(name, "_test.go") && !strings.HasSuffix(name, ".pb.go") {
					file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
					check(err)
					p.add(pkg, file)
				}
			}
		}
	}
	return p
}

func (p *goPackage) add(pkg string, file *ast.File) {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		imports[cmp.Or(spec.Name, ast.NewIdent(path.Base(imported))).Name] = imported
	}
	var before token.Pos
	for _, declaration := range file.Decls {
		var comments strings.Builder
		for _, group := range file.Comments {
			if group.Pos() > before && group.End() < declaration.Pos() {
				comments.WriteString(group.Text())
			}
		}
		before = declaration.End()
		general, _ := declaration.(*ast.GenDecl)
		for _, spec := range cmp.Or(general, &ast.GenDecl{}).Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				p.types[spec.Name.Name] = goType{spec.Type, pkg, imports, comments.String()}
			case *ast.ValueSpec:
				p.addConstant(spec)
			}
		}
	}
}

func (p *goPackage) addConstant(spec *ast.ValueSpec) {
	for _, value := range spec.Values {
		of := spec.Type
		if conversion, ok := value.(*ast.CallExpr); ok && len(conversion.Args) == 1 {
			of, value = conversion.Fun, conversion.Args[0]
		}
		if name, ok := of.(*ast.Ident); ok {
			text := "?"
			if literal, ok := value.(*ast.BasicLit); ok {
				text = literal.Value
			}
			p.constants[name.Name] = append(p.constants[name.Name], text)
		}
	}
}

// named returns the text for a declared type, and defines it if it is a struct or an enumeration.
func (s *structs) named(pkg, name string) string {
	full := s.name(pkg) + "." + name
	if own, ok := s.own[full]; ok {
		return own
	}
	t, known := s.load(pkg).types[name]
	if !known {
		return "any"
	}
	if values := s.load(pkg).constants[name]; strings.Contains(t.comments, "+enum\n") &&
		len(values) > 0 && !slices.Contains(values, "?") {
		s.out[full] = strings.Join(slices.Compact(slices.Sorted(slices.Values(append(values, `""`)))), " | ")
		return full
	}
	fields, isStruct := t.Expr.(*ast.StructType)
	if !isStruct {
		return s.expression(t, t.Expr)
	}
	if _, begun := s.out[full]; !begun {
		s.out[full] = ""
		s.out[full] = "{ " + s.fields(t, fields) + "}"
	}
	return full
}

func (s *structs) fields(in goType, of *ast.StructType) string {
	var text strings.Builder
	for _, field := range of.Fields.List {
		tags, _ := strconv.Unquote(cmp.Or(field.Tag, &ast.BasicLit{}).Value)
		name, options, _ := strings.Cut(reflect.StructTag(tags).Get(s.tag), ",")
		switch {
		case name == "-", len(field.Names) > 0 && !field.Names[0].IsExported():
		case name == "" && (len(field.Names) == 0 || options == "inline"):
			if inner := s.expression(in, field.Type); inner[0] == '{' {
				text.WriteString(strings.Trim(inner, "{}") + "  ")
			} else if inner != "any" {
				text.WriteString("..." + inner + "  ")
			}
		default:
			if name == "" {
				name = strings.ToLower(field.Names[0].Name)
			}
			// This is the rule by which Kubernetes writes its OpenAPI schema.
			comments := field.Doc.Text()
			required := strings.Contains(comments, "+required\n") ||
				s.tag == "json" && options == "" && !strings.Contains(comments, "+optional")
			if required && !mayBeZero(field.Type) {
				name += "!"
			}
			text.WriteString(name + ": " + s.expression(in, field.Type) + "  ")
		}
	}
	return text.String()
}

// mayBeZero reports whether a decoder cannot tell a field that was left out from one that is 0 or false.
func mayBeZero(of ast.Expr) bool {
	name, ok := of.(*ast.Ident)
	return ok && (name.Name == "bool" || strings.HasPrefix(name.Name, "int"))
}

func (s *structs) expression(in goType, of ast.Expr) string {
	switch of := of.(type) {
	case *ast.StarExpr:
		return s.expression(in, of.X)
	case *ast.SelectorExpr:
		return s.named(in.imports[of.X.(*ast.Ident).Name], of.Sel.Name)
	case *ast.MapType:
		return "{*: " + s.expression(in, of.Value) + "}"
	case *ast.ArrayType:
		if item, ok := of.Elt.(*ast.Ident); ok && item.Name == "byte" {
			return "Base64"
		}
		return "[" + s.expression(in, of.Elt) + "]"
	case *ast.StructType:
		return "{ " + s.fields(in, of) + "}"
	case *ast.Ident:
		if basic := map[string]string{
			"string": s.text, "bool": "bool", "int": "int", "uint": "int", "float": "number",
		}[strings.TrimRight(of.Name, "0123456789")]; basic != "" {
			return basic
		}
		return s.named(in.pkg, of.Name)
	default:
		return "any"
	}
}
