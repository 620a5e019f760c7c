package outside

import (
	"context"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/task"
	"temper/internal/textfile"
)

// sample is the key and the text of the values that are made up, so that a branch of a template is taken.
const sample = "temper-sample"

var helmBranch = lazy.Regexp(`\{\{-?\s*(?:with|if|range(?:\s[^}]*:=)?)\s+\$?\.Values\.([\w.]+)\s*-?\}\}`)

// renderFilled renders a chart with samples for the empty values that the changed templates branch on. A sample fits
// no field, so only what is wrong around it counts.
func (j *job) renderFilled(ctx context.Context, over string) (text string, remarks []diagnostic, err error) {
	var values yaml.Node
	text, _ = textfile.ReadFS(j.inv.Files, path.Join(j.unit, "values.yaml"))
	if yaml.Unmarshal([]byte(text), &values) != nil || len(values.Content) == 0 {
		return "", nil, nil
	}
	settings := j.switches()
	for _, file := range j.changedTemplates() {
		template, _ := textfile.ReadFS(j.inv.Files, file)
		for _, found := range helmBranch().FindAllStringSubmatch(template, -1) {
			if value := sampleFor(values.Content[0], strings.Split(found[1], ".")); value != "" {
				settings = task.Union(settings, []string{found[1] + "=" + value})
			}
		}
	}
	if !isFilled(settings) {
		return "", nil, nil
	}
	text, complaint, err := j.render(ctx, over, settings)
	if strings.Contains(complaint, "YAML parse error") {
		remarks = append(remarks, helmRemark("with its empty values filled in, "+complaint, "", brokenHere))
	}
	for _, found := range emptyKey().FindAllStringSubmatch(text, -1) {
		if len(found[3]) <= len(found[1]) {
			message := "what belongs under " + found[2] + " is indented too little"
			remarks = append(remarks, diagnostic{severity: brokenHere, message: message})
		}
	}
	return text, remarks, err
}

// emptyKey matches a key with no value on its line, and a sample on the next.
var emptyKey = lazy.Regexp(`(?m)^([ -]*)(\w+):[ \t]*\n(?:\s*\n)?( *)` + sample + `:`)

// sampleFor returns JSON for the value that some keys lead to, if that is empty.
func sampleFor(n *yaml.Node, keys []string) string {
	if len(keys) > 0 {
		for pair := range slices.Chunk(n.Content, 2) {
			if n.Kind == yaml.MappingNode && pair[0].Value == keys[0] {
				return sampleFor(pair[1], keys[1:])
			}
		}
		return ""
	}
	if len(n.Content) > 0 || n.Value != "" {
		return ""
	}
	mapping := `{"` + sample + `":"` + sample + `"}`
	return map[string]string{"!!map": mapping, "!!seq": "[" + mapping + "]", "!!str": `"` + sample + `"`}[n.ShortTag()]
}

func isFilled(settings []string) bool { return strings.Contains(strings.Join(settings, ""), sample) }

func isOfSample(f lint.Finding) bool {
	// No chart gives values the whole of an object's metadata, so a sample there has missed its labels or annotations.
	return strings.Contains(f.Message, sample) && !strings.HasPrefix(f.Message, "metadata has no field") ||
		!lint.HasSuffix(f.Rule, "/unknown-field", "/syntax")
}
