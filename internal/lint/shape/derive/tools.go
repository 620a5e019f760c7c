package main

import (
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// kubernetes defines each kind of the stable APIs as GROUP/VERSION:KIND.
func kubernetes() definitions {
	s := (&structs{
		tag: "json", text: "string",
		name: func(pkg string) string {
			if strings.HasSuffix(pkg, "/v1") {
				return path.Base(path.Dir(pkg))
			} else if strings.HasSuffix(pkg, "/v2") {
				return path.Base(path.Dir(pkg)) + "2"
			}
			return path.Base(pkg)
		},
		own: map[string]string{
			"resource.Quantity": "Quantity", "intstr.IntOrString": "int | string", "meta.Time": "string",
			"meta.MicroTime": "string",
			"meta.Duration":  "string", "meta.FieldsV1": "any", "runtime.RawExtension": "any",
		},
	}).from(kubernetesAPI, kubernetesMachinery)
	root := s.roots["k8s.io/api"]
	registers, _ := filepath.Glob(filepath.Join(root, "*", "v[0-9]", "register.go"))
	for _, register := range registers {
		text, err := os.ReadFile(register)
		check(err)
		dir := strings.TrimPrefix(filepath.Dir(register), root)
		version := path.Join(string(regexp.MustCompile(`GroupName = "(.*)"`).FindSubmatch(text)[1]), path.Base(dir))
		for name, t := range s.load("k8s.io/api" + dir).types {
			if strings.Contains(t.comments, "+genclient\n") {
				s.out[version+":"+name] = s.named(t.pkg, name)
			}
		}
	}
	// A status is the server's to write, and it ignores what a manifest says there.
	status := regexp.MustCompile(` status!?: \w+\.\w+Status `)
	for name, text := range s.out {
		s.out[name] = status.ReplaceAllString(text, " status: any ")
	}
	reached, word := definitions{}, regexp.MustCompile(`\w+\.\w+`)
	var reach func(string)
	reach = func(name string) {
		if text := s.out[name]; text != "" && reached[name] == "" {
			reached[name] = text
			for _, inner := range word.FindAllString(text, -1) {
				reach(inner)
			}
		}
	}
	for name := range s.out {
		if strings.Contains(name, ":") {
			reach(name)
		}
	}
	return reached
}

// prometheus defines config.Config, and as Discovery all the ways to find targets.
func prometheus() definitions {
	const module = "github.com/prometheus/prometheus"
	s := (&structs{
		tag: "yaml", text: "text",
		name: func(pkg string) string {
			return strings.Replace(path.Base(strings.Replace(pkg, "common/config", "client", 1)), "-", "", 1)
		},
		own: map[string]string{
			"model.Duration": "Duration", "time.Duration": "text", "units.Base2Bytes": "Size", "client.URL": "URL",
			"relabel.Regexp": "Regexp",
			"labels.Labels":  "Labels", "model.ValidationScheme": "Validation", "config.ScrapeProtocol": "Protocol",
			"client.TLSVersion":             "TLSVersion",
			"config.AlertmanagerAPIVersion": "AlertmanagerAPI", "config.TracingClientType": "TracingClient",
		},
	}).from(prometheusServer, prometheusCommon, prometheusSigV4)
	s.named(module+"/config", "Config")
	files, _ := filepath.Glob(filepath.Join(s.roots[module], "discovery", "*", "*.go"))
	discovery := []string{"{ static_configs: [Static]"}
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(err)
		for _, found := range regexp.MustCompile(`func \(\w* ?\*?(\w*SDConfig)\) Name\(\) string \{\s*return "(\w+)"`).
			FindAllStringSubmatch(string(text), -1) {
			discovery = append(discovery, found[2]+
				"_sd_configs: ["+s.named(module+"/discovery/"+filepath.Base(filepath.Dir(file)), found[1])+"]")
		}
	}
	s.out["Discovery"] = strings.Join(append(discovery, "}"), "  ")
	for _, name := range []string{"config.ScrapeConfig", "config.AlertmanagerConfig"} {
		s.out[name] = "{ ...Discovery " + s.out[name][1:]
	}
	return s.out
}

// A schema is the part of JSON Schema that the Compose specification uses.
type schema struct {
	Ref                   string `json:"$ref"`
	Type                  json.RawMessage
	Enum, Required        []string
	OneOf, AllOf          []schema
	Items                 *schema
	Properties            map[string]schema
	PatternProperties     map[string]schema
	AdditionalProperties  json.RawMessage
	UnevaluatedProperties json.RawMessage
	Defs                  map[string]schema `json:"$defs"`
}

// compose defines the file as project, and each of the specification's definitions by its own name.
func compose() definitions {
	text, err := os.ReadFile(filepath.Join(download(composeGo), "schema", "compose-spec.json"))
	check(err)
	var root schema
	check(json.Unmarshal(text, &root))
	out := definitions{"project": root.text()}
	for name, definition := range root.Defs {
		// The specification leaves open the parts that others take in, and closes those others.
		if strings.HasSuffix(name, "_spec") {
			definition.AdditionalProperties = json.RawMessage("false")
		}
		out[name] = definition.text()
	}
	return out
}

func (s schema) text() string {
	var choices, types []string
	if s.Ref != "" {
		return path.Base(s.Ref)
	}
	for _, value := range s.Enum {
		choices = append(choices, strconv.Quote(value))
	}
	for _, choice := range s.OneOf {
		choices = append(choices, choice.text())
	}
	if len(choices) > 0 {
		return strings.Join(choices, " | ")
	}
	if json.Unmarshal(s.Type, &types) != nil {
		types = []string{strings.Trim(string(s.Type), `"`)}
	}
	for _, name := range types {
		switch {
		case name == "object" || name == "" && (s.Properties != nil || s.AllOf != nil):
			name = s.object()
		case name == "array" && s.Items != nil:
			name = "[" + s.Items.text() + "]"
		default:
			name = strings.NewReplacer("array", "[any]", "integer", "int", "boolean", "bool").Replace(name)
		}
		choices = append(choices, name)
		if name == "" {
			return "any"
		}
	}
	return strings.Join(choices, " | ")
}

func (s schema) object() string {
	var fields []string
	for _, part := range s.AllOf {
		fields = append(fields, "..."+part.text())
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		mark := ": "
		if slices.Contains(s.Required, name) {
			mark = "!: "
		}
		fields = append(fields, name+mark+s.Properties[name].text())
	}
	rest := ""
	if string(s.AdditionalProperties) != "false" && string(s.UnevaluatedProperties) != "false" {
		rest = "*: any"
	}
	for _, pattern := range slices.Sorted(maps.Keys(s.PatternProperties)) {
		if pattern == "^x-" {
			fields = append(fields, "x-*: any")
		} else {
			rest = "*: " + s.PatternProperties[pattern].text()
		}
	}
	return "{ " + strings.Join(append(fields, rest), "  ") + " }"
}
