package impact

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"temper/internal/devops"
	"temper/internal/lazy"
	"temper/internal/lint"
)

var (
	terraformBlock = lazy.Regexp(`^\s?(?:resource\s+"([\w-]+)"\s+"([\w-]+)"|module\s+"([\w-]+)")`)
	moveEnd        = lazy.Regexp(`^\+\s+(?:from|to)\s*=\s*(\S+)`)
)

// A declaration is a resource, as far as one side of a diff shows it.
type declaration struct {
	kind, name string
	// lines are its places in the patch.
	lines []int
}

// declarations returns the Terraform blocks, Kubernetes objects, and Compose services and volumes on
// one side of a patch.
func (p patch) declarations(other string) (all []declaration) {
	var open declaration
	var section, name, namespace string
	end := func() {
		if open.name == "" && open.kind != "" {
			open.name = objectName(open.kind, namespace, cmp.Or(name, "in "+p.name))
		}
		if open.name != "" {
			all = append(all, open)
		}
		open, name, namespace = declaration{}, "", ""
	}
	compose := strings.Contains(path.Base(p.name), "compose")
	for n, line := range p.lines {
		if line == "" || line[:1] == other {
			continue
		}
		text := line[1:]
		key, value, _ := strings.Cut(strings.TrimRight(text, " "), ":")
		value, _, _ = strings.Cut(value, " #")
		value = strings.Trim(value, `"' `)
		nested := strings.HasPrefix(key, "  ") && !strings.HasPrefix(key, "   ")
		switch {
		case line[0] == '@':
			end()
			// Git names the block or key that a hunk starts in.
			text = strings.TrimSpace(line[strings.LastIndex(line, "@@")+2:])
			section = strings.TrimSuffix(text, ":")
			if n+1 < len(p.lines) && strings.HasPrefix(p.lines[n+1][min(len(p.lines[n+1]), 1):], " ") {
				open = blockIn(text)
			}
			continue
		case strings.HasPrefix(text, "---"):
			end()
		case strings.Contains(text, `"`) && blockIn(text).name != "":
			end()
			open = blockIn(text)
		case compose && nested && (section == "services" || section == "volumes") && !strings.Contains(key, "#"):
			end()
			open.kind = strings.TrimSuffix(section, "s")
			open.name = open.kind + " " + strings.TrimSpace(key)
		case key == "kind":
			open.kind, section = value, key
		case section == "metadata" && nested && key == "  name":
			name = value
		case section == "metadata" && nested && key == "  namespace":
			namespace = value
		case text != "" && text[0] != ' ' && text[0] != '#':
			section = key
			if compose {
				end()
			}
		}
		open.lines = append(open.lines, n)
		if text == "}" || len(open.lines) == 1 && strings.HasSuffix(text, "}") && strings.Contains(text, `" {`) {
			end()
		}
	}
	end()
	return all
}

func blockIn(text string) declaration {
	switch found := terraformBlock().FindStringSubmatch(text); {
	case found == nil:
		return declaration{}
	case found[3] != "":
		return declaration{kind: "module", name: "module." + found[3]}
	default:
		return declaration{kind: found[1], name: found[1] + "." + found[2]}
	}
}

// declaredChanges returns what patches do to the resources that they show, and to the files in which
// more changes than those.
// A resource that only moves within its folder, or by a moved block, is not deleted.
func declaredChanges(patches []patch) (changes []Change) {
	type sides struct {
		Change
		folder string
		text   [2]strings.Builder
		shown  strings.Builder
		has    [2]bool
	}
	var order []*sides
	resources, moves := map[string]*sides{}, map[string]bool{}
	for _, p := range patches {
		accounted, folder := make([]bool, len(p.lines)), path.Dir(p.name)+"/"
		for side, other := range []string{"+", "-"} {
			if !lint.HasSuffix(p.name, ".tf", ".tofu", ".yml", ".yaml") && path.Ext(p.name) != "" {
				break
			}
			for _, d := range p.declarations(other) {
				r := resources[folder+d.name]
				if r == nil {
					r = &sides{Change: Change{Resource: d.name, kind: d.kind}, folder: folder}
					resources[folder+d.name], order = r, append(order, r)
				}
				r.has[side] = true
				r.shown.WriteString(p.name + []string{", before:\n", ", after:\n"}[side])
				for _, n := range d.lines {
					accounted[n] = true
					r.text[side].WriteString(strings.TrimPrefix(strings.TrimSpace(p.lines[n][1:]), "---"))
					r.shown.WriteString(p.lines[n] + "\n")
				}
			}
		}
		rest := len(p.lines) == 0
		for n, line := range p.lines {
			if slices.Contains(p.lines[max(n-2, 0):n], "+moved {") && moveEnd().MatchString(line) {
				moves[folder+moveEnd().FindStringSubmatch(line)[1]] = true
			}
			rest = rest || !accounted[n] &&
				(strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-")) && strings.Trim(line, "+- \t") != ""
		}
		if rest {
			changes = append(changes, Change{
				Resource: p.name, Action: p.action, detail: strings.Join(p.lines, "\n"),
				private: devops.IsPrivate(p.name),
			})
		}
	}
	for _, r := range order {
		switch moved := moves[r.folder+r.Resource]; {
		case r.has[0] && r.has[1] && r.text[0].String() == r.text[1].String():
			continue
		case r.has[0] && moved && !r.has[1]:
			r.Action = NoOp
		case r.has[0] && r.has[1] || moved:
			r.Action = Update
		case r.has[0]:
			r.Action = Delete
		default:
			r.Action = Create
		}
		r.detail = r.shown.String()
		changes = append(changes, r.Change)
	}
	return changes
}
