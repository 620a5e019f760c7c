// Package source reads what people write down for Temper to do: specs, checklists, templates and workflows.
//
// Text goes in, and items come out. An error names its file and line, and nothing that a file
// says to the agent is left out of an item's goal.
package source

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"temper/internal/config"
	"temper/internal/lazy"
	"temper/internal/task"
)

var amountPattern = lazy.Regexp(
	`(?i)^(?:usd|us)?\s*\$?\s*(\d{1,3}(?:,\d{3})+(?:\.\d*)?|[\d.]+)\s*(?:usd|dollars?|\$)?$`)

// An Item is one task as it was written. What it leaves empty comes from the settings.
type Item struct {
	task.Place
	Goal         string
	Requirements []string
	// Checks are run besides the project's.
	Checks                []string
	Model, Agent, Command string
	MaxIterations         int
	BudgetUSD             float64
	Promise               task.Claim
}

// A Plan is items that are to end in one result.
type Plan struct {
	Name      string
	Items     []Item
	Workers   int
	BudgetUSD float64
	// Warnings are what looks like a mistake, and stops nothing.
	Warnings []string
}

// Places returns where each item stands.
func (p *Plan) Places() []task.Place {
	places := make([]task.Place, len(p.Items))
	for i, item := range p.Items {
		places[i] = item.Place
	}
	return places
}

// Digest is the same for plans whose items say the same.
func (p *Plan) Digest() string {
	text, _ := json.Marshal(p.Items) // They are plain data.
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// Include adds a spec's items under a name.
// Its tasks are named within that, and share its budget equally where they have none.
func (p *Plan) Include(name string, spec Spec) {
	p.Warnings = append(p.Warnings, spec.Warnings...)
	for _, item := range spec.Items {
		if spec.HasTasks {
			item.Name, item.Needs = name+"/"+item.Name, slices.Clone(item.Needs)
			for i, need := range item.Needs {
				item.Needs[i] = name + "/" + need
			}
			item.BudgetUSD = cmp.Or(item.BudgetUSD, spec.BudgetUSD/float64(len(spec.Items)))
		} else {
			item.Name = name
		}
		p.Items = append(p.Items, item)
	}
}

// Tasks returns an item for each goal. A goal may end in a colon and the name of a model.
func Tasks(goals []string, isModel func(string) bool) []Item {
	items, named := make([]Item, len(goals)), names{}
	for i, goal := range goals {
		item := &items[i]
		item.Goal = strings.TrimSpace(goal)
		if colon := strings.LastIndexByte(item.Goal, ':'); colon > 0 {
			if model := task.ModelName(item.Goal[colon+1:]); isModel(model) {
				item.Goal, item.Model = strings.TrimSpace(item.Goal[:colon]), model
			}
		}
		item.Name = named.of(item.Goal)
	}
	return items
}

// names counts how often each name has been asked for.
type names map[string]int

// of returns a name for a goal, unlike those that it has returned before.
func (n names) of(goal string) string {
	plain := task.Headline(goal, 40)
	name := plain
	for n[name] > 0 {
		n[plain]++
		name = fmt.Sprintf("%s (%d)", plain, n[plain])
	}
	n[name]++
	return name
}

// plainSpaces replaces the no-break spaces of text that was copied from a web page.
// They look the same, and hide a heading or a key.
func plainSpaces(text string) string { return strings.ReplaceAll(text, "\u00a0", " ") }

// A position is a line of a file.
type position struct {
	file string
	line int
}

func (p position) String() string { return p.file + ":" + strconv.Itoa(p.line) }

func (p position) fault(err error) error {
	return task.Invalid(p.String()+": "+err.Error(), task.Explain(err).Try)
}

func unknownKey(key string, known []string) error {
	return task.Invalid("unknown key "+task.Headline(key, 80),
		"the nearest known key is "+task.Nearest(key, slices.Values(known)))
}

// parseAmount reads "5", "$5" and "1,000.50 USD".
func parseAmount(text string) (float64, error) {
	digits := amountPattern().FindStringSubmatch(text)
	if digits != nil {
		if usd, err := strconv.ParseFloat(strings.ReplaceAll(digits[1], ",", ""), 64); err == nil &&
			config.IsAmount(usd) {
			return usd, nil
		}
	}
	return 0, fmt.Errorf("%q is not an amount of dollars above 0", task.Headline(text, 40))
}

func parseCount(text string, least int) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		return 0, fmt.Errorf("%q is not a whole number, at least %d", task.Headline(text, 40), least)
	}
	return n, nil
}

// parsePromise reads "DONE" and "<promise>DONE</promise>".
func parsePromise(text string) (task.Claim, error) {
	promise := task.Claim(strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(text, "<promise>"), "</promise>")))
	if promise == task.ClaimBlocked || strings.Contains(string(promise), "\n") {
		return "", fmt.Errorf("a completion promise is one line, and not %s", task.ClaimBlocked)
	}
	return promise, nil
}
