package api

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

const schemaPrefix = "#/components/schemas/"

// schemaName tells apart the types of lower packages that share a name.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if from := path.Base(t.PkgPath()); t.Name() != "" && from != "api" && from != "app" && !strings.EqualFold(from, name) {
		return strings.ToUpper(from[:1]) + from[1:] + name
	}
	return name
}

// correct brings the document into line with what is really sent and taken.
func correct(document *huma.OpenAPI) {
	schemas := document.Components.Schemas
	for name, schema := range schemas.Map() {
		loosen(schemas, schema, schemas.TypeFromRef(schemaPrefix+name))
	}
	for _, item := range document.Paths {
		if item.Post != nil && item.Post.RequestBody != nil {
			allowNull(schemas, item.Post.RequestBody.Content["application/json"].Schema)
		}
	}
}

// loosen makes optional the fields of each struct that is embedded by pointer, as encoding/json leaves those out where it is nil.
func loosen(schemas huma.Registry, whole *huma.Schema, t reflect.Type) {
	for field := range t.Fields() {
		if part := field.Type; field.Anonymous && part.Kind() == reflect.Pointer {
			for name, property := range huma.SchemaFromType(schemas, part.Elem()).Properties {
				whole.Properties[name], whole.Required = property, slices.DeleteFunc(whole.Required, func(required string) bool { return required == name })
			}
			loosen(schemas, whole, part.Elem())
		} else if field.Anonymous {
			loosen(schemas, whole, part)
		}
	}
}

// allowNull says what huma does: it takes null in a request's optional field for that field left out.
func allowNull(schemas huma.Registry, s *huma.Schema) {
	if s.Ref != "" {
		s = schemas.SchemaFromRef(s.Ref)
	}
	if s.Items != nil {
		allowNull(schemas, s.Items)
	}
	for name, property := range s.Properties {
		if allowNull(schemas, property); property.Type != "" && !property.Nullable && !slices.Contains(s.Required, name) {
			if property.Nullable = true; property.Enum != nil {
				property.Enum = append(property.Enum, nil)
			}
		}
	}
}
