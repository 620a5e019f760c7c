// Package pulltext writes the text of the bot's own pull requests.
//
// That has three parts: the agent's description, the issues that it closes, and the evidence. Later jobs rewrite the
// last two, and leave alone whatever people have added.
package pulltext

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"temper/internal/app/record"
	"temper/internal/bot/issuetree"
	"temper/internal/forge"
	"temper/internal/lazy"
	"temper/internal/markdown"
	"temper/internal/task"
)

const evidenceStart = "<!-- evidence -->"

var (
	// closingKeyword matches the words with which a commit or a pull request closes an issue.
	closingKeyword = lazy.Regexp(`(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*([\w./-]*#\d|GH-\d|https?://)`)
	// mention matches what would notify someone from a commit's message.
	mention = lazy.Regexp(`(^|\W)@+(\w)`)
	// description is what the agent is asked to end with.
	description  = lazy.Regexp(`(?s)<description>(.*)</description>`)
	closesLines  = lazy.Regexp(`(?m)(?:^(?:Closes|Part of) #\d+\r?\n)+`)
	closesLine   = lazy.Regexp(`(?m)^Closes #(\d{1,9})\r?$`)
	evidencePart = lazy.Regexp(`(?s)` + evidenceStart + `.*<!-- /evidence -->`)
	// verdictLine matches the line that gives the verdict in a pull request which an earlier Temper has opened.
	verdictLine = lazy.Regexp(`(?m)^[0-9a-f]{40,64}: \*\*[^\r\n]*`)
)

// Partial ends the title of a pull request that has only some of an issue's sub-issues.
const Partial = " (partial)"

// Harmless returns a text, for a title or a commit, that closes no issue and notifies nobody.
func Harmless(text string) string {
	return mention().ReplaceAllString(closingKeyword().ReplaceAllString(text, "$1 issue $2"), "$1$2")
}

// Description returns the one in an agent's message, or "".
func Description(message string) string {
	if found := description().FindStringSubmatch(message); found != nil {
		return strings.TrimSpace(found[1])
	}
	return ""
}

// Opening returns an agent's words as the first part. Nothing in that can be taken for the start of the evidence.
func Opening(words string) string {
	return strings.ReplaceAll(markdown.Rich(task.Clip(words, 8000)), evidenceStart, "<!--evidence-->")
}

// Closing returns the lines that say which issues the work of a task closes.
func Closing(tree *issuetree.Tree, r record.Receipt) string {
	top := tree.Issues[0].Number
	done := map[int]bool{top: r.RunReceipt == nil}
	for _, step := range cmp.Or(r.RunReceipt, &record.RunReceipt{}).Tasks {
		done[issuetree.IssueOf(step)] = step.Landed
	}
	var lines strings.Builder
	closed := tree.Completed(done)
	for _, number := range closed {
		fmt.Fprintf(&lines, "Closes #%d\n", number)
	}
	if !slices.Contains(closed, top) {
		fmt.Fprintf(&lines, "Part of #%d\n", top)
	}
	return lines.String()
}

// Closes returns the issues that such lines name.
func Closes(body string) (numbers []int) {
	for _, line := range closesLine().FindAllStringSubmatch(body, -1) {
		number, _ := strconv.Atoi(line[1]) // The pattern allows nine digits.
		numbers = append(numbers, number)
	}
	return numbers
}

// WithClosing returns a body with other such lines.
func WithClosing(body, closing string) string {
	body, _ = replaceFirst(body, closing, closesLines())
	return body
}

// Evidence returns the part that has a check.
func Evidence(check forge.CheckResult) string {
	summary := task.Clip(check.Summary, forge.MaxBody-20_000)
	return evidenceStart + "\n\n---\n\n" + check.Commit + ": " + summary + "\n\n<!-- /evidence -->"
}

// WithEvidence returns a body with other evidence, and whether the last was of verified work.
func WithEvidence(body, evidence string) (_ string, wasVerified bool) {
	body, old := replaceFirst(body, evidence, evidencePart(), verdictLine())
	return body, strings.Contains(old, ": **Verified") || strings.Contains(old, ": "+takenBack)
}

// takenBack stands in place of the evidence for verified work once its base has moved.
const takenBack = "**Not judged on today's base yet.** It passed on an earlier one."

// TakenBack returns a body that no longer calls a commit verified. Any other verdict stays.
func TakenBack(body, commit string) string {
	changed, wasVerified := WithEvidence(body, Evidence(forge.CheckResult{Commit: commit, Summary: takenBack}))
	if wasVerified {
		return changed
	}
	return body
}

// replaceFirst returns a text with the first match of the first pattern that has one replaced, and that match.
func replaceFirst(text, with string, patterns ...*regexp.Regexp) (_, old string) {
	for _, pattern := range patterns {
		if at := pattern.FindStringIndex(text); at != nil {
			return text[:at[0]] + with + text[at[1]:], text[at[0]:at[1]]
		}
	}
	return text, ""
}
