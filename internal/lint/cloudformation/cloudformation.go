// Package cloudformation recognises CloudFormation and SAM templates, and checks their syntax. The rest is cfn-lint's.
package cloudformation

import (
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// Format returns the format of templates, in YAML or JSON.
func Format() lint.Format {
	return lint.Format{
		Name: "cloudformation", Extensions: append(yml.Extensions(), ".json", ".template"), Recognises: recognises,
		Check: check, Shallow: true,
	}
}

func isJSON(f *lint.File) bool { return strings.HasPrefix(strings.TrimSpace(f.Text), "{") }

func recognises(f *lint.File) bool {
	const version = "AWSTemplateFormatVersion"
	switch {
	case !strings.Contains(f.Text, "AWS::") && !strings.Contains(f.Text, version):
		return false
	case isJSON(f):
		return gjson.Get(f.Text, version).Exists() || gjson.Get(f.Text, "Resources").IsObject()
	default:
		return yml.HasKey(f.Text, version, "Resources") && !yml.IsTemplate(f.Text)
	}
}

func check(f *lint.File) {
	if _, ok := Parse(f); ok && strings.Contains(f.Text, "Rain::") {
		f.MarkTemplate() // Rain replaces its directives before CloudFormation sees the file.
	}
}

// Parse returns a template's documents, or reports why it cannot.
func Parse(f *lint.File) (documents []*yml.Node, ok bool) {
	if isJSON(f) {
		// JSON has one escape that YAML's reader lacks.
		f.Text = strings.NewReplacer(`\\`, `\\`, `\/`, `/`).Replace(f.Text)
	}
	return yml.Parse(f, lint.Warning)
}
