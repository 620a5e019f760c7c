package devops

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"temper/internal/lint"
)

// keyOrders has, for each module, the usual order of the keys at each path, where * is any key or item.
// Other keys follow in the model's order.
func keyOrders(module string) map[string]string {
	const container = "name image imagePullPolicy command args ports env envFrom resources volumeMounts"
	return map[string]map[string]string{
		"github-actions": {
			"": "name run-name description on inputs outputs permissions env defaults " +
				"concurrency jobs runs",
			"jobs/*": "name needs if runs-on uses with secrets environment permissions timeout-minutes " +
				"strategy container services env outputs steps",
			"jobs/*/steps/*": "name id if uses with run shell working-directory env",
		},
		"kubernetes": {
			"":            "apiVersion kind metadata type spec data stringData",
			"**/metadata": "name namespace labels annotations", "**/containers/*": container,
		},
		"docker-compose": {
			"": "version name include services networks volumes configs secrets",
			"services/*": "image build container_name command entrypoint restart depends_on ports environment " +
				"env_file volumes networks healthcheck deploy",
		},
		"gitlab-ci": {"": "include workflow stages default variables"},
		"prometheus": {
			"": "global alerting rule_files scrape_configs", "groups/*": "name interval rules",
			"groups/*/rules/*": "alert record expr for labels annotations",
		},
		"ansible": {"*": "name hosts become gather_facts vars vars_files pre_tasks roles tasks post_tasks handlers"},
		"helm":    {"": "apiVersion name description type version appVersion"},
	}[module]
}

// ordered returns a new YAML file with its keys in their usual order. It moves whole lines, with the comments
// above them, and leaves a file as it is where that would change what it says.
func ordered(module, name, text string) string {
	if !lint.HasSuffix(name, ".yml", ".yaml") ||
		strings.Contains(name, "templates/") || module == "helm" && path.Base(name) != "Chart.yaml" {
		return text
	}
	documents := strings.SplitAfter(text, "\n---\n")
	for i, document := range documents {
		body, separated := strings.CutSuffix(document, "---\n")
		var node yaml.Node
		var before, after any // Whatever the two say is compared.
		if yaml.Unmarshal([]byte(body), &node) != nil || node.Kind == 0 || node.Decode(&before) != nil {
			continue
		}
		lines := slices.Collect(strings.Lines(body))
		reorder(node.Content[0], "", lines, len(lines), keyOrders(module))
		body = strings.Join(lines, "")
		if yaml.Unmarshal([]byte(body), &after) == nil && reflect.DeepEqual(before, after) {
			documents[i] = body
			if separated {
				documents[i] += "---\n"
			}
		}
	}
	return strings.Join(documents, "")
}

// reorder sorts a value's lines in place, the innermost first. end is the index of the line after the value.
func reorder(node *yaml.Node, at string, lines []string, end int, orders map[string]string) {
	if node.Style&yaml.FlowStyle != 0 || len(node.Content) == 0 {
		return
	}
	type entry struct {
		key   string
		lines []string
	}
	stride := 1
	if node.Kind == yaml.MappingNode {
		stride = 2
	}
	var entries []entry
	var gaps [][]string
	first := end
	for i := len(node.Content) - stride; i >= 0; i -= stride {
		key, start := node.Content[i], node.Content[i].Line-1
		last := end
		for last > start+1 && strings.TrimSpace(lines[last-1]) == "" {
			last--
		}
		reorder(node.Content[i+stride-1], path.Join(at, cmp.Or(strings.ReplaceAll(key.Value, "/", "_"), "item")), lines,
			last, orders)
		for i > 0 && start > 0 && strings.HasPrefix(strings.TrimSpace(lines[start-1]), "#") &&
			strings.IndexByte(lines[start-1], '#') < key.Column {
			start--
		}
		if start >= last {
			return
		}
		entries, gaps = append(entries, entry{key.Value, slices.Clone(lines[start:last])}), append(gaps,
			slices.Clone(lines[last:end]))
		first, end = start, start
	}
	var order []string
	for pattern, keys := range orders {
		if node.Kind == yaml.MappingNode &&
			(pattern == at || pattern != "" && at != "" && doublestar.MatchUnvalidated(pattern, at)) {
			order = strings.Fields(keys)
		}
	}
	// The first key of a list's item shares its line with the dash, which stays where it is.
	indent := node.Content[0].Column - 1
	if order == nil || len(lines[first]) < indent {
		return
	}
	dash := lines[first][:indent]
	slices.Reverse(entries)
	entries[0].lines[0] = strings.Repeat(" ", indent) + entries[0].lines[0][indent:]
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Compare(uint(slices.Index(order, a.key)), uint(slices.Index(order, b.key)))
	})
	var sorted []string
	for i, e := range entries {
		sorted = slices.Concat(sorted, e.lines, gaps[len(gaps)-1-i])
	}
	if len(sorted[0]) >= indent {
		sorted[0] = dash + sorted[0][indent:]
		copy(lines[first:], sorted)
	}
}
