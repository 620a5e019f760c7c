package impact

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/secret"
	"temper/internal/task"
)

const terraformJSON = "terraform-json"

var (
	planHeading = lazy.Regexp(
		`^[\s!+~-]*# (\S+?(?:\[".*?"\]\S*?)*)(?: \(deposed object \w+\))? ((?:will be|must be|is tainted|has ` +
			`moved|will no longer) ?.*)$`)
	planTotal = lazy.Regexp(`^\s*Plan: (?:\d+ to import, )?(\d+) to add, (\d+) to change, (\d+) to destroy`)
	attribute = lazy.Regexp(`^"?([\w./-]+)"?\s*[={]`)
	index     = lazy.Regexp(`\[(?:".*?"|\d+)\]`)
)

// typeOf returns the type in an address such as module.a["b"].aws_instance.c[0].
func typeOf(address string) string {
	parts := strings.Split(index().ReplaceAllString(address, ""), ".")
	return parts[max(len(parts)-2, 0)]
}

// readPlan reads what terraform plan prints. What has drifted is no change of the plan's.
func (i *Impact) readPlan(lines []string) (known bool) {
	var changes []Change
	from := -1
	end := func(at int) {
		if from >= 0 {
			changes[len(changes)-1].detail, from = strings.Join(lines[from:at], "\n"), -1
		}
	}
	for n, line := range lines {
		switch trimmed := strings.TrimSpace(line); {
		case strings.HasPrefix(trimmed, "No changes. "), strings.HasPrefix(trimmed, "Changes to Outputs:"):
			known = true
			end(n)
		case strings.HasPrefix(trimmed, "Plan: ") && planTotal().MatchString(line):
			for at, total := range []*int{&i.Counts.Create, &i.Counts.Update, &i.Counts.Delete} {
				number, _ := strconv.Atoi(planTotal().FindStringSubmatch(line)[at+1])
				*total += number
			}
			known = true
			end(n)
		case from >= 0 && strings.HasSuffix(trimmed, "# forces replacement"):
			if c := &changes[len(changes)-1]; c.Attribute == "" {
				const longestValue = 2000
				c.Attribute = attributeAt(lines[max(from, n-longestValue) : n+1])
			}
		case strings.HasPrefix(strings.TrimLeft(trimmed, "!+~- "), "# ") && planHeading().MatchString(line):
			found := planHeading().FindStringSubmatch(line)
			if !strings.Contains(found[1], ".") {
				continue
			}
			end(n)
			if !strings.Contains(found[2], "read during") {
				changes, from, known = append(changes, Change{
					Resource: found[1], Action: planAction(found[2]), kind: typeOf(found[1]), planned: true,
				}), n, true
			}
		}
	}
	end(len(lines))
	if known {
		i.Format, i.Changes = "terraform-plan", append(i.Changes, changes...)
	}
	return known
}

// attributeAt returns the attribute that the last of a plan's lines sets, or whose value it is a part of.
func attributeAt(lines []string) string {
	column := math.MaxInt
	for _, line := range slices.Backward(lines) {
		text := strings.TrimLeft(line, "!+-~/ ")
		if text == "" || len(line)-len(text) > column {
			continue
		}
		if found := attribute().FindStringSubmatch(text); found != nil {
			return found[1]
		}
		column = len(line) - len(text)
	}
	return ""
}

func planAction(words string) Action {
	switch {
	case strings.HasPrefix(words, "has moved"):
		return NoOp
	case strings.Contains(words, "replaced"):
		return Replace
	case strings.HasPrefix(words, "will be destroyed"):
		return Delete
	case strings.HasPrefix(words, "will be created"):
		return Create
	case strings.HasPrefix(words, "will be updated"):
		return Update
	}
	return NoOp
}

// readJSON reads what terraform show -json prints of a plan, or the lines of terraform plan -json.
// Any other JSON is refused: it may well be state, which is full of secrets.
func (i *Impact) readJSON(lines []string) (bool, error) {
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "{") })
	if start < 0 || !strings.HasPrefix(strings.TrimSpace(i.text), "{") &&
		!strings.Contains(lines[start], `"format_version"`) && !strings.Contains(lines[start], `"@level"`) {
		return false, nil
	}
	const try = "terraform plan -out plan.bin && terraform show -json plan.bin | temper analyze diff"
	i.Format = terraformJSON
	if gjson.Get(lines[start], `\@level`).Exists() {
		return true, i.readStream(lines[start:])
	}
	plan := gjson.Parse(strings.Join(lines[start:], "\n"))
	if gjson.Valid(lines[start]) {
		plan = gjson.Parse(lines[start])
	}
	switch {
	case !gjson.Valid(plan.Raw):
		return true, task.Invalid("this JSON is cut off or broken", try)
	case plan.Get("errored").Bool():
		return true, errFailedPlan()
	case !plan.Get("resource_changes").Exists() && !plan.Get("planned_values").Exists():
		return true, task.Invalid("this JSON is no Terraform plan", try)
	}
	for _, resource := range plan.Get("resource_changes").Array() {
		change := resource.Get("change")
		action, acts := jsonAction(strings.Trim(strings.Join(strings.Fields(change.Get("actions").Raw), ""), "[]"))
		if !acts && !resource.Get("previous_address").Exists() && !change.Get("importing").Exists() {
			continue
		}
		address := resource.Get("address").String()
		i.Changes = append(i.Changes, Change{
			Resource: address, Action: action, Attribute: change.Get("replace_paths.0.0").String(),
			kind: typeOf(address), detail: describe(change), planned: true,
		})
	}
	return true, nil
}

func errFailedPlan() error {
	return task.Invalid("this plan ended with an error, so it is not all that would change",
		"mend that, and plan again")
}

func jsonAction(actions string) (_ Action, acts bool) {
	action, acts := map[string]Action{
		"create": Create, "update": Update, "delete": Delete, "replace": Replace, "delete,create": Replace,
		"create,delete": Replace, "forget,create": Create, "create,forget": Create,
		"forget": NoOp, "remove": NoOp, "move": NoOp, "import": NoOp,
	}[strings.ReplaceAll(actions, `"`, "")]
	return cmp.Or(action, NoOp), acts
}

func (i *Impact) readStream(lines []string) error {
	whole := false
	for _, line := range lines {
		switch event := gjson.Parse(line); event.Get("type").String() {
		case "planned_change":
			if action, acts := jsonAction(event.Get("change.action").String()); acts {
				address := event.Get("change.resource.addr").String()
				i.Changes = append(i.Changes, Change{
					Resource: address, Action: action, kind: typeOf(address),
					detail: event.Get("change.reason").String(),
				})
			}
		case "change_summary":
			whole = true
		case "diagnostic":
			if event.Get("diagnostic.severity").String() == "error" {
				return errFailedPlan()
			}
		}
	}
	if !whole {
		return task.Invalid("this plan is cut off: it has no summary at its end", "")
	}
	return nil
}

// describe returns the attributes that differ, as a plan prints them.
// A plan's JSON has sensitive values in the clear, and these do not.
func describe(change gjson.Result) string {
	before, after, hidden := leaves(change.Get("before")), leaves(change.Get("after")), map[string]bool{}
	for _, side := range []string{"before_sensitive", "after_sensitive"} {
		for path, flag := range leaves(change.Get(side)) {
			hidden[path] = hidden[path] || flag == "true"
		}
	}
	isHidden := func(path string) bool {
		for end := range len(path) + 1 {
			if (end == len(path) || path[end] == '.') && hidden[path[:end]] {
				return true
			}
		}
		return lint.IsSecretKey(path[strings.LastIndexByte(path, '.')+1:])
	}
	// A value that is marked in one place may be copied, unmarked, to another.
	secrets := map[string]bool{}
	for _, side := range []map[string]string{before, after} {
		for path, value := range side {
			secrets[value] = secrets[value] || strings.HasPrefix(value, `"`) && isHidden(path)
		}
	}
	for path, flag := range leaves(change.Get("after_unknown")) {
		if flag == "true" && before[path] != "" {
			after[path] = "(known after apply)"
		}
	}
	paths := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(paths)
	var text strings.Builder
	for _, path := range slices.Compact(paths) {
		for _, side := range [][2]string{{"-", before[path]}, {"+", after[path]}} {
			if side[1] == "" || before[path] == after[path] {
				continue
			} else if isHidden(path) || secrets[side[1]] {
				side[1] = secret.Hidden
			}
			fmt.Fprintf(&text, "%s %s = %s\n", side[0], strings.TrimPrefix(path, "."), side[1])
		}
	}
	return text.String()
}

// leaves returns the plain values within JSON, by their paths.
func leaves(value gjson.Result) map[string]string {
	const deepest = 16
	all := map[string]string{}
	var walk func(path string, value gjson.Result, depth int)
	walk = func(path string, value gjson.Result, depth int) {
		if value.Type != gjson.JSON && value.Type != gjson.Null {
			all[path] = value.Raw
		} else if value.Type == gjson.JSON && depth < deepest {
			value.ForEach(func(key, inner gjson.Result) bool {
				walk(path+"."+key.String(), inner, depth+1)
				return true
			})
		}
	}
	walk("", value, 0)
	return all
}
