package systemd

import (
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
)

const truths = "yes no true false on off 1 0 y n t f"

var (
	span = lazy.Regexp(
		`^(infinity|(\s*[\d.]+\s*(us|usec|µs|ms|msec|s|secs?|seconds?|m|min|minutes?|h|hr|hours?|d|days?|w|weeks?|M|months?|y|years?)?)+)$`)
	mode     = lazy.Regexp(`^[0-7]{1,5}$`)
	size     = lazy.Regexp(`^(infinity|[\d.]+%|(\s*[\d.]+\s*[BKMGTPE]?)+)$`)
	unitList = lazy.Regexp(
		`^(\s*\S*(\.(service|socket|target|device|mount|automount|swap|timer|path|slice|scope)|%\w|/\S*))+$`)
	// program matches an absolute path, a bare name or a specifier, after any prefixes.
	program  = lazy.Regexp(`^["']?[-@:+!|]*(["']?[/%]|[^/\s]+(\s|$))`)
	calendar = lazy.Regexp(`(?i)^(minutely|hourly|daily|weekly|monthly|yearly|annually|quarterly|semi-?annually|@\d+|` +
		`((mon|tue|wed|thu|fri|sat|sun)[a-z]*[,.-]*)*\s*([\d*,./]+([-~][\d*,./]+){1,2})?\s*([\d*,./]+(:[\d*,./]+){1,2})?)(\s+(UTC|[a-z]{3,4}|[a-z]+/[\w/+-]+))?$`)
)

// choicesOf returns the words that a setting takes, or "" if it takes other things.
func choicesOf(key, kind string) string {
	if kind == "type" {
		return "simple exec forking oneshot dbus notify notify-reload idle"
	}
	return map[string]string{
		"Restart":              "no always on-success on-failure on-abnormal on-abort on-watchdog",
		"KillMode":             "control-group mixed process none",
		"NotifyAccess":         "none main exec all",
		"ProtectSystem":        "strict full " + truths,
		"PrivateTmp":           "disconnected " + truths,
		"PrivateUsers":         "self identity full managed " + truths,
		"ProtectControlGroups": "private strict " + truths,
		"ProtectHome":          "read-only tmpfs " + truths,
	}[key]
}

// expected says what a setting takes, or "" if the value is fine.
func expected(key, kind, value string) string {
	switch choices := choicesOf(key, kind); {
	case choices != "" && !lint.Among(value, choices) &&
		(!strings.HasSuffix(choices, truths) || !lint.Among(strings.ToLower(value), truths)):
		return shape.Either(strings.Fields(strings.Replace(choices, truths, "yes no", 1)))
	case choices != "":
		return ""
	case kind == "bool" && !lint.Among(strings.ToLower(value), truths):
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
	case lint.Among(key, "MemoryMax MemoryHigh MemoryLow MemoryMin MemoryLimit") && !size().MatchString(value):
		return "a size such as 512M"
	case lint.Among(key, "WorkingDirectory EnvironmentFile") &&
		strings.IndexAny(strings.TrimPrefix(value, "-"), "/~%") != 0:
		return "an absolute path"
	default:
		return ""
	}
}
