package source_test

import (
	"strings"
	"testing"

	"temper/internal/source"
)

func TestEveryBuiltInTemplateUsesAllItsVariables(t *testing.T) {
	library := source.OpenLibrary(nil, nil)
	if len(library.ByName) != 9 || len(library.Broken) > 0 {
		t.Fatalf("%d templates, and broken: %v", len(library.ByName), library.Broken)
	}
	for name, template := range library.ByName {
		var assignments []string
		for _, v := range template.Variables {
			assignments = append(assignments, v.Name+"=<"+v.Name+">")
		}
		job, err := template.Fill(assignments)
		for _, v := range template.Variables {
			if err != nil || !strings.Contains(job.Goal, "<"+v.Name+">") || strings.Contains(job.Goal, "{") {
				t.Errorf("%s, %s: %v\n%s", name, v.Name, err, job.Goal)
			}
		}
	}
}

func TestOnlyDeclaredBlanksAreFilled(t *testing.T) {
	const text = "name: t\nvariables:\n- {name: target, required: yes}\n- {name: note}\n" +
		"prompt: 'Add GET /{id} to {target}.{note}'"
	template, err := source.ParseTemplate("t.yaml", text)
	if job, _ := template.Fill([]string{"target=a=b"}); err != nil || job.Goal != "Add GET /{id} to a=b." {
		t.Errorf("%q, %v", job.Goal, err)
	}
	if _, err := source.ParseTemplate("t.yaml", strings.Replace(text, "{target}", "{tagret}", 1)); err == nil ||
		!strings.Contains(err.Error(), "{tagret}") {
		t.Errorf("a misspelt blank gives %v", err)
	}
}
