package helm

import (
	"path"
	"slices"
	"sort"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/kubernetes"
)

// checkRendering checks the manifests that helm template has printed.
func checkRendering(f *lint.File, r lint.Rendering) []lint.Finding {
	var starts []int
	var templates []string
	for i, line := range strings.Split(r.Text, "\n") {
		if source, is := strings.CutPrefix(line, "# Source: "); is {
			_, source, _ = strings.Cut(source, "/")
			starts, templates = append(starts, i+1), append(templates, path.Join(r.Dir, source))
		}
	}
	values := slices.DeleteFunc([]string{r.Values, path.Join(r.Dir, "values.yaml")}, func(name string) bool {
		return name == ""
	})
	sources := func(_, line int) []string {
		at := sort.SearchInts(starts, line) - 1
		if at < 0 || !f.Exists(templates[at]) {
			return nil
		}
		chart, _, _ := strings.Cut(templates[at][len(r.Dir):], "/templates/")
		return slices.Concat(templates[at:at+1], values,
			[]string{path.Join(r.Dir+chart, "values.yaml"), path.Join(r.Dir+chart, "templates/_helpers.tpl")})
	}
	findings := kubernetes.Rendering{Text: r.Text, Of: path.Join(r.Dir, "Chart.yaml"), Sources: sources}.Check(f)
	for i, finding := range findings {
		// Whoever installs the chart may give further values, and has a cluster whose APIs a template can ask for.
		if finding.Severity == lint.Error &&
			!lint.HasSuffix(finding.Rule, "/unknown-field", "/wrong-type", "/syntax") &&
			!finding.Unchecked() {
			findings[i].Severity, findings[i].Broken = lint.Warning, true
		}
	}
	return findings
}
