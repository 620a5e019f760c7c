package systemd

import (
	"slices"
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint/shape"
)

func truths() []string {
	return []string{"yes", "no", "true", "false", "on", "off", "1", "0", "y", "n", "t", "f"}
}

// timeZone matches the forms of a zone's name: utc, Europe/Paris, and those without an area, such as EST5EDT or Japan.
const timeZone = `([a-z]{3,4}|[a-z]+/[\w/+-]+|(?-i:[A-Z])[\w+-]+)`

var (
	span = lazy.Regexp(
		`^(infinity|(\s*[\d.]+\s*(us|usec|µs|ms|msec|s|secs?|seconds?|m|` +
			`min|minutes?|h|hr|hours?|d|days?|w|weeks?|M|months?|y|years?)?)+)$`)
	mode     = lazy.Regexp(`^[0-7]{1,5}$`)
	size     = lazy.Regexp(`^(infinity|[\d.]+%|(\s*[\d.]+\s*[BKMGTPE]?)+)$`)
	unitList = lazy.Regexp(
		`^(\s*\S*(\.(service|socket|target|device|mount|automount|swap|timer|path|slice|scope)|%\w|/\S*))+$`)
	// program matches an absolute path, a bare name or a specifier, after any prefixes.
	program  = lazy.Regexp(`^["']?[-@:+!|]*(["']?[/%]|[^/\s]+(\s|$))`)
	calendar = lazy.Regexp(`(?i)^(minutely|hourly|daily|weekly|monthly|yearly|annually|quarterly|semi-?annually|@\d+|` +
		`((mon|tue|wed|thu|fri|sat|sun)[a-z]*[,.-]*)*\s*([\d*,./]+([-~][\d*,./]+){1,2})?` +
		`\s*([\d*,./]+(:[\d*,./]+){1,2})?)(\s+` + timeZone + `)?$`)
)

// choices are the words that a setting takes.
type choices struct {
	words []string
	// orBool says that it takes yes and no too, in any of their spellings.
	orBool bool
}

// choicesOf returns no words for a setting that takes other things.
func choicesOf(key, kind string) choices {
	if kind == "type" {
		return choices{
			words: []string{"simple", "exec", "forking", "oneshot", "dbus", "notify", "notify-reload", "idle"},
		}
	}
	switch key {
	case "Restart":
		return choices{
			words: []string{"no", "always", "on-success", "on-failure", "on-abnormal", "on-abort", "on-watchdog"},
		}
	case "KillMode":
		return choices{words: []string{"control-group", "mixed", "process", "none"}}
	case "NotifyAccess":
		return choices{words: []string{"none", "main", "exec", "all"}}
	case "ProtectSystem":
		return choices{words: []string{"strict", "full"}, orBool: true}
	case "PrivateTmp":
		return choices{words: []string{"disconnected"}, orBool: true}
	case "PrivateUsers":
		return choices{words: []string{"self", "identity", "full", "managed"}, orBool: true}
	case "ProtectControlGroups":
		return choices{words: []string{"private", "strict"}, orBool: true}
	case "ProtectHome":
		return choices{words: []string{"read-only", "tmpfs"}, orBool: true}
	default:
		return choices{}
	}
}

func (c choices) allow(value string) bool {
	return slices.Contains(c.words, value) || c.orBool && slices.Contains(truths(), strings.ToLower(value))
}

// expected says what a setting takes, or "" if the value is fine.
func expected(key, kind, value string) string {
	switch choices := choicesOf(key, kind); {
	case choices.allow(value):
		return ""
	case choices.orBool:
		return shape.Either(append(choices.words, "yes", "no"))
	case choices.words != nil:
		return shape.Either(choices.words)
	case kind == "bool" && !slices.Contains(truths(), strings.ToLower(value)):
		return "yes or no"
	case (kind == "span" || strings.HasSuffix(key, "Sec") && !strings.Contains(key, "Device") &&
		!strings.HasSuffix(key, "NSec") && key != "PassSec") && !span().MatchString(value):
		return "a time such as 30s or 5min, with no comment after it"
	case kind == "mode" && !mode().MatchString(value):
		return "an octal mode such as 0750"
	case kind == "count" && strings.Trim(value, "0123456789") != "":
		return "a whole number"
	case kind == "units" && !unitList().MatchString(value):
		return "whole names such as network.target, with spaces between"
	case kind == "command" && !program().MatchString(value):
		return "an absolute path, or a program's bare name"
	case key == "OnCalendar" && !calendar().MatchString(value):
		return "a calendar event such as daily or Mon *-*-* 02:00:00; cron's syntax does not work"
	case slices.Contains([]string{"MemoryMax", "MemoryHigh", "MemoryLow", "MemoryMin", "MemoryLimit"}, key) &&
		!size().MatchString(value):
		return "a size such as 512M"
	case slices.Contains([]string{"WorkingDirectory", "EnvironmentFile"}, key) &&
		strings.IndexAny(strings.TrimPrefix(value, "-"), "/~%") != 0:
		return "an absolute path"
	default:
		return ""
	}
}
