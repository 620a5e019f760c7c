package module

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"temper/internal/textfile"

	"go.yaml.in/yaml/v3"
)

// manifest has every key of a tool.yaml.
type manifest struct {
	Spec                             int
	Name, Version, Type, Description string
	InputSchema                      string `yaml:"inputSchema"`
	OutputSchema                     string `yaml:"outputSchema"`
	Tags                             []string
	Generator                        struct {
		Strategy          string
		SystemPrompt      string `yaml:"systemPrompt"`
		UserPrompt        string `yaml:"userPromptTemplate"`
		UpdateMode        bool   `yaml:"updateMode"`
		ExistingDelimiter string `yaml:"existingDelimiter"`
	}
	Files        []Output
	Verification Verifier
	Detector     struct{ Path yaml.Node }
	Permissions  struct {
		Filesystem, Network string
		ChildProcess        string `yaml:"child_process"`
	}
}

// parseLegacy reads a tool.yaml, with the schemas in its folder.
func parseLegacy(file, text string, folder fs.FS) (Module, error) {
	var f manifest
	err := decode(text, &f)
	m := Module{
		Name: f.Name, Version: f.Version, Description: f.Description, Outputs: f.Files,
		Keywords: words(strings.Join(append([]string{f.Name}, f.Tags...), ",")),
		Prompt:   strings.TrimSpace(f.Generator.SystemPrompt + "\n\n" + f.Generator.UserPrompt),
		Inputs:   map[string]string{}, Schema: json.RawMessage(`{"type":"object"}`),
	}
	if f.Detector.Path.Decode(&m.Detect) != nil {
		m.Detect = []string{f.Detector.Path.Value}
	}
	if err == nil && (f.Spec != 1 || f.InputSchema == "" || m.Prompt == "") {
		err = errors.New("it needs spec: 1, an inputSchema and a generator with a systemPrompt")
	}
	read := func(name string) json.RawMessage {
		schema, unread := textfile.ReadFS(folder, path.Clean(name))
		text += schema
		if err == nil && (unread != nil || !json.Valid([]byte(schema))) {
			err = fmt.Errorf("%s is not a file of JSON in its folder", name)
		}
		return json.RawMessage(schema)
	}
	var input struct {
		Properties map[string]struct{ Default json.RawMessage }
	}
	_ = json.Unmarshal(read(f.InputSchema), &input) // A schema of another form names no inputs.
	for name, property := range input.Properties {
		m.Inputs[name] = strings.Trim(string(property.Default), `"`)
	}
	if f.OutputSchema != "" {
		m.Schema = read(f.OutputSchema)
	}
	if err == nil {
		err = m.verifyWith(f.Verification, f.Permissions.ChildProcess)
	}
	return m.checked(file, text, err)
}
