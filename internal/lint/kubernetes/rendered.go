package kubernetes

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"temper/internal/lint"
	"temper/internal/lint/yml"
)

// A Rendering is the manifests that kustomize or Helm made.
type Rendering struct {
	Text string
	// Of is the path of the file that stands for the whole.
	Of string
	// Sources returns the files that an object may have its values from, its own first. It gets the object's place
	// among the others and its line. An object with no sources is someone else's, and is not checked.
	Sources func(index, line int) []string
	// Own holds the files that went into it. If it is set, references may also lead to the project's other files.
	Own map[string]bool
}

// Check returns what is wrong with the manifests, at the lines that they were made from.
func (r Rendering) Check(f *lint.File) []lint.Finding {
	rendered := f.Scratch(Name, r.Of, r.Text)
	objects, _ := yml.Parse(rendered, lint.Warning)
	within := newScope(rendered, objects, r.Own)
	for i, object := range objects {
		if r.Sources(i, object.Line) != nil {
			checkObject(rendered, object)
			within.check(object)
		}
	}
	lines := strings.Split(r.Text, "\n")
	var findings []lint.Finding
	for _, finding := range rendered.Findings() {
		if len(objects) > 0 {
			i := max(sort.Search(len(objects), func(i int) bool { return objects[i].Line > finding.Line })-1, 0)
			sources := r.Sources(i, objects[i].Line)
			if sources == nil {
				continue
			}
			finding.Path, finding.Line = locate(f, sources, objects[i], stepsTo(lines, finding.Line))
		}
		if finding.IsFault() {
			finding.Hint += "; this is in what " + f.FromTop(r.Of) + " renders"
		}
		findings = append(findings, finding)
	}
	return findings
}

// A step is a line of YAML.
type step struct {
	indent     int
	key, value string
}

func stepAt(line string) step {
	text := strings.TrimLeft(line, " -")
	key, value, isPair := strings.Cut(text+" ", ": ")
	if !isPair {
		key, value = "", text
	}
	value, _, _ = strings.Cut(value, " #")
	return step{len(line) - len(text), strings.Trim(key, `"'`), strings.Trim(value, `"' `)}
}

// stepsTo returns a line, and those that it is indented under, the innermost first.
func stepsTo(lines []string, line int) []step {
	steps := []step{stepAt(lines[min(line, len(lines))-1])}
	for i := min(line, len(lines)) - 2; i >= 0 && steps[len(steps)-1].indent > 0; i-- {
		if s := stepAt(lines[i]); s.key != "" && s.indent < steps[len(steps)-1].indent &&
			!strings.ContainsAny(s.key[:1], "#{") {
			steps = append(steps, s)
		}
	}
	return steps
}

// locate returns the line of the sources that is most like a rendered one. Where none is, it takes the line above.
func locate(f *lint.File, sources []string, object *yml.Node, steps []step) (string, int) {
	for ; len(steps) > 0; steps = steps[1:] {
		best, file, line := 0, "", 0
		for _, name := range sources {
			source := sourceAt(f, name)
			for _, at := range source.candidates(steps[0]) {
				if score := source.likeness(at, object, steps); score > best {
					best, file, line = score, name, at
				}
			}
		}
		if best > 0 {
			return file, line
		}
	}
	return sources[0], 1
}

// A source is a file that was rendered.
type source struct {
	lines []string
	// byWord has the lines for each key and value, and for the last part of a JSON patch's path.
	byWord map[string][]int
	// objects are empty for a template.
	objects []*yml.Node
}

func sourceAt(f *lint.File, name string) source {
	return lint.Shared(f, "source "+name, func() source {
		s := source{byWord: map[string][]int{}, objects: yml.Shared(f, name)}
		if file := f.Neighbour(name); file != nil {
			s.lines = strings.Split(file.Text, "\n")
		}
		for i, line := range s.lines {
			at := stepAt(line)
			last := at.value[strings.LastIndex(at.value, "/")+1:]
			for _, word := range slices.Compact([]string{at.key, at.value, last}) {
				if word != "" && !strings.HasPrefix(strings.TrimSpace(line), "#") {
					s.byWord[word] = append(s.byWord[word], i+1)
				}
			}
		}
		return s
	})
}

func (s source) candidates(wanted step) []int {
	const mostTried = 500
	lines := slices.Concat(s.byWord[wanted.value], s.byWord[wanted.key])
	return lines[:min(len(lines), mostTried)]
}

// likeness scores a line by its object, then its value, and then the keys that lead to it.
func (s source) likeness(line int, object *yml.Node, wanted []step) (score int) {
	if at := sort.Search(len(s.objects), func(i int) bool { return s.objects[i].Line > line }) - 1; at >= 0 {
		own := s.objects[at]
		kind := cmp.Or(own.Text("kind"), "Kustomization")
		if kind != "Kustomization" && kind != "Component" && (kind != object.Text("kind") ||
			len(s.objects) > 1 && !strings.Contains(object.Text("metadata", "name"), own.Text("metadata", "name"))) {
			return 0
		}
	}
	steps := stepsTo(s.lines, line)
	for score < min(len(steps), len(wanted)) && steps[score].key == wanted[score].key {
		score++
	}
	switch sameValue := steps[0].value == wanted[0].value; {
	case sameValue && score > 0:
		return 100 + score
	case sameValue && len(wanted[0].value) > 2:
		return 50
	case strings.HasSuffix(steps[0].value, "/"+wanted[0].key):
		return 40
	}
	return score
}
