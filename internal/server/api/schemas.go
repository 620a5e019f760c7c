package api

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

const schemaPrefix = "#/components/schemas/"

// schemaName names a type in the document. A type from below the operations has its package's name in front, as
// several of those share a name. Clients are generated from these names, so they must not change.
func schemaName(t reflect.Type, hint string) string {
	name := huma.DefaultSchemaNamer(t, hint)
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	from := path.Base(t.PkgPath())
	ofOperations := strings.HasPrefix(t.PkgPath(), "temper/internal/app/")
	if t.Name() == "" || from == "api" || ofOperations || strings.EqualFold(from, name) {
		return name
	}
	return strings.ToUpper(from[:1]) + from[1:] + name
}

// correctSchemas brings the document into line with what is really sent and taken.
func correctSchemas(document *huma.OpenAPI) {
	schemas := document.Components.Schemas
	for name, schema := range schemas.Map() {
		makeEmbeddedOptional(schemas, schema, schemas.TypeFromRef(schemaPrefix+name))
	}
	for _, item := range document.Paths {
		if item.Post != nil && item.Post.RequestBody != nil {
			allowNull(schemas, item.Post.RequestBody.Content["application/json"].Schema)
		}
	}
}

// makeEmbeddedOptional makes optional the fields of each struct that is embedded by pointer,
// as encoding/json leaves those out where it is nil.
func makeEmbeddedOptional(schemas huma.Registry, whole *huma.Schema, t reflect.Type) {
	for field := range t.Fields() {
		if !field.Anonymous {
			continue
		}
		part := field.Type
		if part.Kind() == reflect.Pointer {
			part = part.Elem()
			for name, property := range huma.SchemaFromType(schemas, part).Properties {
				whole.Properties[name] = property
				whole.Required = slices.DeleteFunc(whole.Required, func(other string) bool { return other == name })
			}
		}
		makeEmbeddedOptional(schemas, whole, part)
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
		allowNull(schemas, property)
		if property.Type == "" || property.Nullable || slices.Contains(s.Required, name) {
			continue
		}
		property.Nullable = true
		if property.Enum != nil {
			property.Enum = append(property.Enum, nil)
		}
	}
}
