package source

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
	"temper/internal/textfile"
)

var (
	titlePrefix = lazy.Regexp(`(?i)^(task|spec)\s*:\s*`)
	fenceLine   = lazy.Regexp("(?m)^\\s*```.*$")
	taskPrefix  = lazy.Regexp(`(?i)^\**task\**\s*:\**\s*`)
)

const maxSpecMB = 1

// LargerJob is the heading in a goal that ends what is the task's own, and starts what it shares with others.
const LargerJob = "# The larger job"

// A Spec is a Markdown file that describes one task, or several.
type Spec struct {
	// Plan has an item for each task block or open box of a checklist, or else the Whole.
	Plan
	// Whole is all of the spec as one item.
	Whole     Item
	Objective string
	// Sections are the titles of its sections.
	Sections []string
	// Missing names what a spec should have, and this one lacks.
	Missing []string
	// HasTasks is true if the spec has task blocks, or is a checklist. One that is all ticked has no items.
	HasTasks bool
}

// ReadSpec reads a spec from a file.
func ReadSpec(file string) (Spec, error) {
	text, err := textfile.Read(file, maxSpecMB)
	if err != nil {
		return Spec{}, err
	}
	return ParseSpec(file, text)
}

// ParseSpec reads a spec from the text of a file.
func ParseSpec(file, text string) (Spec, error) {
	if strings.TrimSpace(text) == "" {
		return Spec{}, task.Invalid(file+" is empty", `temper spec "what is to be done" -o `+file)
	}
	var s Spec
	text = plainSpaces(text)
	all := sections(file, text)
	shared, blocks := splitTasks(all)
	s.Whole.Place = task.Place{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), Where: file + ":1"}
	var parts []string
	for _, sec := range shared {
		if sec.level == 1 && s.Name == "" {
			s.Name, sec.level = titlePrefix().ReplaceAllString(sec.title, ""), 0
		}
		if err := s.read(&sec); err != nil {
			return Spec{}, err
		}
		parts = append(parts, sec.String())
	}
	for name, has := range map[string]string{"a title (# Name)": s.Name, "an objective (## Objective)": s.Objective} {
		if has == "" {
			s.Missing = append(s.Missing, name)
		}
	}
	slices.Sort(s.Missing)
	s.Name = cmp.Or(s.Name, s.Whole.Name)
	if s.Whole.MaxIterations > 200 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: %d iterations are a great many", file, s.Whole.MaxIterations))
	}
	common := paragraphs(parts...)
	s.Whole.Goal = paragraphs(s.Name, common)
	s.HasTasks = len(blocks) > 0
	var err error
	if s.HasTasks {
		err = s.readTasks(blocks, common)
		return s, err
	}
	s.Items = []Item{s.Whole}
	if !slices.Contains(s.Sections, requirements) {
		err = s.readChecklist(file, text, all)
	}
	return s, err
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// read takes in a section that is no task's own, and rewrites it as a prompt has it.
func (s *Spec) read(sec *section) (err error) {
	if sec.level == 0 {
		return nil
	}
	title := field(sec.title)
	s.Sections = append(s.Sections, cmp.Or(title, sec.title))
	// Outside a task, a section on dependencies or priority is prose, as is any below the second level.
	if sec.level > 2 || title == dependsOn || title == priority {
		return nil
	}
	if slip := misspelt(sec.title); slip != nil {
		s.Warnings = append(s.Warnings,
			fmt.Sprintf("%s: the section %s is read as prose; %s", sec.position, sec.title, task.Explain(slip).Try))
	}
	if title != objective || keyOf(sec.title) == "objective" {
		sec.title = cmp.Or(title, sec.title)
	}
	switch {
	case sec.body == "":
	case title == objective:
		s.Objective = cmp.Or(s.Objective, sec.body)
	case title == settings:
		sec.body, err = s.readSettings(*sec)
	default:
		sec.body, err = s.Whole.set(title, sec.body)
		if err != nil {
			return sec.fault(fmt.Errorf("%s: %w", title, err))
		}
	}
	return err
}

func (s *Spec) readSettings(sec section) (string, error) {
	var lines []string
	sec.body = fenceLine().ReplaceAllString(sec.body, "")
	for _, pair := range pairs(sec) {
		value, err := pair.value(), error(nil)
		switch title := field(pair.title); title {
		case workers:
			s.Workers, err = parseCount(scalar(value), 1)
		case model, iterations, budget, promise:
			value, err = s.Whole.set(title, value)
		default:
			if pair.title != "" {
				err = unknownKey(keyOf(pair.title), []string{
					"default_model", "max_parallel_workers", "max_iterations", "max_total_usd", "completion_promise",
				})
			}
		}
		if err != nil {
			return "", pair.fault(err)
		}
		if pair.title != "" {
			pair.body = keyOf(pair.title) + ": " + value
		}
		lines = append(lines, pair.body)
	}
	return strings.Join(lines, "\n"), nil
}

// splitTasks separates the task blocks, each its heading and then its own sections, from all other sections.
// Where a file gives tasks their fields as sections of the second level, those belong to the task before them.
func splitTasks(all []section) (shared []section, blocks [][]section) {
	isTask := func(s section) bool { return s.level > 1 && taskPrefix().MatchString(s.title) }
	flat := false
	for i, s := range all[1:] {
		flat = flat || isTask(all[i]) && !isTask(s) && s.level <= all[i].level && field(s.title) != "" &&
			(all[i].body == "" || slices.ContainsFunc(all[i+1:], isTask))
	}
	open := 0
	for _, s := range all {
		title := field(s.title)
		switch {
		case isTask(s):
			s.title, open = scalar(taskPrefix().ReplaceAllString(s.title, "")), s.level
			blocks = append(blocks, []section{s})
		case open > 0 &&
			(s.level > open || flat && title != "" && title != settings && !repeats(blocks[len(blocks)-1], title)):
			blocks[len(blocks)-1] = append(blocks[len(blocks)-1], s)
		default:
			shared, open = append(shared, s), 0
		}
	}
	return shared, blocks
}

func repeats(block []section, title string) bool {
	return slices.ContainsFunc(block[1:], func(s section) bool { return field(s.title) == title })
}

// readTasks makes an item of each block. The spec's budget is for all of them, and its checks for each.
func (s *Spec) readTasks(blocks [][]section, common string) error {
	all := s.Whole
	s.BudgetUSD = all.BudgetUSD
	whole := []string{all.Goal}
	for _, block := range blocks {
		head := block[0]
		item := Item{
			Place:  task.Place{Name: head.title, Priority: 1, Where: head.position.String()},
			Checks: all.Checks, Model: all.Model, MaxIterations: all.MaxIterations, Promise: all.Promise,
		}
		if item.Name == "" {
			return head.fault(errors.New("this task has no name"))
		}
		own, err := item.readBlock(block)
		if err != nil {
			return err
		}
		item.Goal = paragraphs(s.Name+": "+item.Name, own, LargerJob,
			"Your task, "+item.Name+
				", is one part of what follows. Keep to its constraints, and leave the other parts to their own tasks.",
			common)
		s.Items, whole = append(s.Items, item), append(whole, "## Task: "+item.Name, own)
		s.Whole.Requirements, s.Whole.Checks = append(s.Whole.Requirements,
			item.Requirements...), append(s.Whole.Checks, item.Checks[len(all.Checks):]...)
	}
	s.Whole.Goal = paragraphs(whole...)
	return nil
}

// readBlock takes in a task's fields, in whichever form they are written, and returns all that it says.
func (item *Item) readBlock(block []section) (string, error) {
	var prose, parts []string
	for i, sec := range slices.Concat(block[1:], pairs(block[0])) {
		title, isPair := field(sec.title), i >= len(block)-1
		if slip := misspelt(sec.title); slip != nil {
			return "", sec.fault(slip)
		}
		if title != "" {
			if isPair {
				sec.body = sec.value()
			}
			var err error
			if sec.body != "" {
				sec.body, err = item.set(title, sec.body)
				if err != nil {
					return "", sec.fault(fmt.Errorf("%s: %w", title, err))
				}
			}
			sec.level, sec.title = 2, title
		}
		if sec.level == 0 {
			prose = append(prose, sec.body)
		} else {
			parts = append(parts, sec.String())
		}
	}
	return paragraphs(strings.Join(prose, "\n"), paragraphs(parts...)), nil
}
