package web

import (
	"strings"

	"temper/internal/lazy"
	"temper/internal/task"
)

// The operations word their errors for a terminal. This file puts them in the words of the pages.

var (
	command = lazy.Regexp(
		`temper ([a-z]+)((?: --[a-z-]+(?: \d[\w.]*\w| \d| USD)?| [0-9a-f]{8}\b| last\b| "[^"]*"| '[^']*')*)`)
	flag      = lazy.Regexp(`\B--[a-z][a-z-]*(?: [A-Z]+\b)?`)
	rawStatus = lazy.Regexp(
		`\b(?:needs_review|awaiting_approval|max_iterations|budget_exceeded|timed_out|rolled_back)\b`)
)

// inPageWords names the page's buttons and fields in the place of commands and flags, where it has them.
func inPageWords(text string) string {
	controls := map[string]string{
		"resume": "Resume", "update": "Update", "merge": "Merge", "approve": "Approve", "discard": "Discard",
		"cancel": "Cancel", "rollback": "Roll back", "tell": "Send back", "diff": "Changes", "show": "Receipt",
		"logs": "Log", "list": "History", "run": "New task", "scan": "Scan now",
		"merge --no-verify": "Merge unjudged", "apply --resume": "Resume",
		"--check": "A command that must pass", "--module": "Kind of file", "--budget": "Budget in $",
		"--agent": "Agent", "--model": "Model",
	}
	text = command().ReplaceAllStringFunc(text, func(whole string) string {
		parts := command().FindStringSubmatch(whole)
		name, isControl := controls[parts[1]+" "+flag().FindString(parts[2])]
		// No button forces anything.
		if !isControl && !strings.Contains(parts[2], "--force") {
			name, isControl = controls[parts[1]]
		}
		if !isControl {
			return whole
		}
		return "“" + name + "”"
	})
	text = rawStatus().ReplaceAllStringFunc(text, task.Spaced[string])
	if strings.Contains(text, "temper ") {
		return text // The flags are that command's.
	}
	return flag().ReplaceAllStringFunc(text, func(whole string) string {
		if name, isControl := controls[strings.Fields(whole)[0]]; isControl {
			return "“" + name + "”"
		}
		return whole
	})
}

// hint is inPageWords for what to try. It says which advice needs a terminal, and drops flags that have no command.
func hint(try string) string {
	var clauses []string
	for clause := range strings.SplitSeq(try, "; ") {
		var choices []string
		for choice := range strings.SplitSeq(clause, ", or ") {
			choice = inPageWords(choice)
			if strings.Contains(choice, "temper ") {
				choices = append(choices, choice+" (in a terminal)")
			} else if !flag().MatchString(choice) {
				choices = append(choices, choice)
			}
		}
		if len(choices) > 0 {
			clauses = append(clauses, strings.Join(choices, ", or "))
		}
	}
	return strings.Join(clauses, "; ")
}
