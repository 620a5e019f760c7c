package registry

import (
	"cmp"
	"net/url"
	"strings"

	"temper/internal/lazy"
)

// netrcPart matches a comment, the start of the default entry, or a key with its value, which may be in quotes.
var netrcPart = lazy.Regexp(`#.*|\bdefault\b|\b(machine|login|password|account)\s+(?:"((?:\\.|[^"\\])*)"|(\S+))`)

// netrcLogin returns the first entry for a host. It leaves out the default entry, which is not for any one host.
func (s *Settings) netrcLogin(address *url.URL) Login {
	text := string(s.ReadSecret(cmp.Or(s.Env["NETRC"], s.InHome(".netrc"))))
	unquote := strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	entries, entry := map[string]map[string]string{}, map[string]string{}
	for _, part := range netrcPart().FindAllStringSubmatch(text, -1) {
		key, value := part[1], unquote.Replace(part[2])+part[3]
		if key == "machine" || part[0] == "default" {
			entry = map[string]string{}
		}
		if key == "machine" && entries[value] == nil {
			entries[value] = entry
		}
		entry[key] = value
	}
	for _, host := range []string{address.Host, address.Hostname()} {
		if entry, found := entries[host]; found {
			return Basic(entry["login"], entry["password"])
		}
	}
	return Login{}
}
