package web

import (
	"crypto/rand"
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"temper/internal/app/record"
	"temper/internal/scan"
	"temper/internal/task"
)

// functions are what templates may call.
func functions(assets string) template.FuncMap {
	return template.FuncMap{
		"ago":      ago,
		"asks":     asks,
		"assets":   func() string { return assets },
		"count":    task.Count,
		"dollars":  task.Dollars,
		"headline": task.Headline,
		"hint":     hint,
		"reword":   inPageWords,
		"ticket":   rand.Text,
		"spaced":   task.Spaced[string],
		"bytes":    func(n int) string { return humanize.Bytes(uint64(n)) },
		"rowOf":    rowOf,
		"lasting":  task.Lasting,
		"lower":    strings.ToLower,
		"menu":     menu,
		"number":   humanize.Comma,
		"percent":  func(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) },
		"plain":    ansi.Strip,
		"sentence": sentence,
		"severity": func(s scan.Severity) string { return strings.ToLower(string(s)) },
		"some":     task.Some,
		"whole":    func(n int) string { return humanize.Comma(int64(n)) },
	}
}

type link struct{ Section, Label, Address string }

func menu() []link {
	return []link{
		{"now", "Now", "/"},
		{"new", "New", "/new/run"},
		{"overview", "Overview", "/overview"},
		{"security", "Security", "/security"},
		{"audit", "Audit", "/audit"},
		{"agents", "Agents", "/agents"},
		{"history", "History", "/history"},
		{"cost", "Cost", "/cost"},
	}
}

func ago(t time.Time) string {
	if time.Since(t) < time.Minute {
		return "just now"
	}
	return humanize.Time(t)
}

// sentence gives text a capital letter, unless it starts with a name such as temper.toml or a command.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	isName := first == "temper" || strings.ContainsAny(first, "./_-`0123456789")
	if letter, size := utf8.DecodeRuneInString(text); size > 0 && !isName {
		return string(unicode.ToUpper(letter)) + text[size:]
	}
	return text
}

// visible spells out the characters that would hide or reorder text, so that a diff cannot look like another.
func visible(page string) string {
	page = strings.ReplaceAll(page, "\r\n", "\n")
	var text strings.Builder
	for {
		at := strings.IndexFunc(page, task.IsControl)
		if at < 0 {
			return text.String() + page
		}
		control, size := utf8.DecodeRuneInString(page[at:])
		fmt.Fprintf(&text, "%s⟨%U⟩", page[:at], control)
		page = page[at+size:]
	}
}

// asks is what a task that waits wants of a person.
func asks(r record.Receipt) string {
	switch r.Status {
	case task.AwaitingApproval:
		return "Read and approve"
	case task.NeedsReview:
		return "Review"
	case task.Blocked:
		return "Answer"
	case task.Completed:
		return "Read and merge"
	default:
		return "Resume or discard"
	}
}
