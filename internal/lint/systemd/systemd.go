// Package systemd lints unit files. A line that systemd would ignore is an error, as it is to systemd-analyze verify.
package systemd

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
)

//go:embed settings.txt
var table string

var (
	settings    = sync.OnceValue(func() map[string][]lint.Usage { return lint.Usages(table) })
	placeholder = lazy.Regexp(`\{\{|<%|(^|[=\s/])@\w+@|__[A-Z][A-Z0-9_]*__`)
	sectionLine = lazy.Regexp(
		`(?mi)^\s*\[(Unit|Service|Socket|Timer|Mount|Automount|Swap|Path|Slice|Install)\]|^ExecStart=`)
)

// Format returns the format of unit files.
func Format() lint.Format {
	return lint.Format{
		Name: "systemd",
		Extensions: []string{
			".service", ".socket", ".timer", ".mount", ".automount", ".swap", ".path", ".slice", ".target",
		},
		Recognises: func(f *lint.File) bool {
			return sectionLine().MatchString(f.Text) &&
				!strings.Contains(f.Text, "{%") && !strings.Contains(f.Text, "[D-BUS Service]")
		},
		Check: check,
	}
}

// A unit collects a file's settings.
type unit struct {
	*lint.File
	// own is the section of the unit's type.
	own, section string
	// values holds the settings of that section.
	values map[string][]string
	line   int
}

func check(f *lint.File) {
	if f.TooDeep(1, f.Text) {
		return
	}
	kind := strings.TrimPrefix(path.Ext(f.Path), ".")
	if kind == "" {
		kind = "service"
	}
	u := &unit{File: f, own: strings.ToUpper(kind[:1]) + kind[1:], values: map[string][]string{}, line: 1}
	var joined strings.Builder
	number, start := 0, 0
	for line := range strings.SplitSeq(f.Text+"\n", "\n") {
		number++
		if joined.Len() == 0 {
			start = number
		}
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") {
			continue
		}
		if isPlaceholder(line) {
			f.MarkTemplate()
		}
		line, goesOn := strings.CutSuffix(line, `\`)
		joined.WriteString(line + " ")
		if !goesOn {
			u.read(start, strings.TrimSpace(joined.String()))
			joined.Reset()
		}
	}
	u.checkWhole()
}

func (u *unit) read(line int, text string) {
	sections := []string{"Unit", u.own, "Install"}
	key, value, assigns := strings.Cut(text, "=")
	key, value = strings.TrimSpace(key), strings.TrimSpace(value)
	switch {
	case text == "":
	case text[0] == '[':
		u.section = strings.Trim(text, "[]")
		if u.section == u.own {
			u.line = line
		}
		if !strings.HasSuffix(text, "]") ||
			!slices.Contains(sections, u.section) && !strings.HasPrefix(u.section, "X-") {
			u.Error(line, "unknown-field", fmt.Sprintf("this kind of unit has no section %s", text),
				u.Suggest(u.section, slices.Values(sections), "use "+shape.Either(sections)))
		}
	case u.section == "":
		u.Error(line, "syntax", "this stands before any section", "put it under [Unit] or ["+u.own+"]")
	case !slices.Contains(sections, u.section), strings.HasPrefix(key, "X-"), isPlaceholder(key):
	case !assigns:
		u.Error(line, "syntax", "this line has no =", "write Key=value, and end a line that goes on with a backslash")
	default:
		if u.section == u.own {
			u.values[key] = append(u.values[key], value)
			if value == "" {
				delete(u.values, key)
			}
		}
		u.checkSetting(line, key, value)
	}
}

func isPlaceholder(text string) bool {
	return strings.ContainsAny(text, "{<@_") && placeholder().MatchString(text)
}

func (u *unit) checkSetting(line int, key, value string) {
	usages := settings()[key]
	for _, usage := range usages {
		if slices.Contains(usage.Places, u.section) {
			if want := expected(key, usage.Takes, value); want != "" && value != "" && !isPlaceholder(value) {
				u.Error(line, "invalid-value", fmt.Sprintf("%q is not valid for %s", value, key), "give "+want)
			} else if choicesOf(key, usage.Takes).allow(value) {
				u.MarkValid(line)
			}
			return
		}
	}
	if len(usages) > 0 {
		u.Error(line, "misplaced", fmt.Sprintf("%s does not belong in [%s]", key, u.section),
			"move it to ["+usages[0].Places[0]+"]")
	} else {
		u.Error(line, "unknown-field", fmt.Sprintf("systemd has no setting %q", key),
			u.Suggest(key, maps.Keys(settings()), "remove it"))
	}
}

func (u *unit) checkWhole() {
	needs := map[string]string{
		"Service": "ExecStart ExecStop", "Mount": "What", "Swap": "What",
		"Timer": "OnCalendar OnActiveSec OnBootSec OnStartupSec OnUnitActiveSec OnUnitInactiveSec OnClockChange " +
			"OnTimezoneChange",
		"Socket": "ListenStream ListenDatagram ListenSequentialPacket ListenFIFO ListenSpecial ListenNetlink " +
			"ListenMessageQueue ListenUSBFunction",
		"Path": "PathExists PathExistsGlob PathChanged PathModified DirectoryNotEmpty",
	}[u.own]
	keys := strings.Fields(needs)
	if len(keys) > 0 && !slices.ContainsFunc(keys, func(key string) bool { return u.values[key] != nil }) &&
		!strings.Contains(u.Text, "SuccessAction=") {
		u.Error(u.line, "missing-field", fmt.Sprintf("[%s] needs %s", u.own, keys[0]), "add "+keys[0]+"=")
	}
	oneshot := slices.Contains(u.values["Type"], "oneshot")
	if len(u.values["ExecStart"]) > 1 && !oneshot {
		u.Error(u.line, "conflict", "only a service of Type=oneshot can have several ExecStart lines",
			"use ExecStartPre for the first ones")
	}
	if oneshot &&
		(slices.Contains(u.values["Restart"], "always") || slices.Contains(u.values["Restart"], "on-success")) {
		u.Error(u.line, "conflict", "a service of Type=oneshot cannot restart after it succeeds",
			"use Restart=on-failure, or a timer")
	}
}
