// Package nginx lints nginx's configuration: its syntax, and each directive's place and arguments.
package nginx

import (
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"temper/internal/lazy"
	"temper/internal/lint"
	"temper/internal/lint/shape"
)

//go:embed directives.txt
var table string

var (
	directives = sync.OnceValue(func() map[string][]lint.Usage { return lint.Usages(table) })
	luaToken   = lazy.Regexp(`[{}]|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'|(--)?\[\[(?s:.*?)\]\]|--.*`)
	ownLine    = lazy.Regexp(
		`(?m)^\s*((proxy_pass|fastcgi_pass|server_name|listen|` +
			`worker_processes|try_files)\s+[^=\s].*;|location\s+[/=~^@].*\{)`)
	// placeholder matches what envsubst or sed fills in. nginx's own variables are in lower case.
	placeholder = lazy.Regexp(`(?m)^[^#\n]*(\$\{?[A-Z][A-Z0-9_]+\b|__[A-Z][A-Z0-9_]*__)`)
	// otherModule matches the directives of well-known modules that are not in the table.
	otherModule = lazy.Regexp(
		`lua|^(brotli|zstd|more_|modsecurity|js_|perl|geoip|passenger_|pagespeed|` +
			`vhost_traffic|fancyindex|echo|set_|rtmp|otel_|opentracing|` +
			`quic_|http3_|auth_(jwt|ldap|pam|gss)|oidc_|acme_|health_check|status_zone|zone_sync|` +
			`keyval|sticky|api$|match$|state$|ntlm|queue|least_time|mgmt|` +
			`subs_filter|upload_|dav_|nchan_|push_stream|app_protect|ssl_preread|` +
			`check|fair$|cookie_flag|security_headers)|_cache_purge$`)
	size = lazy.Regexp(`^\d+[kKmMgG]?$|\$`)
	span = lazy.Regexp(`^(\d+(ms|[smhdwMy])? ?)+$|\$`)
)

// Format returns the format of nginx's files.
func Format() lint.Format {
	return lint.Format{
		Name: "nginx",
		Named: func(name string) bool {
			return path.Base(name) == "nginx.conf" || strings.HasSuffix(name, ".nginx")
		},
		Extensions: []string{".conf", "sites-available/default", "sites-enabled/default"},
		Recognises: func(f *lint.File) bool {
			return (strings.Contains(f.Text, ";") || strings.Contains(f.Text, "location")) &&
				ownLine().MatchString(f.Text)
		},
		Check: check,
	}
}

type checker struct {
	*lint.File
	// open is true if the file loads modules, whose directives are not known.
	open bool
}

func check(f *lint.File) {
	if strings.Contains(f.Text, "{{") && strings.Contains(f.Text, "}}") && !strings.Contains(f.Text, "{{{") ||
		strings.Contains(f.Text, "{%") || strings.Contains(f.Text, "<%") {
		f.MarkTemplate()
		return
	}
	unfilled := placeholder().MatchString(f.Text)
	if unfilled {
		f.MarkTemplate()
	}
	p := parser{file: f, rest: f.Text, line: 1}
	if top := p.block(0, 0); !p.failed {
		c, context := checker{f, strings.Contains(f.Text, "load_module")}, contextOf(top)
		c.checkBlock(top, context)
		c.checkUpstreams(top)
		if context == "main" && !unfilled {
			c.checkWhole(top)
		}
	}
}

// contextOf returns the block that a file is most likely included in: the first that the fewest of
// its directives are out of place in.
func contextOf(top []directive) string {
	if slices.ContainsFunc(top, func(d directive) bool { return d.name == "http" || d.name == "events" }) {
		return "main"
	}
	var misplaced func([]directive, string) int
	misplaced = func(block []directive, context string) (count int) {
		for _, d := range block {
			if _, ok := usageOf(d, context); !ok || d.name == "proxy_pass" &&
				context == "stream-server" && strings.HasPrefix(strings.Join(d.args, ""), "http") {
				count++
			}
			if d.isBlock && (d.name == "server" || d.name == "upstream") {
				count += misplaced(d.block, within(context, d.name))
			}
		}
		return count
	}
	return slices.MinFunc([]string{"http", "server", "location", "stream", "upstream", "main"}, func(a, b string) int {
		return misplaced(top, a) - misplaced(top, b)
	})
}

func usageOf(d directive, context string) (lint.Usage, bool) {
	for _, usage := range directives()[d.name] {
		if slices.Contains(usage.Places, context) || usage.Places[0] == "any" {
			return usage, true
		}
	}
	return lint.Usage{}, false
}

// within returns the context inside a block, or "" if it holds anything but known directives.
func within(context, name string) string {
	switch {
	case name == "if" || context == "stream" && (name == "server" || name == "upstream"):
		return context + "-" + name
	case slices.Contains([]string{"http", "events", "stream", "server", "location", "upstream", "limit_except"}, name):
		return name
	default:
		return ""
	}
}

func (c checker) checkBlock(block []directive, context string) {
	seen := map[string]bool{}
	for _, d := range block {
		usage, ok := usageOf(d, context)
		switch {
		case strings.HasPrefix(d.name, "$"):
			// A placeholder, which may stand for whole directives.
		case !ok:
			c.reportUnknown(d, context)
		case c.checkArguments(d, usage.Takes):
			c.checkValues(d, context)
			if key := uniqueKey(d, usage); key != "" && seen[key] {
				c.Error(d.line, "duplicate", key+" is given twice in this block", "keep one")
			} else {
				seen[key] = true
			}
			if inner := within(context, d.name); inner != "" && d.isBlock {
				c.checkBlock(d.block, inner)
				c.checkProxyPath(d)
			} else if slices.Contains([]string{"map", "geo", "split_clients", "charset_map"}, d.name) {
				c.checkPairs(d)
			}
		}
	}
	if context == "main" && seen["http"] &&
		!seen["events"] && !slices.ContainsFunc(block, func(d directive) bool { return d.name == "include" }) {
		c.Error(1, "missing-field", "a main configuration needs an events block", "add events {}")
	}
}

// checkPairs checks a block that is a table.
func (c checker) checkPairs(table directive) {
	for _, row := range table.block {
		if row.isBlock || len(row.args) != 1 &&
			(len(row.args) > 0 ||
				!slices.Contains([]string{"hostnames", "volatile", "ranges", "proxy_recursive"}, row.name)) {
			c.Error(row.line, "arguments", "each line of "+table.name+" must be a key and a value",
				"end each with a semicolon, and quote one that has spaces or braces")
		}
	}
}

// uniqueKey returns what a block may hold only once, or "".
func uniqueKey(d directive, usage lint.Usage) string {
	givenOnce := []string{
		"http", "events", "root", "alias", "proxy_pass", "fastcgi_pass", "try_files", "client_max_body_size",
		"keepalive_timeout", "worker_processes", "pid", "user",
	}
	switch {
	case d.name == "location" && !strings.HasPrefix(d.args[0], "~") && !strings.HasPrefix(d.args[0], "@"),
		d.name == "upstream":
		return d.name + " " + strings.Join(d.args, " ")
	case usage.Takes == "flag",
		slices.Contains(givenOnce, d.name):
		return d.name
	default:
		return ""
	}
}

func (c checker) reportUnknown(d directive, context string) {
	var places []string
	for _, usage := range directives()[d.name] {
		places = append(places, usage.Places...)
	}
	switch hint := c.Suggest(d.name, maps.Keys(directives()), ""); {
	case places != nil:
		c.Error(d.line, "misplaced", fmt.Sprintf("%s is not allowed in %s", d.name, context),
			"move it to "+shape.Either(places))
	case d.name == "ssl":
		c.Error(d.line, "removed", "the ssl directive was removed in nginx 1.25.1", "add ssl to listen")
	case otherModule().MatchString(d.name):
	case hint != "":
		c.Error(d.line, "unknown-directive", fmt.Sprintf("there is no directive %q", d.name), hint)
	case !c.open:
		c.Error(d.line, "unknown-directive", fmt.Sprintf("there is no directive %q", d.name),
			"remove it, or load the module that has it")
	}
}

// checkArguments reports whether a directive has the form that it should.
func (c checker) checkArguments(d directive, takes string) bool {
	counts, isBlock := strings.CutSuffix(takes, "{}")
	fits := len(d.args) < 10 && strings.Contains(counts, strconv.Itoa(len(d.args)))
	wanted := shape.Either(strings.Split(counts, ""))
	if least, open := strings.CutSuffix(counts, "+"); open {
		fits, wanted = len(d.args) >= int(least[0]-'0'), least+" or more"
	} else if counts == "flag" {
		fits, wanted = len(d.args) == 1, "1"
	}
	switch {
	case d.lastLine > d.line && (!fits || isBlock != d.isBlock):
		c.Error(d.line, "syntax", d.name+" runs on into the next line", "end it with a semicolon")
	case isBlock && !d.isBlock:
		c.Error(d.line, "syntax", d.name+" needs a block", "add { and }")
	case d.isBlock && !isBlock:
		c.Error(d.line, "syntax", d.name+" takes no block", "end it with a semicolon")
	case !fits:
		c.Error(d.line, "arguments", fmt.Sprintf("the number of arguments to %s must be %s, not %d", d.name, wanted,
			len(d.args)), "quote an argument that has spaces")
	case counts == "flag" &&
		!slices.Contains([]string{"on", "off"}, strings.ToLower(d.args[0])) && !strings.Contains(d.args[0], "$"):
		c.Error(d.line, "invalid-value", fmt.Sprintf("%s must be on or off, not %q", d.name, d.args[0]),
			"use on or off")
	default:
		return true
	}
	return false
}

func (c checker) checkValues(d directive, context string) {
	if len(d.args) == 0 {
		return
	}
	invalid := func(value, hint string) {
		c.Error(d.line, "invalid-value", fmt.Sprintf("%q is not valid for %s", value, d.name), hint)
	}
	switch first := d.args[0]; {
	case d.name == "listen":
		if port, err := strconv.Atoi(first[strings.LastIndex(first, ":")+1:]); err == nil &&
			(port < 1 || port > 65535) {
			invalid(first, "use a port up to 65535")
		}
		options := []string{
			"default", "default_server", "ssl", "http2", "quic", "proxy_protocol", "deferred", "bind", "reuseport",
			"udp", "multipath",
		}
		for _, option := range d.args[1:] {
			if !strings.ContainsAny(option, "=$") &&
				!slices.Contains(options, option) {
				invalid(option, "check its spelling, and that the line ends in a semicolon")
				break
			}
		}
	case d.name == "location" && len(d.args) == 2 && !slices.Contains([]string{"=", "~", "~*", "^~"}, first):
		invalid(first, "use =, ~, ~* or ^~")
	case d.name == "if" &&
		(!strings.HasPrefix(first, "(") || !strings.HasSuffix(d.args[len(d.args)-1], ")") ||
			slices.Contains(d.args, "&&") || slices.Contains(d.args, "||")):
		invalid(strings.Join(d.args, " "), "put one test in brackets")
	case d.name == "proxy_pass" && !strings.Contains(first, "$") &&
		context != "stream-server" && !strings.HasPrefix(first, "http://") && !strings.HasPrefix(first, "https://"):
		invalid(first, "start it with http:// or https://")
	case d.name == "client_max_body_size" && !size().MatchString(first):
		invalid(first, "write it like 10m")
	case strings.HasSuffix(d.name, "_timeout") && !span().MatchString(first):
		invalid(first, "write it like 60s")
	case d.lastLine > d.line && slices.Contains([]string{"server_name", "index"}, d.name) && slices.ContainsFunc(d.args,
		func(arg string) bool { return strings.Contains(arg, "_") && directives()[arg] != nil || arg == "root" }):
		c.WarnBroken(d.line, "syntax", d.name+" takes in the next line as well", "end it with a semicolon")
	}
}
