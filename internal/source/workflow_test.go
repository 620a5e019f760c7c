package source_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"temper/internal/source"
	"temper/internal/task"
	"temper/schemas"
)

// whole has every key that a workflow can have.
const whole = `name: All
description: Every key.
x-cheap: &cheap {model: Haiku, max_iterations: 4}
global: {default_model: opus, max_parallel_workers: 2, budget_usd: $20, completion_promise: DONE}
steps:
  - name: a
    <<: *cheap
    max_iterations: 5
    prompt: First.
    agent: command
    agent_command: ./agent
    checks: make a
    parallel_group: 0
    budget_usd: 1.5
  - name: b
    spec: b.md
    depends_on: [a]
`

func readWorkflow(t *testing.T, text string) (source.Plan, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := errors.Join(os.WriteFile("w.yaml", []byte(text), 0o644),
		os.WriteFile("b.md", []byte("# B\n## Requirements\n- be"), 0o644)); err != nil {
		t.Fatal(err)
	}
	return source.ReadWorkflow("w.yaml")
}

func TestAWorkflowHoweverItWasSaved(t *testing.T) {
	want := source.Plan{Name: "All", Workers: 2, BudgetUSD: 20, Items: []source.Item{
		{
			Place: task.Place{Name: "a", Group: new(0), Where: "w.yaml:6"}, Goal: "First.", Model: "haiku",
			Agent: "command", Command: "./agent",
			Checks: []string{"make a"}, MaxIterations: 5, BudgetUSD: 1.5, Promise: "DONE",
		},
		{
			Place: task.Place{Name: "b", Needs: []string{"a"}, Where: "w.yaml:15"},
			Goal:  "B\n\n## Requirements\n\n- be", Requirements: []string{"be"}, Model: "opus", Promise: "DONE",
		},
	}}
	for _, text := range []string{
		whole, "\ufeff" + strings.ReplaceAll(whole, "\n", "\r\n"),
		strings.ReplaceAll(whole, "name:", "Name:") + "---\n",
	} {
		got, err := readWorkflow(t, text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%v\n%s", err, diff)
		}
	}
}

func TestTheSchemaTakesEveryKey(t *testing.T) {
	var schema jsonschema.Schema
	var value any // The validator takes a document in no other form.
	text, err := schemas.Files.ReadFile("workflow.schema.json")
	err = errors.Join(err, json.Unmarshal(text, &schema), yaml.Unmarshal([]byte(whole), &value))
	if err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err == nil {
		err = resolved.Validate(value)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestMistakesInWorkflows(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "w.yaml is empty",
		"name: x":                              "w.yaml:1: a workflow needs a name and at least one step",
		"name: x\nsteps:\n\t- a":               `w.yaml:3: not valid YAML at or after "\t- a"`,
		"name: x\nsteps:\n- a":                 "w.yaml:3: expected keys with values",
		"name: x\nsteps:\n- prompt: p":         "w.yaml:3: this step has no name",
		"name: x\nname: y":                     "w.yaml:2: name is given twice",
		"name: x\n---\nname: y":                "w.yaml:2: a second document",
		"global:\n  budget: 5":                 "w.yaml:2: unknown key budget; the nearest known key is budget_usd",
		"name: x\nsteps:\n- depends: a":        "w.yaml:3: unknown key depends; the nearest known key is depends_on",
		"name: x\nsteps:\n- budget_usd: -1":    `w.yaml:3: budget_usd: "-1" is not an amount`,
		"name: x\nsteps:\n- spec: lost.md":     "w.yaml:3: spec: cannot read lost.md: no such file",
		"name: x\nsteps:\n- checks: [{a: b}]":  "w.yaml:3: checks: expected one value",
		"name: x\nsteps:\n- &loop {<<: *loop}": "w.yaml:3: this step has no name",
	} {
		if _, err := readWorkflow(t, text); err == nil ||
			!strings.HasPrefix(err.Error()+"; "+task.Explain(err).Try, want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}
