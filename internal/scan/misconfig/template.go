package misconfig

import (
	"strings"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/scan"
)

var (
	remark  = lazy.Regexp(`(?s:\{\{-?\s*/\*.*?\*/\s*-?\}\})|(?m:(?:^|[ \t])#.*)`)
	written = lazy.Regexp(
		`(?:^|[\s{,])["']?(privileged|hostPID|hostIPC|hostNetwork|runAsUser|path|hostPath)["']?:\s*["']?([\w/.-]+)`)
)

// template finds the settings of a pod that are written out in a template or its values. Nothing is rendered.
func template(f *lint.File) {
	const who = "a pod that is made from this"
	text := remark().ReplaceAllStringFunc(f.Text, func(remark string) string {
		return strings.Repeat("\n", strings.Count(remark, "\n"))
	})
	number := 0
	for line := range strings.Lines(text) {
		number++
		for _, found := range written().FindAllStringSubmatch(line, -1) {
			switch key, value := found[1], found[2]; {
			case key == "privileged" && value == "true":
				privileged(f, number, who)
			case key == "runAsUser" && value == "0":
				report(f, scan.High, number, "root-container", who+" runs as root", "name another user")
			case strings.HasPrefix(key, "host") && value == "true" && key != "hostPath":
				sharesHost(f, number, who, key)
			case strings.HasSuffix(value, ".sock"):
				mount(f, number, who, value)
			}
		}
	}
}
